fn main() {
    let label = String::from("x");
    let labels: Vec<String> = (0..3).map(|_| label).collect();
    println!("{:?}", labels);
}
