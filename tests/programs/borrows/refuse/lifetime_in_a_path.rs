fn keep<T>(_value: T) {}

fn main() {
    let local = 1;
    keep::<&'static i32>(&local);
}
