//! A scheduler and executors as real processes on loopback.

mod answers;
mod failures;
mod harness;
mod large;
