struct Excerpt<'a> {
    text: &'a str,
}

fn main() {
    let excerpt;
    {
        let page = String::from("first line");
        excerpt = Excerpt { text: &page[..5] };
    }
    println!("{}", excerpt.text);
}
