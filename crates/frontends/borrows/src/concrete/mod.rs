//! Runs a program.

use midspan_host::Output;

use crate::Stop;
use crate::settings::Settings;

pub(crate) fn run(_settings: &Settings, _output: &Output) -> Result<(), Stop> {
    todo!()
}
