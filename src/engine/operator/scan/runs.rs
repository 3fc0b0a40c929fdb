//! Small integers in Parquet's mix of repeated and bit-packed runs.

/// Values are packed in groups of this many.
const GROUP: usize = 8;
const WIDEST: usize = 31;
const PADDING: usize = WIDEST + size_of::<u64>();

pub struct Runs {
    /// Padded, so that a group may be loaded from any byte of the runs themselves.
    bytes: Vec<u8>,
    position: usize,
    bits: usize,
    /// How many values are left.
    left: usize,
}

enum Run {
    Repeated {
        value: i32,
        count: usize,
    },
    /// So many values, from this byte on.
    Packed {
        position: usize,
        count: usize,
    },
}

impl Runs {
    pub fn new(bytes: &[u8], bits: u8, count: usize) -> Option<Self> {
        let (bytes, bits) = ([bytes, &[0; PADDING]].concat(), usize::from(bits));
        (bits <= WIDEST).then_some(Self {
            bytes,
            position: 0,
            bits,
            left: count,
        })
    }

    /// The keys of a page that uses a dictionary, which begin with their width.
    pub fn of_keys(bytes: &[u8], count: usize) -> Option<Self> {
        let (&bits, runs) = bytes.split_first()?;
        Self::new(runs, bits, count)
    }

    /// Appends every value, or returns `None` if the bytes run out.
    pub fn unpack(mut self, values: &mut Vec<i32>) -> Option<()> {
        let (start, end) = (values.len(), values.len() + self.left);
        values.resize(end + GROUP, 0);
        unpack(&mut self, &mut values[start..])?;
        values.truncate(end);
        Some(())
    }

    /// The positions of the zeros among single bits.
    pub fn zeros(mut self, mut visit: impl FnMut(usize)) -> Option<()> {
        let total = self.left;
        while self.left > 0 {
            let start = total - self.left;
            match self.next()? {
                Run::Repeated { value: 0, count } => (start..start + count).for_each(&mut visit),
                Run::Repeated { .. } => {}
                Run::Packed { position, count } => {
                    for (first, byte) in (0..)
                        .step_by(8)
                        .zip(self.bytes.get(position..self.position)?)
                    {
                        let mut zeros = !byte;
                        while zeros != 0 && first + (zeros.trailing_zeros() as usize) < count {
                            visit(start + first + zeros.trailing_zeros() as usize);
                            zeros &= zeros - 1;
                        }
                    }
                }
            }
        }
        Some(())
    }

    #[inline(always)]
    fn load(&self, position: usize) -> Option<u64> {
        Some(u64::from_le_bytes(
            *self.bytes.get(position..)?.first_chunk()?,
        ))
    }

    #[inline(always)]
    fn next(&mut self) -> Option<Run> {
        let mut header = 0;
        for shift in [0, 7, 14, 21, 28] {
            let byte = usize::from(*self.bytes.get(self.position)?);
            header |= (byte & 0x7f) << shift;
            self.position += 1;
            if byte < 0x80 {
                break;
            }
        }
        let (position, is_packed) = (self.position, header % 2 == 1);
        let count = (header / 2 * if is_packed { GROUP } else { 1 }).min(self.left);
        self.left -= count;
        if is_packed {
            self.position += count.div_ceil(GROUP) * self.bits;
            return Some(Run::Packed { position, count });
        }
        self.position += self.bits.div_ceil(8);
        Some(Run::Repeated {
            value: (self.load(position)? & ((1 << self.bits) - 1)) as i32,
            count,
        })
    }
}

/// Writes whole groups, so `values` has room for one more than it needs.
#[multiversion::multiversion(targets = "simd")]
fn unpack(runs: &mut Runs, values: &mut [i32]) -> Option<()> {
    // With its width known, a group is a few vector instructions.
    macro_rules! by_width {
        ($($bits:literal)*) => {
            match runs.bits {
                $($bits => unpack_with(runs, values, $bits),)*
                bits => unpack_with(runs, values, bits),
            }
        };
    }
    by_width!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16)
}

#[inline(always)]
fn unpack_with(runs: &mut Runs, mut values: &mut [i32], bits: usize) -> Option<()> {
    while runs.left > 0 {
        let run = runs.next()?;
        let (Run::Repeated { count, .. } | Run::Packed { count, .. }) = run;
        let groups = values
            .as_chunks_mut::<GROUP>()
            .0
            .get_mut(..count.div_ceil(GROUP))?;
        match run {
            Run::Repeated { value, .. } => groups.fill([value; GROUP]),
            Run::Packed { position, .. } => {
                for (index, group) in groups.iter_mut().enumerate() {
                    let bytes = runs
                        .bytes
                        .get(position + index * bits..)?
                        .first_chunk::<PADDING>()?;
                    *group = unpack_group(bytes, bits);
                }
            }
        }
        values = &mut values[count..];
    }
    Some(())
}

#[inline(always)]
fn unpack_group(bytes: &[u8; PADDING], bits: usize) -> [i32; GROUP] {
    let mut group = [0; GROUP];
    for (lane, value) in group.iter_mut().enumerate() {
        // As many lanes as fit share one load.
        let first = if bits <= 8 {
            0
        } else if bits <= 16 {
            lane / 4 * 4
        } else {
            lane
        };
        let byte = first * bits / 8;
        let word = u64::from_le_bytes(*bytes[byte..].first_chunk().unwrap_or(&[0; 8]));
        *value = (word >> (lane * bits - 8 * byte) & ((1 << bits) - 1)) as i32;
    }
    group
}
