//! What formulas see of predicted labels, whichever summary counted them.

use std::ops::Add;

use super::{Cell, Classes, Label, LabelId, Labels, MARGIN, Total};

/// One class against the rest.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outcomes {
    pub tp: f64,
    pub fp: f64,
    pub fn_: f64,
    pub tn: f64,
}

impl Outcomes {
    /// The outcomes of one cell of a binary problem.
    pub fn of(cell: Cell, weight: f64) -> Self {
        let weight_if = |pred, truth| {
            let here = (cell.pred == Labels::ONE, cell.truth == Labels::ONE);
            if here == (pred, truth) { weight } else { 0.0 }
        };
        Self {
            tp: weight_if(true, true),
            fp: weight_if(true, false),
            fn_: weight_if(false, true),
            tn: weight_if(false, false),
        }
    }

    pub fn support(&self) -> f64 {
        self.tp + self.fn_
    }

    pub fn predicted(&self) -> f64 {
        self.tp + self.fp
    }

    pub fn total(&self) -> f64 {
        self.tp + self.fp + self.fn_ + self.tn
    }
}

impl Add for Outcomes {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            tp: self.tp + other.tp,
            fp: self.fp + other.fp,
            fn_: self.fn_ + other.fn_,
            tn: self.tn + other.tn,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Class {
    pub id: LabelId,
    /// The label as a number; NaN if it is text.
    pub number: f64,
    pub outcomes: Outcomes,
}

/// A confusion matrix. One is refilled for group after group, to spare allocations.
#[derive(Clone, Debug, Default)]
pub struct Confusion {
    /// The classes of either column, sorted by label.
    classes: Vec<Class>,
    /// Cells whose ids are positions in `classes`, sorted by truth, then by prediction.
    /// Empty when filled from [`Classes`].
    cells: Vec<(Cell, f64)>,
    margins: Vec<[Total; 3]>,
    positions: Vec<u32>,
    total: f64,
}

impl Confusion {
    pub fn total(&self) -> f64 {
        self.total
    }

    /// The classes that occur in either column, sorted by label.
    pub fn classes(&self) -> impl Iterator<Item = &Class> + Clone {
        let classes = self.classes.iter();
        classes.filter(|c| c.outcomes.support() + c.outcomes.fp > 0.0)
    }

    /// The outcomes for the positive class of a binary problem.
    pub fn positive(&self) -> Outcomes {
        let absent = Outcomes {
            tn: self.total,
            ..Outcomes::default()
        };
        let class = self.classes.iter().find(|class| class.id == Labels::ONE);
        class.map_or(absent, |class| class.outcomes)
    }

    /// Each cell's predicted class, true class and weight, sorted by truth, then by prediction.
    pub fn cells(&self) -> impl Iterator<Item = (&Class, &Class, f64)> {
        let class = |position: u32| &self.classes[position as usize];
        let cells = self.cells.iter();
        cells.map(move |(cell, weight)| (class(cell.pred), class(cell.truth), *weight))
    }

    pub fn fill_from_classes(&mut self, classes: &Classes, labels: &Labels) {
        self.cells.clear();
        self.start(classes.iter().map(|(id, _)| id), labels);
        for (id, totals) in classes.iter() {
            let margins = &mut self.margins[self.positions[id as usize] as usize];
            margins.iter_mut().zip(totals).for_each(|(m, t)| *m += t);
        }
        self.finish();
    }

    pub fn fill_from_cells(&mut self, cells: impl Iterator<Item = (Cell, f64)>, labels: &Labels) {
        let mut sorted = std::mem::take(&mut self.cells);
        sorted.clear();
        sorted.extend(cells);
        self.start(sorted.iter().flat_map(|(c, _)| [c.pred, c.truth]), labels);
        for (cell, _) in &mut sorted {
            cell.pred = self.positions[cell.pred as usize];
            cell.truth = self.positions[cell.truth as usize];
        }
        sorted.sort_unstable_by_key(|(cell, _)| u64::from(cell.truth) << 32 | u64::from(cell.pred));
        self.cells = sorted;
        self.reweigh(|weight| weight);
    }

    /// Replaces each cell's weight, in order, as a resample does.
    pub fn reweigh(&mut self, mut new_weight: impl FnMut(f64) -> f64) {
        self.margins.fill(Default::default());
        for (cell, weight) in &mut self.cells {
            *weight = new_weight(*weight);
            let hit = cell.pred == cell.truth;
            self.margins[cell.truth as usize][usize::from(hit)] += *weight;
            if !hit {
                self.margins[cell.pred as usize][2] += *weight;
            }
        }
        self.finish();
    }

    /// Lists and sorts the classes among `ids`.
    fn start(&mut self, ids: impl Iterator<Item = LabelId>, labels: &Labels) {
        const ABSENT: u32 = u32::MAX;
        for class in self.classes.drain(..) {
            self.positions[class.id as usize] = ABSENT;
        }
        self.positions.resize(labels.all().len(), ABSENT);
        for id in ids {
            if std::mem::replace(&mut self.positions[id as usize], 0) == ABSENT {
                let number = match labels.get(id) {
                    Label::Number(number) => *number as f64,
                    _ => f64::NAN,
                };
                let outcomes = Outcomes::default();
                self.classes.push(Class {
                    id,
                    number,
                    outcomes,
                });
            }
        }
        self.classes.sort_unstable_by_key(|c| labels.get(c.id));
        for (position, class) in (0..).zip(&self.classes) {
            self.positions[class.id as usize] = position;
        }
        self.margins.clear();
        self.margins.resize(self.classes.len(), Default::default());
    }

    fn finish(&mut self) {
        let supports = self.margins.iter().map(|m| m[0].get() + m[1].get());
        self.total = supports.sum::<Total>().get();
        let binary = self.margins.len() == 2;
        for (position, class) in self.classes.iter_mut().enumerate() {
            let [fn_, tp, fp] = self.margins[position].map(Total::get);
            let rest = self.total - tp - fp - fn_;
            let tn = match binary {
                true => self.margins[1 - position][1].get(),
                // Subtraction can leave a crumb where fractional weights should leave none.
                false if rest < self.total * MARGIN * 1e-3 => 0.0,
                false => rest,
            };
            class.outcomes = Outcomes { tp, fp, fn_, tn };
        }
    }
}
