use std::collections::{BTreeMap, HashMap};

const TEXT: &str = "the tide comes in\nthe tide goes out\nand the gulls stay in";

fn count(text: &str) -> HashMap<&str, usize> {
    let mut counts = HashMap::new();
    for word in text.split_whitespace() {
        *counts.entry(word).or_insert(0) += 1;
    }
    counts
}

fn main() {
    let mut counts = count(TEXT);
    println!("{} {:?} {}", counts["tide"], counts.get("moon"), counts.contains_key("out"));
    println!("{:?}", counts.remove("and"));
    for n in counts.values_mut() {
        *n *= 10;
    }
    // Sorting makes the order fixed.
    let mut ranked: Vec<(&str, usize)> = counts.into_iter().collect();
    ranked.sort_by(|a, b| b.1.cmp(&a.1).then(a.0.cmp(b.0)));
    for (word, n) in ranked.iter().take(4) {
        println!("{word:.<8}{n:>3}");
    }
    let mut by_length: BTreeMap<usize, Vec<&str>> = BTreeMap::new();
    for (word, _) in &ranked {
        by_length.entry(word.len()).or_insert_with(Vec::new).push(word);
    }
    println!("{:?}", by_length);
}
