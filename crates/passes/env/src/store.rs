//! The current values of mutables, with an undo log that can also be replayed.
//!
//! Each assignment creates a version, whose parent is the version before it. So the log is a tree,
//! in which a parent's id is less than its children's. The cells hold the values of only one
//! version at a time. Moving to another version undoes and replays the assignments on the path
//! between the two.

use midspan_base::{Arena, Id, define_id};
use midspan_flambda::Simple;

define_id! {
    /// One word of a mutable variable. Cells are numbered in the order of their declarations.
    pub struct Cell;
    /// The contents of all cells after some assignment.
    pub(crate) struct Version;
}

struct Change {
    parent: Version,
    cell: Cell,
    /// The new word while the change is undone, and the old one while it is applied.
    other: Simple,
}

struct Contents {
    word: Simple,
    listed: bool,
}

pub(crate) struct Store {
    cells: Arena<Cell, Contents>,
    log: Arena<Version, Change>,
    current: Version,
    /// Scratch space for `travel`.
    redo: Vec<Version>,
}

impl Store {
    pub(crate) fn new() -> Self {
        let mut log = Arena::new();
        // The root is its own parent, and is never undone.
        let root = Change { parent: Version::new(0), cell: Cell::new(0), other: Simple::UNIT };
        let current = log.alloc(root);
        Self { cells: Arena::new(), log, current, redo: Vec::new() }
    }

    pub(crate) fn version(&self) -> Version {
        self.current
    }

    /// The cell that will be declared next.
    pub(crate) fn next_cell(&self) -> Cell {
        Cell::new(self.cells.len())
    }

    /// Adds a cell. This needs no log entry, since only later versions can name it.
    pub(crate) fn declare(&mut self, word: Simple) -> Cell {
        self.cells.alloc(Contents { word, listed: false })
    }

    pub(crate) fn get(&self, cell: Cell) -> Simple {
        self.cells[cell].word
    }

    pub(crate) fn set(&mut self, cell: Cell, word: Simple) {
        let other = std::mem::replace(&mut self.cells[cell].word, word);
        if other != word {
            self.current = self.log.alloc(Change { parent: self.current, cell, other });
        }
    }

    pub(crate) fn restore(&mut self, version: Version) {
        if version != self.current {
            self.travel(version, |_, _| {});
        }
    }

    /// Moves to the latest common ancestor of `versions`. Returns, in order, the cells before
    /// `limit` that are assigned between that ancestor and any of the versions.
    pub(crate) fn diverging(
        &mut self,
        mut versions: impl Iterator<Item = Version>,
        limit: Cell,
    ) -> Vec<Cell> {
        let mut cells = Vec::new();
        let Some(mut ancestor) = versions.next() else { return cells };
        self.restore(ancestor);
        for version in versions {
            ancestor = ancestor.min(self.travel(version, |cell, contents| {
                if cell < limit && !std::mem::replace(&mut contents.listed, true) {
                    cells.push(cell);
                }
            }));
        }
        self.restore(ancestor);
        cells.iter().for_each(|&cell| self.cells[cell].listed = false);
        cells.sort_unstable();
        cells
    }

    /// If the log since the common ancestor with `other` is much longer than it needs to be, moves
    /// to an equivalent version that assigns each cell once. That version leaves out the cells from
    /// `limit` on.
    pub(crate) fn shorten(&mut self, other: Version, limit: Cell) {
        const WORTHWHILE: usize = 16;
        let (mut here, mut there, mut cells) = (self.current, other, Vec::new());
        while here != there {
            if here > there {
                cells.push(self.log[here].cell);
                here = self.log[here].parent;
            } else {
                there = self.log[there].parent;
            }
        }
        let changes = cells.len();
        cells.retain(|&cell| cell < limit);
        cells.sort_unstable();
        cells.dedup();
        if changes > 2 * cells.len() + WORTHWHILE {
            let words: Vec<_> = cells.iter().map(|&cell| self.get(cell)).collect();
            self.restore(here);
            cells.into_iter().zip(words).for_each(|(cell, word)| self.set(cell, word));
        }
    }

    /// Undoes changes up to the common ancestor, which it returns, and replays those down to `to`.
    fn travel(&mut self, to: Version, mut touch: impl FnMut(Cell, &mut Contents)) -> Version {
        let mut flip = |change: &mut Change| {
            let contents = &mut self.cells[change.cell];
            std::mem::swap(&mut contents.word, &mut change.other);
            touch(change.cell, contents);
        };
        let (mut here, mut there) = (self.current, to);
        while here != there {
            if here > there {
                flip(&mut self.log[here]);
                here = self.log[here].parent;
            } else {
                self.redo.push(there);
                there = self.log[there].parent;
            }
        }
        while let Some(version) = self.redo.pop() {
            flip(&mut self.log[version]);
        }
        self.current = to;
        here
    }
}
