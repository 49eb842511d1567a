//! Calls, returns and exceptions.
//!
//! Traps cost nothing at run time: a call names its handler in its site, and a raise to a handler
//! of the same function is a jump.

use midspan_base::{External, Hint};
use midspan_flambda::{Apply, Callee, NameId, Sig, Simple, Unwind, Var};
use smallvec::SmallVec;

use super::emitter::{Emitter, small_word};
use crate::assembler::{Label, Operand, Reg};
use crate::bytecode::Opcode;

type Operands<'a> = SmallVec<[Operand<'a>; 8]>;

/// The instructions for one sort of call.
struct Family {
    /// For one word, for two, and so on.
    short: &'static [Opcode],
    general: Opcode,
}

/// Calls of known code, and then tail calls.
const DIRECT: [Family; 2] = {
    use Opcode::*;
    [
        Family { short: &[Call1, Call2, Call3, Call4, Call5], general: Call },
        Family { short: &[TailCall1, TailCall2, TailCall3, TailCall4], general: TailCall },
    ]
};

/// Likewise, of any callable.
const UNKNOWN: [Family; 2] = {
    use Opcode::*;
    [
        Family { short: &[Apply1, Apply2, Apply3], general: Apply },
        Family { short: &[TailApply1, TailApply2, TailApply3], general: TailApply },
    ]
};

impl<'a> Emitter<'a, '_> {
    pub(super) fn apply(&mut self, apply: &'a Apply) {
        let mut words: SmallVec<[Simple; 6]> = apply.args[..].into();
        let tail = apply.returns.is_none();
        let ([call, tail_call], first) = match apply.callee {
            Callee::Direct(code, closure) => {
                words.extend(closure);
                (DIRECT, Operand::Target(self.out.entries[code]))
            }
            Callee::Unknown(callee) | Callee::Indirect(callee) => {
                words.push(callee);
                (UNKNOWN, self.signature(apply.signature))
            }
            Callee::Host(callee, hint) => return self.host((callee, hint), apply),
            Callee::Effect(op) if tail => {
                self.move_all(&(0..).map(Reg).zip(words).collect::<Vec<_>>());
                return self.emit(Opcode::TailEffect, &[Operand::Small(op as u16)]);
            }
            Callee::Effect(op) => {
                let list = self.list(&words);
                let operands = [Operand::Small(op as u16), Operand::List(&list)];
                return self.finish_call(Opcode::Effect, Operands::from_slice(&operands), apply);
            }
            Callee::Force => {
                let opcode = if tail { Opcode::TailForce } else { Opcode::Force };
                let thunk = Operands::from_slice(&[self.source(words[0])]);
                return self.finish_call(opcode, thunk, apply);
            }
        };
        let Family { short, general } = if tail { tail_call } else { call };
        let direct = matches!(apply.callee, Callee::Direct(..));
        let counted = if direct { words.len() } else { apply.args.len() };
        let short = short
            .get(counted.wrapping_sub(1))
            .filter(|_| direct || self.program[apply.signature].is_uniform());
        if let Some(&opcode) = short {
            let sources = words.iter().map(|&word| self.source(word));
            let operands = direct.then_some(first).into_iter().chain(sources).collect();
            self.finish_call(opcode, operands, apply);
        } else if tail {
            self.move_all(&(0..).map(Reg).zip(words).collect::<Vec<_>>());
            let callee = Operand::Reg(Reg(apply.args.len() as u32));
            self.emit(general, &[first, callee][..if direct { 1 } else { 2 }]);
        } else {
            let list = self.list(&words);
            self.finish_call(general, Operands::from_slice(&[first, Operand::List(&list)]), apply);
        }
    }

    /// Writes a call and, unless it is a tail call, takes its results on to their continuation.
    fn finish_call(&mut self, opcode: Opcode, mut operands: Operands<'_>, apply: &'a Apply) {
        let Some(returns) = apply.returns else { return self.emit(opcode, &operands) };
        let results = &self.function[returns].params[..];
        let single = if let [result] = *results { Some(result) } else { None };
        let handler = apply.unwind.as_ref().map(|unwind| self.landing_pad(unwind));
        operands.push(Operand::Site {
            result: self.destination(single),
            frame: self.frame(),
            handler,
        });
        self.emit(opcode, &operands);
        if results.len() > 1 {
            let unused = self.temporary();
            let place = |&result: &Var| self.registers.of[result].unwrap_or(unused);
            self.emit(
                Opcode::Results,
                &[Operand::List(&results.iter().map(place).collect::<Vec<_>>())],
            );
        }
        self.jump_or_test(returns);
    }

    /// A host function has no frame here, so in tail position it is called and then returned from.
    fn host(&mut self, callee: (External<NameId, Sig>, Hint), apply: &'a Apply) {
        let host = self.out.manifest.host(callee, apply.signature, apply.origin);
        let (host, list) = (Operand::Address(host), self.list(&apply.args));
        if apply.returns.is_some() {
            return self.finish_call(
                Opcode::Host,
                Operands::from_slice(&[host, Operand::List(&list)]),
                apply,
            );
        }
        let result = self.destination(None);
        let site = Operand::Site { result, frame: self.frame(), handler: None };
        self.emit(Opcode::Host, &[host, Operand::List(&list), site]);
        self.emit(Opcode::Return, &[Operand::Reg(result)]);
    }

    pub(super) fn give_back(&mut self, results: &[Simple]) {
        match *results {
            [] => self.emit(Opcode::ReturnSmall, &[Operand::Imm(1)]),
            [result] => match small_word(result) {
                Some(word) => self.emit(Opcode::ReturnSmall, &[Operand::Imm(word)]),
                None => {
                    let result = self.source(result);
                    self.emit(Opcode::Return, &[result]);
                }
            },
            _ => {
                let list = self.list(results);
                self.emit(Opcode::ReturnMany, &[Operand::List(&list)]);
            }
        }
    }

    pub(super) fn raise(&mut self, exception: Simple, unwind: Option<&Unwind>) {
        if let Some(Unwind { handler, extra }) = unwind {
            let args: SmallVec<[Simple; 4]> =
                std::iter::once(exception).chain(extra.iter().copied()).collect();
            self.pass(*handler, &args);
            return self.jump(self.labels[*handler]);
        }
        let again = exception.as_var().is_some_and(|var| self.caught[var]);
        let exception = self.source(exception);
        self.emit(if again { Opcode::Reraise } else { Opcode::Raise }, &[exception]);
    }

    fn landing_pad(&mut self, unwind: &'a Unwind) -> Label {
        match self.pads.last() {
            Some(&(label, last))
                if last.handler == unwind.handler && last.extra == unwind.extra =>
            {
                label
            }
            _ => {
                let label = self.out.asm.label();
                self.pads.push((label, unwind));
                label
            }
        }
    }

    pub(super) fn landing_pads(&mut self) {
        for (label, Unwind { handler, extra }) in std::mem::take(&mut self.pads) {
            self.out.asm.place(label);
            let params = &self.function[*handler].params;
            self.move_all(&self.moves_into(&params[1..], extra).collect::<Vec<_>>());
            if self.registers.of[params[0]].is_some() {
                let exception = self.destination(Some(params[0]));
                self.emit(Opcode::Catch, &[Operand::Reg(exception)]);
            }
            self.jump(self.labels[*handler]);
        }
    }
}
