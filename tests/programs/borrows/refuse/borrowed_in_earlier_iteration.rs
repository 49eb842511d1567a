fn run(n: i32) {
    let mut x = 0;
    let mut kept: Option<&mut i32> = None;
    for _ in 0..n {
        let fresh = &mut x;
        if let Some(old) = kept {
            *old += 1;
        }
        kept = Some(fresh);
    }
}

fn main() {
    run(2);
}
