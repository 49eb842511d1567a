//! Signatures as single words, which are the same in every runtime, so that code can hold them.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::rc::Rc;

use midspan_base::Signature;
use midspan_heap::Word;
use midspan_host::Fault;
use rustc_hash::FxHashMap;

/// Stands for a signature. The word before a function's code is the id of its signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct SigId(pub u64);

impl SigId {
    /// The id of code that no call may jump straight into.
    pub const NONE: Self = Self(u64::MAX >> 1);

    /// The id of the signature from `arity` values to a value, which is that number.
    #[inline(always)]
    pub const fn uniform(arity: usize) -> Self {
        Self(arity as u64)
    }

    /// The id of any signature. That of one which is not uniform is a hash with the top bit set.
    pub fn new(signature: &Signature) -> Self {
        if signature.is_uniform() {
            return Self::uniform(signature.arity());
        }
        Self(BuildHasherDefault::<DefaultHasher>::new().hash_one(signature) | 1 << 63)
    }

    /// The id of a closure's signature.
    ///
    /// # Safety
    /// `closure` is a live closure.
    #[inline(always)]
    pub unsafe fn of(closure: Word) -> Self {
        // SAFETY: a closure starts with its code, which follows its signature.
        unsafe { closure.field(0).address().cast::<Self>().sub(1).read_unaligned() }
    }

    /// The arity, if the signature is uniform and takes no more than `most` values.
    #[inline(always)]
    pub fn arity(self, most: usize) -> Option<usize> {
        (self.0 <= most as u64).then_some(self.0 as usize)
    }
}

/// The signatures that a runtime has met, by id.
#[derive(Default)]
pub struct Signatures(FxHashMap<SigId, Rc<Signature>>);

impl Signatures {
    /// Notes a signature. Two with one hash could pass for each other, so the second is refused.
    pub(crate) fn add(&mut self, signature: &Signature) -> Result<SigId, Fault> {
        let id = SigId::new(signature);
        if signature.is_uniform() {
            return Ok(id);
        }
        match &**self.0.entry(id).or_insert_with(|| Rc::new(signature.clone())) {
            known if known == signature => Ok(id),
            known => Err(Fault::new(format!("signatures {known} and {signature} have one hash"))),
        }
    }

    /// The signature of an id that is uniform, or that loaded code or the core has given.
    pub fn get(&mut self, id: SigId) -> Rc<Signature> {
        match id.arity(u32::MAX as usize) {
            // To keep every long one would take quadratic space.
            Some(arity @ 32..) => Rc::new(Signature::uniform(arity)),
            Some(arity) => {
                self.0.entry(id).or_insert_with(|| Signature::uniform(arity).into()).clone()
            }
            None => Rc::clone(&self.0[&id]),
        }
    }
}
