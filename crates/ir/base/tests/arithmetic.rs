//! The edges of arithmetic, against exact 128-bit results and against the laws that passes use.

#![cfg(test)]

use midspan_base::text::parse_literal;
use midspan_base::{Comparison, IntOp, IntType, Literal, NumType, OverflowOp, Prim};

fn edges(ty: IntType) -> Vec<i64> {
    let max = i64::MAX >> (64 - ty.bits());
    let root = 1 << (ty.bits() / 2);
    vec![-max - 1, -max, -root, -7, -2, -1, 0, 1, 2, 7, root - 1, root, max - 1, max]
}

fn pairs(numbers: Vec<i64>) -> Vec<(i64, i64)> {
    numbers.iter().flat_map(|&a| numbers.iter().map(move |&b| (a, b))).collect()
}

fn unsigned(ty: IntType, number: i128) -> i128 {
    number.rem_euclid(1 << ty.bits())
}

fn signed(ty: IntType, number: i128) -> i128 {
    let half = 1 << (ty.bits() - 1);
    unsigned(ty, number + half) - half
}

/// Folds each line, which reads `PRIMITIVE OPERAND... = RESULT`.
fn folds(lines: &[&str]) {
    for line in lines {
        let (call, result) = line.split_once(" = ").unwrap();
        let mut words = call.split(' ');
        let prim = Prim::from_name(words.next().unwrap()).unwrap();
        let operands: Vec<_> = words.map(|word| parse_literal(word).unwrap()).collect();
        let expected = (result != "none").then(|| parse_literal(result).unwrap());
        assert_eq!(prim.fold(&operands), expected, "{line}");
    }
}

#[test]
fn operations_give_the_exact_result_wrapped() {
    for &ty in IntType::ALL {
        for (a, b) in pairs(edges(ty)) {
            let (x, y) = (i128::from(a), i128::from(b));
            let (u, v) = (unsigned(ty, x), unsigned(ty, y));
            for (op, exact) in [
                (IntOp::Add, Some(x + y)),
                (IntOp::Sub, Some(x - y)),
                (IntOp::Mul, Some(x * y)),
                (IntOp::Div, x.checked_div(y)),
                (IntOp::Rem, x.checked_rem(y)),
                (IntOp::UDiv, u.checked_div(v)),
                (IntOp::URem, u.checked_rem(v)),
                (IntOp::And, Some(u & v)),
                (IntOp::Or, Some(u | v)),
                (IntOp::Xor, Some(u ^ v)),
            ] {
                let result = op.apply(ty, a, b);
                assert_eq!(
                    result.map(i128::from),
                    exact.map(|n| signed(ty, n)),
                    "{ty}.{op} {a} {b}"
                );
                assert!(!op.commutes() || op.apply(ty, b, a) == result);
            }
        }
    }
}

#[test]
fn overflow_means_that_the_exact_result_does_not_fit() {
    for &ty in IntType::ALL {
        for (a, b) in pairs(edges(ty)) {
            let (x, y) = (i128::from(a), i128::from(b));
            let (u, v) = (unsigned(ty, x), unsigned(ty, y));
            for (op, fits) in [
                (OverflowOp::Add, signed(ty, x + y) == x + y),
                (OverflowOp::Sub, signed(ty, x - y) == x - y),
                (OverflowOp::Mul, signed(ty, x * y) == x * y),
                (OverflowOp::UAdd, unsigned(ty, u + v) == u + v),
                (OverflowOp::USub, u >= v),
                (OverflowOp::UMul, u.checked_mul(v).is_some_and(|n| unsigned(ty, n) == n)),
            ] {
                assert_eq!(op.apply(ty, a, b), !fits, "{ty}.{op} {a} {b}");
            }
            assert_eq!(Comparison::ULt.apply(ty.as_num(), a, b), u < v);
            assert_eq!(Comparison::Lt.apply(ty.as_num(), a, b), x < y);
        }
    }
}

#[test]
fn shifts_take_their_count_modulo_the_word() {
    folds(&[
        "int.shl 1 62 = -4611686018427387904",
        "int.shl 1 63 = 0",
        "int.shl 1 64 = 1",
        "int.shr -8 63 = -1",
        "int.ushr -1 0 = -1",
        "int.ushr -1 1 = 4611686018427387903",
        "int.ushr -1 63 = 0",
        "i32.shl 1i32 33 = 2i32",
        "i32.shl 1i32 -1 = -2147483648i32",
        "i32.ushr -1i32 28 = 15i32",
        "i64.ushr -1i64 63 = 1i64",
        "i64.shr -8i64 65 = -4i64",
    ]);
}

#[test]
fn conversions_saturate_to_64_bits_and_then_wrap() {
    folds(&[
        "f64.to.int -2.9 = -2",
        "f64.to.i64 nan = 0i64",
        "f64.to.i64 1e100 = 9223372036854775807i64",
        "f64.to.int inf = -1",
        "f64.to.i32 4294967297.0 = 1i32",
        "i64.to.int 4611686018427387904i64 = -4611686018427387904",
        "i32.to.i64 -1i32 = -1i64",
        "i64.to.f64 9007199254740993i64 = 9007199254740992.0",
        "f64.from_bits -1i64 = nan.0xffffffffffffffff",
        "f64.to_bits -0.0 = -9223372036854775808i64",
        "int.swap_bytes 65791 = 65280",
        "int.count_ones -1 = 63",
        "i32.count_ones -2i32 = 31",
        "int.leading_zeros 0 = 63",
        "i32.leading_zeros 1i32 = 31",
        "i64.leading_zeros -1i64 = 0",
        "i32.trailing_zeros 0i32 = 32",
        "i64.trailing_zeros 8i64 = 3",
        "f64.round_to_f32 16777217.0 = 16777216.0",
        "f32.to_bits -1.0 = -1082130432i32",
        "f32.from_bits 1069547520i32 = 1.5",
        "i32.swap_bytes 128i32 = -2147483648i32",
    ]);
}

#[test]
fn floats_keep_their_signs() {
    folds(&[
        "f64.neg 0.0 = -0.0",
        "f64.abs nan.0xfff8000000000000 = nan",
        "f64.sqrt -0.0 = -0.0",
        "f64.div 1.0 -0.0 = -inf",
        "f64.eq 0.0 -0.0 = 1",
    ]);
}

#[test]
fn only_arithmetic_on_the_right_operands_folds() {
    folds(&["int.div 1 0 = none", "int.add 1 1i64 = none", "int.add 1 = none", "tag 1 = none"]);
    folds(&["opaque.value 1 = none", "block.0 = none", "is.int 1 = 1", "int.order -5 3 = -1"]);
    for prim in Prim::all() {
        let one = |index| {
            let ty = NumType::ALL.iter().find(|ty| Some(ty.kind()) == prim.operands().kind(index));
            ty.map(|&ty| Literal::from_bits(ty, 1))
        };
        let operands: Vec<_> = (0..3).map_while(one).collect();
        assert!(
            prim.fold(&operands).is_none_or(|result| result.kind() == prim.result().0),
            "{prim}"
        );
    }
}

#[test]
fn a_nan_is_unequal_and_unordered() {
    let nan = Literal::float(f64::NAN).bits();
    for other in [nan, 0] {
        let holds = Comparison::ALL.iter().filter(|c| c.apply(NumType::F64, nan, other));
        assert_eq!(holds.map(|c| c.name()).collect::<Vec<_>>(), ["ne", "ult", "ule", "ugt", "uge"]);
    }
}

#[test]
fn comparisons_can_be_negated_and_swapped() {
    let floats = [f64::NAN, f64::NEG_INFINITY, -1.5, -0.0, 0.0, 1.5, f64::INFINITY];
    let floats = floats.map(|float| Literal::float(float).bits());
    for &ty in NumType::ALL {
        for (a, b) in pairs(ty.as_int().map_or(floats.to_vec(), edges)) {
            for &comparison in Comparison::ALL {
                let holds = comparison.apply(ty, a, b);
                assert_eq!(comparison.negated(ty).apply(ty, a, b), !holds, "{ty}.{comparison}");
                assert_eq!(comparison.swapped().apply(ty, b, a), holds, "{ty}.{comparison}");
            }
        }
    }
}
