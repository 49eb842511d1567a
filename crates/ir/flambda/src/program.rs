//! What the functions of a compilation share: code, static data, signatures, names and origins.

use std::ops::{Index, IndexMut};

use indexmap::IndexSet;
use midspan_base::{Arena, Boxed, External, Fit, Id, Kind, Literal, Name, Signature, Span, Tag};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::{Code, Function, Group, NameId, Origin, Sig, Simple, Symbol};

/// Which closure operations a program may hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Phase {
    /// Closures are typed by their group, and reached through slots.
    #[default]
    Typed,
    /// There are no groups: a closure is a record of a code pointer and words.
    Lowered,
}

/// A group of units, compiled together. Its tables only grow.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Program {
    /// Which closure operations it may hold.
    pub phase: Phase,
    /// The units, in the order in which they run.
    pub units: Vec<Unit>,
    /// The code.
    #[cfg_attr(feature = "serde", serde(with = "crate::decode::arena"))]
    pub functions: Arena<Code, Function>,
    /// The sets of closures.
    #[cfg_attr(feature = "serde", serde(with = "crate::decode::arena"))]
    pub groups: Arena<Group, GroupInfo>,
    /// The static data.
    #[cfg_attr(feature = "serde", serde(with = "crate::decode::arena"))]
    pub statics: Arena<Symbol, Static>,
    #[cfg_attr(feature = "serde", serde(with = "crate::decode::arena"))]
    pub(crate) origins: Arena<Origin, OriginInfo>,
    pub(crate) signatures: IndexSet<Signature, FxBuildHasher>,
    pub(crate) names: IndexSet<Name, FxBuildHasher>,
    #[cfg_attr(feature = "serde", serde(skip))]
    exports: FxHashMap<NameId, Symbol>,
}

/// A unit: running `init` gives the value that the engine then stores as its export.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Unit {
    /// The name by which it is imported.
    pub name: NameId,
    /// A function of no parameters and no closure, which returns one value.
    pub init: Code,
    /// Whether Rust and later compilations may ask for its export. The text format does not record
    /// this.
    pub is_exported: bool,
}

/// Functions that share their captures and can reach each other.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct GroupInfo {
    /// One or more functions, each with a closure and with this as its group.
    pub members: Vec<Code>,
    /// The kinds of the captured words.
    pub slots: Vec<Kind>,
}

/// Data that is allocated when the program is loaded.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Static {
    /// An immutable block of ints and symbols that are values. It may be cyclic.
    Block(Tag, Box<[Simple]>),
    /// A byte string.
    Bytes(Box<[u8]>),
    /// A float array, as bits.
    Floats(Box<[u64]>),
    /// A boxed number, as `Literal::bits` gives it.
    Boxed(Boxed, i64),
    /// The closure of a function that captures nothing.
    Closure(Code),
    /// Not a value, but a cell that is stored once and then loaded. Until then it holds 0.
    Cell,
    /// The cell that holds the export of a unit, here or in an earlier compilation.
    Export(NameId),
}

impl Static {
    /// Whether this is loaded from, rather than used as an operand.
    pub fn is_cell(&self) -> bool {
        matches!(self, Self::Cell | Self::Export(_))
    }
}

/// The number in a [`Static::Boxed`].
pub fn boxed_literal(boxed: Boxed, bits: i64) -> Literal {
    match boxed.kind() {
        Kind::I32 => Literal::I32(bits as i32),
        Kind::F64 => Literal::F64(bits as u64),
        Kind::I64 => Literal::I64(bits),
        Kind::Value | Kind::Region => unreachable!("a box holds a number"),
    }
}

/// The source of an operation.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct OriginInfo {
    /// Its place in the front-end's source.
    pub span: Span,
    /// If the operation was inlined from another function, the call that was inlined.
    pub inlined: Option<Inlined>,
}

/// A call that was replaced by the callee's body.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Inlined {
    /// The name of the callee, if it has one.
    pub callee: Option<NameId>,
    /// Where the call was: an origin that was added before this one.
    pub call: Origin,
}

impl Program {
    /// A program of no units, in the typed phase.
    pub fn new() -> Self {
        let mut origins = Arena::new();
        origins.alloc(OriginInfo { span: Span::NONE, inlined: None });
        Self {
            phase: Phase::Typed,
            units: Vec::new(),
            functions: Arena::new(),
            groups: Arena::new(),
            statics: Arena::new(),
            origins,
            signatures: IndexSet::default(),
            names: IndexSet::default(),
            exports: FxHashMap::default(),
        }
    }

    /// Interns a name.
    pub fn name(&mut self, name: &Name) -> NameId {
        let known = self.names.get_index_of(name);
        NameId::new(known.unwrap_or_else(|| self.names.insert_full(name.clone()).0))
    }

    /// Interns a signature.
    pub fn signature(&mut self, signature: Signature) -> Sig {
        Sig::new(self.signatures.insert_full(signature).0)
    }

    /// Interns the parts of `callee`.
    pub fn intern_external(&mut self, callee: &External) -> External<NameId, Sig> {
        callee.map(
            self,
            |this, name| this.name(name),
            |this, it| this.signature(Signature::clone(it)),
        )
    }

    /// `callee` with its name and its signature spelled out.
    pub fn external(&self, callee: External<NameId, Sig>) -> External {
        callee.map((), |(), &name| self[name].clone(), |(), &it| self[it].clone().into())
    }

    /// Whether a closure of `code` is not curried.
    pub fn is_exact(&self, code: Code) -> bool {
        self[code].is_exact || self[self[code].signature].implies_exact()
    }

    /// What a call with the signature `call` does to a closure of `code`.
    pub fn fit(&self, code: Code, call: Sig) -> Fit {
        let function = &self[code];
        if function.signature == call {
            return Fit::Equal;
        }
        self[function.signature].fit(function.is_exact, &self[call])
    }

    /// Every interned signature, in the order of their ids.
    pub fn signatures(&self) -> impl ExactSizeIterator<Item = &Signature> {
        self.signatures.iter()
    }

    /// The origin of an operation that was written at `span`, in the function that holds it.
    pub fn origin(&mut self, span: Span) -> Origin {
        if span == Span::NONE {
            return Origin::NONE;
        }
        self.add_origin(OriginInfo { span, inlined: None })
    }

    /// Adds any origin.
    pub fn add_origin(&mut self, info: OriginInfo) -> Origin {
        self.origins.alloc(info)
    }

    /// The backtrace frames that `origin` stands for, innermost first, each with its function's
    /// name. The inlined calls come first. The last frame is that of the function which holds the
    /// code, whose name and origin the caller supplies.
    pub fn frames(
        &self,
        origin: Origin,
        (name, function): (Option<NameId>, Origin),
    ) -> impl Iterator<Item = (Option<NameId>, Span)> {
        let outer = |origin: &OriginInfo| origin.inlined.map(|inlined| self[inlined.call]);
        std::iter::successors(Some(self[origin]), outer).map(move |origin| match origin.inlined {
            Some(inlined) => (inlined.callee, origin.span),
            None => (name, origin.span.or(self[function].span)),
        })
    }

    /// Replaces each span by what `change` makes of it.
    pub fn map_spans(&mut self, mut change: impl FnMut(Span) -> Span) {
        self.origins.iter_mut().for_each(|(_, origin)| origin.span = change(origin.span));
    }

    /// Finds the export cells again, after the static data has been renumbered.
    pub fn reindex_exports(&mut self) {
        let cell = |(symbol, data): (Symbol, &Static)| match *data {
            Static::Export(unit) => Some((unit, symbol)),
            _ => None,
        };
        self.exports = self.statics.iter().filter_map(cell).collect();
    }

    /// The one [`Static::Export`] cell of the unit called `unit`.
    pub fn export(&mut self, unit: NameId) -> Symbol {
        *self.exports.entry(unit).or_insert_with(|| self.statics.alloc(Static::Export(unit)))
    }
}

impl Default for Program {
    fn default() -> Self {
        Self::new()
    }
}

macro_rules! index_by {
    ($($id:ty => $table:ident: $entry:ty,)+) => {$(
        impl Index<$id> for Program {
            type Output = $entry;

            #[inline]
            fn index(&self, id: $id) -> &$entry {
                &self.$table[id]
            }
        }

        impl IndexMut<$id> for Program {
            #[inline]
            fn index_mut(&mut self, id: $id) -> &mut $entry {
                &mut self.$table[id]
            }
        }
    )+};
}

index_by! {
    Code => functions: Function,
    Group => groups: GroupInfo,
    Symbol => statics: Static,
    Origin => origins: OriginInfo,
}

impl Index<Sig> for Program {
    type Output = Signature;

    fn index(&self, id: Sig) -> &Signature {
        &self.signatures[id.index()]
    }
}

impl Index<NameId> for Program {
    type Output = Name;

    fn index(&self, id: NameId) -> &Name {
        &self.names[id.index()]
    }
}
