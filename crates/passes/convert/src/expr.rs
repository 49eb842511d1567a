//! Destinations, the dispatch on forms, and the forms that need no module of their own.

use midspan_base::{Keys, Literal, Mutability, Prim, descend};
use midspan_env::{Extent, Meaning, Target, Value};
use midspan_flambda::{Op, Simple, Simples, Static, Terminator};
use midspan_lambda::{Data, Expr, Form, Place, Var};
use smallvec::SmallVec;

use crate::Converter;
use crate::emit::{VALUE, unnamed};

/// What to do with the result of an expression. Only with the first two variants does control
/// continue after the expression.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dest {
    /// It is used by what follows.
    Value,
    /// It is dropped.
    Effect,
    /// The function returns it.
    Return,
    /// It is sent to a target.
    Send(Target),
    /// It is dropped, and control goes to a target.
    Goto(Target),
    /// Control goes to the second target if it is 0, and otherwise to the first.
    Test(Target, Target),
}

/// Indices into nested products, the outermost first.
type Path = SmallVec<[u32; 4]>;

impl Converter<'_> {
    /// Converts the body of the current function.
    pub(crate) fn body(&mut self, body: Expr) {
        self.step(body).and_then(|()| self.expr(body, Dest::Return));
        if let Some(value) = self.arrive(self.frame.exit) {
            self.deliver(value, Dest::Return);
        }
        self.complete_deferred();
        self.function().region = self.env.my_region();
    }

    pub(crate) fn expr(&mut self, mut expr: Expr, dest: Dest) -> Option<Value> {
        descend(|| {
            loop {
                expr = match self.unit[expr].form {
                    Form::Let(var, value, rest) => self.bind_expr(var, value).map(|()| rest),
                    Form::LetRec(ref bindings, rest) => self.let_rec(bindings).map(|()| rest),
                    Form::Seq(first, rest) => self.expr(first, Dest::Effect).map(|_| rest),
                    Form::Exclave(rest) => self.close_region().map(|()| rest),
                    _ => return self.form(expr, dest),
                }?;
            }
        })
    }

    /// Evaluates an expression of one word.
    pub(crate) fn word(&mut self, expr: Expr) -> Option<Simple> {
        let value = match self.unit[expr].form {
            Form::Literal(literal) => return Some(Simple::Literal(literal)),
            Form::Var(var) => self.variable(var, &[], expr),
            _ => self.expr(expr, Dest::Value),
        };
        self.checked(value?.word())
    }

    /// Evaluates expressions from left to right, into a product.
    pub(crate) fn product(&mut self, exprs: &[Expr]) -> Option<Value> {
        let parts = exprs.iter().map(|&expr| self.expr(expr, Dest::Value));
        parts.collect::<Option<_>>().map(Value::Product)
    }

    fn form(&mut self, expr: Expr, dest: Dest) -> Option<Value> {
        let dropped = matches!(dest, Dest::Effect | Dest::Goto(_));
        let value = match self.unit[expr].form {
            Form::Var(_) | Form::Data(_) | Form::Function(_) | Form::Lazy(..) if dropped => {
                Value::UNIT
            }
            Form::Var(var) => self.variable(var, &[], expr)?,
            Form::Project(..) => self.projection(expr)?,
            Form::Literal(_) | Form::Data(_) => Value::Word(self.constant(expr)),
            Form::Import(ref unit) => {
                let (unit, origin) = (self.program.name(unit), self.origin(expr));
                let cell = self.program.export(unit);
                Value::Word(self.emit(Op::Load(cell), &[], VALUE, origin).into())
            }
            Form::Assign(var, value) => self.assign(var, value)?,
            Form::Function(_) => Value::Word(self.closure(expr)),
            Form::Lazy(_, timing) => {
                let closure = self.closure(expr);
                Value::Word(self.thunk(closure, timing, expr))
            }
            Form::Product(ref parts) => self.product(parts)?,
            Form::Prim(prim, ref args, place) => return self.prim(expr, prim, args, place, dest),
            Form::Apply(ref apply) => return self.apply(expr, apply, dest),
            Form::Host(ref callee, ref args, ref result) => {
                return self.host(expr, callee, args, result, dest);
            }
            Form::Force(thunk) => return self.force(expr, thunk, dest),
            Form::Effect(op, ref args) => return self.effect(expr, op, args, dest),
            Form::While(condition, body) => self.while_loop(condition, body)?,
            Form::For { var, from, to, direction, body } => {
                self.for_loop(expr, var, [from, to], direction, body)?
            }
            _ => return self.with_join(dest, |this, dest| this.control(expr, dest)),
        };
        self.deliver(value, dest)
    }

    /// Converts a form whose paths all end at `dest`, or elsewhere.
    fn control(&mut self, expr: Expr, dest: Dest) -> Option<()> {
        match self.unit[expr].form {
            Form::If(condition, then, otherwise) => {
                let [yes, no] = self.test(condition);
                for (target, branch) in [(yes, then), (no, otherwise)] {
                    self.arrive(target).and_then(|_| self.expr(branch, dest));
                }
            }
            Form::Switch(ref switch) => self.switch(expr, switch, dest)?,
            Form::Catch { body, ref handlers, recursive } => {
                self.catch(body, handlers, recursive, dest)?;
            }
            Form::Exit(label, ref args) => {
                let (args, target) = (self.product(args)?, self.env.exit_target(label));
                let target = self.checked(target)?;
                self.send(target, args);
            }
            Form::Try(body, exception, handler) => self.try_with(body, exception, handler, dest)?,
            Form::Raise(exception) => {
                let (exception, origin) = (self.word(exception)?, self.origin(expr));
                self.raise(exception, origin);
            }
            Form::Region(body) => self.region(expr, body, dest)?,
            Form::Invalid(ref message) => {
                let (message, origin) = (self.program.name(message), self.origin(expr));
                self.terminate(Terminator::Invalid(Some(message), origin));
            }
            _ => unreachable!("`expr` and `form` convert every other form"),
        }
        Some(())
    }

    /// Calls `paths` with a destination that ends each path, creating a join if `dest` is not such
    /// a destination already. Nested branches therefore share one join.
    fn with_join(
        &mut self,
        dest: Dest,
        paths: impl FnOnce(&mut Self, Dest) -> Option<()>,
    ) -> Option<Value> {
        let join = matches!(dest, Dest::Value | Dest::Effect).then(|| self.env.target());
        let ending = if dest == Dest::Value { Dest::Send } else { Dest::Goto };
        paths(self, join.map_or(dest, ending));
        let last_path = self.env.point();
        let value = self.arrive(join?)?;
        self.env.settle(join?, last_path);
        Some(value)
    }

    /// Converts a condition, and gives the targets of its true and its false paths.
    pub(crate) fn test(&mut self, condition: Expr) -> [Target; 2] {
        let [yes, no] = [self.env.target(), self.env.target()];
        self.expr(condition, Dest::Test(yes, no));
        [yes, no]
    }

    /// Whether a result for `dest` is the function's, with nothing left to do after it.
    pub(crate) fn is_tail(&self, dest: Dest) -> bool {
        dest == Dest::Return && self.env.point().extent() == Extent::EMPTY
    }

    pub(crate) fn deliver(&mut self, value: Value, dest: Dest) -> Option<Value> {
        match dest {
            Dest::Value | Dest::Effect => return Some(value),
            Dest::Return if self.is_tail(dest) => {
                self.terminate(Terminator::Return(value.words()));
            }
            Dest::Return => self.send(self.frame.exit, value),
            Dest::Send(target) => self.send(target, value),
            Dest::Goto(target) => self.send(target, Value::UNIT),
            Dest::Test(yes, no) => match self.checked(value.word())? {
                Simple::UNIT => self.send(no, Value::UNIT),
                Simple::Literal(_) | Simple::Symbol(_) => self.send(yes, Value::UNIT),
                condition => {
                    for (port, target) in self.fork(condition).into_iter().zip([yes, no]) {
                        self.frame.cursor = port;
                        self.send(target, Value::UNIT);
                    }
                }
            },
        }
        None
    }

    fn bind_expr(&mut self, var: Var, value: Expr) -> Option<()> {
        let (base, path) = self.path(value);
        if let (&Form::Var(original), Mutability::Immutable) =
            (&self.unit[base].form, self.unit[var].mutability)
            && !self.survey.is_in_frame(original)
        {
            // An alias reads nothing, so a closure captures it and its original in one slot.
            let meaning = self.env.lookup(original, &path);
            let bound = meaning.and_then(|meaning| self.env.bind_meaning(var, meaning));
            return self.checked(bound);
        }
        let value = self.expr(value, Dest::Value)?;
        self.bind(var, value)
    }

    fn assign(&mut self, var: Var, value: Expr) -> Option<Value> {
        let value = self.expr(value, Dest::Value)?;
        self.christen(var, &value);
        if self.survey.is_in_frame(var) {
            self.write_frame(var, &value);
            return Some(Value::UNIT);
        }
        let assigned = self.env.assign(var, &value);
        self.checked(assigned).map(|()| Value::UNIT)
    }

    /// Takes the projections off an expression.
    fn path(&self, mut expr: Expr) -> (Expr, Path) {
        let mut path = Path::new();
        while let Form::Project(product, index) = self.unit[expr].form {
            path.insert(0, index);
            expr = product;
        }
        (expr, path)
    }

    /// Evaluates a projection. Of a variable, only the wanted component is read.
    fn projection(&mut self, expr: Expr) -> Option<Value> {
        let (base, path) = self.path(expr);
        let Form::Var(var) = self.unit[base].form else {
            let product = self.expr(base, Dest::Value)?;
            return self.checked(product.project(&path).cloned());
        };
        self.variable(var, &path, expr)
    }

    fn variable(&mut self, var: Var, path: &[u32], expr: Expr) -> Option<Value> {
        if self.survey.is_in_frame(var) {
            return self.read_frame(var, path);
        }
        Some(match self.checked(self.env.lookup(var, path))? {
            Meaning::Value(depth, value) if depth == self.env.depth() => value,
            outer => self.fetch(outer, expr),
        })
    }

    fn prim(
        &mut self,
        expr: Expr,
        prim: Prim,
        args: &[Expr],
        place: Place,
        dest: Dest,
    ) -> Option<Value> {
        if let (Prim::Same, &[a, b], Dest::Test(yes, no)) = (prim, args, dest) {
            let is_zero = |expr: Expr| matches!(self.unit[expr].form, Form::Literal(Literal::UNIT));
            if is_zero(a) || is_zero(b) {
                return self.expr(if is_zero(a) { b } else { a }, Dest::Test(no, yes));
            }
        }
        let mut words = Simples::with_capacity(args.len());
        for &arg in args {
            words.push(self.word(arg)?);
        }
        let (region, origin, (kind, hint)) =
            (self.region_for(place), self.origin(expr), prim.result());
        let result = self.emit_in(region, Op::Prim(prim), words, unnamed(kind, hint), origin);
        self.deliver(Value::Word(result.into()), dest)
    }

    fn constant(&mut self, expr: Expr) -> Simple {
        let data = match &self.unit[expr].form {
            Form::Literal(literal) => return Simple::Literal(*literal),
            Form::Data(Data::Bytes(bytes)) => Static::Bytes(bytes.clone()),
            Form::Data(Data::Keys(keys)) => {
                Static::Bytes(Keys::encode(keys.iter().map(|&it| it.into())).into())
            }
            Form::Data(Data::Boxed(boxed, bits)) => Static::Boxed(*boxed, *bits),
            Form::Data(Data::Floats(all)) => {
                Static::Floats(all.iter().map(|number| number.to_bits()).collect())
            }
            Form::Data(Data::Block(tag, fields)) => {
                let fields = descend(|| fields.iter().map(|&field| self.constant(field)).collect());
                Static::Block(*tag, fields)
            }
            _ => unreachable!("the checker lets only constants into a constant block"),
        };
        Simple::Symbol(self.program.statics.alloc(data))
    }
}
