//! Encodes instructions, and resolves the labels in them.

use midspan_base::{Arena, define_id};
use midspan_exec::SigId;
use midspan_exec::manifest::Address;

use crate::bytecode::{Field, MAX_RUN, Opcode};

define_id! {
    /// A place in the code, perhaps not yet reached.
    pub(crate) struct Label;
}

/// A word of a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Reg(pub(crate) u32);

impl Reg {
    /// Whether a [`Field::Reg`] can name it.
    pub(crate) fn is_near(self) -> bool {
        self.0 <= u16::MAX.into()
    }
}

/// The contents of one field.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Operand<'a> {
    Reg(Reg),
    Far(Reg),
    List(&'a [Reg]),
    Small(u16),
    Imm(i32),
    Sig(SigId),
    Wide(u64),
    Address(Address),
    Target(Label),
    Table(Label, &'a [Label]),
    Site { result: Reg, frame: u32, handler: Option<Label> },
}

impl Operand<'_> {
    fn field(self) -> Field {
        match self {
            Self::Reg(_) => Field::Reg,
            Self::Far(_) => Field::Far,
            Self::List(_) => Field::List,
            Self::Small(_) => Field::Small,
            Self::Imm(_) => Field::Imm,
            Self::Sig(_) => Field::Sig,
            Self::Wide(_) | Self::Address(_) => Field::Wide,
            Self::Target(_) => Field::Target,
            Self::Table(..) => Field::Table,
            Self::Site { .. } => Field::Site,
        }
    }
}

#[derive(Default)]
pub(crate) struct Assembler {
    code: Vec<u16>,
    labels: Arena<Label, Option<u32>>,
    references: Vec<(u32, Label)>,
    relocations: Vec<(u32, Address)>,
    /// The last instructions, oldest first, and where each starts.
    recent: [Option<(Opcode, u32)>; MAX_RUN],
}

/// Overwrites the units at `offset` with `bytes`, which are in native order.
pub(crate) fn patch(code: &mut [u16], offset: u32, bytes: &[u8]) {
    for (unit, pair) in code[offset as usize..].iter_mut().zip(bytes.as_chunks().0) {
        *unit = u16::from_ne_bytes(*pair);
    }
}

impl Assembler {
    pub(crate) fn offset(&self) -> u32 {
        i32::try_from(self.code.len()).expect("input limits keep code below 4 GB") as u32
    }

    pub(crate) fn label(&mut self) -> Label {
        self.labels.alloc(None)
    }

    pub(crate) fn place(&mut self, label: Label) {
        self.labels[label] = Some(self.offset());
    }

    pub(crate) fn emit(&mut self, opcode: Opcode, operands: &[Operand<'_>]) {
        debug_assert!(
            operands.iter().map(|operand| operand.field()).eq(opcode.fields().iter().copied()),
            "{opcode:?} does not take {operands:?}"
        );
        self.join_runs(opcode);
        self.code.push(opcode as u16);
        operands.iter().for_each(|&operand| self.operand(operand));
    }

    /// Marks the start of each run that `last`, which comes next, completes.
    fn join_runs(&mut self, last: Opcode) {
        self.recent.copy_within(1.., 0);
        self.recent[MAX_RUN - 1] = Some((last, self.offset()));
        let opcodes = self.recent.map(|recent| recent.map_or(Opcode::Halt, |(opcode, _)| opcode));
        for (first, recent) in self.recent.iter().enumerate() {
            if let Some(((_, offset), run)) = recent.zip(Opcode::run_of(&opcodes[first..])) {
                self.code[offset as usize] = run as u16;
            }
        }
    }

    /// Writes a field on its own, such as the signature before a function.
    pub(crate) fn data(&mut self, operand: Operand<'_>) {
        self.recent = Default::default();
        self.operand(operand);
    }

    #[inline]
    fn operand(&mut self, operand: Operand<'_>) {
        match operand {
            Operand::Reg(reg) => self.near(reg),
            Operand::Far(reg) => self.number(reg.0),
            Operand::List(regs) => {
                self.number(regs.len() as u32);
                regs.iter().for_each(|reg| self.number(reg.0));
            }
            Operand::Small(selector) => self.code.push(selector),
            Operand::Imm(number) => self.number(number as u32),
            Operand::Wide(word) | Operand::Sig(SigId(word)) => self.bytes(word.to_ne_bytes()),
            Operand::Address(address) => {
                self.relocations.push((self.offset(), address));
                self.bytes([0; size_of::<u64>()]);
            }
            Operand::Target(label) => self.target(label),
            Operand::Table(default, labels) => {
                self.number(labels.len() as u32);
                self.target(default);
                labels.iter().for_each(|&label| self.target(label));
            }
            Operand::Site { result, frame, handler } => {
                self.near(result);
                self.number(frame);
                match handler {
                    Some(label) => self.target(label),
                    None => self.number(0),
                }
            }
        }
    }

    fn near(&mut self, reg: Reg) {
        self.code.push(u16::try_from(reg.0).expect("far registers go through scratch ones"));
    }

    fn bytes<const N: usize>(&mut self, bytes: [u8; N]) {
        self.code.extend(bytes.as_chunks().0.iter().map(|&pair| u16::from_ne_bytes(pair)));
    }

    fn number(&mut self, number: u32) {
        self.bytes(number.to_ne_bytes());
    }

    fn target(&mut self, label: Label) {
        self.references.push((self.offset(), label));
        self.number(0);
    }

    /// The code, and the fields that loading fills in.
    pub(crate) fn finish(mut self) -> (Vec<u16>, Vec<(u32, Address)>) {
        for (field, label) in self.references {
            let target = self.labels[label].expect("every label that is used is placed");
            let distance = target as i32 - (field as i32 + 2);
            patch(&mut self.code, field, &distance.to_ne_bytes());
        }
        (self.code, self.relocations)
    }
}
