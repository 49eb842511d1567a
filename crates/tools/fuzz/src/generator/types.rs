//! The types that keep generated programs well behaved.

use std::rc::Rc;

use midspan::lambda::{Boxed, Kind, Mutability, NumType};

use super::scope::Scope;
use super::{Dialect, Generator, spaced};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Ty {
    Number(NumType),
    Boxed(Boxed),
    /// Any value. Only its shape is ever looked at.
    Any,
    /// An immutable byte string of any length, or a mutable one of at least [`MIN_BUFFER`] bytes.
    Bytes(Mutability),
    /// A block with this tag, and at least one field.
    Block(u16, Mutability, Rc<[Ty]>),
    /// At least [`MIN_ARRAY`] elements: a float array if they are `f64`, and otherwise a block.
    Array(Mutability, Rc<Ty>),
    /// An int below the count, or one of the blocks.
    Variant(u32, Rc<[Ty]>),
    /// The int 0, or a block of an element and a list. It may be cyclic.
    List(Rc<Ty>),
    Function(Rc<Arrow>),
    Lazy(Rc<Ty>),
    Product(Rc<[Ty]>),
    /// A Rust object whose death the host sees.
    Ballast,
    /// A mutable place of the host's, which holds a value.
    Held(Holder, Rc<Ty>),
}

/// Where the host keeps a value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Holder {
    /// In a Rust object on the heap.
    Object,
    /// In a table of roots, to which the program has an int as a key.
    Table,
}

impl Holder {
    /// The host function that makes one. Those that read and write it add `_get` and `_set`.
    pub(super) fn host(self) -> &'static str {
        if self == Self::Object { "cell" } else { "keep" }
    }
}

/// One parameter of a curried function. How many a closure takes at once is no part of its type.
#[derive(Debug, PartialEq)]
pub(super) struct Arrow {
    pub(super) param: Ty,
    /// Whether the argument may lie in a region.
    pub(super) local_param: bool,
    pub(super) result: Ty,
    /// Whether the call may allocate in its caller's region, and its result lie in any.
    pub(super) local_result: bool,
}

pub(super) const MIN_ARRAY: u32 = 2;
pub(super) const MIN_BUFFER: u32 = 10;
pub(super) const INT: Ty = Ty::Number(NumType::Int);
pub(super) const FLOAT: Ty = Ty::Number(NumType::F64);
pub(super) const STRING: Ty = Ty::Bytes(Mutability::Immutable);
pub(super) const BUFFER: Ty = Ty::Bytes(Mutability::Mutable);

impl Ty {
    /// What programs raise.
    pub(super) fn exception() -> Self {
        let blocks = [Self::tuple(0, [INT]), Self::tuple(1, [STRING, Self::Boxed(Boxed::F64)])];
        Self::Variant(3, blocks.into())
    }

    pub(super) fn tuple(tag: u16, fields: impl IntoIterator<Item = Self>) -> Self {
        Self::Block(tag, Mutability::Immutable, fields.into_iter().collect())
    }

    /// The numbers that a word of `kind` holds.
    pub(super) fn number(kind: Kind) -> Self {
        Self::Number(*NumType::ALL.iter().find(|ty| ty.kind() == kind).expect("it is no token"))
    }

    /// The kind of its one word, unless it is a product.
    pub(super) fn kind(&self) -> Option<Kind> {
        match self {
            Self::Number(ty) => Some(ty.kind()),
            Self::Product(_) => None,
            _ => Some(Kind::Value),
        }
    }

    pub(super) fn is_value(&self) -> bool {
        self.kind() == Some(Kind::Value)
    }

    /// Whether it can never point into a region.
    pub(super) fn ignores_regions(&self) -> bool {
        match self {
            Self::Number(_) | Self::Bytes(_) | Self::Ballast | Self::Held(..) => true,
            Self::Product(components) => components.iter().all(Self::ignores_regions),
            _ => false,
        }
    }

    /// Whether it holds nothing that can be run.
    pub(super) fn is_inert(&self) -> bool {
        match self {
            Self::Number(_) | Self::Boxed(_) | Self::Any | Self::Bytes(_) | Self::Ballast => true,
            Self::Block(.., all) | Self::Variant(_, all) | Self::Product(all) => {
                all.iter().all(Self::is_inert)
            }
            Self::Array(_, it) | Self::List(it) | Self::Held(_, it) => it.is_inert(),
            Self::Function(_) | Self::Lazy(_) => false,
        }
    }

    /// Whether it always displays the same.
    pub(super) fn is_frozen(&self) -> bool {
        match self {
            Self::Any | Self::Lazy(_) => false,
            _ if self.is_mutable() => false,
            Self::Block(.., all) | Self::Variant(_, all) => all.iter().all(Self::is_frozen),
            Self::Array(_, element) | Self::List(element) => element.is_frozen(),
            _ => true,
        }
    }

    /// Whether it is a value whose shape may be tested. The model of a Rust object has another.
    pub(super) fn shows_shape(&self) -> bool {
        self.is_value() && !matches!(self, Self::Ballast | Self::Held(Holder::Object, _))
    }

    /// Whether it is a mutable object, and so has an identity.
    pub(super) fn is_mutable(&self) -> bool {
        use Mutability::Mutable;
        matches!(self, Self::Block(_, Mutable, _) | Self::Array(Mutable, _) | Self::Bytes(Mutable))
            || matches!(self, Self::Held(..))
    }

    /// The count of ints and the blocks that a variant or a list can be.
    pub(super) fn cases(&self) -> Option<(u32, Rc<[Self]>)> {
        match self {
            Self::Variant(ints, blocks) => Some((*ints, blocks.clone())),
            Self::List(head) => {
                Some((1, [Self::tuple(0, [(**head).clone(), self.clone()])].into()))
            }
            _ => None,
        }
    }
}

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
