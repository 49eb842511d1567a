//! The rules of bindings.

use midspan_base::{Id, Kind, Operands, Prim};

use super::body::{Body, check_count};
use super::{Outcome, Problem, lookup, require};
use crate::{Binding, Code, Op, Phase, Simple, Static, Symbol};

impl Body<'_> {
    pub(super) fn binding(&mut self, binding: &Binding) -> Outcome {
        self.checker.origin(binding.origin)?;
        if let Some(region) = binding.region {
            require(binding.op.can_be_local(), || Problem::CannotBeLocal)?;
            self.allocates_in(region)?;
        }
        self.phase(binding.op)?;
        let kind = self.operation(binding.op, &binding.args)?;
        self.define(binding.var, kind)?;
        if let Op::Variable(_) = binding.op {
            self.in_frame.grow(binding.var.index() + 1, false);
            self.in_frame[binding.var] = true;
        }
        match (binding.op, &binding.args[..]) {
            (Op::BeginRegion, _) => self.begin_region(binding.var),
            (Op::EndRegion, &[Simple::Var(region)]) => self.end_region(region)?,
            _ => require(kind != Kind::Region, || Problem::EscapingToken)?,
        }
        Ok(())
    }

    fn phase(&self, op: Op) -> Outcome {
        match (self.checker.program.phase, op) {
            (Phase::Lowered, Op::Closures(_) | Op::Sibling(..) | Op::Slot(..)) => {
                Err(Problem::TypedOnly.into())
            }
            (Phase::Typed, Op::Record(_) | Op::Word(..) | Op::InitWord(_)) => {
                Err(Problem::LoweredOnly.into())
            }
            _ => Ok(()),
        }
    }

    /// Checks what `op` names and its operands, and gives the kind of its result.
    fn operation(&self, op: Op, args: &[Simple]) -> Outcome<Kind> {
        const VALUE: &[Kind] = &[Kind::Value];
        let takes = |kinds: &[Kind]| self.operands("operands", args, kinds);
        match op {
            Op::Prim(prim) => self.primitive(prim, args)?,
            Op::BeginRegion => takes(&[])?,
            Op::Handler => takes(&[Kind::I64])?,
            Op::EndRegion => takes(&[Kind::Region])?,
            Op::MakeThunk(_) | Op::Peek | Op::Word(..) => takes(VALUE)?,
            Op::InitThunk | Op::InitWord(_) | Op::Environment => takes(&[Kind::Value; 2])?,
            Op::Variable(kind) => takes(&[kind])?,
            Op::Read(expected) => {
                check_count("operands", 1, args.len())?;
                let (found, what) = (self.variable(args[0])?, "the frame variable");
                require(found == expected, || Problem::WrongKind {
                    what: what.into(),
                    expected,
                    found,
                })?;
            }
            Op::Write => {
                check_count("operands", 2, args.len())?;
                self.operand_of(args[1], self.variable(args[0])?)?;
            }
            Op::Load(cell) => self.cell(cell).and_then(|_| takes(&[]))?,
            Op::Store(cell) => {
                let is_plain = matches!(self.cell(cell)?, Static::Cell);
                require(is_plain, || Problem::StoreToExport(self.checker.symbol_name(cell)))?;
                takes(VALUE)?;
            }
            Op::Closures(group) => {
                takes(&lookup(&self.checker.program.groups, group, "group")?.slots)?;
            }
            Op::Sibling(from, to) => self.siblings(from, to).and_then(|()| takes(VALUE))?,
            Op::Slot(code, slot) => {
                takes(VALUE)?;
                let kind = self.checker.group_of(code)?.slots.get(slot as usize).copied();
                return kind
                    .ok_or_else(|| Problem::NoSlot(self.checker.code_name(code), slot).into());
            }
            Op::HasCode(code) => self.checker.function(code).and_then(|_| takes(VALUE))?,
            Op::Record(code) => self.checker.function(code).and_then(|_| self.record(args))?,
        }
        Ok(op.result().0)
    }

    fn primitive(&self, prim: Prim, args: &[Simple]) -> Outcome {
        match prim.operands() {
            Operands::One(kinds) => self.operands("operands", args, &kinds),
            Operands::Two(kinds) => self.operands("operands", args, &kinds),
            Operands::Three(kinds) => self.operands("operands", args, &kinds),
            Operands::Many(kind) => args.iter().try_for_each(|&arg| self.operand_of(arg, kind)),
        }
    }

    fn cell(&self, symbol: Symbol) -> Outcome<&Static> {
        let data = self.checker.symbol(symbol)?;
        require(data.is_cell(), || Problem::NotACell(self.checker.symbol_name(symbol)))?;
        Ok(data)
    }

    fn siblings(&self, from: Code, to: Code) -> Outcome {
        let checker = self.checker;
        checker.group_of(from)?;
        require(checker.function(from)?.group == checker.function(to)?.group, || {
            Problem::NotSiblings(checker.code_name(from), checker.code_name(to))
        })
    }

    fn record(&self, words: &[Simple]) -> Outcome {
        let mut unboxed = 0;
        for (index, &word) in words.iter().enumerate() {
            match self.operand(word)? {
                Kind::Value => {}
                Kind::Region => return Err(Problem::EscapingToken.into()),
                Kind::I32 | Kind::I64 | Kind::F64 => {
                    require(unboxed == index, || Problem::UnboxedAfterValue)?;
                    unboxed += 1;
                }
            }
        }
        require(unboxed <= Op::MAX_UNBOXED_WORDS, || Problem::TooManyUnboxed)
    }
}
