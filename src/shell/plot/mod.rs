//! Pictures of results, which are recognised by the names of their columns.

mod axis;
mod bars;
mod canvas;
mod curves;
mod frame;
mod grid;
mod matrix;

use arrow::datatypes::Schema;
use clap::ValueEnum;

pub use canvas::Picture;

use super::engine::Rows;
use super::failure::{Failure, Outcome};
use super::terminal::Screen;
use bars::Bars;
use canvas::Canvas;
use curves::Curves;
use frame::Frame;
use matrix::Matrix;

/// The width of a picture in a file, in characters.
pub const WIDTH: usize = 80;

/// The axes of a ROC curve.
#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Axes {
    #[default]
    Linear,
    /// TAR against a logarithmic FAR
    Log,
    /// FRR against FAR, both on probit axes
    Det,
}

/// What a result looks like, before it has a medium or a size.
pub enum Figure {
    Curves(Curves),
    Matrices(Vec<Matrix>),
    Bars(Vec<Bars>),
}

impl Figure {
    pub fn of(rows: Rows, axes: Axes) -> Outcome<Self> {
        let frame = Frame::new(rows)?;
        if frame.rows() == 0 {
            return Err(cannot("the result has no rows"));
        }
        if let Some(curves) = Curves::find(&frame, axes)? {
            return Ok(Self::Curves(curves));
        }
        if axes != Axes::Linear {
            return Err(cannot("log and det are axes for roc_curve(score, truth)"));
        }
        match Matrix::find(&frame)? {
            Some(matrices) if matrices.len() > matrix::MAX_GROUPS => Err(cannot(format!(
                "there are {} confusion matrices; keep at most {}",
                matrices.len(),
                matrix::MAX_GROUPS
            ))),
            Some(matrices) => Ok(Self::Matrices(matrices)),
            None => Bars::find(&frame).map(Self::Bars),
        }
    }

    pub fn on_screen(&self, screen: Screen) -> String {
        match self {
            Self::Matrices(matrices) => grid::draw(matrices, screen),
            _ => self.draw(Canvas::for_screen(screen)).into_text(screen),
        }
    }

    /// The picture for a file or a page, about `width` characters wide.
    pub fn picture(&self, width: usize) -> Picture {
        self.draw(Canvas::for_file(width))
    }

    fn draw(&self, mut canvas: Canvas) -> Picture {
        match self {
            Self::Curves(curves) => curves.draw(&mut canvas),
            Self::Matrices(matrices) => matrices.iter().for_each(|it| it.draw(&mut canvas)),
            Self::Bars(panels) => panels.iter().for_each(|it| it.draw(&mut canvas)),
        }
        canvas.finish()
    }
}

/// Whether a flat result has the columns of `confusion_matrix`.
pub fn is_confusion_matrix(schema: &Schema) -> bool {
    let has = |key: &&str| frame::positions(schema, key).next().is_some();
    matrix::FIELDS.iter().all(has)
}

/// A confusion matrix as a grid, unless it was filtered or cut and so would mislead as one.
pub fn confusion_grid(rows: Rows, screen: Screen) -> Outcome<Option<String>> {
    let matrices = Matrix::find(&Frame::new(rows)?)?.unwrap_or_default();
    let is_whole = matrices.iter().all(Matrix::is_whole);
    let is_shown = is_whole && (1..=matrix::MAX_GROUPS).contains(&matrices.len());
    Ok(is_shown.then(|| grid::draw(&matrices, screen)))
}

fn cannot(why: impl std::fmt::Display) -> Failure {
    Failure::Failed(format!("cannot plot: {why}"))
}
