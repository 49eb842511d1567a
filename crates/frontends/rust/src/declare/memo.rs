//! Remembers the answers to a question, and notices when an answer depends on itself.

use std::cell::RefCell;
use std::hash::Hash;

use midspan::{Span, descend};
use rustc_hash::FxHashMap;

use crate::{Result, error};

/// An entry is `None` while it is being worked out.
pub(crate) struct Memo<K, V>(RefCell<FxHashMap<K, Option<Result<V>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Clone + Eq + Hash, V: Clone> Memo<K, V> {
    /// `what` and `span` are for the error if `compute` asks for the same key.
    pub(crate) fn get(
        &self,
        key: K,
        (what, span): (&str, Span),
        compute: impl FnOnce() -> Result<V>,
    ) -> Result<V> {
        match self.0.borrow().get(&key) {
            Some(Some(answer)) => return answer.clone(),
            Some(None) => return error(format!("this {what} is defined by itself"), span),
            None => {}
        }
        self.0.borrow_mut().insert(key.clone(), None);
        let answer = descend(compute);
        self.0.borrow_mut().insert(key, Some(answer.clone()));
        answer
    }
}
