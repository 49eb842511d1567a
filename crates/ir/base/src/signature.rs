//! The parameters and results of a function, as machine words.

use std::fmt;

use crate::Kind;

/// How a function takes its arguments.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Arity {
    /// A call may give it fewer or more arguments than it has parameters.
    #[default]
    Curried,
    /// A call with any other number of arguments raises an exception.
    Exact,
    /// Its last parameter is a block of the arguments that are left once the others have theirs. A
    /// call with too few for the others raises an exception.
    Rest,
}

/// A call with a number of arguments that the function does not take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WrongArity {
    /// How many arguments the function needs.
    pub needs: usize,
    /// Whether it takes more too.
    pub takes_more: bool,
    /// How many the call has.
    pub given: usize,
}

impl WrongArity {
    /// The string that is raised, unless the front-end makes an exception of its own.
    pub const COMPLAINT: &str = "wrong number of arguments";
}

/// Written as `expected at least 2 arguments, found 1`.
impl fmt::Display for WrongArity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { needs, takes_more, given } = *self;
        let bound = if takes_more { "at least " } else { "" };
        let plural = if needs == 1 { "" } else { "s" };
        write!(f, "expected {bound}{needs} argument{plural}, found {given}")
    }
}

/// What happens when a call meets a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    /// The function runs on the arguments as they are.
    Equal,
    /// There is no argument, so the result is the curried function itself.
    Nothing,
    /// The result is a partial application.
    Partial,
    /// The function runs, and its result gets the arguments that are left.
    Over,
    /// The function runs, with the arguments after this many gathered in a block.
    Gather(usize),
    /// It depends on the length of the call's list.
    Spread,
    /// The call raises an exception.
    Refused(WrongArity),
    /// The kinds disagree, which is undefined behaviour.
    Undefined,
}

/// The kinds of a function's parameters and results. The words of each source parameter form a
/// group, because an unboxed product takes several words.
///
/// Partial and over-application work group by group. A parameter that is an empty product is a
/// group of no words.
///
/// A signature may end in a *list*: a block that stands for any number of further values. For a
/// function that is its rest parameter, and a call spreads it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Signature {
    words: Vec<Kind>,
    group_ends: Vec<usize>,
    results: Vec<Kind>,
    has_list: bool,
}

impl Signature {
    /// The most words that a call on an engine may take, and likewise give.
    pub const MAX_WORDS: usize = 60_000;
    /// The most arguments of a call that spreads a list over a curried function, which may take
    /// them one at a time.
    pub const MAX_SPREAD: usize = 1024;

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

    /// From `values` values and then a list, to one value.
    pub fn with_list(values: usize) -> Self {
        Self { has_list: true, ..Self::uniform(values + 1) }
    }

    /// Whether this is [`Signature::uniform`] of its arity.
    pub fn is_uniform(&self) -> bool {
        !self.has_list
            && self.results == [Kind::Value]
            && self.groups().all(|group| group == [Kind::Value])
    }

    /// Whether its parts agree. Only one that has been read from a damaged file can fail this.
    pub fn is_well_formed(&self) -> bool {
        self.group_ends.is_sorted()
            && self.group_ends.last().copied().unwrap_or(0) == self.words.len()
            && (!self.has_list || self.arity() > 0 && *self == Self::with_list(self.arity() - 1))
    }

    /// Whether the last parameter is a list.
    pub fn has_list(&self) -> bool {
        self.has_list
    }

    /// Whether a function of this signature cannot be curried, whatever it says of itself.
    pub fn implies_exact(&self) -> bool {
        self.has_list || self.group_ends.is_empty()
    }

    /// What `call` does to a function of this signature.
    pub fn fit(&self, is_exact: bool, call: &Self) -> Fit {
        let (needs, given) = (self.arity() - usize::from(self.has_list), call.arity());
        let refused = Fit::Refused(WrongArity { needs, takes_more: self.has_list, given });
        let agree = || self.groups().zip(call.groups()).all(|(ours, theirs)| ours == theirs);
        match () {
            () if self == call => Fit::Equal,
            () if call.has_list => Fit::Spread,
            () if self.has_list && given < needs => refused,
            () if self.has_list && call.is_uniform() => Fit::Gather(needs),
            () if self.has_list || given == needs => Fit::Undefined,
            () if is_exact || self.implies_exact() => refused,
            () if given > needs && agree() && self.results == [Kind::Value] => Fit::Over,
            () if given > needs || !agree() || call.results != [Kind::Value] => Fit::Undefined,
            () if given == 0 => Fit::Nothing,
            () => Fit::Partial,
        }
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

    /// The same with `count` more values in front.
    #[must_use]
    pub fn preceded_by(&self, count: usize) -> Self {
        let groups = std::iter::repeat_n(&[Kind::Value][..], count).chain(self.groups());
        let whole = Self::new(groups.map(|it| it.iter().copied()), self.results.iter().copied());
        Self { has_list: self.has_list, ..whole }
    }

    /// What is left once the first `groups` parameters have been supplied.
    #[must_use]
    pub fn after(&self, groups: usize) -> Self {
        let rest = self.groups().skip(groups).map(|group| group.iter().copied());
        let has_list = self.has_list && groups < self.arity();
        Self { has_list, ..Self::new(rest, self.results.iter().copied()) }
    }
}

/// Written as `(value, (f64, i32), ()) -> value`: a group of one word has no parentheses. A list
/// is written as `list`.
impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn group(kinds: &[Kind]) -> String {
            let names: Vec<_> = kinds.iter().map(|kind| kind.name()).collect();
            if let [name] = names[..] { name.to_owned() } else { format!("({})", names.join(", ")) }
        }
        let mut groups: Vec<_> = self.groups().map(group).collect();
        if let (true, Some(last)) = (self.has_list, groups.last_mut()) {
            *last = "list".into();
        }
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

    #[test]
    fn a_call_fits_by_the_arity_of_the_function() {
        let (two, rest) = (Signature::uniform(2), Signature::with_list(1));
        let fits = |function: &Signature, is_exact| {
            [0, 1, 2, 3].map(|given| function.fit(is_exact, &Signature::uniform(given)))
        };
        let refused =
            |needs, takes_more, given| Fit::Refused(WrongArity { needs, takes_more, given });
        assert_eq!(fits(&two, false), [Fit::Nothing, Fit::Partial, Fit::Equal, Fit::Over]);
        let [none, one, three] = [0, 1, 3].map(|given| refused(2, false, given));
        assert_eq!(fits(&two, true), [none, one, Fit::Equal, three]);
        let gather = Fit::Gather(1);
        assert_eq!(fits(&rest, false), [refused(1, true, 0), gather, gather, gather]);
        assert_eq!((rest.fit(true, &rest), two.fit(true, &rest)), (Fit::Equal, Fit::Spread));
        assert_eq!(rest.to_string(), "(value, list) -> value");
    }
}
