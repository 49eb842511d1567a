//! Whole programs: a few functions, each of which may call those before it, and then `main`.

use fastrand::Rng;

use super::scope::{Loan, Scope};
use super::syntax::{braces, tuple};
use super::types::{OWNED, RESULTS, Type, pick};

const PRELUDE: &str = "\
struct Pair { a: i32, b: Box<i32> }
struct Node { value: i32, next: Option<Box<Node>> }
impl Pair {
    fn add(&mut self, n: i32) { self.a += n; }
    fn smaller(&mut self) -> &mut i32 { if self.a < *self.b { &mut self.a } else { &mut *self.b } }
}
fn sum(list: &Option<Box<Node>>) -> i32 {
    match list { Some(node) => node.value + 2 * sum(&node.next), None => 0 }
}
";

/// How often a part that seems to break a rule is drawn again.
const ATTEMPTS: u32 = 12;

/// A type in a signature, and the lifetime of its references.
pub(super) type Slot = (Type, &'static str);

#[derive(Clone)]
pub(super) struct Signature {
    pub(super) parameters: Vec<Slot>,
    /// One, or two that make a tuple.
    pub(super) results: Vec<Slot>,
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
}

/// The Rust program of `seed`. It is well typed and ends, but may be ill-borrowed.
pub fn program(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let (count, wants_fault) = (rng.usize(..3), rng.u8(..10) < 7);
    let (scope, functions, results) = Default::default();
    let mut generator = Generator { rng, scope, functions, results, names: 0, wants_fault };
    let mut text = PRELUDE.to_owned();
    for index in 0..count {
        let signature = generator.signature();
        text += &generator.function(&format!("f{index}"), &signature);
        generator.functions.push(signature);
    }
    text + &generator.main()
}

impl Generator {
    pub(super) fn one_in(&mut self, cases: u32) -> bool {
        self.rng.u32(..cases) == 0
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
        (0..ATTEMPTS).find_map(|_| {
            let before = (self.scope.clone(), self.wants_fault);
            let part = draw(self);
            let faults = std::mem::replace(&mut self.scope.faults, before.0.faults);
            let is_clean = faults == before.0.faults;
            if part.is_some() && (is_clean || self.wants_fault && self.one_in(4)) {
                self.wants_fault &= is_clean;
                return part;
            }
            (self.scope, self.wants_fault) = before;
            None
        })
    }

    fn signature(&mut self) -> Signature {
        let rng = &mut self.rng;
        let results = match rng.u8(..6) {
            0 => vec![(pick(rng, OWNED), "")],
            1 => vec![(Type::Mutable(&Type::Int), "'a "), (pick(rng, &RESULTS[..6]), "'b ")],
            _ => vec![(pick(rng, RESULTS), "'a ")],
        };
        // So that there is always something to return.
        let mut parameters: Vec<_> = results.iter().copied().filter(|it| it.0.borrows()).collect();
        for _ in 0..rng.usize(1..3) {
            parameters.push((Type::of_parameter(rng), pick(rng, &["'a ", "'a ", "'b "])));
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
            parameters.push(format!("mut {name}: {}", ty.text(lifetime)));
        }
        let results: Vec<_> = signature.results.iter().map(|(ty, it)| ty.text(it)).collect();
        let body = self.carefully(|this| {
            let mut lines = this.statements(1..5);
            lines.push(this.carefully(Self::result)?);
            Some(braces(lines))
        });
        let (parameters, result) = (parameters.join(", "), tuple(&results));
        let body = body.unwrap_or_else(|| "{ panic!(\"no result\") }".into());
        format!("fn {name}<'a, 'b>({parameters}) -> {result} {body}\n")
    }

    fn main(&mut self) -> String {
        (self.scope, self.results) = Default::default();
        let drawn = [OWNED, RESULTS].map(|types| pick(&mut self.rng, types));
        let mut lines = Vec::new();
        for ty in [Type::Int, Type::Int, Type::Pair, Type::List].into_iter().chain(drawn) {
            lines.extend(self.carefully(|this| this.declaration(ty)));
        }
        lines.extend(self.statements(5..12));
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
