use std::ops::Add;

fn double<T: Add<Output = T>>(x: T) -> T {
    x + x
}

fn main() {
    println!("{}", double(4));
}
