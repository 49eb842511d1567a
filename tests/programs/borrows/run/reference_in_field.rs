struct View<'a> {
    target: &'a mut i32,
}

fn main() {
    let mut x = 1;
    let view = View { target: &mut x };
    *view.target += 1;
    println!("{x}");
}
