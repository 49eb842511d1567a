//! The variables of the active functions.

use std::ops::{Index, IndexMut};

use crate::value::Value;

/// A stack of one run of variables for each active function. Indices count from the start of the
/// innermost run.
///
/// A variable is set before it is read, so a run is not cleared, and a call costs the same however
/// large its function is.
#[derive(Default)]
pub(crate) struct Variables {
    values: Vec<Value>,
    starts: Vec<usize>,
    start: usize,
    end: usize,
}

impl Variables {
    pub(crate) fn push(&mut self, count: usize) {
        self.starts.push(self.start);
        (self.start, self.end) = (self.end, self.end + count);
        if self.values.len() < self.end {
            self.values.resize(self.end, Value::UNIT);
        }
    }

    pub(crate) fn pop(&mut self) {
        (self.start, self.end) = (self.starts.pop().expect("a function is active"), self.start);
    }

    /// Every value. Those left over from finished calls are forgotten, as they may now be freed.
    pub(crate) fn roots(&mut self) -> impl Iterator<Item = Value> {
        self.values.truncate(self.end);
        self.values.iter().copied()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.end * size_of::<Value>() + size_of_val(&*self.starts)
    }
}

impl Index<usize> for Variables {
    type Output = Value;

    fn index(&self, index: usize) -> &Value {
        &self.values[self.start + index]
    }
}

impl IndexMut<usize> for Variables {
    fn index_mut(&mut self, index: usize) -> &mut Value {
        &mut self.values[self.start + index]
    }
}
