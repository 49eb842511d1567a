//! How a dump spells each primitive, and which externals are just primitives.

use midspan::lambda::Mutability::{Immutable, Mutable};
use midspan::lambda::{
    Boxed, Comparison, Elements, FloatOp, FloatUnary, Hint, IntOp, IntType, Kind, NumType, Prim,
    Shape, Tag, Width,
};

use super::cursor::Cursor;
use super::{Action, Atomic, Effect, Primitive, ReadError, Record, Repr};
use crate::externals;
use crate::tags::{FORWARD, LAZY, OBJECT};

/// The primitive that starts with `head`. Some go on with numbers, which are taken from `cursor`.
pub(super) fn primitive<'a>(
    head: &'a str,
    cursor: &mut Cursor<'a>,
) -> Result<Option<Primitive<'a>>, ReadError> {
    let float_field = |prim, index, takes: &[Repr], gives| {
        Primitive::new(Action::FloatField(prim, index), takes, gives)
    };
    // How a store is annotated matters only to OCaml's own write barrier.
    let plain = if head.starts_with("set") { without_initialisation(head) } else { head };
    Ok(Some(match plain {
        // The parser knows when `field_imm` can be trusted. `field_int` hides the mutability.
        "field" | "field_imm" | "field_int" | "field_mut" => {
            Prim::Field(cursor.integer()?, Mutable).into()
        }
        "makeblock" | "makemutable" => {
            let tag = Tag(cursor.integer()?);
            let contents = shape(cursor);
            // These are overwritten, or compared by address.
            let special = [LAZY, OBJECT, FORWARD].contains(&tag);
            match head {
                "makemutable" => Primitive::from(Prim::MakeBlock(tag, Mutable)).holding(contents),
                _ => Prim::MakeBlock(tag, if special { Mutable } else { Immutable }).into(),
            }
        }
        "setfield_ptr" | "setfield_imm" if head.ends_with("_computed") => {
            Prim::Set(Elements::Values).into()
        }
        "setfield_ptr" | "setfield_imm" => Prim::SetField(cursor.integer()?).into(),
        "floatfield" => {
            let get = Prim::Get(Elements::Floats, Mutable);
            float_field(get, cursor.integer()?, &[Repr::Value], Repr::FLOAT)
        }
        "setfloatfield" => {
            let set = Prim::Set(Elements::Floats);
            float_field(set, cursor.integer()?, &[Repr::Value, Repr::FLOAT], Repr::Value)
        }
        "duprecord" => Primitive::on_values(Action::CopyRecord(record(cursor)?), 1),
        "compare_bints" => match boxed_integer(cursor.peek_word()) {
            Some(boxed) => {
                cursor.word();
                Primitive::with_box(Prim::Order(int_type(boxed)), boxed)
            }
            None => return Err(cursor.expected("`int32`, `int64` or `nativeint`")),
        },
        _ => {
            let known = fixed(head).or_else(|| concurrent(head)).or_else(|| composed(head));
            return Ok(known.or_else(|| external(head)));
        }
    }))
}

fn without_initialisation(head: &str) -> &str {
    let head = head.strip_suffix("_computed").unwrap_or(head);
    head.strip_suffix("(heap-init)").or(head.strip_suffix("(root-init)")).unwrap_or(head)
}

/// Reads the kinds of a block's fields, such as `(int,*)`, and gives the first.
fn shape(cursor: &mut Cursor<'_>) -> Hint {
    let word = cursor.peek_word();
    let kinds = word.strip_prefix('(').and_then(|word| word.strip_suffix(')'));
    let is_shape = |kinds: &&str| kinds.split(',').all(|name| name == "*" || kind(name).is_some());
    let Some(kinds) = kinds.filter(is_shape) else { return Hint::Any };
    cursor.word();
    kinds.split(',').next().and_then(kind).unwrap_or_default()
}

fn record(cursor: &mut Cursor<'_>) -> Result<Record, ReadError> {
    // An extension's path may be broken over lines.
    if cursor.eat("ext(") {
        while !cursor.eat(")") {
            if cursor.word().is_empty() {
                return Err(cursor.expected("`)`"));
            }
        }
        return Ok(Record::Block(Tag(0), record_size(cursor)? + 1));
    }
    if cursor.eat_keyword("float") {
        return Ok(Record::Floats(record_size(cursor)?));
    }
    let mut tag = Tag(0);
    if cursor.eat("inlined(") {
        tag = Tag(cursor.integer()?);
        cursor.close()?;
    } else {
        cursor.keyword("regular", "the representation of a record")?;
    }
    Ok(Record::Block(tag, record_size(cursor)?))
}

/// A `letrec` spells out a copy field by field, so the size is kept within bounds.
fn record_size(cursor: &mut Cursor<'_>) -> Result<u32, ReadError> {
    cursor.integer::<u16>().map(u32::from)
}

/// The primitives whose name is one fixed word.
fn fixed(head: &str) -> Option<Primitive<'static>> {
    let int = |op| Prim::Int(IntType::Int, op).into();
    let unary = |action| Primitive::on_values(action, 1);
    let binary = |action| Primitive::on_values(action, 2);
    Some(match head {
        "==" => Prim::Same.into(),
        "!=" => binary(Action::NotSame),
        "not" => unary(Action::Not),
        "&&" => binary(Action::And),
        "||" => binary(Action::Or),
        "raise" | "reraise" | "raise_notrace" => unary(Action::Raise),
        "ignore" => unary(Action::Constant(0)),
        "opaque" => Prim::Opaque(Kind::Value).into(),
        "isint" => Prim::Is(Shape::Int).into(),
        "isout" => Prim::Compare(NumType::Int, Comparison::ULt).into(),
        "field_computed" => Prim::Get(Elements::Values, Mutable).into(),
        "~" => unary(Action::Negate(IntType::Int)),
        "+" => int(IntOp::Add),
        "-" => int(IntOp::Sub),
        "*" => int(IntOp::Mul),
        // Bytecode tests the divisor even under `-unsafe`.
        "/" | "/u" => binary(Action::Divide(IntType::Int, IntOp::Div)),
        "mod" | "mod_unsafe" => binary(Action::Divide(IntType::Int, IntOp::Rem)),
        "and" | "or" | "xor" | "lsl" | "lsr" | "asr" => int(bitwise(head)?),
        "bswap16" => Prim::SwapBytes(IntType::Int).into(),
        "compare_ints" => Prim::Order(IntType::Int).into(),
        "compare_floats" => Primitive::new(Action::OrderFloats, &[Repr::FLOAT; 2], Repr::Value),
        "int_of_float" => {
            Primitive::new(Action::Truncate(IntType::Int), &[Repr::FLOAT], Repr::Value)
        }
        "float_of_int" => Prim::Convert(NumType::Int, NumType::F64).into(),
        "~." => Prim::FloatUnary(FloatUnary::Neg).into(),
        "abs." => Prim::FloatUnary(FloatUnary::Abs).into(),
        "+." => Prim::Float(FloatOp::Add).into(),
        "-." => Prim::Float(FloatOp::Sub).into(),
        "*." => Prim::Float(FloatOp::Mul).into(),
        "/." => Prim::Float(FloatOp::Div).into(),
        "bytes_to_string" | "bytes_of_string" => unary(Action::Identity),
        "string.length" | "bytes.length" => Prim::BytesLength.into(),
        _ => unary(Action::Constant(system_constant(head.strip_prefix("sys.constant_")?)?)),
    })
}

/// The primitives of OCaml 5 for effects and domains.
fn concurrent(head: &str) -> Option<Primitive<'static>> {
    let (action, arity) = match head {
        "perform" => (Action::Effect(Effect::Perform), 1),
        "resume" => (Action::Effect(Effect::Resume), 4),
        "runstack" => (Action::Effect(Effect::RunStack), 3),
        "reperform" => (Action::Effect(Effect::Reperform), 3),
        "caml_continuation_use_and_update_handler_noexc" => (Action::Effect(Effect::Rehandle), 4),
        "caml_continuation_use_noexc" => (Action::Identity, 1),
        "caml_alloc_stack" => (Action::Prim(Prim::MakeBlock(Tag(0), Immutable)), 3),
        "atomic_load_imm" | "atomic_load_ptr" => return Some(Prim::Field(0, Mutable).into()),
        "atomic_exchange" => (Action::Atomic(Atomic::Exchange), 2),
        "atomic_cas" => (Action::Atomic(Atomic::CompareAndSet), 3),
        "atomic_fetch_add" => (Action::Atomic(Atomic::FetchAndAdd), 2),
        "dls_get" => (Action::DomainState(Atomic::Get), 1),
        "caml_domain_dls_set" => (Action::DomainState(Atomic::Set), 1),
        "caml_domain_dls_compare_and_set" => (Action::DomainState(Atomic::CompareAndSet), 2),
        "caml_atomic_make_contended" => (Action::Prim(Prim::MakeBlock(Tag(0), Mutable)), 1),
        "poll" => (Action::External(externals::POLL_ACTIONS), 1),
        _ => return None,
    };
    Some(Primitive::on_values(action, arity))
}

/// A program sees the 64-bit bytecode system on Unix that it was compiled for.
fn system_constant(name: &str) -> Option<i64> {
    Some(match name {
        "big_endian" | "ostype_win32" | "ostype_cygwin" => 0,
        "ostype_unix" | "backend_type" => 1,
        "word_size" => 64,
        "int_size" => 63,
        "max_wosize" => (1 << 54) - 1,
        _ => return None,
    })
}

/// The primitives whose name is put together from parts.
fn composed(head: &str) -> Option<Primitive<'_>> {
    if let Some(comparison) = comparison(head) {
        return Some(Prim::Compare(NumType::Int, comparison).into());
    }
    if let Some(test) = head.strip_suffix('.') {
        let negated = || Some(comparison(test.strip_prefix('!')?)?.negated(NumType::F64));
        return Some(Prim::Compare(NumType::F64, comparison(test).or_else(negated)?).into());
    }
    if let Some(offset) = head.strip_suffix('+') {
        return Some(Primitive::on_values(Action::Offset(offset.parse().ok()?), 1));
    }
    if let Some(offset) = head.strip_prefix("+:=") {
        return Some(Primitive::on_values(Action::OffsetRef(offset.parse().ok()?), 1));
    }
    match head.split_once('.') {
        Some(("string" | "bytes", operation)) => string_access(operation),
        Some(("Int32", operation)) => boxed_arithmetic(Boxed::I32, operation),
        Some(("Int64", operation)) => boxed_arithmetic(Boxed::I64, operation),
        Some(("Nativeint", operation)) => boxed_arithmetic(Boxed::Size, operation),
        _ if head.ends_with(']') => array(head),
        _ => {
            let (to, from) = head.split_once("_of_")?;
            Some(conversion(boxed_integer(from)?, boxed_integer(to)?))
        }
    }
}

fn comparison(symbol: &str) -> Option<Comparison> {
    Some(match symbol {
        "==" => Comparison::Eq,
        "!=" => Comparison::Ne,
        "<" => Comparison::Lt,
        "<=" => Comparison::Le,
        ">" => Comparison::Gt,
        ">=" => Comparison::Ge,
        _ => return None,
    })
}

fn bitwise(name: &str) -> Option<IntOp> {
    Some(match name {
        "and" => IntOp::And,
        "or" => IntOp::Or,
        "xor" => IntOp::Xor,
        "lsl" => IntOp::Shl,
        "lsr" => IntOp::UShr,
        "asr" => IntOp::Shr,
        _ => return None,
    })
}

/// What a value of the kind `name` is.
pub(super) fn kind(name: &str) -> Option<Hint> {
    Some(match name {
        "int" => Hint::Int,
        "float" => Hint::Boxed(Boxed::F64),
        "int32" => Hint::Boxed(Boxed::I32),
        "int64" => Hint::Boxed(Boxed::I64),
        "nativeint" => Hint::Boxed(Boxed::Size),
        _ => return None,
    })
}

fn boxed_integer(name: &str) -> Option<Boxed> {
    match kind(name)? {
        Hint::Boxed(boxed) if boxed != Boxed::F64 => Some(boxed),
        _ => None,
    }
}

fn int_type(boxed: Boxed) -> IntType {
    if boxed == Boxed::I32 { IntType::I32 } else { IntType::I64 }
}

fn conversion(from: Boxed, to: Boxed) -> Primitive<'static> {
    let action = if from.kind() == to.kind() {
        Action::Identity
    } else {
        Action::Prim(Prim::Convert(int_type(from).as_num(), int_type(to).as_num()))
    };
    Primitive::new(action, &[Repr::Unboxed(from)], Repr::Unboxed(to))
}

fn boxed_arithmetic(boxed: Boxed, operation: &str) -> Option<Primitive<'static>> {
    let (ty, number) = (int_type(boxed), Repr::Unboxed(boxed));
    let divide = |op| Some(Primitive::new(Action::Divide(ty, op), &[number; 2], number));
    let prim = match operation {
        "div" | "div_unsafe" => return divide(IntOp::Div),
        "mod" | "mod_unsafe" => return divide(IntOp::Rem),
        "neg" => return Some(Primitive::new(Action::Negate(ty), &[number], number)),
        "add" => Prim::Int(ty, IntOp::Add),
        "sub" => Prim::Int(ty, IntOp::Sub),
        "mul" => Prim::Int(ty, IntOp::Mul),
        "bswap" => Prim::SwapBytes(ty),
        "of_int" => Prim::Convert(NumType::Int, ty.as_num()),
        "to_int" => Prim::Convert(ty.as_num(), NumType::Int),
        _ => match bitwise(operation) {
            Some(op) => Prim::Int(ty, op),
            None => Prim::Compare(ty.as_num(), comparison(operation)?),
        },
    };
    Some(Primitive::with_box(prim, boxed))
}

/// `access`, with a test of the index unless `operation` says that it is unsafe.
fn guarded(access: Prim, operation: &str) -> Primitive<'static> {
    let unchecked = Primitive::from(access);
    if operation.contains("unsafe_") { unchecked } else { unchecked.doing(Action::Checked(access)) }
}

fn string_access(operation: &str) -> Option<Primitive<'static>> {
    let (verb, bits) = operation.trim_start_matches("unsafe_").split_at_checked(3)?;
    let width = match bits {
        "" => Width::U8,
        "16" => Width::U16,
        "32" => Width::I32,
        "64" => Width::I64,
        _ => return None,
    };
    match verb {
        "get" => Some(guarded(Prim::BytesGet(width), operation)),
        "set" => Some(guarded(Prim::BytesSet(width), operation)),
        _ => None,
    }
}

fn array(head: &str) -> Option<Primitive<'static>> {
    let (operation, elements) = head.strip_suffix(']')?.split_once('[')?;
    let elements = match elements {
        "gen" => Elements::Either,
        // The library keeps closures in arrays of ints.
        "addr" | "int" => Elements::Values,
        "float" => Elements::Floats,
        _ => return None,
    };
    let make = |mutability| match elements {
        Elements::Values => Prim::MakeBlock(Tag(0), mutability).into(),
        Elements::Floats => Prim::MakeFloats(mutability).into(),
        _ => Primitive::variadic(Action::MakeGenericArray),
    };
    let generic = |prim: Prim| Primitive::from(prim).doing(Action::Generic(prim));
    Some(match operation {
        "array.length" if elements == Elements::Either => generic(Prim::Length),
        "array.unsafe_get" if elements == Elements::Either => generic(Prim::Get(elements, Mutable)),
        "array.length" => Prim::Length.into(),
        "array.get" | "array.unsafe_get" => guarded(Prim::Get(elements, Mutable), operation),
        "array.set" | "array.unsafe_set" => guarded(Prim::Set(elements), operation),
        "makearray" => make(Mutable),
        "makearray_imm" => make(Immutable),
        "duparray" | "duparray_imm" => Primitive::on_values(Action::COPY, 1),
        _ => return None,
    })
}

/// A call of the C function `name`.
fn external(name: &str) -> Option<Primitive<'_>> {
    if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        return None;
    }
    Some(if let Some(primitive) = name.strip_prefix("caml_").and_then(expanded_external) {
        primitive
    } else if let Some((takes, gives)) = externals::unboxed(name) {
        Primitive::unboxed_external(name, takes, gives)
    } else if externals::is_supported(name) {
        Primitive::variadic(Action::External(name))
    } else {
        Primitive::variadic(Action::Unsupported(name))
    })
}

/// The externals that need no host function, by their names after `caml_`.
fn expanded_external(name: &str) -> Option<Primitive<'static>> {
    let compare_bytes = |test| Some(Primitive::on_values(Action::CompareBytes(test), 2));
    match name.split_once('_')? {
        ("sqrt", "float") => Some(Prim::FloatUnary(FloatUnary::Sqrt).into()),
        ("int", "compare") => fixed("compare_ints"),
        ("float", "compare") => fixed("compare_floats"),
        ("int64", "bits_of_float") => Some(Prim::FloatToBits.into()),
        ("int64", "float_of_bits") => Some(Prim::FloatFromBits.into()),
        ("int32", "bits_of_float") => Some(Prim::SingleToBits.into()),
        ("int32", "float_of_bits") => Some(Prim::SingleFromBits.into()),
        ("ml", "string_length" | "bytes_length") => Some(Prim::BytesLength.into()),
        ("string", "of_bytes") | ("bytes", "of_string") => fixed("bytes_to_string"),
        ("string" | "bytes", "compare") => Some(Prim::BytesOrder.into()),
        ("string" | "bytes", "equal") => compare_bytes(Comparison::Eq),
        ("string" | "bytes", "notequal") => compare_bytes(Comparison::Ne),
        ("string" | "bytes", "lessthan") => compare_bytes(Comparison::Lt),
        ("string" | "bytes", "lessequal") => compare_bytes(Comparison::Le),
        ("string" | "bytes", "greaterthan") => compare_bytes(Comparison::Gt),
        ("string" | "bytes", "greaterequal") => compare_bytes(Comparison::Ge),
        ("string" | "bytes", operation) => string_access(operation),
        ("array", operation) => array(&format!("array.{operation}[gen]")),
        ("floatarray", operation) => array(&format!("array.{operation}[float]")),
        (ty, operation) => {
            let boxed = boxed_integer(ty)?;
            let ty = int_type(boxed);
            let prim = match operation {
                "compare" => Prim::Order(ty),
                "of_float" => {
                    let gives = Repr::Unboxed(boxed);
                    return Some(Primitive::new(Action::Truncate(ty), &[Repr::FLOAT], gives));
                }
                "to_float" => Prim::Convert(ty.as_num(), NumType::F64),
                _ => return None,
            };
            Some(Primitive::with_box(prim, boxed))
        }
    }
}
