//! Arithmetic on bigints, which are held as little-endian two's-complement bytes.

use midspan::host::{Effects, Fault, Hosts};
use num_bigint::BigInt;
use num_traits::{FromPrimitive, ToPrimitive, Zero};

use super::name;

/// The arithmetic works outside the heap and burns no fuel, so it needs a limit of its own.
const MAX_BITS: u64 = 1 << 26;

pub(crate) fn encode(number: &BigInt) -> Vec<u8> {
    number.to_signed_bytes_le()
}

fn decode(bytes: &[u8]) -> BigInt {
    BigInt::from_signed_bytes_le(bytes)
}

fn check_size(bits: u64) -> Result<(), Fault> {
    if bits > MAX_BITS {
        return Err(Fault::new(format_args!("a bigint is limited to {MAX_BITS} bits")));
    }
    Ok(())
}

fn divisor(number: BigInt) -> Result<BigInt, Fault> {
    if number.is_zero() { Err(Fault::new("division by zero")) } else { Ok(number) }
}

fn shift_count(count: i64) -> Result<u64, Fault> {
    u64::try_from(count).map_err(|_| Fault::new("the count of this shift must not be negative"))
}

fn shift_left(number: &[u8], count: i64) -> Result<Vec<u8>, Fault> {
    let (number, count) = (decode(number), shift_count(count)?);
    if !number.is_zero() {
        check_size(number.bits() + count)?;
    }
    Ok(encode(&(number << count)))
}

fn shift_right(number: &[u8], count: i64) -> Result<Vec<u8>, Fault> {
    Ok(encode(&(decode(number) >> shift_count(count)?)))
}

fn of_float(number: f64) -> Result<Vec<u8>, Fault> {
    let whole = BigInt::from_f64(number).map(|whole| encode(&whole));
    whole.ok_or_else(|| Fault::new("only a finite float converts to an integer"))
}

fn low_bits(bytes: &[u8]) -> i64 {
    let sign = bytes.last().map_or(0, |&top| (top.cast_signed() >> 7).cast_unsigned());
    i64::from_le_bytes(std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(sign)))
}

pub(super) fn register(hosts: &mut Hosts) {
    let full = |short: &str| name(&format!("ibig.{short}"));
    let mut binary = |short, op: fn(BigInt, BigInt) -> Result<BigInt, Fault>| {
        hosts.leaf(full(short), Effects::Pure, move |a: &[u8], b: &[u8]| {
            op(decode(a), decode(b)).map(|result| encode(&result))
        });
    };
    binary("add", |a, b| Ok(a + b));
    binary("sub", |a, b| Ok(a - b));
    binary("mul", |a, b| check_size(a.bits() + b.bits()).map(|()| a * b));
    binary("div", |a, b| Ok(a / divisor(b)?));
    binary("rem", |a, b| Ok(a % divisor(b)?));
    binary("and", |a, b| Ok(a & b));
    binary("or", |a, b| Ok(a | b));
    binary("xor", |a, b| Ok(a ^ b));
    hosts
        .leaf(full("neg"), Effects::Pure, |a: &[u8]| encode(&-decode(a)))
        .leaf(full("not"), Effects::Pure, |a: &[u8]| encode(&!decode(a)))
        .leaf(full("shl"), Effects::Pure, shift_left)
        .leaf(full("shr"), Effects::Pure, shift_right)
        .leaf(full("order"), Effects::Pure, |a: &[u8], b: &[u8]| decode(a).cmp(&decode(b)) as i64)
        .leaf(full("of_i64"), Effects::Pure, |a: i64| encode(&a.into()))
        .leaf(full("of_f64"), Effects::Pure, of_float)
        .leaf(full("to_i64"), Effects::Pure, low_bits)
        .leaf(full("to_f64"), Effects::Pure, |a: &[u8]| {
            decode(a).to_f64().expect("a bigint that is too large gives an infinity")
        })
        .leaf(full("to_string"), Effects::Allocates, |a: &[u8]| decode(a).to_string());
}
