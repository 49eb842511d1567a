//! Messages and `==` on compound values, which look at their operands through shared borrows.

use midspan::Span;
use midspan::borrows::{
    Binary, Borrow, Label, Lifetime, Operand, Piece, Place, Rvalue, Statement, Test, Type,
};
use midspan::lambda::Mutability;

use super::Lowering;
use super::control::branch;
use super::values::{is_direct, is_scalar};
use crate::items::Trait;
use crate::tree::{Expr, Message, Part};
use crate::ty::{Head, Ty};
use crate::{Result, error, unsupported};

/// The most parts of a value that one `==` is written out for.
const MAX_COMPARED: usize = 1000;

/// One `==` that is being written out.
struct Equality {
    /// The block to leave at the first difference.
    differs: Label,
    parts: usize,
    span: Span,
}

impl Lowering<'_> {
    /// A temporary with a shared borrow of `place`.
    pub(super) fn share(&mut self, place: Place, span: Span) -> Place {
        let ty = Type::Ref(Lifetime::Erased, Mutability::Immutable, place.ty().clone().into());
        self.hold(ty, Rvalue::Borrow(Borrow::Shared, place), span)
    }

    /// The places of `exprs`. One that a later expression might change is borrowed first.
    fn views<'e>(&mut self, exprs: impl Iterator<Item = &'e Expr>) -> Result<Vec<Place>> {
        let exprs: Vec<_> = exprs.collect();
        let last_busy = exprs.iter().rposition(|expr| !is_direct(expr)).unwrap_or(0);
        let view = |(index, expr): (usize, &Expr)| {
            let place = self.place(expr, None)?;
            if index >= last_busy || !expr.is_place() {
                return Ok(place);
            }
            let reference = self.share(place, expr.span);
            Ok(self.out.deref(reference))
        };
        exprs.into_iter().enumerate().map(view).collect()
    }

    fn show(&self, ty: &Ty) -> String {
        self.items.show(ty, self.env, &self.tree.types)
    }

    pub(super) fn message(&mut self, message: &Message) -> Result<Vec<Piece>> {
        let mut places = self.views(message.args.iter())?;
        for place in &mut places {
            while matches!(place.ty(), Type::Ref(..) | Type::Box(_)) {
                *place = self.out.deref(place.clone());
            }
        }
        let mut pieces = Vec::new();
        for part in &message.parts {
            match *part {
                Part::Text(ref text) => push_text(&mut pieces, text),
                Part::Show(index) if !is_scalar(places[index].ty()) => {
                    let Expr { ty, span, .. } = &message.args[index];
                    return error(
                        format!("`{}` cannot be shown with `{{}}`", self.show(ty)),
                        *span,
                    );
                }
                Part::Show(index) => {
                    pieces.push(Piece::Value(Operand::Copy(places[index].clone())))
                }
                Part::Compared(label, index) if is_scalar(places[index].ty()) => {
                    let quote = if *places[index].ty() == Type::Char { "'" } else { "" };
                    push_text(&mut pieces, &format!("{label}{quote}"));
                    pieces.push(Piece::Value(Operand::Copy(places[index].clone())));
                    push_text(&mut pieces, quote);
                }
                Part::Compared(..) => {}
            }
        }
        Ok(pieces)
    }

    /// An operator on values that are not scalars.
    pub(super) fn comparison(
        &mut self,
        op: Binary,
        left: &Expr,
        right: &Expr,
        span: Span,
    ) -> Result<Rvalue> {
        let shown = self.show(&left.ty);
        if !matches!(op, Binary::Eq | Binary::Ne) {
            return unsupported(format!("`{op}` on `{shown}`"), span);
        }
        if !self.has(&left.ty, Trait::PartialEq) {
            return error(format!("`{shown}` is not `PartialEq`"), span);
        }
        let sides = self.views([left, right].into_iter())?.try_into().expect("there are two");
        let answer =
            |same| Rvalue::Use(Operand::Constant((same == (op == Binary::Eq)).into(), Type::Bool));
        let result = self.hold(Type::Bool, answer(false), span);
        self.escapable(span, |this, differs| {
            this.equal(sides, &left.ty, &mut Equality { differs, parts: 0, span })?;
            this.assign(result.clone(), answer(true), span);
            Ok(())
        })?;
        Ok(Rvalue::Use(Operand::Move(result)))
    }

    /// Goes on only if the two are equal.
    fn equal(&mut self, sides: [Place; 2], ty: &Ty, whole: &mut Equality) -> Result<()> {
        let (ty, span) = (self.tree.types.known(ty), whole.span);
        whole.parts += 1;
        if whole.parts > MAX_COMPARED {
            return unsupported("`==` on a recursive or very large type", span);
        }
        let variants: Vec<Vec<_>> = match ty.head {
            Head::Ref(..) | Head::Box => {
                let targets = sides.map(|side| self.out.deref(side));
                return self.equal(targets, &ty.args[0], whole);
            }
            Head::Tuple => vec![ty.args.to_vec()],
            Head::Data(id) => {
                let field = |(_, field): &(_, Ty)| field.substitute(&ty.args);
                let variants = self.items.data[id.0].variants.iter();
                variants.map(|variant| variant.fields.iter().map(field).collect()).collect()
            }
            _ => {
                let [left, right] = sides.map(Operand::Copy);
                let test = self.hold(Type::Bool, Rvalue::Binary(Binary::Eq, left, right), span);
                let statement = branch(test, self.nested(span, |_| Ok(()))?, self.differ(whole)?);
                self.out.push(statement, span);
                return Ok(());
            }
        };
        let mut arms = Vec::new();
        for (variant, fields) in (0..).zip(&variants) {
            let mut compare = |this: &mut Self| {
                (0..).zip(fields).try_for_each(|(index, ty)| {
                    let parts = sides.clone().map(|side| this.out.field(side, variant, index));
                    this.equal(parts, ty, whole)
                })
            };
            if variants.len() == 1 {
                return compare(self);
            }
            self.out.open();
            let same = vec![(vec![Test::Variant(variant)], self.nested(span, compare)?)];
            let inner = Statement::Switch(sides[1].clone(), same, Some(self.differ(whole)?));
            self.out.push(inner, span);
            arms.push((vec![Test::Variant(variant)], self.out.close(span)));
        }
        self.out.push(Statement::Switch(sides[0].clone(), arms, None), span);
        Ok(())
    }

    fn differ(&mut self, whole: &Equality) -> Result<Label> {
        self.nested(whole.span, |this| {
            this.out.push(Statement::Break(whole.differs), whole.span);
            Ok(())
        })
    }
}

fn push_text(pieces: &mut Vec<Piece>, text: &str) {
    match pieces.last_mut() {
        Some(Piece::Text(before)) => before.push_str(text),
        _ if text.is_empty() => {}
        _ => pieces.push(Piece::Text(text.into())),
    }
}
