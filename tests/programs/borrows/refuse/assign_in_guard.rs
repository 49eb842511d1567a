fn main() {
    let mut slot = Some(1);
    match slot {
        None => {}
        Some(_)
            if {
                slot = None;
                false
            } => {}
        Some(n) => println!("{}", n),
    }
}
