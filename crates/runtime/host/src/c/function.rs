//! Calls of C functions.
//!
//! Both supported systems give out integer and float registers independently, and put the integers that
//! are left over on the stack, in order. So a call that passes the most that there may be of each suits any function.

use midspan_base::{Kind, Literal, MAX_C_FLOATS, MAX_C_INTEGERS, NumType, Shape, Signature};
use midspan_heap::{FaultKind, Word};

use super::callback;
use crate::call::Call;
use crate::direct::{Answer, Direct};
use crate::{BoundHost, Context, Unwind};

/// A C function that a program has been allowed to call.
#[derive(Clone, Copy, Debug)]
pub struct CFunction(pub(super) usize);

/// Such a function, with the signature of some calls.
#[derive(Clone)]
pub(super) struct Typed(pub(super) CFunction, pub(super) Signature);

/// An argument that lies outside the runtime's heap.
#[derive(Debug)]
pub enum Argument {
    /// An unboxed number.
    Number(Literal),
    /// A copy of a byte string, which C may change.
    Bytes(Vec<u8>),
}

/// `word` as the engines hold a number of `kind`. C leaves the upper half of an `int` undefined.
pub(super) fn received(kind: Kind, word: u64) -> Word {
    match kind {
        Kind::I32 => Word::literal(Literal::I32(word as i32)),
        Kind::I64 | Kind::F64 => Word(word),
        Kind::Value | Kind::Region => Word::UNIT,
    }
}

impl CFunction {
    /// Calls it with words of these kinds, or not at all if one is missing.
    #[inline(always)]
    fn invoke(self, args: impl Iterator<Item = (Kind, Option<u64>)>, result: Kind) -> Option<Word> {
        let (mut ints, mut floats) = ([0; MAX_C_INTEGERS], [0.0; MAX_C_FLOATS]);
        let (mut next_int, mut next_float) = (ints.iter_mut(), floats.iter_mut());
        for (kind, word) in args {
            match kind.is_float() {
                true => *next_float.next()? = f64::from_bits(word?),
                false => *next_int.next()? = word?,
            }
        }
        // As a variadic call, it also tells a function such as `printf` that there are floats.
        macro_rules! call {
            ($result:ty) => {{
                let code =
                    std::mem::transmute::<usize, unsafe extern "C" fn(u64, ...) -> $result>(self.0);
                let ([a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p], [q, r, s, t, u, v, w, x]) =
                    (ints, floats);
                code(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x)
            }};
        }
        // SAFETY: whoever allowed C has promised that the function takes these arguments.
        let word = unsafe { if result.is_float() { call!(f64).to_bits() } else { call!(u64) } };
        Some(received(result, word))
    }

    /// Calls it for a word of the kind `result`. It must not call back.
    pub fn call(self, args: &mut [Argument], result: Kind) -> Literal {
        let args = args.iter_mut().map(|arg| match arg {
            Argument::Number(number) => (number.kind(), Some(number.bits() as u64)),
            Argument::Bytes(bytes) => (Kind::Value, Some(bytes.as_mut_ptr() as u64)),
        });
        let bits = self.invoke(args, result).expect("the call has been checked").0 as i64;
        match result {
            Kind::I32 => Literal::from_bits(NumType::I32, bits),
            Kind::I64 => Literal::I64(bits),
            Kind::F64 => Literal::F64(bits as u64),
            Kind::Value | Kind::Region => Literal::UNIT,
        }
    }
}

impl Typed {
    #[inline(always)]
    fn invoke(&self, mut argument: impl FnMut(usize, Kind) -> Option<u64>) -> Option<Word> {
        let args = self.1.words().iter().enumerate().map(|(at, &kind)| (kind, argument(at, kind)));
        self.0.invoke(args, self.1.results()[0])
    }

    /// Calls it on byte strings where they are. Gives `None` if a value is no byte string.
    ///
    /// # Safety
    /// `args` points at live words of the signature's kinds, and the heap stands still.
    #[inline(always)]
    unsafe fn call_in_place(&self, args: *const Word) -> Option<Word> {
        // SAFETY: the caller vouches for the arguments.
        self.invoke(|at, kind| unsafe {
            match (kind, *args.add(at)) {
                (Kind::Value, it) => it.is(Shape::Bytes).then(|| it.bytes().cast::<u8>() as u64),
                (_, number) => Some(number.0),
            }
        })
    }

    pub(super) fn into_direct(self) -> Direct {
        unsafe extern "C" fn code(host: &BoundHost, args: *const Word) -> Answer {
            // SAFETY: the arguments are those of the host's signature, and a leaf leaves the heap alone.
            unsafe {
                host.answer(|function: &Typed| {
                    function
                        .call_in_place(args)
                        .map_or(Answer::DECLINED, |word| Answer { word, declined: 0 })
                })
            }
        }
        Direct::new(code, self)
    }

    /// Makes a call during which C may call back.
    pub(super) fn call_in_full(
        &self,
        Call { heap, caller, args, .. }: Call<'_>,
    ) -> Result<Word, Unwind> {
        // SAFETY: the roots are ready, and the arguments are live words of the signature's kinds. Handles
        // follow the byte strings wherever a callback moves them.
        unsafe {
            let (mut cx, mut copies) = (Context::new(heap, caller), Vec::<(Word, _, _, _)>::new());
            for (at, _) in self.1.words().iter().enumerate().filter(|it| *it.1 == Kind::Value) {
                let value = *args.add(at);
                if !value.is(Shape::Bytes) {
                    return Err(FaultKind::bad_access(Shape::Bytes, value, Word::UNIT).into());
                }
                // C must have an address that stays good, and without callbacks nothing moves.
                let is_new = copies.iter().all(|&(known, ..)| known != value);
                if is_new && !cx.caller.callbacks().is_empty() {
                    let before = (*value.bytes()).to_vec();
                    copies.push((value, cx.adopt(value), before.clone(), before));
                }
            }
            if copies.is_empty() {
                return callback::during(&mut cx, || self.call_in_place(args))
                    .map(|it| it.expect("they are byte strings"));
            }
            let addresses: Vec<_> =
                copies.iter_mut().map(|(value, _, copy, _)| (*value, copy.as_mut_ptr())).collect();
            let argument = |at, kind| match (kind, *args.add(at)) {
                (Kind::Value, value) => Some(addresses.iter().find(|it| it.0 == value)?.1 as u64),
                (_, number) => Some(number.0),
            };
            let result = callback::during(&mut cx, || self.invoke(argument));
            for (_, bytes, copy, before) in copies {
                // What C has left alone, a callback may have changed.
                let bytes = (*cx.word(bytes)?.bytes()).iter_mut().zip(copy).zip(before);
                bytes.filter(|((_, new), old)| new != old).for_each(|((byte, new), _)| *byte = new);
            }
            result.map(|it| it.expect("each has a copy"))
        }
    }
}
