//! Whole programs: a few functions, each of which may call those before it, and then `main`.

use fastrand::Rng;

use super::helpers;
use super::scope::{Loan, Scope};
use super::syntax::{braces, tuple};
use super::types::{CARRIERS, NESTED, OWNED, REFERENCES, SEQUENCES, Type, pick};

/// A longer program is drawn again.
const MOST_LINES: usize = 120;

/// How often a part that seems to break a rule is drawn again.
const ATTEMPTS: u32 = 12;

/// A type in a signature, and the lifetime of its innermost references.
pub(super) type Slot = (Type, &'static str);

#[derive(Clone)]
pub(super) struct Signature {
    pub(super) parameters: Vec<Slot>,
    /// One, or two that make a tuple.
    pub(super) results: Vec<Slot>,
}

/// A kind of mistake. Each program leans to one, or else the commonest would crowd out the rest.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Slip {
    /// Using a moved value or an ended borrow.
    Stale,
    /// Changing a place that is not mutable.
    Immutable,
    /// Moving out of a borrow or an element.
    Immovable,
    /// Giving a closure a bound that its body does not meet.
    Bound,
    /// Only what comes about by chance, such as a borrow that is too short.
    Chance,
}

pub(super) struct Generator {
    pub(super) rng: Rng,
    pub(super) scope: Scope,
    /// The function at index `i` is called `fi`.
    pub(super) functions: Vec<Signature>,
    /// What the function being written returns, which for `main` is nothing.
    pub(super) results: Vec<Slot>,
    names: u32,
    /// Whether the program is still to be given its one deliberate fault.
    wants_fault: bool,
    slip: Slip,
    /// Whether the part being drawn has tried the mistake on purpose.
    has_slipped: bool,
}

/// The Rust program of `seed`. It is well typed and ends, but may be ill-borrowed.
pub fn program(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    loop {
        let text = draw(rng.fork());
        if text.lines().count() <= MOST_LINES {
            return text;
        }
    }
}

fn draw(mut rng: Rng) -> String {
    let (count, wants_fault) = (rng.usize(..3), rng.u8(..10) < 6);
    let slips =
        [Slip::Stale, Slip::Stale, Slip::Immutable, Slip::Immovable, Slip::Bound, Slip::Chance];
    let slip = pick(&mut rng, &slips);
    let (scope, functions, results) = Default::default();
    let mut generator = Generator {
        rng,
        scope,
        functions,
        results,
        names: 0,
        wants_fault,
        slip,
        has_slipped: false,
    };
    let mut text = String::new();
    for index in 0..count {
        let signature = generator.signature();
        text += &generator.function(&format!("f{index}"), &signature);
        generator.functions.push(signature);
    }
    text += &generator.main();
    helpers::needed_by(&text) + &text
}

impl Generator {
    pub(super) fn one_in(&mut self, cases: u32) -> bool {
        self.rng.u32(..cases) == 0
    }

    /// Whether to try a mistake of this kind here.
    pub(super) fn slips(&mut self, slip: Slip) -> bool {
        let odds = if slip == Slip::Bound { 2 } else { 16 };
        let slips = self.wants_fault && self.slip == slip && self.one_in(odds);
        self.has_slipped |= slips;
        slips
    }

    pub(super) fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    /// Draws a part until it seems to break no rule, or is chosen as the program's fault.
    pub(super) fn carefully(
        &mut self,
        mut draw: impl FnMut(&mut Self) -> Option<String>,
    ) -> Option<String> {
        // A mistake by chance should seldom use up the fault of a program that leans another way.
        let odds = if matches!(self.slip, Slip::Stale | Slip::Chance) { 4 } else { 24 };
        (0..ATTEMPTS).find_map(|_| {
            let before = (self.scope.clone(), self.wants_fault);
            let part = draw(self);
            let has_slipped = std::mem::take(&mut self.has_slipped);
            let faults = std::mem::replace(&mut self.scope.faults, before.0.faults);
            let is_clean = faults == before.0.faults;
            if part.is_some()
                && (is_clean || self.wants_fault && (has_slipped || self.one_in(odds)))
            {
                self.wants_fault &= is_clean;
                return part;
            }
            (self.scope, self.wants_fault) = before;
            None
        })
    }

    fn signature(&mut self) -> Signature {
        let rng = &mut self.rng;
        let options = [&Type::Int, &Type::Mutable(&Type::Int), &Type::Shared(&Type::Int)];
        let results = match rng.u8(..10) {
            0 | 1 => vec![(pick(rng, OWNED), "")],
            2 => vec![(Type::Mutable(&Type::Int), "'a"), (pick(rng, &REFERENCES[..7]), "'b")],
            3 | 4 => vec![(Type::Option(pick(rng, &options)), "'a")],
            5 => vec![(pick(rng, CARRIERS), "'a")],
            6 => vec![(pick(rng, NESTED), "'a")],
            _ => vec![(pick(rng, REFERENCES), "'a")],
        };
        // So that there is always something to return.
        let mut parameters: Vec<_> = results.iter().copied().filter(|it| it.0.borrows()).collect();
        // One argument that can be stored in another.
        if let outer @ Type::Mutable(inner) = pick(rng, NESTED)
            && rng.u8(..5) < 2
        {
            let stored = if let Type::Vector(it) | Type::Option(it) = inner { it } else { inner };
            parameters.extend([(outer, "'a"), (*stored, pick(rng, &["'a", "'a", "'a", "'b"]))]);
        }
        for _ in parameters.len().min(2)..rng.usize(2..4) {
            parameters.push((Type::draw(rng), pick(rng, &["'a", "'a", "'b"])));
        }
        rng.shuffle(&mut parameters);
        Signature { parameters, results }
    }

    fn function(&mut self, name: &str, signature: &Signature) -> String {
        (self.scope, self.results) = (Scope::default(), signature.results.clone());
        let mut parameters = Vec::new();
        for &(ty, lifetime) in &signature.parameters {
            let name = self.name();
            let loans = ty.borrows().then_some(Loan::Caller(lifetime));
            self.scope.declare(&name, ty, loans.into_iter().collect());
            let outer = match signature.results[0].0 == ty {
                true => "'c",
                // The argument is then borrowed for as long as it lives.
                false if self.one_in(12) => lifetime,
                false => "",
            };
            parameters.push(format!("mut {name}: {}", ty.text(lifetime, outer)));
        }
        let results: Vec<_> = signature.results.iter().map(|(ty, it)| ty.text(it, "'c")).collect();
        let body = self.carefully(|this| {
            let mut lines = this.statements(1..4);
            if let [(Type::Option(_), _)] = signature.results[..] {
                lines.extend(this.carefully(Self::question_statement));
            }
            if signature.parameters.iter().any(|it| it.0.is_nested()) {
                lines.extend(this.carefully(Self::storing));
            }
            lines.push(this.carefully(Self::result)?);
            Some(braces(lines))
        });
        let (parameters, result) = (parameters.join(", "), tuple(&results));
        let body = body.unwrap_or_else(|| "{ panic!(\"no result\") }".into());
        let lifetimes = if result.contains("'c") { "'a, 'b, 'c" } else { "'a, 'b" };
        format!("fn {name}<{lifetimes}>({parameters}) -> {result} {body}\n")
    }

    /// Stores a reference where the caller will find it.
    fn storing(&mut self) -> Option<String> {
        let text = self.assignment(|ty| ty.borrows() && ty.is_ordinary())?;
        self.scope.uses.last().is_some_and(|it| !it.0.is_owned()).then_some(text)
    }

    fn main(&mut self) -> String {
        (self.scope, self.results) = Default::default();
        let drawn = [OWNED, SEQUENCES, REFERENCES, CARRIERS].map(|it| pick(&mut self.rng, it));
        let mut lines = Vec::new();
        for ty in [Type::Int, Type::Int, Type::Pair].into_iter().chain(drawn) {
            lines.extend(self.carefully(|this| this.declaration(ty)));
        }
        lines.extend(self.statements(2..6));
        if !self.functions.is_empty() {
            lines.extend(self.carefully(Self::call_statement));
        }
        lines.extend(self.statements(3..6));
        lines.extend((0..self.scope.variables.len()).rev().flat_map(|it| self.observe(it)));
        format!("fn main() {}\n", braces(lines))
    }

    /// What the function returns.
    pub(super) fn result(&mut self) -> Option<String> {
        let slots = self.results.clone();
        let values = self.operands(slots.iter().map(|slot| slot.0), 2)?;
        for (value, (_, lifetime)) in values.iter().zip(slots) {
            self.scope.faults += u32::from(!value.loans.iter().all(|it| it.outlives(lifetime)));
        }
        Some(tuple(&values.into_iter().map(|value| value.text).collect::<Vec<_>>()))
    }
}
