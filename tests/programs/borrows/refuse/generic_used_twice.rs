fn twice<T>(x: T) -> (T, T) {
    (x, x)
}

fn main() {
    twice(1);
}
