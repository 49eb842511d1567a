//! Writes the brackets and commas of Rust.

pub(super) fn braces(lines: Vec<String>) -> String {
    let lines = lines.iter().flat_map(|it| it.lines()).map(|line| format!("    {line}\n"));
    format!("{{\n{}}}", lines.collect::<String>())
}

/// The one part, or a tuple of any other number.
pub(super) fn tuple(parts: &[String]) -> String {
    match parts {
        [one] => one.clone(),
        _ => format!("({})", parts.join(", ")),
    }
}

/// `shape` with the next of `parts` in place of each `#`.
pub(super) fn fill<'a>(shape: &str, parts: impl IntoIterator<Item = &'a String>) -> String {
    parts.into_iter().fold(shape.into(), |text, part| text.replacen('#', part, 1))
}

/// The names, keywords and numbers of `text`.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}
