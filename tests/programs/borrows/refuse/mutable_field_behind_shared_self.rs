struct Log<'a> {
    lines: &'a mut Vec<u32>,
}

impl Log<'_> {
    fn add(&self, line: u32) {
        self.lines.push(line);
    }
}

fn main() {
    let mut lines = Vec::new();
    Log { lines: &mut lines }.add(1);
}
