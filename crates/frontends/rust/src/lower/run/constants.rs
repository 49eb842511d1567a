//! Constants in instances. A scalar is computed now, and a table once in each run.

use midspan::Span;
use midspan::borrows::{Builder, FunctionId};

use super::{Instances, Work};
use crate::constant::{self, Value};
use crate::ids::FnId;
use crate::types::{Head, Ty};
use crate::{Result, error};

impl Instances<'_, '_> {
    /// The value of a constant parameter.
    pub(in crate::lower) fn generic(&mut self, param: &Ty, span: Span) -> Result<Option<i128>> {
        match self.resolve(param, span)?.head {
            Head::Const(value) => Ok(Some(value)),
            _ => error("the value of this constant parameter is not known", self.blame(span)),
        }
    }

    /// The value of a scalar constant, unless only running its code can give it.
    pub(in crate::lower) fn scalar(
        &mut self,
        id: FnId,
        args: &[Ty],
        span: Span,
    ) -> Result<Option<i128>> {
        let args = args.iter().map(|arg| self.resolve(arg, span)).collect::<Result<Vec<_>>>()?;
        let items = self.items;
        let evaluate = |(id, args): &(FnId, Vec<Ty>)| match constant::value(items, *id, args, span)
        {
            Ok(Value::Scalar(value)) => Some(value),
            _ => None,
        };
        Ok(*self.scalars.entry((id, args)).or_insert_with_key(evaluate))
    }

    /// The function that gives a reference to the value of a constant, whose type is `ty`.
    pub(in crate::lower) fn stored(
        &mut self,
        builder: &mut Builder,
        id: FnId,
        args: &[Ty],
        ty: &Ty,
        span: Span,
    ) -> Result<FunctionId> {
        let args = args.iter().map(|arg| self.resolve(arg, span)).collect::<Result<_>>()?;
        let work = Work::Stored(id, args, self.resolve(ty, span)?);
        self.function(builder, work, span)
    }
}
