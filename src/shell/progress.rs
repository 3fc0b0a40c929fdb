//! The bar that a long query shows on a terminal.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;

/// A query that ends sooner shows nothing.
const PATIENCE: Duration = Duration::from_millis(500);
const STEPS: u64 = 1000;

enum State {
    Off,
    Waiting(Instant),
    Shown(ProgressBar),
}

/// There is one standard error, and whoever writes near it must first move the bar away.
static STATE: Mutex<State> = Mutex::new(State::Off);

/// The bar of one job. It goes when this is dropped.
pub struct Progress;

impl Progress {
    pub fn start() -> Self {
        if io::stderr().is_terminal() {
            *STATE.lock() = State::Waiting(Instant::now());
        }
        Self
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        clear();
    }
}

/// Redraws the bar. `share` is how much of the input has been read, where that is known.
pub fn tick(share: impl FnOnce() -> Option<f64>) {
    let mut state = STATE.lock();
    if let State::Waiting(start) = *state
        && start.elapsed() > PATIENCE
    {
        *state = State::Shown(ProgressBar::new(STEPS).with_elapsed(start.elapsed()));
    }
    if let State::Shown(bar) = &*state {
        let share = share();
        let template = match share {
            Some(_) => "{spinner} {bar:40} {percent:>3}% read  {elapsed}",
            None => "{spinner} running  {elapsed}",
        };
        let style = ProgressStyle::with_template(template).expect("the templates are valid");
        bar.set_style(style.progress_chars("━╸─"));
        bar.update(|state| state.set_pos((share.unwrap_or(0.0) * STEPS as f64) as u64));
    }
}

/// Removes the bar for the rest of the job.
pub fn clear() {
    if let State::Shown(bar) = std::mem::replace(&mut *STATE.lock(), State::Off) {
        bar.finish_and_clear();
    }
}

/// Runs `write` with the bar out of its way.
pub fn aside<T>(write: impl FnOnce() -> T) -> T {
    match &*STATE.lock() {
        State::Shown(bar) => bar.suspend(write),
        _ => write(),
    }
}
