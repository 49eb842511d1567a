use std::collections::BTreeMap;

#[derive(Default)]
struct Trie {
    children: BTreeMap<char, Trie>,
    count: u32,
}

impl Trie {
    fn count_mut(&mut self, word: &str) -> &mut u32 {
        let mut node = self;
        for c in word.chars() {
            node = node.children.entry(c).or_default();
        }
        &mut node.count
    }

    fn below(&self, prefix: &str) -> Option<&Trie> {
        let mut node = self;
        for c in prefix.chars() {
            node = node.children.get(&c)?;
        }
        Some(node)
    }

    fn list(&self, path: &mut String, out: &mut Vec<(String, u32)>) {
        if self.count > 0 {
            out.push((path.clone(), self.count));
        }
        for (&c, child) in &self.children {
            path.push(c);
            child.list(path, out);
            path.pop();
        }
    }
}

fn main() {
    let mut trie = Trie::default();
    for word in "sea seat sun sea set ant seat sea".split_whitespace() {
        *trie.count_mut(word) += 1;
    }
    for prefix in ["se", "a", "so"] {
        let mut found = Vec::new();
        if let Some(node) = trie.below(prefix) {
            node.list(&mut prefix.to_string(), &mut found);
        }
        println!("{prefix}: {found:?}");
    }
}
