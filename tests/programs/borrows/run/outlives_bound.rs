fn shorter<'a, 'b: 'a>(c: bool, a: &'a mut u32, b: &'b mut u32) -> &'a mut u32 {
    if c {
        a
    } else {
        b
    }
}

fn main() {
    let mut x = 1;
    let mut y = 2;
    *shorter(true, &mut x, &mut y) += 10;
    *shorter(false, &mut x, &mut y) += 20;
    println!("{} {}", x, y);
}
