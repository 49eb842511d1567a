fn both(x: &mut i32) -> (&mut i32, &mut i32) {
    (x, x)
}

fn main() {
    both(&mut 1);
}
