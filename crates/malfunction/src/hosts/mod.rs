//! The host functions that translated units call. All are leaf functions.

pub(crate) mod bigint;
mod console;
mod text;

use midspan::host::{Effects, Hosts, Unwind};

pub use console::Console;

/// The full name of one of our host functions, which keeps clear of other front-ends' names.
pub(crate) fn name(short: &str) -> String {
    format!("mlf.{short}")
}

/// Adds what Malfunction programs need to `hosts`, under names that start with `mlf.`.
pub fn register(hosts: &mut Hosts, console: &Console) {
    bigint::register(hosts);
    text::register(hosts);
    console.register(hosts);
    register_maths(hosts);
    hosts.leaf(name("exit"), Effects::Writes, |status: i64| {
        Err::<(), _>(Unwind::Exit(status as i32))
    });
}

/// `libm` gives the same bits on every platform.
fn register_maths(hosts: &mut Hosts) {
    macro_rules! from_libm {
        ($($function:ident)+) => {
            $(hosts.leaf(name(stringify!($function)), Effects::Pure, libm::$function);)+
        };
    }
    from_libm!(pow sqrt exp log log10 sin cos tan asin acos atan atan2 sinh cosh tanh floor ceil fabs);
    hosts.leaf(name("f64.rem"), Effects::Pure, libm::fmod);
}
