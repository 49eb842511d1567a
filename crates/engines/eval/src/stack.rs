//! The active functions, and their variables.

use std::ops::{Index, IndexMut};

use crate::value::Value;

/// For each active function, an activation record `A` and a slice of variables. Indices count from
/// the start of the innermost function's slice.
///
/// A variable is always set before it is read, so a new slice is not cleared. A call therefore
/// costs the same however large its function is.
pub(crate) struct Stack<A> {
    active: Vec<A>,
    values: Vec<Value>,
    /// For each active function, where its caller's run starts.
    starts: Vec<usize>,
    start: usize,
    end: usize,
}

impl<A> Stack<A> {
    pub(crate) fn new() -> Self {
        Self { active: Vec::new(), values: Vec::new(), starts: Vec::new(), start: 0, end: 0 }
    }

    pub(crate) fn push(&mut self, activation: A, variables: usize) {
        self.active.push(activation);
        self.starts.push(self.start);
        (self.start, self.end) = (self.end, self.end + variables);
        if self.values.len() < self.end {
            self.values.resize(self.end, Value::UNIT);
        }
    }

    pub(crate) fn pop(&mut self) {
        self.active.pop();
        (self.start, self.end) = (self.starts.pop().expect("a function is active"), self.start);
    }

    /// The activations, the innermost last.
    pub(crate) fn active(&self) -> &[A] {
        &self.active
    }

    pub(crate) fn top(&self) -> &A {
        self.active.last().expect("a function is active")
    }

    pub(crate) fn top_mut(&mut self) -> &mut A {
        self.active.last_mut().expect("a function is active")
    }

    /// Every variable, and what each activation `holds`. The variables that are left over from
    /// finished calls are forgotten, as their values may now be freed.
    pub(crate) fn roots(&mut self, holds: fn(&A) -> Option<Value>) -> impl Iterator<Item = Value> {
        self.values.truncate(self.end);
        self.values.iter().copied().chain(self.active.iter().filter_map(holds))
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&*self.active) + self.end * size_of::<Value>() + size_of_val(&*self.starts)
    }
}

impl<A> Index<usize> for Stack<A> {
    type Output = Value;

    fn index(&self, index: usize) -> &Value {
        &self.values[self.start + index]
    }
}

impl<A> IndexMut<usize> for Stack<A> {
    fn index_mut(&mut self, index: usize) -> &mut Value {
        &mut self.values[self.start + index]
    }
}
