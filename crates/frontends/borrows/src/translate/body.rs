//! Translates the statements of one instance of a function.

use std::cmp::Reverse;
use std::ops::RangeInclusive;
use std::rc::Rc;

use midspan_base::{IdMap, Layout, descend};
use midspan_lambda::{self as lambda, Case, Expr, FunctionOptions, Handler, Pattern};

use super::code::{Atom, Atoms, Code, result_layout};
use super::helpers::Helper;
use super::places::Site;
use super::shapes::{Shape, Word};
use super::usage::{self, Start, Usage};
use super::{Outcome, Translator, prepare, scalars};
use crate::hosts::{self, Notation};
use crate::ir::Function;
use crate::{FunctionId, Label, Local, Operand, Piece, Place, Rvalue, Statement, Test, Type};

pub(super) struct Body<'t, 'p> {
    pub(super) unit: &'t mut Translator<'p>,
    pub(super) function: &'t Function,
    pub(super) usage: IdMap<Local, Usage>,
    /// `None` until the local is declared.
    pub(super) sites: IdMap<Local, Option<Site>>,
    /// The label after each block, once something breaks out of it.
    ends: IdMap<Label, Option<lambda::Label>>,
    /// The label at the start of each loop.
    starts: IdMap<Label, Option<lambda::Label>>,
}

/// The Lambda function for `id`, with `types` for its type parameters.
pub(super) fn function(unit: &mut Translator<'_>, id: FunctionId, types: &[Type]) -> Outcome<Expr> {
    let function = &prepare::instance(unit.program, &unit.weights, id, types);
    let options = FunctionOptions::new().name(&function.name);
    unit.code.b = unit.code.b.at(function.span);
    let (usage, sites) = (usage::of(function), IdMap::filled(function.locals.len(), None));
    let [ends, starts] = [(); 2].map(|()| IdMap::filled(function.blocks.len(), None));
    let mut body = Body { unit, function, usage, sites, ends, starts };
    let (mark, mut params) = (body.unit.code.mark(), Vec::new());
    for local in function.params() {
        let shape = body.shape(&function.locals[local].ty)?;
        let first = params.len();
        params.extend(shape.passed().iter().map(|word| body.unit.code.b.temporary(word.layout())));
        let value: Atoms = params[first..].iter().copied().map(Atom::Var).collect();
        body.declare(local, shape, &value);
    }
    body.declare_unset(Local::RESULT)?;
    let statements = body.block(Function::body())?;
    body.unit.code.run(statements);
    let result = body.whole(Local::RESULT);
    let value = match result.shape.is_large() {
        true => smallvec::smallvec![result.address().block],
        false => body.read(&result),
    };
    let code = &mut unit.code;
    code.b = code.b.at(function.span);
    let all = code.close(mark, code.result(&value));
    Ok(code.b.function_with(options.returns(result_layout(result.shape.passed())), params, all))
}

impl Body<'_, '_> {
    pub(super) fn shape(&mut self, ty: &Type) -> Outcome<Rc<Shape>> {
        self.unit.shapes.of(ty)
    }

    fn declare_unset(&mut self, local: Local) -> Outcome<()> {
        let shape = self.shape(&self.function.locals[local].ty)?;
        let value = self.unit.code.blank(&shape);
        self.declare(local, shape, &value);
        Ok(())
    }

    /// The statements of a block, as an expression that gives 0.
    fn statements(&mut self, label: Label) -> Outcome<Expr> {
        let (block, mark) = (&self.function.blocks[label], self.unit.code.mark());
        let is_unset = |local: &Local| self.usage[*local].start == Start::Scope;
        let mut unset: Vec<_> = block.locals.iter().copied().filter(is_unset).collect();
        unset.sort_by_key(|&local| Reverse(self.usage[local].first));
        let outer = self.unit.code.b.clone();
        for (index, (statement, span)) in block.statements.iter().enumerate() {
            self.unit.code.b = outer.at(*span);
            while let Some(local) = unset.pop_if(|local| self.usage[*local].first == index) {
                self.declare_unset(local)?;
            }
            descend(|| self.statement(statement))?;
        }
        self.unit.code.b = outer;
        Ok(self.unit.code.close_unit(mark))
    }

    fn block(&mut self, label: Label) -> Outcome<Expr> {
        let statements = self.statements(label)?;
        Ok(self.with_end(label, statements))
    }

    /// `inner`, with the handler that a break out of `label` goes to.
    fn with_end(&self, label: Label, inner: Expr) -> Expr {
        let b = &self.unit.code.b;
        self.ends[label].map_or(inner, |end| b.catch(inner, [Handler::new(end, [], b.int(0))]))
    }

    fn repetition(&mut self, label: Label) -> Outcome<Expr> {
        let start = *self.starts[label].insert(self.unit.code.b.label());
        let statements = self.statements(label)?;
        let b = &self.unit.code.b;
        let round = Handler::new(start, [], b.seq(statements, b.exit(start, [])));
        Ok(self.with_end(label, b.catch_rec(b.exit(start, []), [round])))
    }

    fn leave(&mut self, label: Label) -> Expr {
        let b = &self.unit.code.b;
        b.exit(*self.ends[label].get_or_insert_with(|| b.label()), [])
    }

    fn statement(&mut self, statement: &Statement) -> Outcome<()> {
        let effect = match statement {
            Statement::Assign(place, Rvalue::Use(operand)) => return self.transfer(place, operand),
            Statement::Assign(place, rvalue) => {
                let value = self.rvalue(rvalue, &place.ty)?;
                return self.assign(place, &value);
            }
            Statement::Call(place, callee, types, args) => {
                let callee = self.unit.instance(*callee, types)?;
                return self.call(place, callee, args);
            }
            Statement::CallPointer(place, callee, args) => {
                let callee = self.operand(callee)?[0];
                return self.call(place, callee, args);
            }
            Statement::Mention(place) => return self.locate(place).map(drop),
            Statement::Ascribe(..) | Statement::Return => unreachable!("the function is prepared"),
            Statement::Swap(left, right) => return self.swap(left, right),
            Statement::Switch(place, arms, otherwise) => self.switch(place, arms, *otherwise)?,
            Statement::Block(label) => self.block(*label)?,
            Statement::Loop(label) => self.repetition(*label)?,
            Statement::Break(label) => self.leave(*label),
            Statement::Continue(label) => {
                self.unit.code.b.exit(self.starts[*label].expect("a loop encloses it"), [])
            }
            Statement::Print(pieces) => return self.print(pieces),
            Statement::Panic(pieces) => {
                let texts = self.texts(pieces)?;
                self.unit.code.b.raise(self.unit.code.concatenation(texts))
            }
            Statement::Unreachable => self.unit.code.b.invalid("unreachable code was reached"),
        };
        self.unit.code.run(effect);
        Ok(())
    }

    fn call(&mut self, result: &Place, callee: Atom, args: &[Operand]) -> Outcome<()> {
        let mut words = Atoms::new();
        for arg in args {
            words.extend(self.operand(arg)?);
        }
        let shape = self.shape(&result.ty)?;
        let value = self.unit.code.call(callee, &words, shape.passed());
        self.assign(result, &value)
    }

    fn switch(
        &mut self,
        place: &Place,
        arms: &[(Vec<Test>, Label)],
        otherwise: Option<Label>,
    ) -> Outcome<Expr> {
        let site = self.locate(place)?;
        let case = self.case(&site);
        let mut taken = Vec::new();
        for (tests, label) in arms {
            let ranges = tests.iter().map(|test| match test {
                Test::Variant(variant) => i128::from(*variant)..=i128::from(*variant),
                Test::Range(range) => range.clone(),
            });
            let ranges: Vec<_> = ranges.filter(|range| !range.is_empty()).collect();
            if !ranges.is_empty() {
                taken.push((ranges, self.block(*label)?));
            }
        }
        let otherwise = match otherwise {
            Some(label) => self.block(label)?,
            None => self.unit.code.b.invalid("no arm takes the value"),
        };
        Ok(branch(&self.unit.code, case, &site.shape.ty, taken, otherwise))
    }

    fn print(&mut self, pieces: &[Piece]) -> Outcome<()> {
        for text in self.texts(pieces)? {
            let code = &mut self.unit.code;
            code.run(code.b.host(hosts::PRINT, [text], Layout::VALUE));
        }
        Ok(())
    }

    /// A byte string for each piece.
    fn texts(&mut self, pieces: &[Piece]) -> Outcome<Vec<Expr>> {
        let text = |piece: &Piece| {
            let operand = match piece {
                Piece::Text(text) => return Ok(self.unit.code.b.bytes(text)),
                Piece::Value(operand) => operand,
            };
            let value = self.operand(operand)?;
            Ok(match operand.ty().scalar() {
                Some(_) => self.unit.code.shown(Notation::of(operand.ty()), value[0]),
                None => self.unit.message(Helper::Text, &value),
            })
        };
        pieces.iter().map(text).collect()
    }
}

/// Takes the first arm with a range that has `case`, which is the scalar or the tag of a `ty`.
fn branch(
    code: &Code,
    case: Atom,
    ty: &Type,
    arms: Vec<(Vec<RangeInclusive<i128>>, Expr)>,
    otherwise: Expr,
) -> Expr {
    let b = &code.b;
    if let ([(ranges, arm)], Type::Bool) = (&arms[..], ty)
        && let [range] = &ranges[..]
        && range.start() == range.end()
    {
        let (then, otherwise) =
            if *range.start() == 1 { (*arm, otherwise) } else { (otherwise, *arm) };
        return b.if_else(code.get(case), then, otherwise);
    }
    // Lambda's switch takes only tagged ints.
    if let Some(wide) = ty.scalar().filter(|&it| Word::of(it) == Word::Wide) {
        return arms.into_iter().rfold(otherwise, |rest, (ranges, arm)| {
            b.if_else(scalars::is_among(code, case, wide, &ranges), arm, rest)
        });
    }
    let cases = arms.into_iter().map(|(ranges, arm)| {
        let ends = ranges.iter().map(|range| *range.start() as i64..=*range.end() as i64);
        Case::new(ends.map(Pattern::Ints), arm)
    });
    b.switch(code.get(case), cases, Some(otherwise))
}
