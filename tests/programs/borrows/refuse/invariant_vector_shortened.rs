fn shorten<'r, 'a>(names: &'r mut Vec<&'static str>, _like: &'a str) -> &'r mut Vec<&'a str> {
    names
}

fn main() {
    let mut names = vec!["one"];
    println!("{}", shorten(&mut names, "two").len());
}
