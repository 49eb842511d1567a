fn same(x: &i32) -> &i32 {
    x
}

fn make() -> i32 {
    4
}

fn main() {
    let r = same(&make());
    println!("{}", r);
}
