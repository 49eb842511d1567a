fn reader(number: &i32) -> impl Fn() -> i32 {
    move || *number
}

fn main() {
    reader(&1)();
}
