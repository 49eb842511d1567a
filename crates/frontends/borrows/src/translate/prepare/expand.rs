//! Copies a function with types for its type parameters, and with its light callees in place of
//! their calls. A block that nothing breaks out of is merged into the block around it.

use midspan_base::{Arena, Id, IdMap, Span, descend};

use super::weights::{Weights, is_cold};
use crate::ir::{Block, Function, Projection, Variable};
use crate::translate::usage::is_checked;
use crate::{Borrow, FunctionId, Label, Local, Operand, Place, Program, Rvalue, Statement, Type};

pub(super) fn instance(
    program: &Program,
    weights: &Weights,
    id: FunctionId,
    types: &[Type],
) -> Function {
    let function = &program.functions[id];
    let (locals, blocks, breaks, open) = Default::default();
    let mut expansion = Expansion { program, weights, locals, blocks, breaks, open };
    let heat = if program.main == Some(id) { Heat::Once } else { Heat::Usual };
    let source = expansion.source(function, types.into(), None);
    expansion.block(&source, Function::body(), heat);
    let Expansion { locals, blocks, .. } = expansion;
    let (name, signature) = (function.name.clone(), function.signature.clone());
    Function { name, signature, locals, blocks, ..*function }
}

struct Expansion<'p> {
    program: &'p Program,
    weights: &'p Weights,
    locals: Arena<Local, Variable>,
    blocks: Arena<Label, Block>,
    /// How many statements break out of each block.
    breaks: IdMap<Label, u32>,
    /// The locals and the statements so far of all the open blocks.
    open: Block,
}

/// A function that is being copied.
struct Source<'p> {
    function: &'p Function,
    types: Vec<Type>,
    first_local: usize,
    first_label: usize,
    /// That of the call, if the function is inlined.
    span: Span,
}

/// How often a statement is likely to run.
#[derive(Clone, Copy)]
enum Heat {
    /// It is in `main` and in no loop, or it leads to a panic.
    Once,
    Usual,
    Loop,
}

impl Heat {
    /// Calls are inlined while the function has fewer locals than this. A huge function takes the
    /// register allocator longer than its calls would take to run.
    fn budget(self) -> usize {
        match self {
            Self::Once => 0,
            Self::Usual => 1_500,
            Self::Loop => 10_000,
        }
    }
}

/// Where a block starts in [`Expansion::open`].
struct Mark {
    locals: usize,
    statements: usize,
}

impl Source<'_> {
    fn local(&self, local: Local) -> Local {
        Local::new(self.first_local + local.index())
    }

    fn label(&self, label: Label) -> Label {
        Label::new(self.first_label + label.index())
    }

    fn substitute(&self, types: &mut [Type]) {
        types.iter_mut().for_each(|ty| *ty = ty.substitute(&self.types));
    }

    fn rename(&self, place: &mut Place) {
        place.local = self.local(place.local);
        place.ty = place.ty.substitute(&self.types);
        for projection in &mut place.path {
            match projection {
                Projection::Index(index) => *index = self.local(*index),
                Projection::Range(start, end) => {
                    (*start, *end) = (self.local(*start), self.local(*end))
                }
                _ => {}
            }
        }
    }
}

impl<'p> Expansion<'p> {
    /// Makes new locals and blocks for those of `function`.
    fn source(
        &mut self,
        function: &'p Function,
        types: Vec<Type>,
        call: Option<Span>,
    ) -> Source<'p> {
        let (first_local, first_label) = (self.locals.len(), self.blocks.len());
        for (_, variable) in function.locals.iter() {
            let name = variable.name.clone().filter(|_| call.is_none());
            self.locals.alloc(Variable { name, ty: variable.ty.substitute(&types), ..*variable });
        }
        function.blocks.iter().for_each(|_| _ = self.blocks.alloc(Block::default()));
        self.breaks.grow(self.blocks.len(), 0);
        Source { function, types, first_local, first_label, span: call.unwrap_or(Span::NONE) }
    }

    fn mark(&self) -> Mark {
        Mark { locals: self.open.locals.len(), statements: self.open.statements.len() }
    }

    /// Makes all that was added since `mark` the block `label`.
    fn close(&mut self, mark: Mark, label: Label) {
        let block = &mut self.blocks[label];
        block.locals = self.open.locals.split_off(mark.locals);
        block.statements = self.open.statements.split_off(mark.statements);
    }

    /// Copies a block that stays one.
    fn block(&mut self, source: &Source<'p>, label: Label, heat: Heat) {
        let mark = self.mark();
        self.contents(source, label, heat);
        self.close(mark, source.label(label));
    }

    /// Ends a block that is run in sequence. It stays a block only if something breaks out of it.
    fn merge(&mut self, mark: Mark, label: Label, span: Span) {
        if matches!(self.open.statements.last(), Some((Statement::Break(it), _)) if *it == label) {
            self.open.statements.pop();
            self.breaks[label] -= 1;
        }
        if self.breaks[label] > 0 {
            self.close(mark, label);
            self.open.statements.push((Statement::Block(label), span));
        }
    }

    fn contents(&mut self, source: &Source<'p>, label: Label, heat: Heat) {
        let block = &source.function.blocks[label];
        let heat = if is_cold(block) { Heat::Once } else { heat };
        self.open.locals.extend(block.locals.iter().map(|&local| source.local(local)));
        for (statement, span) in &block.statements {
            let span = span.or(source.span);
            descend(|| self.statement(source, statement.clone(), span, heat));
        }
    }

    fn statement(&mut self, source: &Source<'p>, mut statement: Statement, span: Span, heat: Heat) {
        super::places(&mut statement).into_iter().for_each(|place| source.rename(place));
        if matches!(statement, Statement::Return) {
            statement = Statement::Break(Function::body());
        }
        match &mut statement {
            Statement::Ascribe(..) | Statement::Assign(_, Rvalue::Borrow(Borrow::Shallow, _)) => {
                return;
            }
            Statement::Mention(place) if !is_checked(place) => return,
            Statement::Assign(_, Rvalue::Function(_, types)) => source.substitute(types),
            Statement::Call(result, callee, types, args) => {
                source.substitute(types);
                if self.locals.len() < heat.budget() && self.weights.is_light(*callee) {
                    let callee = &self.program.functions[*callee];
                    let callee = self.source(callee, std::mem::take(types), Some(span));
                    return self.inline(&callee, std::mem::take(args), result.clone(), heat);
                }
            }
            Statement::Block(label) => {
                let mark = self.mark();
                self.contents(source, *label, heat);
                return self.merge(mark, source.label(*label), span);
            }
            Statement::Loop(label) => {
                self.block(source, *label, Heat::Loop);
                *label = source.label(*label);
            }
            Statement::Switch(_, arms, otherwise) => {
                for label in arms.iter_mut().map(|arm| &mut arm.1).chain(otherwise) {
                    self.block(source, *label, heat);
                    *label = source.label(*label);
                }
            }
            Statement::Break(label) => {
                *label = source.label(*label);
                self.breaks[*label] += 1;
            }
            Statement::Continue(label) => *label = source.label(*label),
            _ => {}
        }
        self.open.statements.push((statement, span));
    }

    fn inline(&mut self, callee: &Source<'p>, args: Vec<Operand>, destination: Place, heat: Heat) {
        let whole = |this: &Self, local| {
            let local = callee.local(local);
            let ty = this.locals[local].ty.clone();
            Place { local, path: Default::default(), ty, span: callee.span }
        };
        // The arguments are evaluated inside the callee's block, since its parameters belong to it.
        let (mark, body) = (self.mark(), Function::body());
        for (param, arg) in callee.function.params().zip(args) {
            let assignment = Statement::Assign(whole(self, param), Rvalue::Use(arg));
            self.open.statements.push((assignment, callee.span));
        }
        self.contents(callee, body, heat);
        self.merge(mark, callee.label(body), callee.span);
        let result = whole(self, Local::RESULT);
        self.open.locals.push(result.local);
        let assignment = Statement::Assign(destination, Rvalue::Use(Operand::Move(result)));
        self.open.statements.push((assignment, callee.span));
    }
}
