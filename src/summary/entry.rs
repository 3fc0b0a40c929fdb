//! Scores as unsigned keys that rise as the score falls, so that a sort gives rank order.

use bytemuck::{Pod, Zeroable};

pub trait Keyed: Pod + Send + Sync {
    type Key: Key;

    fn key(self) -> u64;
}

/// What is kept of one row. Its class is told by the pile that it lies in.
pub trait Entry: Keyed {
    const WEIGHTED: bool;
    type Classed: Classed;

    fn new(key: Self::Key, weight: f64) -> Self;
    fn classed(self, positive: bool) -> Self::Classed;
}

/// An entry that knows its class, so that both piles can be sorted as one.
pub trait Classed: Keyed {
    /// What it adds to the weight of the negatives, and to that of the positives.
    fn weights(self) -> [f64; 2];
}

/// A key as wide as its score's type. Alone, it is an entry of weight 1.
pub trait Key: Pod + Send + Sync + Ord + Into<u64> {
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

impl<K: Key> Keyed for K {
    type Key = K;

    #[inline]
    fn key(self) -> u64 {
        self.into()
    }
}

impl<K: Key> Entry for K {
    const WEIGHTED: bool = false;
    type Classed = Weighted<K, f32>;

    #[inline]
    fn new(key: K, _: f64) -> Self {
        key
    }

    #[inline]
    fn classed(self, positive: bool) -> Self::Classed {
        let weight = if positive { 1.0 } else { -1.0 };
        Weighted { key: self, weight }
    }
}

/// Once it is [`Classed`], the sign of the weight is the class.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Weighted<K, W = f64> {
    key: K,
    weight: W,
}

impl<K: Key, W: Pod + Send + Sync> Keyed for Weighted<K, W> {
    type Key = K;

    #[inline]
    fn key(self) -> u64 {
        { self.key }.into()
    }
}

impl<K: Key> Entry for Weighted<K> {
    const WEIGHTED: bool = true;
    type Classed = Self;

    #[inline]
    fn new(key: K, weight: f64) -> Self {
        Self { key, weight }
    }

    #[inline]
    fn classed(self, positive: bool) -> Self {
        Self::new(self.key, if positive { self.weight } else { -self.weight })
    }
}

impl<K: Key, W: Pod + Send + Sync + Into<f64>> Classed for Weighted<K, W> {
    #[inline]
    fn weights(self) -> [f64; 2] {
        let weight: f64 = { self.weight }.into();
        [(weight.abs() - weight) / 2.0, (weight.abs() + weight) / 2.0]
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
