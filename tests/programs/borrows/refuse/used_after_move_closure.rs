fn main() {
    let name = String::from("Ida");
    let length = move || name.len();
    println!("{} {}", length(), name);
}
