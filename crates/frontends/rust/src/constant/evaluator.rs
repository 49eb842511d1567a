//! Runs the body of a constant, and of the functions that it calls.

use midspan::borrows::{Binary, Borrow, Integer, Unary};
use midspan::lambda::Mutability;
use midspan::{Diagnostic, Span, descend};
use rustc_hash::FxHashMap;

use super::Value;
use crate::ids::{FnId, Target, VarId};
use crate::items::{Intrinsic, Items, Origin, Parent};
use crate::solve::{Callee, Mode, Solver};
use crate::tree::{Arm, Body, Expr, Kind, Pattern, Shape, Stmt};
use crate::types::{Head, Holds, MAX_SIZE, Ty};
use crate::{Result, unsupported};

/// The most expressions that one constant may evaluate, and parts of values that it may copy.
const MAX_STEPS: usize = 2_000_000;
const MAX_CALLS: usize = 256;

/// The code behind a function or a constant, which may be a trait's.
pub(super) fn callee(items: &Items, id: FnId, args: &[Ty], span: Span) -> Result<(FnId, Vec<Ty>)> {
    let mut args: Vec<_> = args.iter().map(Ty::erased).collect();
    if args
        .iter()
        .any(|it| it.holds(Holds::Param) || it.holds(Holds::Unknown) || it.size > MAX_SIZE)
    {
        return unsupported("computing a constant whose types are not known here", span);
    }
    let solver = || Solver::new(items, None, Mode::Revealing);
    for arg in args.iter_mut().filter(|arg| arg.holds(Holds::Alias)) {
        *arg = solver()?.normal(arg, span)?;
    }
    if !matches!(items.functions[id].parent, Parent::Trait(_)) {
        return Ok((id, args));
    }
    match solver()?.callee(id, &args, span)? {
        Callee::Function(id, args) => Ok((id, args)),
        Callee::Clone => unsupported("`clone` in a constant", span),
    }
}

/// Why an expression gave no value.
enum Exit {
    Break(Target, Value),
    Continue(Target),
    Return(Value),
    Refused(Diagnostic),
}

impl From<Diagnostic> for Exit {
    fn from(why: Diagnostic) -> Self {
        Self::Refused(why)
    }
}

type Flow<T> = std::result::Result<T, Exit>;

pub(super) struct Evaluator<'a, 's> {
    items: &'a Items<'s>,
    /// The innermost place in the user's file, since the library has no spans.
    span: Span,
    steps: usize,
    calls: usize,
    frame: Frame,
}

#[derive(Default)]
struct Frame {
    args: Vec<Ty>,
    vars: FxHashMap<VarId, Value>,
}

/// A variable or a temporary, and the fields and elements on the way into it.
struct Place {
    root: Root,
    path: Vec<usize>,
}

enum Root {
    Var(VarId),
    Temporary(Value),
}

impl<'a, 's> Evaluator<'a, 's> {
    pub(super) fn new(items: &'a Items<'s>, span: Span) -> Self {
        Self { items, span, steps: 0, calls: 0, frame: Frame::default() }
    }

    pub(super) fn run(mut self, body: &Body, args: &[Ty]) -> Result<Value> {
        match self.enter(body, args.to_vec(), Vec::new()) {
            Ok(value) => Ok(value),
            Err(Exit::Refused(why)) => Err(why),
            Err(_) => unsupported("a jump out of a constant", self.span),
        }
    }

    fn beyond<T>(&self, what: &str) -> Flow<T> {
        Ok(unsupported(format!("{what} in a constant that a type or a pattern needs"), self.span)?)
    }

    fn fail<T>(&self, how: &str) -> Flow<T> {
        Err(Diagnostic::new(format!("this constant {how}"), self.span).into())
    }

    fn spend(&mut self, steps: usize) -> Flow<()> {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > MAX_STEPS { self.beyond("so much work") } else { Ok(()) }
    }

    fn enter(&mut self, body: &Body, args: Vec<Ty>, values: Vec<Value>) -> Flow<Value> {
        if self.calls == MAX_CALLS {
            return self.beyond("such deep recursion");
        }
        self.calls += 1;
        let outer = std::mem::replace(&mut self.frame, Frame { args, vars: FxHashMap::default() });
        for (param, value) in body.code.params.iter().zip(&values) {
            self.matches(param, value)?;
        }
        let result = self.value(&body.code.expr);
        (self.frame, self.calls) = (outer, self.calls - 1);
        match result {
            Err(Exit::Return(value)) => Ok(value),
            other => other,
        }
    }

    fn value(&mut self, expr: &Expr) -> Flow<Value> {
        let outer = self.span;
        if expr.span != Span::NONE {
            self.span = expr.span;
        }
        let value = self.spend(1).and_then(|()| descend(|| self.compute(expr)));
        self.span = outer;
        value
    }

    fn scalar(&mut self, expr: &Expr) -> Flow<i128> {
        match self.value(expr)? {
            Value::Scalar(value) => Ok(value),
            _ => self.beyond("this operand"),
        }
    }

    fn compute(&mut self, expr: &Expr) -> Flow<Value> {
        Ok(match &*expr.kind {
            Kind::Scalar(value) => Value::Scalar(*value),
            Kind::Bytes(bytes) => Value::Bytes(bytes.clone()),
            Kind::Generic(param) => Value::Scalar(self.number(param)?),
            Kind::Constant(id, args) => {
                let value = super::value(self.items, *id, &self.substituted(args), self.span)?;
                self.spend(value.size())?;
                value
            }
            Kind::Var(_) | Kind::Field(..) | Kind::Deref(_) | Kind::Index(..) => self.read(expr)?,
            Kind::Borrow(Borrow::Shared, inner)
            | Kind::Annotated(inner, _)
            | Kind::Extended(inner)
            | Kind::Unsize(inner)
            | Kind::Absurd(inner) => self.value(inner)?,
            Kind::Aggregate(variant, fields, base) => self.aggregate(*variant, fields, base)?,
            Kind::Repeat(element) => {
                let (element, count) = (self.value(element)?, self.number(&expr.ty.args[1])?);
                let count = usize::try_from(count).unwrap_or(usize::MAX);
                self.spend(element.size().saturating_mul(count))?;
                Value::Aggregate(0, vec![element; count])
            }
            Kind::Call(id, args, operands) => self.call(*id, args, operands)?,
            Kind::Unary(op, operand) => Value::Scalar(self.unary(*op, operand)?),
            Kind::Binary(op, left, right) => {
                let operands = (self.scalar(left)?, self.scalar(right)?);
                self.binary(*op, &left.ty, operands)?
            }
            Kind::Cast(operand) => Value::Scalar(self.cast(operand, &expr.ty)?),
            Kind::Assign(place, value) => {
                let value = self.value(value)?;
                self.write(place, |_, _| Ok(value))?
            }
            Kind::Update(op, place, right) => {
                let right = self.scalar(right)?;
                self.write(place, |this, old| match old {
                    Value::Scalar(left) => this.binary(*op, &place.ty, (left, right)),
                    _ => this.beyond("this operand"),
                })?
            }
            Kind::Panic(_) => return self.fail("panics"),
            _ => self.control(expr)?,
        })
    }

    fn control(&mut self, expr: &Expr) -> Flow<Value> {
        match &*expr.kind {
            Kind::Block(label, statements, tail, _) => match self.block(statements, tail) {
                Err(Exit::Break(target, value)) if Some(target) == *label => Ok(value),
                other => other,
            },
            Kind::If(test, then, other) => {
                let branch = if self.scalar(test)? == 1 { then } else { other };
                self.value(branch)
            }
            Kind::Match(subject, arms) => match self.choose(subject, arms)? {
                Some(body) => self.value(body),
                None => self.beyond("this match"),
            },
            Kind::IfLet(subject, arm, other) => {
                let body = self.choose(subject, std::slice::from_ref(arm))?;
                self.value(body.unwrap_or(other))
            }
            Kind::Loop(own, body) => loop {
                match self.value(body) {
                    Ok(_) => {}
                    Err(Exit::Continue(target)) if target == *own => {}
                    Err(Exit::Break(target, value)) if target == *own => return Ok(value),
                    Err(exit) => return Err(exit),
                }
            },
            Kind::Break(target, value) => Err(Exit::Break(*target, self.or_unit(value)?)),
            Kind::Continue(target) => Err(Exit::Continue(*target)),
            Kind::Return(value) => Err(Exit::Return(self.value(value)?)),
            _ => self.beyond("this expression"),
        }
    }

    fn or_unit(&mut self, expr: &Option<Expr>) -> Flow<Value> {
        expr.as_ref().map_or(Ok(Value::UNIT), |expr| self.value(expr))
    }

    fn block(&mut self, statements: &[Stmt], tail: &Option<Expr>) -> Flow<Value> {
        for statement in statements {
            match statement {
                Stmt::Expr(expr) => drop(self.value(expr)?),
                Stmt::Let(it) => {
                    let Some(value) = &it.value else { continue };
                    let value = self.value(value)?;
                    if !self.matches(&it.pattern, &value)? {
                        self.or_unit(&it.otherwise)?;
                    }
                }
            }
        }
        self.or_unit(tail)
    }

    /// The body of the first arm that takes the subject.
    fn choose<'t>(&mut self, subject: &Expr, arms: &'t [Arm]) -> Flow<Option<&'t Expr>> {
        let value = self.value(subject)?;
        for Arm { pattern, guard, body } in arms {
            if self.matches(pattern, &value)?
                && guard.as_ref().map_or(Ok(1), |guard| self.scalar(guard))? == 1
            {
                return Ok(Some(body));
            }
        }
        Ok(None)
    }

    /// Binds the pattern's variables as far as it matches.
    fn matches(&mut self, pattern: &Pattern, value: &Value) -> Flow<bool> {
        self.spend(1)?;
        descend(|| match (&pattern.shape, value) {
            (Shape::Any, _) => Ok(true),
            (Shape::Bind(var, None | Some(Mutability::Immutable), inner), _) => {
                self.spend(value.size())?;
                self.frame.vars.insert(*var, value.clone());
                self.all_match(inner.iter().map(|inner| (&**inner, value)))
            }
            (Shape::Deref(inner), _) => self.matches(inner, value),
            (Shape::Range(range), Value::Scalar(value)) => Ok(range.contains(value)),
            (Shape::Variant(wanted, fields), Value::Aggregate(variant, parts)) => {
                let pairs = fields.iter().map(|(index, field)| (field, &parts[*index as usize]));
                Ok(wanted == variant && self.all_match(pairs)?)
            }
            (Shape::Elements(..), Value::Bytes(bytes)) => {
                self.spend(bytes.len())?;
                let parts = bytes.iter().map(|&byte| Value::Scalar(byte.into()));
                self.matches(pattern, &Value::Aggregate(0, parts.collect()))
            }
            (Shape::Elements(first, rest, last), Value::Aggregate(_, parts)) => {
                let Some(spare) = parts.len().checked_sub(first.len() + last.len()) else {
                    return Ok(false);
                };
                let (middle, back) = parts[first.len()..].split_at(spare);
                self.spend(value.size())?;
                let middle = Value::Aggregate(0, middle.to_vec());
                let pairs = first.iter().zip(parts).chain(last.iter().zip(back));
                let pairs = pairs.chain(rest.iter().map(|rest| (&**rest, &middle)));
                Ok((rest.is_some() || spare == 0) && self.all_match(pairs)?)
            }
            (Shape::Or(cases), _) => {
                cases.iter().try_fold(false, |found, case| Ok(found || self.matches(case, value)?))
            }
            _ => self.beyond("this pattern"),
        })
    }

    fn all_match<'t>(
        &mut self,
        mut pairs: impl Iterator<Item = (&'t Pattern, &'t Value)>,
    ) -> Flow<bool> {
        pairs.try_fold(true, |all, (pattern, value)| Ok(all && self.matches(pattern, value)?))
    }

    fn place(&mut self, expr: &Expr) -> Flow<Place> {
        let (mut place, index) = match &*expr.kind {
            Kind::Var(var) => return Ok(Place { root: Root::Var(*var), path: Vec::new() }),
            Kind::Deref(inner) => return descend(|| self.place(inner)),
            Kind::Field(inner, index) => (descend(|| self.place(inner))?, (*index).into()),
            Kind::Index(inner, index) => (descend(|| self.place(inner))?, self.scalar(index)?),
            _ => return Ok(Place { root: Root::Temporary(self.value(expr)?), path: Vec::new() }),
        };
        place.path.push(usize::try_from(index).unwrap_or(usize::MAX));
        Ok(place)
    }

    fn read(&mut self, expr: &Expr) -> Flow<Value> {
        let Place { root, path } = self.place(expr)?;
        let mut value = match &root {
            Root::Temporary(value) => value,
            Root::Var(var) => match self.frame.vars.get(var) {
                Some(value) => value,
                None => return self.fail("reads a variable that has no value"),
            },
        };
        for index in path {
            value = match value {
                Value::Aggregate(_, parts) if index < parts.len() => &parts[index],
                Value::Bytes(bytes) if index < bytes.len() => {
                    return Ok(Value::Scalar(bytes[index].into()));
                }
                _ => return self.fail("indexes out of bounds"),
            };
        }
        let value = value.clone();
        self.spend(value.size()).map(|()| value)
    }

    /// Replaces what is at a place with what `change` makes of it.
    fn write(
        &mut self,
        expr: &Expr,
        change: impl FnOnce(&Self, Value) -> Flow<Value>,
    ) -> Flow<Value> {
        let Place { root: Root::Var(var), path } = self.place(expr)? else {
            return self.beyond("an assignment to a temporary");
        };
        let mut whole = self.frame.vars.remove(&var).unwrap_or(Value::UNIT);
        let mut part = &mut whole;
        for index in path {
            let Value::Aggregate(_, parts) = part else { return self.beyond("this assignment") };
            let Some(inner) = parts.get_mut(index) else {
                return self.fail("indexes out of bounds");
            };
            part = inner;
        }
        *part = change(self, std::mem::replace(part, Value::UNIT))?;
        self.frame.vars.insert(var, whole);
        Ok(Value::UNIT)
    }

    fn aggregate(
        &mut self,
        variant: u32,
        fields: &[(u32, Expr)],
        base: &Option<Expr>,
    ) -> Flow<Value> {
        let given = fields.iter().map(|(index, field)| Ok((*index as usize, self.value(field)?)));
        let given = given.collect::<Flow<Vec<_>>>()?;
        let Value::Aggregate(_, mut parts) = self.or_unit(base)? else {
            return self.beyond("this base");
        };
        parts.resize(parts.len().max(given.len()), Value::UNIT);
        for (index, value) in given {
            parts[index] = value;
        }
        Ok(Value::Aggregate(variant, parts))
    }

    fn substituted(&self, types: &[Ty]) -> Vec<Ty> {
        types.iter().map(|ty| ty.substitute(&self.frame.args)).collect()
    }

    fn number(&self, constant: &Ty) -> Flow<i128> {
        match constant.substitute(&self.frame.args).head {
            Head::Const(value) => Ok(value),
            _ => self.beyond("a generic parameter"),
        }
    }

    /// The integers that hold a scalar type's values.
    fn integer(&self, ty: &Ty) -> Flow<Integer> {
        match ty.substitute(&self.frame.args).head {
            Head::Int(integer) => Ok(integer),
            Head::Bool | Head::Char => Ok(Integer::U32),
            _ => self.beyond("an operand of this type"),
        }
    }

    fn unary(&mut self, op: Unary, operand: &Expr) -> Flow<i128> {
        let (value, integer) = (self.scalar(operand)?, self.integer(&operand.ty)?);
        match op {
            Unary::Neg if integer.wrap(-value) == -value => Ok(-value),
            Unary::Neg => self.fail("overflows, or divides by zero"),
            _ if operand.ty.head == Head::Bool => Ok(1 - value),
            _ => Ok(integer.wrap(!value)),
        }
    }

    fn binary(&self, op: Binary, ty: &Ty, (left, right): (i128, i128)) -> Flow<Value> {
        match op.apply(self.integer(ty)?, left, right) {
            Some(value) => Ok(Value::Scalar(value)),
            None => self.fail("overflows, or divides by zero"),
        }
    }

    fn cast(&mut self, operand: &Expr, to: &Ty) -> Flow<i128> {
        let value = match (self.value(operand)?, operand.ty.head) {
            (Value::Scalar(value), _) => value,
            (Value::Aggregate(variant, _), Head::Adt(id)) => {
                self.items.discriminants(id)?[variant as usize]
            }
            _ => return self.beyond("this cast"),
        };
        Ok(self.integer(to)?.wrap(value))
    }

    fn call(&mut self, id: FnId, args: &[Ty], operands: &[Expr]) -> Flow<Value> {
        let values = operands.iter().map(|it| self.value(it)).collect::<Flow<Vec<_>>>()?;
        let (id, args) = callee(self.items, id, &self.substituted(args), self.span)?;
        let function = &self.items.functions[id];
        if let Some(intrinsic) = function.intrinsic {
            return self.intrinsic(intrinsic, &args, &values);
        }
        // The library does not say which of its functions are `const`.
        if function.site.origin != Origin::Library && !function.is_const_fn() {
            return self.fail(&format!("calls `{}`, which is not `const`", function.name));
        }
        let body = self.items.body(id)?;
        self.enter(&body, args, values)
    }

    fn intrinsic(&self, intrinsic: Intrinsic, args: &[Ty], values: &[Value]) -> Flow<Value> {
        let wrapping = |op, left: &i128, right: &i128| self.binary(op, &args[0], (*left, *right));
        Ok(Value::Scalar(match (intrinsic, values) {
            (Intrinsic::Least, _) => self.integer(&args[0])?.least(),
            (Intrinsic::Greatest, _) => self.integer(&args[0])?.greatest(),
            (Intrinsic::Bits, _) => self.integer(&args[0])?.bits().into(),
            (Intrinsic::Length, [Value::Bytes(bytes)]) => bytes.len() as i128,
            (Intrinsic::Length, [Value::Aggregate(_, parts)]) => parts.len() as i128,
            (Intrinsic::Discriminant, [Value::Aggregate(variant, _)]) => (*variant).into(),
            (Intrinsic::Transmute, [value]) => return Ok(value.clone()),
            (Intrinsic::Panic, _) => return self.fail("panics"),
            (Intrinsic::WrappingAdd, [Value::Scalar(left), Value::Scalar(right)]) => {
                return wrapping(Binary::WrappingAdd, left, right);
            }
            (Intrinsic::WrappingSub, [Value::Scalar(left), Value::Scalar(right)]) => {
                return wrapping(Binary::WrappingSub, left, right);
            }
            (Intrinsic::WrappingMul, [Value::Scalar(left), Value::Scalar(right)]) => {
                return wrapping(Binary::WrappingMul, left, right);
            }
            _ => return self.beyond("this call"),
        }))
    }
}
