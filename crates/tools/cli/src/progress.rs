//! A line on the terminal that says what a slow command is doing.

use std::fmt::Display;
use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

/// A command that ends sooner shows nothing.
const PATIENCE: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(100);

/// When the command started, if standard error is a terminal.
#[derive(Clone, Copy)]
pub(crate) struct Progress(Option<Instant>);

impl Progress {
    pub(crate) fn start() -> Self {
        Self(io::stderr().is_terminal().then(Instant::now))
    }

    /// Shows `activity` while `work` runs, which must write nothing to the terminal itself.
    pub(crate) fn during<T>(self, activity: impl Display, work: impl FnOnce() -> T) -> T {
        let Some(start) = self.0 else { return work() };
        let (activity, (working, ended)) = (activity.to_string(), mpsc::channel());
        thread::scope(|scope| {
            scope.spawn(move || spin(start, activity, &ended));
            let _working = working;
            work()
        })
    }
}

fn spin(start: Instant, activity: String, ended: &Receiver<()>) {
    if ended.recv_timeout(PATIENCE.saturating_sub(start.elapsed()).max(TICK))
        != Err(RecvTimeoutError::Timeout)
    {
        return;
    }
    let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}");
    let line = ProgressBar::new_spinner()
        .with_style(style.expect("the template is well formed"))
        .with_elapsed(start.elapsed())
        .with_message(activity.replace(char::is_control, " "));
    line.enable_steady_tick(TICK);
    let _ = ended.recv();
    line.finish_and_clear();
}
