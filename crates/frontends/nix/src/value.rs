//! How Nix's values are held, and how host functions read and make them.
//!
//! | Value | Held as |
//! |---|---|
//! | Integer | An int, or a boxed `i64` if it needs all 64 bits |
//! | Float | A boxed `f64` |
//! | `null`, `false`, `true` | An empty block with that tag |
//! | String | A byte string. With a context, a block of the text and a list of the context's elements |
//! | Path | A block of its text |
//! | List | A block of the elements |
//! | Set | A record, whose keys are [symbols](crate::symbols) |
//! | Function | A closure. Its place in the source tells whether it takes a set |
//!
//! An element, an attribute or an argument may be a thunk. A thunk or a call never gives a thunk.

use std::fmt::Display;
use std::ops::{Deref, DerefMut};

use midspan::host::{Context, Handle, Shape, Tag, Unwind, Value, View};

use crate::symbols::{Entry, FormalsId, Keys, Symbol};
use crate::{Result, State};

/// `array.new` gives this tag.
pub(crate) const LIST: Tag = Tag(0);
pub(crate) const SET: Tag = Tag(1);
pub(crate) const NULL: Tag = Tag(2);
pub(crate) const FALSE: Tag = Tag(3);
pub(crate) const TRUE: Tag = Tag(4);
pub(crate) const STRING: Tag = Tag(5);
pub(crate) const PATH: Tag = Tag(6);
/// An exception that `tryEval` catches. Its field is the message.
pub(crate) const THROWN: Tag = Tag(7);
/// Any other exception.
pub(crate) const ERROR: Tag = Tag(8);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Type {
    Int,
    Float,
    Bool,
    Null,
    String,
    Path,
    List,
    Set,
    Function,
}

impl Type {
    /// That of a value which is no thunk.
    #[inline]
    pub(crate) fn of(value: Value<'_>) -> Self {
        match value.view() {
            View::Int(_) | View::I64(_) => Self::Int,
            View::F64(_) => Self::Float,
            View::Bytes(_) => Self::String,
            View::Block(block) => match block.tag {
                LIST => Self::List,
                SET => Self::Set,
                NULL => Self::Null,
                FALSE | TRUE => Self::Bool,
                STRING => Self::String,
                PATH => Self::Path,
                _ => Self::Function,
            },
            _ => Self::Function,
        }
    }

    /// What `typeOf` gives, and what a message says.
    pub(crate) fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Int => ("int", "an integer"),
            Self::Float => ("float", "a float"),
            Self::Bool => ("bool", "a Boolean"),
            Self::Null => ("null", "null"),
            Self::String => ("string", "a string"),
            Self::Path => ("path", "a path"),
            Self::List => ("list", "a list"),
            Self::Set => ("set", "a set"),
            Self::Function => ("lambda", "a function"),
        }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.names().1)
    }
}

/// The fields of `value`, if it is a block with `tag`.
#[inline]
pub(crate) fn fields_of(value: Value<'_>, tag: Tag) -> Option<&[Value<'_>]> {
    value.as_block().filter(|block| block.tag == tag).map(|block| block.fields)
}

/// The keys of `value`, if it is a set.
#[inline]
pub(crate) fn keys_of(value: Value<'_>) -> Option<Keys<'_>> {
    fields_of(value, SET)?.first()?.as_bytes().map(Keys::new)
}

/// A context, with what the evaluator keeps.
pub(crate) struct Eval<'a, 'c> {
    pub(crate) cx: &'a mut Context<'c>,
    pub(crate) state: &'a State,
}

impl<'c> Deref for Eval<'_, 'c> {
    type Target = Context<'c>;

    fn deref(&self) -> &Self::Target {
        self.cx
    }
}

impl DerefMut for Eval<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.cx
    }
}

/// Failing.
impl Eval<'_, '_> {
    #[cold]
    pub(crate) fn exception(&mut self, tag: Tag, message: impl AsRef<[u8]>) -> Unwind {
        let exception = self.new_bytes(message).and_then(|message| self.new_block(tag, &[message]));
        exception.map_or_else(|unwind| unwind, |exception| self.raise(exception))
    }

    #[cold]
    pub(crate) fn fail<T>(&mut self, message: impl Display) -> Result<T> {
        Err(self.exception(ERROR, message.to_string()))
    }

    #[cold]
    pub(crate) fn mismatch<T>(&mut self, value: Handle<'_>, expected: Type) -> Result<T> {
        let found = self.type_of(value);
        self.fail(format_args!("value is {found} while {expected} was expected"))
    }
}

/// Reading values that have been forced.
impl<'c> Eval<'_, 'c> {
    pub(crate) fn type_of(&self, value: Handle<'_>) -> Type {
        Type::of(self.get(value))
    }

    pub(crate) fn expect(&mut self, value: Handle<'_>, expected: Type) -> Result<()> {
        if self.type_of(value) == expected { Ok(()) } else { self.mismatch(value, expected) }
    }

    pub(crate) fn integer(&mut self, value: Handle<'_>) -> Result<i64> {
        match self.get(value).view() {
            View::Int(number) | View::I64(number) => Ok(number),
            _ => self.mismatch(value, Type::Int),
        }
    }

    /// A float, or an integer as one.
    pub(crate) fn float(&mut self, value: Handle<'_>) -> Result<f64> {
        match self.get(value).view() {
            View::Int(number) | View::I64(number) => Ok(number as f64),
            View::F64(number) => Ok(number),
            _ => self.mismatch(value, Type::Float),
        }
    }

    pub(crate) fn truth(&mut self, value: Handle<'_>) -> Result<bool> {
        self.expect(value, Type::Bool)?;
        Ok(self.block(value)?.tag == TRUE)
    }

    pub(crate) fn length(&mut self, list: Handle<'_>) -> Result<usize> {
        self.expect(list, Type::List)?;
        Ok(self.block(list)?.fields.len())
    }

    /// An element of a list or a field of a set, forced.
    pub(crate) fn forced(&mut self, block: Handle<'_>, index: usize) -> Result<Handle<'c>> {
        let field = self.field(block, index)?;
        if self.get(field).shape() == Shape::Thunk { self.force(field) } else { Ok(field) }
    }

    /// The elements of a list, forced.
    pub(crate) fn elements(&mut self, list: Handle<'_>) -> Result<Vec<Handle<'c>>> {
        (0..self.length(list)?).map(|index| self.forced(list, index)).collect()
    }

    /// The keys of a value that is known to be a set.
    pub(crate) fn keys(&self, set: Handle<'_>) -> Keys<'_> {
        keys_of(self.get(set)).unwrap_or_default()
    }

    /// The attributes of a set, not forced.
    pub(crate) fn attributes(&mut self, set: Handle<'_>) -> Result<Vec<(Entry, Handle<'c>)>> {
        self.expect(set, Type::Set)?;
        let keys = self.keys(set).iter().zip(1..);
        keys.map(|(entry, index)| Ok((entry, self.field(set, index)?))).collect()
    }

    /// The parameters of `function`, if it takes a set.
    pub(crate) fn formals(&self, function: Handle<'_>) -> Option<FormalsId> {
        self.state
            .symbols
            .borrow()
            .formals
            .get_index_of(&self.definition(function)?.span)
            .map(FormalsId)
    }

    pub(crate) fn intern(&self, name: impl AsRef<[u8]>) -> Symbol {
        self.state.symbols.borrow_mut().intern(name)
    }

    /// An attribute of a set, not forced.
    pub(crate) fn lookup(&mut self, set: Handle<'_>, symbol: Symbol) -> Result<Option<Handle<'c>>> {
        self.expect(set, Type::Set)?;
        self.keys(set).field(symbol).map(|index| self.field(set, index)).transpose()
    }

    /// An attribute of a set, forced.
    pub(crate) fn optional(&mut self, set: Handle<'_>, name: &str) -> Result<Option<Handle<'c>>> {
        self.lookup(set, self.intern(name))?.map(|value| self.force(value)).transpose()
    }

    /// An attribute that the set must have, not forced.
    pub(crate) fn required(&mut self, set: Handle<'_>, symbol: Symbol) -> Result<Handle<'c>> {
        self.lookup(set, symbol)?.map_or_else(|| self.missing(symbol), Ok)
    }

    #[cold]
    pub(crate) fn missing<T>(&mut self, symbol: Symbol) -> Result<T> {
        let name = self.state.symbols.borrow().show(symbol);
        self.fail(format_args!("attribute '{name}' missing"))
    }
}

/// Making values.
impl<'c> Eval<'_, 'c> {
    pub(crate) fn new_integer(&mut self, number: i64) -> Result<Handle<'c>> {
        if fits_an_int(number) { Ok(Handle::int(number)) } else { self.new_i64(number) }
    }

    pub(crate) fn new_bool(&mut self, truth: bool) -> Result<Handle<'c>> {
        self.new_block(if truth { TRUE } else { FALSE }, &[])
    }

    pub(crate) fn null(&mut self) -> Result<Handle<'c>> {
        self.new_block(NULL, &[])
    }

    pub(crate) fn new_list(&mut self, elements: &[Handle<'_>]) -> Result<Handle<'c>> {
        self.new_block(LIST, elements)
    }

    pub(crate) fn name_of(&mut self, symbol: Symbol) -> Result<Handle<'c>> {
        self.cx.new_bytes(self.state.symbols.borrow().name(symbol))
    }

    /// A set of these keys, which ascend, with its values still to be stored.
    pub(crate) fn blank_set(&mut self, shape: &[u8]) -> Result<Handle<'c>> {
        let set = self.new_filled_block(SET, 1 + shape.len() / Entry::BYTES, Handle::UNIT)?;
        let shape = self.new_bytes(shape)?;
        self.set_field(set, 0, shape).map(|()| set)
    }

    /// A set. Of attributes with one name, the first counts.
    pub(crate) fn new_set(
        &mut self,
        mut attributes: Vec<(Entry, Handle<'c>)>,
    ) -> Result<Handle<'c>> {
        attributes.sort_by_key(|(entry, _)| entry.key);
        attributes.dedup_by_key(|(entry, _)| entry.key);
        let shape = self.new_bytes(Keys::encode(attributes.iter().map(|&(entry, _)| entry)))?;
        let values = attributes.into_iter().map(|(_, value)| value);
        self.new_block(SET, &[shape].into_iter().chain(values).collect::<Vec<_>>())
    }

    pub(crate) fn new_record<N: AsRef<[u8]>>(
        &mut self,
        attributes: impl IntoIterator<Item = (N, Handle<'c>)>,
    ) -> Result<Handle<'c>> {
        let keyed = attributes.into_iter().map(|(name, value)| (self.intern(name).into(), value));
        let keyed = keyed.collect();
        self.new_set(keyed)
    }
}

pub(crate) fn fits_an_int(number: i64) -> bool {
    number << 1 >> 1 == number
}
