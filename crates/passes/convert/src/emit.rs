//! Writes variables, bindings and terminators at the cursor of the current function.
//!
//! The cursor is an edge that has no target yet, rather than a continuation. A continuation is
//! created only when code has to go there. So an empty branch becomes a direct edge, and the push
//! or pop of a trap is attached to a jump that was needed anyway.

use midspan_base::{Arena, Hint, Kind, Layout, Literal, Prim};
use midspan_env::{Target, Value};
use midspan_flambda::{
    Binding, Code, Cont, Continuation, Function, Jump, Op, Origin, Simple, Simples, Static,
    Terminator, Trap, Var, VarInfo,
};
use midspan_lambda::{self as lambda, Expr, Place};
use rustc_hash::FxHashMap;

use crate::Converter;
use crate::captures::{Captures, Deferred};

/// A loose end of the control-flow graph.
#[derive(Clone, Copy)]
pub(crate) enum Port {
    /// The end of a continuation that has no terminator yet.
    End(Cont),
    /// The same, but it must end in a jump that changes the trap stack.
    Trap(Cont, Trap),
    /// One side of the `If` that ends a continuation.
    Branch(Cont, bool),
}

/// A function that is being written.
pub(crate) struct Frame {
    pub(crate) code: Code,
    /// The target for a result that must leave traps or regions before it can be returned.
    pub(crate) exit: Target,
    /// Where the next code goes. It is stale once a path has ended.
    pub(crate) cursor: Port,
    pub(crate) facts: Arena<Var, Facts>,
    pub(crate) captures: Captures,
    /// The closures that cannot be built until the shape of this function's environment is known.
    pub(crate) deferred: Vec<Deferred>,
    /// The words of its mutables that live in the frame.
    pub(crate) variables: FxHashMap<lambda::Var, Value<Var>>,
    /// Whether the next code computes a field of a `letrec` block, which nothing may read yet.
    pub(crate) is_filling: bool,
}

/// What conversion remembers of a Flambda variable.
#[derive(Clone, Copy)]
pub(crate) struct Facts {
    /// The continuation that defines it.
    home: Cont,
    /// The code of the closure that it holds.
    pub(crate) code: Option<Code>,
}

impl Frame {
    pub(crate) fn new(code: Code, exit: Target) -> Self {
        let cursor = Port::End(Cont::ENTRY);
        let (captures, deferred, variables, is_filling) = Default::default();
        Self { code, exit, cursor, facts: Arena::new(), captures, deferred, variables, is_filling }
    }

    /// Declares a variable that `home` defines.
    fn declare(&mut self, function: &mut Function, home: Cont, info: VarInfo) -> Var {
        self.facts.alloc(Facts { home, code: None });
        function.vars.alloc(info)
    }
}

/// The declaration of a variable that the user did not name.
pub(crate) const fn unnamed(kind: Kind, hint: Hint) -> VarInfo {
    VarInfo { kind, hint, name: None }
}

/// Any value.
pub(crate) const VALUE: VarInfo = unnamed(Kind::Value, Hint::Any);
/// A tagged int.
pub(crate) const INT: VarInfo = unnamed(Kind::Value, Hint::Int);
/// The token of a region.
pub(crate) const REGION: VarInfo = unnamed(Kind::Region, Hint::Any);

/// Variables.
impl Converter<'_> {
    #[inline]
    pub(crate) fn function(&mut self) -> &mut Function {
        &mut self.program[self.frame.code]
    }

    pub(crate) fn declare(&mut self, home: Cont, info: VarInfo) -> Var {
        self.frame.declare(&mut self.program[self.frame.code], home, info)
    }

    /// Adds a parameter to a continuation.
    pub(crate) fn param(&mut self, cont: Cont, info: VarInfo) -> Simple {
        let var = self.declare(cont, info);
        self.function()[cont].params.push(var);
        var.into()
    }

    /// Adds a parameter for each word of `layout`.
    pub(crate) fn params(&mut self, cont: Cont, layout: &Layout) -> Value {
        Value::of_layout(layout, &mut |kind, hint| self.param(cont, unnamed(kind, hint)))
    }

    pub(crate) fn kind(&self, word: Simple) -> Kind {
        self.program[self.frame.code].kind(word)
    }

    pub(crate) fn hint(&self, word: Simple) -> Hint {
        match word {
            Simple::Var(var) => self.program[self.frame.code][var].hint,
            Simple::Literal(Literal::Int(_)) => Hint::Int,
            _ => Hint::Any,
        }
    }

    /// The code of a closure, if it is known.
    pub(crate) fn code_of(&self, word: Simple) -> Option<Code> {
        match word {
            Simple::Var(var) => self.frame.facts[var].code,
            Simple::Symbol(symbol) => match self.program[symbol] {
                Static::Closure(code) => Some(code),
                _ => None,
            },
            Simple::Literal(_) => None,
        }
    }

    /// Binds a variable of the source to words of the current function.
    pub(crate) fn bind(&mut self, var: lambda::Var, value: Value) -> Option<()> {
        self.christen(var, &value);
        if self.survey.is_in_frame(var) {
            self.declare_in_frame(var, &value);
            return Some(());
        }
        let bound = self.env.bind(var, value);
        self.checked(bound)
    }

    /// Gives the name and hints of `var` to the words of `value` that have none.
    pub(crate) fn christen(&mut self, var: lambda::Var, value: &Value) {
        let name = self.env.user_name(var, self.program);
        let mut words = value.words().into_iter();
        self.unit[var].layout.for_each_word(&mut |_, hint| {
            let Some(word) = words.next() else { return };
            if let Some(code) = self.code_of(word) {
                self.program[code].name = self.program[code].name.or(name);
            }
            let Simple::Var(word) = word else { return };
            // A hint holds from the definition on, so no test may lie between that and the promise.
            let home = self.frame.facts[word].home;
            let promised = matches!(self.frame.cursor, Port::End(cont) if cont == home);
            let info = &mut self.function().vars[word];
            info.name = info.name.or(name);
            if promised && info.hint == Hint::Any {
                info.hint = hint;
            }
        });
    }

    /// The region that an allocation or a call names.
    pub(crate) fn region_for(&mut self, place: Place) -> Option<Var> {
        let function = &mut self.program[self.frame.code];
        match place {
            Place::Heap => None,
            Place::Local => {
                self.env.current_region(|| self.frame.declare(function, Cont::ENTRY, REGION))
            }
        }
    }

    pub(crate) fn origin(&mut self, expr: Expr) -> Origin {
        self.program.origin(self.unit[expr].span)
    }
}

/// Bindings.
impl Converter<'_> {
    /// Adds a binding, whose result is in `region` if there is one.
    pub(crate) fn emit_in(
        &mut self,
        region: Option<Var>,
        op: Op,
        args: Simples,
        info: VarInfo,
        origin: Origin,
    ) -> Var {
        let cont = self.open();
        let var = self.declare(cont, info);
        let bindings = &mut self.function()[cont].bindings;
        if bindings.is_empty() {
            // Most continuations are this short, and fresh memory is most of conversion's cost.
            bindings.reserve_exact(2);
        }
        bindings.push(Binding { var, op, args, region, origin });
        var
    }

    pub(crate) fn emit(&mut self, op: Op, args: &[Simple], info: VarInfo, origin: Origin) -> Var {
        self.emit_in(None, op, Simples::from_slice(args), info, origin)
    }

    pub(crate) fn emit_prim(&mut self, prim: Prim, args: &[Simple], origin: Origin) -> Simple {
        let (kind, hint) = prim.result();
        self.emit(Op::Prim(prim), args, unnamed(kind, hint), origin).into()
    }
}

/// Control.
impl Converter<'_> {
    pub(crate) fn new_cont(&mut self) -> Cont {
        self.function().conts.alloc(Continuation::new([]))
    }

    /// The continuation at the cursor, made now if need be.
    pub(crate) fn open(&mut self) -> Cont {
        if let Port::End(cont) = self.frame.cursor {
            return cont;
        }
        let cont = self.new_cont();
        self.jump(cont, Simples::new());
        self.frame.cursor = Port::End(cont);
        cont
    }

    /// Ends the path, and gives the continuation in which it ends.
    pub(crate) fn terminate(&mut self, terminator: Terminator) -> Cont {
        let cont = self.open();
        self.function()[cont].terminator = terminator;
        cont
    }

    /// Ends the path by going to `to`.
    pub(crate) fn jump(&mut self, to: Cont, args: Simples) {
        let (from, trap) = match self.frame.cursor {
            Port::Trap(from, trap) => (from, Some(trap)),
            Port::Branch(from, side) if args.is_empty() => {
                if let Terminator::If(_, yes, no) = &mut self.function()[from].terminator {
                    *(if side { yes } else { no }) = to;
                }
                return;
            }
            _ => (self.open(), None),
        };
        self.function()[from].terminator = Terminator::Jump(Jump { to, args, trap });
    }

    /// Pushes or pops a trap on the way to whatever comes next.
    pub(crate) fn trap(&mut self, trap: Trap) {
        self.frame.cursor = Port::Trap(self.open(), trap);
    }

    /// Ends the path with an `If`, and gives its true and its false side.
    pub(crate) fn fork(&mut self, condition: Simple) -> [Port; 2] {
        let unset = Cont::ENTRY;
        let from = self.terminate(Terminator::If(condition, unset, unset));
        [true, false].map(|side| Port::Branch(from, side))
    }
}
