//! The parameters and results of a function, as machine words.

use std::fmt;

use crate::Kind;

/// The kinds of a function's parameters and results. The words of each source parameter form a
/// group, because an unboxed product takes several words.
///
/// Partial and over-application work group by group. A parameter that is an empty product is a
/// group of no words.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Signature {
    words: Vec<Kind>,
    group_ends: Vec<usize>,
    results: Vec<Kind>,
}

impl Signature {
    /// The most words that a call on an engine may take, and likewise give.
    pub const MAX_WORDS: usize = 60_000;

    /// A signature from its parameter groups and its results.
    pub fn new<G: IntoIterator<Item = Kind>>(
        groups: impl IntoIterator<Item = G>,
        results: impl IntoIterator<Item = Kind>,
    ) -> Self {
        let mut signature = Self { results: results.into_iter().collect(), ..Self::default() };
        for group in groups {
            signature.words.extend(group);
            signature.group_ends.push(signature.words.len());
        }
        signature
    }

    /// From `arity` values to one value.
    pub fn uniform(arity: usize) -> Self {
        Self::new(std::iter::repeat_n([Kind::Value], arity), [Kind::Value])
    }

    /// Whether this is [`Signature::uniform`] of its arity.
    pub fn is_uniform(&self) -> bool {
        self.results == [Kind::Value] && self.groups().all(|group| group == [Kind::Value])
    }

    /// The number of source parameters.
    pub fn arity(&self) -> usize {
        self.group_ends.len()
    }

    /// The kinds of all parameter words.
    pub fn words(&self) -> &[Kind] {
        &self.words
    }

    /// The number of words in the first `groups` parameters.
    pub fn words_before(&self, groups: usize) -> usize {
        groups.checked_sub(1).map_or(0, |last| self.group_ends[last])
    }

    /// The words of each source parameter.
    pub fn groups(&self) -> impl ExactSizeIterator<Item = &[Kind]> {
        (0..self.arity()).map(|group| &self.words[self.words_before(group)..self.group_ends[group]])
    }

    /// The kinds of the result words.
    pub fn results(&self) -> &[Kind] {
        &self.results
    }

    /// What is left once the first `groups` parameters have been supplied.
    #[must_use]
    pub fn after(&self, groups: usize) -> Self {
        let rest = self.groups().skip(groups).map(|group| group.iter().copied());
        Self::new(rest, self.results.iter().copied())
    }
}

/// Written as `(value, (f64, i32), ()) -> value`: a group of one word has no parentheses.
impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn group(kinds: &[Kind]) -> String {
            let names: Vec<_> = kinds.iter().map(|kind| kind.name()).collect();
            if let [name] = names[..] { name.to_owned() } else { format!("({})", names.join(", ")) }
        }
        let groups: Vec<_> = self.groups().map(group).collect();
        write!(f, "({}) -> {}", groups.join(", "), group(&self.results))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_empty_product_is_a_parameter_without_words() {
        let groups = [vec![Kind::Value], vec![], vec![Kind::F64, Kind::I32]];
        let signature = Signature::new(groups, [Kind::Value]);
        assert_eq!(signature.to_string(), "(value, (), (f64, i32)) -> value");
        assert_eq!((signature.arity(), signature.words_before(2)), (3, 1));
        assert_eq!(signature.after(1).to_string(), "((), (f64, i32)) -> value");
        assert!(!signature.is_uniform());
        assert!(Signature::uniform(2).is_uniform());
    }
}
