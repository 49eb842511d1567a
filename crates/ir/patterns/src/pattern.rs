//! Patterns, and the algebraic types that they take apart.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use midspan_base::{Name, Tag, descend};
use midspan_lambda::{Builder, Expr, Var};

/// The variants of an algebraic type. It is cheap to clone.
///
/// A variant without fields is represented by its index, as an int. A variant with fields is a
/// block whose tag is its index.
#[derive(Clone, Debug, Eq)]
pub struct Variants(pub(crate) Arc<[(Name, usize)]>);

/// What a value may look like.
pub struct Pattern {
    pub(crate) test: Test,
    /// The fields of a variant, the alternatives of an or-pattern, or what an as-pattern names.
    pub(crate) parts: Vec<Pattern>,
}

#[derive(Clone, Debug)]
pub(crate) enum Test {
    Any,
    Named(Var),
    Or,
    Variant(Variants, u16),
    Ints(RangeInclusive<i64>),
    Bytes(Box<[u8]>),
}

/// A pattern, and the code to run when it matches.
#[derive(Clone, Debug)]
pub struct Arm {
    pub(crate) pattern: Pattern,
    pub(crate) guard: Option<Expr>,
    pub(crate) body: Expr,
}

impl Variants {
    /// A type with these variants, each given as a name and a number of fields. Variants after the
    /// first 65,536 are ignored.
    pub fn new(variants: impl IntoIterator<Item = (impl Into<Name>, usize)>) -> Self {
        Self(
            variants
                .into_iter()
                .take(1 << u16::BITS)
                .map(|(name, fields)| (name.into(), fields))
                .collect(),
        )
    }

    /// The pattern of one variant.
    pub fn pattern(&self, variant: u16, fields: impl IntoIterator<Item = Pattern>) -> Pattern {
        Pattern::new(Test::Variant(self.clone(), variant), fields)
    }

    /// Builds a value of one variant. If the type has no such variant, [`Builder::finish`] fails.
    pub fn construct(
        &self,
        b: &Builder,
        variant: u16,
        fields: impl IntoIterator<Item = Expr>,
    ) -> Expr {
        let fields: Vec<_> = fields.into_iter().collect();
        if let Err(why) = self.check(variant, fields.len()) {
            b.refuse(why);
        }
        if fields.is_empty() { b.int(variant.into()) } else { b.block(Tag(variant), fields) }
    }

    fn check(&self, variant: u16, fields: usize) -> Result<(), &'static str> {
        match self.0.get(usize::from(variant)) {
            Some(found) if found.1 == fields => Ok(()),
            _ => Err("the type has no such variant, with that many fields"),
        }
    }
}

/// Each pattern of a match is compared with the first, and is usually of the very same type.
impl PartialEq for Variants {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0 == other.0
    }
}

impl Pattern {
    fn new(test: Test, parts: impl IntoIterator<Item = Self>) -> Self {
        Self { test, parts: parts.into_iter().collect() }
    }

    /// Takes any value.
    pub fn any() -> Self {
        Self::new(Test::Any, [])
    }

    /// Matches any value, and binds `var` to it. The variable must be immutable, with the layout of
    /// a value.
    pub fn var(var: Var) -> Self {
        Self::any().named(var)
    }

    /// Takes one int.
    pub fn int(number: i64) -> Self {
        Self::range(number..=number)
    }

    /// Takes some ints.
    pub fn range(range: RangeInclusive<i64>) -> Self {
        Self::new(Test::Ints(range), [])
    }

    /// Takes one byte string.
    pub fn bytes(bytes: impl AsRef<[u8]>) -> Self {
        Self::new(Test::Bytes(bytes.as_ref().into()), [])
    }

    /// Matches a tuple, which is a block with tag 0.
    pub fn tuple(fields: impl IntoIterator<Item = Self>) -> Self {
        let fields: Vec<_> = fields.into_iter().collect();
        Variants::new([("", fields.len())]).pattern(0, fields)
    }

    /// Matches if any of the alternatives matches. The first alternative that matches binds the
    /// variables.
    pub fn or(alternatives: impl IntoIterator<Item = Self>) -> Self {
        Self::new(Test::Or, alternatives)
    }

    /// This pattern, which also binds `var` to the whole value.
    #[must_use]
    pub fn named(self, var: Var) -> Self {
        Self::new(Test::Named(var), [self])
    }

    /// The variables that it binds, or what is wrong with it.
    pub(crate) fn variables(&self) -> Result<BTreeSet<Var>, &'static str> {
        let parts =
            descend(|| self.parts.iter().map(Self::variables).collect::<Result<Vec<_>, _>>())?;
        let mut all = BTreeSet::new();
        match &self.test {
            Test::Or if parts.iter().all(|part| *part == parts[0]) => {
                return Ok(parts.into_iter().next().unwrap_or(all));
            }
            Test::Or => return Err("the alternatives of a pattern bind different variables"),
            Test::Variant(variants, index) => variants.check(*index, parts.len())?,
            Test::Named(var) => all.extend([*var]),
            _ => {}
        }
        for mut part in parts {
            if part.len() > all.len() {
                std::mem::swap(&mut part, &mut all);
            }
            if !part.into_iter().all(|var| all.insert(var)) {
                return Err("a pattern binds a variable twice");
            }
        }
        Ok(all)
    }
}

// The pattern of a long list is too deep for the recursion of what Rust would derive.
impl Clone for Pattern {
    fn clone(&self) -> Self {
        Self { test: self.test.clone(), parts: descend(|| self.parts.clone()) }
    }
}

impl fmt::Debug for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        descend(|| f.debug_tuple("Pattern").field(&self.test).field(&self.parts).finish())
    }
}

impl Drop for Pattern {
    fn drop(&mut self) {
        while let Some(mut part) = self.parts.pop() {
            self.parts.append(&mut part.parts);
        }
    }
}

impl Arm {
    /// An arm whose body may use the pattern's variables.
    pub fn new(pattern: Pattern, body: Expr) -> Self {
        Self { pattern, guard: None, body }
    }

    /// Adds a guard. The arm is taken only if its pattern matches and `guard` is not 0. The guard
    /// is evaluated at most once.
    #[must_use]
    pub fn when(self, guard: Expr) -> Self {
        Self { guard: Some(guard), ..self }
    }
}
