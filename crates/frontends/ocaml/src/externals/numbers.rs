//! The externals on numbers: mathematics, and conversion to and from text.

use std::num::FpCategory;

use midspan::host::{Context, Effects, Fault, Handle, Unwind};
use midspan::lambda::Kind::{F64, Value};
use midspan::lambda::Tag;
use midspan_numerics::printf::{self, Conversion};
use midspan_numerics::{maths, numerals};

use super::table::{Error, Table};

pub(super) fn define(table: &mut Table) {
    mathematics(table);
    integers_as_text(table);
    floats_as_text(table);
}

fn integers_as_text(table: &mut Table) {
    integer_text(table, ["caml_format_int", "caml_int_of_string", "int_of_string"], 63, |_, n| {
        Ok(Handle::int(n))
    });
    integer_text(
        table,
        ["caml_int32_format", "caml_int32_of_string", "Int32.of_string"],
        32,
        |cx, n| cx.new_i32(n as i32),
    );
    integer_text(
        table,
        ["caml_int64_format", "caml_int64_of_string", "Int64.of_string"],
        64,
        |cx, n| cx.new_i64(n),
    );
    integer_text(
        table,
        ["caml_nativeint_format", "caml_nativeint_of_string", "Nativeint.of_string"],
        64,
        |cx, n| cx.new_size(n),
    );
}

fn floats_as_text(table: &mut Table) {
    table.leaf("caml_format_float", Effects::Reads, |format: &[u8], number: f64| {
        formatted(format, |conversion| conversion.float(number))
    });
    table.leaf(
        "caml_hexstring_of_float",
        Effects::Allocates,
        |number: f64, decimals: i64, style: i64| {
            let plus = ["+", " "].into_iter().find(|plus| plus.as_bytes() == [style as u8]);
            let decimals = i32::try_from(decimals.max(-1))
                .map_err(|_| Fault::new("the precision is too great"))?;
            Ok::<_, Fault>(printf::hexadecimal(
                number,
                decimals.try_into().ok(),
                plus.unwrap_or(""),
            ))
        },
    );
    table.heap("caml_float_of_string", Effects::Writes, |cx, [text]| {
        let number =
            numerals::float(cx.bytes(text)?).ok_or_else(|| Error::failure("float_of_string"))?;
        Ok(cx.new_f64(number)?)
    });
}

fn mathematics(table: &mut Table) {
    for &(name, function) in maths::UNARY {
        table.unboxed(&format!("caml_{name}_float"), (&[F64], F64), function);
    }
    for &(name, function) in maths::BINARY {
        let name = if name == "pow" { "power" } else { name };
        table.unboxed(&format!("caml_{name}_float"), (&[F64; 2], F64), function);
    }
    table.unboxed("caml_fma_float", (&[F64; 3], F64), f64::mul_add);
    table.unboxed("caml_ldexp_float", (&[F64, Value], F64), |number: f64, exponent: i64| {
        // C takes an `int`.
        maths::ldexp(number, (exponent as i32).into())
    });
    table.unboxed("caml_signbit_float", (&[F64], Value), f64::is_sign_negative);
    table.unboxed("caml_classify_float", (&[F64], Value), |number: f64| match number.classify() {
        FpCategory::Normal => 0,
        FpCategory::Subnormal => 1,
        FpCategory::Zero => 2,
        FpCategory::Infinite => 3,
        FpCategory::Nan => 4,
    });
    table.heap("caml_frexp_float", Effects::Allocates, |cx, [number]| {
        let (fraction, exponent) = maths::frexp(cx.f64(number)?);
        let pair = [cx.new_f64(fraction)?, Handle::int(exponent.into())];
        Ok(cx.new_block(Tag(0), &pair)?)
    });
    table.heap("caml_modf_float", Effects::Allocates, |cx, [number]| {
        let (fraction, whole) = maths::modf(cx.f64(number)?);
        let pair = [cx.new_f64(fraction)?, cx.new_f64(whole)?];
        Ok(cx.new_block(Tag(0), &pair)?)
    });
}

/// The externals that write and read one type of integer. `failure` is what bad text raises.
fn integer_text(
    table: &mut Table,
    [write, read, failure]: [&'static str; 3],
    bits: u32,
    make: for<'c> fn(&mut Context<'c>, i64) -> Result<Handle<'c>, Unwind>,
) {
    table.leaf(write, Effects::Reads, move |format: &[u8], number: i64| {
        formatted(format, |conversion| conversion.integer(number, bits))
    });
    table.heap(read, Effects::Writes, move |cx, [text]| {
        let number =
            numerals::integer(cx.bytes(text)?, bits).ok_or_else(|| Error::failure(failure))?;
        Ok(make(cx, number)?)
    });
}

fn formatted(
    format: &[u8],
    convert: impl FnOnce(Conversion) -> Option<String>,
) -> Result<Vec<u8>, Fault> {
    let unfit =
        || Fault::new(format_args!("\"{}\" is no format for this number", format.escape_ascii()));
    printf::fill(format, convert).ok_or_else(unfit)
}
