fn accepts(name: String) -> bool {
    name.is_empty()
}

fn main() {
    match Some(String::new()) {
        Some(name) if accepts(name) => {}
        _ => {}
    }
}
