//! Effect handlers. An effect is an int, and so are its answer and the result of a handled function.
//!
//! A `perform` may stand in any function, so which handler takes it is known only at run time.

use super::scope::{Goal, HEAP, Scope};
use super::types::INT;
use super::{Dialect, Generator, spaced};

impl Generator<'_> {
    /// Sometimes a `perform` or a handler, as a statement.
    pub(super) fn effect_statement(&mut self, scope: &Scope, size: u32) -> Option<String> {
        let rarity = match self.dialect {
            Dialect::Effects => 3,
            Dialect::Plain | Dialect::Ballast => 40,
            // The models of the host functions would let an effect through.
            Dialect::Hosts => return None,
        };
        self.choices.one_in(rarity).then(|| match size > 5 && self.choices.one_in(2) {
            true => self.handled(scope, size),
            false if self.choices.one_in(16) => "(step)".into(),
            false => format!("(host trace_int {})", self.perform(scope)),
        })
    }

    fn perform(&mut self, scope: &Scope) -> String {
        let effect = self.operand(scope, &INT, 1);
        match self.choices.one_in(8) {
            true => format!("(try (perform {effect}) (with e -1))"),
            false => format!("(perform {effect} (fn (e) (int.add e 100)))"),
        }
    }

    /// A function under a handler. A continuation that the handler puts aside is resumed afterwards.
    pub(super) fn handled(&mut self, scope: &Scope, size: u32) -> String {
        let (aside, closure) = (self.name("q"), scope.in_closure(false, false));
        let body = self.suspending(&closure, size / 2);
        let handler = self.three_functions(&closure, &aside, size / 3);
        let between = self.statement(scope, size / 8);
        let round = format!(
            "(let ((k (field.mut.0 {aside}))) (if k (host trace_int (resume k 5 (fn (k) -2))) 0))"
        );
        let text = format!(
            "(let (({aside} (block.mut.0 0))) (host trace_int (handle (fn (u) {body}) {handler})) \
             {between} {round} {round})"
        );
        self.shielded(scope, text, Goal::heap(&INT, 0))
    }

    /// Code that performs among mutables, traps and regions, and gives an int.
    fn suspending(&mut self, scope: &Scope, size: u32) -> String {
        let (total, local) = (self.name("m"), self.name("b"));
        let add = format!("(set {total} (int.add {total} {}))", self.perform(scope));
        let (step, work) = (self.choices.below(5), self.statement(scope, size / 2));
        let step = match step {
            0 => format!("(for i 0 to 2 {add} {work})"),
            1 => format!(
                "(try (seq {add} {work} {add}) (with e (set {total} (int.xor {total} 64))))"
            ),
            2 => format!(
                "(seq {work} (region (let (({local} (block.mut.0 :local {total}))) \
                 {add} (set_field.0 (opaque.value {local}) (int.add {total} (field.mut.0 {local}))) \
                 (region (opaque.value (block.0 :local {total} {total})) {add}) \
                 (host trace_int (field.mut.0 {local})))))"
            ),
            3 => format!(
                "(letrec ((down (fn (n) (if n (int.add {} (apply down (int.sub n 1))) 0)))) \
                 {work} (set {total} (apply down 3)))",
                self.perform(&scope.in_closure(false, false))
            ),
            _ => format!("(seq {add} {work})"),
        };
        let rest = self.short_block(scope, Goal::heap(&INT, size / 2));
        format!("(let ((:mut {total} int 1)) {step} (host trace_int {total}) {rest})")
    }

    /// The functions for a result, an exception and an effect.
    fn three_functions(&mut self, scope: &Scope, aside: &str, size: u32) -> String {
        let mut inner = scope.clone();
        let result = self.declare(&mut inner, &INT, HEAP);
        let returned = format!("(fn ({result}) {})", self.operand(&inner, &INT, size / 4));
        let raised = self.choices.pick(&["(fn (e) (raise e))", "(fn (e) (if (is.int e) e -3))"]);
        let (mut inner, k) = (scope.clone(), self.name("k"));
        let effect = self.declare(&mut inner, &INT, HEAP);
        let [odd, even] = [(); 2].map(|()| self.answer(&inner, [&effect, &k, aside], size / 3));
        let hint = self.inline_hint();
        spaced([
            returned,
            raised.into(),
            format!("(fn {hint} ({effect} {k}) (if (int.and {effect} 1) {odd} {even}))"),
        ])
    }

    /// One thing that a handler can do with an effect and its continuation.
    fn answer(&mut self, scope: &Scope, [effect, k, aside]: [&str; 3], size: u32) -> String {
        let value = self.operand(scope, &INT, size / 3);
        let forward = format!("(forward {effect} {k} (fn (e) (int.sub e 100)))");
        match self.choices.below(13) {
            0 | 1 => format!("(resume {k} (int.add {effect} 1))"),
            2 => format!("(resume {k} {value})"),
            3 => format!("(seq {} (resume {k} {value}))", self.statement(scope, size)),
            4 => format!("(int.add (resume {k} {value}) {})", self.operand(scope, &INT, size)),
            5 => format!("(resume_raise {k} {effect})"),
            6 | 7 => forward,
            8 => value,
            9 => format!("(seq (set_field.0 {aside} {k}) {value})"),
            10 => format!("(int.add (resume {k} 1) (try (resume {k} 2) (with e {forward})))"),
            11 => format!(
                "(region (let ((b (opaque.value (block.0 :local {effect})))) \
                 (int.add (resume {k} (field.0 b)) (field.0 b))))"
            ),
            _ => format!(
                "(resume (rehandle {k} {}) {value})",
                self.three_functions(scope, aside, size / 2)
            ),
        }
    }
}
