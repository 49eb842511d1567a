//! Expressions of a given type. Each rule gives `None` if the scope has nothing to make it from.

use super::program::Generator;
use super::scope::{Access, Loan, Place};
use super::types::{Type, pick};

pub(super) struct Value {
    pub(super) text: String,
    pub(super) loans: Vec<Loan>,
}

impl Value {
    fn plain(text: String) -> Self {
        Self { text, loans: Vec::new() }
    }
}

impl Generator {
    /// A place that `fits`: most often a recent one that can be used.
    pub(super) fn place(&mut self, fits: impl Fn(&Place) -> bool) -> Option<Place> {
        let mut places = self.scope.places();
        let is_careless = self.one_in(5);
        places.retain(|place| fits(place) && (is_careless || self.scope.is_usable(place)));
        let last = places.len().checked_sub(1)?;
        Some(places.swap_remove(self.rng.usize(..=last).max(self.rng.usize(..=last))))
    }

    pub(super) fn writable(&mut self, fits: impl Fn(Type) -> bool) -> Option<Place> {
        let is_careless = self.one_in(20);
        self.place(|place| fits(place.ty) && (place.writable || is_careless))
    }

    pub(super) fn value(&mut self, ty: Type, depth: u32) -> Option<Value> {
        let before = self.scope.clone();
        let special = match self.rng.u8(..12) {
            0..3 if depth > 0 => self.call_for(ty, depth - 1),
            3 if depth > 0 => self.conditional(ty, depth - 1),
            4 if depth > 0 && ty == Type::Mutable(&Type::Int) => self.method_result(),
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
        let is_careless = self.one_in(20);
        let place =
            self.place(|it| it.ty == ty && (ty.is_copy() || it.is_owned() || is_careless))?;
        Some(self.consume(place))
    }

    pub(super) fn consume(&mut self, place: Place) -> Value {
        let (text, ty) = (place.text.clone(), place.ty);
        let access = if ty.is_copy() { Access::Read } else { Access::Write };
        let loans = self.scope.access(&place, access);
        if !ty.is_copy() {
            self.scope.faults += u32::from(!place.is_owned());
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
        let mut build = |types: &[Type], shape: &str| {
            let mut whole = Value::plain(shape.into());
            for part in self.operands(types.iter().copied(), depth)? {
                whole.text = whole.text.replacen('#', &part.text, 1);
                whole.loans.extend(part.loans);
            }
            Some(whole)
        };
        match ty {
            Type::Int if depth > 0 => build(&[ty, ty], "(# * 3 + #) % 50"),
            Type::Int => Some(Value::plain(self.rng.u8(..10).to_string())),
            Type::Pair => build(&[Type::Int, Type::Boxed(&Type::Int)], "Pair { a: #, b: # }"),
            Type::Boxed(inner) => build(&[*inner], "Box::new(#)"),
            Type::Tuple(a, b) => build(&[*a, *b], "(#, #)"),
            Type::List | Type::Option(_) => self.optional(ty, depth),
            Type::Shared(inner) => {
                let place = self.place(|place| place.ty == *inner)?;
                Some(self.borrow(place, Access::Read))
            }
            Type::Mutable(inner) => {
                let place = self.writable(|ty| ty == *inner)?;
                Some(self.borrow(place, Access::Write))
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

    fn method_result(&mut self) -> Option<Value> {
        let place = self.writable(|ty| ty == Type::Pair)?;
        let text = format!("{}.smaller()", place.text.trim_start_matches('*'));
        Some(Value { text, ..self.borrow(place, Access::Write) })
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
        let loans = signature.results.iter().map(|(_, lifetime)| {
            let pairs = arguments.iter().zip(&signature.parameters);
            pairs.filter(|(_, it)| it.1 == *lifetime).flat_map(|(it, _)| it.loans.clone()).collect()
        });
        let texts: Vec<_> = arguments.iter().map(|argument| &*argument.text).collect();
        Some((format!("f{function}({})", texts.join(", ")), loans.collect()))
    }
}
