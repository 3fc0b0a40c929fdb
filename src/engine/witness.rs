//! What a group has seen besides its summary, for the checks that span rows.

use bytemuck::{Pod, Zeroable};

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Witness {
    signs: u32,
    /// The range of the fingerprints of its labels, or of the lengths of its lists.
    lowest: u32,
    highest: u32,
}

impl Default for Witness {
    fn default() -> Self {
        Self::sign(0)
    }
}

impl Witness {
    /// The label named by `positive`.
    pub const POSITIVE: u32 = 1;

    /// The label 0, in the argument at `position`.
    pub const fn zero(position: usize) -> u32 {
        2 << (2 * position)
    }

    pub const fn minus_one(position: usize) -> u32 {
        4 << (2 * position)
    }

    pub const fn sign(signs: u32) -> Self {
        Self {
            signs,
            lowest: u32::MAX,
            highest: 0,
        }
    }

    pub const fn value(value: u32) -> Self {
        Self {
            signs: 0,
            lowest: value,
            highest: value,
        }
    }

    #[inline]
    pub fn and(self, other: Self) -> Self {
        Self {
            signs: self.signs | other.signs,
            lowest: self.lowest.min(other.lowest),
            highest: self.highest.max(other.highest),
        }
    }

    #[inline]
    pub fn saw(self, signs: u32) -> bool {
        self.signs & signs == signs
    }

    /// Two different values that it has seen, if any.
    pub fn two_values(self) -> Option<[u32; 2]> {
        (self.lowest < self.highest).then_some([self.lowest, self.highest])
    }
}
