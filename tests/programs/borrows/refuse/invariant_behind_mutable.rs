fn store<T>(slot: &mut T, value: T) {
    *slot = value;
}

fn main() {
    let mut name: &str = "long";
    {
        let short = String::from("short");
        store(&mut name, short.as_str());
    }
    println!("{}", name);
}
