fn accepts(name: String) -> bool {
    name.is_empty()
}

fn main() {
    let name = String::new();
    match 1 {
        0 | 1 if accepts(name) => {}
        _ => {}
    }
}
