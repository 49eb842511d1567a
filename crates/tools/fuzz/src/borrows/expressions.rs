//! Expressions of a given type. Each rule gives `None` if the scope has nothing to make it from.

use super::program::{Generator, Slip};
use super::scope::{Access, Loan, Place};
use super::syntax::fill;
use super::types::{Kind, Type, pick};

pub(super) struct Value {
    pub(super) text: String,
    pub(super) loans: Vec<Loan>,
}

impl Value {
    fn plain(text: String) -> Self {
        Self { text, loans: Vec::new() }
    }

    /// The loans of what this value, of type `ty`, points to. If that has none, its own loans.
    pub(super) fn contents(&self, ty: Type) -> Vec<Loan> {
        let is_outer = |it: &Loan| {
            ty.is_nested() && matches!(it, Loan::Of(lent, _) if Some(&lent.ty) == ty.target())
        };
        self.loans.iter().filter(|it| !is_outer(it)).cloned().collect()
    }
}

impl Generator {
    /// A place that `fits`: most often a recent one that can be used.
    pub(super) fn place(&mut self, fits: impl Fn(&Place) -> bool) -> Option<Place> {
        let mut places = self.scope.places();
        let is_careless = self.slips(Slip::Stale);
        places.retain(|place| fits(place) && self.scope.is_usable(place) != is_careless);
        let last = places.len().checked_sub(1)?;
        let mut place = places.swap_remove(self.rng.usize(..=last).max(self.rng.usize(..=last)));
        if place.is_element() {
            place.text = place.text.replacen("[0]", &format!("[{}]", self.index()), 1);
        }
        Some(place)
    }

    /// A low index, so that few programs panic.
    fn index(&mut self) -> String {
        let numbers = (0..self.scope.variables.len()).map(|it| self.scope.whole(it));
        let numbers: Vec<_> =
            numbers.filter(|it| it.ty == Type::Int && !it.text.is_empty()).collect();
        match self.rng.choice(numbers) {
            Some(number) if self.one_in(4) => format!("slot({})", self.consume(number).text),
            _ => u8::from(self.one_in(3)).to_string(),
        }
    }

    /// A place to borrow for `access`.
    pub(super) fn lender(&mut self, access: Access, fits: impl Fn(Type) -> bool) -> Option<Place> {
        if access == Access::Read { self.place(|it| fits(it.ty)) } else { self.writable(fits) }
    }

    pub(super) fn writable(&mut self, fits: impl Fn(Type) -> bool) -> Option<Place> {
        let is_careless = self.slips(Slip::Immutable);
        self.place(|place| fits(place.ty) && place.writable != is_careless)
    }

    pub(super) fn value(&mut self, ty: Type, depth: u32) -> Option<Value> {
        let before = self.scope.clone();
        let special = match self.rng.u8(..15) {
            0..3 if depth > 0 => self.call_for(ty, depth - 1),
            3 if depth > 0 => self.conditional(ty, depth - 1),
            4 if depth > 0 => self.recipe_for(ty, depth - 1),
            10 | 11 if depth > 0 && ty.borrows() => self.recipe_for(ty, depth - 1),
            12 => self.closure_call(|it| it == ty).map(|it| it.0),
            13 | 14 if depth > 0 => self.question(ty, depth - 1),
            5..8 => self.take(ty),
            8..10 if ty == Type::Int => self.take(ty),
            _ => None,
        };
        special.or_else(|| {
            self.scope = before;
            self.construct(ty, depth.saturating_sub(1)).or_else(|| self.take(ty))
        })
    }

    /// Values that are all alive at the end, as arguments are.
    pub(super) fn operands(
        &mut self,
        types: impl IntoIterator<Item = Type>,
        depth: u32,
    ) -> Option<Vec<Value>> {
        let (first, mut values) = (self.scope.variables.len(), Vec::new());
        let made = types.into_iter().try_for_each(|ty| {
            let value = self.value(ty, depth)?;
            self.scope.declare("", ty, value.loans.clone());
            values.push(value);
            Some(())
        });
        for waiting in first..self.scope.variables.len() {
            self.scope.faults += u32::from(!self.scope.is_usable(&self.scope.whole(waiting)));
        }
        self.scope.leave(first);
        made.map(|()| values)
    }

    pub(super) fn int(&mut self, depth: u32) -> Option<String> {
        Some(self.value(Type::Int, depth)?.text)
    }

    pub(super) fn condition(&mut self) -> Option<String> {
        let (a, test) = (self.take(Type::Int), self.rng.u8(..6));
        let a = a.map_or_else(|| self.rng.u8(..9).to_string(), |value| value.text);
        Some(match test {
            0..3 => format!("{a} % 2 == {}", test % 2),
            3..5 => format!("{a} < {}", self.int(1)?),
            _ => format!("{a} > 4 {} {}", pick(&mut self.rng, &["&&", "||"]), self.condition()?),
        })
    }

    /// A copy or a move.
    fn take(&mut self, ty: Type) -> Option<Value> {
        let is_careless = self.slips(Slip::Immovable);
        let place =
            self.place(|it| it.ty == ty && (ty.is_copy() || it.is_movable() != is_careless))?;
        Some(self.consume(place))
    }

    pub(super) fn consume(&mut self, mut place: Place) -> Value {
        // A move needs no `mut`.
        place.writable = true;
        let (text, ty) = (place.text.clone(), place.ty);
        let access = if ty.is_copy() { Access::Read } else { Access::Write };
        let loans = self.scope.access(&place, access);
        if !ty.is_copy() {
            self.scope.faults += u32::from(!place.is_movable());
            self.scope.uses.push((place.clone(), Kind::FnOnce));
            self.scope.lose(place);
        }
        Value { text, loans: if ty.borrows() { loans } else { Vec::new() } }
    }

    pub(super) fn borrow(&mut self, place: Place, access: Access) -> Value {
        let text = format!("&{}{}", if access == Access::Read { "" } else { "mut " }, place.text);
        let mut loans = self.scope.access(&place, access);
        loans.push(Loan::Of(place, access));
        Value { text, loans }
    }

    fn construct(&mut self, ty: Type, depth: u32) -> Option<Value> {
        let form = self.rng.u8(..6);
        let (unique, common) = (Type::Mutable(&Type::Int), Type::Shared(&Type::Int));
        let mut build = |types: &[Type], shape: &str| {
            let parts = self.operands(types.iter().copied(), depth)?;
            let text = fill(shape, parts.iter().map(|it| &it.text));
            Some(Value { text, loans: parts.into_iter().flat_map(|it| it.loans).collect() })
        };
        match ty {
            Type::Int if depth > 0 => build(&[ty, ty], "(# * 3 + #) % 50"),
            Type::Int => Some(Value::plain(self.rng.u8(..10).to_string())),
            Type::Pair => build(&[Type::Int, Type::Boxed(&Type::Int)], "Pair { a: #, b: # }"),
            Type::Boxed(inner) => build(&[*inner], "Box::new(#)"),
            Type::Tuple(a, b) => build(&[*a, *b], "(#, #)"),
            Type::View => build(&[unique, common], "View { m: #, s: # }"),
            Type::Either if form < 3 => build(&[unique], "Either::Unique(#)"),
            Type::Either if form < 5 => build(&[common], "Either::Common(#)"),
            Type::Either => build(&[Type::Int], "Either::Plain(#)"),
            Type::Holder(inner) => build(&[Type::Mutable(inner)], "Holder { r: # }"),
            Type::Walk => build(&[Type::Mutable(&Type::List)], "walk(#)"),
            Type::Steps => build(&[unique], "(Steps { total: #, left: 3 })"),
            Type::Array(inner) => build(&[*inner; 4], "[#, #, #, #]"),
            Type::Vector(inner) if inner.borrows() => build(&[*inner; 2], "vec![#, #]"),
            Type::Vector(inner) => build(&[*inner; 4], "vec![#, #, #, #]"),
            Type::List | Type::Option(_) => self.optional(ty, depth),
            Type::Shared(inner) => self.reference(*inner, Access::Read),
            Type::Mutable(inner) => self.reference(*inner, Access::Write),
            Type::Unit | Type::Slice(_) | Type::Closure { .. } | Type::Any => None,
        }
    }

    fn reference(&mut self, target: Type, access: Access) -> Option<Value> {
        let mut place = self.lender(access, |ty| ty.serves(target))?;
        if place.ty != target {
            place.text = format!("{}[..]", place.receiver());
        }
        Some(self.borrow(place, access))
    }

    /// A `?`, if the function returns an option.
    pub(super) fn question(&mut self, ty: Type, depth: u32) -> Option<Value> {
        let [(Type::Option(_), _)] = self.results[..] else { return None };
        let option = Type::Option(ty.interned());
        let Value { text, loans } = match self.rng.bool() {
            true => self.take(option).or_else(|| self.recipe_for(option, depth))?,
            false => self.recipe_for(option, depth).or_else(|| self.call_for(option, depth))?,
        };
        // A `None` may leave the type unknown.
        let text = if text.starts_with('*') { format!("({text})?") } else { format!("{text}?") };
        (!text.contains("None")).then_some(Value { text, loans })
    }

    /// Notes that a callee may store any of its `inputs` behind any other.
    pub(super) fn mingle(&mut self, inputs: &[(Type, &Value)]) {
        for (index, (ty, target)) in inputs.iter().enumerate() {
            if !ty.is_nested() || matches!(ty, Type::Shared(_)) {
                continue;
            }
            for (_, (other, source)) in inputs.iter().enumerate().filter(|it| it.0 != index) {
                self.scope.store_through(&target.loans, &source.contents(*other));
            }
        }
    }

    fn optional(&mut self, ty: Type, depth: u32) -> Option<Value> {
        if self.one_in(4) {
            return Some(Value::plain("None".into()));
        }
        if let Type::Option(inner) = ty {
            let Value { text, loans } = self.value(*inner, depth)?;
            return Some(Value { text: format!("Some({text})"), loans });
        }
        let value = self.int(0)?;
        let next = if self.one_in(3) { "None".into() } else { self.value(ty, 0)?.text };
        Some(Value::plain(format!("Some(Box::new(Node {{ value: {value}, next: {next} }}))")))
    }

    fn conditional(&mut self, ty: Type, depth: u32) -> Option<Value> {
        let (condition, before) = (self.condition()?, self.scope.variables.clone());
        let yes = self.value(ty, depth)?;
        let after = std::mem::replace(&mut self.scope.variables, before);
        let no = self.value(ty, depth)?;
        self.scope.join(after);
        let text = format!("(if {condition} {{ {} }} else {{ {} }})", yes.text, no.text);
        Some(Value { text, loans: [yes.loans, no.loans].concat() })
    }

    fn call_for(&mut self, ty: Type, depth: u32) -> Option<Value> {
        let gives = |&it: &usize| matches!(self.functions[it].results[..], [(one, _)] if one == ty);
        let found: Vec<_> = (0..self.functions.len()).filter(gives).collect();
        let function = self.rng.choice(found)?;
        let (text, mut loans) = self.call(function, depth)?;
        Some(Value { text, loans: loans.pop()? })
    }

    /// A call, and the loans of each of its results.
    pub(super) fn call(&mut self, function: usize, depth: u32) -> Option<(String, Vec<Vec<Loan>>)> {
        let signature = self.functions[function].clone();
        let arguments = self.operands(signature.parameters.iter().map(|it| it.0), depth)?;
        let with_lifetime = |lifetime| {
            let pairs = signature.parameters.iter().zip(&arguments);
            pairs.filter(move |(it, _)| it.1 == lifetime).map(|(it, value)| (it.0, value))
        };
        for lifetime in ["'a", "'b"] {
            self.mingle(&with_lifetime(lifetime).collect::<Vec<_>>());
        }
        let loans = signature.results.iter().map(|&(result, lifetime)| {
            let held = |(ty, it): (Type, &Value)| match ty == result {
                true => it.loans.clone(),
                false => it.contents(ty),
            };
            with_lifetime(lifetime).flat_map(held).collect()
        });
        let texts: Vec<_> = arguments.iter().map(|argument| &*argument.text).collect();
        Some((format!("f{function}({})", texts.join(", ")), loans.collect()))
    }
}
