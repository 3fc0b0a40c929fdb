//! A window frame that rows also leave. Subtracting them would leave crumbs of fractional weights,
//! so this is the two-stack queue, which only ever adds.

use std::collections::VecDeque;

use arrow::array::ArrayRef;
use datafusion::common::{ScalarValue, internal_err};
use datafusion::error::Result;
use datafusion::logical_expr::Accumulator;

use super::spec::Recipe;
use super::ungrouped::Ungrouped;
use crate::summary::Error;

/// The groups that hold the whole frame, and all the rows that have arrived.
const FRAME: usize = 0;
const ARRIVED: usize = 1;

/// Each row of the frame has a group of the accumulator.
#[derive(Debug)]
pub struct Sliding {
    inner: Ungrouped,
    /// The oldest rows. Each group also holds the later ones among them.
    leaving: VecDeque<usize>,
    /// The other rows, each alone in its group.
    arrived: Vec<usize>,
    free: Vec<usize>,
    count: usize,
}

impl Sliding {
    pub fn new(recipe: &Recipe) -> Result<Self> {
        if recipe.spec.summary.holds_rows() {
            let message = "cannot drop rows from a sliding frame; start the frame at UNBOUNDED \
                           PRECEDING, or GROUP BY a bucket such as the day";
            return Err(recipe.spec.blame(Error::Invalid(message.into())));
        }
        let (mut inner, count) = (Ungrouped::new(recipe), ARRIVED + 1);
        inner.groups.clear(ARRIVED);
        let (leaving, arrived, free) = Default::default();
        Ok(Self {
            inner,
            leaving,
            arrived,
            free,
            count,
        })
    }
}

impl Accumulator for Sliding {
    fn update_batch(&mut self, arguments: &[ArrayRef]) -> Result<()> {
        let (groups, before) = (&mut self.inner.groups, self.arrived.len());
        for _ in 0..arguments[0].len() {
            self.arrived.push(self.free.pop().unwrap_or(self.count));
            self.count = self.count.max(self.arrived[self.arrived.len() - 1] + 1);
        }
        let new = &self.arrived[before..];
        groups.update_batch(arguments, new, None, self.count)?;
        new.iter()
            .try_for_each(|&row| groups.add_group(row, ARRIVED))
    }

    fn retract_batch(&mut self, arguments: &[ArrayRef]) -> Result<()> {
        let groups = &mut self.inner.groups;
        for _ in 0..arguments[0].len() {
            if self.leaving.is_empty() {
                groups.clear(ARRIVED);
                while let Some(row) = self.arrived.pop() {
                    if let Some(&later) = self.leaving.front() {
                        groups.add_group(later, row)?;
                    }
                    self.leaving.push_front(row);
                }
            }
            self.free
                .extend(self.leaving.pop_front().inspect(|&row| groups.clear(row)));
        }
        Ok(())
    }

    fn supports_retract_batch(&self) -> bool {
        true
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        let groups = &mut self.inner.groups;
        groups.clear(FRAME);
        for &part in self.leaving.front().into_iter().chain([&ARRIVED]) {
            groups.add_group(part, FRAME)?;
        }
        ScalarValue::try_from_array(&groups.read(1)?, FRAME)
    }

    fn size(&self) -> usize {
        self.inner.size() + self.count * size_of::<usize>()
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        internal_err!("a window frame has no partial state")
    }

    fn merge_batch(&mut self, _: &[ArrayRef]) -> Result<()> {
        self.state().map(drop)
    }
}
