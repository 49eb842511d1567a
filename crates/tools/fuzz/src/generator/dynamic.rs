//! Statements in the style of a dynamic language: calls with any number of arguments, records, arithmetic
//! on values of unknown type, and thunks that need not be made.

use midspan::lambda::NumType;

use super::scope::{Goal, HEAP, Scope};
use super::types::INT;
use super::{Generator, spaced};

impl Generator<'_> {
    pub(super) fn dynamic(&mut self, scope: &Scope, size: u32) -> String {
        let rules =
            [Self::arities, Self::arities, Self::records, Self::generic_steps, Self::thunks];
        let (rule, inner) = (self.choices.pick(&rules), scope.in_try());
        let statement = rule(self, &inner, size);
        self.shielded(scope, statement, Goal::heap(&INT, 0))
    }

    /// Mostly `usual`, so that a call often fits its function.
    fn count_near(&mut self, usual: u32) -> u32 {
        if self.choices.one_in(3) { self.choices.pick(&[0, 1, 2, 3, 7, 18]) } else { usual }
    }

    /// `value`, perhaps hidden from the optimiser.
    fn perhaps_opaque(&mut self, value: String) -> String {
        if self.choices.one_in(3) { format!("(opaque.value {value})") } else { value }
    }

    /// A function of ints that shows them all, and gives another such function until `depth` is 0.
    /// The last one raises, so that no int is ever called.
    fn procedure(&mut self, scope: &Scope, arity: u32, depth: u32, size: u32) -> String {
        let mut inner = scope.in_closure(false, false);
        let params: Vec<_> =
            (0..self.count_near(arity)).map(|_| self.declare(&mut inner, &INT, HEAP)).collect();
        let mut shown = spaced(params.iter().map(|param| format!("(host trace_int {param})")));
        let (option, mut params) =
            (self.choices.pick(&["", ":exact", ":exact", ":rest"]), spaced(params));
        if option == ":rest" {
            let [rest, at] = ["r", "i"].map(|prefix| self.name(prefix));
            params += &format!(" {rest}");
            shown += &format!(
                " (for {at} 0 to (int.sub (array.length {rest}) 1) (host trace_int (array.get.value {rest} {at})))"
            );
        }
        let (work, hint) = (self.statement(&inner, size / 2), self.inline_hint());
        let result = match depth.checked_sub(1) {
            Some(depth) => self.procedure(&inner, arity, depth, size / 2),
            None => "(raise 0)".into(),
        };
        format!("(fn {option} {hint} ({params}) {shown} {work} {result})")
    }

    /// A call of `callee`, with some of its arguments perhaps in a list.
    fn loose_call(&mut self, scope: &Scope, callee: &str, arity: u32) -> String {
        let mut args: Vec<_> =
            (0..self.count_near(arity)).map(|_| self.operand(scope, &INT, 0)).collect();
        if !self.choices.one_in(3) {
            return format!("(apply {callee} {})", spaced(args));
        }
        let listed = args.split_off(self.choices.below(args.len() as u32 + 1) as usize);
        let list = self.perhaps_opaque(format!("(block.0 {})", spaced(listed)));
        format!("(apply :spread {callee} {} {list})", spaced(args))
    }

    /// Chooses among some functions, and calls the choice and then the result.
    fn arities(&mut self, scope: &Scope, size: u32) -> String {
        let (arity, count) =
            (self.choices.pick(&[0, 1, 2, 2, 3]), self.choices.pick(&[1, 1, 2, 3, 8]));
        let mut choice = self.procedure(scope, arity, 1, size / count);
        for _ in 1..count {
            choice = format!(
                "(if (host toss) {} {choice})",
                self.procedure(scope, arity, 1, size / count)
            );
        }
        if self.choices.one_in(8) {
            choice = format!("(let ((chosen {choice})) (lazy chosen))");
        }
        let ([function, why], choice) =
            (["f", "e"].map(|prefix| self.name(prefix)), self.perhaps_opaque(choice));
        let calls = spaced((0..=self.choices.below(3)).map(|_| {
            let mut call = self.loose_call(scope, &function, arity);
            if self.choices.one_in(2) {
                call = self.loose_call(scope, &call, arity);
            }
            format!("(host trace_int (try (is.closure {call}) (with {why} (int.add 2 (is.bytes {why})))))")
        }));
        format!("(let (({function} {choice})) {calls})")
    }

    /// Has one access look for a key in records of several shapes.
    fn records(&mut self, scope: &Scope, size: u32) -> String {
        const KEYS: &[i64] = &[0, 1, 2, 5, 9, 100, 1 << 31, u32::MAX as i64];
        let [get, record, key, index] = ["f", "r", "k", "i"].map(|prefix| self.name(prefix));
        let wanted =
            if self.choices.one_in(2) { key.clone() } else { self.choices.pick(KEYS).to_string() };
        let (count, hint) = (2 + self.choices.below(4), self.inline_hint());
        let uses = spaced((0..count).map(|_| {
            let keys: Vec<_> =
                KEYS.iter().filter(|_| !self.choices.one_in(3)).map(i64::to_string).collect();
            let fields = spaced(keys.iter().map(|_| self.operand(scope, &INT, size / count / 8)));
            let made =
                self.perhaps_opaque(format!("(block.3 (const keys {}) {fields})", spaced(keys)));
            let asked = self.choices.pick(KEYS) + self.choices.pick(&[0, 0, 0, 1, -1, 1 << 32]);
            format!("(host trace_int (apply {get} {made} {asked}))")
        }));
        format!(
            "(let (({get} (fn {hint} ({record} {key}) (let (({index} (keys.find (field.0 {record}) {wanted}))) \
             (if {index} (array.get.value {record} {index}) -1))))) {uses})"
        )
    }

    /// Arithmetic on two ints or strings, which is `slow` unless both are ints and it does not overflow.
    fn generic(&mut self, a: &str, b: &str, slow: &str) -> String {
        let op = self.choices.pick(&["add", "sub", "sub", "mul"]);
        let on_ints = format!("(if (int.{op}_overflows {a} {b}) {slow} (int.{op} {a} {b}))");
        [b, a].into_iter().fold(on_ints, |rest, it| {
            format!("(if (is.int {it}) {rest} (seq (host trace_bytes {it}) {slow}))")
        })
    }

    /// An int or a string.
    fn unknown(&mut self, scope: &Scope) -> String {
        let int = self.operand(scope, &INT, 1);
        format!("(if (opaque.value {}) {int} {})", self.choices.below(5), self.string())
    }

    /// A loop of a few steps of arithmetic, some after a comparison that may rule out an overflow.
    fn generic_steps(&mut self, scope: &Scope, _: u32) -> String {
        let (mut names, state) = (vec![self.name("x")], self.name("m"));
        let (start, mut bindings) = (self.unknown(scope), format!("({} {state})", names[0]));
        for _ in 0..=self.choices.below(3) {
            let (a, name) = (self.choices.pick(&names), self.name("x"));
            let b = if self.choices.one_in(3) {
                self.choices.pick(&names)
            } else {
                self.literal(NumType::Int)
            };
            let (test, bound) =
                (self.choices.pick(&["lt", "le", "gt", "ge"]), self.literal(NumType::Int));
            let step = self.generic(&a, &b, "\"big\"");
            let value = match self.choices.one_in(2) {
                true => format!("(if (if (is.int {a}) (int.{test} {a} {bound}) 0) {step} {a})"),
                false => step,
            };
            bindings += &format!(" ({name} {value})");
            names.push(name);
        }
        let shown =
            spaced(names.iter().map(|it| format!("(host trace_int (if (is.int {it}) {it} -1))")));
        let round =
            format!("(let ({bindings}) {shown} (set {state} {}))", self.choices.pick(&names));
        let rounds = (0..=self.choices.below(2))
            .fold(round, |body, _| format!("(for unused 1 to 2 {body})"));
        format!("(apply (opaque.value (fn (start) (let ((:mut {state} start)) {rounds}))) {start})")
    }

    /// Speculative thunks that depend on each other, and a function that forces some of them.
    fn thunks(&mut self, scope: &Scope, size: u32) -> String {
        let [a, b, c, x, y, callee, run] =
            ["t", "t", "t", "x", "x", "f", "f"].map(|prefix| self.name(prefix));
        let inner = scope.in_closure(false, false);
        let first = self.choices.pick(&[true, false]).then(|| self.lazy(&inner, &INT, size / 3));
        let first = first.unwrap_or_else(|| self.operand(&inner, &INT, 1));
        let [second, third] = [&a, self.choices.pick(&[&a, &b])].map(|source| {
            let (step, trace) = (self.literal(NumType::Int), self.choices.below(100));
            let slow = format!(
                "(seq (host trace_int {trace}) {})",
                self.choices.pick(&["1", "(raise 1)"])
            );
            let body = if self.choices.one_in(3) { slow } else { self.generic(&x, &step, &slow) };
            format!("(lazy :speculative (let (({x} (force {source}))) {body}))")
        });
        let mut forces = |names: &[&String]| {
            spaced((0..=self.choices.below(3)).map(|_| {
                let shown = format!("(host trace_int (force {}))", self.choices.pick(names));
                match self.choices.below(6) {
                    0 => format!("(if (host toss) {shown} 0)"),
                    1 => format!("(try {shown} (with unused 0))"),
                    2 => format!("(for unused 1 to 2 {shown})"),
                    _ => shown,
                }
            }))
        };
        let (within, before, after) =
            (forces(&[&x, &y]), forces(&[&a, &a, &b]), forces(&[&a, &b, &c]));
        let [before, after] =
            [before, after].map(|it| if self.choices.one_in(2) { it } else { String::new() });
        let (hint, opening) = (
            self.choices.pick(&[":inline never", ""]),
            self.choices.pick(&[[&x, &y], [&y, &x], [&y, &y]]),
        );
        format!(
            "(let (({callee} (fn {hint} ({x} {y}) (force {}) (force {}) {within})) \
             ({run} (fn ({a}) (let (({b} {second})) {before} (let (({c} {third})) (apply {callee} {b} {c}) {after} 0))))) \
             (apply (opaque.value (fn (unused) (apply {run} {first}))) 0))",
            opening[0], opening[1]
        )
    }
}
