fn main() {
    let mut low = 0;
    let mut high = 20;
    for step in 1..4 {
        let winner = loop {
            low += step;
            if low % 7 == 0 {
                break &mut low;
            }
            high -= 1;
            if high % 5 == 0 {
                break &mut high;
            }
        };
        *winner += 100;
        println!("{} {}", low, high);
    }
}
