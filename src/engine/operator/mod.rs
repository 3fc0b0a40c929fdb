//! An aggregate operator that stays within the memory limit, for one huge group or for millions.
//!
//! The stock one cannot split a group, hands accumulators no memory pool, and gives every group
//! a place in one table that outgrows the cache. This one drives the same accumulators. Each
//! input fills a [`table`] while groups are few, and deals its rows into [`buckets`] by key once
//! they are many. Buckets are then finished one by one, in parallel.

mod aggregation;
mod buckets;
mod compact;
mod evaluate;
mod exec;
mod intake;
mod keys;
mod rules;
mod scan;
mod stock;
mod table;
mod threads;
mod windows;

pub use rules::{Mend, UseMetricsExec};
