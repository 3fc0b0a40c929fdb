//! A name of its own for each column: a repeat gets `_2`, `_3` and so on.

use foldhash::{HashMap, HashSet};

/// The names that are in use, in any letter case.
pub struct Names {
    taken: HashSet<String>,
    /// The last number that each stem was given.
    numbers: HashMap<String, usize>,
}

impl Names {
    pub fn new(given: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let taken = given.into_iter().map(|name| name.as_ref().to_lowercase());
        Self {
            taken: taken.collect(),
            numbers: HashMap::default(),
        }
    }

    /// Takes `stem` if it is free, and else the next number after it that is.
    pub fn fresh(&mut self, stem: &str) -> String {
        let number = self.numbers.entry(stem.to_lowercase()).or_insert(1);
        let mut name = stem.to_owned();
        while !self.taken.insert(name.to_lowercase()) {
            *number += 1;
            name = format!("{stem}_{number}");
        }
        name
    }
}

/// Each name as it is given the first time. An empty one is named after its position.
pub fn distinct(given: &[&str]) -> Vec<String> {
    let (mut names, mut seen) = (Names::new(given), HashSet::default());
    let distinct = (1..).zip(given).map(|(position, &name)| match name {
        "" => names.fresh(&format!("column{position}")),
        _ if seen.insert(name) => name.into(),
        _ => names.fresh(name),
    });
    distinct.collect()
}
