fn accepts(name: String) -> bool {
    name.is_empty()
}

fn main() {
    let name = String::new();
    match 1 {
        0 if accepts(name) => {}
        1 => println!("{}", name),
        _ => {}
    }
}
