fn flip(x: &mut i8) {
    *x = -*x;
}

fn main() {
    let mut x = -126;
    loop {
        flip(&mut x);
        println!("{}", x);
        flip(&mut x);
        x -= 1;
    }
}
