//! Statements for the passes that follow values a long way: closures that travel through data,
//! streams, loops over arrays, and objects that are only lent to a call.

use midspan::lambda::{Comparison, IntType, Mutability};

use super::scope::{Goal, HEAP, Scope};
use super::types::{Arrow, FLOAT, INT, Ty};
use super::{Generator, spaced};

impl Generator<'_> {
    pub(super) fn flow(&mut self, scope: &Scope, size: u32) -> String {
        let rules =
            [Self::call_each, Self::over_apply, Self::stream, Self::scan, Self::scan, Self::lend];
        let (rule, inner) = (self.choices.pick(&rules), scope.in_try());
        let statement = rule(self, &inner, size);
        self.shielded(scope, statement, Goal::heap(&INT, 0))
    }

    /// Puts some functions of one type in a list, and has a recursive function call each.
    fn call_each(&mut self, scope: &Scope, size: u32) -> String {
        let (param, result) = (self.any_type(scope, 1), self.any_type(scope, 1));
        let arrow = Arrow { param, local_param: false, result, local_result: false };
        let (ty, count) = (Ty::Function(arrow.into()), self.choices.pick(&[1, 2, 2, 3, 4, 8]));
        let (make, load) = self.choices.pick(&[
            ("seq", "seq"),
            ("seq", "seq"),
            ("block.0", "field.0"),
            ("block.mut.1", "field.mut.0"),
            ("block.2 7", "field.1"),
        ]);
        let list = (0..count).fold("0".to_owned(), |rest, _| {
            let function = self.construct(scope, Goal::heap(&ty, size / count));
            format!("(block.0 ({make} {function}) {rest})")
        });
        let [each, rest] = ["f", "l"].map(|prefix| self.name(prefix));
        let function = format!("({load} (field.0 {rest}))");
        let (call, hint) =
            (self.show(&scope.in_closure(false, false), &function, &ty, 2), self.inline_hint());
        format!(
            "(letrec (({each} (fn {hint} ({rest}) \
             (if {rest} (seq {call} (apply {each} (field.1 {rest}))) 0)))) (apply {each} {list}))"
        )
    }

    /// Like `call_each`, but each function returns another, and one call supplies both arguments.
    fn over_apply(&mut self, scope: &Scope, size: u32) -> String {
        let count = self.choices.pick(&[1, 3, 7, 8]);
        let list = (0..count).fold("0".to_owned(), |rest, _| {
            let mut inner = scope.in_closure(false, false);
            let first = self.declare(&mut inner, &INT, HEAP);
            let work = self.statement(&inner, size / count / 2);
            let mut inner = inner.in_closure(false, false);
            let second = self.declare(&mut inner, &INT, HEAP);
            let result = self.operand(&inner, &INT, size / count / 2);
            format!("(block.0 (fn ({first}) {work} (fn ({second}) {result})) {rest})")
        });
        let [each, rest] = ["f", "l"].map(|prefix| self.name(prefix));
        format!(
            "(letrec (({each} (fn ({rest}) (if {rest} \
             (seq (host trace_int (apply (field.0 {rest}) 1 2)) (apply {each} (field.1 {rest}))) 0)))) \
             (apply {each} {list}))"
        )
    }

    /// A stream of closures that goes through a few stages, and a loop that consumes it.
    fn stream(&mut self, scope: &Scope, size: u32) -> String {
        let [source, count] = ["f", "n"].map(|prefix| self.name(prefix));
        let mut ty = self.value_type(scope, 1);
        let mut inner = scope.in_closure(false, false);
        inner.variables.push(self.variable(&count, &INT, HEAP));
        let (element, hint) = (self.operand(&inner, &ty, size / 4), self.inline_hint());
        let mut stream = format!(
            "(letrec (({source} (fn {hint} ({count} u) \
             (if {count} (block.0 {element} (apply {source} (int.sub {count} 1))) 0)))) \
             (apply {source} (int.and {} 3)))",
            self.operand(scope, &INT, 1)
        );
        for _ in 0..self.choices.below(3) {
            let result = self.value_type(scope, 1);
            stream = self.stage(scope, &stream, (&ty, &result), size / 4);
            ty = result;
        }
        let [again, rest, node] = ["k", "s", "c"].map(|prefix| self.name(prefix));
        let shown = self.show(scope, &format!("(field.0 {node})"), &ty, 1);
        format!(
            "(catch :rec (exit {again} {stream}) (with {again} ({rest}) \
             (let (({node} (apply {rest} 0))) \
             (if {node} (seq {shown} (exit {again} (field.1 {node}))) 0))))"
        )
    }

    /// `stream`, with some elements left out and the others changed `from` one type `to` another.
    fn stage(&mut self, scope: &Scope, stream: &str, (from, to): (&Ty, &Ty), size: u32) -> String {
        let [stage, rest, node] = ["f", "s", "c"].map(|prefix| self.name(prefix));
        let mut inner = scope.in_closure(false, false);
        let element = self.declare(&mut inner, from, HEAP);
        let keeps = if self.choices.one_in(2) { "1".into() } else { self.condition(&inner, 2) };
        let (changed, hint) = (self.operand(&inner, to, size), self.inline_hint());
        let next = format!("{stage} (field.1 {node})");
        format!(
            "(letrec (({stage} (fn {hint} ({rest} u) (let (({node} (apply {rest} 0))) \
             (if {node} (let (({element} (field.0 {node}))) \
             (if {keeps} (block.0 {changed} (apply {next})) (apply {next} 0))) 0))))) \
             (apply {stage} {stream}))"
        )
    }

    /// A number that is close to 0, to the length of `array`, or to the ends of the ints.
    fn bound(&mut self, array: &str) -> String {
        let offset = self.choices.pick(&[0, 0, 0, -1, -1, 1, -2]);
        match self.choices.below(9) {
            0..4 => format!("(int.add (array.length {array}) {offset})"),
            4..8 => offset.to_string(),
            _ => IntType::Int.wrap((1 << 62) + offset).to_string(),
        }
    }

    /// A loop over an array that tests each index. Its bounds are often off by one, so that the
    /// test is needed.
    fn scan(&mut self, scope: &Scope, size: u32) -> String {
        let element = if self.choices.one_in(2) { FLOAT } else { INT };
        let ty = Ty::Array(Mutability::Mutable, element.clone().into());
        let (array, mut inner) = (self.operand(scope, &ty, size / 4), scope.clone());
        let (name, counter) =
            (self.declare(&mut inner, &ty, HEAP), self.declare(&mut inner, &INT, HEAP));
        let length = format!("(array.length {name})");
        let index = match self.choices.below(10) {
            0 => format!("(int.add {counter} {})", self.choices.pick(&[-1, 1])),
            1 => format!("(int.rem {counter} {})", self.choices.pick(&[&length, "2", "4"])),
            2 => format!("(int.and {counter} {})", self.bound(&name)),
            3 => format!("(int.sub {} {counter})", self.bound(&name)),
            4 => format!("(int.div {counter} 2)"),
            _ => counter.clone(),
        };
        let load = format!(
            "(array.get.{}.mut {name} {index})",
            if element == FLOAT { "f64" } else { "value" }
        );
        let (shown, work) =
            (self.show(&inner, &load, &element, 1), self.statement(&inner, size / 3));
        let body =
            format!("(if (int.ult {index} {length}) {shown} (host trace_int {index})) {work}");
        let [first, last] = [(); 2].map(|()| self.bound(&name));
        let ((allowance, goes_on), [again, stop]) =
            (self.allowance(), [(); 2].map(|()| self.name("k")));
        let body = format!("(if {goes_on} 0 (exit {stop})) {body}");
        let rounds = match self.choices.below(3) {
            0 => format!("(for {counter} {first} to {last} {body})"),
            1 => format!("(for {counter} {first} downto {last} {body})"),
            _ => format!(
                "(catch :rec (exit {again} {first}) (with {again} ({counter}) (if (int.{} {counter} {last}) \
                 (seq {body} (exit {again} (int.add {counter} {}))) 0)))",
                self.choices.pick(Comparison::ALL),
                self.choices.pick(&[1, 1, -1, 2])
            ),
        };
        format!(
            "(let (({name} (opaque.value {array})) {allowance}) (catch {rounds} (with {stop} () 0)))"
        )
    }

    /// A function that makes a block, and passes it to another that looks at it and may keep it.
    fn lend(&mut self, scope: &Scope, size: u32) -> String {
        let fields = (0..=self.choices.below(3)).map(|_| self.inert_type(scope, 0)).collect();
        let ty = Ty::Block(0, Mutability::Mutable, fields);
        let (mut lender, mut borrower) =
            (scope.in_closure(false, false), scope.in_closure(false, false));
        let (made, callee) = (self.construct(&lender, Goal::heap(&ty, 3)), self.name("f"));
        let param = self.declare(&mut borrower, &ty, HEAP);
        let (work, shown) =
            (self.statement(&borrower, size / 2), self.show(&borrower, &param, &ty, 1));
        let object = self.declare(&mut lender, &ty, HEAP);
        let after = if self.choices.one_in(4) {
            String::new()
        } else {
            self.show(&lender, &object, &ty, 1)
        };
        let call =
            spaced((0..=self.choices.below(2)).map(|_| format!("(apply {callee} {object})")));
        format!(
            "(let (({callee} (fn :inline never ({param}) {work} {shown}))) \
             (apply (opaque.value (fn (u) (let (({object} {made})) {call} {after} 0))) 0))"
        )
    }
}
