//! The helpers that lay out structs, tuples and collections for `{:?}` and `{:#?}`.

use crate::fmt::{Debug, Formatter, Result};

/// Entries between brackets: on one line, or indented on a line each.
struct Group<'a, 'b> {
    f: &'a mut Formatter<'b>,
    result: Result,
    count: usize,
}

impl<'a, 'b> Group<'a, 'b> {
    fn new(f: &'a mut Formatter<'b>, heading: &str) -> Group<'a, 'b> {
        f.text(heading);
        Group { f, result: Ok(()), count: 0 }
    }

    /// Writes what goes before an entry, and returns where the entry starts.
    fn begin(&mut self, opening: &str, gap: &str) -> usize {
        let pretty = self.f.alternate();
        if self.count == 0 {
            self.f.text(opening);
            self.f.text(if pretty { "\n" } else { gap });
        } else if !pretty {
            self.f.text(", ");
        }
        self.count += 1;
        self.f.buffer.len()
    }

    fn value<T: Debug + ?Sized>(&mut self, value: &T) {
        if let Ok(_) = self.result {
            self.result = <T as Debug>::fmt(value, &mut *self.f);
        }
    }

    fn end(&mut self, start: usize) {
        if !self.f.alternate() {
            return;
        }
        let entry = self.f.buffer.split_off(start);
        self.f.text("    ");
        for i in 0..entry.len() {
            self.f.buffer.push(entry[i]);
            if entry[i] == b'\n' {
                self.f.text("    ");
            }
        }
        self.f.text(",\n");
    }

    fn entry<T: Debug + ?Sized>(&mut self, opening: &str, value: &T) {
        let start = self.begin(opening, "");
        self.value(value);
        self.end(start);
    }

    fn close(&mut self, closing: &str) -> Result {
        self.f.text(closing);
        self.result
    }
}

impl<'b> Formatter<'b> {
    pub fn debug_struct<'a>(&'a mut self, name: &str) -> DebugStruct<'a, 'b> {
        DebugStruct { group: Group::new(self, name) }
    }

    pub fn debug_tuple<'a>(&'a mut self, name: &str) -> DebugTuple<'a, 'b> {
        DebugTuple { group: Group::new(self, name), named: !name.is_empty() }
    }

    pub fn debug_list<'a>(&'a mut self) -> DebugList<'a, 'b> {
        DebugList { group: Group::new(self, "["), closing: "]" }
    }

    pub fn debug_set<'a>(&'a mut self) -> DebugSet<'a, 'b> {
        DebugList { group: Group::new(self, "{"), closing: "}" }
    }

    pub fn debug_map<'a>(&'a mut self) -> DebugMap<'a, 'b> {
        DebugMap { group: Group::new(self, "{") }
    }
}

pub struct DebugStruct<'a, 'b> {
    group: Group<'a, 'b>,
}

impl<'a, 'b> DebugStruct<'a, 'b> {
    pub fn field<T: Debug + ?Sized>(&mut self, name: &str, value: &T) -> &mut Self {
        let start = self.group.begin(" {", " ");
        self.group.f.text(name);
        self.group.f.text(": ");
        self.group.value(value);
        self.group.end(start);
        self
    }

    pub fn finish(&mut self) -> Result {
        if self.group.count == 0 {
            return self.group.result;
        }
        let closing = if self.group.f.alternate() { "}" } else { " }" };
        self.group.close(closing)
    }

    pub fn finish_non_exhaustive(&mut self) -> Result {
        let is_pretty = self.group.f.alternate();
        if self.group.count == 0 {
            self.group.close(" { .. }")
        } else {
            self.group.close(if is_pretty { "    ..\n}" } else { ", .. }" })
        }
    }
}

pub struct DebugTuple<'a, 'b> {
    group: Group<'a, 'b>,
    named: bool,
}

impl<'a, 'b> DebugTuple<'a, 'b> {
    pub fn field<T: Debug + ?Sized>(&mut self, value: &T) -> &mut Self {
        self.group.entry("(", value);
        self
    }

    pub fn finish(&mut self) -> Result {
        if self.group.count == 0 {
            return self.group.result;
        }
        let lone = self.group.count == 1 && !self.named && !self.group.f.alternate();
        self.group.close(if lone { ",)" } else { ")" })
    }
}

pub struct DebugList<'a, 'b> {
    group: Group<'a, 'b>,
    closing: &'static str,
}

pub type DebugSet<'a, 'b> = DebugList<'a, 'b>;

impl<'a, 'b> DebugList<'a, 'b> {
    pub fn entry<T: Debug + ?Sized>(&mut self, entry: &T) -> &mut Self {
        self.group.entry("", entry);
        self
    }

    pub fn entries<D: Debug, I: IntoIterator<Item = D>>(&mut self, entries: I) -> &mut Self {
        for entry in entries {
            self.group.entry("", &entry);
        }
        self
    }

    pub fn finish(&mut self) -> Result {
        self.group.close(self.closing)
    }
}

pub struct DebugMap<'a, 'b> {
    group: Group<'a, 'b>,
}

impl<'a, 'b> DebugMap<'a, 'b> {
    pub fn entry<K: Debug + ?Sized, V: Debug + ?Sized>(&mut self, key: &K, value: &V) -> &mut Self {
        let start = self.group.begin("", "");
        self.group.value(key);
        self.group.f.text(": ");
        self.group.value(value);
        self.group.end(start);
        self
    }

    pub fn entries<K: Debug, V: Debug, I: IntoIterator<Item = (K, V)>>(
        &mut self,
        entries: I,
    ) -> &mut Self {
        for (key, value) in entries {
            self.entry(&key, &value);
        }
        self
    }

    pub fn finish(&mut self) -> Result {
        self.group.close("}")
    }
}
