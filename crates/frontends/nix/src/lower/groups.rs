//! Translates `let`s, lists and sets. A large one is compiled only as its values are needed.
//!
//! Its code then makes a **frame**: a block of one thunk for each value, followed by the outer
//! variables that the values mention. Such a thunk asks for its function, and applies that to the frame.
//! Neighbouring functions are compiled together, as a **chunk**.

use std::rc::Rc;

use midspan::lambda::{Builder, Expr, Layout};
use rustc_hash::FxHashMap;

use super::{Lowering, Place, calls, hold, unique};
use crate::State;
use crate::builtins::{Prelude, operators};
use crate::syntax::{Binder, Form, Group, Items, Term, Tree};
use crate::value::{LIST, SET};

/// The most terms in values that are compiled with the code around them.
const MAX_EXTENT: usize = 1000;
/// A chunk takes values until it has this many terms.
const CHUNK_TERMS: u32 = 100;

/// The slot of each variable in a frame.
pub(crate) type Slots = FxHashMap<Binder, usize>;

/// Values of one frame that are yet to be compiled.
pub(crate) struct Chunk {
    tree: Rc<Tree>,
    slots: Rc<Slots>,
    /// Each with its own variable, if it has one.
    values: Vec<(Term, Option<Binder>)>,
}

impl Chunk {
    pub(crate) fn len(&self) -> usize {
        self.values.len()
    }

    /// A block of a function for each value, from the frame to the value.
    pub(crate) fn lower(&self, b: &Builder, state: &State) -> Expr {
        let functions = self.values.iter().map(|&(term, binder)| {
            let (mut lowering, frame) =
                (Lowering::new(b, state, &self.tree), b.temporary(Layout::VALUE));
            lowering.frame = Some((frame, &self.slots));
            let body = match binder.filter(|_| lowering.is_closure(term)) {
                // The function can then call itself directly.
                Some(binder) => {
                    let own = b.temporary(Layout::VALUE);
                    lowering.places.insert(binder, Place::Forced(own));
                    b.let_rec([(own, lowering.value(term))], b.get(own))
                }
                None => lowering.value(term),
            };
            b.function([frame], body)
        });
        b.block(LIST, functions.collect::<Vec<_>>())
    }
}

impl Lowering<'_> {
    fn is_closure(&self, term: Term) -> bool {
        matches!(self.tree[term], Form::Function(_))
    }

    /// Whether `items` get a frame. One large value alone is left to the groups inside it.
    fn is_large(&self, items: &Items) -> bool {
        items.extent.len() > MAX_EXTENT && items.terms.len() > 1
    }

    /// Makes the frame of `items`, which are the values of `binders` if there are any.
    fn frame(&mut self, b: &Builder, items: &Items, binders: &[Binder]) -> Expr {
        let (mut slots, mut outer): (Slots, _) =
            (binders.iter().copied().zip(0..).collect(), Vec::new());
        for binder in self.tree.mentions(items).filter(|&binder| self.place(binder).is_some()) {
            slots.entry(binder).or_insert_with(|| {
                outer.push(self.read(b, binder));
                items.terms.len() + outer.len() - 1
            });
        }
        let (slots, mut chunks) = (Rc::new(slots), Vec::<Chunk>::new());
        let (mut size, mut end) = (CHUNK_TERMS, items.extent.start);
        for (index, &term) in items.terms.iter().enumerate() {
            let own = (term.0 + 1).saturating_sub(end).max(1);
            if size + own > CHUNK_TERMS {
                chunks.push(Chunk {
                    tree: Rc::clone(self.tree),
                    slots: Rc::clone(&slots),
                    values: Vec::new(),
                });
                size = 0;
            }
            (size, end) = (size + own, end.max(term.0 + 1));
            chunks
                .last_mut()
                .expect("there is a chunk")
                .values
                .push((term, binders.get(index).copied()));
        }
        let [first, count] =
            [self.state.loaded.defer(chunks), items.terms.len()].map(|it| b.int(it as i64));
        b.apply(calls::prelude(b, Prelude::Frame), [first, count, b.block(LIST, outer)])
    }

    pub(super) fn let_in(
        &mut self,
        b: &Builder,
        group: &Group,
        body: impl FnOnce(&mut Self) -> Expr,
    ) -> Expr {
        let Group { binders, values, knot } = group;
        if self.is_large(values) {
            return hold(b, self.frame(b, values, binders), |frame| {
                self.places.extend(
                    binders.iter().zip(0..).map(|(&it, slot)| (it, Place::Slot(frame, slot))),
                );
                body(self)
            });
        }
        let all = || binders.iter().copied().zip(values.terms.iter().copied()).enumerate();
        let (mut before, mut after) = (Vec::new(), Vec::new());
        let (tied, first): (Vec<_>, Vec<_>) = all()
            .take(knot.end)
            .partition(|&(index, (_, term))| knot.contains(&index) && !self.is_constant(term));
        first.into_iter().for_each(|(_, binding)| before.push(self.bind(b, binding)));
        let vars: Vec<_> = tied.iter().map(|_| b.temporary(Layout::VALUE)).collect();
        for (&(_, (binder, term)), &var) in tied.iter().zip(&vars) {
            self.places.insert(
                binder,
                if self.is_closure(term) { Place::Forced(var) } else { Place::Delayed(var) },
            );
        }
        let tied = tied.into_iter().zip(vars).map(|((_, (_, term)), var)| {
            let value = self.value(term);
            (var, if self.is_closure(term) { value } else { self.at(term).lazy(value) })
        });
        let tied: Vec<_> = tied.collect();
        all().skip(knot.end).for_each(|(_, binding)| after.push(self.bind(b, binding)));
        let around = |bindings: Vec<_>, body| {
            bindings.into_iter().rfold(body, |body, (var, it)| b.let_in(var, it, body))
        };
        let body = around(after, body(self));
        around(before, if tied.is_empty() { body } else { b.let_rec(tied, body) })
    }

    fn bind(
        &mut self,
        b: &Builder,
        (binder, term): (Binder, Term),
    ) -> (midspan::lambda::Var, Expr) {
        let (var, value) = (b.temporary(Layout::VALUE), self.delay(term));
        self.places.insert(
            binder,
            if self.is_cheap(term) { Place::Forced(var) } else { Place::Delayed(var) },
        );
        (var, value)
    }

    /// A frame that holds `items` side by side, and the slot of the first.
    fn run_of_slots(&mut self, b: &Builder, items: &Items) -> Option<[Expr; 2]> {
        let slot = |&term: &Term| match self.tree[term] {
            Form::Var(binder) if let Some(Place::Slot(frame, slot)) = self.place(binder) => {
                Some((frame, slot))
            }
            _ => None,
        };
        let start = items.terms.first().and_then(slot).filter(|&(frame, first)| {
            items
                .terms
                .iter()
                .zip(first..)
                .all(|(term, expected)| slot(term) == Some((frame, expected)))
        });
        match start {
            Some((frame, first)) if items.terms.len() > 1 => {
                Some([b.get(frame), b.int(first as i64)])
            }
            _ if self.is_large(items) && items.terms.iter().all(|&term| self.is_constant(term)) => {
                Some([b.constant_block(LIST, self.delayed(items)), b.int(0)])
            }
            _ => self.is_large(items).then(|| [self.frame(b, items, &[]), b.int(0)]),
        }
    }

    fn delayed(&mut self, items: &Items) -> Vec<Expr> {
        items.terms.iter().map(|&term| self.delay(term)).collect()
    }

    pub(super) fn list(&mut self, b: &Builder, items: &Items) -> Expr {
        match self.run_of_slots(b, items) {
            Some([frame, first]) => calls::host(
                b,
                &operators::LIST_OF_SLOTS,
                [frame, first, b.int(items.terms.len() as i64)],
            ),
            None => unique(b, LIST, self.delayed(items)),
        }
    }

    pub(super) fn set(&mut self, b: &Builder, shape: &[u8], values: &Items) -> Expr {
        match self.run_of_slots(b, values) {
            Some([frame, first]) => {
                calls::host(b, &operators::SET_OF_SLOTS, [frame, first, b.bytes(shape)])
            }
            None => unique(b, SET, [b.bytes(shape)].into_iter().chain(self.delayed(values))),
        }
    }
}
