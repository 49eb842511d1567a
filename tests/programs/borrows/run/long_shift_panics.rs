fn main() {
    let one: u16 = 1;
    for n in 14..20 {
        println!("{}", one << n);
    }
}
