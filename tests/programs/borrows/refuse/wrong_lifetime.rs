fn second<'a, 'b>(_a: &'a mut i32, b: &'b mut i32) -> &'a mut i32 {
    b
}

fn main() {
    second(&mut 1, &mut 2);
}
