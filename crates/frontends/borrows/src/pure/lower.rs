//! From pure code to Lambda. Several results are an unboxed product.

use midspan_base::{Diagnostic, IdMap, Layout, Mutability, Name, Prim, Shape, Tag, descend};
use midspan_lambda::{
    self as lambda, Builder, CallOptions, Expr, FunctionOptions, Handler, Pattern, Unit, Var,
};
use rustc_hash::FxHashMap;

use super::scalars::{self, Library};
use super::usage::{Usage, Use};
use super::{Case, Code, End, Op, Run, Step, Text};
use crate::machine::term::{Serial, Symbol, Term};
use crate::{FunctionId, Integer, Program, hosts};

/// The unit that defines `functions`, which are those of `program`, and calls its `main`.
pub(crate) fn unit(program: &Program, functions: &[Code], name: Name) -> Result<Unit, Diagnostic> {
    let (b, mut library) = (Builder::new(), Library::default());
    let vars: IdMap<_, _> = program
        .functions
        .iter()
        .map(|(_, it)| b.at(it.span).var(&it.name, Layout::VALUE))
        .collect();
    let mut bindings = Vec::new();
    for ((id, function), code) in program.functions.iter().zip(functions) {
        let (symbols, inlined, labels) = Default::default();
        let usage = Usage::new(code);
        let mut lowering = Lowering {
            code,
            usage,
            functions: &vars,
            library: &mut library,
            symbols,
            inlined,
            labels,
        };
        let options = FunctionOptions::new().name(&function.name);
        bindings.push((
            vars[id],
            lowering.function(
                &b.at(function.span),
                options,
                (&code.params, code.body, code.results),
            ),
        ));
    }
    let main = program.main.map(|main| b.apply(b.get(vars[main]), [b.int(0)]));
    let export = main.unwrap_or_else(|| {
        b.prim(Prim::MakeBlock(Tag(0), Mutability::Immutable), vars.iter().map(|it| b.get(*it.1)))
    });
    let bindings: Vec<_> = library.bindings().chain(bindings).collect();
    b.finish(name, if bindings.is_empty() { export } else { b.let_rec(bindings, export) })
}

fn layout(results: usize) -> Layout {
    if results == 1 { Layout::VALUE } else { Layout::product(vec![Layout::VALUE; results]) }
}

struct Lowering<'a> {
    code: &'a Code,
    usage: Usage,
    functions: &'a IdMap<FunctionId, Var>,
    library: &'a mut Library,
    symbols: FxHashMap<Symbol, Var>,
    /// The expressions that are written where their variable is used.
    inlined: FxHashMap<Symbol, Expr>,
    labels: FxHashMap<Serial, lambda::Label>,
}

/// What goes around the rest of a run.
enum Context {
    Let(Var, Expr),
    Seq(Expr),
    Catch(Handler),
}

impl Lowering<'_> {
    fn declare(&mut self, b: &Builder, symbols: &[Symbol]) -> Vec<Var> {
        let declare = |symbol: &Symbol| {
            let var = self
                .code
                .names
                .get(symbol)
                .map_or_else(|| b.temporary(Layout::VALUE), |name| b.var(name, Layout::VALUE));
            self.symbols.insert(*symbol, var);
            var
        };
        symbols.iter().map(declare).collect()
    }

    fn function(
        &mut self,
        b: &Builder,
        options: FunctionOptions,
        (params, body, results): (&[Symbol], Run, usize),
    ) -> Expr {
        let params = if params.is_empty() {
            vec![b.temporary(Layout::VALUE)]
        } else {
            self.declare(b, params)
        };
        b.function_with(options.returns(layout(results)), params, self.run(b, body))
    }

    fn term(&mut self, b: &Builder, term: &Term) -> Expr {
        match term {
            &Term::Number(number, integer) => scalars::constant(b, number, integer),
            Term::Symbol(symbol) => {
                self.inlined.remove(symbol).unwrap_or_else(|| b.get(self.symbols[symbol]))
            }
            Term::Field(field) => match field.loaded {
                Some(symbol) => self.term(b, &Term::Symbol(symbol)),
                None => b.prim(
                    Prim::Field(field.step.index, Mutability::Immutable),
                    [descend(|| self.term(b, &field.of))],
                ),
            },
        }
    }

    fn terms(&mut self, b: &Builder, terms: &[Term]) -> Vec<Expr> {
        terms.iter().map(|term| self.term(b, term)).collect()
    }

    fn text(&mut self, b: &Builder, text: &Text) -> Expr {
        match text {
            Text::Fixed(text) => b.bytes(text),
            Text::Scalar(term, notation) => {
                b.host(notation.host(), [self.term(b, term)], Layout::VALUE)
            }
        }
    }

    fn run(&mut self, b: &Builder, run: Run) -> Expr {
        let (steps, mut contexts) = (&self.code.runs[run], Vec::new());
        let is_needed = |step: &&Step| match step {
            Step::Let(results, op, _) => self.usage.is_needed(results, op),
            Step::Catch(..) => true,
            Step::Skip => false,
        };
        let mut needed: Vec<_> = steps.steps.iter().filter(is_needed).collect();
        // A call whose results are returned as they are is a tail call.
        let tail = needed.pop_if(|step| match (step, &steps.end) {
            (Step::Let(results, Op::Call(..) | Op::Backward(..), _), End::Return(terms)) => {
                results.iter().copied().map(Term::Symbol).eq(terms.iter().cloned())
            }
            _ => false,
        });
        for step in needed {
            match step {
                Step::Let(results, op, span) => {
                    self.step(&b.at(*span), run, (results, op), &mut contexts)
                }
                Step::Catch(id, params, next) => {
                    contexts.push(Context::Catch(self.handler(b, (*id, params), *next)))
                }
                Step::Skip => {}
            }
        }
        let last = descend(|| match tail {
            Some(Step::Let(results, op, span)) => self.op(&b.at(*span), op, results.len()),
            _ => self.end(&b.at(steps.span), &steps.end),
        });
        contexts.into_iter().rfold(last, |rest, context| match context {
            Context::Let(var, value) => b.let_in(var, value, rest),
            Context::Seq(first) => b.seq(first, rest),
            Context::Catch(handler) => b.catch(rest, [handler]),
        })
    }

    fn handler(&mut self, b: &Builder, (id, params): (Serial, &[Symbol]), body: Run) -> Handler {
        let (label, params) = (b.label(), self.declare(b, params));
        self.labels.insert(id, label);
        Handler::new(label, params, descend(|| self.run(b, body)))
    }

    fn step(
        &mut self,
        b: &Builder,
        run: Run,
        (results, op): (&[Symbol], &Op),
        contexts: &mut Vec<Context>,
    ) {
        let value = self.op(b, op, results.len());
        match *results {
            _ if results.iter().all(|&it| self.usage.of(it).is_none()) && results.len() < 2 => {
                contexts.push(Context::Seq(value))
            }
            [result]
                if !op.has_effects()
                    && self.usage.of(result) == Some(Use::Once(run))
                    && !self.code.names.contains_key(&result) =>
            {
                self.inlined.insert(result, value);
            }
            [_] => contexts.push(Context::Let(self.declare(b, results)[0], value)),
            _ => {
                let product = b.temporary(layout(results.len()));
                contexts.push(Context::Let(product, value));
                for (index, &result) in (0..).zip(results) {
                    if self.usage.of(result).is_some() {
                        contexts.push(Context::Let(
                            self.declare(b, &[result])[0],
                            b.project(b.get(product), index),
                        ));
                    }
                }
            }
        }
    }

    fn op(&mut self, b: &Builder, op: &Op, results: usize) -> Expr {
        let apply = |callee, mut args: Vec<Expr>| {
            args.extend(args.is_empty().then(|| b.int(0)));
            b.apply_with(CallOptions::new().returns(layout(results)), callee, args)
        };
        match op {
            Op::Copy(term) => self.term(b, term),
            Op::Block(variant, fields) => b.prim(
                Prim::MakeBlock(Tag(*variant as u16), Mutability::Immutable),
                self.terms(b, fields),
            ),
            Op::Discriminant(whole) => {
                let [tested, index, block] = [(); 3].map(|()| self.term(b, whole));
                b.if_else(b.prim(Prim::Is(Shape::Int), [tested]), index, b.prim(Prim::Tag, [block]))
            }
            Op::Compute(operation, args) => {
                let args = self.terms(b, args);
                self.library.compute(b, *operation, &args)
            }
            Op::Call(callee, args) => apply(b.get(self.functions[*callee]), self.terms(b, args)),
            Op::Backward(function, args) => apply(self.term(b, function), self.terms(b, args)),
            Op::Closure { params, body, results } => {
                self.function(b, FunctionOptions::new(), (params, *body, *results))
            }
            Op::Print(text) => b.host(hosts::PRINT, [self.text(b, text)], Layout::VALUE),
        }
    }

    fn end(&mut self, b: &Builder, end: &End) -> Expr {
        match end {
            End::Return(terms) if terms.len() == 1 => self.term(b, &terms[0]),
            End::Return(terms) => b.product(self.terms(b, terms)),
            End::Exit(id, args) => b.exit(self.labels[id], self.terms(b, args)),
            End::Loop { id, params, args, body } => {
                let (args, handler) = (self.terms(b, args), self.handler(b, (*id, params), *body));
                b.catch_rec(b.exit(self.labels[id], args), [handler])
            }
            End::Switch { subject, integer, is_bool, cases, otherwise } => {
                let subject = self.term(b, subject);
                let arms: Vec<_> =
                    cases.iter().map(|(cases, arm)| (&cases[..], self.run(b, *arm))).collect();
                let otherwise = otherwise.map(|arm| self.run(b, arm));
                match (&arms[..], otherwise) {
                    (&[([Case::Numbers(taken)], then)], Some(otherwise))
                        if *is_bool && *taken == (1..=1) =>
                    {
                        b.if_else(subject, then, otherwise)
                    }
                    _ => switch(b, (subject, *integer), arms, otherwise),
                }
            }
            End::Panic(message) => {
                let pieces = message.iter().map(|text| self.text(b, text));
                let message = pieces
                    .reduce(|left, right| b.host(hosts::CONCAT, [left, right], Layout::VALUE));
                b.raise(message.unwrap_or_else(|| b.bytes("")))
            }
            End::Unreachable => b.invalid("unreachable code was reached"),
        }
    }
}

fn switch(
    b: &Builder,
    (subject, integer): (Expr, Integer),
    arms: Vec<(&[Case], Expr)>,
    otherwise: Option<Expr>,
) -> Expr {
    if scalars::is_wide(integer) {
        // Lambda's switch takes only tagged ints.
        let var = b.temporary(Layout::VALUE);
        let takes = |cases: &[Case]| {
            cases.iter().fold(b.int(0), |others, case| match case {
                Case::Numbers(range) => {
                    b.if_else(scalars::is_within(b, b.get(var), range, integer), b.int(1), others)
                }
                Case::Block(_) => others,
            })
        };
        let otherwise = otherwise.unwrap_or_else(|| b.invalid("no arm takes the value"));
        let chain = arms
            .into_iter()
            .rfold(otherwise, |rest, (cases, arm)| b.if_else(takes(cases), arm, rest));
        return b.let_in(var, subject, chain);
    }
    let pattern = |case: &Case| match *case {
        Case::Numbers(ref range) if range.is_empty() => None,
        Case::Numbers(ref range) => {
            Some(Pattern::Ints(*range.start() as i64..=*range.end() as i64))
        }
        Case::Block(variant) => Some(Pattern::Tags(Tag(variant as u16)..=Tag(variant as u16))),
    };
    b.switch(
        subject,
        arms.into_iter()
            .map(|(cases, arm)| lambda::Case::new(cases.iter().filter_map(pattern), arm)),
        otherwise,
    )
}
