//! Cutting a large ranking into ranges of scores that can be sorted one by one.
//!
//! The class totals of every section are known before any is sorted. So sections are traced in
//! parallel with no merge, and a formula that needs one point sorts one section.

use itertools::Itertools;
use parking_lot::Mutex;
use rayon::prelude::*;

use super::entry::{Classed, Keyed};
use super::pile::{Piece, Pile, piece_bytes};
use super::roc::Stretches;
use super::sort::key_range;
use super::{Entry, Point, Result, Scratch, Total, Workspace};

/// A section of this many entries sorts within the cache.
const IDEAL_ENTRIES: usize = 40_000;
/// Past this many, cutting again costs less than the cache misses.
const MOST_ENTRIES: usize = 1 << 21;
const MOST_CUTS: usize = 1024;
const SAMPLES_PER_CUT: usize = 16;

/// Whether this many entries are better cut up than sorted at once.
pub(super) fn worth_cutting<E: Entry>(entries: usize, workspace: &Workspace) -> bool {
    // Sorting at once also keeps every point.
    let fits = workspace.allowance() / (Scratch::<E>::BYTES_PER_ENTRY + size_of::<Point>());
    entries > (2 * IDEAL_ENTRIES).min(fits)
}

struct Section<E> {
    piles: [Pile<E>; 2],
    weights: [Total; 2],
    /// The key of all its entries, if it is too large to sort and holds only one.
    tie: Option<u64>,
}

impl<E> Default for Section<E> {
    fn default() -> Self {
        let (piles, weights, tie) = Default::default();
        Self {
            piles,
            weights,
            tie,
        }
    }
}

pub(super) struct Sections<'a, E: Entry> {
    sections: Vec<Section<E>>,
    /// The point before each section, and the one after the last.
    bounds: Vec<Point>,
    scratches: Mutex<Vec<Scratch<E>>>,
    workspace: &'a Workspace,
}

impl<'a, E: Entry> Sections<'a, E> {
    pub fn new(piles: [Pile<E>; 2], workspace: &'a Workspace) -> Result<Self> {
        let sections = cut(piles, workspace)?;
        let (mut fp, mut tp) = (Total::default(), Total::default());
        let mut bounds = vec![Point::ORIGIN];
        for section in &sections {
            fp += section.weights[0];
            tp += section.weights[1];
            let key = section.tie.unwrap_or_default();
            bounds.push(Point {
                key,
                tp: tp.get(),
                fp: fp.get(),
            });
        }
        let scratches = Mutex::default();
        Ok(Self {
            sections,
            bounds,
            scratches,
            workspace,
        })
    }

    pub fn into_piles(self) -> [Pile<E>; 2] {
        let mut whole = Section::default();
        self.sections.into_iter().for_each(|s| whole.append(s));
        whole.piles
    }
}

impl<E: Entry> Stretches for Sections<'_, E> {
    fn bounds(&self) -> &[Point] {
        &self.bounds
    }

    fn has_positives(&self, index: usize) -> bool {
        self.sections[index].weights[1].get() > 0.0
    }

    fn trace(&self, index: usize, visit: &mut dyn FnMut(&[Point])) -> Result<()> {
        let section = &self.sections[index];
        if section.tie.is_some() {
            visit(&self.bounds[index..index + 2]);
            return Ok(());
        }
        let mut scratch = self.scratches.lock().pop().unwrap_or_default();
        scratch.trace_in_strides(&section.piles, self.bounds[index], self.workspace, visit)?;
        self.scratches.lock().push(scratch);
        Ok(())
    }
}

impl<E: Entry> Section<E> {
    fn len(&self) -> usize {
        self.piles.iter().map(Pile::len).sum()
    }

    fn append(&mut self, other: Self) {
        for (class, pile) in other.piles.into_iter().enumerate() {
            self.piles[class].append(pile);
            self.weights[class] += other.weights[class];
        }
    }

    /// This section, cut further if it is too large to sort.
    fn refine(mut self, workspace: &Workspace) -> Result<Vec<Self>> {
        if self.len() <= sortable::<E>(workspace) {
            return Ok(vec![self]);
        }
        let mut range = (u64::MAX, 0);
        for pile in &self.piles {
            pile.visit(workspace, |entries| range = key_range(entries, range))?;
        }
        if range.0 < range.1 {
            return cut(self.piles, workspace);
        }
        self.tie = Some(range.0);
        Ok(vec![self])
    }
}

/// The most entries that one thread sorts at once.
fn sortable<E: Entry>(workspace: &Workspace) -> usize {
    (workspace.allowance() / Scratch::<E>::BYTES_PER_ENTRY).min(MOST_ENTRIES)
}

fn cut<E: Entry>(piles: [Pile<E>; 2], workspace: &Workspace) -> Result<Vec<Section<E>>> {
    let entries: usize = piles.iter().map(Pile::len).sum();
    let wanted = entries.div_ceil(IDEAL_ENTRIES.min(sortable::<E>(workspace) / 2));
    // Each section has an unfinished piece in each thread.
    let cuts = wanted.clamp(
        2,
        MOST_CUTS.min(workspace.allowance() / piece_bytes(workspace)),
    );
    let mut sample = Vec::new();
    for pile in &piles {
        pile.sample((entries / (cuts * SAMPLES_PER_CUT)).max(1), &mut sample)?;
    }
    let ranges = Ranges::new(sample.iter().map(|entry| entry.key()).collect(), cuts);

    let mut sections = (0..ranges.len()).map(|_| Section::default()).collect_vec();
    for (class, pile) in piles.into_iter().enumerate() {
        let pieces = pile.into_pieces(workspace)?;
        let share = pieces.len().div_ceil(rayon::current_num_threads()).max(1);
        let hands = pieces.into_par_iter().chunks(share);
        let dealt = hands.map(|pieces| deal(pieces, class, &ranges, workspace));
        for hand in dealt.collect::<Result<Vec<_>>>()? {
            sections.iter_mut().zip(hand).for_each(|(s, h)| s.append(h));
        }
    }
    sections.retain(|section| section.len() > 0);
    let refined = sections.into_par_iter().map(|s| s.refine(workspace));
    Ok(refined
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .flatten()
        .collect())
}

/// Moves entries of one class into their sections, freeing each piece as it goes.
fn deal<E: Entry>(
    pieces: Vec<Piece<E>>,
    class: usize,
    ranges: &Ranges,
    workspace: &Workspace,
) -> Result<Vec<Section<E>>> {
    let share = pieces.iter().map(Piece::len).sum::<usize>() / ranges.len();
    let mut piles = (0..ranges.len())
        .map(|_| Pile::expecting(share, workspace))
        .collect_vec();
    let mut weights = vec![[Total::default(); 2]; ranges.len()];
    let (mut buffer, mut indices) = (Vec::new(), Vec::new());
    for piece in pieces {
        workspace.proceed()?;
        let entries = piece.entries(&mut buffer)?;
        indices.resize(entries.len(), 0);
        look_up(ranges, entries, &mut indices);
        Pile::scatter(entries, &indices, &mut piles, workspace)?;
        if E::WEIGHTED {
            for (entry, &index) in entries.iter().zip(&indices) {
                let [negatives, positives] = &mut weights[usize::from(index)];
                let [negative, positive] = entry.classed(class == 1).weights();
                *negatives += negative;
                *positives += positive;
            }
        }
    }
    let section = |(mut pile, mut weights): (Pile<E>, [Total; 2])| {
        pile.seal(workspace)?;
        weights[class] += if E::WEIGHTED { 0.0 } else { pile.len() as f64 };
        let mut section = Section {
            weights,
            ..Section::default()
        };
        section.piles[class] = pile;
        Ok(section)
    };
    piles.into_iter().zip(weights).map(section).collect()
}

/// The section of each entry.
#[multiversion::multiversion(targets = "simd")]
fn look_up<E: Keyed>(ranges: &Ranges, entries: &[E], indices: &mut [u16]) {
    for (index, entry) in indices.iter_mut().zip(entries) {
        *index = ranges.prefix(entry.key()) as u16;
    }
    let sections = &ranges.sections[..Ranges::PREFIXES];
    indices
        .iter_mut()
        .for_each(|index| *index = sections[usize::from(*index)]);
}

/// Ranges of keys that hold about equal shares of a sample, looked up by a 16-bit prefix.
struct Ranges {
    floor: u64,
    shift: u32,
    sections: Vec<u16>,
}

impl Ranges {
    const PREFIXES: usize = 1 << 16;

    fn new(mut sample: Vec<u64>, cuts: usize) -> Self {
        sample.sort_unstable();
        let (lowest, highest) = (sample[0], sample[sample.len() - 1]);
        // A prefix to spare at each end takes the keys beyond the sample.
        let floor = lowest.saturating_sub(1);
        let mut ranges = Self {
            floor,
            shift: (u64::BITS - (highest - floor).leading_zeros()).saturating_sub(15),
            sections: Vec::with_capacity(Self::PREFIXES),
        };
        let quantiles = (0..=cuts).map(|cut| sample[cut * (sample.len() - 1) / cuts]);
        let starts = quantiles.map(|key| ranges.prefix(key)).dedup_with_count();
        // A prefix that spans several quantiles is a heavy tie, and gets a section to itself.
        let starts = starts.flat_map(|(repeats, start)| start..=start + usize::from(repeats > 1));
        let ends = starts.chain([Self::PREFIXES]).dedup().collect_vec();
        for (section, end) in (0..).zip(ends) {
            ranges.sections.resize(end, section);
        }
        ranges
    }

    #[inline]
    fn prefix(&self, key: u64) -> usize {
        (key.saturating_sub(self.floor) >> self.shift).min(Self::PREFIXES as u64 - 1) as usize
    }

    fn len(&self) -> usize {
        usize::from(self.sections[Self::PREFIXES - 1]) + 1
    }
}
