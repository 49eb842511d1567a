//! The calls that no compiled stub takes: partial and over-application with unboxed or many words,
//! thunks as callees, and the apply hook.
//!
//! Rust only decides what to call next, and the generic stub calls it, so nothing recurses here
//! and a tail call stays one. Arguments that wait are in a **bundle**, which is a closure: the
//! generic stub, the arguments' signature and their unboxed words, then a function and their values.

use std::rc::Rc;

use indexmap::IndexSet;
use midspan_base::{Kind, Shape, Signature};
use midspan_runtime::{FaultKind, Header, Heap, Unwind, Word};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::{Machine, signature_of};
use crate::convention::{Places, SigId};

type Words = SmallVec<[Word; 8]>;

/// The signatures that a runtime has numbered.
pub(super) struct Signatures(IndexSet<Rc<Signature>, FxBuildHasher>);

impl Signatures {
    pub(super) fn new() -> Self {
        Self((0..=SigId::MAX_UNIFORM).map(|arity| Rc::new(Signature::uniform(arity))).collect())
    }

    pub(super) fn intern(&mut self, signature: &Signature) -> SigId {
        let known = self.0.get_index_of(signature);
        SigId(known.unwrap_or_else(|| self.0.insert_full(Rc::new(signature.clone())).0) as u64)
    }

    pub(super) fn uniform(&mut self, arity: usize) -> SigId {
        if arity <= SigId::MAX_UNIFORM {
            return SigId(arity as u64);
        }
        self.intern(&Signature::uniform(arity))
    }

    fn get(&self, id: SigId) -> Rc<Signature> {
        Rc::clone(&self.0[id.0 as usize])
    }
}

/// A call that is yet to be made.
struct Call {
    callee: Word,
    signature: Rc<Signature>,
    args: Words,
}

/// What the generic stub is told when the first of the state's words is its result.
const DONE: Word = Word(0);

impl Machine {
    /// Puts a call of `callee` with values in their places, and gives the code that takes it.
    ///
    /// # Safety
    /// `callee` is live, and `signature` is from as many values as `args` holds to a value.
    pub(super) unsafe fn prepare(
        &mut self,
        generic: Word,
        callee: Word,
        signature: SigId,
        args: &[Word],
    ) -> Word {
        // SAFETY: the state has room for any call, and a closure starts with its code.
        unsafe {
            self.place(args.iter().map(|&arg| (arg, Kind::Value)), callee);
            (*self.state()).signature = signature;
            let fits = callee.is(Shape::Closure) && signature_of(callee) == signature;
            if fits { callee.field(0) } else { generic }
        }
    }

    unsafe fn place(&mut self, args: impl Iterator<Item = (Word, Kind)>, callee: Word) {
        let mut places = Places::default();
        for (word, kind) in args.chain([(callee, Kind::Value)]) {
            // SAFETY: the state has room for any call.
            unsafe { self.words().add(places.next(kind == Kind::F64)).write(word) };
        }
    }

    /// # Safety
    /// The generic stub is stopped, with a call in the state.
    pub(super) unsafe fn apply(&mut self, heap: &mut Heap) -> Result<Word, Unwind> {
        // SAFETY: the state holds the words of that signature, and then the callee.
        unsafe {
            let signature = self.signatures.get((*self.state()).signature);
            let mut places = Places::default();
            let mut next = |kind| self.words().add(places.next(kind == Kind::F64)).read();
            let args = signature.words().iter().map(|&kind| next(kind)).collect();
            let callee = next(Kind::Value);
            self.step(heap, Call { callee, signature, args })
        }
    }

    /// # Safety
    /// The generic stub is stopped, `callee` is live and `parked` is a bundle.
    pub(super) unsafe fn resume(
        &mut self,
        heap: &mut Heap,
        callee: Word,
        parked: Word,
    ) -> Result<Word, Unwind> {
        // SAFETY: the caller's promises are passed on.
        unsafe { self.step(heap, Call { callee, ..self.unbundle(parked) }) }
    }

    /// Gives the code that the stub is to call next, or [`DONE`].
    unsafe fn step(&mut self, heap: &mut Heap, mut call: Call) -> Result<Word, Unwind> {
        // SAFETY: the words of a call are live, and are read again after each allocation.
        unsafe {
            if !call.callee.is(Shape::Closure) {
                return self.find_callee(heap, call);
            }
            if signature_of(call.callee) == SigId::NONE {
                let mut whole = self.unbundle(call.callee);
                let groups = whole.signature.groups().chain(call.signature.groups());
                let results = call.signature.results().iter().copied();
                let signature = Signature::new(groups.map(<[Kind]>::to_vec), results);
                whole.args.append(&mut call.args);
                call = Call { signature: Rc::new(signature), ..whole };
            }
            let function = self.signatures.get(signature_of(call.callee));
            FaultKind::check_call(&function, &call.signature)?;
            let (takes, given) = (function.arity(), call.signature.arity());
            if given < takes {
                self.words().write(self.bundle(heap, &mut call, 0)?);
                return Ok(DONE);
            }
            (*self.state()).parked =
                if given > takes { self.bundle(heap, &mut call, takes)? } else { Word::UNIT };
            self.place(call.args.into_iter().zip(function.words().iter().copied()), call.callee);
            Ok(call.callee.field(0))
        }
    }

    /// Parks the arguments, and has the stub force the callee or make the call that the hook names.
    unsafe fn find_callee(&mut self, heap: &mut Heap, mut call: Call) -> Result<Word, Unwind> {
        // SAFETY: the bundle is a root while the hook runs, and the code is given what it takes.
        unsafe {
            loop {
                let parked = self.bundle(heap, &mut call, 0)?;
                if call.callee.is(Shape::Thunk) {
                    self.words().write(call.callee);
                    (*self.state()).parked = parked;
                    return Ok(self.stubs().force);
                }
                self.held.push(parked);
                let redirect = Rc::clone(&self.hosts).redirect(heap, self, call.callee);
                let parked = self.held.pop().expect("it was pushed");
                let redirect = redirect?;
                let (callee, args) = (redirect[0], &redirect[1..]);
                if !args.is_empty() {
                    let signature = self.signatures.uniform(args.len());
                    (*self.state()).parked = parked;
                    return Ok(self.prepare(self.stubs().generic, callee, signature, args));
                }
                call = Call { callee, ..self.unbundle(parked) };
                if callee.is(Shape::Closure) {
                    return self.step(heap, call);
                }
            }
        }
    }

    /// A bundle of the callee and of all but the first `groups` arguments.
    unsafe fn bundle(
        &mut self,
        heap: &mut Heap,
        call: &mut Call,
        groups: usize,
    ) -> Result<Word, FaultKind> {
        let id = self.signatures.intern(&call.signature.after(groups));
        let (kinds, first) = (call.signature.words(), call.signature.words_before(groups));
        let is_value = |at: &usize| kinds[*at] == Kind::Value;
        let (values, unboxed): (Vec<_>, Vec<_>) = (first..kinds.len()).partition(is_value);
        let header = Header::closure(1 + unboxed.len() as u16, 1 + values.len());
        let roots = (0..kinds.len()).filter(is_value);
        let mut keep: Words = roots.clone().map(|at| call.args[at]).chain([call.callee]).collect();
        // SAFETY: the call's values survive the allocation, and the bundle gets all its fields.
        unsafe {
            let bundle = heap.allocate(header, self, &mut keep)?;
            call.callee = keep[keep.len() - 1];
            roots.zip(keep).for_each(|(at, moved)| call.args[at] = moved);
            let word = |at: usize| call.args[at];
            let fields = [self.stubs().generic, Word(id.0)].into_iter();
            let fields = fields.chain(unboxed.into_iter().map(word)).chain([call.callee]);
            let fields = fields.chain(values.into_iter().map(word));
            fields.enumerate().for_each(|(at, word)| bundle.init(at, word));
            Ok(bundle)
        }
    }

    unsafe fn unbundle(&self, bundle: Word) -> Call {
        // SAFETY: a bundle is laid out as above.
        unsafe {
            let signature = self.signatures.get(SigId(bundle.field(1).0));
            let (mut unboxed, mut values) = (1, bundle.header().scanned().start);
            let callee = bundle.field(values);
            let args = signature.words().iter().map(|&kind| {
                let last = if kind == Kind::Value { &mut values } else { &mut unboxed };
                *last += 1;
                bundle.field(*last)
            });
            Call { callee, args: args.collect(), signature }
        }
    }
}
