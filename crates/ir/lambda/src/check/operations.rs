//! Checks constants, functions, calls, primitives and products.

use midspan_base::{Arity, EffectOp, External, IntType, Key, Kind, Layout, Literal, Prim, Span};

use super::{Checked, Checker, Inferred, Position, Refusal, Role, Subject};
use crate::{Apply, Data, Expr, Form, Function, Place, Var};

pub(super) fn check_int(number: i64) -> Result<(), Refusal> {
    if IntType::Int.wrap(number) == number { Ok(()) } else { Err(Refusal::IntTooLarge(number)) }
}

fn is_value(layout: &Layout) -> bool {
    layout.agrees_with(&Layout::VALUE)
}

impl Checker<'_> {
    pub(super) fn int(&self, number: i64) -> Checked {
        check_int(number).map_err(|refusal| self.refuse(refusal))
    }

    pub(super) fn data(&mut self, data: &Data) -> Checked {
        if let Data::Keys(keys) = data
            && let Some(&[_, Key(key)]) = keys.array_windows().find(|[a, b]| a >= b)
        {
            return Err(self.refuse(Refusal::UnsortedKey(key)));
        }
        let Data::Block(_, fields) = data else { return Ok(()) };
        for &field in fields {
            let node = self.node(field)?;
            if !matches!(node.form, Form::Literal(Literal::Int(_)) | Form::Data(_)) {
                return Err(self.refuse_at(Refusal::ConstantField, node.span));
            }
            self.infer(field, Position::Inner)?;
        }
        Ok(())
    }

    pub(super) fn function(&mut self, function: &Function) -> Checked {
        let has_rest = function.arity == Arity::Rest;
        if has_rest && function.params.is_empty() {
            return Err(self.refuse(Refusal::NoParameter));
        }
        self.within_limits(&function.result, Span::NONE)?;
        self.closure(&function.params, function.body, &function.result, "the function's result")?;
        let params = function.params.iter().map(|&param| &self.unit[param].layout);
        if has_rest && !params.chain([&function.result]).all(is_value) {
            return Err(self.refuse(Refusal::ListOfNumbers("a function with `:rest`")));
        }
        Ok(())
    }

    /// Checks a body that runs in a frame of its own.
    pub(super) fn closure(
        &mut self,
        params: &[Var],
        body: Expr,
        result: &Layout,
        part: &'static str,
    ) -> Checked {
        let region = self.region.take();
        self.nesting += 1;
        for &param in params {
            self.bind_immutable(param)?;
        }
        self.expect(body, result, || Role::Part(part))?;
        self.nesting -= 1;
        self.region = region;
        Ok(())
    }

    pub(super) fn apply(&mut self, apply: &Apply, position: Position) -> Checked<Inferred> {
        if apply.spreads && apply.args.is_empty() {
            return Err(self.refuse(Refusal::NoArgument));
        }
        if apply.closes_region {
            self.region_to_close("a call with `:close-region`", position)?;
        }
        self.within_limits(&apply.result, Span::NONE)?;
        self.value(apply.callee, "what is called")?;
        let mut has_only_values = is_value(&apply.result);
        for &arg in &apply.args {
            has_only_values &= self.infer(arg, Position::Inner)?.as_ref().is_none_or(is_value);
        }
        if apply.spreads && !has_only_values {
            return Err(self.refuse(Refusal::ListOfNumbers("a call with `:spread`")));
        }
        Ok(Some(apply.result.clone()))
    }

    pub(super) fn prim(&mut self, prim: Prim, args: &[Expr], place: Place) -> Checked<Inferred> {
        let operands = prim.operands();
        if let Some(expected) = operands.count().filter(|&count| count != args.len()) {
            let callee = Subject::Prim(prim);
            return Err(self.refuse(Refusal::Count { callee, expected, found: args.len() }));
        }
        if place == Place::Local && !prim.can_be_local() {
            return Err(self.refuse(Refusal::NotLocal(prim)));
        }
        for (index, &arg) in args.iter().enumerate() {
            let Some(expected) = operands.kind(index).and_then(Layout::of_kind) else {
                return Err(self.refuse(Refusal::RegionToken(prim)));
            };
            self.expect(arg, &expected, || Role::Argument(Subject::Prim(prim), index))?;
        }
        Ok(Layout::of_kind(prim.result().0))
    }

    pub(super) fn host(
        &mut self,
        callee: &External,
        args: &[Expr],
        result: &Layout,
    ) -> Checked<Inferred> {
        if let Layout::Product(_) = result {
            return Err(self.refuse(Refusal::HostProduct));
        }
        let (mut kinds, mut gives) = (Vec::new(), Kind::Value);
        for &arg in args {
            match self.infer(arg, Position::Inner)? {
                Some(Layout::Product(_)) => {
                    return Err(self.refuse_at(Refusal::HostProduct, self.result_span(arg)));
                }
                Some(word) => word.for_each_word(&mut |kind, _| kinds.push(kind)),
                // An argument that never returns fits any parameter.
                None => {
                    kinds.push(if *callee == External::Release { Kind::I64 } else { Kind::Value })
                }
            }
        }
        result.for_each_word(&mut |kind, _| gives = kind);
        callee.check(&kinds, gives).map_err(|why| self.refuse(Refusal::External(why)))?;
        Ok(Some(result.clone()))
    }

    pub(super) fn effect(&mut self, op: EffectOp, args: &[Expr]) -> Checked<Inferred> {
        let (expected, found) = (op.arity(), args.len());
        if found != expected {
            return Err(self.refuse(Refusal::Count {
                callee: Subject::Effect(op),
                expected,
                found,
            }));
        }
        for (index, &arg) in args.iter().enumerate() {
            self.expect(arg, &Layout::VALUE, || Role::Argument(Subject::Effect(op), index))?;
        }
        Ok(Some(Layout::VALUE))
    }

    /// A product with a component that never returns has no layout, and never returns either.
    pub(super) fn product(&mut self, components: &[Expr]) -> Checked<Inferred> {
        let layouts = components.iter().map(|&component| self.infer(component, Position::Inner));
        let layouts = layouts.collect::<Checked<Vec<_>>>()?;
        let product = layouts.into_iter().collect::<Option<_>>().map(Layout::Product);
        product.iter().try_for_each(|product| self.within_limits(product, Span::NONE))?;
        Ok(product)
    }

    pub(super) fn project(&mut self, product: Expr, index: u32) -> Checked<Inferred> {
        let Some(layout) = self.infer(product, Position::Inner)? else { return Ok(None) };
        if let Layout::Product(components) = &layout
            && let Some(component) = components.get(index as usize)
        {
            return Ok(Some(component.clone()));
        }
        Err(self.refuse(Refusal::Projection(layout, index)))
    }
}
