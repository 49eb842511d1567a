//! Names, derives, constants and exhaustiveness, from a file's text to its verdict.

use midspan::Sources;

fn verdict(text: &str) -> String {
    let mut sources = Sources::new();
    let file = sources.add("test.rs", text);
    match midspan_rust::read(&sources, file) {
        Ok(_) => "accepted".into(),
        Err(why) => format!("{}\n  at `{}`", why.message(), &text[why.span().range()]),
    }
}

/// Each line is a program.
fn verdicts(programs: &str) -> String {
    programs.lines().map(|text| format!("{}\n  {}\n", text.trim(), verdict(text))).collect()
}

#[test]
fn every_form_of_path_is_resolved() {
    let text = r#"
        use std::{fmt, i32, str};
        mod shapes {
            pub enum Shape<T> { Dot, Line(T), Square { side: T } }
            pub struct Metres(pub u8);
            impl Metres { pub fn new() -> Self { Self(super::ONE) } }
            pub trait Area { const SIDES: u8 = 4; type Unit; fn area(&self) -> Self::Unit; }
        }
        use shapes::{Shape::*, *};
        static ONE: u8 = 1;
        type Small = Shape<u8>;
        impl Area for Metres { type Unit = Small; fn area(&self) -> Small { Self::Unit::Dot } }
        impl fmt::Display for Metres {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result { self.0.fmt(f) }
        }
        fn paths(_: &str) -> i32 {
            let _ = [Dot, Small::Line(1), Shape::<u8>::Dot, Shape::Dot::<u8>, Square { side: 2 }];
            let _ = (<Metres as Area>::SIDES, Area::area(&Metres::new()), <[u8]>::len(&[]));
            let _: std::boxed::Box<u8> = { fn inner() -> u8 { crate::ONE } Box::new(inner()) };
            i32::max(i32::MAX, ::core::i32::MIN)
        }
    "#;
    assert_eq!(verdict(text), "accepted");
}

#[test]
fn every_derive_fits_every_shape() {
    let derive = "#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash";
    let text = format!(
        "const other: u8 = 0; struct f; type Option = (); struct H;
        {derive}, Default, Copy)] struct Unit;
        {derive}, Default)] struct Pair<'a, T, const N: usize>(&'a str, Vec<[T; N]>);
        {derive}, Default)] struct Named {{ r#type: String, next: Vec<Named> }}
        {derive}, Copy)] enum Never {{}}
        {derive}, Copy)] #[repr(u8)] enum Code {{ Late = 1 << 3, Early = 1, Next }}
        {derive}, Default)] enum Mixed<T> {{ #[default] A, B(T, u8), C {{ c: Box<Self> }}, D() }}"
    );
    assert_eq!(verdict(&text), "accepted");
}

#[test]
fn constants_are_computed() {
    let lengths = [
        ("u8::MAX as usize + (i64::BITS as usize >> 1)", 287),
        ("if !(1 < 2) { 0 } else { let (a, b) = (2, 3); a * b }", 6),
        ("factorial(5) + sum(&TABLE)", 134),
        ("Code::B as usize + <u8 as Wide>::BYTES + NAME.len()", 12),
        ("match POINT { Point { x: 0, .. } => 0, Point { y, .. } => y }", 7),
        ("250_u8.wrapping_add(10) as usize + 2_usize.pow(3)", 12),
    ];
    let mut text = String::from(
        r#"const fn factorial(n: usize) -> usize { if n == 0 { 1 } else { n * factorial(n - 1) } }
        const fn sum(all: &[usize]) -> usize {
            let (mut total, mut i) = (0, 0);
            while i < all.len() { total += all[i]; i += 1 }
            total
        }
        const TABLE: [usize; 4] = { let mut t = [0; 4]; t[1] = 5; t[3] += 9; t };
        enum Code { A = 2 * 3, B }
        trait Wide { const BYTES: usize; }
        impl Wide for u8 { const BYTES: usize = 1; }
        const NAME: &str = "four";
        struct Point { x: u8, y: usize }
        const POINT: Point = Point { x: 1, ..Point { x: 0, y: 7 } };"#,
    );
    for (index, (expr, value)) in lengths.iter().enumerate() {
        text += &format!("fn f{index}(a: [u8; {expr}]) -> [u8; {value}] {{ a }}");
    }
    assert_eq!(verdict(&text), "accepted");
}

#[test]
fn faulty_constants() {
    let programs = "const A: u8 = [1, 2][1 + 1];
        const A: () = assert!(1 > 2);
        const A: u8 = f(); fn f() -> u8 { 0 }
        const A: usize = loop {}; type T = [u8; A];
        const fn f() -> usize { f() } type T = [u8; f()];
        const A: u8 = 1; type T = [u8; A];
        fn f<const N: usize>(_: [u8; N + 1]) {}
        #[repr(u8)] enum E { A = 255, B }";
    insta::assert_snapshot!(verdicts(programs));
}

#[test]
fn complete_matches_are_accepted() {
    let text = r#"
        enum Void {}
        fn f(n: i8, c: char, s: &[bool], a: [bool; 2], r: Result<u8, Void>, v: &Void, t: &str) {
            match n { ..0 => {} 0 => {} 1.. => {} }
            match c { '\0'..='\u{d7ff}' | '\u{e000}'..='\u{10ffff}' => {} }
            match s { [] | [true, ..] | [.., true] | [false] | [false, .., false] => {} }
            match a { [true, ..] | [.., true] => {} [false, false] => {} }
            match (a[0], &a[1]) { (true, true) => {} (false, _) | (_, false) => {} }
            match (t, a[0]) { ("a", true) => {} (_, true | false) => {} }
            let Ok(_) = r;
            match *v {}
        }
    "#;
    assert_eq!(verdict(text), "accepted");
}

#[test]
fn missing_cases() {
    let programs = r#"fn f(x: u8) { match x { 0..=9 | 11.. => {} } }
        fn f(x: char) { match x { ..'a' | 'b'.. => {} } }
        fn f(x: &str) { match x { "" | "a" => {} } }
        fn f(x: &[u8]) { match x { [] | [_, _, ..] => {} } }
        fn f(x: [bool; 3]) { match x { [true, ..] | [.., true] => {} } }
        fn f(x: (Option<bool>, bool)) { match x { (None, _) | (Some(true), _) | (_, true) => {} } }
        struct S { a: u8, b: bool } fn f(x: S) { let S { b: true, .. } = x; }
        enum Void {} fn f(x: &Option<Void>) { match x { None => {} } }
        fn f(x: bool) { match x {} }"#;
    insta::assert_snapshot!(verdicts(programs));
}
