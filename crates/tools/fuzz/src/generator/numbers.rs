//! Literals, arithmetic and tests.

use midspan::lambda::{IntOp, IntType, Literal, NumType, Prim, Shape, Width};

use super::scope::Scope;
use super::types::{BUFFER, FLOAT, INT, MIN_BUFFER, STRING, Ty};
use super::{Generator, spaced};

const FLOATS: &[&str] = &[
    "0.0",
    "-0.0",
    "inf",
    "-inf",
    "nan",
    "nan.0xfff8000000000001",
    "5e-324",
    "1.7976931348623157e308",
    "0.1",
    "2147483648.0",
    "-2147483649.0",
    "4611686018427387904.0",
    "9223372036854775808.0",
    "-9223372036854775808.0",
];

/// How the generator comes to write a primitive.
#[derive(PartialEq)]
enum Role {
    /// It is picked wherever a number of its type is wanted.
    Arithmetic,
    /// It is picked wherever a condition is wanted.
    Test,
    /// It needs objects of the right type, so it has a rule of its own. A test checks that the
    /// rules reach every such primitive.
    OwnRule,
}

#[deny(clippy::wildcard_enum_match_arm)]
fn role(prim: Prim) -> Role {
    use Prim::*;
    match prim {
        Int(..) | Order(_) | SwapBytes(_) | Convert(..) => Role::Arithmetic,
        CountBits(..) | SingleToBits | SingleFromBits => Role::Arithmetic,
        Float(_) | FloatUnary(_) | FloatToBits | FloatFromBits => Role::Arithmetic,
        Compare(..) | Overflows(..) => Role::Test,
        Box(_) | Unbox(_) | Same | Is(_) | Opaque(_) => Role::OwnRule,
        MakeBlock(..) | Tag | Field(..) | SetField(_) => Role::OwnRule,
        MakeFloats(_) | NewArray(_) | Length | Get(..) | Set(_) => Role::OwnRule,
        NewBytes | BytesLength | BytesGet(_) | BytesSet(_) | BytesOrder | FindKey => Role::OwnRule,
        MemoryGet(_) | MemorySet(_) => Role::OwnRule,
    }
}

fn integer_text(ty: IntType, number: i64) -> String {
    let suffix = if ty == IntType::Int { "" } else { ty.name() };
    format!("{}{suffix}", Literal::integer(ty, number).bits())
}

impl Generator<'_> {
    /// Mostly a small number, and otherwise one at the edge of some width.
    pub(super) fn integer(&mut self) -> i64 {
        match self.choices.below(10) {
            0..7 => i64::from(self.choices.below(9)) - 2,
            7..9 => {
                let power =
                    1_i64 << self.choices.pick(&[5, 6, 7, 8, 15, 16, 30, 31, 32, 62, 62, 63]);
                let power = self.choices.pick(&[power, power.wrapping_neg()]);
                power.wrapping_add(self.choices.pick(&[-1, -1, 0, 0, 1]))
            }
            _ => self.choices.bits() as i64,
        }
    }

    pub(super) fn literal(&mut self, ty: NumType) -> String {
        match ty.as_int() {
            Some(ty) => integer_text(ty, self.integer()),
            None if self.choices.one_in(4) => self.choices.pick(FLOATS).into(),
            None => format!("{:?}", self.integer() as f64 / 2.0),
        }
    }

    pub(super) fn number(&mut self, scope: &Scope, ty: NumType, size: u32) -> String {
        let Some(size) = size.checked_sub(1) else {
            return match self.choices.one_in(4) {
                true => format!("(opaque.{} {})", ty.kind(), self.literal(ty)),
                false => self.literal(ty),
            };
        };
        match (self.choices.below(12), ty) {
            (0, NumType::F64) => {
                format!("(host :returns f64 half {})", self.operand(scope, &FLOAT, size))
            }
            (0, _) => {
                let [a, b] = [Ty::Number(ty), INT].map(|ty| self.operand(scope, &ty, size / 2));
                format!("(host :returns {ty} mix {a} {b})")
            }
            (1, NumType::Int | NumType::I32 | NumType::I64) => self.load_bytes(scope, ty, size),
            (2, NumType::Int) => self.condition(scope, size),
            (3, NumType::Int) => self.measure(scope, size),
            (4, NumType::Int) => self.statement(scope, size),
            _ => self.arithmetic(scope, size, |it| {
                role(it) == Role::Arithmetic && it.result().0 == ty.kind()
            }),
        }
    }

    fn arithmetic(&mut self, scope: &Scope, size: u32, wanted: impl Fn(Prim) -> bool) -> String {
        let prims: Vec<_> = self.prims.iter().copied().filter(|&prim| wanted(prim)).collect();
        let prim = self.choices.pick(&prims);
        let kinds: Vec<_> = (0..).map_while(|index| prim.operands().kind(index)).collect();
        let size = size / kinds.len() as u32;
        let operands = kinds.iter().map(|&kind| self.operand(scope, &Ty::number(kind), size));
        match (prim, &operands.collect::<Vec<_>>()[..]) {
            (Prim::Int(ty, IntOp::Div | IntOp::Rem | IntOp::UDiv | IntOp::URem), [a, b]) => {
                let ([zero, one], x) = ([0, 1].map(|n| integer_text(ty, n)), self.name("x"));
                match (self.choices.below(3), self.literal(ty.as_num())) {
                    (0, divisor) if divisor != zero => format!("({prim} {a} {divisor})"),
                    (1, _) => format!("({prim} {a} ({ty}.or {b} {one}))"),
                    _ => format!(
                        "(let (({x} {ty} {b})) (if ({ty}.eq {x} {zero}) {x} ({prim} {a} {x})))"
                    ),
                }
            }
            (Prim::FloatToBits | Prim::SingleToBits, [a]) => {
                let (x, kind) = (self.name("x"), prim.result().0);
                format!("(let (({x} f64 {a})) (if (f64.eq {x} {x}) ({prim} {x}) -1{kind}))")
            }
            (_, operands) => format!("({prim} {})", spaced(operands.iter().cloned())),
        }
    }

    /// A value that is about as often 0 as not.
    pub(super) fn condition(&mut self, scope: &Scope, size: u32) -> String {
        let size = size.saturating_sub(1);
        match self.choices.below(12) {
            0..3 => "(host toss)".into(),
            3 => format!("(int.and {} 1)", self.operand(scope, &INT, size)),
            4 => format!("(is.{} {})", self.choices.pick(Shape::ALL), self.any(scope, size)),
            5 => {
                let ty = self.type_in_scope_that(scope, Ty::is_mutable).unwrap_or(INT);
                let [a, b] = [(); 2].map(|()| self.transient(scope, &ty, size / 2));
                format!("(same {a} {b})")
            }
            6 if size > 1 => {
                let [a, b] = [(); 2].map(|()| self.condition(scope, size / 2));
                if self.choices.one_in(2) {
                    format!("(if {a} {b} 0)")
                } else {
                    format!("(if {a} 1 {b})")
                }
            }
            7..9 => self.arithmetic(scope, size, |it| matches!(it, Prim::Compare(NumType::Int, _))),
            _ => self.arithmetic(scope, size, |it| role(it) == Role::Test),
        }
    }

    /// A value of whatever type, to be used at once.
    pub(super) fn any(&mut self, scope: &Scope, size: u32) -> String {
        let ty = self.type_in_scope_that(scope, Ty::shows_shape).filter(|_| self.choices.one_in(2));
        self.transient(scope, &ty.unwrap_or(Ty::Any), size)
    }

    /// An int that tells something of an object, or of the host's state.
    fn measure(&mut self, scope: &Scope, size: u32) -> String {
        let bytes = |this: &mut Self, size| {
            let ty = this.choices.pick(&[STRING, BUFFER]);
            this.operand(scope, &ty, size)
        };
        let block = self.type_in_scope_that(scope, |ty| matches!(ty, Ty::Block(..)));
        match (self.choices.below(5), block) {
            (0, Some(block)) => format!("(tag {})", self.transient(scope, &block, size)),
            (1, Some(block)) => format!("(array.length {})", self.transient(scope, &block, size)),
            (2, _) => format!("(bytes.length {})", bytes(self, size)),
            (3, _) => format!("(bytes.order {} {})", bytes(self, size / 2), bytes(self, size / 2)),
            _ => "(host traced)".into(),
        }
    }

    fn load_bytes(&mut self, scope: &Scope, ty: NumType, size: u32) -> String {
        let width = match ty {
            NumType::Int => {
                self.choices.pick(&[Width::U8, Width::I8, Width::U16, Width::I16, Width::U32])
            }
            NumType::I32 => Width::I32,
            NumType::I64 => Width::I64,
            NumType::F64 => unreachable!("a byte string holds no floats"),
        };
        let bytes = match self.choices.one_in(3) {
            true => r#""\x80\xff\x01 \xfe\x7f\0\x81\x90\xa0""#.into(),
            false => self.operand(scope, &BUFFER, size),
        };
        format!("(bytes.get.{width} {bytes} {})", self.offset(scope, width))
    }

    /// An offset at which every buffer has room for `width`.
    pub(super) fn offset(&mut self, scope: &Scope, width: Width) -> String {
        let offsets = MIN_BUFFER + 1 - width.bytes() as u32;
        match self.choices.one_in(3) {
            true => format!("(int.urem {} {offsets})", self.operand(scope, &INT, 0)),
            false => self.choices.below(offsets).to_string(),
        }
    }
}
