//! Checks every rewrite of primitives on numbers against the evaluator's arithmetic.
//!
//! The test knows no rule. Its table holds small expressions over all such primitives: each alone,
//! each inside each other, and tests and divisions under a guard. They are optimised, run on
//! boundary values, and compared with `Prim::fold`. So a new rule or primitive needs no new case.

use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;

use midspan::host::{Effects, Hosts};
use midspan::{Compiler, Options, Runtime, Sources, lambda};
use midspan_base::text::write_literal;
use midspan_base::{Comparison, IntOp, IntType, Kind, Literal, NumType, Prim};

/// How many expressions share one function.
const BATCH: usize = 50;

#[derive(Clone, PartialEq)]
enum Expr {
    X,
    Y,
    Constant(Literal),
    Prim(Prim, Rc<[Expr]>),
    If(Rc<[Expr; 3]>),
}

impl Expr {
    /// The application of `prim`. If that is undefined on a zero, it gives 0 there instead.
    fn prim(prim: Prim, args: &[Self]) -> Self {
        let applied = Self::Prim(prim, args.into());
        let ty = type_of(prim.result().0);
        match args {
            [_, divisor] if prim.fold(&operands(prim, 0)).is_none() => {
                let zero = Self::Constant(Literal::from_bits(ty, 0));
                let test = Prim::Compare(ty, Comparison::Ne);
                let is_defined = Self::Prim(test, [divisor.clone(), zero.clone()].into());
                Self::If([is_defined, applied, zero].into())
            }
            _ => applied,
        }
    }

    fn value(&self, inputs: [Literal; 2]) -> Literal {
        match self {
            Self::X => inputs[0],
            Self::Y => inputs[1],
            Self::Constant(constant) => *constant,
            Self::Prim(prim, args) => {
                let both = [&args[0], &args[args.len() - 1]].map(|arg| arg.value(inputs));
                prim.fold(&both[..args.len()]).unwrap()
            }
            Self::If(parts) => {
                parts[if parts[0].value(inputs) == Literal::UNIT { 2 } else { 1 }].value(inputs)
            }
        }
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::X => f.write_str("x"),
            Self::Y => f.write_str("y"),
            Self::Constant(constant) => write_literal(f, *constant),
            Self::Prim(prim, args) => {
                write!(f, "({prim}")?;
                args.iter().try_for_each(|arg| write!(f, " {arg}"))?;
                f.write_str(")")
            }
            Self::If(parts) => write!(f, "(if {} {} {})", parts[0], parts[1], parts[2]),
        }
    }
}

fn type_of(kind: Kind) -> NumType {
    *NumType::ALL.iter().find(|ty| ty.kind() == kind).unwrap()
}

fn operand_types(prim: Prim) -> Vec<NumType> {
    (0..prim.arity().unwrap_or(0)).filter_map(|at| prim.operand(at)).map(type_of).collect()
}

fn operands(prim: Prim, bits: i64) -> Vec<Literal> {
    operand_types(prim).into_iter().map(|ty| Literal::from_bits(ty, bits)).collect()
}

/// The primitives that compute a number from numbers.
fn primitives() -> Vec<Prim> {
    Prim::all().into_iter().filter(|&prim| prim.fold(&operands(prim, 1)).is_some()).collect()
}

/// The boundary values of a type, with the three that matter most in front.
fn boundaries(ty: NumType) -> Vec<Literal> {
    let Some(int) = ty.as_int() else {
        let (infinity, huge) = (f64::INFINITY, 9.3e18);
        let all = [0.0, 1.0, f64::NAN, -0.0, -1.0, 2.0, 0.1, huge, f64::MAX, infinity, -infinity];
        return all.map(Literal::float).into();
    };
    let (max, width) = (i64::MAX >> (64 - int.bits()), i64::from(int.bits()));
    let all = [0, 1, max, -1, !max, 2, 4, -5, width - 1, width, 64, max - 1, !max + 1];
    all.map(|number| Literal::integer(int, number)).into()
}

/// The table of expressions whose variables have one type.
struct Table {
    ty: NumType,
    rows: Vec<Expr>,
}

impl Table {
    /// The first `count` boundary values of `ty`, and the variables if they have that type.
    fn leaves(&self, ty: NumType, count: usize) -> Vec<Expr> {
        let variables = [Expr::X, Expr::Y].into_iter().filter(|_| ty == self.ty);
        boundaries(ty).into_iter().take(count).map(Expr::Constant).chain(variables).collect()
    }

    /// Each primitive that can take `operand`, with that in each place and a leaf in the other.
    fn around(&self, operand: &Expr, ty: NumType, count: usize) -> Vec<(Expr, NumType)> {
        thread_local!(static ALL: Vec<Prim> = primitives());
        let mut found = Vec::new();
        for prim in ALL.with(Vec::clone) {
            let types = operand_types(prim);
            for at in (0..types.len()).filter(|&at| types[at] == ty) {
                let others = match types[..] {
                    [_, _] => self.leaves(types[1 - at], count),
                    _ => vec![operand.clone()],
                };
                for other in others {
                    let mut args = vec![other; types.len()];
                    args[at] = operand.clone();
                    found.push((Expr::prim(prim, &args), type_of(prim.result().0)));
                }
            }
        }
        found
    }

    fn new(ty: NumType) -> Self {
        let mut this = Self { ty, rows: Vec::new() };
        for leaf in this.leaves(ty, usize::MAX) {
            this.rows.extend(this.around(&leaf, ty, usize::MAX).into_iter().map(|(it, _)| it));
        }
        for (inner, ty) in this.around(&Expr::X, ty, 3) {
            this.rows.extend(this.around(&inner, ty, 3).into_iter().map(|(it, _)| it));
        }
        this
    }

    /// Tests and divisions of terms in `x`, in both branches of a test of `x`.
    fn guarded() -> Self {
        let mut this = Self { ty: NumType::Int, rows: Vec::new() };
        let (leaves, int) = (this.leaves(NumType::Int, 4), |n| Expr::Constant(Literal::Int(n)));
        let arithmetic = |op, a: &Expr, b: &Expr| {
            Expr::prim(Prim::Int(IntType::Int, op), &[a.clone(), b.clone()])
        };
        let tests = |term: &Expr| {
            let each = [Comparison::Lt, Comparison::Ge, Comparison::Eq, Comparison::ULt];
            let prims = each.map(|it| Prim::Compare(NumType::Int, it)).into_iter();
            let with = |prim| leaves.iter().map(move |it| (prim, it.clone()));
            Vec::from_iter(prims.flat_map(with).map(|(p, it)| Expr::prim(p, &[term.clone(), it])))
        };
        let mut terms = vec![Expr::X];
        for &op in IntOp::ALL {
            terms.extend([int(1), int(4), Expr::Y].iter().map(|it| arithmetic(op, &Expr::X, it)));
            terms.push(arithmetic(op, &Expr::Y, &Expr::X));
        }
        for term in &terms {
            let branches = tests(term).into_iter().map(|it| Expr::If([it, int(7), int(9)].into()));
            let divisions = [IntOp::Div, IntOp::Rem].map(|op| arithmetic(op, term, &int(4)));
            for body in branches.chain(divisions) {
                let under = |guard| Expr::If([guard, body.clone(), body.clone()].into());
                this.rows.extend(tests(&Expr::X).into_iter().map(under));
            }
        }
        this
    }

    /// Every boundary value for `x`, each with itself and two others for `y`.
    fn inputs(&self) -> Vec<[Literal; 2]> {
        let all = boundaries(self.ty);
        let with = |at: usize| [0, 1, 3].map(|step| [all[at], all[(at + step) % all.len()]]);
        (0..all.len()).flat_map(with).collect()
    }

    /// What the optimised code computes for each input, and for each of `rows` in turn.
    fn run(&self, rows: &[Expr]) -> Vec<Literal> {
        let (inputs, kind) = (self.inputs(), self.ty.kind());
        let layout = if self.ty == NumType::Int { "int".to_owned() } else { kind.to_string() };
        let note = |row: &Expr| format!("(host {} {row})", row.value(inputs[0]).num_type());
        let notes: String = rows.iter().map(note).collect();
        let pairs = inputs.iter().map(|input| input.map(Expr::Constant));
        let calls: String = pairs.map(|[x, y]| format!("(apply f {x} {y})")).collect();
        let function = format!("(opaque.value (fn ((x {layout}) (y {layout})) {notes}))");
        let mut sources = Sources::new();
        let file = sources.add("rows.lam", format!("(unit main (let ((f {function})) {calls}))"));
        let mut compiler = Compiler::new(Options::new());
        compiler.add(&lambda::parse(&sources, file).unwrap()).unwrap();

        let (mut hosts, found) = (Hosts::new(), Rc::new(RefCell::new(Vec::new())));
        for &ty in NumType::ALL {
            let found = Rc::clone(&found);
            let push = move |it: Literal| found.borrow_mut().push(it);
            match ty.as_int() {
                Some(int) => hosts.leaf(ty.name(), Effects::Writes, move |number: i64| {
                    push(Literal::integer(int, number))
                }),
                None => {
                    hosts.leaf(ty.name(), Effects::Writes, move |it: f64| push(Literal::float(it)))
                }
            };
        }
        Runtime::new(hosts).run(&compiler.compile().unwrap()).unwrap();
        found.take()
    }

    fn check(&self) {
        assert!(self.rows.len() > 10_000, "only {} rows", self.rows.len());
        let inputs = self.inputs();
        for rows in self.rows.chunks(BATCH) {
            let found = self.run(rows);
            assert_eq!(found.len(), rows.len() * inputs.len());
            let cases = inputs.iter().flat_map(|&input| rows.iter().map(move |row| (row, input)));
            for ((row, [x, y]), found) in cases.zip(found) {
                assert_eq!(found, row.value([x, y]), "{row} with x = {x:?} and y = {y:?}");
            }
        }
    }
}

#[test]
fn ints() {
    Table::new(NumType::Int).check();
}

#[test]
fn ints_under_a_guard() {
    Table::guarded().check();
}

#[test]
fn unboxed_integers() {
    Table::new(NumType::I32).check();
    Table::new(NumType::I64).check();
}

#[test]
fn floats() {
    Table::new(NumType::F64).check();
}
