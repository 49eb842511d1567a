//! Turns s-expressions into a unit. Names are resolved here; all else is left to the checker.

use midspan_base::Mutability::{self, Immutable, Mutable};
use midspan_base::{
    Diagnostic, EffectOp, External, FileId, Key, Kind, Layout, Name, Prim, Sources, Span, descend,
    text,
};

use super::error::SyntaxError;
use super::reader::{Item, List, Reader};
use super::scope::{Identifier, Scope};
use super::terminals::{self, Options};
use super::{DISCARD, VERSION};
use crate::check::{Refusal, Subject};
use crate::{
    Builder, CallOptions, Case, Data, Direction, Excerpt, Expr, Form, FunctionOptions, Handler,
    Label, Unit, Var,
};

type Parsed<T> = Result<T, Diagnostic>;

/// Reads and checks a `.lam` file.
///
/// ```
/// let mut sources = midspan::Sources::new();
/// let file = sources.add("main.lam", "(unit main (let ((x 21)) (int.add x x)))");
/// let unit = midspan::lambda::parse(&sources, file)?;
/// assert_eq!(unit.to_string(), "(version 1)\n(unit main (let ((x 21)) (int.add x x)))\n");
/// # Ok::<(), midspan::Diagnostic>(())
/// ```
pub fn parse(sources: &Sources, file: FileId) -> Result<Unit, Diagnostic> {
    const UNIT: &str = "`(unit NAME BODY)`";
    let text = sources.input(file)?;
    let mut reader = Reader::new(text, file, sources.limits());
    let mut tree = reader.read()?;
    if let Some(version) = Item::first(&tree).and_then(|item| item.as_form("version")) {
        check_version(version)?;
        tree = reader.read()?;
    }
    let end = Span::new(file, text.len()..text.len());
    let item = Item::first(&tree).ok_or_else(|| SyntaxError::EndOfFile(UNIT).at(end))?;
    let mut unit = item.as_form("unit").ok_or_else(|| item.expected(UNIT))?;
    if let Some(extra) = Item::first(&reader.read()?) {
        return Err(extra.expected("the end of the file"));
    }
    let name = terminals::name(&mut unit)?;
    let mut parser = Parser { builder: Builder::new(), vars: Scope::new(), labels: Scope::new() };
    let body = parser.body(&mut unit)?;
    parser.builder.finish(name, body)
}

fn check_version(mut list: List<'_>) -> Parsed<()> {
    match list.read("a version from 1", |item| item.text.parse().ok().filter(|&n| n > 0))? {
        version if version > VERSION => Err(SyntaxError::NewerVersion(version).at(list.span)),
        _ => list.end(),
    }
}

struct Parser<'a> {
    builder: Builder,
    vars: Scope<'a, Var>,
    labels: Scope<'a, Label>,
}

/// Expressions in general.
impl<'a> Parser<'a> {
    fn expr(&mut self, item: Item<'a>) -> Parsed<Expr> {
        let b = self.builder.at(item.span);
        if let Some(mut list) = item.as_list() {
            let head = list.read("a form", |head| head.as_list().is_none().then_some(head))?;
            let (vars, labels) = (self.vars.mark(), self.labels.mark());
            let expr = descend(|| self.form(&b, head, &mut list))?;
            self.vars.leave(vars);
            self.labels.leave(labels);
            list.end().map(|()| expr)
        } else if item.text.starts_with('"') {
            Ok(b.bytes(terminals::bytes(item)?))
        } else if text::looks_like_literal(item.text) {
            Ok(b.literal(terminals::literal(item)?))
        } else {
            Ok(b.get(self.variable(item, "an expression")?))
        }
    }

    /// The next element of `list`.
    fn operand(&mut self, list: &mut List<'a>) -> Parsed<Expr> {
        self.expr(list.item("an expression")?)
    }

    /// All the remaining elements of `list`.
    fn operands(&mut self, list: &mut List<'a>) -> Parsed<Vec<Expr>> {
        list.map(|item| self.expr(item)).collect()
    }

    /// The remaining elements of `list`, of which there must be one, as a sequence.
    fn body(&mut self, list: &mut List<'a>) -> Parsed<Expr> {
        let mut effects = Vec::new();
        loop {
            let item = list.item("an expression")?;
            let expr = self.expr(item)?;
            if list.peek().is_none() {
                let prefix = |rest, (span, first)| {
                    self.builder.at(Span::to(span, item.span)).seq(first, rest)
                };
                return Ok(effects.into_iter().rev().fold(expr, prefix));
            }
            effects.push((item.span, expr));
        }
    }

    /// What follows `head`. The caller ends the scope of whatever this binds.
    fn form(&mut self, b: &Builder, head: Item<'a>, list: &mut List<'a>) -> Parsed<Expr> {
        match head.text {
            "let" => self.let_in(list),
            "letrec" => self.let_rec(b, list),
            "set" => self.assign(b, list),
            "seq" => self.body(list),
            "import" => Ok(b.import(terminals::name(list)?)),
            "const" => self.constant(b, list),
            "fn" => self.function(b, list),
            "apply" => self.apply(b, list),
            "host" => self.host(b, External::Host, list),
            "c.call" => self.host(b, External::C, list),
            "c.leaf_call" => self.host(b, External::CLeaf, list),
            "c.callback" => {
                let (params, result) = terminals::signature(list)?;
                Ok(b.c_callback(params, result, self.operand(list)?))
            }
            "c.release" => Ok(b.c_release(self.operand(list)?)),
            "c.export" => {
                let (name, (params, result)) =
                    (terminals::name(list)?, terminals::signature(list)?);
                Ok(b.c_export(name, params, result, self.operand(list)?))
            }
            "if" => Ok(b.if_else(self.operand(list)?, self.operand(list)?, self.operand(list)?)),
            "switch" => self.switch(b, list),
            "catch" => self.catch(b, list),
            "exit" => self.exit(b, list),
            "try" => self.try_with(b, list),
            "raise" => Ok(b.raise(self.operand(list)?)),
            "while" => Ok(b.while_loop(self.operand(list)?, self.body(list)?)),
            "for" => self.for_loop(b, list),
            "lazy" => {
                let Options { timing, .. } = Options::read(list, &[":speculative"])?;
                Ok(b.add(Form::Lazy(self.body(list)?, timing)))
            }
            "force" => Ok(b.force(self.operand(list)?)),
            "product" => Ok(b.product(self.operands(list)?)),
            "project" => {
                let index = list.read("an index", |item| item.text.parse().ok())?;
                Ok(b.project(self.operand(list)?, index))
            }
            "region" => Ok(b.region(self.body(list)?)),
            "exclave" => Ok(b.exclave(self.body(list)?)),
            "invalid" => Ok(b.invalid(terminals::name(list)?)),
            name if let Some(op) = EffectOp::from_name(name) => {
                Ok(b.effect(op, self.operands(list)?))
            }
            _ => self.prim(b, head, list),
        }
    }
}

/// Variables.
impl<'a> Parser<'a> {
    fn variable(&self, item: Item<'a>, what: &'static str) -> Parsed<Var> {
        let var = self.vars.get(&Identifier::read(item, what)?);
        var.ok_or_else(|| Refusal::Unbound(Subject::variable(Some(item.text))).at(item.span))
    }

    /// Declares the variable that `item` names, without bringing it into scope.
    fn declare(
        &self,
        item: Item<'a>,
        layout: Layout,
        mutability: Mutability,
    ) -> Parsed<(Identifier<'a>, Var)> {
        let identifier = Identifier::read(item, "a variable")?;
        let var = self.builder.at(item.span).declare(identifier.name(), layout, mutability);
        Ok((identifier, var))
    }

    /// Declares `VAR` or `(VAR LAYOUT)`.
    fn binder(&self, item: Item<'a>) -> Parsed<(Identifier<'a>, Var)> {
        let Some(mut list) = item.as_list() else {
            return self.declare(item, Layout::VALUE, Immutable);
        };
        let (name, layout) = (list.item("a variable")?, list.item("a layout")?);
        list.end()?;
        self.declare(name, terminals::layout(layout)?, Immutable)
    }

    fn bind(&mut self, (identifier, var): (Identifier<'a>, Var)) -> Var {
        self.vars.bind(identifier, var);
        var
    }

    fn params(&mut self, list: &mut List<'a>) -> Parsed<Vec<Var>> {
        let params = list.read("a list of parameters", Item::as_list)?;
        params.map(|param| Ok(self.bind(self.binder(param)?))).collect()
    }

    fn let_in(&mut self, list: &mut List<'a>) -> Parsed<Expr> {
        let mut steps = Vec::new();
        for item in list.read("a list of bindings", Item::as_list)? {
            let Binding { mutability, name, layout, value } = Binding::read(item)?;
            let value = self.expr(value)?;
            let var = match (name.text, mutability, layout) {
                (DISCARD, Immutable, None) => None,
                (_, _, layout) => {
                    Some(self.declare(name, layout.unwrap_or_default(), mutability)?)
                }
            };
            let span = if steps.is_empty() { list.span } else { item.span.to(list.span) };
            steps.push((span, var.map(|var| self.bind(var)), value));
        }
        let body = self.body(list)?;
        Ok(steps.into_iter().rev().fold(body, |body, (span, var, value)| match var {
            Some(var) => self.builder.at(span).let_in(var, value, body),
            None => self.builder.at(span).seq(value, body),
        }))
    }

    fn let_rec(&mut self, b: &Builder, list: &mut List<'a>) -> Parsed<Expr> {
        let (mut vars, mut values) = (Vec::new(), Vec::new());
        for item in list.read("a list of bindings", Item::as_list)? {
            let Binding { mutability, name, layout, value } = Binding::read(item)?;
            let (identifier, var) = self.declare(name, layout.unwrap_or_default(), mutability)?;
            if self.vars.bind(identifier, var).is_some_and(|old| vars.binary_search(&old).is_ok()) {
                return Err(Refusal::BoundTwice(Subject::variable(Some(name.text))).at(name.span));
            }
            vars.push(var);
            values.push(value);
        }
        let values: Vec<_> = values.into_iter().map(|v| self.expr(v)).collect::<Parsed<_>>()?;
        Ok(b.let_rec(vars.into_iter().zip(values), self.body(list)?))
    }

    fn assign(&mut self, b: &Builder, list: &mut List<'a>) -> Parsed<Expr> {
        let var = self.variable(list.item("a variable")?, "a variable")?;
        Ok(b.assign(var, self.operand(list)?))
    }
}

/// `(:mut? VAR LAYOUT? EXPR)`.
struct Binding<'a> {
    mutability: Mutability,
    name: Item<'a>,
    layout: Option<Layout>,
    value: Item<'a>,
}

impl<'a> Binding<'a> {
    fn read(item: Item<'a>) -> Parsed<Self> {
        let mut list = item.as_list().ok_or_else(|| item.expected("`(VARIABLE EXPRESSION)`"))?;
        let mutability = if list.eat(":mut") { Mutable } else { Immutable };
        let (name, second) = (list.item("a variable")?, list.item("an expression")?);
        let (layout, value) = match list.next() {
            Some(third) => (Some(terminals::layout(second)?), third),
            None => (None, second),
        };
        list.end().map(|()| Self { mutability, name, layout, value })
    }
}

/// Functions, calls and data.
impl<'a> Parser<'a> {
    fn constant(&mut self, b: &Builder, list: &mut List<'a>) -> Parsed<Expr> {
        const WHAT: &str = "`block.TAG`, `floats`, `box.TYPE` or `keys`";
        let head = list.item(WHAT)?;
        match Prim::from_name(head.text) {
            Some(Prim::MakeBlock(tag, Immutable)) => {
                Ok(b.constant_block(tag, self.operands(list)?))
            }
            Some(Prim::MakeFloats(Immutable)) => {
                let mut floats = Vec::new();
                while list.peek().is_some() {
                    floats.push(f64::from_bits(terminals::unboxed(list, Kind::F64)?.bits() as u64));
                }
                Ok(b.constant_floats(floats))
            }
            Some(Prim::Box(boxed)) => {
                let number = terminals::unboxed(list, boxed.kind())?;
                Ok(b.add(Form::Data(Data::Boxed(boxed, number.bits()))))
            }
            _ if head.text == "keys" => {
                let key = |item: Item<'_>| {
                    item.text
                        .parse()
                        .map(Key)
                        .map_err(|_| item.expected("a key from 0 to 4294967295"))
                };
                Ok(b.keys(list.map(key).collect::<Parsed<Vec<_>>>()?))
            }
            _ => Err(head.expected(WHAT)),
        }
    }

    fn function(&mut self, b: &Builder, list: &mut List<'a>) -> Parsed<Expr> {
        let Options { name, arity, result, inline, place, .. } =
            Options::read(list, &[":name", ":exact", ":rest", ":returns", ":inline", ":local"])?;
        let options = FunctionOptions { name, arity, result, inline, place };
        Ok(b.function_with(options, self.params(list)?, self.body(list)?))
    }

    fn apply(&mut self, b: &Builder, list: &mut List<'a>) -> Parsed<Expr> {
        let Options { result, inline, place, closes_region, spreads, .. } =
            Options::read(list, &[":returns", ":inline", ":local", ":close-region", ":spread"])?;
        let options = CallOptions { result, inline, place, closes_region, spreads };
        Ok(b.apply_with(options, self.operand(list)?, self.operands(list)?))
    }

    fn host(
        &mut self,
        b: &Builder,
        callee: fn(Name) -> External,
        list: &mut List<'a>,
    ) -> Parsed<Expr> {
        let Options { result, .. } = Options::read(list, &[":returns"])?;
        Ok(b.external(callee(terminals::name(list)?), self.operands(list)?, result))
    }

    fn prim(&mut self, b: &Builder, head: Item<'a>, list: &mut List<'a>) -> Parsed<Expr> {
        let Some(prim) = Prim::from_name(head.text) else {
            let error = SyntaxError::UnknownForm(Excerpt::new(head.text)).at(head.span);
            return Err(match self.variable(head, "a form") {
                Ok(_) => error.with_note("a call is written `(apply FUNCTION ARGUMENT...)`"),
                Err(_) => error,
            });
        };
        let Options { place, .. } = Options::read(list, &[":local"])?;
        Ok(b.add(Form::Prim(prim, self.operands(list)?.into(), place)))
    }
}

/// Control.
impl<'a> Parser<'a> {
    fn switch(&mut self, b: &Builder, list: &mut List<'a>) -> Parsed<Expr> {
        let scrutinee = self.operand(list)?;
        let mut cases = Vec::new();
        for item in list {
            if let Some(mut default) = item.as_form("default") {
                return Ok(b.switch(scrutinee, cases, Some(self.body(&mut default)?)));
            }
            let mut case = (item.as_form("case"))
                .ok_or_else(|| item.expected("`(case PATTERN BODY)` or `(default BODY)`"))?;
            let patterns = terminals::patterns(case.item("a pattern")?)?;
            cases.push(Case::new(patterns, self.body(&mut case)?));
        }
        Ok(b.switch(scrutinee, cases, None))
    }

    fn catch(&mut self, b: &Builder, list: &mut List<'a>) -> Parsed<Expr> {
        let Options { recursive, .. } = Options::read(list, &[":rec"])?;
        let body = list.item("an expression")?;
        let outside = self.labels.mark();
        let (mut labels, mut clauses) = (Vec::new(), Vec::new());
        while list.peek().is_some() {
            let mut clause =
                list.read("`(with LABEL (PARAMETERS) BODY)`", |h| h.as_form("with"))?;
            labels.push(self.label(clause.item("a label")?, &labels)?);
            clauses.push(clause);
        }
        let body = self.expr(body)?;
        if !recursive {
            self.labels.leave(outside);
        }
        let mut handlers = Vec::new();
        for (label, mut clause) in labels.into_iter().zip(clauses) {
            let vars = self.vars.mark();
            handlers.push(Handler::new(label, self.params(&mut clause)?, self.body(&mut clause)?));
            self.vars.leave(vars);
        }
        Ok(b.add(Form::Catch { body, handlers: handlers.into(), recursive }))
    }

    /// Declares and binds a label, whose spelling must differ from those of its `siblings`.
    fn label(&mut self, item: Item<'a>, siblings: &[Label]) -> Parsed<Label> {
        let identifier = Identifier::read(item, "a label")?;
        let b = self.builder.at(item.span);
        let label = identifier.name().map_or_else(|| b.label(), |name| b.named_label(name));
        match self.labels.bind(identifier, label) {
            Some(old) if siblings.binary_search(&old).is_ok() => {
                Err(Refusal::BoundTwice(Subject::label(Some(item.text))).at(item.span))
            }
            _ => Ok(label),
        }
    }

    fn exit(&mut self, b: &Builder, list: &mut List<'a>) -> Parsed<Expr> {
        let item = list.item("a label")?;
        let label = (self.labels.get(&Identifier::read(item, "a label")?))
            .ok_or_else(|| Refusal::Unbound(Subject::label(Some(item.text))).at(item.span))?;
        Ok(b.exit(label, self.operands(list)?))
    }

    fn try_with(&mut self, b: &Builder, list: &mut List<'a>) -> Parsed<Expr> {
        let body = self.operand(list)?;
        let mut clause = list.read("`(with VARIABLE BODY)`", |item| item.as_form("with"))?;
        let exception = self.bind(self.binder(clause.item("a variable")?)?);
        Ok(b.try_with(body, exception, self.body(&mut clause)?))
    }

    fn for_loop(&mut self, b: &Builder, list: &mut List<'a>) -> Parsed<Expr> {
        let counter = self.binder(list.item("a variable")?)?;
        let from = self.operand(list)?;
        let direction = list.read("`to` or `downto`", |item| match item.text {
            "to" => Some(Direction::Up),
            "downto" => Some(Direction::Down),
            _ => None,
        })?;
        let to = self.operand(list)?;
        Ok(b.for_loop(self.bind(counter), from, direction, to, self.body(list)?))
    }
}
