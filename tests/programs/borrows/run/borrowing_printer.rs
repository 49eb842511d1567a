struct Printer<'a> {
    out: &'a mut String,
    lines: &'a mut u32,
    depth: usize,
}

impl Printer<'_> {
    fn line(&mut self, text: &str) -> &mut Self {
        *self.lines += 1;
        for _ in 0..self.depth {
            self.out.push_str("  ");
        }
        self.out.push_str(text);
        self.out.push('\n');
        self
    }

    fn deeper(&mut self) -> Printer<'_> {
        Printer { out: self.out, lines: self.lines, depth: self.depth + 1 }
    }

    fn block(&mut self, head: &str, body: impl FnOnce(&mut Printer)) {
        self.line(&format!("{head} {{"));
        body(&mut self.deeper());
        self.line("}");
    }
}

fn main() {
    let mut out = String::new();
    let mut lines = 0;
    let mut printer = Printer { out: &mut out, lines: &mut lines, depth: 0 };
    let rooms = vec!["hall", "attic"];
    printer.block("house", |p| {
        for room in rooms {
            p.block(room, |p| {
                p.line("door").line(&format!("{} lamps", room.len()));
            });
        }
    });
    println!("{out}{lines} lines");
}
