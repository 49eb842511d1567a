//! Prints a unit. Identifiers are numbered as they first appear, and defaults are left out.

use std::fmt::{self, Write};

use midspan_base::{
    Arity, External, Id, IdMap, Inline, Kind, Layout, Listing, Literal, Mutability, Name, NumType,
    Prim, Timing, descend, text,
};
use rustc_hash::FxHashMap;

use super::writer::Writer;
use super::{DISCARD, VERSION};
use crate::{
    Apply, Data, Direction, Expr, Form, Function, Handler, Label, Pattern, Place, Switch, Unit, Var,
};

/// The unit as a `.lam` file.
impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.listing().text())
    }
}

impl Unit {
    /// The unit as a `.lam` file, with the source of each line.
    pub fn listing(&self) -> Listing {
        let mut printer = Printer {
            unit: self,
            out: Writer::default(),
            vars: Spellings::new(self.var_count()),
            labels: Spellings::new(self.label_count()),
        };
        let mut listing = Listing::from(format!("(version {VERSION})\n"));
        (printer.form("unit", |p| p.name(self.name()).and_then(|()| p.body(self.body()))))
            .and_then(|()| printer.out.lay_out(&mut listing))
            .and_then(|()| writeln!(listing))
            .expect("text can be added to");
        listing
    }
}

/// Gives each variable, or each label, a spelling of its own.
struct Spellings<'a, I> {
    /// The position of each id among those with the same name, counting from 1. It is 0 until the
    /// id is first printed.
    ordinals: IdMap<I, u32>,
    bearers: FxHashMap<Option<&'a Name>, u32>,
}

impl<'a, I: Id> Spellings<'a, I> {
    fn new(count: usize) -> Self {
        Self { ordinals: IdMap::filled(count, 0), bearers: FxHashMap::default() }
    }

    fn write(&mut self, out: &mut Writer, id: I, name: Option<&'a Name>) -> fmt::Result {
        if self.ordinals[id] == 0 {
            self.ordinals[id] = *self.bearers.entry(name).and_modify(|n| *n += 1).or_insert(1);
        }
        let ordinal = self.ordinals[id];
        match name {
            None => return write!(out, "%{ordinal}"),
            Some(name) if text::is_bare_name(name) && &**name != DISCARD => out.write_str(name)?,
            Some(name) => {
                out.write_char('$')?;
                text::write_string(out, name.as_bytes())?;
            }
        }
        if ordinal > 1 { write!(out, "/{ordinal}") } else { Ok(()) }
    }
}

struct Printer<'a> {
    unit: &'a Unit,
    out: Writer,
    vars: Spellings<'a, Var>,
    labels: Spellings<'a, Label>,
}

/// Lists and atoms.
impl Printer<'_> {
    /// A list that starts with `head`.
    fn form(
        &mut self,
        head: impl fmt::Display,
        rest: impl FnOnce(&mut Self) -> fmt::Result,
    ) -> fmt::Result {
        self.out.open(2);
        write!(self.out, "{head}")?;
        rest(self).map(|()| self.out.close())
    }

    /// A space, and a list whose elements line up.
    fn list<T>(
        &mut self,
        elements: impl IntoIterator<Item = T>,
        mut element: impl FnMut(&mut Self, T) -> fmt::Result,
    ) -> fmt::Result {
        self.out.write_char(' ')?;
        self.out.open(1);
        for (index, each) in elements.into_iter().enumerate() {
            if index > 0 {
                self.out.gap();
            }
            element(self, each)?;
        }
        self.out.close();
        Ok(())
    }

    fn space(&mut self) -> Result<&mut Self, fmt::Error> {
        self.out.write_char(' ').map(|()| self)
    }

    fn gap(&mut self) -> &mut Self {
        self.out.gap();
        self
    }

    fn name(&mut self, name: &str) -> fmt::Result {
        text::write_name(&mut self.space()?.out, name)
    }

    fn var(&mut self, var: Var) -> fmt::Result {
        self.vars.write(&mut self.out, var, self.unit[var].name.as_ref())
    }

    fn label(&mut self, label: Label) -> fmt::Result {
        self.space()?;
        self.labels.write(&mut self.out, label, self.unit[label].name.as_ref())
    }

    fn binder(&mut self, var: Var) -> fmt::Result {
        let layout = &self.unit[var].layout;
        if *layout == Layout::VALUE {
            return self.var(var);
        }
        self.form("", |p| p.var(var).and_then(|()| write!(p.out, " {layout}")))
    }

    fn flag(&mut self, option: &str, is_set: bool) -> fmt::Result {
        if is_set { write!(self.out, " {option}") } else { Ok(()) }
    }

    fn options(&mut self, result: &Layout, inline: Inline, place: Place) -> fmt::Result {
        if *result != Layout::VALUE {
            write!(self.out, " :returns {result}")?;
        }
        if inline != Inline::Auto {
            write!(self.out, " :inline {inline}")?;
        }
        self.flag(":local", place == Place::Local)
    }

    fn pattern(&mut self, pattern: &Pattern) -> fmt::Result {
        let (prefix, low, high) = match pattern {
            _ if *pattern == Pattern::ANY_INT => return self.out.write_str("int"),
            _ if *pattern == Pattern::ANY_TAG => return self.out.write_str("block"),
            Pattern::Bytes(bytes) => return text::write_string(&mut self.out, bytes),
            Pattern::Ints(ints) => ("", *ints.start(), *ints.end()),
            Pattern::Tags(tags) => ("tag.", tags.start().0.into(), tags.end().0.into()),
        };
        write!(self.out, "{prefix}{low}")?;
        if low == high { Ok(()) } else { write!(self.out, "..{high}") }
    }
}

/// Expressions.
impl Printer<'_> {
    fn expr(&mut self, expr: Expr) -> fmt::Result {
        let unit = self.unit;
        self.out.source(unit[expr].span);
        descend(|| match &unit[expr].form {
            Form::Var(var) => self.var(*var),
            Form::Literal(literal) => text::write_literal(&mut self.out, *literal),
            Form::Data(data) => self.data(data),
            Form::Import(name) => self.form("import", |p| p.name(name)),
            Form::Let(..) => self.form("let", |p| p.let_in(expr)),
            Form::LetRec(bindings, body) => self.form("letrec", |p| {
                p.list(bindings, |p, &(var, value)| p.binding(Some(var), value))?;
                p.body(*body)
            }),
            Form::Assign(var, value) => {
                self.form("set ", |p| p.var(*var).and_then(|()| p.gap().expr(*value)))
            }
            Form::Seq(..) => self.form("seq", |p| p.body(expr)),
            Form::Function(function) => self.form("fn", |p| p.function(function)),
            Form::Apply(apply) => self.form("apply", |p| p.apply(apply)),
            Form::Prim(prim, args, place) => self.form(prim, |p| {
                p.flag(":local", *place == Place::Local)?;
                p.operands(args)
            }),
            Form::Host(callee, args, result) => self.form(callee.keyword(), |p| {
                p.external(callee, result)?;
                p.operands(args)
            }),
            Form::If(condition, then, otherwise) => self.form("if ", |p| {
                p.expr(*condition)?;
                p.operands(&[*then, *otherwise])
            }),
            Form::Switch(switch) => self.form("switch ", |p| p.switch(switch)),
            Form::Catch { body, handlers, recursive } => self.form("catch", |p| {
                p.flag(":rec", *recursive)?;
                p.gap().expr(*body)?;
                handlers.iter().try_for_each(|handler| p.gap().handler(handler))
            }),
            Form::Exit(label, args) => {
                self.form("exit", |p| p.label(*label).and_then(|()| p.operands(args)))
            }
            Form::Try(body, exception, handler) => self.form("try", |p| {
                p.gap().expr(*body)?;
                p.gap().form("with ", |p| p.binder(*exception).and_then(|()| p.body(*handler)))
            }),
            Form::Raise(exception) => self.form("raise", |p| p.gap().expr(*exception)),
            Form::While(condition, body) => {
                self.form("while ", |p| p.expr(*condition).and_then(|()| p.body(*body)))
            }
            Form::For { var, from, to, direction, body } => self.form("for ", |p| {
                p.binder(*var)?;
                p.space()?.expr(*from)?;
                p.out.write_str(if *direction == Direction::Up { " to " } else { " downto " })?;
                p.expr(*to)?;
                p.body(*body)
            }),
            Form::Lazy(body, timing) => self.form("lazy", |p| {
                p.flag(":speculative", *timing == Timing::Speculative)?;
                p.body(*body)
            }),
            Form::Force(thunk) => self.form("force", |p| p.gap().expr(*thunk)),
            Form::Effect(op, operands) => self.form(op, |p| p.operands(operands)),
            Form::Product(components) => self.form("product", |p| p.operands(components)),
            Form::Project(product, index) => {
                self.form(format_args!("project {index}"), |p| p.gap().expr(*product))
            }
            Form::Region(body) => self.form("region", |p| p.body(*body)),
            Form::Exclave(body) => self.form("exclave", |p| p.body(*body)),
            Form::Invalid(message) => self.form("invalid", |p| p.name(message)),
        })
    }

    fn operands(&mut self, operands: &[Expr]) -> fmt::Result {
        operands.iter().try_for_each(|&operand| self.gap().expr(operand))
    }

    /// The steps of a sequence, side by side.
    fn body(&mut self, mut body: Expr) -> fmt::Result {
        while let Form::Seq(first, rest) = self.unit[body].form {
            self.gap().expr(first)?;
            body = rest;
        }
        self.gap().expr(body)
    }

    /// A chain of `let`s, and the effects between them, as one list of bindings.
    fn let_in(&mut self, mut expr: Expr) -> fmt::Result {
        let mut steps = Vec::new();
        let (mut bindings, mut body) = (0, expr);
        loop {
            expr = match self.unit[expr].form {
                Form::Let(var, value, rest) => {
                    steps.push((Some(var), value));
                    (bindings, body) = (steps.len(), rest);
                    rest
                }
                Form::Seq(effect, rest) => {
                    steps.push((None, effect));
                    rest
                }
                _ => break,
            };
        }
        self.list(&steps[..bindings], |p, &(var, value)| p.binding(var, value))?;
        self.body(body)
    }

    fn binding(&mut self, var: Option<Var>, value: Expr) -> fmt::Result {
        let Some(var) = var else { return self.form(DISCARD, |p| p.space()?.expr(value)) };
        let info = &self.unit[var];
        self.form(if info.mutability == Mutability::Mutable { ":mut " } else { "" }, |p| {
            p.var(var)?;
            if info.layout != Layout::VALUE {
                write!(p.out, " {}", info.layout)?;
            }
            p.gap().expr(value)
        })
    }

    fn data(&mut self, data: &Data) -> fmt::Result {
        let number = |p: &mut Self, literal| text::write_literal(&mut p.gap().out, literal);
        match data {
            Data::Bytes(bytes) => text::write_string(&mut self.out, bytes),
            Data::Keys(keys) => self.form("const keys", |p| {
                keys.iter().try_for_each(|key| write!(p.gap().out, "{}", key.0))
            }),
            Data::Boxed(boxed, bits) => {
                let ty = match boxed.kind() {
                    Kind::I32 => NumType::I32,
                    Kind::I64 => NumType::I64,
                    _ => NumType::F64,
                };
                let head = format_args!("const {}", Prim::Box(*boxed));
                self.form(head, |p| number(p, Literal::from_bits(ty, *bits)))
            }
            Data::Floats(floats) => self.form("const floats", |p| {
                floats.iter().try_for_each(|&float| number(p, Literal::float(float)))
            }),
            Data::Block(tag, fields) => {
                self.form(format_args!("const block.{}", tag.0), |p| p.operands(fields))
            }
        }
    }

    fn function(&mut self, function: &Function) -> fmt::Result {
        if let Some(name) = &function.name {
            self.out.write_str(" :name")?;
            self.name(name)?;
        }
        self.flag(":exact", function.arity == Arity::Exact)?;
        self.flag(":rest", function.arity == Arity::Rest)?;
        self.options(&function.result, function.inline, function.place)?;
        self.list(&function.params, |p, &param| p.binder(param))?;
        self.body(function.body)
    }

    fn external(&mut self, callee: &External, result: &Layout) -> fmt::Result {
        if let External::Host(_) | External::C(_) | External::CLeaf(_) = callee {
            self.options(result, Inline::Auto, Place::Heap)?;
        }
        callee.name().map_or(Ok(()), |name| self.name(name))?;
        let Some(signature) = callee.signature() else { return Ok(()) };
        let params: Vec<_> = signature.words().iter().map(|kind| kind.name()).collect();
        write!(self.out, " ({}) {}", params.join(" "), signature.results()[0])
    }

    fn apply(&mut self, apply: &Apply) -> fmt::Result {
        self.options(&apply.result, apply.inline, apply.place)?;
        self.flag(":close-region", apply.closes_region)?;
        self.flag(":spread", apply.spreads)?;
        self.space()?.expr(apply.callee)?;
        self.operands(&apply.args)
    }

    fn switch(&mut self, switch: &Switch) -> fmt::Result {
        self.expr(switch.scrutinee)?;
        for case in &switch.cases {
            self.gap().form("case", |p| {
                match &*case.patterns {
                    [only] => p.space()?.pattern(only)?,
                    all => p.list(all, Self::pattern)?,
                }
                p.body(case.body)
            })?;
        }
        switch.default.map_or(Ok(()), |body| self.gap().form("default", |p| p.body(body)))
    }

    fn handler(&mut self, handler: &Handler) -> fmt::Result {
        self.form("with", |p| {
            p.label(handler.label)?;
            p.list(&handler.params, |p, &param| p.binder(param))?;
            p.body(handler.body)
        })
    }
}
