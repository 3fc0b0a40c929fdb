//! Which parts of a plan go to the cluster.

use std::fmt;
use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode, TreeNodeRecursion};
use datafusion::common::{JoinType, plan_err};
use datafusion::config::ConfigOptions;
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::datasource::physical_plan::FileScanConfig;
use datafusion::datasource::sink::DataSinkExec;
use datafusion::datasource::source::{DataSource, DataSourceExec};
use datafusion::error::Result;
use datafusion::execution::TaskContext;
use datafusion::physical_expr::window::{StandardWindowExpr, WindowExpr};
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_optimizer::optimizer::PhysicalOptimizer;
use datafusion::physical_plan::aggregates::AggregateExec;
use datafusion::physical_plan::analyze::AnalyzeExec;
use datafusion::physical_plan::joins::NestedLoopJoinExec;
use datafusion::physical_plan::replace_children_if_necessary;
use datafusion::physical_plan::scalar_subquery::ScalarSubqueryExec;
use datafusion::physical_plan::union::UnionExec;
use datafusion::physical_plan::windows::{BoundedWindowAggExec, WindowAggExec};
use evalql::Session;
use evalql::internals::{KeepNan, TextScan};

use crate::address::Address;
use crate::codec::{self, Plan};
use crate::gather::GatherExec;
use crate::remote::RemoteExec;
use crate::text::TextExec;

pub const NAME: &str = "ship_to_cluster";

/// Operators that give the right rows however Ballista shares their partitions out among tasks.
const DIVISIBLE: [&str; 18] = [
    "AggregateExec",
    "CoalescePartitionsExec",
    "CooperativeExec",
    "CrossJoinExec",
    "EmptyExec",
    "FilterExec",
    "GatherExec",
    "GlobalLimitExec",
    "LocalLimitExec",
    "PlaceholderRowExec",
    "ProjectionExec",
    "RepartitionExec",
    "SortExec",
    "SortExec(TopK)",
    "SortMergeJoinExec",
    "SortPreservingMergeExec",
    "TextExec",
    "UnnestExec",
];

/// Replaces each largest part that reads files and that the cluster can run with a [`RemoteExec`].
/// It must be the first rule, so that the others plan the remainder for one machine.
pub struct Ship {
    address: Address,
    /// The functions that the servers have.
    servers: Arc<TaskContext>,
}

impl Ship {
    pub fn to(address: Address) -> evalql::Result<Self> {
        let servers = Session::new()?.context().task_ctx();
        Ok(Self { address, servers })
    }

    fn ship(&self, plan: Plan, config: &ConfigOptions) -> Result<Plan> {
        if !reads_files(&plan) {
            return Ok(plan);
        }
        let mut reason = None;
        if !belongs_to_client(&plan) {
            let job = distribute(plan.clone(), config)?;
            reason = self.obstacle(&job)?;
            if reason.is_none() {
                return Ok(Arc::new(RemoteExec::new(job, self.address.clone())));
            }
        }
        let inputs = plan.children().into_iter();
        let inputs = inputs.map(|input| self.ship(input.clone(), config));
        let inputs = inputs.collect::<Result<_>>()?;
        match reason {
            Some(reason) if !plan.children().into_iter().all(is_reduced) => plan_err!(
                "the cluster cannot run {reason}, and the client will not fetch every row to do \
                 so. Aggregate or limit the rows first, or run the query without the cluster"
            ),
            _ => replace_children_if_necessary(plan, inputs),
        }
    }

    /// What keeps the cluster from running a job.
    fn obstacle(&self, job: &Plan) -> Result<Option<String>> {
        let mut found = None;
        job.apply(|step| {
            found = found.take().or_else(|| indivisible(step));
            Ok(TreeNodeRecursion::Continue)
        })?;
        Ok(found.or_else(|| {
            let error = evalql::Error::from(codec::rehearse(job, &self.servers).err()?);
            Some(format!("this query ({error})"))
        }))
    }
}

impl fmt::Debug for Ship {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Ship({})", self.address)
    }
}

impl PhysicalOptimizerRule for Ship {
    fn name(&self) -> &str {
        NAME
    }

    fn schema_check(&self) -> bool {
        true
    }

    fn optimize(&self, plan: Plan, config: &ConfigOptions) -> Result<Plan> {
        self.ship(plan, config)
    }
}

/// Plans the shuffles of a job.
fn distribute(plan: Plan, config: &ConfigOptions) -> Result<Plan> {
    let replace = |step: Plan| {
        let new: Plan = match source::<TextScan>(&step) {
            Some(scan) => Arc::new(TextExec::of(scan)?),
            None if GatherExec::suits(&step)? => Arc::new(GatherExec::of(&step)?),
            None => return Ok(Transformed::no(step)),
        };
        Ok(Transformed::yes(new))
    };
    let plan = plan.transform_up(replace).data()?;
    let mut rules = PhysicalOptimizer::new().rules;
    rules.push(Arc::new(KeepNan));
    rules
        .iter()
        .try_fold(plan, |plan, rule| rule.optimize(plan, config))
}

fn source<S: DataSource>(step: &Plan) -> Option<&S> {
    step.downcast_ref::<DataSourceExec>()?
        .data_source()
        .downcast_ref()
}

fn reads_files(plan: &Plan) -> bool {
    (plan.is::<DataSourceExec>() && source::<MemorySourceConfig>(plan).is_none())
        || plan.children().into_iter().any(reads_files)
}

fn belongs_to_client(step: &Plan) -> bool {
    step.is::<DataSinkExec>() || step.is::<ScalarSubqueryExec>() || step.is::<AnalyzeExec>()
}

/// Whether the rows of every file pass through an aggregate or a limit.
fn is_reduced(plan: &Plan) -> bool {
    let inputs = plan.children();
    !reads_files(plan)
        || plan.is::<AggregateExec>()
        || plan.fetch().is_some()
        || (!inputs.is_empty() && inputs.into_iter().all(is_reduced))
}

/// A step in the user's words, unless it is known to be right on a cluster.
fn indivisible(step: &Plan) -> Option<String> {
    if let Some(windows) = windows(step) {
        // An aggregate's FILTER would be lost on the way.
        let is_aggregate = |it: &Arc<dyn WindowExpr>| !it.as_any().is::<StandardWindowExpr>();
        return windows
            .iter()
            .any(is_aggregate)
            .then(|| "an aggregate with OVER".into());
    }
    if let Some(join) = step.downcast_ref::<NestedLoopJoinExec>() {
        // No task sees whether another has matched a row.
        let is_outer = *join.join_type() != JoinType::Inner;
        return is_outer.then(|| "an outer join or EXISTS with no equality".into());
    }
    if step.is::<UnionExec>() {
        // Ballista drops other branches, or waits for them for ever.
        let is_plain = step.children().into_iter().all(is_scan);
        return (!is_plain).then(|| "a UNION of anything but filtered tables".into());
    }
    let is_divisible = DIVISIBLE.contains(&step.name())
        || source::<FileScanConfig>(step).is_some()
        || source::<MemorySourceConfig>(step).is_some();
    (!is_divisible).then(|| match step.name() {
        // Other joins sort and merge. With this one, each task would repeat the unmatched rows.
        "HashJoinExec" => "NOT IN with a subquery (write NOT EXISTS)".into(),
        "LazyMemoryExec" => "range() as a table (write SELECT unnest(range(…)))".into(),
        "RecursiveQueryExec" | "WorkTableExec" => "WITH RECURSIVE".into(),
        "ScalarSubqueryExec" => "a subquery in this place".into(),
        name => format!("the operator {name}"),
    })
}

fn is_scan(plan: &Plan) -> bool {
    const ROW_BY_ROW: [&str; 4] = [
        "CooperativeExec",
        "FilterExec",
        "ProjectionExec",
        "TextExec",
    ];
    plan.is::<DataSourceExec>()
        || (ROW_BY_ROW.contains(&plan.name()) && plan.children().into_iter().all(is_scan))
}

fn windows(step: &Plan) -> Option<&[Arc<dyn WindowExpr>]> {
    match step.downcast_ref::<WindowAggExec>() {
        Some(step) => Some(step.window_expr()),
        None => Some(step.downcast_ref::<BoundedWindowAggExec>()?.window_expr()),
    }
}
