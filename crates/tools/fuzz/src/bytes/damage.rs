//! Edits of a text that know nothing of its grammar.

use std::ops::Range;

use fastrand::Rng;

/// What lexers get wrong: brackets, escapes, numbers at the ends of their ranges, and odd characters.
#[rustfmt::skip]
const SNIPPETS: &[&str] = &[
    "(", ")", "()", "[", "]", "[|", "|]", "{", "}", ",", ":", ";", ".", "..", "/", "-", "_", "=", "->",
    "$", "%", "@", "&", "^", "*", "!", "#", "\"", "\"\"", "'", "\\", "\\x", "\\xff", "\\u{", "\\u{d800}",
    "\\u{110000}", "\\999", " ", "\t", "\n", "\r", "\r\n", "\0", "\u{1b}", "\u{7f}", "\u{85}", "\u{a0}",
    "é", "\u{301}", "\u{2028}", "\u{202e}", "\u{feff}", "漢", "🦀", "0", "-0", "-1", "+1", "007", "0x", "0b2",
    "255", "256", "65535", "65536", "2147483648", "4294967295", "4294967296", "4611686018427387903",
    "4611686018427387904", "-4611686018427387905", "9223372036854775807", "-9223372036854775808",
    "18446744073709551616", "1e999", "1e", "1.", "0x1p-99999999999", "nan", "nan.0x0", "-inf", "i32",
];

/// `text` with one edit.
pub(super) fn damage(rng: &mut Rng, text: &str) -> String {
    let tokens = tokens(text);
    let mut token = || rng.choice(&tokens).cloned().unwrap_or(0..0);
    let (here, there) = (token(), token());
    let at = rng.usize(..=text.len());
    let byte = at..text.len().min(at + 1);
    let snippet = SNIPPETS[rng.usize(..SNIPPETS.len())];
    let noise = [rng.u8(..)];
    let slice = |range: Range<usize>| text[range].as_bytes().to_vec();
    let (range, new) = match rng.u8(..16) {
        0 => (byte, noise.to_vec()),
        1 => (byte, Vec::new()),
        2 => (at..at, snippet.into()),
        3 => (at..text.len(), Vec::new()),
        4 => (here, Vec::new()),
        5 | 6 => (here, snippet.into()),
        7 => (here.clone(), slice(here).repeat(rng.usize(2..300))),
        8 => (phrase(text, here.start), Vec::new()),
        9 => (here.start..here.start, slice(phrase(text, here.start))),
        10 | 11 => (phrase(text, here.start), slice(phrase(text, there.start))),
        // A word in the place of another of its sort gets furthest into the compiler.
        _ => {
            let sort =
                |token: &Range<usize>| text.as_bytes().get(token.start).map(u8::is_ascii_digit);
            let words: Vec<_> =
                tokens.iter().filter(|it| text[it.start..].starts_with(is_word)).collect();
            let word = rng.choice(&words).map_or(here, |&word| word.clone());
            let peers: Vec<_> = words.iter().filter(|other| sort(other) == sort(&word)).collect();
            (word, slice(rng.choice(peers).map_or(there, |&other| other.clone())))
        }
    };
    let mut bytes = text.as_bytes().to_vec();
    bytes.splice(range, new);
    String::from_utf8_lossy(&bytes).into_owned()
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The words, and each other character but a space.
fn tokens(text: &str) -> Vec<Range<usize>> {
    let mut tokens: Vec<Range<usize>> = Vec::new();
    let mut after_word = false;
    for (at, character) in text.char_indices() {
        let end = at + character.len_utf8();
        match tokens.last_mut() {
            Some(last) if after_word && is_word(character) => last.end = end,
            _ if character == ' ' => {}
            _ => tokens.push(at..end),
        }
        after_word = is_word(character);
    }
    tokens
}

/// The first bracketed list from `start` on, or the next line if that comes sooner.
fn phrase(text: &str, start: usize) -> Range<usize> {
    let start = text[start..].find(['(', '\n']).map_or(text.len(), |offset| start + offset);
    let mut depth = 0;
    let is_line = text[start..].starts_with('\n');
    let end = text.bytes().enumerate().skip(start + 1).find_map(|(at, byte)| {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        if is_line { (byte == b'\n').then_some(at) } else { (depth < 0).then_some(at + 1) }
    });
    start..end.unwrap_or(text.len())
}
