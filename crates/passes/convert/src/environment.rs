//! Shared environments, for words that would be copied from closure to closure down a deep nest.
//!
//! An environment is a tree of pairs with a word at each leaf. The tree has the same shape as the
//! [`Set`] of those words. It holds exactly the outer words that the closures inside a function
//! need, so it keeps nothing else alive. An inner function's environment reuses every subtree that
//! it has in common with the outer environment, so adding or removing a word rebuilds only one
//! path.
//!
//! The shape is known only once the whole function has been converted. Until then, building each
//! closure that depends on the shape is [`Deferred`].

use indexmap::IndexSet;
use midspan_base::{Boxed, Id, Mutability, Prim};
use midspan_env::Depth;
use midspan_flambda::{Binding, Op, Origin, Set, Sets, Simple};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::Converter;
use crate::captures::{Captures, Deferred, Operand, Slot, Source};
use crate::emit::{Port, VALUE};

/// Numbers the words, so that they can be put in sets. Words of outer functions get smaller
/// numbers.
#[derive(Default)]
pub(crate) struct Keys {
    sources: IndexSet<Source, FxBuildHasher>,
    sets: Sets,
}

impl Keys {
    fn first_at(depth: Depth) -> u64 {
        (depth.index() as u64) << u32::BITS
    }

    fn set_of(&mut self, source: Source) -> Set {
        Set::of(Self::first_at(source.depth()) + self.sources.insert_full(source).0 as u64)
    }

    /// The one word in `set`, if there is one alone.
    fn only(&self, set: Set) -> Option<Source> {
        set.only().map(|key| self.sources[key as u32 as usize])
    }

    /// The way from the root of `tree` to `part`, if that is a subtree: each field that is taken,
    /// and what it holds.
    fn path(&self, mut tree: Set, part: Set) -> Option<Vec<(u32, Set)>> {
        let mut path = Vec::new();
        while tree != part {
            let halves = self.sets.halves(tree)?;
            let field = u32::from(part.floor() >= halves[1].floor());
            tree = halves[field as usize];
            path.push((field, tree));
        }
        Some(path)
    }
}

/// The environment of the current function, as one deferred closure reads it.
struct Tree {
    root: Set,
    /// The subtrees that have been loaded.
    loaded: FxHashMap<Set, Simple>,
    origin: Origin,
}

impl Converter<'_> {
    /// Adds the `binding` that makes closures with these `captures`, which the current function
    /// must be able to supply in its turn.
    pub(crate) fn capture(&mut self, captures: &Captures, binding: Binding) {
        let here = self.env.depth();
        let is_outer = |slot: &&Slot| matches!(slot, Slot::Word(source) if source.depth() < here);
        let width = captures.slots.iter().filter(is_outer).count();
        let is_sharing = captures.slots.iter().any(|slot| matches!(slot, Slot::Environment(_)));
        let limits = self.thresholds;
        let is_wide = width > if is_sharing { limits.words_beside } else { limits.copied_words };
        let shares = is_wide && (is_sharing || captures.copies >= limits.copies);
        if is_wide && !shares {
            let copies = &mut self.frame.captures.copies;
            *copies = (captures.copies + 1).max(*copies);
        }
        let operand = |slot: &Slot| match *slot {
            Slot::Word(source) if shares && source.depth() < here => Operand::Shared(source),
            Slot::Word(source) => Operand::Direct(source),
            Slot::Environment(set) => Operand::Environment(set),
        };
        let operands = captures.slots.iter().map(operand).collect();
        let deferred = Deferred { cont: self.open(), binding, operands };
        if !shares && !is_sharing {
            return self.complete(deferred, Set::EMPTY);
        }
        self.frame.deferred.push(deferred);
        let next = self.new_cont();
        self.jump(next, Default::default());
        self.frame.cursor = Port::End(next);
    }

    /// Makes the deferred closures of the current function, which is otherwise done.
    pub(crate) fn complete_deferred(&mut self) {
        let (all, mut needed) = (std::mem::take(&mut self.frame.deferred), Set::EMPTY);
        for operand in all.iter().flat_map(|deferred| &deferred.operands) {
            let set = match *operand {
                Operand::Direct(_) => continue,
                Operand::Shared(source) => self.keys.set_of(source),
                Operand::Environment(set) => set,
            };
            needed = self.keys.sets.union(needed, set);
        }
        let root = self.keys.sets.below(needed, Keys::first_at(self.env.depth()));
        all.into_iter().for_each(|deferred| self.complete(deferred, root));
    }

    fn complete(&mut self, Deferred { cont, mut binding, operands }: Deferred, root: Set) {
        self.frame.cursor = Port::End(cont);
        let mut tree = Tree { root, loaded: FxHashMap::default(), origin: binding.origin };
        let supply = |operand| match operand {
            Operand::Direct(source) => self.read(source, tree.origin),
            Operand::Environment(set) => self.subtree(&mut tree, set),
            Operand::Shared(source) => {
                let set = self.keys.set_of(source);
                let leaf = self.subtree(&mut tree, set);
                self.recast(source, leaf, Prim::Unbox, tree.origin)
            }
        };
        binding.args = operands.into_iter().map(supply).collect();
        self.function()[cont].bindings.push(binding);
    }

    /// The environment for the words in `set`. It is a subtree of the function's own environment if
    /// possible, and is otherwise allocated.
    fn subtree(&mut self, tree: &mut Tree, set: Set) -> Simple {
        let origin = tree.origin;
        if let Some(path) = self.keys.path(tree.root, set) {
            let own = || self.slot(Slot::Environment(tree.root), VALUE, origin).into();
            let root = *tree.loaded.entry(tree.root).or_insert_with(own);
            return path.into_iter().fold(root, |pair, (field, half)| {
                let load = Prim::Field(field, Mutability::Immutable);
                *tree.loaded.entry(half).or_insert_with(|| self.emit_prim(load, &[pair], origin))
            });
        }
        if let Some(source) = self.keys.only(set) {
            let word = self.read(source, origin);
            return self.recast(source, word, Prim::Box, origin);
        }
        let halves = self.keys.sets.halves(set).expect("an environment is not empty");
        let halves = halves.map(|half| self.subtree(tree, half));
        self.emit(Op::Environment, &halves, VALUE, origin).into()
    }

    /// Boxes or unboxes `word` if `source` is an unboxed number, since a leaf is a value.
    fn recast(
        &mut self,
        source: Source,
        word: Simple,
        by: fn(Boxed) -> Prim,
        at: Origin,
    ) -> Simple {
        let kind = self.describe(source).0.kind;
        let boxed = Boxed::ALL.iter().find(|boxed| boxed.kind() == kind);
        boxed.map_or(word, |&boxed| self.emit_prim(by(boxed), &[word], at))
    }
}
