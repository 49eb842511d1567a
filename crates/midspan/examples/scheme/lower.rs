//! Translates forms to Lambda.

use std::collections::HashMap;

use midspan::lambda::{
    Arity, Builder, CallOptions, Comparison, Direction, Elements, Expr, FunctionOptions, IntOp,
    Layout, Mutability, Prim, Tag, Unit, Var,
};
use midspan::{Diagnostic, descend};

use crate::read::Datum::{Atom, List, Text};
use crate::read::Form;
use crate::values::{FALSE, NULL, PAIR, TRUE};

type Lowered<T = Expr> = Result<T, Diagnostic>;

#[derive(Default)]
struct Lowering<'a> {
    builder: Builder,
    scope: HashMap<&'a str, Var>,
    /// What each binding in scope has hidden.
    hidden: Vec<(&'a str, Option<Var>)>,
}

pub(crate) fn unit(forms: &[Form<'_>]) -> Lowered<Unit> {
    let mut lowering = Lowering::default();
    let body = lowering.body(forms)?;
    lowering.builder.finish("main", body)
}

fn name<'a>(form: &Form<'a>) -> Lowered<&'a str> {
    if let Atom(name) = form.0 { Ok(name) } else { Err(Diagnostic::new("expected a name", form.1)) }
}

/// The name, the parameters and the body of `(define (NAME PARAMETER...) BODY...)`.
fn procedure<'f, 'a>(form: &'f Form<'a>) -> Option<(&'a str, &'f [Form<'a>], &'f [Form<'a>])> {
    let List(parts) = &form.0 else { return None };
    let [Form(Atom("define"), _), Form(List(head), _), body @ ..] = &parts[..] else { return None };
    Some((name(head.first()?).ok()?, &head[1..], body))
}

/// The rest parameter's block, as a list.
fn to_list(b: &Builder, block: Var) -> Expr {
    b.bind_mutable("rest", b.constant_block(NULL, []), |list| {
        let (at, length) = (b.temporary(Layout::INT), b.prim(Prim::Length, [b.get(block)]));
        let element =
            b.prim(Prim::Get(Elements::Values, Mutability::Mutable), [b.get(block), b.get(at)]);
        let (last, add) =
            (b.arithmetic(IntOp::Sub, length, b.int(1)), b.block(PAIR, [element, b.get(list)]));
        b.seq(b.for_loop(at, last, Direction::Down, b.int(0), b.assign(list, add)), b.get(list))
    })
}

fn arithmetic(b: &Builder, name: &str, op: IntOp, operands: [Expr; 2]) -> Expr {
    b.sharing(operands, |both| {
        b.arithmetic_or(op, both, b.host(name, both.map(|it| b.get(it)), Layout::VALUE))
    })
}

/// The operator `name` as a condition of Lambda, if it is a test.
fn test(b: &Builder, name: &str, args: &[Expr]) -> Option<Expr> {
    let comparison = match (name, args) {
        ("null?", &[it]) => return Some(b.has_tag(NULL, it)),
        ("pair?", &[it]) => return Some(b.has_tag(PAIR, it)),
        ("=", [_, _]) => Comparison::Eq,
        ("<", [_, _]) => Comparison::Lt,
        (">", [_, _]) => Comparison::Gt,
        _ => return None,
    };
    let slowly = |both: [Var; 2]| b.host(name, both.map(|it| b.get(it)), Layout::INT);
    Some(b.sharing([args[0], args[1]], |both| b.compare_or(comparison, both, slowly(both))))
}

fn operator(b: &Builder, name: &str, args: &[Expr]) -> Option<Expr> {
    let fold = |op, first, rest: &[Expr]| {
        rest.iter().fold(first, |sum, &it| arithmetic(b, name, op, [sum, it]))
    };
    let boolean =
        |condition| b.if_else(condition, b.constant_block(TRUE, []), b.constant_block(FALSE, []));
    Some(match (name, args) {
        ("+", [first, rest @ ..]) if !rest.is_empty() => fold(IntOp::Add, *first, rest),
        ("-", [first, rest @ ..]) if !rest.is_empty() => fold(IntOp::Sub, *first, rest),
        ("*", [first, rest @ ..]) if !rest.is_empty() => fold(IntOp::Mul, *first, rest),
        ("quotient", &[a, c]) => fold(IntOp::Div, a, &[c]),
        ("remainder", &[a, c]) => fold(IntOp::Rem, a, &[c]),
        ("not", &[it]) => boolean(b.has_tag(FALSE, it)),
        ("cons", &[head, tail]) => b.block(PAIR, [head, tail]),
        ("car" | "cdr", &[pair]) => b.sharing([pair], |[pair]| {
            let refusal = b.raise(b.host("not_a_pair", [b.get(pair)], Layout::VALUE));
            b.if_else(
                b.has_tag(PAIR, b.get(pair)),
                b.field(b.get(pair), (name == "cdr").into()),
                refusal,
            )
        }),
        ("apply", &[callee, ref first @ .., list]) => {
            let args = first.iter().copied().chain([b.host("arguments", [list], Layout::VALUE)]);
            b.apply_with(CallOptions::new().spread(), callee, args)
        }
        ("raise", &[it]) => b.raise(it),
        ("display", &[it]) => b.host("display", [it], Layout::VALUE),
        _ => boolean(test(b, name, args)?),
    })
}

impl<'a> Lowering<'a> {
    fn bind(&mut self, name: &'a str) -> Var {
        let var = self.builder.var(name, Layout::VALUE);
        self.hidden.push((name, self.scope.insert(name, var)));
        var
    }

    /// Runs `lower`, and then ends the scope of what it has bound.
    fn scoped(&mut self, lower: impl FnOnce(&mut Self) -> Lowered) -> Lowered {
        let (outer, lowered) = (self.hidden.len(), descend(|| lower(self)));
        for (name, hidden) in self.hidden.drain(outer..).rev() {
            _ = hidden.map_or(self.scope.remove(name), |var| self.scope.insert(name, var));
        }
        lowered
    }

    /// Definitions and expressions. Procedures that are defined in a row can call each other.
    fn body(&mut self, forms: &[Form<'a>]) -> Lowered {
        let (b, procedures) =
            (&self.builder.clone(), Vec::from_iter(forms.iter().map_while(procedure)));
        self.scoped(|this| match forms {
            [] => Ok(b.constant_block(NULL, [])),
            _ if !procedures.is_empty() => {
                let vars: Vec<_> = procedures.iter().map(|it| this.bind(it.0)).collect();
                let made = procedures
                    .iter()
                    .zip(forms)
                    .map(|(it, form)| this.lambda(&b.at(form.1), it.1, it.2));
                let bindings = vars.into_iter().zip(made.collect::<Lowered<Vec<_>>>()?);
                Ok(b.let_rec(bindings, this.body(&forms[procedures.len()..])?))
            }
            [Form(List(parts), _), rest @ ..]
                if let [Form(Atom("define"), _), target, value] = &parts[..] =>
            {
                let (value, var) = (this.expr(value)?, this.bind(name(target)?));
                Ok(b.let_in(var, value, this.body(rest)?))
            }
            [last] => this.expr(last),
            [first, rest @ ..] => Ok(b.seq(this.expr(first)?, this.body(rest)?)),
        })
    }

    fn lambda(&mut self, b: &Builder, params: &[Form<'a>], body: &[Form<'a>]) -> Lowered {
        self.scoped(|this| {
            let mut bind = |all: &[Form<'a>]| {
                all.iter().map(|it| Ok(this.bind(name(it)?))).collect::<Lowered<Vec<_>>>()
            };
            let [fixed @ .., Form(Atom("."), _), _] = params else {
                let params = bind(params)?;
                return Ok(b.function_with(
                    FunctionOptions::new().arity(Arity::Exact),
                    params,
                    this.body(body)?,
                ));
            };
            let (block, fixed, list) =
                (b.temporary(Layout::VALUE), bind(fixed)?, bind(&params[params.len() - 1..])?);
            let body = b.let_in(list[0], to_list(b, block), this.body(body)?);
            Ok(b.function_with(
                FunctionOptions::new().arity(Arity::Rest),
                fixed.into_iter().chain([block]),
                body,
            ))
        })
    }

    fn quoted(&self, Form(datum, span): &Form<'a>) -> Lowered {
        let (b, constant) = (&self.builder, |tag: Tag| self.builder.constant_block(tag, []));
        Ok(match datum {
            Atom(number) if let Ok(number) = number.parse() => b.at(*span).int(number),
            Atom("#f") => constant(FALSE),
            Atom("#t") => constant(TRUE),
            Atom(name) => return Err(Diagnostic::new(format!("`{name}` is not defined"), *span)),
            Text(text) => b.bytes(text),
            List(all) => all.iter().try_rfold(constant(NULL), |tail, head| {
                descend(|| self.quoted(head)).map(|head| b.block(PAIR, [head, tail]))
            })?,
        })
    }

    /// `form` as a condition of Lambda. The optimiser removes the Boolean in between.
    fn condition(&mut self, form: &Form<'a>) -> Lowered {
        let (value, b) = (self.expr(form)?, &self.builder);
        Ok(b.if_else(b.has_tag(FALSE, value), b.int(0), b.int(1)))
    }

    fn expr(&mut self, form: &Form<'a>) -> Lowered {
        let b = &self.builder.at(form.1);
        let (head, args) = match &form.0 {
            Atom(name) if let Some(&var) = self.scope.get(name) => return Ok(b.get(var)),
            List(parts) if let Some(parts) = parts.split_first() => parts,
            _ => return self.quoted(form),
        };
        let keyword = name(head).ok().filter(|name| !self.scope.contains_key(name));
        self.scoped(|this| match (keyword, args) {
            (Some("quote"), [it]) => this.quoted(it),
            (Some("begin"), body) => this.body(body),
            (Some("lambda"), [Form(List(params), _), body @ ..]) => this.lambda(b, params, body),
            (Some("if"), [test, yes, no]) => {
                Ok(b.if_else(this.condition(test)?, this.expr(yes)?, this.expr(no)?))
            }
            (Some("and"), [first, second]) => Ok(b.if_else(
                this.condition(first)?,
                this.expr(second)?,
                b.constant_block(FALSE, []),
            )),
            (Some("try"), [body, handler]) => {
                let (body, raised) = (this.expr(body)?, b.temporary(Layout::VALUE));
                Ok(b.try_with(body, raised, b.apply(this.expr(handler)?, [b.get(raised)])))
            }
            _ => {
                let callee = keyword.is_none().then(|| this.expr(head)).transpose()?;
                let args = args.iter().map(|arg| this.expr(arg)).collect::<Lowered<Vec<_>>>()?;
                let refusal = || {
                    Diagnostic::new(
                        format!("no `{}` takes these operands", keyword.unwrap_or_default()),
                        form.1,
                    )
                };
                match callee {
                    Some(callee) => Ok(b.apply(callee, args)),
                    None => operator(b, keyword.unwrap_or_default(), &args).ok_or_else(refusal),
                }
            }
        })
    }
}
