fn flatten<'short, 'long>(outer: &'short mut &'long mut i32) -> &'long mut i32 {
    &mut **outer
}

fn main() {
    let mut x = 1;
    *flatten(&mut &mut x) += 1;
}
