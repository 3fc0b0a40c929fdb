//! Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;
use std::{process, thread};

use super::failure::{Failure, Outcome};

static PRESSED: AtomicBool = AtomicBool::new(false);
static AT_PROMPT: AtomicBool = AtomicBool::new(false);

/// How long a script has to remove its temporary files. It needs all of it only when it is stuck
/// on a pipe.
const GRACE: Duration = Duration::from_secs(1);

/// Makes Ctrl-C fail the next [`check`].
pub fn listen() {
    // This fails only where an earlier run in the same process has set the same handler.
    let _ = ctrlc::set_handler(|| {
        PRESSED.store(true, Relaxed);
        if !AT_PROMPT.load(Relaxed) {
            thread::sleep(GRACE);
            process::exit(Failure::Interrupted.status().into());
        }
    });
}

/// Forgets a past Ctrl-C, and keeps later ones from ending the process.
pub fn resume() {
    AT_PROMPT.store(true, Relaxed);
    PRESSED.store(false, Relaxed);
}

pub fn check() -> Outcome {
    if PRESSED.load(Relaxed) {
        return Err(Failure::Interrupted);
    }
    Ok(())
}
