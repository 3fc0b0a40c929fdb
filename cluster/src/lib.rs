//! evalql on an Apache Ballista cluster.
//!
//! The client plans each statement just as it would locally. `ship` then cuts out the parts that
//! read files, and each runs as a Ballista `job`. The servers are Ballista's own, with evalql's
//! functions and two more operators: `text` to scan CSV and `gather` to rank scores.

mod address;
mod codec;
#[doc(hidden)]
pub mod executor;
mod failure;
mod gather;
mod job;
mod remote;
#[doc(hidden)]
pub mod scheduler;
mod ship;
mod task;
mod text;

use std::sync::Arc;

use ballista_core::extension::SessionConfigHelperExt;
use datafusion::execution::SessionStateBuilder;
use evalql::Session;

#[doc(hidden)]
pub use address::{Address, Interface};

/// Makes a session run its later queries of files on the cluster at `df://host:port`.
///
/// An address that ends in `?partitions=N` splits each step into `N` parts instead of 16.
/// Nothing is sent until the first query.
///
/// ```no_run
/// # #[tokio::main] async fn main() -> evalql::Result<()> {
/// let session = evalql::Session::new()?;
/// evalql_cluster::connect(&session, "df://127.0.0.1:50050")?;
/// let table = session.sql("SELECT auc(score, y) FROM '/data/preds'").await?;
/// # Ok(()) }
/// ```
pub fn connect(session: &Session, address: &str) -> evalql::Result<()> {
    let address: Address = address.parse()?;
    let state = session.context().state();
    let config = (state.config().clone().ballista_restricted_configuration())
        .with_target_partitions(address.partitions)
        .with_create_default_catalog_and_schema(false)
        // A cast to text has the type that it has locally.
        .set_bool("datafusion.sql_parser.map_string_types_to_utf8view", true)
        // The client runs these first and sends their values, so they work inside a metric's call.
        .set_bool(
            "datafusion.optimizer.enable_physical_uncorrelated_scalar_subquery",
            true,
        );
    let mut rules = state.physical_optimizers().to_vec();
    rules.retain(|rule| rule.name() != ship::NAME);
    rules.insert(0, Arc::new(ship::Ship::to(address)?));
    let state = SessionStateBuilder::new_from_existing(state)
        .with_config(config)
        .with_physical_optimizer_rules(rules);
    *session.context().state_ref().write() = state.build();
    Ok(())
}
