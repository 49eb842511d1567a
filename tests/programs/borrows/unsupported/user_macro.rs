macro_rules! twice {
    ($n:expr) => {
        2 * $n
    };
}

fn main() {
    println!("{}", twice!(4));
}
