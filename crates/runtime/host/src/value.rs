//! Reading values without rooting them. A borrow of the context keeps the collector away.

use std::fmt::{self, Write};
use std::marker::PhantomData;

use midspan_base::{Shape, Tag};
use midspan_heap::{Header, ThunkState, Word};

use crate::Scalar;

/// The object that [`Value::invalid`] points at. It is in no heap.
static NOWHERE: [u64; 2] = [Header::OBJECT.0, 0];

/// A value that can be read for as long as its [`Context`](crate::Context) is borrowed.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Value<'a> {
    word: Word,
    heap: PhantomData<&'a midspan_heap::Heap>,
}

/// What a [`Value`] is. The evaluators, which have values of their own, choose another `V`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum View<'a, V = Value<'a>> {
    /// A tagged int.
    Int(i64),
    /// A block.
    Block(Block<'a, V>),
    /// A byte string.
    Bytes(&'a [u8]),
    /// A float array.
    Floats(&'a [f64]),
    /// A boxed `i32`.
    I32(i32),
    /// A boxed `i64`.
    I64(i64),
    /// A boxed pointer-sized integer.
    Size(i64),
    /// A boxed float.
    F64(f64),
    /// A function.
    Closure,
    /// A lazy value, with its result if it has been forced.
    Thunk(Option<V>),
    /// A Rust object; see [`Context::object`](crate::Context::object).
    Object,
    /// An [ephemeron](crate::Context::new_ephemeron). A program sees it as a Rust object.
    Ephemeron {
        /// How many keys it has room for.
        keys: usize,
    },
    /// A continuation, used or not. A program sees it as a Rust object.
    Continuation,
    /// What [`Context::get`](crate::Context::get) makes of a handle that is not valid.
    Invalid,
}

/// The tag and fields of a block.
#[derive(Clone, Copy, Debug)]
pub struct Block<'a, V = Value<'a>> {
    /// The tag.
    pub tag: Tag,
    /// The fields.
    pub fields: &'a [V],
}

impl<'a> Value<'a> {
    /// # Safety
    /// `word` is a live value, and the heap neither moves nor changes during `'a`.
    #[inline]
    pub(crate) unsafe fn new(word: Word) -> Self {
        Self { word, heap: PhantomData }
    }

    pub(crate) fn invalid() -> Self {
        Self { word: Word::pointer(&NOWHERE), heap: PhantomData }
    }

    /// As it displays, but cut short where long strings or arrays would make it more than a message.
    pub(crate) fn summary(self) -> String {
        struct Bounded(String);
        impl Write for Bounded {
            fn write_str(&mut self, text: &str) -> fmt::Result {
                let fits = text.floor_char_boundary(2000 - self.0.len());
                self.0.push_str(&text[..fits]);
                if fits == text.len() { Ok(()) } else { Err(fmt::Error) }
            }
        }
        let mut text = Bounded(String::new());
        if write!(text, "{self}").is_err() {
            text.0.push_str("...");
        }
        text.0
    }

    #[inline]
    pub(crate) fn word(self) -> Word {
        self.word
    }

    /// The number, if this is a tagged int.
    #[inline]
    pub fn as_int(self) -> Option<i64> {
        self.word.is_int().then(|| self.word.untag())
    }

    /// The contents, if this is a byte string.
    #[inline]
    pub fn as_bytes(self) -> Option<&'a [u8]> {
        // SAFETY: the value is live.
        unsafe { self.word.is(Shape::Bytes).then(|| &*self.word.bytes()) }
    }

    /// The tag and fields, if this is a block.
    #[inline]
    pub fn as_block(self) -> Option<Block<'a>> {
        // SAFETY: the value is live, and a block's fields are values.
        unsafe {
            self.word
                .is(Shape::Block)
                .then(|| Block { tag: self.word.header().tag(), fields: self.words() })
        }
    }

    /// # Safety
    /// This is an object whose fields are each a `T`.
    #[inline]
    unsafe fn words<T>(self) -> &'a [T] {
        // SAFETY: the header gives the number of fields.
        unsafe { std::slice::from_raw_parts(self.word.slot(0).cast(), self.word.header().fields()) }
    }

    /// What sort of value this is.
    #[inline]
    pub fn shape(self) -> Shape {
        // SAFETY: the value is live.
        unsafe { self.word.shape() }
    }

    /// The words that its object takes after the header. An int has none.
    pub fn size_in_words(self) -> usize {
        // SAFETY: the value is live, and what is not an int is an object.
        if self.word.is_int() { 0 } else { unsafe { self.word.header() }.fields() }
    }

    /// Whether the two are the same int or the same object.
    #[inline]
    pub fn same(self, other: Self) -> bool {
        self.word == other.word
    }

    /// A number that tells this value from all others while the context stays borrowed.
    #[inline]
    pub fn identity(self) -> u64 {
        self.word.0
    }

    /// The contents.
    #[inline]
    pub fn view(self) -> View<'a> {
        // SAFETY: that is its shape.
        unsafe { self.contents(self.shape()) }
    }

    #[inline(always)]
    pub(crate) fn is(self, shape: Shape) -> bool {
        // SAFETY: the value is live.
        if shape == Shape::Int { self.word.is_int() } else { unsafe { self.word.is(shape) } }
    }

    /// The contents, if the value has `shape`. Where that is a constant, this is one test.
    #[inline(always)]
    pub(crate) fn view_as(self, shape: Shape) -> Option<View<'a>> {
        // SAFETY: the shape was just tested.
        self.is(shape).then(|| unsafe { self.contents(shape) })
    }

    /// # Safety
    /// The value has `shape`.
    #[inline(always)]
    unsafe fn contents(self, shape: Shape) -> View<'a> {
        let word = self.word;
        // SAFETY: the value is live, and each arm reads what its shape has.
        unsafe {
            match shape {
                Shape::Block => {
                    View::Block(Block { tag: word.header().tag(), fields: self.words() })
                }
                Shape::Int => View::Int(word.untag()),
                Shape::Bytes => View::Bytes(&*word.bytes()),
                Shape::Floats => View::Floats(self.words()),
                Shape::BoxedI32 => View::I32(word.field(0).0 as i32),
                Shape::BoxedI64 => View::I64(word.field(0).0 as i64),
                Shape::BoxedSize => View::Size(word.field(0).0 as i64),
                Shape::BoxedF64 => View::F64(word.field(0).as_float()),
                Shape::Closure => View::Closure,
                Shape::Thunk => {
                    let done = word.header().thunk_state() == ThunkState::Done;
                    View::Thunk(done.then(|| Self::new(word.field(0))))
                }
                _ if self.same(Self::invalid()) => View::Invalid,
                _ if word.header().is_ephemeron() => {
                    View::Ephemeron { keys: word.header().fields() - 1 }
                }
                _ if word.header() == Header::CONTINUATION => View::Continuation,
                _ => View::Object,
            }
        }
    }
}

impl<'a, V: Copy> View<'a, V> {
    /// What a leaf function sees of it.
    #[doc(hidden)]
    #[inline]
    pub fn scalar(self) -> Scalar<'a> {
        match self {
            View::Int(number) | View::I64(number) | View::Size(number) => Scalar::Int(number),
            View::I32(number) => Scalar::Int(number.into()),
            View::F64(number) => Scalar::Float(number),
            View::Bytes(bytes) => Scalar::Bytes(bytes),
            View::Thunk(Some(_)) => Scalar::Forced,
            _ => Scalar::Other,
        }
    }

    /// Writes what a [`Value`] displays as, and looks into the values inside through `view`.
    #[doc(hidden)]
    pub fn show(self, f: &mut fmt::Formatter<'_>, view: &impl Fn(V) -> Self) -> fmt::Result {
        self.write(f, view, 64, &mut 1000)
    }

    fn write(
        self,
        f: &mut fmt::Formatter<'_>,
        view: &impl Fn(V) -> Self,
        depth: usize,
        budget: &mut usize,
    ) -> fmt::Result {
        *budget = budget.saturating_sub(1);
        match self {
            View::Block(_) | View::Thunk(Some(_)) if depth == 0 => f.write_str("..."),
            View::Int(number) => write!(f, "{number}"),
            View::Block(Block { tag: Tag(tag), fields }) => {
                write!(f, "(block.{tag}")?;
                for field in fields {
                    if *budget == 0 {
                        return f.write_str(" ...)");
                    }
                    f.write_str(" ")?;
                    view(*field).write(f, view, depth - 1, budget)?;
                }
                f.write_str(")")
            }
            View::Bytes(bytes) => write!(f, "{:?}", String::from_utf8_lossy(bytes)),
            View::Floats(elements) => {
                f.write_str("(floats")?;
                elements.iter().try_for_each(|element| write!(f, " {element:?}"))?;
                f.write_str(")")
            }
            View::I32(number) => write!(f, "(box.i32 {number})"),
            View::I64(number) => write!(f, "(box.i64 {number})"),
            View::Size(number) => write!(f, "(box.size {number})"),
            View::F64(number) => write!(f, "(box.f64 {number:?})"),
            View::Closure => f.write_str("<function>"),
            View::Thunk(Some(result)) => view(result).write(f, view, depth - 1, budget),
            View::Thunk(None) => f.write_str("<lazy>"),
            View::Object => f.write_str("<object>"),
            View::Ephemeron { .. } => f.write_str("<ephemeron>"),
            View::Continuation => f.write_str("<continuation>"),
            View::Invalid => f.write_str("<invalid>"),
        }
    }
}

/// Shows the structure, cut short where it is deep, large or cyclic.
impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().show(f, &Value::view)
    }
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
