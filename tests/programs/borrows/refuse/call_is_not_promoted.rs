fn one() -> i32 {
    1
}

fn lasting() -> &'static i32 {
    &one()
}

fn main() {
    lasting();
}
