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
