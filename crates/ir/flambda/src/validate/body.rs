//! The walk over a function's body, and the scope and kinds of its variables.
//!
//! In [`Cfg::order`], a continuation comes after its dominators and after at least one of its
//! predecessors. So a single pass sees each definition before its uses, and knows the trap and
//! region stacks on entry to each continuation.

use midspan_base::{Diagnostic, IdMap, Kind, Literal};

use super::arrival::{Arrival, Stacks};
use super::{Checker, Entity, Outcome, Place, Problem, check_int, lookup, require};
use crate::{Cfg, Code, Cont, Function, Simple, Var};

pub(super) struct Body<'a> {
    pub(super) checker: Checker<'a>,
    pub(super) code: Code,
    pub(super) function: &'a Function,
    cfg: &'a Cfg,
    /// Where each variable that has been passed is defined.
    definitions: IdMap<Var, Option<Cont>>,
    /// Which of those are frame variables. It grows only as far as the last of them.
    pub(super) in_frame: IdMap<Var, bool>,
    /// The first edge into each continuation.
    pub(super) arrivals: IdMap<Cont, Option<Arrival>>,
    /// The region around each region that has been opened.
    pub(super) outer_regions: IdMap<Var, Option<Var>>,
    current: Cont,
    pub(super) stacks: Stacks,
    place: Place,
}

impl<'a> Body<'a> {
    pub(super) fn check(checker: Checker<'_>, code: Code) -> Result<(), Diagnostic> {
        let function = &checker.program[code];
        let mut body = Body {
            checker,
            code,
            function,
            cfg: &Cfg::new(function),
            definitions: IdMap::filled(function.vars.len(), None),
            in_frame: IdMap::default(),
            arrivals: IdMap::filled(function.conts.len(), None),
            outer_regions: IdMap::default(),
            current: Cont::ENTRY,
            stacks: Stacks::default(),
            place: Place::Function(code),
        };
        body.walk().map_err(|problem| checker.describer.diagnostic(body.place, &problem))
    }

    fn walk(&mut self) -> Outcome {
        let function = self.function;
        let entry = self.parameters(Cont::ENTRY)?;
        function.closure.map_or(Ok(()), |closure| self.define(closure, Kind::Value))?;
        function.region.map_or(Ok(()), |region| self.define(region, Kind::Region))?;
        if let Some((from, to)) = self.cfg.irreducible_edge() {
            self.place = Place::Terminator(self.code, from);
            return Err(Problem::Irreducible(self.cont_name(to)).into());
        }
        self.place = Place::Parameters(self.code, Cont::ENTRY);
        self.receives(entry, self.checker.signature(function.signature)?.words())?;
        self.cfg.order().iter().try_for_each(|&cont| self.continuation(cont))
    }

    fn continuation(&mut self, cont: Cont) -> Outcome {
        let body = &self.function[cont];
        self.current = cont;
        self.stacks = self.arrivals[cont].map_or(Stacks::default(), |arrival| arrival.stacks);
        self.place = Place::Parameters(self.code, cont);
        for &param in &body.params {
            let kind = self.declared_kind(param)?;
            require(kind != Kind::Region, || Problem::EscapingToken)?;
            self.define(param, kind)?;
        }
        for (index, binding) in body.bindings.iter().enumerate() {
            self.place = Place::Binding(self.code, cont, index);
            self.binding(binding)?;
        }
        self.place = Place::Terminator(self.code, cont);
        self.terminator(&body.terminator)
    }

    pub(super) fn define(&mut self, var: Var, expected: Kind) -> Outcome {
        self.declared_as(var, expected)?;
        let earlier = self.definitions[var].replace(self.current);
        require(earlier.is_none(), || Problem::Redefined(self.var_name(var)))
    }

    /// The kind of an operand, which must be one that can be used here.
    #[inline]
    pub(super) fn operand(&self, operand: Simple) -> Outcome<Kind> {
        match operand {
            Simple::Var(var) if self.is_in_frame(var) => {
                Err(Problem::VariableAsValue(self.var_name(var)).into())
            }
            Simple::Var(var) => self.in_scope(var),
            Simple::Literal(Literal::Int(number)) => check_int(number).map(|()| Kind::Value),
            Simple::Literal(literal) => Ok(literal.kind()),
            Simple::Symbol(symbol) => self.checker.value_symbol(symbol).map(|()| Kind::Value),
        }
    }

    /// The kind of an operand that must be a frame variable.
    pub(super) fn variable(&self, operand: Simple) -> Outcome<Kind> {
        let variable = operand.as_var().filter(|&var| self.is_in_frame(var));
        self.in_scope(variable.ok_or(Problem::NotAVariable)?)
    }

    #[inline]
    fn is_in_frame(&self, var: Var) -> bool {
        self.in_frame.get(var) == Some(&true)
    }

    #[inline]
    fn in_scope(&self, var: Var) -> Outcome<Kind> {
        let kind = self.declared_kind(var)?;
        let home = self.definitions[var];
        let in_scope = home.is_some_and(|home| self.cfg.dominates(home, self.current));
        require(in_scope, || Problem::OutOfScope(self.var_name(var))).map(|()| kind)
    }

    #[inline]
    pub(super) fn operand_of(&self, operand: Simple, expected: Kind) -> Outcome {
        let found = self.operand(operand)?;
        require(found == expected, || {
            let what = match operand {
                Simple::Var(var) => self.var_name(var),
                Simple::Literal(_) => "a literal".to_owned(),
                Simple::Symbol(symbol) => self.checker.symbol_name(symbol),
            };
            Problem::WrongKind { what, expected, found }
        })
    }

    /// Checks operands against the kinds that are needed. Errors call them `what`.
    pub(super) fn operands(&self, what: &'static str, args: &[Simple], kinds: &[Kind]) -> Outcome {
        check_count(what, kinds.len(), args.len())?;
        args.iter().zip(kinds).try_for_each(|(&arg, &kind)| self.operand_of(arg, kind))
    }

    /// Checks the arguments of an edge against the parameters that receive them.
    pub(super) fn passes(&self, args: &[Simple], params: &[Var]) -> Outcome {
        check_count("arguments", params.len(), args.len())?;
        let mut pairs = args.iter().zip(params);
        pairs.try_for_each(|(&arg, &param)| self.operand_of(arg, self.declared_kind(param)?))
    }

    /// Checks parameters against the kinds that they receive.
    pub(super) fn receives(&self, params: &[Var], kinds: &[Kind]) -> Outcome {
        check_count("parameters", kinds.len(), params.len())?;
        params.iter().zip(kinds).try_for_each(|(&param, &kind)| self.declared_as(param, kind))
    }

    fn declared_as(&self, var: Var, expected: Kind) -> Outcome {
        let found = self.declared_kind(var)?;
        require(found == expected, || Problem::WrongKind {
            what: self.var_name(var),
            expected,
            found,
        })
    }

    #[inline]
    pub(super) fn declared_kind(&self, var: Var) -> Outcome<Kind> {
        Ok(lookup(&self.function.vars, var, "variable")?.kind)
    }

    pub(super) fn var_name(&self, var: Var) -> String {
        self.checker.describer.name(Entity::Var(self.code, var))
    }

    pub(super) fn cont_name(&self, cont: Cont) -> String {
        self.checker.describer.name(Entity::Cont(self.code, cont))
    }

    pub(super) fn parameters(&self, cont: Cont) -> Outcome<&'a [Var]> {
        Ok(&lookup(&self.function.conts, cont, "continuation")?.params)
    }
}

pub(super) fn check_count(what: &'static str, expected: usize, found: usize) -> Outcome {
    require(found == expected, || Problem::WrongCount { what, expected, found })
}
