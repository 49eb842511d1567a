//! Division, which processors trap on at one end and compilers replace for constant divisors.

use crate::check;

/// Divides the ends and the middle of a type's range by constants, and by the same when unknown.
fn check_width(name: &str, bits: u32) {
    let (least, greatest) = (-1i128 << (bits - 1), (1i128 << (bits - 1)) - 1);
    let wrap = |n: i128| n << (128 - bits) >> (128 - bits);
    let unsigned = |n: i128| n & ((1 << bits) - 1);
    let literal = |n: i128| if name == "int" { n.to_string() } else { format!("{n}{name}") };
    let boxed = |text: String| if name == "int" { text } else { format!("(box.{name} {text})") };
    let unknown = |n: i128| match name {
        "int" => format!("(opaque.value {n})"),
        _ => format!("(opaque.{name} {})", literal(n)),
    };

    let dividends = [least, least + 1, -1001, -8, -1, 0, 1, 7, 1000, greatest];
    for divisor in [least, -1000, -8, -7, -2, -1, 1, 2, 3, 7, 8, 1 << 30, greatest] {
        let results = |by: &str| {
            let all =
                ["div", "rem", "udiv", "urem"].map(|op| boxed(format!("({name}.{op} x {by})")));
            format!("(block.0 {})", all.join(" "))
        };
        let expected = dividends.map(|n| {
            let (a, b) = (unsigned(n), unsigned(divisor));
            let all =
                [n / divisor, n % divisor, a / b, a % b].map(|it| boxed(wrap(it).to_string()));
            format!("(block.0 {})", all.join(" "))
        });
        let calls = dividends.map(|n| format!("(apply divide {})", literal(n))).join(" ");
        for by in [literal(divisor), unknown(divisor)] {
            let divide = format!("(opaque.value (fn ((x {name})) {}))", results(&by));
            check(
                &format!("(let ((divide {divide})) (block.0 {calls}))"),
                &format!("(block.0 {})", expected.join(" ")),
            );
        }
    }
}

#[test]
fn of_tagged_ints() {
    check_width("int", 63);
}

#[test]
fn of_32_bits() {
    check_width("i32", 32);
}

#[test]
fn of_64_bits() {
    check_width("i64", 64);
}
