//! The type and the code of a closure. What it captures is worked out later, by `captures`.

use std::mem::{replace, take};

use midspan::Span;

use super::{Checker, Hint};
use crate::ids::VarId;
use crate::items::Owner;
use crate::solve::Class;
use crate::tree::{Code, Expr, Kind};
use crate::types::{Calling, Head, Predicate, Region, Ty};
use crate::{Result, error, unsupported};

/// A closure whose captures are not known yet.
pub(super) struct Unfinished {
    pub(super) code: Code,
    pub(super) is_move: bool,
    /// How its context wants to call it.
    pub(super) wanted: Option<Calling>,
    /// The variables from this one on are its own.
    pub(super) first: VarId,
    pub(super) span: Span,
}

/// What the context of a closure says about it.
#[derive(Default)]
struct Wanted {
    calling: Option<Calling>,
    params: Option<Vec<Ty>>,
    result: Option<Ty>,
}

impl Checker<'_, '_> {
    fn wanted(&self, hint: Hint) -> Wanted {
        let mut wanted = Wanted::default();
        let Some(hint) = hint else { return wanted };
        if let (Head::Pointer, Some((result, params))) = (hint.head, hint.args.split_last()) {
            (wanted.params, wanted.result) = (Some(params.to_vec()), Some(result.clone()));
        }
        let Head::Unknown(unknown) = hint.head else { return wanted };
        let is_ours = |args: &[Ty]| self.solver.shallow(&args[0]).head == hint.head;
        let output = self.solver.result_of(Ty::unit(), Ty::unit()).head;
        for goal in self.solver.waiting_on(unknown) {
            let params = match goal {
                Predicate::Implements(bound) if is_ours(&bound.args) => {
                    let Some(calling) = self.solver.calling_of(bound.id) else { continue };
                    wanted.calling = Some(wanted.calling.map_or(calling, |it| it.min(calling)));
                    &bound.args[1]
                }
                Predicate::Equals(alias, result)
                    if alias.head == output && is_ours(&alias.args) =>
                {
                    wanted.result.get_or_insert_with(|| result.clone());
                    &alias.args[1]
                }
                _ => continue,
            };
            let params = self.solver.shallow(params);
            if params.head == Head::Tuple {
                wanted.params.get_or_insert_with(|| params.args.to_vec());
            }
        }
        wanted
    }

    /// The types of a closure's parameters and result. Only their bound lifetimes are kept.
    fn closure_types(
        &mut self,
        it: &syn::ExprClosure,
        wanted: &Wanted,
        span: Span,
    ) -> Result<[Ty; 2]> {
        if let Some(params) =
            wanted.params.as_ref().filter(|params| params.len() != it.inputs.len())
        {
            return error(format!("expected a closure of {} parameters", params.len()), span);
        }
        let (mut params, mut bound) = (Vec::new(), 0);
        for (index, input) in it.inputs.iter().enumerate() {
            let written = match input {
                syn::Pat::Type(typed) => self.inside.parameter(&typed.ty, &mut bound)?,
                _ => Head::Hole.into(),
            };
            let written = self.filled(&written, span);
            let ty = wanted.params.as_ref().map_or(&written, |params| &params[index]).clone();
            self.solver.solve()?;
            self.solver.unify(&ty, &written, self.of(input))?;
            params.push(ty);
        }
        let result = wanted.result.clone().unwrap_or_else(|| self.solver.fresh(Class::Any));
        if let syn::ReturnType::Type(_, written) = &it.output {
            let ty = self.written(written)?;
            self.solver.unify(&result, &ty, self.of(written))?;
        }
        let mut kept = |it| if let Region::Bound(_) = it { it } else { Region::Erased };
        Ok([Head::Tuple.of(params), result].map(|ty| ty.map_regions(&mut kept)))
    }

    pub(super) fn closure(&mut self, it: &syn::ExprClosure, hint: Hint) -> Result<Expr> {
        let start = it.capture.as_ref().map_or(it.inputs_begin.span, |capture| capture.span);
        let span = self.at(start).to(self.at(it.inputs_end.span));
        let Some(owner @ Owner::Function(_)) = self.inside.owner else {
            return unsupported("a closure outside a function or a constant", span);
        };
        if it.asyncness.is_some() {
            return unsupported("`async`", span);
        }
        let (wanted, first) = (self.wanted(hint), self.vars.next());
        let [params, result] = self.closure_types(it, &wanted, span)?;
        let outer = (replace(&mut self.result, result.erased()), take(&mut self.frames));
        let (code, _) = self.branch(|this| this.closure_code(it, &params.erased().args))?;
        (self.result, self.frames) = outer;

        let id = self.items.bodies.closures.borrow_mut().push(None);
        let (whole, is_move) = (span.to(code.expr.span), it.capture.is_some());
        self.unfinished
            .insert(id, Unfinished { code, is_move, wanted: wanted.calling, first, span });
        let generics = Head::Tuple.of(self.items.generics(owner)?.identity()).erased();
        Ok(Expr::new(Kind::Closure(id), Head::Closure(id).of([params, result, generics]), whole))
    }

    fn closure_code(&mut self, it: &syn::ExprClosure, types: &[Ty]) -> Result<Code> {
        let params = it.inputs.iter().zip(types).map(|(input, ty)| match input {
            syn::Pat::Type(typed) => self.pattern(&typed.pat, ty),
            input => self.pattern(input, ty),
        });
        let params = params.collect::<Result<Vec<_>>>()?;
        self.enter(&params)?;
        let expr = self.coerced(&it.body, &self.result.clone())?;
        Ok(Code { params, end: expr.span, expr })
    }
}
