//! The bar that a long query shows on a terminal.
//!
//! It is one short line. A library's bar fills the row, so that the echo of Ctrl-C or of any other
//! key moves the cursor down and leaves the bar behind.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// A query that ends sooner shows nothing.
const PATIENCE: Duration = Duration::from_millis(500);
const WIDTH: usize = 20;

/// When the job began. There is one standard error, and whoever writes near it first erases the bar.
static START: Mutex<Option<Instant>> = Mutex::new(None);

/// The bar of one job. It goes when this is dropped.
pub struct Progress;

impl Progress {
    pub fn start() -> Self {
        *START.lock() = io::stderr().is_terminal().then(Instant::now);
        Self
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        stop();
    }
}

/// Redraws the bar. `share` is how much of the input has been read, where that is known.
pub fn tick(share: impl FnOnce() -> Option<f64>) {
    draw(|seconds| match share() {
        Some(share) => {
            let done = "━".repeat((share * WIDTH as f64) as usize);
            format!("{done:─<WIDTH$} {:.0}% read, {seconds:.1} s", 100.0 * share)
        }
        None => format!("running, {seconds:.1} s"),
    });
}

/// Removes the bar until the next [`tick`].
pub fn erase() {
    draw(|_| String::new());
}

/// Removes the bar for the rest of the job.
pub fn stop() {
    erase();
    *START.lock() = None;
}

fn draw(line: impl FnOnce(f64) -> String) {
    let elapsed = START.lock().map(|start| start.elapsed());
    if let Some(elapsed) = elapsed.filter(|elapsed| *elapsed > PATIENCE) {
        let line = format!("\r{}\x1b[K", line(elapsed.as_secs_f64()));
        // A terminal that has gone needs no bar.
        let _ = io::stderr().write_all(line.as_bytes());
    }
}
