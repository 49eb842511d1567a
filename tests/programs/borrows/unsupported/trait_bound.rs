fn twice<T: Copy>(x: T) -> (T, T) {
    (x, x)
}

fn main() {
    twice(1);
}
