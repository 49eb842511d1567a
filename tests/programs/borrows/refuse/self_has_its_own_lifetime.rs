struct View<'a> {
    items: &'a [u32],
}

impl View<'_> {
    fn of<'a>(items: &'a [u32]) -> View<'a> {
        Self { items }
    }
}

fn main() {}
