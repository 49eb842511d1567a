//! Picks types, and writes their layouts.

use midspan::lambda::{Boxed, Mutability, NumType};

use super::scope::Scope;
use super::types::{Arrow, BUFFER, FLOAT, Holder, INT, STRING, Ty};
use super::{Dialect, Generator, spaced};

impl Generator<'_> {
    /// A layout for `ty`, with or without hints.
    pub(super) fn layout(&mut self, ty: &Ty) -> String {
        match ty {
            Ty::Product(all) => {
                format!("(product {})", spaced(all.iter().map(|it| self.layout(it))))
            }
            _ if ty.is_value() && self.choices.one_in(2) => "value".into(),
            Ty::Number(number) => number.to_string(),
            Ty::Boxed(boxed) => format!("boxed.{boxed}"),
            _ => "value".into(),
        }
    }

    /// A type of any layout. Often it is one that the scope can supply, so that values flow.
    pub(super) fn any_type(&mut self, scope: &Scope, depth: u32) -> Ty {
        match self.choices.below(10) {
            0 | 1 if self.dialect == Dialect::Ballast && !self.choices.one_in(4) => Ty::Ballast,
            0 => FLOAT,
            1 => Ty::Number(self.choices.pick(NumType::ALL)),
            2 if depth > 0 => {
                let count = self.choices.pick(&[0, 1, 2, 2, 3]);
                Ty::Product((0..count).map(|_| self.any_type(scope, depth - 1)).collect())
            }
            3..6 if depth > 0 => self.type_in_scope(scope).unwrap_or(INT),
            _ => self.value_type(scope, depth),
        }
    }

    pub(super) fn value_type(&mut self, scope: &Scope, depth: u32) -> Ty {
        match self.dialect {
            Dialect::Ballast if self.choices.one_in(if depth == 0 { 2 } else { 8 }) => {
                return Ty::Ballast;
            }
            Dialect::Hosts if depth > 0 && self.choices.one_in(6) => {
                let holder = self.choices.pick(&[Holder::Object, Holder::Table]);
                return Ty::Held(holder, self.stored_type(scope, depth - 1, 3).into());
            }
            _ => {}
        }
        let Some(depth) = depth.checked_sub(1) else {
            return match self.choices.below(16) {
                0..3 => Ty::Boxed(Boxed::F64),
                3 => Ty::Boxed(self.choices.pick(Boxed::ALL)),
                4 => self.choices.pick(&[STRING, BUFFER]),
                5 => Ty::Any,
                _ => INT,
            };
        };
        match self.choices.below(20) {
            0..3 => {
                let tag = self.choices.pick(&[0, 0, 0, 1, 300, u16::MAX]);
                self.tuple_type(scope, tag, depth)
            }
            3..5 => self.record_type(scope, depth),
            5..7 => self.variant_type(scope, depth),
            7 => Ty::List(self.value_type(scope, depth).into()),
            8 => self.array_type(scope, depth),
            9 => Ty::Lazy(self.value_type(scope, depth).into()),
            10..14 => self.function_type(scope, depth),
            _ => self.value_type(scope, 0),
        }
    }

    pub(super) fn inert_type(&mut self, scope: &Scope, depth: u32) -> Ty {
        Some(self.value_type(scope, depth)).filter(Ty::is_inert).unwrap_or(INT)
    }

    pub(super) fn tuple_type(&mut self, scope: &Scope, tag: u16, depth: u32) -> Ty {
        Ty::tuple(tag, (0..=self.choices.below(3)).map(|_| self.value_type(scope, depth)))
    }

    /// A mutable block, whose fields are functions or inert.
    pub(super) fn record_type(&mut self, scope: &Scope, depth: u32) -> Ty {
        let fields = (0..=self.choices.below(2)).map(|_| self.stored_type(scope, depth, 8));
        Ty::Block(0, Mutability::Mutable, fields.collect())
    }

    /// What a mutable place can hold: a function once in `rarity` times, and otherwise inert data.
    fn stored_type(&mut self, scope: &Scope, depth: u32, rarity: u32) -> Ty {
        match self.choices.one_in(rarity) {
            true => self.function_type(scope, 0),
            false => self.inert_type(scope, depth),
        }
    }

    /// An export, of functions and of places in which later units can leave their own.
    pub(super) fn module_type(&mut self) -> Ty {
        let scope = Scope::default();
        let members = (0..=self.choices.below(3)).map(|_| match self.choices.below(4) {
            0 => self.function_type(&scope, 1),
            1 => Ty::Block(0, Mutability::Mutable, [self.stored_type(&scope, 1, 2)].into()),
            _ => self.value_type(&scope, 2),
        });
        Ty::tuple(0, members)
    }

    pub(super) fn array_type(&mut self, scope: &Scope, depth: u32) -> Ty {
        let element = if self.choices.one_in(2) { FLOAT } else { self.inert_type(scope, depth) };
        Ty::Array(self.mutability(), element.into())
    }

    pub(super) fn mutability(&mut self) -> Mutability {
        self.choices.pick(&[Mutability::Immutable, Mutability::Mutable, Mutability::Mutable])
    }

    pub(super) fn variant_type(&mut self, scope: &Scope, depth: u32) -> Ty {
        let (ints, blocks) = self.choices.pick(&[(1, 1), (1, 1), (0, 2), (2, 2), (4, 0), (1, 3)]);
        Ty::Variant(ints, (0..blocks).map(|tag| self.tuple_type(scope, tag, depth)).collect())
    }

    pub(super) fn function_type(&mut self, scope: &Scope, depth: u32) -> Ty {
        let result = self.any_type(scope, depth);
        let params = self.choices.pick(&[1, 1, 1, 2, 2, 3, 5]);
        let params = (0..params).map(|_| self.any_type(scope, depth.min(1))).collect();
        self.curried(params, result)
    }

    /// The type of a function from `params` to `result`. Some such are fit for local objects.
    pub(super) fn curried(&mut self, params: Vec<Ty>, result: Ty) -> Ty {
        let local = self.choices.one_in(4);
        params.into_iter().rev().enumerate().fold(result, |result, (from_end, param)| {
            let local_param = local && self.choices.one_in(2);
            let local_result = local && (from_end > 0 || self.choices.one_in(2));
            Ty::Function(Arrow { param, local_param, result, local_result }.into())
        })
    }
}
