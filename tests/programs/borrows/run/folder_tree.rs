struct Folder {
    name: String,
    size: u32,
    children: Vec<Folder>,
}

impl Folder {
    fn new(name: &str) -> Folder {
        Folder { name: name.to_owned(), size: 0, children: Vec::new() }
    }

    fn open(&mut self, path: &[&str]) -> &mut Folder {
        let [name, rest @ ..] = path else {
            return self;
        };
        let at = self.children.iter().position(|child| child.name == *name).unwrap_or_else(|| {
            self.children.push(Folder::new(name));
            self.children.len() - 1
        });
        self.children[at].open(rest)
    }

    fn sizes(&mut self) -> Vec<&mut u32> {
        let mut out = Vec::new();
        let mut pending = vec![self];
        while let Some(Folder { size, children, .. }) = pending.pop() {
            out.push(size);
            pending.extend(children.iter_mut());
        }
        out
    }

    fn show(&self, indent: usize) -> u32 {
        let total = self.size + self.children.iter().map(|child| child.show(indent + 2)).sum::<u32>();
        println!("{:indent$}{} {}", "", self.name, total);
        total
    }
}

fn main() {
    let mut root = Folder::new("root");
    root.open(&["music", "jazz"]).size = 40;
    root.open(&["music", "folk"]).size = 25;
    root.open(&["letters"]).size = 3;
    root.open(&["music"]).open(&["jazz"]).size += 2;
    for size in root.sizes() {
        *size = (*size + 7) / 8 * 8;
    }
    root.show(0);
}
