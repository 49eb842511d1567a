//! Statements that take a value apart: `match`, `if let`, and `let` with a pattern.

use super::program::Generator;
use super::scope::{Access, Loan};
use super::statements::Context;
use super::syntax::{braces, fill};
use super::types::{Kind, Type, pick};

/// A pattern with a `#` for each variable, and the types of the parts that those match.
type Pattern = (&'static str, Vec<Type>);

/// The patterns for a type, and whether they always match.
fn patterns(ty: Type) -> (Vec<Pattern>, bool) {
    let (unique, common) = (Type::Mutable(&Type::Int), Type::Shared(&Type::Int));
    let list = match ty {
        Type::Option(it) => vec![("Some(#)", vec![*it])],
        Type::Either => vec![
            ("Either::Unique(#)", vec![unique]),
            ("Either::Common(#)", vec![common]),
            ("Either::Plain(#)", vec![Type::Int]),
        ],
        Type::Slice(it) => vec![
            ("[#, # @ ..]", vec![*it, ty]),
            ("[#, .., #]", vec![*it, *it]),
            ("[_, #, #]", vec![*it, *it]),
            ("[.., #]", vec![*it]),
        ],
        Type::Array(it) => vec![("[#, _, #, _]", vec![*it, *it]), ("[.., #]", vec![*it])],
        Type::Tuple(a, b) => vec![("(#, #)", vec![*a, *b]), ("(_, #)", vec![*b])],
        Type::View => vec![("View { m: #, s: # }", vec![unique, common])],
        _ => Vec::new(),
    };
    (list, matches!(ty, Type::Array(_) | Type::Tuple(..) | Type::View))
}

struct Scrutinee {
    text: String,
    loans: Vec<Loan>,
    root: usize,
    /// How it is borrowed, if it is not matched by value.
    access: Option<Access>,
    patterns: Vec<Pattern>,
}

impl Generator {
    pub(super) fn destructuring(&mut self) -> Option<String> {
        let scrutinee = self.scrutinee(true)?;
        Some(format!("let {} = {};", self.bind(&scrutinee, 0), scrutinee.text))
    }

    pub(super) fn matching(&mut self, at: Context) -> Option<String> {
        let scrutinee = self.scrutinee(false)?;
        let (text, count) = (&scrutinee.text, self.rng.usize(1..3));
        let (before, mut ends) = (self.scope.variables.clone(), Vec::new());
        let mut arms = Vec::new();
        for index in 0..count {
            let mut head = self.bind(&scrutinee, index);
            // Without a guard, an arm hides a later one that has the same pattern.
            if index + 1 < count && scrutinee.patterns.len() == 1 || self.one_in(3) {
                head += &format!(" if {}", self.guard(&scrutinee, before.len())?);
            }
            arms.push((head, braces(self.block(before.len(), at))));
            ends.push(std::mem::replace(&mut self.scope.variables, before.clone()));
        }
        let rest = if self.one_in(3) { braces(self.block(before.len(), at)) } else { "{}".into() };
        ends.into_iter().for_each(|end| self.scope.join(end));
        if let [(head, body)] = &arms[..]
            && !head.contains(" if ")
            && self.rng.bool()
        {
            return Some(format!("if let {head} = {text} {body} else {rest}"));
        }
        arms.push(("_".into(), rest));
        let arms = arms.iter().map(|(head, body)| format!("{head} => {body}"));
        Some(format!("match {text} {}", braces(arms.collect())))
    }

    fn scrutinee(&mut self, always_matches: bool) -> Option<Scrutinee> {
        let access = pick(&mut self.rng, &[Access::Read, Access::Write, Access::Write]);
        let mut place = self.lender(access, |ty| {
            let (list, always) = patterns(ty);
            !list.is_empty() && always == always_matches
                || !always_matches && ty.element().is_some()
        })?;
        if !always_matches && let Type::Array(it) | Type::Vector(it) = place.ty {
            (place.text, place.ty) = (format!("{}[..]", place.receiver()), Type::Slice(it));
        }
        let (root, mut patterns) = (place.root, patterns(place.ty).0);
        self.rng.shuffle(&mut patterns);
        let access = (!place.ty.is_ordinary() || !self.one_in(3)).then_some(access);
        let value = match access {
            Some(access) => self.borrow(place, access),
            None => self.consume(place),
        };
        Some(Scrutinee { text: value.text, loans: value.loans, root, access, patterns })
    }

    /// Declares the variables of an arm's pattern, and gives the pattern.
    fn bind(&mut self, scrutinee: &Scrutinee, arm: usize) -> String {
        let (shape, parts) = &scrutinee.patterns[arm % scrutinee.patterns.len()];
        let names = parts.iter().map(|&part| {
            let ty = scrutinee.access.map_or(part, |it| it.reference(part.interned()));
            let (name, loans) = (self.name(), scrutinee.loans.clone());
            let root = self.scope.declare(&name, ty, if ty.borrows() { loans } else { Vec::new() });
            // `mut` on a binding would turn off its default binding mode.
            self.scope.variables[root].is_mutable = scrutinee.access.is_none();
            if scrutinee.access.is_none() { format!("mut {name}") } else { name }
        });
        fill(shape, &names.collect::<Vec<_>>())
    }

    /// A condition that should change neither the scrutinee nor the variables from `bound` on.
    fn guard(&mut self, scrutinee: &Scrutinee, bound: usize) -> Option<String> {
        let start = self.scope.uses.len();
        let effect = match self.rng.u8(..6) {
            0 => self.update(),
            1 => self.assignment(|ty| !patterns(ty).0.is_empty() && ty.is_ordinary()),
            _ => Some(String::new()),
        }?;
        let mut condition = self.condition()?;
        if !effect.is_empty() {
            condition = format!("{{ {effect} {condition} }}");
        }
        let changes = self.scope.uses[start..].iter().any(|(place, kind)| {
            let is_matched = place.root == scrutinee.root;
            is_matched && scrutinee.access == Some(Access::Write)
                || *kind != Kind::Fn && (is_matched || place.root >= bound)
        });
        self.scope.faults += u32::from(changes);
        Some(condition)
    }
}
