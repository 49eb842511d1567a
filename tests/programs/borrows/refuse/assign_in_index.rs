fn main() {
    let mut rows: &[&[i32]] = &[&[1], &[2]];
    let n = rows[1][{
        rows = &[];
        0
    }];
    println!("{}", n);
}
