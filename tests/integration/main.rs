//! Every integration test, in one binary, since each binary links the whole engine.

#[cfg(feature = "cli")]
mod cli;
mod files;
mod metrics;
#[cfg(feature = "cli")]
mod store;
