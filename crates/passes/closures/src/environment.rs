//! The choice of a representation for each group, and the layout of its record.

use midspan_base::{Boxed, IdMap, Kind};
use midspan_flambda::{Code, Group, GroupInfo, Op, Program};

/// How every group of a program is represented.
pub(crate) struct Plan {
    groups: IdMap<Group, Environment>,
    members: IdMap<Code, Option<(Group, u32)>>,
}

/// Where the captures of a group live.
pub(crate) enum Environment {
    /// The group captures nothing, so each closure is static data. The field is the first member.
    Static(Code),
    /// In one record that the members share.
    Boxed(Record),
}

/// The record of a group: its unboxed slots, its value slots, then the later members' closures.
pub(crate) struct Record {
    pub(crate) members: Vec<Code>,
    /// Where each slot is.
    pub(crate) slots: Vec<Place>,
}

/// Where one slot is in its record.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub(crate) word: u32,
    /// The kind of the word.
    pub(crate) kind: Kind,
    /// The box that holds a number for which the record has no unboxed word left.
    pub(crate) spilled: Option<Boxed>,
}

impl Plan {
    pub(crate) fn choose(program: &Program) -> Self {
        let mut members = IdMap::filled(program.functions.len(), None);
        for (group, info) in program.groups.iter() {
            for (rank, &code) in (0..).zip(&info.members) {
                // The members of a group that was unboxed have left it.
                members[code] = program[code].group.and(Some((group, rank)));
            }
        }
        let groups = program.groups.iter().map(|(_, info)| Environment::choose(info)).collect();
        Self { groups, members }
    }

    pub(crate) fn group(&self, group: Group) -> &Environment {
        &self.groups[group]
    }

    /// Whether `code` is a member of a group without an environment.
    pub(crate) fn is_static(&self, code: Code) -> bool {
        let member = self.members.get(code).copied().flatten();
        member.is_some_and(|(group, _)| matches!(self.groups[group], Environment::Static(_)))
    }

    /// The record that `code` reads, if it has one, and its rank among the members.
    pub(crate) fn record(&self, code: Code) -> Option<(&Record, u32)> {
        let (group, rank) = self.members[code]?;
        match &self.groups[group] {
            Environment::Static(_) => None,
            Environment::Boxed(record) => Some((record, rank)),
        }
    }
}

impl Environment {
    fn choose(group: &GroupInfo) -> Self {
        if group.slots.is_empty() {
            Self::Static(group.members[0])
        } else {
            Self::Boxed(Record::new(group))
        }
    }
}

impl Record {
    fn new(group: &GroupInfo) -> Self {
        let numbers = group.slots.iter().filter(|kind| !kind.is_scanned()).count();
        let unboxed = numbers.min(Op::MAX_UNBOXED_WORDS) as u32;
        let (mut unboxed_words, mut value_words) = (0..unboxed, unboxed..);
        let place = |&kind: &Kind| {
            let boxed = Boxed::ALL.iter().copied().find(|boxed| boxed.kind() == kind);
            match boxed.and_then(|_| unboxed_words.next()) {
                Some(word) => Place { word, kind, spilled: None },
                None => {
                    let word = value_words.next().expect("the range has no end");
                    Place { word, kind: Kind::Value, spilled: boxed }
                }
            }
        };
        Self { members: group.members.clone(), slots: group.slots.iter().map(place).collect() }
    }

    /// The word that holds the closure of the member at `rank`, which is not the first.
    pub(crate) fn member_word(&self, rank: u32) -> u32 {
        self.slots.len() as u32 + rank - 1
    }

    /// The number of words.
    pub(crate) fn len(&self) -> usize {
        self.slots.len() + self.members.len() - 1
    }
}
