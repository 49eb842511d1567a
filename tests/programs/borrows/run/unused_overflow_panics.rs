fn waste(x: u8) {
    let _unused = x + 100;
}

fn main() {
    waste(155);
    println!("fits");
    waste(156);
    println!("unreachable");
}
