//! Checks that optimised code keeps no ballast alive that unoptimised code has freed.
//!
//! A ballast is a Rust object, which the optimiser can neither copy nor share. So both levels
//! create the same ballasts in the same order, and the comparison needs no tolerance for boxes and
//! small blocks.

use midspan::{Level, Target};

use super::Failure;
use super::hosts::Census;
use super::script::Session;
use crate::behaviour::Engine;

pub(super) fn judge(session: &Session<'_>, target: Target) -> Result<(), Failure> {
    let (plain, optimised) =
        (session.compile(Level::O0, target)?, session.compile(Level::O2, target)?);
    Engine::all_for(target).iter().try_for_each(|&engine| {
        let plain = session.run(("O0", &[&plain]), engine, false)?;
        let optimised = session.run(("O2", &[&optimised]), engine, false)?;
        first_leak(&plain, &optimised)
            .map_or(Ok(()), |leak| Err(Failure::new(format!("{engine:?}"), leak)))
    })
}

pub(super) fn first_leak(plain: &[Census], optimised: &[Census]) -> Option<String> {
    plain.iter().zip(optimised).find_map(|(plain, optimised)| {
        let ballast = optimised.alive.difference(&plain.alive).next()?;
        Some(format!("{ballast} is alive {} at O2, and not at O0", optimised.place))
    })
}
