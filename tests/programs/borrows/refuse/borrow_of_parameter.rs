fn inside<'a>(mut b: Box<i32>) -> &'a mut i32 {
    &mut *b
}

fn main() {
    inside(Box::new(1));
}
