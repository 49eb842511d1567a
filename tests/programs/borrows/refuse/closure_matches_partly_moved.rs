fn main() {
    let pair = (String::new(), String::new());
    drop(pair.1);
    let first = || {
        let (name, _) = pair;
        name
    };
    first();
}
