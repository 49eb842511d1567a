//! The Rust side of each [`Service`], which says what its operands are.

use std::panic::{AssertUnwindSafe, catch_unwind};

use midspan_base::Elements;
use midspan_runtime::{
    BoundHost, Exception, FaultKind, Header, Heap, RegionMark, ThunkState, Unwind, Word,
};

use super::{Ending, Machine};
use crate::convention::{Lent, Reply, Service, ServiceFn, State};

/// Runs `body` for a trampoline, and keeps a panic from reaching it.
///
/// # Safety
/// The code of `state` is stopped in a service.
#[inline(always)]
unsafe fn guard(state: *mut State, body: impl FnOnce(&mut Machine, &mut Heap) -> Reply) -> Reply {
    // SAFETY: the innermost activation has lent these, and does not use them until it ends.
    unsafe {
        let Lent { machine, heap } = (*state).lent;
        catch_unwind(AssertUnwindSafe(|| body(&mut *machine, &mut *heap)))
            .unwrap_or_else(|payload| (*machine).end(Ending::Panic(payload)))
    }
}

/// Makes a [`ServiceFn`] of a body that gives a [`Reply`].
macro_rules! diverting {
    (|$machine:ident, $heap:ident, $a:pat_param, $b:pat_param| $body:expr) => {{
        unsafe extern "C" fn service($a: Word, $b: Word, state: *mut State) -> Reply {
            // SAFETY: a trampoline calls this for code that is stopped at a site, with live
            // operands of the kinds that the service takes.
            unsafe { guard(state, |$machine, $heap| $body) }
        }
        service
    }};
}

/// Likewise, of one that gives a word or a reason to unwind.
macro_rules! service {
    (|$machine:ident, $heap:ident, $a:pat_param, $b:pat_param| $body:expr) => {
        diverting!(|$machine, $heap, $a, $b| match $body {
            Ok(word) => Reply { word, diverted: 0 },
            Err(why) => $machine.recover($heap, Unwind::from(why)),
        })
    };
}

pub(super) fn function(service: Service) -> ServiceFn {
    macro_rules! new_array {
        ($elements:expr) => {
            service!(|m, heap, length, element| heap.new_array(
                $elements,
                length.untag(),
                element,
                m
            ))
        };
    }
    match service {
        Service::Host => service!(|m, heap, host, _| m.call_host(heap, host)),
        Service::Allocate => service!(|m, heap, it, _| heap.allocate(Header(it.0), m, &mut [])),
        Service::NewValues => new_array!(Elements::Values),
        Service::NewFloats => new_array!(Elements::Floats),
        Service::NewEither => new_array!(Elements::Either),
        Service::NewBytes => service!(|m, heap, length, _| heap.new_bytes(length.untag(), m)),
        Service::Raise => diverting!(|m, heap, exception, _| m.raise(heap, exception, false)),
        Service::Reraise => diverting!(|m, heap, exception, _| m.raise(heap, exception, true)),
        Service::Invalid => diverting!(|m, heap, message, _| m.recover(heap, m.invalid(message))),
        Service::BadThunk => diverting!(|m, heap, it, _| m.recover(heap, bad_thunk(heap, it))),
        Service::Apply => service!(|m, heap, _, _| m.apply(heap)),
        Service::Resume => service!(|m, heap, callee, parked| m.resume(heap, callee, parked)),
        Service::Collect => service!(|m, heap, _, _| m.collect(heap)),
        Service::GrowStack => {
            service!(|m, heap, _, _| m.grow_stack(heap, m.stop().sp).map(|()| Word::UNIT))
        }
        Service::Remember => diverting!(|m, heap, _, _| {
            let [object, field, value] = m.words().cast::<[Word; 3]>().read();
            heap.store(object, field.address().offset_from_unsigned(object.slot(0)), value);
            Reply { word: Word::UNIT, diverted: 0 }
        }),
        Service::AllocateLocal => service!(|m, heap, _, _| {
            let object = heap.allocate_local(Header(m.words().read().0));
            object.inspect(|&object| m.words().write(object))
        }),
        Service::EndRegion => diverting!(|m, heap, _, _| {
            heap.end_region(RegionMark(m.words().read()));
            Reply { word: Word::UNIT, diverted: 0 }
        }),
    }
}

impl Machine {
    #[inline(always)]
    unsafe fn call_host(&mut self, heap: &mut Heap, host: Word) -> Result<Word, Unwind> {
        // SAFETY: the code was relocated to point at a function that was resolved for the
        // signature, and has stored the arguments.
        unsafe {
            let args = self.words();
            (*host.address().cast::<BoundHost>()).call(heap, self, args)
        }
    }

    unsafe fn collect(&mut self, heap: &mut Heap) -> Result<Word, FaultKind> {
        // SAFETY: the code has stored its request and the values that are not in its frame.
        unsafe {
            let [Word(words), Word(count)] = self.words().cast::<[Word; 2]>().read();
            let keep = std::slice::from_raw_parts_mut(self.words().add(2), count as usize);
            heap.reserve(words as usize, self, keep).map(|()| Word::UNIT)
        }
    }

    fn invalid(&self, message: Word) -> Unwind {
        let names = &self.module_at(self.stop().pc).calls.names;
        FaultKind::invalid(names.get(message.0 as usize).cloned()).into()
    }
}

/// # Safety
/// `thunk` is a live thunk of `heap`.
unsafe fn bad_thunk(heap: &Heap, thunk: Word) -> Unwind {
    // SAFETY: a thunk that raised holds its exception.
    unsafe {
        match thunk.header().thunk_state() {
            ThunkState::Raised => Unwind::Raise(Exception::new(heap.root(thunk.field(0)))),
            _ => FaultKind::CyclicThunk.into(),
        }
    }
}
