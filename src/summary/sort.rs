//! Sorting entries that fit in the processor's cache.

use std::array;
use std::hint::black_box;

use super::entry::{Key, Keyed};

const DIGIT_BITS: u32 = 11;
const DIGITS: usize = 1 << DIGIT_BITS;

/// The lowest and highest key.
pub(super) fn key_range<E: Keyed>(entries: &[E], range: (u64, u64)) -> (u64, u64) {
    let keys = entries.iter().map(|entry| entry.key());
    keys.fold(range, |(low, high), key| (low.min(key), high.max(key)))
}

#[inline]
pub(super) fn sort<E: Keyed>(entries: &mut [E], spare: &mut Vec<E>) {
    match entries.len() {
        0..=1 => {}
        2..=8 => sort_tiny::<E, 8>(entries),
        9..=12 => sort_tiny::<E, 12>(entries),
        13..=32 => sort_few::<E, 32>(entries),
        33..=64 => sort_few::<E, 64>(entries),
        _ => sort_many(entries, spare),
    }
}

/// Two radix passes order the leading bits in which keys differ, which is all of them or leaves
/// few neighbours out of order, however wide the keys are.
#[multiversion::multiversion(targets = "simd")]
fn sort_many<E: Keyed>(entries: &mut [E], spare: &mut Vec<E>) {
    let (low, high) = key_range(entries, (u64::MAX, 0));
    if low == high {
        return;
    }
    let differing = (high - low).ilog2() + 1;
    let digit_bits = (differing.min(entries.len().ilog2() + 8).div_ceil(2)).min(DIGIT_BITS);
    let ignored = differing.saturating_sub(2 * digit_bits);
    let mask = (1 << digit_bits) - 1;
    let prefix = |entry: E| ((entry.key() - low) >> ignored) as usize;
    let minor = |entry: E| prefix(entry) & mask & (DIGITS - 1);
    let major = |entry: E| (prefix(entry) >> digit_bits) & (DIGITS - 1);

    let mut starts = [[0u32; DIGITS]; 2];
    for &entry in &*entries {
        starts[0][minor(entry)] += 1;
        starts[1][major(entry)] += 1;
    }
    if spare.len() < entries.len() {
        spare.resize(entries.len(), E::zeroed());
    }
    let spare = &mut spare[..entries.len()];
    distribute(entries, spare, &mut starts[0], mask, minor);
    distribute(spare, entries, &mut starts[1], mask, major);

    let mut index = if ignored > 0 { 1 } else { entries.len() };
    while index < entries.len() {
        if entries[index].key() < entries[index - 1].key() {
            let shared = prefix(entries[index]);
            let alike = |entry: &&E| prefix(**entry) == shared;
            let start = index - entries[..index].iter().rev().take_while(alike).count();
            index += entries[index..].iter().take_while(alike).count();
            entries[start..index].sort_unstable_by_key(|entry| entry.key());
        }
        index += 1;
    }
}

/// Puts each entry after as many as have a lower key. Comparing all pairs, in code that unrolls
/// whole, costs less than the branches that a comparison sort would mispredict.
#[inline(never)]
fn sort_tiny<E: Keyed, const MOST: usize>(entries: &mut [E]) {
    let last = entries.len() - 1;
    let unsorted: [E; MOST] = array::from_fn(|index| entries[index.min(last)]);
    let keys: [u64; MOST] = array::from_fn(|index| {
        if index > last {
            u64::MAX
        } else {
            unsorted[index].key()
        }
    });
    let mut places = [0; MOST];
    for later in 0..MOST {
        for earlier in 0..later {
            let overtakes = usize::from(keys[later] < keys[earlier]);
            places[earlier] += overtakes;
            places[later] += 1 - overtakes;
        }
    }
    for (entry, place) in unsorted.into_iter().zip(places).take(entries.len()) {
        entries[place] = entry;
    }
}

/// The same in vectors, which pay for their setting up from about here.
#[multiversion::multiversion(targets = "simd")]
fn sort_few<E: Keyed, const MOST: usize>(entries: &mut [E]) {
    let (mut unsorted, mut keys) = ([E::zeroed(); MOST], [E::Key::narrow(u64::MAX); MOST]);
    for (index, &entry) in entries.iter().enumerate().take(MOST) {
        (unsorted[index], keys[index]) = (entry, Key::narrow(entry.key()));
    }
    let mut places = [0u32; MOST];
    for &key in keys.iter().take(entries.len()) {
        // Left to itself, the compiler would vectorise this loop and not the inner one.
        let key = black_box(key);
        for lane in 0..MOST {
            places[lane] += u32::from(key < keys[lane]);
        }
    }
    let mut tied = [0u8; MOST];
    for (&entry, &place) in unsorted.iter().zip(&places).take(entries.len()) {
        let tied = &mut tied[place as usize % MOST];
        entries[place as usize + usize::from(*tied)] = entry;
        *tied += 1;
    }
}

#[inline(always)]
fn distribute<E: Keyed>(
    from: &[E],
    to: &mut [E],
    counts: &mut [u32; DIGITS],
    highest_digit: usize,
    digit: impl Fn(E) -> usize,
) {
    let mut start = 0;
    for count in &mut counts[..=highest_digit] {
        start += std::mem::replace(count, start);
    }
    for &entry in from {
        let next = &mut counts[digit(entry)];
        to[*next as usize] = entry;
        *next += 1;
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{Rng, SeedableRng};

    #[test]
    fn agrees_with_the_standard_sort() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        for length in [0, 2, 8, 9, 12, 13, 32, 33, 63, 64, 65, 400, 5_000] {
            for bits in [1, 11, 22, 23, 40, 64] {
                let keys = (0..length).map(|_| random.next_u64() >> (64 - bits));
                let mut keys: Vec<u64> = keys.chain((bits == 40).then_some(u64::MAX)).collect();
                let mut expected = keys.clone();
                expected.sort_unstable();
                super::sort(&mut keys, &mut Vec::new());
                assert_eq!(keys, expected, "{length} keys of {bits} bits");
            }
        }
    }
}
