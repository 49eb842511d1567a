fn last(n: u32) -> u32 {
    let seen;
    let mut i = 0;
    while i < n {
        i += 1;
        if i == 3 {
            seen = i;
            break;
        }
    }
    seen
}

fn main() {
    last(5);
}
