//! Lambda text as nested lists, and a test-case reducer that works on those lists.

use std::fmt;
use std::rc::Rc;

/// How far below a list the reducer looks for a part to put in its place.
const REACH: usize = 3;
/// The least expression of each layout.
const CONSTANTS: [&str; 4] = ["0", "0.0", "0i32", "0i64"];

/// A word or a string, or a bracketed list.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Tree {
    Atom(Rc<str>),
    List(Vec<Tree>),
}

impl Tree {
    /// The list of all that stands in `text`, if its brackets and quotes match.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (mut outer, mut items, mut rest) = (Vec::new(), Vec::new(), text.trim_start());
        while let Some(first) = rest.chars().next() {
            let length = match first {
                '(' | ')' => 1,
                ';' => rest.find('\n').unwrap_or(rest.len()),
                '"' => string_length(rest)?,
                _ => rest
                    .find(|it: char| it.is_whitespace() || "()\";".contains(it))
                    .unwrap_or(rest.len()),
            };
            match first {
                '(' => outer.push(std::mem::take(&mut items)),
                ')' => {
                    let list = std::mem::replace(&mut items, outer.pop()?);
                    items.push(Self::List(list));
                }
                ';' => {}
                _ => items.push(Self::atom(&rest[..length])),
            }
            rest = rest[length..].trim_start();
        }
        outer.is_empty().then_some(Self::List(items))
    }

    pub(crate) fn atom(text: &str) -> Self {
        Self::Atom(text.into())
    }

    /// The items of a list. An atom has none.
    pub(crate) fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    /// The word after `head`, if this is a list that starts so.
    pub(crate) fn named(&self, head: &str) -> Option<&str> {
        match self.items() {
            [Self::Atom(first), Self::Atom(name), ..] if **first == *head => Some(name),
            _ => None,
        }
    }

    /// Whether this or any part of it is `wanted`.
    pub(crate) fn contains(&self, wanted: &impl Fn(&Self) -> bool) -> bool {
        wanted(self) || self.items().iter().any(|item| item.contains(wanted))
    }

    /// A tree that still `fails`, and would not if any one part were dropped or made smaller.
    pub(crate) fn reduced(mut self, mut fails: impl FnMut(&Self) -> bool) -> Self {
        while self.reduce_within(&mut Vec::new(), &mut fails) {}
        self
    }

    /// Reduces the items of the list at `path`, and then theirs. Tells whether anything changed.
    fn reduce_within(
        &mut self,
        path: &mut Vec<usize>,
        fails: &mut impl FnMut(&Self) -> bool,
    ) -> bool {
        let mut changed = false;
        // Later items use earlier ones, and so must go first.
        for index in (0..self.at(path).items().len()).rev() {
            loop {
                let before = self.at(path).clone();
                let found = smaller(before.items(), index).any(|candidate| {
                    *self.at(path) = candidate;
                    fails(self)
                });
                if !found {
                    *self.at(path) = before;
                    break;
                }
                changed = true;
            }
        }
        for index in (0..self.at(path).items().len()).rev() {
            path.push(index);
            changed |= self.reduce_within(path, fails);
            path.pop();
        }
        changed
    }

    fn at(&mut self, path: &[usize]) -> &mut Self {
        path.iter().fold(self, |tree, &index| match tree {
            Self::List(items) => &mut items[index],
            Self::Atom(_) => unreachable!("a path leads through lists"),
        })
    }
}

/// The length of the string that `text` starts with, quotes included.
fn string_length(text: &str) -> Option<usize> {
    let mut escaped = false;
    let end = text.bytes().skip(1).position(|byte| {
        let ends = byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        ends
    });
    Some(end? + 2)
}

/// The lists that have less than `items` at `index`.
fn smaller(items: &[Tree], index: usize) -> impl Iterator<Item = Tree> {
    let mut edits = Vec::new();
    match items.get(index) {
        None => {}
        // A call may need this for its region to be kept, and no evaluator reports its absence.
        Some(it) if *it == Tree::atom(":local") && items[0] == Tree::atom("apply") => {}
        // An option may have a value, which goes with it.
        Some(Tree::Atom(word)) if word.starts_with(':') && index + 1 < items.len() => {
            edits.extend([(2, None), (1, None)]);
        }
        Some(Tree::Atom(_)) => edits.push((1, None)),
        Some(Tree::List(inner)) => {
            edits.push((1, None));
            edits.extend(CONSTANTS.map(|constant| (1, Some(Tree::atom(constant)))));
            let mut parts: Vec<_> = inner.iter().collect();
            for _ in 0..REACH {
                edits.extend(parts.iter().map(|&part| (1, Some(part.clone()))));
                parts = parts.into_iter().flat_map(Tree::items).collect();
            }
        }
    }
    edits.into_iter().map(move |(dropped, new)| {
        Tree::List([&items[..index], new.as_slice(), &items[index + dropped..]].concat())
    })
}

impl fmt::Display for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Atom(text) => f.write_str(text),
            Self::List(items) => {
                f.write_str("(")?;
                for (index, item) in items.iter().enumerate() {
                    f.write_str(if index == 0 { "" } else { " " })?;
                    item.fmt(f)?;
                }
                f.write_str(")")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_and_comments_hide_brackets() {
        let tree = Tree::parse("(a \"(\\\"\\\\\" ; )\n  (b))").unwrap();
        assert_eq!(tree.to_string(), r#"((a "(\"\\" (b)))"#);
        assert_eq!(["(a", "a)", "\"a"].map(Tree::parse), [None, None, None]);
    }

    #[test]
    fn only_what_the_failure_needs_is_left() {
        let tree = Tree::parse("(a (b (f :x 1 (c (g 2 3) 4)) 5)) (d)").unwrap();
        let fails = |tree: &Tree| tree.to_string().contains("(g 2");
        assert_eq!(tree.reduced(fails).to_string(), "((g 2))");
    }
}
