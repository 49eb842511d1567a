//! The instruction set: each opcode with its fields, and the runs that are dispatched as one.
//!
//! The first instruction of a common run gets an opcode that does the whole run in one dispatch.
//! The others stay in place, so they can still be jumped to, and nothing else knows of runs.

use super::Field;

/// Declares the opcodes and two macros. `dispatch!` matches a plain opcode `A` and expands `run!(A)`.
/// `for_each_opcode!` expands `list!([A] [A B ...] ...)`, with the parts of every opcode in order.
macro_rules! instructions {
    (
        $($(#[$doc:meta])* $($name:ident)|+ ($($field:ident),*);)+
        => $($run:ident = $first:ident $($rest:ident)+;)+
    ) => {
        /// The first field of an instruction that gives a result is the register for it. Tagged
        /// arithmetic takes its `Imm` untagged; a branch compares whole words.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u16)]
        pub(crate) enum Opcode { $($(#[$doc])* $($name,)+)+ $($run,)+ }

        impl Opcode {
            /// The instructions that are not runs, in order.
            pub(crate) const PLAIN: &[Self] = &[$($(Self::$name,)+)+];

            const RUNS: &[Self] = &[$(Self::$run),+];

            pub(crate) const COUNT: usize = Self::PLAIN.len() + Self::RUNS.len();

            pub(crate) fn fields(self) -> &'static [Field] {
                match self {
                    $($(Self::$name)|+ => &[$(Field::$field),*],)+
                    $(Self::$run => Self::$first.fields(),)+
                }
            }

            /// The instruction itself, whether or not it starts a run.
            #[inline(always)]
            pub(crate) fn plain(self) -> Self {
                match self {
                    $(Self::$run => Self::$first,)+
                    plain => plain,
                }
            }

            /// The opcode that does all of `instructions`, if there is one.
            pub(crate) fn run_of(instructions: &[Self]) -> Option<Self> {
                match instructions {
                    $([Self::$first, $(Self::$rest),+] => Some(Self::$run),)+
                    _ => None,
                }
            }
        }

        macro_rules! dispatch {
            ($opcode:expr, $do:ident) => {
                match $opcode {
                    $($(Opcode::$name => $do!($name),)+)+
                    $(Opcode::$run)|+ => unreachable!("the opcode is plain"),
                }
            };
        }
        macro_rules! for_each_opcode {
            ($list:ident) => { $list!($($([$name])+)+ $([$first $($rest)+])+) };
        }
        pub(crate) use {dispatch, for_each_opcode};
    };
}

instructions! {
    Move(Reg, Reg);
    /// Two moves, in order.
    Move2(Reg, Reg, Reg, Reg);
    MoveFar(Far, Far);
    Small(Reg, Imm);
    Constant | LoadCell(Reg, Wide);
    StoreCell(Wide, Reg);

    Add | Sub | Mul | Div | Rem | And | Or | Xor | Shl | Shr | UShr(Reg, Reg, Reg);
    AddImm | MulImm | DivImm | RemImm | AndImm | ShlImm | ShrImm | UShrImm(Reg, Reg, Imm);
    /// Any integer operation, by `IntType` and `IntOp` or `OverflowOp`.
    Integer | Overflows(Reg, Reg, Reg, Small, Small);
    SwapBytes(Reg, Reg, Small);
    /// By `IntType` and `BitCount`.
    CountBits(Reg, Reg, Small, Small);
    FloatAdd | FloatSub | FloatMul | FloatDiv(Reg, Reg, Reg);
    FloatNeg | FloatAbs | FloatSqrt | IntToFloat(Reg, Reg);
    RoundToSingle | SingleToBits | SingleFromBits(Reg, Reg);
    /// From one `NumType` to another.
    Convert(Reg, Reg, Small, Small);
    /// Tests for the [`Outcomes`](super::Outcomes) given.
    Compare | CompareUnsigned | CompareFloats(Reg, Reg, Reg, Small);
    Order | OrderBytes(Reg, Reg, Reg);
    /// By `Shape`.
    Is | Unbox(Reg, Reg, Small);
    HasCode(Reg, Reg, Target);
    /// With the address of its inline cache, which holds the number of an entry.
    FindKey(Reg, Reg, Reg, Wide);
    FindKeyImm(Reg, Reg, Imm, Wide);

    /// An object with this header and these fields.
    Alloc1(Reg, Wide, Reg);
    Alloc2(Reg, Wide, Reg, Reg);
    Alloc3(Reg, Wide, Reg, Reg, Reg);
    Alloc4(Reg, Wide, Reg, Reg, Reg, Reg);
    Alloc5(Reg, Wide, Reg, Reg, Reg, Reg, Reg);
    /// The `Small` of a local object says whether it is proved to die with its region.
    Alloc(Reg, Wide, List);
    AllocLocal(Reg, Small, Wide, List);
    Closure1(Reg, Wide, Target, Reg);
    Closure2(Reg, Wide, Target, Reg, Reg);
    Closure3(Reg, Wide, Target, Reg, Reg, Reg);
    Closure(Reg, Wide, Target, List);
    ClosureLocal(Reg, Small, Wide, Target, List);
    /// By `Elements`.
    NewArray(Reg, Reg, Reg, Small);
    NewBytes | Handler | Peek(Reg, Reg);
    BeginRegion | EndRegion(Reg);

    Tag | Length | BytesLength(Reg, Reg);
    Field | FloatField | Captured | CapturedUnboxed(Reg, Reg, Imm);
    SetField | SetCaptured(Reg, Imm, Reg);
    Get | GetFloat | GetEither | GetByte(Reg, Reg, Reg);
    Set | SetFloat | SetEither | SetByte(Reg, Reg, Reg);
    /// By `Width`.
    GetBytes | SetBytes(Reg, Reg, Reg, Small);
    /// By `Width`.
    GetMemory | SetMemory(Reg, Reg, Small);
    /// Puts a thunk in a `ThunkState`, with a new field.
    SetThunk(Reg, Reg, Small);

    Jump(Target);
    IfEq | IfNe | IfLt | IfLe | IfULt | IfULe(Reg, Reg, Target);
    IfEqImm | IfNeImm | IfLtImm | IfGtImm | IfULtImm | IfUGtImm(Reg, Imm, Target);
    IfFloats(Reg, Reg, Small, Target);
    IfInt | IfNotInt(Reg, Target);
    /// By the code that a header has for a shape.
    IfIs | IfIsNot(Reg, Small, Target);
    /// If the result of an operation on two ints would not be an int.
    IfAddOverflows | IfSubOverflows | IfMulOverflows(Reg, Reg, Target);
    IfAddImmOverflows(Reg, Imm, Target);
    IfTag | IfNotTag(Reg, Small, Target);
    /// Unless the closure is of the code that comes first.
    IfNotCode(Reg, Target, Target);
    /// Unless the int in the second register is an index into the array in the first.
    IfOutside(Reg, Reg, Target);
    /// On an int or a tag, less the `Imm`.
    Switch | SwitchTag(Reg, Imm, Table);

    /// Known code. A closure is one more argument.
    Call1(Target, Reg, Site);
    Call2(Target, Reg, Reg, Site);
    Call3(Target, Reg, Reg, Reg, Site);
    Call4(Target, Reg, Reg, Reg, Reg, Site);
    Call5(Target, Reg, Reg, Reg, Reg, Reg, Site);
    Call(Target, List, Site);
    TailCall1(Target, Reg);
    TailCall2(Target, Reg, Reg);
    TailCall3(Target, Reg, Reg, Reg);
    TailCall4(Target, Reg, Reg, Reg, Reg);
    /// A tail call whose arguments are in place.
    TailCall(Target);
    /// Any callable, from values to a value. The callee comes last.
    Apply1(Reg, Reg, Site);
    Apply2(Reg, Reg, Reg, Site);
    Apply3(Reg, Reg, Reg, Reg, Site);
    /// With any signature.
    Apply(Sig, List, Site);
    TailApply1(Reg, Reg);
    TailApply2(Reg, Reg, Reg);
    TailApply3(Reg, Reg, Reg, Reg);
    /// A signature and the callee, whose arguments are in place before it.
    TailApply(Sig, Reg);
    /// Applies the second register to the arguments that wait in the first, as a tail call.
    Resume(Reg, Reg);
    Host(Wide, List, Site);
    Force(Reg, Site);
    TailForce(Reg);
    /// By `EffectOp`. The operands of a tail call are in the first registers.
    Effect(Small, List, Site);
    TailEffect(Small);
    /// The code of a partial application, whose closure is in this register.
    Unpack(Reg);
    /// Starts a function that may touch more words than a call guarantees.
    Reserve(Imm);

    Return(Reg);
    ReturnSmall(Imm);
    /// Several results go through a buffer, which `Results` empties.
    ReturnMany | Results(List);
    /// `Reraise` continues the backtrace of the exception that was last caught.
    Raise | Reraise(Reg);
    /// Starts a handler.
    Catch(Reg);
    /// A fault, with a message of the module's.
    Invalid(Imm);
    /// `NoCase` is a fault. `Halt` returns register 0 to the host.
    NoCase | Halt();

    =>
    // Common runs. Only the last instruction of one may be a call or always jump.

    // Taking data apart.
    FieldThenField = Field Field;
    FieldThenFieldField = Field Field Field;
    FieldThenFieldFieldField = Field Field Field Field;
    FieldThenCaptured = Field Captured;
    FieldThenUnbox = Field Unbox;
    FieldThenIfEq = Field IfEq;
    FieldThenIfNe = Field IfNe;
    FieldThenIfLt = Field IfLt;
    FieldThenIfLe = Field IfLe;
    FieldThenIfEqImm = Field IfEqImm;
    FieldThenIfNeImm = Field IfNeImm;
    FieldThenCall1 = Field Call1;
    FieldThenCall2 = Field Call2;
    FieldThenSwitchTag = Field SwitchTag;
    FieldThenReturn = Field Return;
    FieldThenJump = Field Jump;

    // A test, and what follows when it fails.
    IfEqImmThenField = IfEqImm Field;
    IfEqImmThenFieldField = IfEqImm Field Field;
    IfNeImmThenField = IfNeImm Field;
    IfNeImmThenFieldField = IfNeImm Field Field;
    IfEqThenField = IfEq Field;
    IfNeThenField = IfNe Field;
    IfLeThenReturn = IfLe Return;
    IfLtThenReturn = IfLt Return;
    IfLeThenAddImm = IfLe AddImm;
    IfLtThenAddImm = IfLt AddImm;
    IfLtThenGet = IfLt Get;
    IfEqThenAddImmJump = IfEq AddImm Jump;

    // Counting and passing arguments.
    AddImmThenJump = AddImm Jump;
    AddImmThenMove = AddImm Move;
    AddImmThenIfLt = AddImm IfLt;
    AddImmThenIfLe = AddImm IfLe;
    AddImmThenCall1 = AddImm Call1;
    AddImmThenCall2 = AddImm Call2;
    AddImmThenCall3 = AddImm Call3;
    AddThenAdd = Add Add;
    AddThenReturn = Add Return;
    SubThenIfGtImm = Sub IfGtImm;
    RemThenIfNeImm = Rem IfNeImm;
    MulImmThenAddImm = MulImm AddImm;
    MoveThenJump = Move Jump;
    MoveThenIfLt = Move IfLt;
    MoveThenIfNeImm = Move IfNeImm;
    Move2ThenIfLt = Move2 IfLt;
    Move2ThenJump = Move2 Jump;
    SmallThenSmall = Small Small;
    SmallThenApply1 = Small Apply1;

    // Closures, cells and arrays.
    CapturedThenCaptured = Captured Captured;
    CapturedThenIfEqImm = Captured IfEqImm;
    CapturedThenIfOutside = Captured IfOutside;
    LoadCellThenIfEq = LoadCell IfEq;
    LoadCellThenIfNe = LoadCell IfNe;
    LoadCellThenField = LoadCell Field;
    CapturedThenIfNotCode = Captured IfNotCode;
    IfNotCodeThenCaptured = IfNotCode Captured;
    IfOutsideThenGet = IfOutside Get;
    IfOutsideThenSet = IfOutside Set;
    IfOutsideThenGetEither = IfOutside GetEither;
    IfOutsideThenSetEither = IfOutside SetEither;
    IfULeThenGet = IfULe Get;
    IfULeThenSet = IfULe Set;
    IfULeThenGetEither = IfULe GetEither;
    GetThenSub = Get Sub;
    GetThenIfEq = Get IfEq;
    GetThenIfLt = Get IfLt;

    // Allocation.
    Alloc1ThenReturn = Alloc1 Return;
    Alloc2ThenReturn = Alloc2 Return;
    Alloc2ThenAlloc1 = Alloc2 Alloc1;
    Alloc3ThenReturn = Alloc3 Return;
    Alloc4ThenReturn = Alloc4 Return;
    Alloc5ThenReturn = Alloc5 Return;

    // Floats.
    FloatFieldThenFloatField = FloatField FloatField;
    FloatFieldThenFloatFieldFloatSub = FloatField FloatField FloatSub;
    FloatFieldThenFloatFieldFloatMul = FloatField FloatField FloatMul;
    FloatFieldThenFloatMul = FloatField FloatMul;
    FloatFieldThenFloatMulFloatAdd = FloatField FloatMul FloatAdd;
    FloatFieldThenFloatSub = FloatField FloatSub;
    FloatFieldThenFloatAdd = FloatField FloatAdd;
    FloatMulThenFloatAdd = FloatMul FloatAdd;
    FloatMulThenFloatSub = FloatMul FloatSub;
    FloatMulThenFloatMul = FloatMul FloatMul;
    FloatMulThenFloatMulFloatAdd = FloatMul FloatMul FloatAdd;
    FloatAddThenFloatMul = FloatAdd FloatMul;
    FloatSubThenFloatAdd = FloatSub FloatAdd;
    FloatAddThenSetFloat = FloatAdd SetFloat;
    GetFloatThenGetFloat = GetFloat GetFloat;
    GetFloatThenFloatSub = GetFloat FloatSub;
    UnboxThenFloatMul = Unbox FloatMul;
    ConstantThenFloatMul = Constant FloatMul;
    ConstantThenIfFloats = Constant IfFloats;

    // Lazy values, and host functions with a constant operand.
    CapturedThenForce = Captured Force;
    CapturedThenTailForce = Captured TailForce;
    GetThenForce = Get Force;
    GetThenTailForce = Get TailForce;
    SetThunkThenReturn = SetThunk Return;
    SmallThenHost = Small Host;
    PeekThenIfIs = Peek IfIs;

    // Values of unknown type.
    IfNotIntThenIfNotInt = IfNotInt IfNotInt;
    IfNotIntThenIfLtImm = IfNotInt IfLtImm;
    IfNotIntThenIfGtImm = IfNotInt IfGtImm;
    IfNotIntThenIfEqImm = IfNotInt IfEqImm;
    IfNotIntThenIfNeImm = IfNotInt IfNeImm;
    IfNotIntThenIfNotIntIfLt = IfNotInt IfNotInt IfLt;
    IfNotIntThenIfNotIntIfLe = IfNotInt IfNotInt IfLe;
    IfNotIntThenIfNotIntIfEq = IfNotInt IfNotInt IfEq;
    IfNotIntThenIfNotIntIfNe = IfNotInt IfNotInt IfNe;
    IfAddImmOverflowsThenAddImm = IfAddImmOverflows AddImm;
    IfAddOverflowsThenAdd = IfAddOverflows Add;
    IfSubOverflowsThenSub = IfSubOverflows Sub;
    IfMulOverflowsThenMul = IfMulOverflows Mul;
    IfNotIntThenIfAddImmOverflowsAddImm = IfNotInt IfAddImmOverflows AddImm;
    IfNotIntThenIfAddOverflowsAdd = IfNotInt IfAddOverflows Add;
    IfNotIntThenIfSubOverflowsSub = IfNotInt IfSubOverflows Sub;
    IfNotIntThenIfNotIntIfAddOverflowsAdd = IfNotInt IfNotInt IfAddOverflows Add;
    IfNotIntThenIfNotIntIfSubOverflowsSub = IfNotInt IfNotInt IfSubOverflows Sub;
    IfNotIntThenIfNotIntIfMulOverflowsMul = IfNotInt IfNotInt IfMulOverflows Mul;
    IfIsNotThenIfNotTag = IfIsNot IfNotTag;
    IfIsNotThenIfNotTagField = IfIsNot IfNotTag Field;
    IfIsNotThenIfNotTagFieldFindKeyImm = IfIsNot IfNotTag Field FindKeyImm;
    FieldThenFindKeyImm = Field FindKeyImm;
    IfEqImmThenGet = IfEqImm Get;
    IfEqImmThenGetForce = IfEqImm Get Force;

    // Looking for the stand-in of an effect handler.
    SmallThenHandlerIfIsNot = Small Handler IfIsNot;
    HandlerThenIfIsNotIfNotCode = Handler IfIsNot IfNotCode;
    FieldThenLoadCellIfEq = Field LoadCell IfEq;
    SmallThenIntegerJump = Small Integer Jump;

    // A landing pad.
    CatchThenJump = Catch Jump;
}

impl Opcode {
    /// Whether the next instruction to run may be the first of a function.
    pub(crate) fn is_call(self) -> bool {
        (Self::Call1 as u16..=Self::Unpack as u16).contains(&(self as u16)) && self != Self::Host
    }
}

/// The most instructions in a run.
pub(crate) const MAX_RUN: usize = 4;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_is_named_for_its_parts_and_only_its_last_leaves() {
        use Opcode::*;
        for &run in Opcode::RUNS {
            macro_rules! parts {
                ($([$($part:ident)+])+) => { [$(&[$($part),+][..]),+] };
            }
            let parts = for_each_opcode!(parts)[run as usize];
            let rest: String = parts[1..].iter().map(|part| format!("{part:?}")).collect();
            assert_eq!(format!("{run:?}"), format!("{:?}Then{rest}", parts[0]));
            assert!(parts.len() <= MAX_RUN, "{run:?}");
            let leaves = |&part: &Opcode| {
                matches!(part, Jump | Switch | SwitchTag) || part as u16 >= Call1 as u16
            };
            let earlier = &parts[..parts.len() - 1];
            assert!(!earlier.iter().filter(|&&part| part != Catch).any(leaves), "{run:?}");
        }
    }
}
