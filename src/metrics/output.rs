//! The results of one call for a run of groups, as flat numbers.

use crate::summary::{Lease, Result, Workspace};

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Single(ColumnKind),
    Record(&'static [Column]),
    Rows(&'static [Column]),
}

impl Shape {
    /// The fields of a record or of each row.
    pub fn columns(self) -> &'static [Column] {
        match self {
            Self::Single(_) => &[],
            Self::Record(columns) | Self::Rows(columns) => columns,
        }
    }

    pub fn width(self) -> usize {
        self.columns().len().max(1)
    }
}

#[derive(Debug)]
pub struct Column(pub &'static str, pub ColumnKind);

#[derive(Clone, Copy, Debug)]
pub enum ColumnKind {
    Real,
    /// Whole unless rows are weighted.
    Count,
    /// The id of a class's label.
    Class,
    /// The id of a group's label.
    Group,
}

pub struct Output<'a> {
    pub shape: Shape,
    /// Row after row, with NaN for NULL.
    pub cells: Vec<f64>,
    /// For rows, how many each group has.
    pub lengths: Vec<usize>,
    pub workspace: &'a Workspace,
    group_start: usize,
    lease: Option<Lease>,
}

impl<'a> Output<'a> {
    pub fn new(shape: Shape, workspace: &'a Workspace) -> Self {
        let (cells, lengths, group_start, lease) = Default::default();
        Self {
            shape,
            cells,
            lengths,
            workspace,
            group_start,
            lease,
        }
    }

    #[inline]
    pub fn push(&mut self, cells: impl IntoIterator<Item = f64>) {
        self.cells.extend(cells);
    }

    /// Refuses a curve of more points than the memory limit allows.
    pub fn make_room(&mut self, points: usize) -> Result<()> {
        // A result exists as points, as cells and as Arrow arrays.
        let bytes = 3 * size_of::<f64>() * (self.cells.len() + points * self.shape.width());
        let remedy = "Thin it with max_points => 1000";
        self.lease = None;
        self.lease = self.workspace.require(bytes, "the whole curve", remedy)?;
        Ok(())
    }

    /// Takes back what was pushed for this group.
    pub fn discard_group(&mut self) {
        self.cells.truncate(self.group_start);
    }

    /// Ends a group, whose result is NULL if nothing was pushed for it.
    #[inline]
    pub fn end_group(&mut self) {
        let width = self.shape.width();
        match self.shape {
            Shape::Rows(_) => self
                .lengths
                .push((self.cells.len() - self.group_start) / width),
            _ => self.cells.resize(self.group_start + width, f64::NAN),
        }
        self.group_start = self.cells.len();
    }
}
