//! The accumulator over one group: for a query without `GROUP BY`, and for frames that only grow.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use arrow::array::{Array, ArrayRef};
use datafusion::common::ScalarValue;
use datafusion::error::Result;
use datafusion::logical_expr::{Accumulator, EmitTo};

use super::accumulator::{self, Groups};
use super::spec::Recipe;
use crate::summary::Workspace;

tokio::task_local! {
    /// Raised when nobody waits for the current window any more.
    pub static CANCELLED: Arc<AtomicBool>;
}

pub struct Ungrouped {
    pub(super) groups: Box<dyn Groups>,
    zeros: Vec<usize>,
    /// Peers in a window ask for the same result, one after another.
    result: Option<ScalarValue>,
}

impl Ungrouped {
    pub fn new(recipe: &Recipe) -> Self {
        let cancelled = CANCELLED.try_with(Arc::clone).unwrap_or_default();
        let mut groups = accumulator::start(recipe, Arc::new(Workspace::private(cancelled)));
        groups.clear(0);
        Self {
            groups,
            zeros: Vec::new(),
            result: None,
        }
    }

    fn expect(&mut self, rows: usize) {
        self.result = None;
        self.zeros.resize(rows, 0);
    }
}

impl fmt::Debug for Ungrouped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ungrouped").finish_non_exhaustive()
    }
}

impl Accumulator for Ungrouped {
    fn update_batch(&mut self, arguments: &[ArrayRef]) -> Result<()> {
        self.expect(arguments[0].len());
        self.groups.update_batch(arguments, &self.zeros, None, 1)
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        self.expect(states[0].len());
        self.groups.merge_batch(states, &self.zeros, 1)
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        let result = match self.result.take() {
            Some(result) => result,
            None => ScalarValue::try_from_array(&self.groups.read(1)?, 0)?,
        };
        Ok(self.result.insert(result).clone())
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        let state = self.groups.state(EmitTo::All)?;
        self.groups.clear(0);
        Ok(vec![ScalarValue::try_from_array(&state[0], 0)?])
    }

    fn size(&self) -> usize {
        size_of::<Self>() + self.groups.size() + size_of_val(&self.zeros[..])
    }
}
