//! Questions about the IR that more than one pass asks.

use std::collections::VecDeque;
use std::mem::replace;

use midspan_base::{Id, IdMap, Span};
use smallvec::SmallVec;

use crate::ir::{Form, Function, Projection, Step};
use crate::types::Data;
use crate::{
    DataId, Label, Local, Operand, Piece, Place, Position, Program, Role, Rvalue, Statement, Type,
};

impl Program {
    /// How many variants `ty` has.
    pub(crate) fn variants(&self, ty: &Type) -> u32 {
        match ty {
            Type::Tuple(_) | Type::Box(_) => 1,
            Type::Option(_) => 2,
            Type::Data(id, _) => self.data.get(*id).map_or(0, |data| data.variants.len() as u32),
            _ => 0,
        }
    }

    /// The form of a variant of `ty`, if it has that one.
    pub(crate) fn form(&self, ty: &Type, variant: u32) -> Option<Form> {
        let fields = match ty {
            _ if variant >= self.variants(ty) => return None,
            Type::Box(_) => return Some(Form::Box),
            Type::Data(id, _) => self.data[*id].variants[variant as usize].fields.len() as u32,
            Type::Option(_) => variant,
            _ => ty.parts().len() as u32,
        };
        Some(Form::Variant { variant, fields })
    }

    /// The type of what `projection` leads to from a place of type `ty`, if it leads anywhere.
    pub(crate) fn project(&self, ty: &Type, projection: Projection) -> Option<Type> {
        match (projection, ty) {
            (Projection::Deref, Type::Ref(.., target)) => Some(Type::clone(target)),
            (Projection::Deref, _) => None,
            (
                Projection::Element(Position::FromStart(skipped) | Position::FromEnd(skipped), _),
                Type::Array(_, length),
            ) if u64::from(skipped) >= *length => None,
            (
                Projection::Index(_) | Projection::Element(..),
                Type::Array(of, _) | Type::Slice(of),
            ) => Some(Type::clone(of)),
            (Projection::Rest(before, after), Type::Array(of, length)) => {
                let length = length.checked_sub(u64::from(before) + u64::from(after))?;
                Some(Type::Array(of.clone(), length))
            }
            (
                Projection::Range(..) | Projection::Rest(..),
                Type::Array(of, _) | Type::Slice(of),
            ) => Some(Type::Slice(of.clone())),
            (Projection::Field(step), _) => {
                let fits = self.form(ty, step.form.variant()) == Some(step.form);
                fits.then(|| self.field_type(ty, step))
            }
            _ => None,
        }
    }

    /// The type of a field that `ty` has.
    pub(crate) fn field_type(&self, ty: &Type, step: Step) -> Type {
        match (ty, step.form) {
            (Type::Data(id, args), Form::Variant { variant, .. }) => {
                self.data[*id].variants[variant as usize].fields[step.index as usize]
                    .1
                    .substitute(args)
            }
            _ => ty.parts()[step.index as usize].clone(),
        }
    }

    /// Finds a fixed point over the data types. `update` recomputes what is known of one type and
    /// says whether that changed, in which case the types that mention it are updated again.
    pub(crate) fn settle_data(&self, mut update: impl FnMut(DataId, &Data) -> bool) {
        let mut users = IdMap::filled(self.data.len(), Vec::new());
        for (id, data) in self.data.iter() {
            for ty in data.fields().flat_map(Type::walk) {
                if let Type::Data(used, _) = ty {
                    users[*used].push(id);
                }
            }
        }
        let mut pending: VecDeque<_> = self.data.iter().map(|(id, _)| id).collect();
        let mut is_pending = IdMap::filled(self.data.len(), true);
        while let Some(id) = pending.pop_front() {
            is_pending[id] = false;
            if update(id, &self.data[id]) {
                pending.extend(users[id].iter().filter(|&&it| !replace(&mut is_pending[it], true)));
            }
        }
    }
}

impl Role {
    /// Whether a function of this role can be run.
    pub(crate) fn runs(self) -> bool {
        matches!(self, Self::Ordinary | Self::Trusted)
    }
}

impl Place {
    /// The locals that hold its indices.
    pub(crate) fn indices(&self) -> impl Iterator<Item = Local> {
        let indices = self.path.iter().flat_map(|projection| match *projection {
            Projection::Index(index) => [Some(index), None],
            Projection::Range(start, end) => [Some(start), Some(end)],
            _ => [None, None],
        });
        indices.flatten()
    }
}

impl Form {
    pub(crate) fn variant(self) -> u32 {
        if let Self::Variant { variant, .. } = self { variant } else { 0 }
    }

    pub(crate) fn fields(self) -> u32 {
        if let Self::Variant { fields, .. } = self { fields } else { 1 }
    }

    pub(crate) fn steps(self) -> impl Iterator<Item = Step> {
        (0..self.fields()).map(move |index| Step { form: self, index })
    }
}

impl Function {
    pub(crate) fn body() -> Label {
        Label::new(0)
    }

    /// Every statement, in no particular order.
    pub(crate) fn statements(&self) -> impl Iterator<Item = &(Statement, Span)> {
        self.blocks.iter().flat_map(|(_, block)| &block.statements)
    }

    pub(crate) fn params(&self) -> impl Iterator<Item = Local> + use<> {
        (1..=self.signature.params.len()).map(Local::new)
    }
}

impl Statement {
    /// The blocks that it runs.
    pub(crate) fn blocks(&self) -> SmallVec<[Label; 2]> {
        match self {
            Self::Switch(_, arms, otherwise) => {
                arms.iter().map(|arm| arm.1).chain(*otherwise).collect()
            }
            Self::Block(label) | Self::Loop(label) => smallvec::smallvec![*label],
            _ => SmallVec::new(),
        }
    }

    /// Its operands.
    pub(crate) fn operands(&self) -> SmallVec<[&Operand; 2]> {
        use Rvalue::{Aggregate, Allocate, Binary, Cast, Promote, Repeat, Unary, Unsize, Use};
        match self {
            Self::Assign(_, Use(one) | Promote(one) | Unary(_, one) | Cast(one)) => {
                smallvec::smallvec![one]
            }
            Self::Assign(_, Repeat(one) | Unsize(one) | Allocate(one)) => smallvec::smallvec![one],
            Self::CallPointer(_, callee, args) => [callee].into_iter().chain(args).collect(),
            Self::Assign(_, Binary(_, left, right)) => [left, right].into(),
            Self::Assign(_, Aggregate(_, operands)) | Self::Call(.., operands) => {
                operands.iter().collect()
            }
            Self::Print(pieces) | Self::Panic(pieces) => {
                let values = pieces.iter().filter_map(|piece| match piece {
                    Piece::Value(operand) => Some(operand),
                    Piece::Text(_) => None,
                });
                values.collect()
            }
            _ => SmallVec::new(),
        }
    }
}
