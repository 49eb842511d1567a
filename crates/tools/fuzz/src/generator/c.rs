//! The rules of [`Dialect::Hosts`](super::Dialect::Hosts) that use C: calls, raw memory and callbacks.

use midspan::lambda::{Kind, Prim, Width};

use super::Generator;
use super::scope::{Goal, Scope};
use super::types::INT;

impl Generator<'_> {
    /// An int that has been through C's memory.
    pub(super) fn through_memory(&mut self, scope: &Scope, size: u32) -> String {
        let [set, get] = [(); 2].map(|()| self.choices.pick(Width::ALL));
        let [stored, loaded] =
            [Prim::MemorySet(set).operand(1), Some(Prim::MemoryGet(get).result().0)].map(|kind| {
                match kind {
                    Some(Kind::I32) => "i32",
                    Some(Kind::I64) => "i64",
                    _ => "int",
                }
            });
        let [allocate, absolute, free] =
            [(); 3].map(|()| self.choices.pick(&["c.call", "c.leaf_call"]));
        let [to, from] = [(); 2].map(|()| self.choices.below(8));
        let (number, value) = (self.name("n"), self.operand(scope, &INT, size));
        let (start, result) = (self.name("p"), self.name("r"));
        format!(
            "(let (({number} {value}) ({start} i64 ({allocate} :returns i64 calloc 1i64 16i64))) \
             (memory.set.{set} (i64.add {start} {to}i64) (int.to.{stored} {number})) \
             (let (({result} i64 ({loaded}.to.i64 (memory.get.{get} (i64.add {start} {from}i64))))) \
             ({free} free {start}) (i64.to.int ({absolute} :returns i64 labs (i64.or {result} 1i64)))))"
        )
    }

    /// The result of a function that C calls. `bsearch` in one element makes exactly one comparison.
    pub(super) fn through_callback(&mut self, scope: &Scope, goal: Goal<'_>) -> String {
        let body = self.callback(scope, INT, goal.ty.clone(), false, goal.size / 2);
        let [function, result, pointer] = ["f", "r", "p"].map(|prefix| self.name(prefix));
        let text = format!(
            "(let (({function} {body}) ({result} (block.mut.0 0))) \
             (let (({pointer} i64 (c.callback (i64 i64) i32 (fn :returns i32 ((key i64) (element i64)) \
             (set_field.0 {result} (apply {function} (i64.to.int (i64.sub element key)))) 0i32)))) \
             (c.call bsearch 8i64 16i64 1i64 1i64 {pointer}) (c.release {pointer})) (field.mut.0 {result}))"
        );
        self.shielded(scope, text, goal)
    }
}
