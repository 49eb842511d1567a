trait Container {
    type Item;

    fn first(&self) -> &Self::Item;
    fn reset(&mut self);
}

fn take_first<C: Container>(container: &mut C) -> &C::Item {
    let first = container.first();
    container.reset();
    first
}

fn main() {}
