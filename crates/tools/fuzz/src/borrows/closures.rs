//! Closures. A body is made of ordinary statements, and what those use is what it captures.
//!
//! Passing a closure variable where its kind does not fit is a type error. So a variable goes to a
//! `Fn` or `FnMut` parameter only if a bound has fixed its kind.

use super::expressions::Value;
use super::program::{Generator, Slip};
use super::scope::{Access, Loan, Place};
use super::statements::Context;
use super::syntax::braces;
use super::types::Type::{self, Boxed, Int, Mutable, Pair, Shared, Slice, Unit};
use super::types::{Kind, pick};

const RESULTS: &[Type] = &[Unit, Unit, Int, Int, Int, Shared(&Int), Mutable(&Int), Boxed(&Int)];

struct Closure {
    value: Value,
    /// The most demanding trait that it seems to have.
    kind: Kind,
    /// Whether its result borrows mutably from a capture, which only a bound of `FnOnce` allows.
    lends: bool,
}

impl Kind {
    /// The end of the names of the helpers that take this kind.
    fn suffix(self) -> &'static str {
        match self {
            Self::Fn => "",
            Self::FnMut => "_mut",
            Self::FnOnce => "_once",
        }
    }
}

impl Generator {
    /// Makes a closure, and stores it or passes it to a function.
    pub(super) fn closure_statement(&mut self, at: Context) -> Option<String> {
        let (result, usage) = (pick(&mut self.rng, RESULTS), self.rng.u8(..9));
        match usage {
            0 | 8 => return self.pass_after(&Slice(&Int), "each", &Int, Unit, at),
            1 => return self.pass_after(&Pair, "project", &Pair, Mutable(&Int), at),
            _ => {}
        }
        let Closure { mut value, kind: least, lends } = self.closure(Int, result, at)?;
        let least = if lends { Kind::FnOnce } else { least };
        let is_fixed = usage < 5 || lends && !self.one_in(4);
        let drawn = pick(&mut self.rng, &[Kind::Fn, Kind::Fn, Kind::FnMut, Kind::FnOnce]);
        let kind = match is_fixed {
            true if self.slips(Slip::Bound) => pick(&mut self.rng, &[Kind::Fn, Kind::FnMut]),
            true => drawn.max(least),
            false => least,
        };
        self.scope.faults += u32::from(kind < least || lends && !is_fixed);
        if usage < 4 {
            value.text = format!("call{}({}, {})", kind.suffix(), value.text, self.rng.u8(..10));
            return Some(self.binding(value, result));
        }
        if is_fixed {
            value.text = format!("bound{}({})", kind.suffix(), value.text);
        }
        Some(self.binding(value, Type::Closure { kind, is_fixed, result: result.interned() }))
    }

    /// Calls a helper with a borrow of a `first`, and a closure that takes a borrow of a `part`.
    fn pass_after(
        &mut self,
        first: &'static Type,
        helper: &str,
        part: &'static Type,
        result: Type,
        at: Context,
    ) -> Option<String> {
        let before = self.provide(*first)?;
        let Value { text, loans } = self.value(Mutable(first), 1)?;
        let waiting = self.scope.declare("", Mutable(first), loans.clone());
        let Closure { value, kind, .. } = self.closure(Mutable(part), result, at)?;
        self.scope.faults += u32::from(result == Unit && kind == Kind::FnOnce);
        self.scope.access(&self.scope.whole(waiting), Access::Read);
        self.scope.leave(waiting);
        let text = format!("{helper}({text}, {})", value.text);
        Some(before + &self.binding(Value { text, loans }, result))
    }

    fn closure(&mut self, parameter: Type, result: Type, at: Context) -> Option<Closure> {
        let (outer, start, name) = (self.scope.variables.len(), self.scope.uses.len(), self.name());
        let own = parameter.borrows().then_some(Loan::Caller("'closure"));
        self.scope.declare(&name, parameter, own.into_iter().collect());
        // `return` and `?` would leave the closure, not the function.
        let results = std::mem::take(&mut self.results);
        let outside = std::mem::replace(&mut self.scope.outside, outer);
        let mut lines = self.sequence(usize::from(result == Unit)..3, at.in_closure());
        let last = if result == Unit { None } else { self.closure_result(parameter, result) };
        (self.results, self.scope.outside) = (results, outside);
        if result != Unit && last.is_none() {
            return None;
        }
        let is_move = self.one_in(4);
        let mut lends = false;
        for loan in last.iter().flat_map(|it| &it.loans) {
            if let Loan::Of(place, access) = loan {
                self.scope.faults +=
                    u32::from(place.is_owned() && (is_move || place.root >= outer));
                lends |= *access != Access::Read;
            }
        }
        lines.extend(last.map(|it| it.text));
        self.scope.leave(outer);
        let mut uses = self.scope.uses[start..].to_vec();
        uses.retain(|it| it.0.root < outer);
        let kind = uses.iter().map(|it| it.1).max().unwrap_or(Kind::Fn);
        // All captures are made at once, so none may end the loans of another.
        let is_moved = |root| uses.iter().any(|it| it.0.root == root && it.1 == Kind::FnOnce);
        let clashes = uses.iter().any(|(it, _)| !self.scope.is_usable(it) && !is_moved(it.root));
        self.scope.faults += u32::from(clashes);
        let loans =
            uses.into_iter().flat_map(|(it, kind)| self.capture(it, kind, is_move)).collect();
        let head = match parameter {
            Int if result == Unit => format!("|mut {name}: i32|"),
            Int => format!("|mut {name}: i32| -> {}", result.text("", "")),
            _ => format!("|mut {name}|"),
        };
        let text = format!("{}{head} {}", if is_move { "move " } else { "" }, braces(lines));
        Some(Closure { value: Value { text, loans }, kind, lends })
    }

    fn closure_result(&mut self, parameter: Type, result: Type) -> Option<Value> {
        if parameter == Int {
            return self.value(result, 1);
        }
        // The result must borrow from the parameter, and from nothing else.
        let is_own = |it: &Loan| it.outlives("'closure");
        (0..4).find_map(|_| {
            let before = self.scope.clone();
            let value = self.value(result, 1).filter(|it| it.loans.iter().all(is_own));
            if value.is_none() {
                self.scope = before;
            }
            value
        })
    }

    /// What a closure holds because its body uses `place` in the way of `kind`.
    fn capture(&mut self, place: Place, kind: Kind, is_move: bool) -> Vec<Loan> {
        let mut loans = self.scope.variables[place.root].loans.clone();
        if is_move {
            let owner = self.scope.owner(&place);
            if !owner.ty.is_copy() {
                self.scope.end_loans_of(&owner, Access::Write);
                self.scope.lose(owner);
            }
        } else if kind != Kind::FnOnce {
            let access = if kind == Kind::Fn { Access::Read } else { Access::Write };
            loans.push(Loan::Of(place, access));
        }
        loans
    }

    /// A call of a closure variable whose result `fits`, with the type of that result.
    pub(super) fn closure_call(&mut self, fits: impl Fn(Type) -> bool) -> Option<(Value, Type)> {
        let place =
            self.place(|it| matches!(it.ty, Type::Closure { result, .. } if fits(*result)))?;
        self.invoke(place)
    }

    pub(super) fn invoke(&mut self, place: Place) -> Option<(Value, Type)> {
        let Type::Closure { kind, is_fixed, result } = place.ty else { return None };
        let (name, argument) = (place.text.clone(), self.rng.u8(..10));
        let is_passed = (is_fixed || kind == Kind::FnOnce) && self.rng.bool();
        let passed = match kind {
            Kind::Fn => self.borrow(place, Access::Read),
            Kind::FnMut => self.borrow(place, Access::Write),
            Kind::FnOnce => self.consume(place),
        };
        let text = match is_passed {
            true => format!("call{}({}, {argument})", kind.suffix(), passed.text),
            false => format!("{name}({argument})"),
        };
        let mut loans = passed.loans;
        loans.retain(|loan| {
            result.borrows() && !matches!(loan, Loan::Of(lent, _) if lent.text == name)
        });
        Some((Value { text, loans }, *result))
    }
}
