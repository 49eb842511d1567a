//! The mathematical functions on floats. OCaml calls the C library's, so these do too, and agree
//! with OCaml to the last bit.

use std::ffi::CStr;
use std::sync::LazyLock;

/// A function of one float.
pub type Unary = fn(f64) -> f64;
/// A function of two floats.
pub type Binary = fn(f64, f64) -> f64;

/// Rust lacks this function, or links one of its own under the C library's name. So it is looked
/// up when it is first called.
macro_rules! looked_up {
    ($name:literal or $fallback:path) => {
        |x| {
            static FOUND: LazyLock<Option<CFunction>> = LazyLock::new(|| look_up($name));
            FOUND.map_or_else(|| $fallback(x), |function| function(x))
        }
    };
}

/// The functions of one float, by their names in C.
pub const UNARY: &[(&str, Unary)] = &[
    ("acos", f64::acos),
    ("acosh", looked_up!(c"acosh" or libm::acosh)),
    ("asin", f64::asin),
    ("asinh", looked_up!(c"asinh" or libm::asinh)),
    ("atan", f64::atan),
    ("atanh", looked_up!(c"atanh" or libm::atanh)),
    ("cbrt", looked_up!(c"cbrt" or libm::cbrt)),
    ("ceil", f64::ceil),
    ("cos", f64::cos),
    ("cosh", f64::cosh),
    ("erf", looked_up!(c"erf" or libm::erf)),
    ("erfc", looked_up!(c"erfc" or libm::erfc)),
    ("exp", f64::exp),
    ("exp2", f64::exp2),
    ("expm1", f64::exp_m1),
    ("floor", f64::floor),
    ("log", f64::ln),
    ("log10", f64::log10),
    ("log1p", f64::ln_1p),
    ("log2", f64::log2),
    ("round", f64::round),
    ("sin", f64::sin),
    ("sinh", f64::sinh),
    ("tan", f64::tan),
    ("tanh", f64::tanh),
    ("trunc", f64::trunc),
];

/// The functions of two floats, by their names in C.
pub const BINARY: &[(&str, Binary)] = &[
    ("atan2", f64::atan2),
    ("copysign", f64::copysign),
    ("fmod", std::ops::Rem::rem),
    ("hypot", f64::hypot),
    ("nextafter", libm::nextafter),
    ("pow", f64::powf),
];

pub use libm::{frexp, modf};

/// `number` times two to the `exponent`.
pub fn ldexp(number: f64, exponent: i64) -> f64 {
    libm::ldexp(number, exponent.clamp(i32::MIN.into(), i32::MAX.into()) as i32)
}

type CFunction = extern "C" fn(f64) -> f64;

/// The function `double name(double)` of `math.h`. A statically linked program finds none.
#[cfg(unix)]
#[allow(unsafe_code)]
fn look_up(name: &CStr) -> Option<CFunction> {
    // SAFETY: C reserves each of our names for a function of this type that takes any float, and
    // the library that has it is never unloaded. A null address is `None`.
    unsafe {
        let address = libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr());
        std::mem::transmute::<*mut libc::c_void, Option<CFunction>>(address)
    }
}

#[cfg(not(unix))]
fn look_up(_: &CStr) -> Option<CFunction> {
    None
}
