//! Native code as an engine of the execution core.
//!
//! Generated code runs on the program's stack, and Rust on the thread's. Nothing unwinds through
//! generated code: a service that fails leaves the frames as they are, and [`Engine::run`] returns.

mod base;
mod services;
mod stack;

use std::any::Any;
use std::io;
use std::mem::{MaybeUninit, offset_of};
use std::ptr::NonNull;

use midspan_base::External;
use midspan_exec::{Core, Engine, Exit, Frame, Image, Images, Operands, Placed, Resume, SigId};
use midspan_flambda::{RootMaps, RootNode};
use midspan_heap::{FaultKind, Heap, Word};
use midspan_host::Fault;

use crate::convention::{Context, Handler, Lent, MAX_SHORT, Service, Stop};
use crate::module::{Module, Stubs};
use crate::sites::{FrameLayout, Role};
use crate::symbols::PerfMap;
use crate::system::{self, Mapping};
use crate::target::INT_REGISTERS;
use stack::{Pool, Stack};

type Machine = Core<Native>;

/// The engine that runs machine code.
pub struct Native {
    /// Owned, but only ever reached through this pointer, since generated code shares it.
    context: NonNull<Context>,
    /// The start of the first image, which is never freed, and the stubs in it that Rust uses.
    stubs: Option<(usize, Stubs)>,
    /// Whether it runs only checked code.
    is_checked: bool,
    largest_frame: usize,
    /// Whether any code that it has loaded makes leaf calls of C.
    calls_c: bool,
    pool: Pool,
    /// The layouts that were last looked up, each after its return address and at a place that the address gives.
    layouts: Vec<(usize, FrameLayout)>,
    perf_map: Option<PerfMap>,
    /// Why a service has just stopped the code.
    failure: Option<Result<Exit, Box<dyn Any + Send>>>,
}

impl Native {
    /// An engine that runs any code.
    ///
    /// # Safety
    /// Nothing that it runs has undefined behaviour, unless it is checked.
    pub unsafe fn unchecked() -> Self {
        let mut engine = Self::checked();
        engine.is_checked = false;
        engine
    }

    /// An engine that runs only checked code, which cannot corrupt memory.
    pub fn checked() -> Self {
        let context = NonNull::from(Box::leak(Box::<Context>::new_uninit())).cast::<Context>();
        // SAFETY: the room is new, and zeros will do for the other fields. The words stay untouched,
        // and so take no memory yet.
        unsafe {
            context.cast::<u8>().write_bytes(0, offset_of!(Context, words));
            let fields = context.as_ptr();
            (*fields).no_header = u64::MAX;
            (*fields).trampolines = system::trampolines();
            (*fields).services = Service::ALL.map(services::address);
        }
        Self {
            context,
            stubs: None,
            is_checked: true,
            largest_frame: 0,
            calls_c: false,
            pool: Pool::new(),
            layouts: Vec::new(),
            perf_map: None,
            failure: None,
        }
    }

    /// From now on, tells `perf` the names of the code that it loads.
    pub fn write_perf_map(&mut self) -> io::Result<()> {
        PerfMap::open().map(|map| self.perf_map = Some(map))
    }

    fn context(&self) -> *mut Context {
        self.context.as_ptr()
    }

    /// The context's words.
    fn words(&self) -> *mut Word {
        // SAFETY: the context lives as long as the engine.
        unsafe { (&raw mut (*self.context()).words).cast() }
    }

    fn stub(&self, choose: impl FnOnce(&Stubs) -> u32) -> Word {
        let (start, stubs) =
            self.stubs.as_ref().expect("only loaded code makes closures and thunks");
        Word((start + choose(stubs) as usize) as u64)
    }
}

impl Drop for Native {
    fn drop(&mut self) {
        // SAFETY: the context came from such a box, and no code is running.
        drop(unsafe { Box::from_raw(self.context().cast::<MaybeUninit<Context>>()) });
    }
}

const CACHED_LAYOUTS: usize = 1 << 10;

fn site(images: &Images<Module, Mapping>, pc: usize) -> (FrameLayout, Role) {
    let (module, offset) = images.locate(pc).expect("a frame's code is loaded");
    module.tables.sites.at(module.code.bytes(), offset).expect("a frame is stopped at a site")
}

// SAFETY: the compiler gives each call a site, which says where the frame has its roots.
unsafe impl Engine for Native {
    type Module = Module;
    type Memory = Mapping;
    type Stack = Stack;
    type Stop = Stop;

    fn accepts(&self, module: &Module) -> bool {
        module.is_checked() || !self.is_checked
    }

    fn place(module: &Module) -> io::Result<Placed<Mapping>> {
        let (data, words) = (module.data_offset(), midspan_exec::Module::words(module));
        let memory = Mapping::with_code(&module.code, data + words * size_of::<Word>())?;
        memory.open_to_fill(data..memory.bytes())?;
        let start = memory.start();
        Ok(Placed {
            code: start..start + module.code.bytes().len(),
            data: (start + data) as _,
            memory,
        })
    }

    fn loaded(&mut self, image: &mut Image<Module, Mapping>) {
        let tables = &image.module.tables;
        if let Some(map) = &mut self.perf_map {
            map.add(image.placed.code.start, &image.module.symbols);
        }
        self.stubs.get_or_insert((image.placed.code.start, tables.stubs));
        self.largest_frame = self.largest_frame.max(tables.largest_frame as usize);
        self.pool.allow_frame(self.largest_frame);
        self.calls_c |=
            image.module.manifest.host_calls().any(|it| matches!(it.callee, External::CLeaf(_)));
    }

    fn unload(&mut self, start: usize) -> bool {
        self.layouts.clear();
        self.stubs.is_none_or(|(first, _)| first != start)
    }

    fn partial_code(&self, holds: usize, takes: usize) -> Option<Word> {
        (holds + takes <= MAX_SHORT).then(|| self.stub(|stubs| stubs.partial[holds][takes]))
    }

    fn general_code(&self) -> Word {
        self.stub(|stubs| stubs.generic)
    }

    fn stop(&self, stack: &Stack) -> Stop {
        // SAFETY: the context lives as long as the engine.
        stack.parked.unwrap_or_else(|| unsafe { (*self.context()).stop })
    }

    unsafe fn begin(core: &mut Machine, heap: &mut Heap) -> Result<(), Exit> {
        if core.must_count_instructions(heap) {
            return Err(Fault::new(
                "native code counts fuel only if it is all compiled with `Options::metered`",
            )
            .into());
        }
        let (engine, stack) = (&core.engine, &mut core.fiber.stack);
        let top = match engine.stop(stack).sp {
            0 => stack.base().top(heap.limits.stack, engine.largest_frame, engine.calls_c)?,
            sp => {
                stack.base().allow_frame(engine.largest_frame);
                sp & !15
            }
        };
        let (limit, sp) = (stack.base().reach(top)?, (top - size_of::<Handler>()) & !15);
        // SAFETY: the stack has a margin below its limit, and the context lives as long as the engine.
        unsafe {
            // An activation starts with the handler of last resort, and a frame pointer of 0.
            stack::write_outermost(sp, &(*engine.context()).trampolines);
            (*engine.context()).stack_limit = limit;
            ((*engine.context()).roomy_start, (*engine.context()).roomy_bytes) =
                stack.base().roomy();
            (*engine.context()).stop = Stop { pc: 0, fp: 0, sp, handler: sp };
        }
        Ok(())
    }

    unsafe fn run(core: &mut Machine, heap: &mut Heap, resume: Resume) -> Result<Word, Exit> {
        let context = core.engine.context();
        // SAFETY: each piece of code gets the words that it takes. The services reach the core and
        // the heap through the context, and neither is used here until they are done.
        unsafe {
            let with = |word, code| {
                core.engine.words().write(word);
                code
            };
            let code = match resume {
                Resume::Unit(code) => code,
                Resume::Force(thunk) => with(thunk, core.engine.stub(|stubs| stubs.force)),
                Resume::Raise => {
                    with(core.trace.exception, Word::pointer(system::raise_code().0.as_ptr()))
                }
                // Before any code is loaded there are no closures, so no call can end in one.
                Resume::Call(callee, ..) | Resume::Effect(_, [callee, ..])
                    if core.engine.stubs.is_none() =>
                {
                    return Err(FaultKind::NotCallable(callee.shape()).into());
                }
                Resume::Effect(op, operands) => {
                    core.engine.words().add(1).cast::<Operands>().write(operands);
                    with(Word(op as u64), Word((*context).trampolines.effect as u64))
                }
                Resume::Sequel(sequel) => {
                    core.engine.words().add(3).write(core.engine.prepare_sequel(sequel));
                    Word((*context).trampolines.go_on as u64)
                }
                Resume::Call(callee, signature, args)
                    if signature == SigId::uniform(args.len()) =>
                {
                    core.engine.prepare(callee, signature, args.iter().map(|&arg| (arg, false)))
                }
                Resume::Call(callee, signature, args) => {
                    let kinds = core.signatures.get(signature);
                    let floats = kinds.words().iter().map(|kind| kind.is_float());
                    core.engine.prepare(callee, signature, args.iter().copied().zip(floats))
                }
            };
            let (outer, machine) = ((*context).lent, &raw mut *core);
            (*context).lent = Lent {
                core: machine.cast(),
                heap,
                trace: &raw mut (*machine).trace,
                fuel: &raw mut (*machine).fuel,
                chain: &raw const (*machine).chain,
            };
            let reply = system::enter(context, code);
            (*context).lent = outer;
            match core.engine.failure.take() {
                None if reply.stopped == 0 => Ok(reply.word),
                None => Err(Exit::Uncaught),
                Some(failure) => Err(failure.unwrap_or_else(|it| std::panic::resume_unwind(it))),
            }
        }
    }

    fn float_result(&self, _: Word) -> Word {
        // SAFETY: an outermost frame that returns leaves its first float register in its place.
        unsafe { *self.words().add(INT_REGISTERS) }
    }

    fn end(&mut self, _: &mut Stack, outer: Stop) {
        // SAFETY: the context lives as long as the engine.
        unsafe { (*self.context()).stop = outer };
    }

    fn new_stack(&mut self) -> Stack {
        // SAFETY: the context lives as long as the engine.
        self.pool.new_stack(unsafe { &(*self.context.as_ptr()).trampolines })
    }

    #[inline(always)]
    unsafe fn leave(&mut self, stack: &mut Stack) {
        // SAFETY: the context lives as long as the engine.
        stack.parked = Some(unsafe { Stop::read(&raw const (*self.context()).stop) });
    }

    #[inline(always)]
    unsafe fn enter(&mut self, stack: &mut Stack, _: usize) {
        // SAFETY: the stack is stopped, and the context lives as long as the engine.
        unsafe {
            self.pool.unpack(stack);
            let (context, stop) = (self.context(), stack.parked.as_ref().expect("it is parked"));
            ((*context).stop, (*context).stack_limit) = (Stop::read(stop), stack.bounds().1);
        }
        stack.parked = None;
    }

    unsafe fn pack(&mut self, stack: &mut Stack) {
        // SAFETY: the stack is parked.
        unsafe { self.pool.pack(stack) }
    }

    unsafe fn trim(&mut self, stack: &mut Stack) {
        // SAFETY: the stack is parked.
        unsafe { stack.trim() }
    }

    fn recycle(&mut self, stack: Stack) {
        self.pool.recycle(stack);
    }

    #[inline(always)]
    unsafe fn used_bytes(&self, stack: &Stack) -> usize {
        // SAFETY: the context lives as long as the engine.
        stack.bounds().0 - unsafe { (*self.context()).stop.sp }
    }

    #[inline(always)]
    fn owned_bytes(stack: &Stack) -> usize {
        stack.owned_bytes()
    }

    unsafe fn frames(_: &Stack, stop: Stop) -> impl Iterator<Item = Frame> {
        let mut next = Frame { pc: stop.pc, fp: stop.fp as *mut Word };
        std::iter::from_fn(move || {
            let frame = Some(next).filter(|frame| !frame.fp.is_null())?;
            // SAFETY: a frame starts with its caller's frame pointer, and the return address.
            let [fp, pc] = unsafe { *frame.fp.cast::<[usize; 2]>() };
            next = Frame { pc, fp: fp as *mut Word };
            Some(frame)
        })
    }

    unsafe fn visit_roots(
        &mut self,
        images: &Images<Module, Mapping>,
        Frame { pc, fp }: Frame,
        visit: &mut dyn FnMut(&mut Word),
    ) {
        self.layouts.resize(CACHED_LAYOUTS, Default::default());
        let cached = &mut self.layouts[(pc ^ pc >> 10) % CACHED_LAYOUTS];
        if cached.0 != pc {
            *cached = (pc, site(images, pc).0);
        }
        let FrameLayout { mut roots, slots, spills, spill_roots } = cached.1;
        // SAFETY: a site says which words of its frame hold values, and root maps follow the code.
        unsafe {
            let mut visit =
                |area: u32, at| visit(&mut *fp.byte_sub(area as usize).add(at as usize));
            while roots != 0 {
                visit(slots, roots.trailing_zeros());
                roots &= roots - 1;
            }
            if let Some(distance) = spill_roots {
                let map = (pc + distance.get() as usize) as *const RootNode;
                let node = |back| map.sub(back as usize).read_unaligned();
                RootMaps::for_each(&node, &mut |at| visit(spills, at));
            }
        }
    }

    unsafe fn thunk(core: &Machine, frame: Frame) -> Option<Word> {
        let (FrameLayout { slots, .. }, role) = site(&core.images, frame.pc);
        // SAFETY: a frame in that role has a thunk in its first slot.
        (role == Role::Forcing).then(|| unsafe { *frame.fp.byte_sub(slots as usize) })
    }
}
