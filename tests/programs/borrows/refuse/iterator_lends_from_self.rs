struct Each<'a> {
    items: &'a mut [i32],
    at: usize,
}

impl<'a> Iterator for Each<'a> {
    type Item = &'a mut i32;

    fn next(&mut self) -> Option<&'a mut i32> {
        self.at += 1;
        self.items.get_mut(self.at - 1)
    }
}

fn main() {
    let mut items = [1, 2];
    println!("{}", Each { items: &mut items, at: 0 }.count());
}
