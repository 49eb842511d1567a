//! The host functions that translated units call. All are leaf functions.

pub(crate) mod bigint;
mod console;
mod text;

use midspan::host::{Effects, Hosts, IsForced, Unwind};
use midspan_numerics::maths;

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
    hosts.leaf(name("is_forced"), Effects::Reads, |IsForced(is_forced)| is_forced);
    hosts.leaf(name("exit"), Effects::Writes, |status: i64| {
        Err::<(), _>(Unwind::Exit(status as i32))
    });
}

fn register_maths(hosts: &mut Hosts) {
    let primitives: [(_, maths::Unary); 2] = [("sqrt", f64::sqrt), ("fabs", f64::abs)];
    for &(short, function) in maths::UNARY.iter().chain(&primitives) {
        hosts.leaf(name(short), Effects::Pure, function);
    }
    for &(short, function) in maths::BINARY {
        let short = if short == "fmod" { "f64.rem" } else { short };
        hosts.leaf(name(short), Effects::Pure, function);
    }
}
