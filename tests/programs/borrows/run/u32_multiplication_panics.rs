fn square(x: &mut u32) {
    *x *= *x;
}

fn main() {
    let mut x = 65535;
    loop {
        square(&mut x);
        println!("{}", x);
    }
}
