//! Turns each operation of the program into nodes and edges.

use midspan_base::{Elements, Hint, Id, Kind, Mutability, Prim};
use midspan_flambda::{
    Apply, Binding, Callee, Code, Cont, Continuation, Function, Op, Program, Sig, Simple, Static,
    Symbol, Terminator, Var,
};

use super::Flow;
use super::graph::{Node, Side, Traits};

pub(super) struct Constraints<'a> {
    pub(super) program: &'a Program,
    pub(super) flow: &'a mut Flow,
    pub(super) code: Code,
    pub(super) function: &'a Function,
    /// The static data that has a node, and whose contents are yet to be added.
    pub(super) unfilled: Vec<Symbol>,
}

/// What is passed on.
#[derive(Clone, Copy)]
enum Value {
    /// A word that the analysis does not follow, of these sorts.
    Plain(Traits),
    In(Node),
}

/// The sorts of a variable that needs no node, because it holds no blocks and no closures.
fn plain(function: &Function, var: Var) -> Option<Traits> {
    match (function[var].kind, function[var].hint) {
        (Kind::Value, Hint::Any) => None,
        (Kind::Value, Hint::Int) => Some(Traits::INT),
        _ => Some(Traits::OTHER),
    }
}

const UNKNOWN: Value = Value::Plain(Traits::UNKNOWN);

impl Constraints<'_> {
    pub(super) fn add_function(&mut self, is_unit: bool) {
        let function = self.function;
        let captures = function.group.is_some_and(|group| !self.program[group].slots.is_empty());
        // The forward pass has replaced any other function's own closure by static data.
        if let Some(closure) = function.closure.filter(|_| captures) {
            let own = self.closure(self.code);
            self.define(closure, Value::In(own));
        }
        if is_unit {
            let result = self.flow.result(self.code, 0);
            self.flow.graph.mark(result, Traits::OPEN);
        }
        for (_, cont) in function.conts.iter() {
            cont.bindings.iter().for_each(|binding| self.binding(binding));
            self.terminator(cont);
        }
        while let Some(symbol) = self.unfilled.pop() {
            self.fill(symbol);
        }
    }

    fn variable(&mut self, code: Code, var: Var) -> Value {
        plain(&self.program[code], var).map_or_else(
            || {
                let node = &mut self.flow.vars[self.flow.first_vars[code] + var.index()];
                Value::In(*node.get_or_insert_with(|| self.flow.graph.node()))
            },
            Value::Plain,
        )
    }

    fn symbol(&mut self, symbol: Symbol) -> Value {
        match self.program[symbol] {
            Static::Closure(code) => Value::In(self.closure(code)),
            Static::Export(_) => UNKNOWN,
            Static::Block(..) | Static::Cell => {
                Value::In(*self.flow.symbols[symbol].get_or_insert_with(|| {
                    self.unfilled.push(symbol);
                    self.flow.graph.node()
                }))
            }
            Static::Floats(_) => Value::Plain(Traits::BUFFER),
            Static::Bytes(_) | Static::Boxed(..) => Value::Plain(Traits::OTHER),
        }
    }

    fn fill(&mut self, symbol: Symbol) {
        if let Static::Block(_, fields) = &self.program[symbol] {
            let block = self.node(Simple::Symbol(symbol));
            self.block(block, fields);
        }
    }

    fn value(&mut self, operand: Simple) -> Value {
        match operand {
            Simple::Var(var) => self.variable(self.code, var),
            Simple::Symbol(symbol) => self.symbol(symbol),
            Simple::Literal(literal) if literal.kind() == Kind::Value => Value::Plain(Traits::INT),
            Simple::Literal(_) => Value::Plain(Traits::OTHER),
        }
    }

    /// A node that holds `operand`.
    fn node(&mut self, operand: Simple) -> Node {
        match self.value(operand) {
            Value::In(node) => node,
            plain => {
                let node = self.flow.graph.node();
                self.send(plain, node);
                node
            }
        }
    }

    fn send(&mut self, value: Value, to: Node) {
        match value {
            Value::Plain(sorts) => self.flow.graph.source(to, sorts),
            Value::In(from) => self.flow.graph.flow(from, to),
        }
    }

    fn pass(&mut self, operand: Simple, to: Node) {
        let value = self.value(operand);
        self.send(value, to);
    }

    /// Gives `value` to a parameter of `code`, which may get others too.
    fn bind(&mut self, value: Value, code: Code, param: Var) {
        if let Value::In(to) = self.variable(code, param) {
            self.send(value, to);
        }
    }

    fn bind_all(&mut self, args: &[Simple], code: Code, params: &[Var]) {
        for (&arg, &param) in args.iter().zip(params) {
            let value = self.value(arg);
            self.bind(value, code, param);
        }
    }

    /// Gives `var` its only value. They share a node if they can.
    fn define(&mut self, var: Var, value: Value) {
        let own = &mut self.flow.vars[self.flow.first_vars[self.code] + var.index()];
        match value {
            Value::In(node) if own.is_none() && plain(self.function, var).is_none() => {
                *own = Some(node)
            }
            _ => self.bind(value, self.code, var),
        }
    }

    fn mark(&mut self, operand: Simple, traits: Traits) {
        if let Value::In(node) = self.value(operand) {
            self.flow.graph.mark(node, traits);
        }
    }

    /// The node where the closures of `code` start.
    fn closure(&mut self, code: Code) -> Node {
        if let Some(node) = self.flow.closures[code] {
            return node;
        }
        let (node, function) = (self.flow.graph.node(), &self.program[code]);
        self.flow.closures[code] = Some(node);
        self.flow.graph.source(node, Traits::CLOSURE);
        self.flow.graph.structure_mut(node).members.push(code);
        if self.program.is_exact(code) {
            self.flow.graph.mark(node, Traits::UNCURRIED);
        }
        let mut params = function[Cont::ENTRY].params.iter();
        let last = self.curried(
            node,
            function.signature,
            |this, word| {
                this.bind(Value::In(word), code, *params.next().expect("the function is valid"));
            },
            |this, between| this.flow.graph.source(between, Traits::PARTIAL),
        );
        for index in 0..self.program[function.signature].results().len() {
            let result = self.flow.graph.word(last, Side::Result, index);
            self.flow.graph.flow(self.flow.result(code, index), result);
        }
        node
    }

    /// Follows the functions in `node` through the parameters of `signature`. It shows `word` the
    /// node of each parameter word, and `between` that of each function that awaits the next
    /// parameter. Returns the node of the functions that take the last.
    fn curried(
        &mut self,
        mut node: Node,
        signature: Sig,
        mut word: impl FnMut(&mut Self, Node),
        between: impl Fn(&mut Self, Node),
    ) -> Node {
        let signature = &self.program[signature];
        self.flow.graph.note_arity(node, signature.arity());
        if signature.has_list() {
            // The runtime moves the arguments into or out of the list.
            self.flow.graph.mark(node, Traits::OPEN);
        } else if signature.arity() == 0 {
            self.flow.graph.mark(node, Traits::UNCURRIED);
        }
        for (at, group) in signature.groups().enumerate() {
            if at > 0 {
                node = self.flow.graph.word(node, Side::Result, 0);
                between(self, node);
            }
            for index in 0..group.len() {
                let param = self.flow.graph.word(node, Side::Param, index);
                word(self, param);
            }
        }
        node
    }

    fn block(&mut self, block: Node, fields: &[Simple]) {
        self.flow.graph.source(block, Traits::BLOCK);
        for (index, &value) in fields.iter().enumerate() {
            let field = self.flow.graph.field(block, index, |field| field.is_made = true);
            self.pass(value, field);
        }
    }

    fn binding(&mut self, &Binding { var, op, ref args, .. }: &Binding) {
        let value = match op {
            Op::Prim(prim) => self.prim(prim, args),
            Op::Environment => {
                let block = self.flow.graph.node();
                self.block(block, args);
                self.flow.graph.mark(block, Traits::MEASURED);
                Value::In(block)
            }
            Op::Closures(group) => {
                (0..).zip(args).for_each(|(at, &arg)| self.pass(arg, self.flow.slot(group, at)));
                Value::In(self.closure(self.program[group].members[0]))
            }
            Op::Sibling(_, to) => Value::In(self.closure(to)),
            Op::Slot(code, slot) => {
                let node = self.flow.slot(self.program[code].group.expect("it has slots"), slot);
                self.flow.read_slots[node] = true;
                Value::In(node)
            }
            Op::Load(cell) => self.symbol(cell),
            // The forward pass has replaced each use of its result.
            Op::Store(cell) => {
                self.store(Simple::Symbol(cell), args[0]);
                return;
            }
            Op::Variable(_) => return self.bind_all(args, self.code, &[var]),
            Op::Read(_) => self.value(args[0]),
            Op::Write => self.store(args[0], args[1]),
            Op::MakeThunk(_) | Op::Peek | Op::InitThunk | Op::Handler => self.outside(args),
            Op::BeginRegion | Op::EndRegion | Op::HasCode(_) => Value::Plain(Traits::INT),
            Op::Record(_) | Op::Word(..) | Op::InitWord(_) => unreachable!("closures are typed"),
        };
        self.define(var, value);
    }

    fn store(&mut self, variable: Simple, value: Simple) -> Value {
        let variable = self.node(variable);
        self.pass(value, variable);
        Value::Plain(Traits::INT)
    }

    /// An operation that the analysis does not see into.
    fn outside(&mut self, operands: &[Simple]) -> Value {
        operands.iter().for_each(|&operand| self.mark(operand, Traits::OPEN));
        UNKNOWN
    }

    #[deny(clippy::wildcard_enum_match_arm)]
    fn prim(&mut self, prim: Prim, args: &[Simple]) -> Value {
        use Prim::*;
        match prim {
            MakeBlock(_, mutability) => {
                let block = self.flow.graph.node();
                self.block(block, args);
                if mutability == Mutability::Mutable {
                    self.flow.graph.mark(block, Traits::MUTABLE);
                }
                return Value::In(block);
            }
            Field(index, _) => {
                let block = self.node(args[0]);
                return Value::In(self.flow.graph.field(block, index as _, |it| it.is_read = true));
            }
            SetField(index) => {
                let block = self.node(args[0]);
                let field = self.flow.graph.field(block, index as _, |it| it.is_written = true);
                self.pass(args[1], field);
            }
            NewArray(of @ (Elements::Values | Elements::Either)) => {
                let array = self.flow.graph.node();
                self.flow.graph.source(array, Traits::BLOCK);
                let elements = self.elements(array, of);
                self.pass(args[1], elements);
                return Value::In(array);
            }
            Get(of @ (Elements::Values | Elements::Either), _) => {
                let array = self.node(args[0]);
                return Value::In(self.elements(array, of));
            }
            Set(of @ (Elements::Values | Elements::Either)) => {
                let array = self.node(args[0]);
                let elements = self.elements(array, of);
                self.pass(args[2], elements);
            }
            Length => self.mark(args[0], Traits::MEASURED),
            Opaque(_) => return self.outside(args),
            Same | Is(_) | Tag => args.iter().for_each(|&arg| self.mark(arg, Traits::TESTED)),
            Box(_) => return Value::Plain(Traits::OTHER),
            NewBytes | MakeFloats(_) | NewArray(Elements::Floats) => {
                return Value::Plain(Traits::BUFFER);
            }
            Int(..) | Overflows(..) | Order(_) | SwapBytes(_) | Compare(..) | Convert(..) => {}
            CountBits(..) | SingleToBits | SingleFromBits => {}
            Float(_) | FloatUnary(_) | FloatToBits | FloatFromBits | Unbox(_) => {}
            Get(Elements::Floats, _) | Set(Elements::Floats) => {}
            BytesLength | BytesGet(_) | BytesSet(_) | BytesOrder | FindKey => {}
            MemoryGet(_) | MemorySet(_) => {}
        }
        Value::Plain(Traits::INT)
    }

    fn elements(&mut self, array: Node, of: Elements) -> Node {
        let elements = self.flow.graph.elements(array);
        if of == Elements::Either {
            // Whether an element is a boxed float decides how the array holds it.
            self.flow.graph.mark(elements, Traits::TESTED);
            self.flow.either.push((array, elements));
        }
        elements
    }

    fn terminator(&mut self, cont: &Continuation) {
        let function = self.function;
        if let Some(unwind) = cont.terminator.unwind() {
            let params = &function[unwind.handler].params;
            self.bind(UNKNOWN, self.code, params[0]);
            self.bind_all(&unwind.extra, self.code, &params[1..]);
        }
        match &cont.terminator {
            Terminator::Jump(jump) => {
                self.bind_all(&jump.args, self.code, &function[jump.to].params)
            }
            Terminator::If(condition, ..) => self.mark(*condition, Traits::TESTED),
            Terminator::Apply(apply) => self.apply(apply),
            Terminator::Return(results) => {
                for (index, &result) in results.iter().enumerate() {
                    self.pass(result, self.flow.result(self.code, index));
                }
            }
            Terminator::Raise(exception, ..) => self.mark(*exception, Traits::OPEN),
            Terminator::Switch(_) | Terminator::Invalid(..) => {}
        }
    }

    fn apply(&mut self, apply: &Apply) {
        match apply.callee {
            Callee::Direct(code, _) => {
                self.bind_all(&apply.args, code, &self.program[code][Cont::ENTRY].params);
                self.results(apply, |this, index| Value::In(this.flow.result(code, index)));
            }
            Callee::Unknown(callee) | Callee::Indirect(callee) => {
                let (callee, mut args) = (self.node(callee), apply.args.iter());
                if matches!(apply.callee, Callee::Unknown(_)) {
                    self.flow.graph.mark(callee, Traits::APPLIED);
                }
                let last = self.curried(
                    callee,
                    apply.signature,
                    |this, word| {
                        this.pass(*args.next().expect("the call is valid"), word);
                    },
                    |this, between| {
                        this.flow.graph.mark(between, Traits::APPLIED | Traits::OVER_APPLIED)
                    },
                );
                let result = |this: &mut Self, at| this.flow.graph.word(last, Side::Result, at);
                self.results(apply, |this, index| Value::In(result(this, index)));
            }
            Callee::Host(_, Hint::Int) => {
                self.outside(&apply.args);
                self.results(apply, |_, _| Value::Plain(Traits::INT));
            }
            Callee::Host(..) | Callee::Force | Callee::Effect(_) => {
                self.outside(&apply.args);
                self.results(apply, |_, _| UNKNOWN);
            }
        }
    }

    fn results(&mut self, apply: &Apply, result: impl Fn(&mut Self, usize) -> Value) {
        for index in 0..self.program[apply.signature].results().len() {
            let value = result(self, index);
            match apply.returns {
                Some(returns) => self.define(self.function[returns].params[index], value),
                None => self.send(value, self.flow.result(self.code, index)),
            }
        }
    }
}
