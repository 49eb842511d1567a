fn choose<'a, T>(first: bool, x: &'a mut T, y: &'a mut T) -> &'a mut T {
    if first {
        x
    } else {
        y
    }
}

fn main() {
    let mut x = 1;
    let mut y = 2;
    *choose(false, &mut x, &mut y) += 10;
    println!("{} {}", x, y);
}
