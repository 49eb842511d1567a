//! Whether a source file has a name of its own that is spelled as `ocamlc` spells a pattern parameter.

use super::patterns::PARAMETER;

/// Who has named the variables called `param` in a dump.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Params {
    Compiler,
    Anyone,
}

impl Params {
    /// For the dump of `source`, which compiles and which no preprocessor has changed.
    pub(crate) fn in_source(mut source: &[u8]) -> Self {
        let mut open_comments = 0usize;
        // OCaml reads names, strings and characters inside a comment as it does outside.
        while !source.is_empty() {
            let (token, rest) = source.split_at(token_length(source).min(source.len()));
            match token {
                b"(*" => open_comments += 1,
                b"*)" => open_comments = open_comments.saturating_sub(1),
                // This starts a quoted extension, whose end is not looked for.
                b"{%" => return Self::Anyone,
                name if open_comments == 0 && name == PARAMETER.as_bytes() => return Self::Anyone,
                _ => {}
            }
            source = rest;
        }
        if open_comments == 0 { Self::Compiler } else { Self::Anyone }
    }
}

/// The length of the name, literal or comment bracket that `text` starts with, or else 1.
fn token_length(text: &[u8]) -> usize {
    let run = |fits: fn(&u8) -> bool| 1 + text[1..].iter().take_while(|byte| fits(byte)).count();
    match text {
        [b'(', b'*', ..] | [b'*', b')', ..] | [b'{', b'%', ..] | [b'\'', b'\'', ..] => 2,
        [b'\'', b'\\', ..] => {
            4 + text.iter().skip(3).take(4).position(|&it| it == b'\'').unwrap_or(0)
        }
        [b'\'', _, b'\'', ..] => 3,
        [b'"', ..] => {
            let mut at = 1;
            while text.get(at).is_some_and(|&byte| byte != b'"') {
                at += if text[at] == b'\\' { 2 } else { 1 };
            }
            at + 1
        }
        [b'{', ..] => {
            let bar = run(|&byte| byte.is_ascii_lowercase() || byte == b'_');
            if text.get(bar) != Some(&b'|') {
                return 1;
            }
            let end = [b"|", &text[1..bar], b"}"].concat();
            let inside = text[bar + 1..].windows(end.len()).position(|it| it == end);
            inside.map_or(text.len(), |length| bar + 1 + length + end.len())
        }
        [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => {
            run(|byte| byte.is_ascii_alphanumeric() || b"_'".contains(byte))
        }
        _ => 1,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_outside_comments_and_strings_counts() {
        let harmless =
            ["(* a (* b *) param *)", r#""\" param""#, "{x| |} param |x}", "params param'"];
        for source in harmless {
            assert_eq!(Params::in_source(source.as_bytes()), Params::Compiler, "{source}");
        }
        let own = [
            "let f param = 1",
            r#"'"' param '"'"#,
            r#"'\"' param '\"'"#,
            r#"'\034' '"' param '"'"#,
            r#"(* "(*" *) param (* "*)" *)"#,
            r#""\\" param """#,
            "{|(*|} param {|*)|}",
            "( * ) ~param",
        ];
        for source in own {
            assert_eq!(Params::in_source(source.as_bytes()), Params::Anyone, "{source}");
        }
    }
}
