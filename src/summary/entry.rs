//! Scores as unsigned keys that rise as the score falls, so that a sort gives rank order.

use bytemuck::{Pod, Zeroable};

/// What is kept of one row. Its class is told by the pile that it lies in.
pub trait Entry: Pod + Send + Sync {
    const WEIGHTED: bool;
    type Key: Key;
    /// The entry with room for its class, as the sign of its weight.
    type Signed: Entry;

    fn new(key: Self::Key, weight: f64) -> Self;
    fn key(self) -> u64;
    fn weight(self) -> f64;
    fn signed(self, sign: f32) -> Self::Signed;
}

/// A key as wide as its score's type. Alone, it is an entry of weight 1.
pub trait Key: Pod + Send + Sync + Into<u64> {
    fn narrow(key: u64) -> Self;
}

impl Key for u32 {
    #[inline]
    fn narrow(key: u64) -> Self {
        key as u32
    }
}

impl Key for u64 {
    #[inline]
    fn narrow(key: u64) -> Self {
        key
    }
}

impl<K: Key> Entry for K {
    const WEIGHTED: bool = false;
    type Key = K;
    type Signed = Weighted<K, f32>;

    #[inline]
    fn signed(self, sign: f32) -> Self::Signed {
        Weighted {
            key: self,
            weight: sign,
        }
    }

    #[inline]
    fn new(key: K, _: f64) -> Self {
        key
    }

    #[inline]
    fn key(self) -> u64 {
        self.into()
    }

    #[inline]
    fn weight(self) -> f64 {
        1.0
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Weighted<K, W = f64> {
    key: K,
    weight: W,
}

pub trait Weight: Pod + Send + Sync + Into<f64> {
    fn narrow(weight: f64) -> Self;
}

impl Weight for f32 {
    #[inline]
    fn narrow(weight: f64) -> Self {
        weight as f32
    }
}

impl Weight for f64 {
    #[inline]
    fn narrow(weight: f64) -> Self {
        weight
    }
}

impl<K: Key, W: Weight> Entry for Weighted<K, W> {
    const WEIGHTED: bool = true;
    type Key = K;
    type Signed = Self;

    #[inline]
    fn signed(self, sign: f32) -> Self {
        Self::new(self.key, self.weight() * f64::from(sign))
    }

    #[inline]
    fn new(key: K, weight: f64) -> Self {
        Self {
            key,
            weight: W::narrow(weight),
        }
    }

    #[inline]
    fn key(self) -> u64 {
        { self.key }.into()
    }

    #[inline]
    fn weight(self) -> f64 {
        { self.weight }.into()
    }
}

/// The type that keys were made from, which turns them back into thresholds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    Single,
    Double,
    Signed,
    Unsigned,
}

impl Scale {
    #[inline]
    pub fn single_key(score: f32) -> u64 {
        // Adding zero turns -0.0 into 0.0.
        flip_single((score + 0.0).to_bits()).into()
    }

    #[inline]
    pub fn double_key(score: f64) -> u64 {
        flip_double((score + 0.0).to_bits())
    }

    #[inline]
    pub fn signed_key(score: i64) -> u64 {
        (score ^ i64::MAX) as u64
    }

    #[inline]
    pub fn unsigned_key(score: u64) -> u64 {
        !score
    }

    pub fn score(self, key: u64) -> f64 {
        match self {
            Self::Single => f32::from_bits(flip_single(key as u32)).into(),
            Self::Double => f64::from_bits(flip_double(key)),
            Self::Signed => (key as i64 ^ i64::MAX) as f64,
            Self::Unsigned => !key as f64,
        }
    }
}

// The bits of a negative float already rise as it falls; a positive one's need reversing.
#[inline]
fn flip_single(bits: u32) -> u32 {
    bits ^ (!((bits as i32 >> 31) as u32) >> 1)
}

#[inline]
fn flip_double(bits: u64) -> u64 {
    bits ^ (!((bits as i64 >> 63) as u64) >> 1)
}
