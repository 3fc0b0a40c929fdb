//! A map from small integers that is an array wherever that wastes little.

use foldhash::HashMap;

/// At most this many array slots for each one in use.
const SLACK: usize = 4;
/// An array this short costs no more than a map.
const SHORT: usize = 16;

#[derive(Debug, Default)]
pub struct Tally<V> {
    dense: Vec<V>,
    sparse: HashMap<u32, V>,
    /// How many ids have been in `sparse`: a floor on the slots in use.
    met: u32,
    highest: u32,
}

impl<V: Copy + Default + PartialEq> Tally<V> {
    #[inline]
    pub fn at(&mut self, id: u32) -> &mut V {
        if (id as usize) < self.dense.len() {
            return &mut self.dense[id as usize];
        }
        self.beyond_the_array(id)
    }

    fn beyond_the_array(&mut self, id: u32) -> &mut V {
        if !self.sparse.contains_key(&id) {
            self.met += 1;
            self.highest = self.highest.max(id);
        }
        if self.highest as usize >= SHORT.max(self.met as usize * SLACK) {
            return self.sparse.entry(id).or_default();
        }
        self.dense.resize(self.highest as usize + 1, V::default());
        for (id, value) in std::mem::take(&mut self.sparse) {
            self.dense[id as usize] = value;
        }
        &mut self.dense[id as usize]
    }

    /// The entries in use, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = (u32, V)> {
        let dense = (0..).zip(&self.dense).filter(|(_, v)| **v != V::default());
        let sparse = self.sparse.iter().map(|(id, value)| (*id, value));
        dense.chain(sparse).map(|(id, value)| (id, *value))
    }

    pub fn heap_size(&self) -> usize {
        self.dense.capacity() * size_of::<V>() + self.sparse.capacity() * size_of::<(u64, V)>()
    }
}
