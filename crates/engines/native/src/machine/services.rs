//! The Rust side of each [`Service`], which says what its operands are.

use std::panic::{AssertUnwindSafe, catch_unwind};

use midspan_base::{EffectOp, Elements, Kind, Shape};
use midspan_exec::{Call, Engine, Exit, Next, Sequel, SigId, Step};
use midspan_heap::{FaultKind, Header, Heap, RegionMark, Word};
use midspan_host::BoundHost;

use super::{Machine, Native};
use crate::convention::{Complaint, Context, Lent, Places, Reply, Service};

type ServiceFn = unsafe extern "C" fn(Word, Word, *mut Context) -> Reply;

/// Runs `body` for a trampoline. If it fails or panics, the trampoline leaves the code stopped.
///
/// # Safety
/// The code of `context` is stopped in a service.
#[inline(always)]
unsafe fn guard(
    context: *mut Context,
    body: impl FnOnce(&mut Machine, &mut Heap) -> Result<Word, Exit>,
) -> Reply {
    // SAFETY: `Engine::run` has lent these, and does not use them until the code stops.
    unsafe {
        let Lent { core, heap, .. } = (*context).lent;
        let core = core.cast::<Machine>();
        let stop = |failure| {
            std::hint::cold_path();
            (*core).engine.failure = Some(failure);
            Reply { word: Word::UNIT, stopped: 1 }
        };
        // Only a reply leaves the closure, since to copy a whole `Result` stalls the processor.
        let run = || match body(&mut *core, &mut *heap) {
            Ok(word) => Reply { word, stopped: 0 },
            Err(exit) => stop(Ok(exit)),
        };
        catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|panic| stop(Err(panic)))
    }
}

/// Makes a [`ServiceFn`] of an expression that gives a word, and may fail with `?`.
macro_rules! service {
    (|$core:pat_param, $heap:pat_param, $a:pat_param, $b:pat_param| $body:expr) => {{
        unsafe extern "C" fn service($a: Word, $b: Word, context: *mut Context) -> Reply {
            // SAFETY: a trampoline calls this for code that is stopped at a site, with live
            // operands of the kinds that the service takes.
            unsafe { guard(context, |$core, $heap| Ok($body)) }
        }
        service
    }};
}

/// The functions of [`Service::Effect`], in the order of [`EffectOp::ALL`].
static EFFECTS: [unsafe extern "C" fn(*mut Context, Word, Word, Word, Word) -> Reply;
    EffectOp::ALL.len()] =
    [effect::<0>, effect::<1>, effect::<2>, effect::<3>, effect::<4>, effect::<5>, effect::<6>];

unsafe extern "C" fn effect<const OP: usize>(
    context: *mut Context,
    a: Word,
    b: Word,
    c: Word,
    d: Word,
) -> Reply {
    // SAFETY: the trampoline calls this for code that is stopped at a call, with live operands.
    unsafe {
        guard(context, |core, heap| {
            let sequel = core.effect(heap, EffectOp::ALL[OP], [a, b, c, d])?;
            Ok(core.engine.prepare_sequel(sequel))
        })
    }
}

/// The address of the function of `service`.
pub(super) fn address(service: Service) -> usize {
    macro_rules! new_array {
        ($elements:expr) => {
            service!(|core, heap, n, element| heap.new_array(
                $elements,
                n.untag(),
                element,
                core
            )?)
        };
    }
    let function: ServiceFn = match service {
        Service::Host => service!(|core, heap, host, _| {
            let args = core.engine.words();
            (*host.address().cast::<BoundHost>()).call(heap, core, args)?
        }),
        Service::Allocate => {
            service!(|core, heap, it, _| heap.allocate(Header(it.0), core, &mut [])?)
        }
        Service::NewValues => new_array!(Elements::Values),
        Service::NewFloats => new_array!(Elements::Floats),
        Service::NewEither => new_array!(Elements::Either),
        Service::NewBytes => {
            service!(|core, heap, length, _| heap.new_bytes(length.untag(), core)?)
        }
        Service::Invalid => service!(|core, _, message, _| {
            Err(core.images.invalid((*core.engine.context()).stop.pc, message.0 as i64))?
        }),
        Service::Fault => service!(|core, _, object, index| {
            let complaint = Complaint::all().nth((*core.engine.words()).0 as usize);
            Err(match complaint.expect("the compiler has numbered it") {
                Complaint::Access(shape) => FaultKind::bad_access(shape, object, index),
                Complaint::WrongClosure => FaultKind::WrongClosure,
                Complaint::DivisionByZero => FaultKind::DivisionByZero,
                Complaint::NoCase => FaultKind::NoCase,
            })?
        }),
        Service::Forced => service!(|_, heap, thunk, _| match Step::force(heap, thunk)? {
            Step::Return(value) => value,
            Step::Call(_) | Step::Evaluate(_) => unreachable!("the stub evaluates a pending thunk"),
        }),
        Service::Apply => service!(|core, heap, _, _| {
            let (signature, mut places) = ((*core.engine.context()).signature, Places::default());
            let mut next = |kind: Kind| *core.engine.words().add(places.next(kind.is_float()));
            let args = core.signatures.get(signature).words().iter().map(|&it| next(it)).collect();
            let callee = next(Kind::Value);
            let next = core.apply(heap, Call { callee, signature, args })?;
            follow(core, heap, next)?
        }),
        Service::Resume => service!(|core, heap, callee, waiting| {
            let next = core.resume(heap, callee, waiting)?;
            follow(core, heap, next)?
        }),
        Service::Effect => return EFFECTS.as_ptr() as usize,
        Service::Collect => service!(|core, heap, _, _| {
            let [Word(words), Word(count)] = *core.engine.words().cast();
            let keep = std::slice::from_raw_parts_mut(core.engine.words().add(2), count as usize);
            heap.reserve(words as usize, core, keep).map(|()| Word::UNIT)?
        }),
        Service::GrowStack => service!(|core, heap, _, _| {
            let context = core.engine.context();
            (*context).stack_limit =
                core.fiber.stack.grow(&mut (*context).stop, heap.limits.stack)?;
            Word::UNIT
        }),
        Service::Remember => service!(|core, heap, _, _| {
            heap.remember((*core.engine.words()).address());
            Word::UNIT
        }),
        Service::AllocateLocal => service!(|core, heap, _, _| {
            let words = core.engine.words();
            *words = heap.allocate_local(Header((*words).0))?;
            Word::UNIT
        }),
        Service::EndRegion => service!(|core, heap, _, _| {
            heap.end_region(RegionMark(*core.engine.words()));
            Word::UNIT
        }),
    };
    function as usize
}

/// Tells the generic stub to do `next`. Gives the code that it is to call with the context's words, or
/// 0 if the first of them is the result.
unsafe fn follow(core: &mut Machine, heap: &mut Heap, mut next: Next) -> Result<Word, Exit> {
    // SAFETY: the generic stub is stopped, and what the core gives is live.
    unsafe {
        while let Next { step: Step::Return(callee), waiting: Some(waiting) } = next {
            next = core.resume(heap, callee, waiting)?;
        }
        let engine = &core.engine;
        (*engine.context()).waiting = next.waiting.unwrap_or(Word::UNIT);
        let (word, code) = match next.step {
            Step::Return(result) => (result, Word(0)),
            Step::Evaluate(thunk) => (thunk, engine.stub(|stubs| stubs.force)),
            Step::Call(Call { callee, signature, args }) => {
                let kinds = core.signatures.get(signature);
                let floats = kinds.words().iter().map(|kind| kind.is_float());
                return Ok(engine.prepare(callee, signature, args.into_iter().zip(floats)));
            }
        };
        engine.words().write(word);
        Ok(code)
    }
}

impl Native {
    /// Puts the words of `sequel` in their places, and gives the code to call, or 0 for a result.
    ///
    /// # Safety
    /// The words are live.
    #[inline(always)]
    pub(super) unsafe fn prepare_sequel(&self, sequel: Sequel) -> Word {
        // SAFETY: the context has room for any call.
        unsafe {
            match sequel {
                Sequel::Return(result) => {
                    self.words().write(result);
                    Word(0)
                }
                Sequel::Call1(callee, [a]) => self.prepare_values([a, callee]),
                Sequel::Call2(callee, [a, b]) => self.prepare_values([a, b, callee]),
            }
        }
    }

    /// Like [`Native::prepare`], for a few values and then the callee. They all go in registers.
    #[inline(always)]
    unsafe fn prepare_values<const N: usize>(&self, words: [Word; N]) -> Word {
        // SAFETY: the context has room for any call, and the callee is live.
        unsafe {
            self.words().cast::<[Word; N]>().write(words);
            self.code_for(words[N - 1], SigId::uniform(N - 1))
        }
    }

    /// Puts the words of a call in their places, given which are floats, and gives the code that takes it.
    ///
    /// # Safety
    /// `callee` is live, and the arguments are those of `signature`.
    #[inline(always)]
    pub(super) unsafe fn prepare(
        &self,
        callee: Word,
        signature: SigId,
        args: impl Iterator<Item = (Word, bool)>,
    ) -> Word {
        let mut places = Places::default();
        // SAFETY: the context has room for any call.
        unsafe {
            for (word, is_float) in args.chain([(callee, false)]) {
                self.words().add(places.next(is_float)).write(word);
            }
            self.code_for(callee, signature)
        }
    }

    /// The code that takes a call of `callee` with `signature`.
    #[inline(always)]
    unsafe fn code_for(&self, callee: Word, signature: SigId) -> Word {
        // SAFETY: the callee is live, and a closure starts with its code.
        unsafe {
            (*self.context()).signature = signature;
            let fits = callee.is(Shape::Closure) && SigId::of(callee) == signature;
            if fits { callee.field(0) } else { self.general_code() }
        }
    }
}
