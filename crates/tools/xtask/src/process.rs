//! Running other programs, with their output kept and their time taken.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use wait_timeout::ChildExt;
use wait4::Wait4;

/// What a program left behind.
pub(crate) struct Finished {
    pub(crate) status: ExitStatus,
    pub(crate) stdout: Vec<u8>,
    pub(crate) stderr: Vec<u8>,
    /// Wall time from start to exit.
    pub(crate) seconds: f64,
    /// The most resident memory, for a run with no time limit.
    pub(crate) peak_bytes: Option<u64>,
    /// Its time on all processors, with its children's, likewise.
    pub(crate) processor_seconds: Option<f64>,
}

impl Finished {
    /// Fails, quoting the end of standard error, unless the program exited with status 0.
    pub(crate) fn succeeded(self) -> Result<Self> {
        const QUOTED_LINES: usize = 12;
        let stderr = String::from_utf8_lossy(&self.stderr);
        let lines: Vec<&str> = stderr.lines().collect();
        let tail = &lines[lines.len().saturating_sub(QUOTED_LINES)..];
        ensure!(self.status.success(), "{}\n{}", self.status, tail.join("\n"));
        Ok(self)
    }
}

/// Runs `command` with no input, and kills it once `limit` has passed.
pub(crate) fn run_within(command: &mut Command, limit: Option<Duration>) -> Result<Finished> {
    run_on(Stdio::null(), command, limit)
}

/// Likewise, with `input` as its standard input.
pub(crate) fn run_on(
    input: Stdio,
    command: &mut Command,
    limit: Option<Duration>,
) -> Result<Finished> {
    // Unlike pipes, files never fill up while we wait.
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(input).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let start = Instant::now();
    let mut child = command
        .spawn()
        .with_context(|| format!("cannot start `{}`", command.get_program().display()))?;
    let (status, usage) = match limit {
        None => child.wait4().map(|ended| (ended.status, Some(ended.rusage)))?,
        Some(limit) => match child.wait_timeout(limit)? {
            Some(status) => (status, None),
            None => {
                child.kill()?;
                child.wait()?;
                bail!("still running after {} s", limit.as_secs());
            }
        },
    };
    let seconds = start.elapsed().as_secs_f64();
    Ok(Finished {
        status,
        stdout: contents(stdout)?,
        stderr: contents(stderr)?,
        seconds,
        peak_bytes: usage.as_ref().map(|usage| usage.maxrss),
        processor_seconds: usage.map(|usage| (usage.utime + usage.stime).as_secs_f64()),
    })
}

/// Runs `command` to its end, which must be a success.
pub(crate) fn run(command: &mut Command) -> Result<Finished> {
    run_within(command, None)?.succeeded().with_context(|| format!("{command:?} failed"))
}

/// Builds the binary of `package` for release, and gives its path.
pub(crate) fn build(package: &str) -> Result<PathBuf> {
    build_with(package, &[])
}

/// Likewise, with more `flags` for cargo.
pub(crate) fn build_with(package: &str, flags: &[&str]) -> Result<PathBuf> {
    let output = Command::new(env!("CARGO"))
        .args(["build", "--release", "--package", package])
        .args(flags)
        .arg("--message-format=json-render-diagnostics")
        .current_dir(crate::repository())
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(output.status.success(), "cannot build `{package}`");
    serde_json::Deserializer::from_slice(&output.stdout)
        .into_iter::<Value>()
        .filter_map(|message| Some(PathBuf::from(message.ok()?["executable"].as_str()?)))
        .find(|path| !path.ends_with("midspan-runtime"))
        .context("cargo named no executable")
}

fn contents(mut file: File) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_failure_quotes_standard_error() {
        let error = run(Command::new("sh").args(["-c", "echo $((6 * 7)) >&2; exit 3"])).err();
        assert!(format!("{:#}", error.unwrap()).ends_with("exit status: 3\n42"));
    }

    #[test]
    fn a_slow_program_is_stopped() {
        let error = run_within(Command::new("sleep").arg("600"), Some(Duration::ZERO)).err();
        assert_eq!(error.unwrap().to_string(), "still running after 0 s");
    }
}
