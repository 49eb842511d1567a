//! Checks the statements of one function.

use midspan_base::{Diagnostic, IdMap, Span, descend};

use super::copies::Copies;
use super::{Declarations, FOREIGN_BLOCK, FOREIGN_FUNCTION, Outcome, UNSIZED, is_sized, require};
use crate::ir::Function;
use crate::{
    Borrow, FunctionId, Integer, Label, Local, Operand, Place, Program, Role, Rvalue, Statement,
    Test, Type,
};

const TWO_PHASE: &str = "a two-phase borrow needs a local of its own, which is only moved";
const SHALLOW: &str = "a shallow borrow needs a local of its own, which is only mentioned";

pub(super) fn check(
    declarations: &Declarations<'_>,
    copies: &Copies,
    function: &Function,
) -> Outcome {
    if function.role == Role::Declared {
        return require(
            function.blocks.len() == 0,
            "a declared function has no body",
            function.span,
        );
    }
    require(function.blocks.len() > 0, "this function has no body", function.span)?;
    function.locals.iter().try_for_each(|(_, it)| declarations.well_formed(&it.ty, it.span))?;
    let mut in_scope = IdMap::filled(function.locals.len(), false);
    in_scope[Local::RESULT] = true;
    let purposes = purposes(function)?;
    let blocks = IdMap::filled(function.blocks.len(), Progress::Unseen);
    let program = declarations.program;
    let mut checker =
        Checker { declarations, copies, program, function, in_scope, purposes, blocks };
    checker.block(Function::body(), Progress::InBlock, function.span)?;
    let stray = checker.blocks.iter().find(|(_, progress)| **progress == Progress::Unseen);
    require(stray.is_none(), "this function has a block that no statement runs", function.span)
}

/// What a local may be used for.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Any,
    TwoPhase,
    Shallow,
}

fn purposes(function: &Function) -> Result<IdMap<Local, Purpose>, Diagnostic> {
    let mut purposes = IdMap::filled(function.locals.len(), Purpose::Any);
    let last_param = function.params().last().unwrap_or(Local::RESULT);
    for (statement, span) in function.statements() {
        let Statement::Assign(to, Rvalue::Borrow(borrow, _)) = statement else { continue };
        let (purpose, rule) = match borrow {
            Borrow::TwoPhase => (Purpose::TwoPhase, TWO_PHASE),
            Borrow::Shallow => (Purpose::Shallow, SHALLOW),
            Borrow::Shared | Borrow::Mutable => continue,
        };
        // Each guard of a `match` may renew the same shallow borrow.
        let is_free = matches!(
            (purposes.get(to.local), purpose),
            (Some(Purpose::Any), _) | (Some(Purpose::Shallow), Purpose::Shallow)
        );
        require(is_free && to.local > last_param && to.path.is_empty(), rule, *span)?;
        purposes[to.local] = purpose;
    }
    Ok(purposes)
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Unseen,
    InBlock,
    InLoop,
    Done,
}

pub(super) struct Checker<'a> {
    declarations: &'a Declarations<'a>,
    copies: &'a Copies,
    pub(super) program: &'a Program,
    pub(super) function: &'a Function,
    in_scope: IdMap<Local, bool>,
    purposes: IdMap<Local, Purpose>,
    blocks: IdMap<Label, Progress>,
}

impl Checker<'_> {
    fn block(&mut self, label: Label, progress: Progress, span: Span) -> Outcome {
        require(self.blocks.get(label).is_some(), FOREIGN_BLOCK, span)?;
        require(self.blocks[label] == Progress::Unseen, "a block is run from two places", span)?;
        let block = &self.function.blocks[label];
        self.blocks[label] = progress;
        block.locals.iter().for_each(|&local| self.in_scope[local] = true);
        for (statement, span) in &block.statements {
            statement
                .operands()
                .into_iter()
                .try_for_each(|operand| self.operand(operand, *span))?;
            self.statement(statement, *span)?;
            let progress = if matches!(statement, Statement::Loop(_)) {
                Progress::InLoop
            } else {
                Progress::InBlock
            };
            descend(|| {
                statement
                    .blocks()
                    .into_iter()
                    .try_for_each(|inner| self.block(inner, progress, *span))
            })?;
        }
        block.locals.iter().for_each(|&local| self.in_scope[local] = false);
        self.blocks[label] = Progress::Done;
        Ok(())
    }

    /// Checks that `place` is in scope, and is what it was in the body that made it.
    fn own_place(&self, place: &Place) -> Outcome {
        let in_scope = self.in_scope.get(place.local) == Some(&true);
        require(in_scope, "this local is not in scope", place.span)?;
        for index in place.indices() {
            require(
                self.in_scope.get(index) == Some(&true),
                "the index is not in scope",
                place.span,
            )?;
            let is_index = self.function.locals[index].ty == Type::Int(Integer::Usize);
            require(is_index, "the index is of another body", place.span)?;
        }
        let whole = self.function.locals[place.local].ty.clone();
        let ty = place.path.iter().try_fold(whole, |ty, &it| self.program.project(&ty, it));
        require(ty.as_ref() == Some(&place.ty), "this place is of another body", place.span)
    }

    /// Checks a use of `place` that is open to ordinary locals, and to those for `purpose`.
    fn place_for(&self, place: &Place, purpose: Purpose) -> Outcome {
        self.own_place(place)?;
        match self.purposes[place.local] {
            Purpose::Any => Ok(()),
            found => {
                let rule = if found == Purpose::TwoPhase { TWO_PHASE } else { SHALLOW };
                require(found == purpose && place.path.is_empty(), rule, place.span)
            }
        }
    }

    pub(super) fn place(&self, place: &Place) -> Outcome {
        self.place_for(place, Purpose::Any)
    }

    /// Checks a place that is stored to.
    fn target(&self, place: &Place) -> Outcome {
        self.place(place)?;
        require(is_sized(&place.ty), UNSIZED, place.span)
    }

    pub(super) fn can_copy(&self, ty: &Type) -> bool {
        self.function.role == Role::Trusted || self.copies.allows(ty)
    }

    fn operand(&self, operand: &Operand, span: Span) -> Outcome {
        require(is_sized(operand.ty()), UNSIZED, span)?;
        match operand {
            Operand::Move(place) => self.place_for(place, Purpose::TwoPhase),
            Operand::Copy(place) => {
                self.place(place)?;
                require(
                    self.can_copy(&place.ty),
                    "a mutable reference cannot be copied",
                    place.span,
                )
            }
            Operand::Constant(number, ty) => {
                require(is_value_of(*number, ty), "no such constant", span)
            }
        }
    }

    pub(super) fn agree(&self, expected: &Type, found: &Type, span: Span) -> Outcome {
        if expected.agrees_with(found) {
            return Ok(());
        }
        let [expected, found] = [expected, found].map(|ty| self.program.show_type(ty));
        Err(Diagnostic::new(format!("expected `{expected}`, found `{found}`"), span))
    }

    pub(super) fn all_agree(
        &self,
        expected: impl Iterator<Item = Type>,
        found: &[Operand],
        span: Span,
    ) -> Outcome {
        let expected: Vec<_> = expected.collect();
        require(expected.len() == found.len(), "wrong number of operands", span)?;
        expected.iter().zip(found).try_for_each(|(ty, operand)| self.agree(ty, operand.ty(), span))
    }

    fn statement(&self, statement: &Statement, span: Span) -> Outcome {
        match statement {
            Statement::Assign(
                place,
                rvalue @ Rvalue::Borrow(Borrow::TwoPhase | Borrow::Shallow, _),
            ) => {
                self.own_place(place)?;
                self.rvalue(place, rvalue, span)
            }
            Statement::Assign(place, rvalue) => {
                self.target(place)?;
                self.rvalue(place, rvalue, span)
            }
            Statement::Call(place, callee, types, args) => {
                self.call(place, &self.pointer_to(*callee, types, span)?, args, span)
            }
            Statement::CallPointer(place, callee, args) => {
                self.call(place, callee.ty(), args, span)
            }
            Statement::Ascribe(place, ty) => {
                self.place(place)?;
                self.declarations.place_type(ty, span)?;
                self.agree(ty, &place.ty, span)
            }
            Statement::Mention(place) => self.place_for(place, Purpose::Shallow),
            Statement::Swap(left, right) => {
                [left, right].into_iter().try_for_each(|place| self.target(place))?;
                self.agree(&left.ty, &right.ty, span)
            }
            Statement::Switch(place, arms, _) => self.switch(place, arms, span),
            Statement::Break(label) => {
                let is_open =
                    matches!(self.blocks.get(*label), Some(Progress::InBlock | Progress::InLoop));
                require(is_open, "the block does not enclose this", span)
            }
            Statement::Continue(label) => require(
                self.blocks.get(*label) == Some(&Progress::InLoop),
                "no such loop encloses this",
                span,
            ),
            Statement::Print(_) | Statement::Panic(_) => {
                let fits = statement.operands().iter().all(|operand| can_show(operand.ty()));
                require(fits, "only a scalar or a reference to bytes can be shown", span)
            }
            Statement::Block(_)
            | Statement::Loop(_)
            | Statement::Return
            | Statement::Unreachable => Ok(()),
        }
    }

    /// The type of a pointer to `callee`, given its type arguments.
    pub(super) fn pointer_to(
        &self,
        callee: FunctionId,
        types: &[Type],
        span: Span,
    ) -> Result<Type, Diagnostic> {
        require(self.program.functions.get(callee).is_some(), FOREIGN_FUNCTION, span)?;
        let Function { signature, role, .. } = &self.program.functions[callee];
        let may_use = role.runs() || self.function.role == Role::Template;
        require(may_use, "only a template may use a function that cannot be run", span)?;
        let mut given = types.iter().filter(|ty| !ty.is_lifetime());
        given.try_for_each(|ty| self.declarations.well_formed(ty, span))?;
        super::arguments(types, super::arity(signature.types()), span)?;
        Ok(Type::Function(signature.types().map(|ty| ty.substitute(types)).collect()))
    }

    fn call(&self, to: &Place, callee: &Type, args: &[Operand], span: Span) -> Outcome {
        self.target(to)?;
        let (Type::Function(_), [params @ .., result]) = (callee, callee.parts()) else {
            return Err(Diagnostic::new("only a pointer to a function can be called", span));
        };
        self.all_agree(params.iter().cloned(), args, span)?;
        self.agree(&to.ty, result, span)
    }

    fn switch(&self, place: &Place, arms: &[(Vec<Test>, Label)], span: Span) -> Outcome {
        self.place(place)?;
        let has_cases = place.ty.scalar().is_some()
            || matches!(place.ty, Type::Tuple(_) | Type::Data(..) | Type::Box(_) | Type::Option(_));
        require(has_cases, "a switch needs a scalar, or a type with variants", span)?;
        let fits = arms.iter().flat_map(|arm| &arm.0).all(|it| self.is_case(it, &place.ty));
        require(fits, "the place has no such case", span)
    }

    fn is_case(&self, test: &Test, ty: &Type) -> bool {
        match test {
            Test::Variant(variant) => *variant < self.program.variants(ty),
            Test::Range(range) => ty.scalar().is_some_and(|integer| {
                [*range.start(), *range.end()].iter().all(|&end| integer.wrap(end) == end)
            }),
        }
    }
}

fn is_value_of(number: i128, ty: &Type) -> bool {
    match ty {
        Type::Int(integer) => integer.wrap(number) == number,
        Type::Bool => matches!(number, 0 | 1),
        Type::Char => u32::try_from(number).ok().and_then(char::from_u32).is_some(),
        _ => false,
    }
}

/// Whether a value of this type can be a piece of a message.
fn can_show(ty: &Type) -> bool {
    match ty {
        Type::Ref(.., target) => **target == Type::Slice(Type::Int(Integer::U8).into()),
        _ => ty.scalar().is_some(),
    }
}
