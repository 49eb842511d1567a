fn larger<'a, 'b>(a: &'a i32, b: &'b i32) -> &'a i32 {
    if *a > *b {
        a
    } else {
        b
    }
}

fn main() {
    larger(&1, &2);
}
