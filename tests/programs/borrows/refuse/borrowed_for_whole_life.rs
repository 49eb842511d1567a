struct Reader<'a> {
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    fn skip(&'a mut self) {
        self.rest = &self.rest[1..];
    }
}

fn main() {
    let mut reader = Reader { rest: &[1, 2, 3] };
    reader.skip();
    reader.skip();
}
