fn same<T>(x: T) -> T {
    x
}

fn main() {
    let mut x = 1;
    *same(&mut x) += 1;
    println!("{x}");
}
