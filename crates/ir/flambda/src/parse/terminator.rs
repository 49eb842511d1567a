//! Parses the last line of a continuation.

use midspan_base::{EffectOp, External, Hint, Signature};

use super::Parser;
use super::function::FunctionParser;
use super::lexer::{Parsed, Reader, Sort, Token};
use crate::{Apply, Arm, Callee, Jump, NameId, Sig, Simples, Switch, Terminator, Trap, Unwind};

impl FunctionParser<'_, '_> {
    /// Reads a terminator, if the line starts as one does.
    pub(super) fn terminator(&mut self) -> Parsed<Option<Terminator>> {
        let rest: fn(&mut Self) -> Parsed<Terminator> = match self.cursor().peek().text {
            "tail" | "apply" | "enter" | "call" | "host" | "force" => {
                return self.apply().map(Some);
            }
            "c.call" | "c.leaf_call" | "c.callback" | "c.release" | "c.export" => {
                return self.apply().map(Some);
            }
            name if EffectOp::from_name(name).is_some() => return self.apply().map(Some),
            "jump" => Self::jump,
            "if" => Self::branch,
            "switch" => Self::switch,
            "return" => Self::results,
            "raise" => Self::raise,
            "invalid" => Self::invalid,
            _ => return Ok(None),
        };
        self.cursor().advance();
        rest(self).map(Some)
    }

    fn jump(&mut self) -> Parsed<Terminator> {
        let (to, args) = (self.cont()?, self.optional_arguments()?);
        let trap = match self.clause("push", Self::cont)? {
            Some(handler) => Some(Trap::Push(handler)),
            None => self.clause("pop", Self::cont)?.map(Trap::Pop),
        };
        Ok(Terminator::Jump(Jump { to, args, trap }))
    }

    fn branch(&mut self) -> Parsed<Terminator> {
        let (condition, then) = (self.operand()?, self.after("then", Self::cont)?);
        Ok(Terminator::If(condition, then, self.after("else", Self::cont)?))
    }

    fn switch(&mut self) -> Parsed<Terminator> {
        Ok(Terminator::Switch(Box::new(Switch {
            scrutinee: self.operand()?,
            arms: self.parenthesised(Self::arm)?,
            default: self.clause("else", Self::cont)?,
            origin: self.origin(),
        })))
    }

    fn arm(&mut self) -> Parsed<Arm> {
        let low = self.cursor().int()?;
        let high = self.clause("to", |this| this.cursor().int())?.unwrap_or(low);
        Ok(Arm { low, high, to: self.after("->", Self::cont)? })
    }

    fn results(&mut self) -> Parsed<Terminator> {
        Ok(Terminator::Return(match self.cursor().peek().sort {
            Sort::EndOfLine => Simples::new(),
            _ => self.separated(Self::operand)?,
        }))
    }

    fn raise(&mut self) -> Parsed<Terminator> {
        Ok(Terminator::Raise(self.operand()?, self.unwind()?.map(Box::new), self.origin()))
    }

    fn invalid(&mut self) -> Parsed<Terminator> {
        let has_message = self.cursor().peek().sort == Sort::String;
        Ok(Terminator::Invalid(has_message.then(|| self.file.name()).transpose()?, self.origin()))
    }

    fn apply(&mut self) -> Parsed<Terminator> {
        let is_tail = self.cursor().eat("tail");
        let callee = self.callee()?;
        let args: Simples = self.parenthesised(Self::operand)?;
        let returns = (!is_tail).then(|| self.after("->", Self::cont)).transpose()?;
        let (unwind, region) = (self.unwind()?, self.clause("in", Self::var)?);
        let inline = self.inline()?;
        let signature = match self.file.clause("as", Parser::signature)? {
            Some(signature) => signature,
            None => self.file.program.signature(Signature::uniform(args.len())),
        };
        let origin = self.origin();
        let apply = Apply { callee, signature, args, returns, unwind, region, inline, origin };
        Ok(Terminator::Apply(Box::new(apply)))
    }

    fn callee(&mut self) -> Parsed<Callee> {
        let keyword = self.cursor().advance();
        Ok(match keyword.text {
            "apply" => Callee::Unknown(self.operand()?),
            "enter" => Callee::Indirect(self.operand()?),
            "call" => {
                let closure = |this: &mut Self| {
                    let closure = this.operand()?;
                    this.cursor().expect("]").map(|()| closure)
                };
                Callee::Direct(self.file.code()?, self.clause("[", closure)?)
            }
            "force" => Callee::Force,
            name if let Some(op) = EffectOp::from_name(name) => Callee::Effect(op),
            _ => {
                let callee = self.external(keyword)?;
                let meaning = |token: Token<'_>| Hint::from_name(token.text);
                let hint = self.clause(":", |this| this.cursor().choose("a hint", meaning))?;
                Callee::Host(callee, hint.unwrap_or_default())
            }
        })
    }

    fn external(&mut self, keyword: Token<'_>) -> Parsed<External<NameId, Sig>> {
        let signature = |this: &mut Self| {
            let signature = this.after("[", |this| this.file.signature())?;
            this.cursor().expect("]").map(|()| signature)
        };
        Ok(match keyword.text {
            "host" => External::Host(self.file.name()?),
            "c.call" => External::C(self.file.name()?),
            "c.leaf_call" => External::CLeaf(self.file.name()?),
            "c.callback" => External::Callback(signature(self)?),
            "c.release" => External::Release,
            "c.export" => External::Export(self.file.name()?, signature(self)?),
            _ => return Err(keyword.expected("a call, such as `apply`")),
        })
    }

    fn unwind(&mut self) -> Parsed<Option<Unwind>> {
        self.clause("unwind", |this| {
            Ok(Unwind { handler: this.cont()?, extra: this.optional_arguments()? })
        })
    }
}
