fn view(x: &mut i32) -> &i32 {
    x
}

fn main() {
    let mut x = 1;
    let r = view(&mut x);
    x += 1;
    println!("{}", r);
}
