//! Linear, logarithmic and probit axes.

use itertools::Itertools;
use kuva::render::render_utils::{auto_nice_range, generate_ticks};
use statrs::distribution::{ContinuousCDF, Normal};
use unicode_width::UnicodeWidthStr;

use super::canvas::{Anchor, Canvas, MUTED, RULE};

#[derive(Clone, Copy, PartialEq)]
pub enum Scale {
    Linear,
    Log,
    Probit,
}

pub struct Axis {
    scale: Scale,
    /// The ends, after the scale has been applied.
    ends: (f64, f64),
    ticks: Vec<f64>,
}

impl Scale {
    fn apply(self, value: f64) -> f64 {
        match self {
            Self::Linear => value,
            Self::Log => value.max(0.0).log10(),
            Self::Probit => Normal::standard().inverse_cdf(value.clamp(0.0, 1.0)),
        }
    }
}

impl Axis {
    /// An axis with round ends around `low..high`.
    pub fn linear(low: f64, high: f64) -> Self {
        let (low, high) = auto_nice_range(low, if low < high { high } else { low + 1.0 }, 5);
        Self::new(Scale::Linear, low, high, generate_ticks(low, high, 5))
    }

    /// An axis for rates. One that cannot show 0 reaches the decade below `least`.
    pub fn of_rates(scale: Scale, least: f64) -> Self {
        let decades = (-least.log10()).ceil().clamp(2.0, 12.0) as i32;
        let mut ticks = (1..=decades)
            .rev()
            .map(|it| 1.0 / 10_f64.powi(it))
            .collect_vec();
        match scale {
            Scale::Linear => return Self::linear(0.0, 1.0),
            Scale::Log => ticks.push(1.0),
            Scale::Probit => ticks.extend([0.25, 0.5, 0.75]),
        }
        Self::new(scale, ticks[0], ticks[ticks.len() - 1], ticks)
    }

    fn new(scale: Scale, low: f64, high: f64, ticks: Vec<f64>) -> Self {
        let ends = (scale.apply(low), scale.apply(high));
        Self { scale, ends, ticks }
    }

    /// How far along the axis a value lies: 0 at its start and 1 at its end.
    pub fn share(&self, value: f64) -> f64 {
        (self.scale.apply(value) - self.ends.0) / (self.ends.1 - self.ends.0)
    }

    /// The share and the label of each tick.
    pub fn ticks(&self) -> impl DoubleEndedIterator<Item = (f64, String)> {
        self.ticks.iter().map(|&tick| {
            // Single precision drops the noise of stepping by tenths.
            let label = match tick as f32 {
                0.0 => "0".into(),
                tick if (1e-3..1e6).contains(&tick.abs()) => tick.to_string(),
                tick => format!("{tick:e}"),
            };
            (self.share(tick), label)
        })
    }

    /// Draws this as the level axis under an area, with a grid where the medium has room for one.
    pub fn draw_below(&self, canvas: &mut Canvas, area: Area) {
        canvas.rule(area.at(0.0, 0.0), area.at(1.0, 0.0), MUTED);
        let mut free = f64::NEG_INFINITY;
        for (share, label) in self.ticks() {
            let (x, y) = area.at(share, 0.0);
            match canvas.screen {
                Some(_) => canvas.rule((x, y), (x, y + 1.0), MUTED),
                None => canvas.rule((x, y), (x, area.top), RULE),
            }
            let half = label.width() as f64 / 2.0;
            if x - half > free {
                let drop = if canvas.screen.is_some() { 1.0 } else { 0.7 };
                canvas.text((x, y + drop), &label, Anchor::Middle, MUTED);
                free = x + half + 1.0;
            }
        }
    }

    /// Draws this as the upright axis beside an area.
    pub fn draw_beside(&self, canvas: &mut Canvas, area: Area) {
        for (share, label) in self.ticks() {
            let (x, y) = area.at(0.0, share);
            match canvas.screen {
                Some(_) => canvas.rule((x - 1.0, y), (x, y), MUTED),
                None if share > 0.0 => canvas.rule((x, y), (area.right, y), RULE),
                None => {}
            }
            canvas.text((x - 1.0, y), &label, Anchor::End, MUTED);
        }
        canvas.rule(area.at(0.0, 0.0), area.at(0.0, 1.0), MUTED);
    }
}

/// The part of a panel that data is drawn in.
#[derive(Clone, Copy)]
pub struct Area {
    pub left: f64,
    pub right: f64,
    pub top: f64,
    pub bottom: f64,
}

impl Area {
    /// The point at these shares of the width and the height, from the bottom left.
    pub fn at(self, x: f64, y: f64) -> (f64, f64) {
        (
            self.left + x.clamp(0.0, 1.0) * (self.right - self.left),
            self.bottom + y.clamp(0.0, 1.0) * (self.top - self.bottom),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_lie_where_their_scale_puts_them() {
        let log = Axis::of_rates(Scale::Log, 0.000_3);
        assert!((log.share(0.01) - 0.5).abs() < 1e-12);
        // The normal quantiles of 0.01, 0.5 and 0.75 are -2.3263, 0 and 0.6745.
        let probit = Axis::of_rates(Scale::Probit, 0.02);
        assert!((probit.share(0.5) - 2.3263 / (2.3263 + 0.6745)).abs() < 1e-4);
    }
}
