fn sum(p: &(i32, i32)) -> i32 {
    p.0 + p.1
}

fn main() {
    let mut p = (1, 2);
    let r = &mut p.0;
    let total = sum(&p);
    *r = total;
}
