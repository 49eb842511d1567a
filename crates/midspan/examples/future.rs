//! Drives a script from a Rust `Future`.
//!
//! ```sh
//! cargo run -p midspan --example future
//! ```
//!
//! The script asks for numbers by performing an effect, and the future awaits each answer. When the
//! script has used up its fuel, the future lets the executor run other tasks.

use std::cell::Cell;
use std::future::poll_fn;
use std::pin::pin;
use std::task::{Context, Poll, Waker};

use midspan::host::{Handle, Hosts, Progress, Root, Unwind};
use midspan::{Compiler, Limits, Options, Runtime, Sources, lambda};

/// Adds up the ints from 1 to each of three numbers that it asks for.
const SCRIPT: &str = "(unit main
  (fn (unused)
    (let ((:mut sum 0))
      (for question 1 to 3
        (for i 1 to (perform question) (set sum (int.add sum i))))
      sum)))";

/// How many steps the script may take before other tasks get a turn.
const SLICE: u64 = 1000;

/// A [`Progress`] that can be held across an `await`.
enum Stop {
    Returned(i64),
    Asked(i64, Root),
    Paused(Root),
}

impl Stop {
    fn of(cx: &mut midspan::host::Context<'_>, progress: Progress<'_>) -> Result<Self, Unwind> {
        Ok(match progress {
            Progress::Returned(result) => Self::Returned(cx.int(result)?),
            Progress::Performed { effect, continuation } => {
                Self::Asked(cx.int(effect)?, cx.root(continuation)?)
            }
            Progress::Paused(continuation) => Self::Paused(cx.root(continuation)?),
            _ => unreachable!("this script does nothing else"),
        })
    }
}

/// Runs the function that `main` exports, and has `ask` answer its effects.
async fn drive(runtime: &mut Runtime, ask: impl AsyncFn(i64) -> i64) -> Result<i64, Unwind> {
    let mut limits = Limits::default();
    limits.fuel = Some(SLICE);
    runtime.set_limits(limits);
    let mut stop = runtime.enter(|cx| {
        let progress = cx.start(cx.export("main")?)?;
        Stop::of(cx, progress)
    })?;
    loop {
        let (answer, continuation) = match stop {
            Stop::Returned(result) => return Ok(result),
            Stop::Asked(question, continuation) => (ask(question).await, continuation),
            Stop::Paused(continuation) => {
                yield_now().await;
                runtime.set_limits(limits);
                (0, continuation)
            }
        };
        stop = runtime.enter(|cx| {
            let progress = cx.resume(cx.load(&continuation)?, Handle::int(answer))?;
            Stop::of(cx, progress)
        })?;
    }
}

async fn yield_now() {
    let has_yielded = Cell::new(false);
    poll_fn(|task| {
        if has_yielded.replace(true) {
            return Poll::Ready(());
        }
        task.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

/// Stands for an executor such as Tokio's. Gives the output, and how often the future was pending.
fn block_on<T>(future: impl Future<Output = T>) -> (T, usize) {
    let (mut future, mut turns) = (pin!(future), 0);
    loop {
        match future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(output) => return (output, turns),
            Poll::Pending => turns += 1,
        }
    }
}

fn run() -> Result<(i64, usize), Box<dyn std::error::Error>> {
    let mut sources = Sources::new();
    let file = sources.add("script.lam", SCRIPT);
    let mut compiler = Compiler::new(Options::new().metered(true));
    compiler.add(&lambda::parse(&sources, file)?)?;
    let mut runtime = Runtime::new(Hosts::new());
    runtime.run(&compiler.compile()?)?;

    let ask = async |question| {
        yield_now().await;
        question * 1000
    };
    let (sum, turns) = block_on(drive(&mut runtime, ask));
    Ok((sum?, turns))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (sum, turns) = run()?;
    println!("the script gave {sum}, and let other tasks run {turns} times");
    Ok(())
}

#[test]
fn the_script_waits_for_three_answers_and_is_paused_five_times() {
    assert_eq!(run().unwrap(), (500_500 + 2_001_000 + 4_501_500, 3 + 5));
}
