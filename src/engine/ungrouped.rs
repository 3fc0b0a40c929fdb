//! The accumulator over one group: for a query without `GROUP BY`, and for window frames.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use arrow::array::{Array, ArrayRef};
use datafusion::common::ScalarValue;
use datafusion::error::Result;
use datafusion::logical_expr::{Accumulator, EmitTo};

use super::accumulator::{self, Groups};
use super::spec::Recipe;
use crate::summary::{Error, Workspace};

tokio::task_local! {
    /// Raised when nobody waits for the current window any more.
    pub static CANCELLED: Arc<AtomicBool>;
}

pub struct Ungrouped {
    groups: Box<dyn Groups>,
    zeros: Vec<usize>,
    /// Peers in a window ask for the same result, one after another.
    result: Option<ScalarValue>,
}

impl Ungrouped {
    pub fn new(recipe: &Recipe) -> Self {
        let cancelled = CANCELLED.try_with(Arc::clone).unwrap_or_default();
        let groups = accumulator::start(recipe, Arc::new(Workspace::private(cancelled)));
        Self {
            groups,
            zeros: Vec::new(),
            result: None,
        }
    }

    /// Takes the summary out, as an array of one state.
    fn take_state(&mut self) -> Result<ArrayRef> {
        self.merge_batch(&[arrow::array::new_empty_array(
            &arrow::datatypes::DataType::LargeBinary,
        )])?;
        Ok(self.groups.state(EmitTo::All)?.remove(0))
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
        Ok(vec![ScalarValue::try_from_array(&self.take_state()?, 0)?])
    }

    fn size(&self) -> usize {
        size_of::<Self>() + self.groups.size() + size_of_val(&self.zeros[..])
    }
}

/// A frame that rows also leave. Subtracting them would leave crumbs of fractional weights, so
/// this is the two-stack queue, which only ever merges.
#[derive(Debug)]
pub struct Sliding {
    /// For each of the oldest rows, the state of it and of the rest of them.
    leaving: VecDeque<ArrayRef>,
    /// The state of each later row, and of them all.
    arrived: Vec<ArrayRef>,
    all_arrived: Option<ArrayRef>,
    scratch: Ungrouped,
}

impl Sliding {
    pub fn new(recipe: &Recipe) -> Result<Self> {
        if recipe.spec.summary.holds_rows() {
            let message = "cannot drop rows from a sliding frame; start the frame at UNBOUNDED \
                           PRECEDING, or GROUP BY a bucket such as the day";
            return Err(recipe.spec.blame(Error::Invalid(message.into())));
        }
        let (leaving, arrived, all_arrived) = Default::default();
        Ok(Self {
            leaving,
            arrived,
            all_arrived,
            scratch: Ungrouped::new(recipe),
        })
    }
}

impl Ungrouped {
    fn merge_all<'a>(&mut self, states: impl IntoIterator<Item = &'a ArrayRef>) -> Result<()> {
        states
            .into_iter()
            .try_for_each(|state| self.merge_batch(std::slice::from_ref(state)))
    }
}

impl Accumulator for Sliding {
    fn update_batch(&mut self, arguments: &[ArrayRef]) -> Result<()> {
        let rows: Vec<usize> = (0..arguments[0].len()).collect();
        self.scratch
            .groups
            .update_batch(arguments, &rows, None, rows.len())?;
        let states = self.scratch.groups.state(EmitTo::All)?.remove(0);
        self.arrived
            .extend(rows.iter().map(|&row| states.slice(row, 1)));
        self.scratch
            .merge_all(self.all_arrived.iter().chain([&states]))?;
        self.all_arrived = Some(self.scratch.take_state()?);
        Ok(())
    }

    fn retract_batch(&mut self, arguments: &[ArrayRef]) -> Result<()> {
        for _ in 0..arguments[0].len() {
            if self.leaving.is_empty() {
                self.all_arrived = None;
                while let Some(state) = self.arrived.pop() {
                    self.scratch
                        .merge_all(self.leaving.front().into_iter().chain([&state]))?;
                    self.leaving.push_front(self.scratch.take_state()?);
                }
            }
            self.leaving.pop_front();
        }
        Ok(())
    }

    fn supports_retract_batch(&self) -> bool {
        true
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        self.scratch
            .merge_all(self.leaving.front().into_iter().chain(&self.all_arrived))?;
        let result = self.scratch.groups.read(1)?;
        self.scratch.take_state()?;
        ScalarValue::try_from_array(&result, 0)
    }

    fn size(&self) -> usize {
        let state = self
            .all_arrived
            .as_ref()
            .map_or(0, |state| state.get_array_memory_size());
        self.scratch.size() + state * (self.leaving.len() + self.arrived.len())
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        datafusion::common::internal_err!("a window frame has no partial state")
    }

    fn merge_batch(&mut self, _: &[ArrayRef]) -> Result<()> {
        self.state().map(drop)
    }
}
