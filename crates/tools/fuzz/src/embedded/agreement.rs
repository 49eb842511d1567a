//! Checks that every engine agrees with the reference evaluator: at `-O0`, at `-O2`, and with both
//! levels mixed in one runtime.

use midspan::{Level, Target};

use super::Failure;
use super::script::Session;
use crate::behaviour::Engine;

pub(super) fn judge(session: &Session<'_>, target: Target) -> Result<(), Failure> {
    let (plain, optimised) =
        (session.compile(Level::O0, target)?, session.compile(Level::O2, target)?);
    let mut mixes = vec![("O0", vec![&*plain]), ("O2", vec![&*optimised])];
    if plain.len() > 1 {
        mixes.push(("O2 and O0 by turns", vec![&*optimised, &*plain]));
    }
    for &engine in Engine::all_for(target) {
        for (levels, turns) in &mixes {
            for stress in [false, true] {
                session.run((levels, turns), engine, stress)?;
            }
        }
    }
    Ok(())
}
