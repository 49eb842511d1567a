//! Translates a parsed dump into Midspan's Lambda.
//!
//! Each term is translated knowing whether its result is wanted boxed or unboxed. That choice is
//! passed down into branches, so no number is boxed only to be unboxed again.

mod atomics;
mod bigarray;
mod casts;
mod effects;
mod hot;
mod letrec;
mod operands;
mod primitive;
mod stubs;
mod unboxing;

use indexmap::IndexSet;
use midspan::lambda::{
    Boxed, Builder, CallOptions, Case, Elements, Expr, FunctionOptions, Handler, Hint, Inline,
    Label, Layout, Literal, Mutability, Prim, Unit, Var,
};
use midspan::{Diagnostic, Name, Span, descend};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use self::operands::Prelude;
use self::unboxing::Unboxing;
use crate::dump::{
    Binder, Bindings, Catch, Constant, Dump, ExitNumber, For, Form, Function, Ident, Lookup,
    Problem, ReadError, Repr, Switch, TermId,
};
use crate::externals::POLL;
use crate::predef::{Helper, PREDEFINED};
use crate::stubs::Stubs;
use crate::toolchain::version::{OVERWRITTEN_BLOCKS, Series};
use crate::typing::Typing;

type Result<T> = std::result::Result<T, ReadError>;

/// A translated dump.
pub(crate) struct Translation {
    pub(crate) unit: Unit,
    /// The units that it imports, each once.
    pub(crate) imports: Vec<Name>,
    /// As in [`Dump::series`].
    pub(crate) series: Option<(Series, Span)>,
}

pub(crate) fn lower(
    dump: &Dump<'_>,
    typing: Typing,
    stubs: &Stubs,
) -> std::result::Result<Translation, Diagnostic> {
    let mut lowering = Lowering {
        dump,
        builder: Builder::new(),
        unboxing: Unboxing::of(dump),
        scope: vec![None; dump.ident_count()],
        shadowed: Vec::new(),
        handlers: FxHashMap::default(),
        imports: IndexSet::default(),
        blocks_are_overwritten: false,
        is_traced: false,
        typing,
        stubs,
        modules: FxHashSet::default(),
    };
    lowering.note_module(dump.body);
    let body = lowering.value(dump.body)?;
    let unit = lowering.builder.finish(dump.unit, body)?;
    Ok(Translation { unit, imports: lowering.imports.into_iter().collect(), series: dump.series })
}

struct Lowering<'d, 'a> {
    dump: &'d Dump<'a>,
    builder: Builder,
    unboxing: Unboxing,
    /// What each identifier means here.
    scope: Vec<Option<Binding>>,
    /// What to put back into `scope` on the way out.
    shadowed: Vec<(Ident, Option<Binding>)>,
    handlers: FxHashMap<ExitNumber, (Label, &'d [Binder])>,
    imports: IndexSet<Name, FxBuildHasher>,
    /// Whether this is inside one of [`OVERWRITTEN_BLOCKS`].
    blocks_are_overwritten: bool,
    /// Whether this is in the body of a `try` whose handler may ask for the backtrace. An exception
    /// must then reach the handler from another function, since a jump leaves no trace.
    is_traced: bool,
    typing: Typing,
    stubs: &'d Stubs,
    /// The terms that make modules, if other blocks may be overwritten.
    modules: FxHashSet<TermId>,
}

#[derive(Clone, Copy)]
struct Binding {
    var: Var,
    repr: Repr,
    used: bool,
}

impl<'d> Lowering<'d, '_> {
    fn value(&mut self, term: TermId) -> Result<Expr> {
        self.term(term, Repr::Value)
    }

    fn term(&mut self, term: TermId, want: Repr) -> Result<Expr> {
        let b = &self.builder.at(self.dump[term].span);
        match &self.dump[term].form {
            Form::Var(ident) => {
                let binding = self.resolve(*ident, term)?;
                Ok(coerce(b, b.get(binding.var), binding.repr, want))
            }
            Form::Constant(Constant::Number(boxed, bits)) if want == Repr::Unboxed(*boxed) => {
                Ok(b.literal(literal(*boxed, *bits)))
            }
            _ => descend(|| {
                let outer = self.shadowed.len();
                let expr = self.compound(b, term, want);
                self.leave_scope(outer);
                expr
            }),
        }
    }

    fn compound(&mut self, b: &Builder, term: TermId, want: Repr) -> Result<Expr> {
        let value = match &self.dump[term].form {
            Form::Var(_) => return self.term(term, want),
            Form::Primitive(primitive, operands) => {
                let primitive = primitive.doing(self.allowing_changes(term, primitive.action));
                return self.primitive(b, &primitive, operands, want);
            }
            Form::Let(bindings, body) => return self.let_in(b, bindings, *body, want),
            Form::LetRec(bindings, body) => return self.let_rec(b, bindings, *body, want),
            Form::Seq(effects, last) => {
                let mut prelude = Prelude::default();
                for &effect in effects {
                    prelude.run(self.value(effect)?);
                }
                return Ok(prelude.before(b, self.term(*last, want)?));
            }
            Form::If(condition, then, otherwise) => {
                let condition = self.value(*condition)?;
                let then = self.term(*then, want)?;
                return Ok(b.if_else(condition, then, self.term(*otherwise, want)?));
            }
            Form::Switch(switch) => return self.switch(b, switch, want),
            Form::Catch(catch) => return self.catch(b, catch, want),
            Form::Exit(number, operands) => return self.exit(b, term, *number, operands),
            Form::Try(body, exception, handler) => {
                let outer = std::mem::replace(&mut self.is_traced, self.dump.reads_backtraces);
                let body = self.term(*body, want)?;
                self.is_traced = outer;
                let exception = self.bind(exception);
                return Ok(b.try_with(body, exception, self.term(*handler, want)?));
            }
            Form::Constant(constant @ (Constant::Block(..) | Constant::Floats(_))) => {
                self.changeable(b, term, self.constant(b, constant))
            }
            Form::Constant(constant) => self.constant(b, constant),
            Form::Global(unit) => self.import(b, unit),
            Form::Exception(exception) => self.predefined(b, exception.index()),
            Form::Apply(operands, inline) => self.apply(b, operands, *inline)?,
            Form::Send(lookup, operands) => self.send(b, *lookup, operands)?,
            Form::Function(function) => self.function(b, function)?,
            Form::Assign(ident, value) => {
                let binding = self.resolve(*ident, term)?;
                b.assign(binding.var, self.term(*value, binding.repr)?)
            }
            Form::While(condition, body) => {
                let (condition, mut body) = (self.value(*condition)?, self.value(*body)?);
                if self.dump.sets_callbacks {
                    body = b.seq(body, b.host(POLL, [], Layout::INT));
                }
                b.while_loop(condition, body)
            }
            Form::For(for_loop) => self.for_loop(b, for_loop)?,
        };
        Ok(coerce(b, value, Repr::Value, want))
    }

    fn constant(&self, b: &Builder, constant: &Constant) -> Expr {
        match *constant {
            Constant::Int(int) => b.int(int),
            Constant::Number(Boxed::F64, bits) => b.boxed_f64(f64::from_bits(bits as u64)),
            Constant::Number(Boxed::I32, bits) => b.boxed_i32(bits as i32),
            Constant::Number(Boxed::Size, bits) => b.boxed_size(bits),
            Constant::Number(_, bits) => b.boxed_i64(bits),
            Constant::String(ref bytes) => b.bytes(bytes),
            Constant::Floats(ref elements) => b.constant_floats(elements.iter().copied()),
            Constant::Block(tag, ref fields) => {
                let fields = fields.iter().map(|&field| match &self.dump[field].form {
                    Form::Constant(inner) => {
                        descend(|| self.constant(&b.at(self.dump[field].span), inner))
                    }
                    _ => unreachable!("the fields of a constant are constants"),
                });
                b.constant_block(tag, fields.collect::<Vec<_>>())
            }
        }
    }

    fn let_in(&mut self, b: &Builder, bound: &Bindings, body: TermId, want: Repr) -> Result<Expr> {
        let mut prelude = Prelude::default();
        for (binder, value) in bound {
            self.note_binding(binder, *value);
            let outer = self.blocks_are_overwritten;
            self.blocks_are_overwritten |=
                OVERWRITTEN_BLOCKS.contains(&(self.dump.unit, self.dump.name(binder.ident)));
            let value = self.term(*value, self.unboxing.repr(binder))?;
            self.blocks_are_overwritten = outer;
            prelude.bind(self.bind(binder), value);
        }
        Ok(prelude.before(b, self.term(body, want)?))
    }

    fn function(&mut self, b: &Builder, function: &Function<'_>) -> Result<Expr> {
        let mut params: Vec<_> = function.params.iter().map(|param| self.bind(param)).collect();
        let mut prelude = Prelude::default();
        if function.tupled {
            let tuple = b.temporary(Layout::VALUE);
            for (index, param) in (0..).zip(std::mem::replace(&mut params, vec![tuple])) {
                let field = Prim::Field(index, self.tuple_fields());
                prelude.bind(param, b.prim(field, [b.get(tuple)]));
            }
        }
        let outer = std::mem::take(&mut self.is_traced);
        let body = prelude.before(b, self.value(function.body)?);
        self.is_traced = outer;
        let options = FunctionOptions::new().inline(function.inline);
        let options = function.name.into_iter().fold(options, FunctionOptions::name);
        Ok(b.function_with(options.returns(Layout::Value(function.result)), params, body))
    }

    fn apply(&mut self, b: &Builder, operands: &[TermId], inline: Inline) -> Result<Expr> {
        let (prelude, operands) = self.operands(b, operands, |_| Repr::Value)?;
        let options =
            CallOptions::new().inline(if self.is_traced { Inline::Never } else { inline });
        Ok(prelude.before(b, b.apply_with(options, operands[0], operands[1..].iter().copied())))
    }

    fn raise(&mut self, b: &Builder, exception: Expr) -> Expr {
        if !self.is_traced {
            return b.raise(exception);
        }
        b.raise(b.apply(self.predefined(b, Helper::Raise.index()), [exception]))
    }

    fn send(&mut self, b: &Builder, lookup: Lookup, operands: &[TermId]) -> Result<Expr> {
        let (prelude, atoms) = self.atoms(b, operands, |_| Repr::Value)?;
        let table = b.prim(Prim::Field(0, Mutability::Mutable), [atoms[1].get(b)]);
        let place = [table, atoms[0].get(b)];
        let method = match lookup {
            Lookup::Own => b.prim(Prim::Get(Elements::Values, Mutability::Mutable), place),
            Lookup::Public => b.apply(self.predefined(b, Helper::FindMethod.index()), place),
        };
        Ok(prelude.before(b, b.apply(method, atoms[1..].iter().map(|atom| atom.get(b)))))
    }

    fn switch(&mut self, b: &Builder, switch: &Switch, want: Repr) -> Result<Expr> {
        let scrutinee = self.value(switch.scrutinee)?;
        let scrutinee = self.scrutinee(b, scrutinee);
        let mut cases = Vec::with_capacity(switch.cases.len());
        for (pattern, arm) in &switch.cases {
            cases.push(Case::new([pattern.clone()], self.term(*arm, want)?));
        }
        let default = switch.default.map(|default| self.term(default, want)).transpose()?;
        Ok(b.switch(scrutinee, cases, default))
    }

    fn catch(&mut self, b: &Builder, catch: &'d Catch, want: Repr) -> Result<Expr> {
        let label = b.label();
        let outer = self.handlers.insert(catch.number, (label, &catch.params));
        let body = self.term(catch.body, want)?;
        match outer {
            Some(outer) => self.handlers.insert(catch.number, outer),
            None => self.handlers.remove(&catch.number),
        };
        let params: Vec<_> = catch.params.iter().map(|param| self.bind(param)).collect();
        Ok(b.catch(body, [Handler::new(label, params, self.term(catch.handler, want)?)]))
    }

    fn exit(
        &mut self,
        b: &Builder,
        term: TermId,
        number: ExitNumber,
        operands: &[TermId],
    ) -> Result<Expr> {
        let unbound = || Problem::UnboundExit(number.0).at(self.dump[term].span);
        let (label, params) = *self.handlers.get(&number).ok_or_else(unbound)?;
        let reprs: Vec<_> = params.iter().map(|param| self.unboxing.repr(param)).collect();
        let takes = |index: usize| reprs.get(index).copied().unwrap_or(Repr::Value);
        let (prelude, operands) = self.operands(b, operands, takes)?;
        Ok(prelude.before(b, b.exit(label, operands)))
    }

    fn for_loop(&mut self, b: &Builder, for_loop: &For) -> Result<Expr> {
        let (from, to) = (self.value(for_loop.from)?, self.value(for_loop.to)?);
        let counter = self.bind(&for_loop.counter);
        Ok(b.for_loop(counter, from, for_loop.direction, to, self.value(for_loop.body)?))
    }
}

/// Scope and imports.
impl Lowering<'_, '_> {
    /// Declares a variable, which `binder` means until the form at hand is left.
    fn bind(&mut self, binder: &Binder) -> Var {
        let b = self.builder.at(binder.span);
        let (name, repr) = (self.dump.name(binder.ident), self.unboxing.repr(binder));
        let layout = layout(repr, binder.hint);
        let var = if self.dump.is_mutable(binder.ident) {
            b.mutable(name, layout)
        } else if name.starts_with('*') && name.contains(char::is_alphabetic) {
            // The compiler's own, such as `*match*`.
            b.temporary(layout)
        } else {
            b.var(name, layout)
        };
        self.rebind(binder.ident, var, repr);
        var
    }

    fn rebind(&mut self, ident: Ident, var: Var, repr: Repr) {
        let outer = self.scope[ident.index()].replace(Binding { var, repr, used: false });
        self.shadowed.push((ident, outer));
    }

    fn leave_scope(&mut self, outer: usize) {
        for (ident, binding) in self.shadowed.drain(outer..).rev() {
            self.scope[ident.index()] = binding;
        }
    }

    fn resolve(&mut self, ident: Ident, term: TermId) -> Result<Binding> {
        let unbound = || Problem::Unbound(self.dump.name(ident).into()).at(self.dump[term].span);
        let binding = self.scope[ident.index()].as_mut().ok_or_else(unbound)?;
        binding.used = true;
        Ok(*binding)
    }

    fn import(&mut self, b: &Builder, unit: &str) -> Expr {
        let known = self.imports.get_index_of(unit);
        let index = known.unwrap_or_else(|| self.imports.insert_full(unit.into()).0);
        b.import(&self.imports[index])
    }

    /// A field of the unit that stands for OCaml's runtime.
    fn predefined(&mut self, b: &Builder, index: usize) -> Expr {
        b.prim(Prim::Field(index as u32, Mutability::Immutable), [self.import(b, PREDEFINED)])
    }
}

/// `expr`, which gives its result as `from`, made to give it as `to`.
fn coerce(b: &Builder, expr: Expr, from: Repr, to: Repr) -> Expr {
    if from == to {
        return expr;
    }
    let value = match from {
        Repr::Value => expr,
        Repr::Unboxed(boxed) => b.prim(Prim::Box(boxed), [expr]),
    };
    match to {
        Repr::Value => value,
        Repr::Unboxed(boxed) => b.prim(Prim::Unbox(boxed), [value]),
    }
}

fn layout(repr: Repr, hint: Hint) -> Layout {
    match repr {
        Repr::Value => Layout::Value(hint),
        Repr::Unboxed(boxed) => Layout::of_kind(boxed.kind()).expect("a box holds a number"),
    }
}

fn literal(boxed: Boxed, bits: i64) -> Literal {
    match boxed {
        Boxed::F64 => Literal::F64(bits as u64),
        Boxed::I32 => Literal::I32(bits as i32),
        _ => Literal::I64(bits),
    }
}
