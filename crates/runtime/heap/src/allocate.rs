//! Making objects: in the nursery, the old space or a region.

use midspan_base::{Boxed, Elements, Shape, Tag};

use crate::schedule::Request;
use crate::{FaultKind, Header, Heap, Limit, Roots, Word};

/// Objects larger than this skip the nursery, and so are never copied.
const LARGE: usize = 4 << 10;
/// An array larger than this is not left for a minor collection to scan. Its element is promoted first.
const HUGE: usize = 64 << 10;

impl Heap {
    /// The most words that [`Heap::reserve`] can promise.
    pub const MAX_RESERVED: usize = LARGE;

    /// Room for an object in the nursery, if that needs no collection.
    ///
    /// # Safety
    /// The caller fills the scanned fields before anything else uses the heap.
    #[inline(always)]
    pub unsafe fn try_allocate(&mut self, header: Header, words: usize) -> Option<Word> {
        let object = self.nursery.free.take(words)?;
        // SAFETY: the room was just taken.
        unsafe { object.set_header(header) };
        Some(object)
    }

    /// A new object, after a collection if need be. The values in `keep` survive it.
    ///
    /// # Safety
    /// `roots` and `keep` hold only live values, and between them all that will be used again.
    /// The caller fills the scanned fields before anything else uses the heap.
    #[inline]
    pub unsafe fn allocate(
        &mut self,
        header: Header,
        roots: &mut dyn Roots,
        keep: &mut [Word],
    ) -> Result<Word, FaultKind> {
        // SAFETY: the caller's promises are passed on.
        unsafe {
            if header.words() <= LARGE
                && let Some(object) = self.try_allocate(header, header.words())
            {
                return Ok(object);
            }
            self.allocate_slowly(header, roots, keep)
        }
    }

    /// # Safety
    /// As for [`Heap::allocate`].
    #[inline(never)]
    unsafe fn allocate_slowly(
        &mut self,
        header: Header,
        roots: &mut dyn Roots,
        keep: &mut [Word],
    ) -> Result<Word, FaultKind> {
        let roots = &mut (roots, keep);
        // SAFETY: the caller vouches for the roots.
        unsafe {
            if header.words() > LARGE {
                return self.allocate_old(header, None, roots).inspect(|&it| self.fresh.push(it));
            }
            self.make_room(header.words(), roots)?;
            let object = self.try_allocate(header, header.words());
            self.arm_stress(0);
            Ok(object.expect("there is room after making it"))
        }
    }

    /// A new object in the old space, after the collection that is due or that `request` asks for.
    ///
    /// # Safety
    /// As for [`Heap::allocate`]. The caller puts no young value in the object, or lists it as fresh.
    pub(crate) unsafe fn allocate_old(
        &mut self,
        header: Header,
        request: Option<Request>,
        roots: &mut dyn Roots,
    ) -> Result<Word, FaultKind> {
        let words = header.words();
        if words > self.limit_words() {
            return Err(self.over_limit());
        }
        // SAFETY: the caller vouches for the roots.
        unsafe { self.make_old_room(words, request, roots) }?;
        self.statistics.heap_words += words as u64;
        self.statistics.promoted_words += words as u64;
        self.old.words += words;
        let object = self.old.take(words);
        // SAFETY: the room was just taken.
        unsafe { object.set_header(header) };
        Ok(object)
    }

    /// Collects if need be, so that `words` can be taken from the nursery, at most
    /// [`Heap::MAX_RESERVED`]. The values in `keep` survive.
    ///
    /// # Safety
    /// `roots` and `keep` hold only live values, and between them all that will be used again.
    pub unsafe fn reserve(
        &mut self,
        words: usize,
        roots: &mut dyn Roots,
        keep: &mut [Word],
    ) -> Result<(), FaultKind> {
        // SAFETY: the caller vouches for the roots.
        unsafe { self.make_room(words, &mut (roots, keep)) }?;
        self.arm_stress(words);
        Ok(())
    }

    pub(crate) fn over_limit(&self) -> FaultKind {
        match self.limits.heap {
            usize::MAX => FaultKind::OutOfMemory,
            bytes => FaultKind::Limit(Limit::Heap(bytes)),
        }
    }

    /// A new object in the innermost region. Nothing moves.
    ///
    /// # Safety
    /// The caller fills the scanned fields before anything else uses the heap.
    #[inline(always)]
    pub unsafe fn allocate_local(&mut self, header: Header) -> Result<Word, FaultKind> {
        let words = header.words();
        self.statistics.region_words += words as u64;
        let object = match self.regions.current.space.free.take(words) {
            Some(object) => object,
            None => self.grow_regions(words)?,
        };
        // SAFETY: the room was just taken.
        unsafe { object.set_header(header.local()) };
        Ok(object)
    }

    #[cold]
    fn grow_regions(&mut self, words: usize) -> Result<Word, FaultKind> {
        if self.regions.open_words() + words > self.limit_words() {
            return Err(self.over_limit());
        }
        self.regions.grow(words)
    }

    /// A boxed number.
    ///
    /// # Safety
    /// `roots` holds only live values, and all that will be used again.
    #[inline]
    pub unsafe fn new_box(
        &mut self,
        boxed: Boxed,
        bits: Word,
        roots: &mut dyn Roots,
    ) -> Result<Word, FaultKind> {
        // SAFETY: the caller vouches for the roots, and the box has one field.
        unsafe {
            let object = self.allocate(Header::boxed(boxed), roots, &mut [])?;
            object.init(0, bits);
            Ok(object)
        }
    }

    /// A byte string of zeros.
    ///
    /// # Safety
    /// `roots` holds only live values, and all that will be used again.
    #[inline]
    pub unsafe fn new_bytes(
        &mut self,
        length: i64,
        roots: &mut dyn Roots,
    ) -> Result<Word, FaultKind> {
        let header = Header::bytes(self.checked_length(length)?);
        // SAFETY: the caller vouches for the roots, and the header gives the number of fields.
        unsafe {
            let object = self.allocate(header, roots, &mut [])?;
            object.slot(0).write_bytes(0, header.fields());
            Ok(object)
        }
    }

    /// An array with `element` in every place, as `Prim::NewArray` makes it. A later store
    /// into it needs the barrier.
    ///
    /// # Safety
    /// `roots` holds only live values, and all that will be used again. `element` is of the kind
    /// that `elements` takes.
    #[inline(always)]
    pub unsafe fn new_array(
        &mut self,
        elements: Elements,
        length: i64,
        element: Word,
        roots: &mut dyn Roots,
    ) -> Result<Word, FaultKind> {
        let length = self.checked_length(length)?;
        // SAFETY: the caller vouches for the roots and the element; every field is filled.
        unsafe {
            let (object, element) = match elements {
                Elements::Either if length > 0 && element.is(Shape::BoxedF64) => {
                    let number = element.field(0);
                    (self.allocate(Header::floats(length), roots, &mut [])?, number)
                }
                Elements::Floats => {
                    (self.allocate(Header::floats(length), roots, &mut [])?, element)
                }
                Elements::Values | Elements::Either if length > HUGE => {
                    let request = self.is_young(element).then_some(Request::Minor);
                    let (header, keep) = (Header::block(Tag(0), length), &mut [element]);
                    (self.allocate_old(header, request, &mut (roots, &mut keep[..]))?, keep[0])
                }
                Elements::Values | Elements::Either => {
                    let keep = &mut [element];
                    (self.allocate(Header::block(Tag(0), length), roots, keep)?, keep[0])
                }
            };
            (0..length).for_each(|index| object.init(index, element));
            Ok(object)
        }
    }

    /// `length`, if a header can hold it.
    #[inline]
    pub fn checked_length(&self, length: i64) -> Result<usize, FaultKind> {
        match u64::try_from(length) {
            Err(_) => Err(FaultKind::NegativeLength(length)),
            Ok(length) if length > Header::MAX_FIELDS as u64 => Err(self.over_limit()),
            Ok(length) => Ok(length as usize),
        }
    }
}
