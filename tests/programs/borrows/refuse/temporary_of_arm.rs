fn main() {
    let length = str::len(match 1 {
        0 => "",
        _ => String::new().as_str(),
    });
    println!("{}", length);
}
