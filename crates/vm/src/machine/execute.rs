//! What each instruction does.
//!
//! `CHECKED` adds the tests that turn undefined behaviour into faults. `fp` and `pc` stay in the
//! loop's locals, and are saved before anything else may look at them.

use std::sync::atomic::{Ordering, compiler_fence};

use midspan_base::{
    Boxed, Elements, FloatOp, FloatUnary, IntOp, IntType, NumType, OverflowOp, Shape, Width,
};
use midspan_runtime::{FaultKind, Header, Heap, RegionMark, ThunkState, Unwind, Word};

use super::Machine;
use super::apply::code_of;
use super::checks::{
    bad_access, fault, has_bytes, has_element, integer, is_array, load_bytes, not_ints, number,
    store_bytes, word, wrong_shape,
};
use super::interpret::Flow;
use crate::bytecode::{CallSite, Opcode, Outcomes, Pc, SigId};

impl Machine {
    /// Runs the instruction `OPCODE`, whose fields are at `at.pc`, and gives where control goes.
    ///
    /// # Safety
    /// As for [`Machine::interpret`].
    #[inline(always)]
    pub(super) unsafe fn execute<const OPCODE: usize, const CHECKED: bool>(
        &mut self,
        heap: &mut Heap,
        at: &mut (*mut Word, Pc),
    ) -> Result<Flow, Unwind> {
        let ((mut fp, mut pc), mut flow) = (*at, Flow::Next);

        // Fields.
        macro_rules! place {
            () => {
                fp.add(pc.read::<u16>().into())
            };
        }
        macro_rules! reg {
            () => {
                *place!()
            };
        }
        macro_rules! far {
            () => {
                fp.add(pc.read::<u32>() as usize)
            };
        }
        macro_rules! imm {
            () => {
                i64::from(pc.read::<i32>())
            };
        }
        macro_rules! index {
            () => {
                pc.read::<u32>() as usize
            };
        }
        macro_rules! select {
            ($ty:ty) => {
                *<$ty>::ALL.get_unchecked(usize::from(pc.read::<u16>()))
            };
        }
        // Copies a list's registers to consecutive words, and gives their number. The volatile
        // write keeps the compiler from unrolling a loop that is nearly always short.
        macro_rules! gather {
            ($to:expr) => {{
                let (to, count): (*mut Word, _) = ($to, index!());
                for at in 0..count {
                    to.add(at).write_volatile(*far!());
                }
                count
            }};
        }

        // Leaving the loop's own state.
        macro_rules! save {
            () => {
                (self.fp, self.pc) = (fp, pc)
            };
        }
        macro_rules! fail {
            ($error:expr) => {{
                save!();
                return Err($error);
            }};
        }
        macro_rules! check {
            ($ok:expr, $error:expr) => {
                if CHECKED && !$ok {
                    fail!($error)
                }
            };
        }
        macro_rules! outside {
            ($work:expr) => {{
                save!();
                let result = $work?;
                (fp, pc) = (self.fp, self.pc);
                result
            }};
        }
        macro_rules! ints {
            ($a:expr, $b:expr) => {
                check!(Word($a.0 & $b.0).is_int(), not_ints($a, $b))
            };
        }
        macro_rules! shaped {
            ($value:expr, $shape:expr) => {
                check!($value.is($shape), wrong_shape($shape, $value))
            };
        }
        macro_rules! element {
            ($object:expr, $shape:expr, $index:expr) => {{
                check!(has_element($object, $shape, $index), bad_access($shape, $object, $index));
                $index.untag() as usize
            }};
        }

        // Families of instructions.
        macro_rules! tagged {
            ($second:expr, |$a:ident, $b:ident| $result:expr) => {{
                let (to, $a, $b) = (place!(), reg!(), $second);
                ints!($a, $b);
                *to = $result;
            }};
        }
        macro_rules! arithmetic {
            ($op:ident, $second:expr) => {
                tagged!($second, |a, b| match integer(IntType::Int, IntOp::$op, a, b) {
                    Some(result) => result,
                    None => fail!(fault(FaultKind::DivisionByZero)),
                })
            };
        }
        macro_rules! floats {
            ($op:ident) => {{
                let (to, a, b) = (place!(), reg!(), reg!());
                *to = Word::float(FloatOp::$op.apply(a.as_float(), b.as_float()));
            }};
        }
        macro_rules! float {
            ($op:ident) => {{
                let (to, a) = (place!(), reg!());
                *to = Word::float(FloatUnary::$op.apply(a.as_float()));
            }};
        }
        macro_rules! compare {
            (|$word:ident| $number:expr) => {{
                let (to, [a, b]) = (place!(), [reg!(), reg!()].map(|$word| $number));
                *to = Word::int(Outcomes(pc.read()).test(a, b).into());
            }};
        }
        // The fence keeps this a branch, which predicts better than a conditional move of `pc`.
        macro_rules! branch {
            ($taken:expr) => {{
                let (taken, target) = ($taken, pc.target());
                if taken {
                    compiler_fence(Ordering::SeqCst);
                    (pc, flow) = (target, Flow::Branched);
                }
            }};
        }
        macro_rules! signed {
            () => {
                reg!().0 as i64
            };
        }
        macro_rules! tag {
            () => {{
                let block = reg!();
                shaped!(block, Shape::Block);
                block.header().tag().0
            }};
        }
        macro_rules! switch {
            ($int:expr) => {{
                let (int, low, count): (i64, _, _) = ($int, imm!(), index!());
                let entry = int.wrapping_sub(low) as usize;
                pc = pc.offset(if entry < count { 2 * (entry as i32 + 1) } else { 0 }).target();
            }};
        }
        macro_rules! allocate {
            ($header:expr, $fields:expr) => {{
                let (header, fields) = ($header, $fields);
                match heap.try_allocate(header, fields.len() + 1) {
                    Some(object) => {
                        fields
                            .into_iter()
                            .enumerate()
                            .for_each(|(at, field)| object.init(at, field));
                        object
                    }
                    None => {
                        save!();
                        self.allocate(heap, header, &mut { fields })?
                    }
                }
            }};
        }
        macro_rules! make { ($($field:expr),+) => {{
            let to = place!();
            *to = allocate!(Header(pc.read()), [$($field),+]);
        }} }
        // On the checked VM a local object goes to the heap, where it cannot dangle.
        macro_rules! allocate_list { ($local:expr, $($code:expr)?) => {{
            let (to, header) = (place!(), Header(pc.read()));
            let first: &[Word] = &[$($code.to_word())?];
            let room = if $local && !CHECKED {
                Some(heap.allocate_local(header).map_err(|kind| { save!(); fault(kind) })?)
            } else {
                heap.try_allocate(header, header.words())
            };
            *to = match room {
                Some(object) => {
                    first.iter().for_each(|&code| object.init(0, code));
                    gather!(object.slot(first.len()));
                    object
                }
                None => {
                    let mut fields = first.to_vec();
                    fields.resize(header.fields(), Word::UNIT);
                    gather!(fields.as_mut_ptr().add(first.len()));
                    save!();
                    self.allocate(heap, header, &mut fields)?
                }
            };
        }} }

        // Calls.
        macro_rules! push_frame {
            () => {{
                fp = fp.add(pc.read::<CallSite>().frame as usize);
                *fp.sub(1) = pc.to_word();
            }};
        }
        macro_rules! check_stack {
            () => {
                if fp > self.stack.limit {
                    save!();
                    self.reserve_frame(heap, 0)?;
                    fp = self.fp;
                }
            };
        }
        macro_rules! pass {
            ($words:expr) => {
                $words.into_iter().enumerate().for_each(|(at, word)| *fp.add(at) = word)
            };
        }
        macro_rules! call {
            ($words:expr) => {{
                let (entry, words) = (pc.target(), $words);
                push_frame!();
                pass!(words);
                check_stack!();
                pc = entry;
            }};
        }
        macro_rules! tail_call {
            ($words:expr) => {{
                let (entry, words) = (pc.target(), $words);
                pass!(words);
                pc = entry;
            }};
        }
        // The site comes after the list, but is needed to know where the list goes.
        macro_rules! arguments {
            () => {{
                let mut site = pc;
                let count = site.read::<u32>() as i32;
                let callee = fp.add(site.offset(2 * count).read::<CallSite>().frame as usize);
                (callee, gather!(callee))
            }};
        }
        macro_rules! call_list {
            () => {{
                let (_, count) = arguments!();
                push_frame!();
                check_stack!();
                count
            }};
        }
        macro_rules! enter {
            ($callee:expr, $signature:expr) => {{
                let (callee, signature) = ($callee, $signature);
                if callee.is(Shape::Closure) && code_of(callee).signature() == signature {
                    pc = code_of(callee);
                } else {
                    outside!(self.apply(heap, callee, signature));
                }
            }};
        }
        macro_rules! apply {
            ($tail:expr, $words:expr) => {{
                let words = $words;
                if !$tail {
                    push_frame!();
                }
                pass!(words);
                if !$tail {
                    check_stack!();
                }
                enter!(words[words.len() - 1], SigId(words.len() as u32 - 1));
            }};
        }
        macro_rules! give {
            ($result:expr) => {{
                let result = $result;
                pc = Pc::from_word(*fp.sub(1));
                let site = pc.site();
                fp = fp.sub(site.frame as usize);
                *fp.add(site.result.into()) = result;
            }};
        }
        macro_rules! raise {
            ($again:expr) => {{
                let exception = reg!();
                if !($again && [exception, Self::FORGOTTEN].contains(&self.exception)) {
                    self.trace.restart(pc);
                }
                self.exception = exception;
                match self.find_handler(fp) {
                    Some(handler) => (fp, pc) = handler,
                    None => return Err(self.uncaught(heap)),
                }
            }};
        }

        // SAFETY: the code was compiled from validated Flambda, so each instruction has the fields
        // read here, its registers are inside the frame and hold words of the kinds it expects,
        // and its root map covers the values that outlast it. What is left, the shape and size of
        // a value, is checked, or else promised by the caller.
        unsafe {
            match const { Opcode::PLAIN[OPCODE] } {
                Opcode::Move => {
                    let to = place!();
                    *to = reg!();
                }
                Opcode::Move2 => {
                    let to = place!();
                    *to = reg!();
                    let to = place!();
                    *to = reg!();
                }
                Opcode::MoveFar => {
                    let to = far!();
                    *to = *far!();
                }
                Opcode::Small => {
                    let to = place!();
                    *to = Word(imm!() as u64);
                }
                Opcode::Constant => {
                    let to = place!();
                    *to = pc.read();
                }
                Opcode::LoadCell => {
                    let to = place!();
                    *to = pc.read::<Word>().field(0);
                }
                Opcode::StoreCell => heap.store(pc.read(), 0, reg!()),

                Opcode::Add => {
                    tagged!(reg!(), |a, b| Word(a.0.wrapping_add(b.0).wrapping_sub(1)))
                }
                Opcode::Sub => {
                    tagged!(reg!(), |a, b| Word(a.0.wrapping_sub(b.0).wrapping_add(1)))
                }
                Opcode::And => tagged!(reg!(), |a, b| Word(a.0 & b.0)),
                Opcode::Or => tagged!(reg!(), |a, b| Word(a.0 | b.0)),
                Opcode::Xor => tagged!(reg!(), |a, b| Word(a.0 ^ b.0 | 1)),
                Opcode::Mul => arithmetic!(Mul, reg!()),
                Opcode::Div => arithmetic!(Div, reg!()),
                Opcode::Rem => arithmetic!(Rem, reg!()),
                Opcode::Shl => arithmetic!(Shl, reg!()),
                Opcode::Shr => arithmetic!(Shr, reg!()),
                Opcode::UShr => arithmetic!(UShr, reg!()),
                Opcode::AddImm => {
                    tagged!(Word::int(imm!()), |a, b| Word(a.0.wrapping_add(b.0 - 1)))
                }
                Opcode::AndImm => tagged!(Word::int(imm!()), |a, b| Word(a.0 & b.0)),
                Opcode::MulImm => arithmetic!(Mul, Word::int(imm!())),
                Opcode::DivImm => arithmetic!(Div, Word::int(index!() as i64)),
                Opcode::RemImm => arithmetic!(Rem, Word::int(index!() as i64)),
                Opcode::ShlImm => arithmetic!(Shl, Word::int(imm!())),
                Opcode::ShrImm => arithmetic!(Shr, Word::int(imm!())),
                Opcode::UShrImm => arithmetic!(UShr, Word::int(imm!())),
                Opcode::Integer => {
                    let (to, a, b, ty, op) =
                        (place!(), reg!(), reg!(), select!(IntType), select!(IntOp));
                    if ty == IntType::Int || op.is_shift() {
                        ints!(if ty == IntType::Int { a } else { b }, b);
                    }
                    match integer(ty, op, a, b) {
                        Some(result) => *to = result,
                        None => fail!(fault(FaultKind::DivisionByZero)),
                    }
                }
                Opcode::Overflows => {
                    let (to, a, b, ty, op) =
                        (place!(), reg!(), reg!(), select!(IntType), select!(OverflowOp));
                    if ty == IntType::Int {
                        ints!(a, b);
                    }
                    *to = Word::int(
                        op.apply(ty, number(ty.as_num(), a), number(ty.as_num(), b)).into(),
                    );
                }
                Opcode::SwapBytes => {
                    let (to, a, ty) = (place!(), reg!(), select!(IntType));
                    if ty == IntType::Int {
                        ints!(a, a);
                    }
                    *to = word(ty.as_num(), ty.swap_bytes(number(ty.as_num(), a)));
                }
                Opcode::FloatAdd => floats!(Add),
                Opcode::FloatSub => floats!(Sub),
                Opcode::FloatMul => floats!(Mul),
                Opcode::FloatDiv => floats!(Div),
                Opcode::FloatNeg => float!(Neg),
                Opcode::FloatAbs => float!(Abs),
                Opcode::FloatSqrt => float!(Sqrt),
                Opcode::IntToFloat => {
                    tagged!(Word::UNIT, |a, _unit| Word::float(a.untag() as f64))
                }
                Opcode::Convert => {
                    let (to, a, from, into) =
                        (place!(), reg!(), select!(NumType), select!(NumType));
                    if from == NumType::Int {
                        ints!(a, a);
                    }
                    *to = word(into, from.convert(into, number(from, a)));
                }
                Opcode::Compare => compare!(|word| word.0 as i64),
                Opcode::CompareUnsigned => compare!(|word| word.0),
                Opcode::CompareFloats => compare!(|word| word.as_float()),
                Opcode::Order => {
                    let (to, a, b) = (place!(), signed!(), signed!());
                    *to = Word::int(a.cmp(&b) as i64);
                }
                Opcode::OrderBytes => {
                    let (to, a, b) = (place!(), reg!(), reg!());
                    shaped!(a, Shape::Bytes);
                    shaped!(b, Shape::Bytes);
                    *to = Word::int((*a.bytes()).cmp(&*b.bytes()) as i64);
                }
                Opcode::Is => {
                    let (to, value, shape) = (place!(), reg!(), select!(Shape));
                    *to = Word::int((value.shape() == shape).into());
                }
                Opcode::Unbox => {
                    let (to, boxed, shape) = (place!(), reg!(), select!(Shape));
                    let code = 16 + shape as u64;
                    check!(
                        !boxed.is_int() && boxed.header().0 >> Header::SHAPE_SHIFT == code,
                        wrong_shape(shape, boxed)
                    );
                    *to = boxed.field(0);
                }

                Opcode::Alloc1 => make!(reg!()),
                Opcode::Alloc2 => make!(reg!(), reg!()),
                Opcode::Alloc3 => make!(reg!(), reg!(), reg!()),
                Opcode::Alloc4 => make!(reg!(), reg!(), reg!(), reg!()),
                Opcode::Alloc5 => make!(reg!(), reg!(), reg!(), reg!(), reg!()),
                Opcode::Closure1 => make!(pc.target().to_word(), reg!()),
                Opcode::Closure2 => make!(pc.target().to_word(), reg!(), reg!()),
                Opcode::Closure3 => make!(pc.target().to_word(), reg!(), reg!(), reg!()),
                Opcode::Alloc => allocate_list!(false,),
                Opcode::AllocLocal => allocate_list!(true,),
                Opcode::Closure => allocate_list!(false, pc.target()),
                Opcode::ClosureLocal => allocate_list!(true, pc.target()),
                Opcode::NewArray => {
                    let (to, length, element, elements) =
                        (place!(), reg!(), reg!(), select!(Elements));
                    ints!(length, length);
                    save!();
                    *to = heap.new_array(elements, length.untag(), element, self)?;
                }
                Opcode::NewBytes => {
                    let (to, length) = (place!(), reg!());
                    ints!(length, length);
                    save!();
                    *to = heap.new_bytes(length.untag(), self)?;
                }
                Opcode::BeginRegion => reg!() = heap.begin_region().0,
                Opcode::EndRegion => heap.end_region(RegionMark(reg!())),

                Opcode::Tag => {
                    let to = place!();
                    *to = Word::int(tag!().into());
                }
                Opcode::Length => {
                    let (to, array) = (place!(), reg!());
                    check!(is_array(array), wrong_shape(Shape::Block, array));
                    *to = Word::int(array.header().fields() as i64);
                }
                Opcode::BytesLength => {
                    let (to, bytes) = (place!(), reg!());
                    shaped!(bytes, Shape::Bytes);
                    *to = Word::int(bytes.header().byte_length() as i64);
                }
                Opcode::Field => {
                    let (to, block, at) = (place!(), reg!(), pc.read::<u32>());
                    let present = !block.is_int() && block.header().has_block_field(at);
                    check!(present, bad_access(Shape::Block, block, Word::int(at.into())));
                    *to = block.field(at as usize);
                }
                Opcode::FloatField => {
                    let (to, array, at) = (place!(), reg!(), Word::int(index!() as i64));
                    *to = array.field(element!(array, Shape::Floats, at));
                }
                Opcode::Captured => {
                    let (to, closure, at) = (place!(), reg!(), index!());
                    let present =
                        closure.is(Shape::Closure) && closure.header().scanned().contains(&at);
                    check!(present, fault(FaultKind::WrongClosure));
                    *to = closure.field(at);
                }
                Opcode::CapturedUnboxed => {
                    let (to, closure, at) = (place!(), reg!(), index!());
                    let present =
                        closure.is(Shape::Closure) && at < closure.header().scanned().start;
                    check!(present, fault(FaultKind::WrongClosure));
                    *to = closure.field(at);
                }
                Opcode::SetField => {
                    let (block, at, value) = (reg!(), Word::int(index!() as i64), reg!());
                    heap.store(block, element!(block, Shape::Block, at), value);
                }
                Opcode::SetCaptured => {
                    let (closure, at, value) = (reg!(), index!(), reg!());
                    let present =
                        closure.is(Shape::Closure) && closure.header().scanned().contains(&at);
                    check!(
                        present && !closure.header().is_partial(),
                        fault(FaultKind::WrongClosure)
                    );
                    heap.store(closure, at, value);
                }
                Opcode::Get => {
                    let (to, array, at) = (place!(), reg!(), reg!());
                    *to = array.field(element!(array, Shape::Block, at));
                }
                Opcode::GetFloat => {
                    let (to, array, at) = (place!(), reg!(), reg!());
                    *to = array.field(element!(array, Shape::Floats, at));
                }
                Opcode::GetEither => {
                    let (to, array, at) = (place!(), reg!(), reg!());
                    *to = if array.is(Shape::Floats) {
                        allocate!(
                            Header::boxed(Boxed::F64),
                            [array.field(element!(array, Shape::Floats, at))]
                        )
                    } else {
                        array.field(element!(array, Shape::Block, at))
                    };
                }
                Opcode::Set => {
                    let (array, at, value) = (reg!(), reg!(), reg!());
                    heap.store(array, element!(array, Shape::Block, at), value);
                }
                Opcode::SetFloat => {
                    let (array, at, float) = (reg!(), reg!(), reg!());
                    array.init(element!(array, Shape::Floats, at), float);
                }
                Opcode::SetEither => {
                    let (array, at, value) = (reg!(), reg!(), reg!());
                    if array.is(Shape::Floats) {
                        shaped!(value, Shape::BoxedF64);
                        array.init(element!(array, Shape::Floats, at), value.field(0));
                    } else {
                        heap.store(array, element!(array, Shape::Block, at), value);
                    }
                }
                Opcode::GetByte => {
                    let (to, bytes, at) = (place!(), reg!(), reg!());
                    check!(has_bytes(bytes, at, Width::U8), bad_access(Shape::Bytes, bytes, at));
                    *to = Word::int((*bytes.slot(0).cast::<u8>().add(at.untag() as usize)).into());
                }
                Opcode::SetByte => {
                    let (bytes, at, byte) = (reg!(), reg!(), reg!());
                    check!(has_bytes(bytes, at, Width::U8), bad_access(Shape::Bytes, bytes, at));
                    ints!(byte, byte);
                    *bytes.slot(0).cast::<u8>().add(at.untag() as usize) = byte.untag() as u8;
                }
                Opcode::GetBytes => {
                    let (to, bytes, at, width) = (place!(), reg!(), reg!(), select!(Width));
                    check!(has_bytes(bytes, at, width), bad_access(Shape::Bytes, bytes, at));
                    *to = load_bytes(bytes, at, width);
                }
                Opcode::SetBytes => {
                    let (bytes, at, stored, width) = (reg!(), reg!(), reg!(), select!(Width));
                    check!(has_bytes(bytes, at, width), bad_access(Shape::Bytes, bytes, at));
                    if width.int_type() == IntType::Int {
                        ints!(stored, stored);
                    }
                    store_bytes(bytes, at, width, stored);
                }
                Opcode::SetThunk => {
                    let (thunk, value, state) = (reg!(), reg!(), select!(ThunkState));
                    shaped!(thunk, Shape::Thunk);
                    thunk.set_header(Header::thunk(state));
                    heap.store(thunk, 0, value);
                }

                Opcode::Jump => pc = pc.target(),
                Opcode::IfEq => branch!(reg!() == reg!()),
                Opcode::IfNe => branch!(reg!() != reg!()),
                Opcode::IfLt => branch!(signed!() < signed!()),
                Opcode::IfLe => branch!(signed!() <= signed!()),
                Opcode::IfULt => branch!(reg!().0 < reg!().0),
                Opcode::IfULe => branch!(reg!().0 <= reg!().0),
                Opcode::IfEqImm => branch!(signed!() == imm!()),
                Opcode::IfNeImm => branch!(signed!() != imm!()),
                Opcode::IfLtImm => branch!(signed!() < imm!()),
                Opcode::IfGtImm => branch!(signed!() > imm!()),
                Opcode::IfULtImm => branch!(reg!().0 < imm!() as u64),
                Opcode::IfUGtImm => branch!(reg!().0 > imm!() as u64),
                Opcode::IfFloats => {
                    let (a, b) = (reg!().as_float(), reg!().as_float());
                    branch!(Outcomes(pc.read()).test(a, b));
                }
                Opcode::IfInt => branch!(reg!().is_int()),
                Opcode::IfNotInt => branch!(!reg!().is_int()),
                Opcode::IfTag => branch!(tag!() == pc.read::<u16>()),
                Opcode::IfNotTag => branch!(tag!() != pc.read::<u16>()),
                Opcode::IfOutside => {
                    let (array, at) = (reg!(), reg!());
                    check!(is_array(array), wrong_shape(Shape::Block, array));
                    branch!(at.untag() as usize >= array.header().fields());
                }
                Opcode::Switch => {
                    let int = reg!();
                    ints!(int, int);
                    switch!(int.untag());
                }
                Opcode::SwitchTag => switch!(tag!().into()),

                Opcode::Call1 => call!([reg!()]),
                Opcode::Call2 => call!([reg!(), reg!()]),
                Opcode::Call3 => call!([reg!(), reg!(), reg!()]),
                Opcode::Call4 => call!([reg!(), reg!(), reg!(), reg!()]),
                Opcode::Call5 => call!([reg!(), reg!(), reg!(), reg!(), reg!()]),
                Opcode::Call => {
                    let entry = pc.target();
                    call_list!();
                    pc = entry;
                }
                Opcode::TailCall1 => tail_call!([reg!()]),
                Opcode::TailCall2 => tail_call!([reg!(), reg!()]),
                Opcode::TailCall3 => tail_call!([reg!(), reg!(), reg!()]),
                Opcode::TailCall4 => tail_call!([reg!(), reg!(), reg!(), reg!()]),
                Opcode::TailCall => pc = pc.target(),
                Opcode::Apply1 => apply!(false, [reg!(), reg!()]),
                Opcode::Apply2 => apply!(false, [reg!(), reg!(), reg!()]),
                Opcode::Apply3 => apply!(false, [reg!(), reg!(), reg!(), reg!()]),
                Opcode::Apply => {
                    let (signature, count) = (pc.read::<SigId>(), call_list!());
                    enter!(*fp.add(count - 1), signature);
                }
                Opcode::TailApply1 => apply!(true, [reg!(), reg!()]),
                Opcode::TailApply2 => apply!(true, [reg!(), reg!(), reg!()]),
                Opcode::TailApply3 => apply!(true, [reg!(), reg!(), reg!(), reg!()]),
                Opcode::TailApply => {
                    let signature = pc.read::<SigId>();
                    enter!(reg!(), signature);
                }
                Opcode::Host => {
                    let (host, (args, count)) = (index!(), arguments!());
                    pc.read::<CallSite>();
                    save!();
                    self.call_host(heap, host, args, count)?;
                    fp = self.fp;
                }
                Opcode::Force => {
                    let value = reg!();
                    if value.is(Shape::Thunk) && value.header().thunk_state() == ThunkState::Done {
                        *fp.add(pc.read::<CallSite>().result.into()) = value.field(0);
                    } else {
                        push_frame!();
                        outside!(self.force(heap, value));
                    }
                }
                Opcode::TailForce => {
                    let value = reg!();
                    outside!(self.force(heap, value));
                }
                Opcode::Unpack => {
                    let given = pc.read::<u16>().into();
                    match Self::unpack_uniform(fp, given) {
                        Some(entry) => pc = entry,
                        None => outside!(self.unpack(heap, given)),
                    }
                }
                Opcode::Reserve => {
                    let words = index!();
                    if fp.wrapping_add(words) > self.stack.limit {
                        outside!(self.reserve_frame(heap, words));
                    }
                }

                Opcode::Return => give!(reg!()),
                Opcode::ReturnSmall => give!(Word(imm!() as u64)),
                Opcode::ReturnMany => {
                    self.results.reserve({ pc }.read::<u32>() as usize);
                    gather!(self.results.as_mut_ptr());
                    (fp, pc) = super::stack::caller(fp);
                }
                Opcode::Results => {
                    let results = self.results.as_ptr();
                    for at in 0..index!() {
                        far!().write_volatile(*results.add(at));
                    }
                }
                Opcode::Raise => raise!(false),
                Opcode::Reraise => raise!(true),
                Opcode::Catch => reg!() = self.exception,
                Opcode::Invalid => {
                    let message = pc.read();
                    fail!(self.invalid(message));
                }
                Opcode::NoCase => fail!(fault(FaultKind::NoCase)),
                Opcode::Halt => flow = Flow::Halted,
                _ => unreachable!("a run is executed one instruction at a time"),
            }
        }
        *at = (fp, pc);
        Ok(flow)
    }

    /// Calls a host function with the `count` words at `args`.
    #[inline(always)]
    unsafe fn call_host(
        &mut self,
        heap: &mut Heap,
        host: usize,
        args: *const Word,
        count: usize,
    ) -> Result<(), Unwind> {
        // SAFETY: the machine is stopped at the call. Nothing is linked while a program runs, so
        // the function stays where it is, and it reads its arguments before the stack can move.
        unsafe {
            let (function, signature) = &*self.linked.as_ptr().add(host);
            let result = function.call(
                heap,
                self,
                signature,
                std::ptr::slice_from_raw_parts(args, count),
            )?;
            self.deliver(result);
        }
        Ok(())
    }
}
