fn clear(o: &mut Option<i32>) {
    if let Some(inner) = o {
        *o = None;
        *inner += 1;
    }
}

fn main() {
    clear(&mut Some(1));
}
