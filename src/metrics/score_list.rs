//! One row's scores, a score for each class.

use multiversion::multiversion;

/// Float32 stays Float32: wide lists are bound by memory traffic.
#[derive(Clone, Copy)]
pub enum ScoreList<'a> {
    Single(&'a [f32]),
    Double(&'a [f64]),
}

/// Where the true class stands among the others.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rank {
    pub higher: u32,
    /// Classes with the same score at a lower index, and at a higher one.
    pub tied_before: u32,
    pub tied_after: u32,
}

macro_rules! either {
    ($list:expr, $scores:ident => $body:expr) => {
        match $list {
            ScoreList::Single($scores) => $body,
            ScoreList::Double($scores) => $body,
        }
    };
}

impl ScoreList<'_> {
    #[inline]
    pub(crate) fn len(self) -> usize {
        either!(self, scores => scores.len())
    }

    #[inline]
    pub fn at(self, index: usize) -> f64 {
        match self {
            Self::Single(scores) => scores[index].into(),
            Self::Double(scores) => scores[index],
        }
    }

    pub fn rank_of(self, index: usize) -> Rank {
        either!(self, scores => rank_of(scores, index))
    }

    /// The index of the first maximum.
    pub fn argmax(self) -> Option<usize> {
        either!(self, scores => argmax(scores))
    }

    /// Sums a function of each score.
    #[inline]
    pub fn sum(self, term: impl Fn(f64) -> f64) -> f64 {
        either!(self, scores => sum(scores, term))
    }
}

#[multiversion(targets = "simd")]
fn rank_of<F: Copy + PartialOrd>(scores: &[F], index: usize) -> Rank {
    let own = scores[index];
    let (mut higher, mut tied) = (0, 0);
    for &score in scores {
        higher += u32::from(score > own);
        tied += u32::from(score == own);
    }
    let tied_before = match tied {
        1 => 0,
        _ => scores[..index].iter().map(|&s| u32::from(s == own)).sum(),
    };
    let tied_after = tied - tied_before - 1;
    Rank {
        higher,
        tied_before,
        tied_after,
    }
}

const LANES: usize = 16;

#[multiversion(targets = "simd")]
fn argmax<F: Copy + PartialOrd>(scores: &[F]) -> Option<usize> {
    let larger = |a: F, b: F| if b > a { b } else { a };
    let (chunks, rest) = scores.as_chunks::<LANES>();
    let lanes = chunks
        .iter()
        .copied()
        .reduce(|a, b| std::array::from_fn(|i| larger(a[i], b[i])));
    let highest = lanes.iter().flatten().chain(rest).copied().reduce(larger)?;
    scores.iter().position(|&score| score == highest)
}

#[inline]
fn sum<F: Copy + Into<f64>>(scores: &[F], term: impl Fn(f64) -> f64) -> f64 {
    let (chunks, rest) = scores.as_chunks::<LANES>();
    let mut total = rest.iter().map(|&score| term(score.into())).sum();
    if !chunks.is_empty() {
        let mut lanes = [0.0; LANES];
        for chunk in chunks {
            lanes
                .iter_mut()
                .zip(chunk)
                .for_each(|(l, &s)| *l += term(s.into()));
        }
        total += lanes.iter().sum::<f64>();
    }
    total
}
