//! The rules of terminators, and of the trap and region stacks.
//!
//! A handler is pushed in one place, and a region begins in one place, so whatever lies below
//! either on its stack is always the same. The top entry therefore identifies the whole stack, and
//! two stacks can be compared in constant time.

use midspan_base::{External, Hint, Kind, Signature};

use super::arrival::{Arrival, Role, Stacks};
use super::body::Body;
use super::{Outcome, Problem, check_int, require};
use crate::{Apply, Callee, Code, Cont, Jump, Simple, Switch, Terminator, Trap, Unwind, Var};

impl Body<'_> {
    pub(super) fn terminator(&mut self, terminator: &Terminator) -> Outcome {
        match terminator {
            Terminator::Jump(jump) => self.jump(jump),
            &Terminator::If(condition, then, otherwise) => {
                self.operand_of(condition, Kind::Value)?;
                self.join(then, &[])?;
                self.join(otherwise, &[])
            }
            Terminator::Switch(switch) => self.switch(switch),
            Terminator::Apply(apply) => self.apply(apply),
            Terminator::Return(results) => {
                let signature = self.checker.signature(self.function.signature)?;
                self.operands("results", results, signature.results())?;
                self.leaves()
            }
            Terminator::Raise(exception, unwind, origin) => {
                self.checker.origin(*origin)?;
                self.operand_of(*exception, Kind::Value)?;
                self.unwind(unwind.as_deref())
            }
            &Terminator::Invalid(message, origin) => {
                self.checker.name(message)?;
                self.checker.origin(origin)
            }
        }
    }

    fn jump(&mut self, jump: &Jump) -> Outcome {
        match jump.trap {
            Some(Trap::Push(handler)) => {
                self.arrive(handler, Role::Handler)?;
                let first = self.parameters(handler)?.first();
                let kind = first.map(|&param| self.declared_kind(param)).transpose()?;
                let fits = kind == Some(Kind::Value);
                require(fits, || Problem::NoExceptionParameter(self.cont_name(handler)))?;
                self.stacks.trap = Some(handler);
            }
            Some(Trap::Pop(handler)) => self.stacks.trap = self.at_push(handler)?.trap,
            None => {}
        }
        self.join(jump.to, &jump.args)
    }

    fn switch(&mut self, switch: &Switch) -> Outcome {
        self.checker.origin(switch.origin)?;
        self.operand_of(switch.scrutinee, Kind::Value)?;
        let mut previous = i64::MIN;
        for arm in &switch.arms {
            check_int(arm.low)?;
            check_int(arm.high)?;
            require(arm.low <= arm.high, || Problem::EmptyArm(arm.low, arm.high))?;
            require(previous < arm.low, || Problem::UnsortedArm(arm.low))?;
            previous = arm.high;
            self.join(arm.to, &[])?;
        }
        switch.default.map_or(Ok(()), |default| self.join(default, &[]))
    }

    fn apply(&mut self, apply: &Apply) -> Outcome {
        self.checker.origin(apply.origin)?;
        let signature = self.checker.signature(apply.signature)?;
        self.callee(apply, signature)?;
        self.operands("arguments", &apply.args, signature.words())?;
        apply.region.map_or(Ok(()), |region| self.allocates_in(region))?;
        if let Some(returns) = apply.returns {
            self.arrive(returns, Role::Return)?;
            self.receives(self.parameters(returns)?, signature.results())?;
        } else {
            let ours = self.checker.signature(self.function.signature)?;
            require(signature.results() == ours.results(), || Problem::TailResults)?;
            self.leaves()?;
        }
        self.unwind(apply.unwind.as_ref())
    }

    fn callee(&self, apply: &Apply, signature: &Signature) -> Outcome {
        match apply.callee {
            Callee::Unknown(callee) | Callee::Indirect(callee) => {
                self.operand_of(callee, Kind::Value)
            }
            Callee::Direct(code, closure) => self.direct(apply, code, closure),
            Callee::Host(callee, hint) => {
                self.checker.name(callee.name().copied())?;
                callee.signature().map(|&it| self.checker.signature(it)).transpose()?;
                let mut groups = signature.groups().chain([signature.results()]);
                require(groups.all(|group| group.len() == 1) && !signature.has_list(), || {
                    Problem::HostSignature
                })?;
                if !matches!(callee, External::Host(_)) {
                    let callee = self.checker.program.external(callee);
                    callee
                        .check(signature.words(), signature.results()[0])
                        .map_err(Problem::External)?;
                }
                let gives_value = signature.results() == [Kind::Value];
                require(hint == Hint::Any || gives_value, || Problem::HostHint)
            }
            Callee::Force => {
                let fits = signature.arity() == 1 && signature.is_uniform();
                require(fits, || Problem::ForceSignature)
            }
            Callee::Effect(op) => {
                let fits = signature.arity() == op.arity() && signature.is_uniform();
                require(fits, || Problem::EffectSignature(op))
            }
        }
    }

    fn direct(&self, apply: &Apply, code: Code, closure: Option<Simple>) -> Outcome {
        let callee = self.checker.function(code)?;
        let actual = self.checker.signature(callee.signature)?;
        let name = || self.checker.code_name(code);
        require(apply.signature == callee.signature, || Problem::WrongSignature {
            call: self.checker.program[apply.signature].to_string(),
            callee: name(),
            actual: actual.to_string(),
        })?;
        match (closure, callee.closure) {
            (Some(closure), Some(_)) => self.operand_of(closure, Kind::Value),
            (Some(_), None) => Err(Problem::NeedlessClosure(name()).into()),
            (None, Some(_)) => Err(Problem::MissingClosure(name()).into()),
            (None, None) => Ok(()),
        }
    }

    fn unwind(&self, unwind: Option<&Unwind>) -> Outcome {
        let Some(&Unwind { handler, ref extra }) = unwind else {
            return Err(Box::new(match (self.stacks.trap, self.stacks.region) {
                (Some(handler), _) => Problem::MissingUnwind(self.cont_name(handler)),
                (None, Some(region)) => Problem::RaiseLeavesRegion(self.var_name(region)),
                (None, None) => return Ok(()),
            }));
        };
        let pushed_in = self.at_push(handler)?.region;
        require(pushed_in == self.stacks.region, || Problem::UnwindAcrossRegion {
            handler: self.cont_name(handler),
            here: self.region_name(self.stacks.region),
            there: self.region_name(pushed_in),
        })?;
        self.passes(extra, self.parameters(handler)?.get(1..).unwrap_or_default())
    }

    fn join(&mut self, to: Cont, args: &[Simple]) -> Outcome {
        self.arrive(to, Role::Join)?;
        self.passes(args, self.parameters(to)?)
    }

    /// Records an edge that leaves with the current stacks.
    fn arrive(&mut self, to: Cont, role: Role) -> Outcome {
        self.parameters(to)?;
        require(to != Cont::ENTRY, || Problem::EdgeToEntry)?;
        let here = self.stacks;
        let Some(Arrival { role: first, stacks: there }) = self.arrivals[to] else {
            self.arrivals[to] = Some(Arrival { role, stacks: here });
            return Ok(());
        };
        let cont = || self.cont_name(to);
        let disagree =
            |stack, here, there| Problem::StacksDisagree { stack, cont: cont(), here, there };
        Err(Box::new(match (first, role) {
            (Role::Handler, _) | (_, Role::Handler) => Problem::SharedHandler(cont()),
            (Role::Return, _) | (_, Role::Return) => Problem::SharedReturn(cont()),
            _ if here.trap != there.trap => {
                disagree("trap", self.trap_name(here.trap), self.trap_name(there.trap))
            }
            _ if here.region != there.region => {
                disagree("region", self.region_name(here.region), self.region_name(there.region))
            }
            _ => return Ok(()),
        }))
    }

    fn leaves(&self) -> Outcome {
        Err(Box::new(match (self.stacks.trap, self.stacks.region) {
            (Some(handler), _) => Problem::LeftOpen("trap", self.cont_name(handler)),
            (None, Some(region)) => Problem::LeftOpen("region", self.var_name(region)),
            (None, None) => return Ok(()),
        }))
    }

    /// The stacks before the push of `handler`, which must be the innermost trap.
    fn at_push(&self, handler: Cont) -> Outcome<Stacks> {
        require(self.stacks.trap == Some(handler), || Problem::NotInnermost {
            stack: "trap",
            named: self.cont_name(handler),
            innermost: self.trap_name(self.stacks.trap),
        })?;
        Ok(self.arrivals[handler].expect("a trap is installed by a push").stacks)
    }

    pub(super) fn begin_region(&mut self, region: Var) {
        self.outer_regions.grow(self.function.vars.len(), None);
        self.outer_regions[region] = self.stacks.region.replace(region);
    }

    pub(super) fn end_region(&mut self, region: Var) -> Outcome {
        self.names_region(region, self.stacks.region)?;
        self.stacks.region = self.outer_regions[region];
        Ok(())
    }

    pub(super) fn allocates_in(&self, region: Var) -> Outcome {
        self.names_region(region, self.stacks.region.or(self.function.region))
    }

    fn names_region(&self, named: Var, innermost: Option<Var>) -> Outcome {
        require(innermost == Some(named), || Problem::NotInnermost {
            stack: "region",
            named: self.var_name(named),
            innermost: self.region_name(innermost),
        })
    }

    fn trap_name(&self, trap: Option<Cont>) -> String {
        trap.map_or("none".to_owned(), |handler| self.cont_name(handler))
    }

    fn region_name(&self, region: Option<Var>) -> String {
        region.map_or("none".to_owned(), |region| self.var_name(region))
    }
}
