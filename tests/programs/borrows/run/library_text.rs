// The methods of strings, on empty text, at its ends and around wide characters.

use std::borrow::Cow;

fn all<'a>(pieces: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    pieces.collect()
}

fn splitting() {
    for text in ["", ",", "a,,é,", "a,b"] {
        println!(
            "{:?} {:?} {:?}",
            all(text.split(',')),
            all(text.split_terminator(',')),
            all(text.split_inclusive(','))
        );
        println!(
            "{:?} {:?} {:?}",
            all(text.splitn(2, ",")),
            all(text.rsplitn(2, ',')),
            text.rsplit_once(',')
        );
    }
    let spaced = " a\u{a0}b \t c\r\n\nd";
    println!("{:?} {:?}", all(spaced.split_whitespace()), all(spaced.split_ascii_whitespace()));
    println!("{:?} {:?}", all(spaced.lines().rev()), all("aé".split("")));
    println!("{:?}", "aaaéaa".match_indices("aa").collect::<Vec<_>>());
    println!("{:?} {:?}", "aé".split_at_checked(2), "aé".get(1..));
}

fn editing() {
    let mut text = String::from("naïve café");
    let middle: String = text.drain(2..6).rev().collect();
    text.replace_range(..1, "Ö");
    text.insert(0, '→');
    text.make_ascii_uppercase();
    println!("{middle} {text} {:?}", text.clone().pop());
    println!("{} {}", "ΟΔΟΣ ΣΑΣ.".to_lowercase(), "straße да".to_uppercase());
    println!("{} {}", "abab".replacen("ab", "", 1), "ab".replace("", "-"));
    let boxed: Box<str> = "boxed".into();
    println!("{} {}", boxed.clone(), String::from(boxed).len());
    println!("{}", 'é'.encode_utf8(&mut [0; 4]).len());
}

fn without_tabs(text: &str) -> Cow<'_, str> {
    if text.contains('\t') {
        text.replace('\t', " ").into()
    } else {
        text.into()
    }
}

fn main() {
    splitting();
    editing();
    for bytes in [&b"fine"[..], b"a\xffb", b"\xe2\x82", b"\xf0\x9f\x92a\xed\xa0\x80"] {
        println!("{:?} {}", String::from_utf8_lossy(bytes), std::str::from_utf8(bytes).is_ok());
    }
    let mut kept = without_tabs("a b");
    println!("{} {}", matches!(kept, Cow::Borrowed(_)), kept == without_tabs("a\tb"));
    kept.to_mut().push('!');
    println!("{}", kept.into_owned());
}
