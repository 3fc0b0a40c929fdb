//! Where the cells end in CSV that is by the book, found 64 bytes at a time.
//!
//! This is much faster than the tokeniser, and most files need no more. It gives up on any
//! text that [`Quotes::tidy`](super::quotes::Quotes::tidy) would change, which then goes to the
//! tokeniser. The masks are those of Langdale and Lemire's simdjson.

use multiversion::multiversion;
use wide::u8x16;

const BLOCK: usize = 64;

#[derive(Default)]
pub struct Index {
    /// Room for the position of each separator and line end outside quotes.
    ends: Vec<u32>,
    cells: usize,
    pub lines: usize,
    /// Whether a quoted cell holds a quote.
    pub has_escapes: bool,
}

/// A bit for each byte of a block that is `byte`.
#[inline(always)]
fn mask(block: &[u8; BLOCK], byte: u8) -> u64 {
    let bits = |lane: &[u8; 16]| {
        u8x16::from_array(*lane)
            .simd_eq(u8x16::splat(byte))
            .to_bitmask()
    };
    let lanes = block.as_chunks().0.iter().rev();
    lanes.fold(0, |mask, lane| mask << 16 | u64::from(bits(lane)))
}

/// The bits that follow those of `mask`. The `carry` goes from one block to the next.
#[inline(always)]
fn after(mask: u64, carry: &mut u64) -> u64 {
    mask << 1 | std::mem::replace(carry, mask >> 63)
}

impl Index {
    pub fn ends(&self) -> &[u32] {
        &self.ends[..self.cells]
    }

    /// Indexes the whole rows in `text`, and returns their length, unless the text is irregular.
    pub fn build(&mut self, text: &[u8], separator: u8) -> Option<usize> {
        // Newer processors count and find bits in one step.
        #[multiversion(targets = "simd")]
        fn build(index: &mut Index, text: &[u8], separator: u8) -> Option<usize> {
            index.scan(text, separator)
        }
        build(self, text, separator)
    }

    #[inline(always)]
    fn scan(&mut self, text: &[u8], separator: u8) -> Option<usize> {
        let (blocks, rest) = text.as_chunks::<BLOCK>();
        let mut last = [0; BLOCK];
        last[..rest.len()].copy_from_slice(rest);
        let (mut cells, mut lines, mut inside, mut escapes, mut irregular) = (0, 0, 0u64, 0, 0);
        let (mut edge_carry, mut close_carry, mut return_carry) = (1, 0, 0);
        for (start, block) in (0u32..).step_by(BLOCK).zip(blocks.iter().chain([&last])) {
            let [quotes, feeds, returns] = [b'"', b'\n', b'\r'].map(|byte| mask(block, byte));
            let edges = mask(block, separator) | feeds;
            // Each bit becomes the parity of the quotes up to it.
            let parity = [1, 2, 4, 8, 16, 32]
                .iter()
                .fold(quotes, |bits, shift| bits ^ bits << shift);
            inside = parity ^ (inside >> 63).wrapping_neg();
            let after_close = after(quotes & !inside, &mut close_carry);
            escapes |= quotes & after_close;
            irregular |= quotes & inside & !(after(edges, &mut edge_carry) | after_close);
            irregular |= after_close & !(edges | returns | quotes);
            irregular |= after(returns & !inside, &mut return_carry) & !feeds;
            lines += (feeds & !inside).count_ones() as usize;
            cells += self.note(cells, start, edges & !inside);
        }
        let ends_row = |end: &u32| text[*end as usize] == b'\n';
        self.cells = 1 + self.ends[..cells].iter().rposition(ends_row)?;
        (self.lines, self.has_escapes) = (lines, escapes != 0);
        (irregular == 0).then(|| self.ends[self.cells - 1] as usize + 1)
    }

    /// Writes the positions of `bits` from slot `at`, and counts them.
    #[inline(always)]
    fn note(&mut self, at: usize, start: u32, mut bits: u64) -> usize {
        if self.ends.len() < at + BLOCK {
            self.ends.resize(2 * at + 16 * BLOCK, 0);
        }
        let count = bits.count_ones() as usize;
        // Writing a few slots too many spares a branch that cannot be predicted.
        for slots in self.ends[at..at + BLOCK].as_chunks_mut::<4>().0 {
            for slot in slots {
                *slot = start + bits.trailing_zeros();
                bits &= bits.wrapping_sub(1);
            }
            if bits == 0 {
                break;
            }
        }
        count
    }
}
