//! The results of search queries.

use arrow::buffer::ScalarBuffer;

use super::{Feed, Reading};
use crate::engine::decode::{Batch, Numbers};
use crate::engine::spec::Recipe;
use crate::metrics::Role;
use crate::summary::{Result, RetrievalScratch, Retrieved};

pub struct Searches {
    graded: bool,
}

impl Feed for Searches {
    type Summary = Retrieved;
    type Scratch = RetrievalScratch;
    const BYTES_PER_ROW: usize = 64;

    fn new(recipe: &Recipe) -> Self {
        Self {
            graded: !recipe.spec.binary,
        }
    }

    fn add(&self, batch: &mut Batch, summaries: &mut [Retrieved]) -> Result<()> {
        let rows = batch.rows;
        let scores = rows
            .find(Role::Output)
            .map(|scores| Numbers::read(&scores))
            .transpose()?;
        let keys = scores.map(|scores| scores.keys::<u64>());
        let relevances: ScalarBuffer<f64> = match rows.find(Role::Truth) {
            None => vec![0.0; rows.groups.len()].into(),
            Some(_) if !self.graded => batch
                .labels(Role::Truth)?
                .into_iter()
                .map(f64::from)
                .collect(),
            Some(grades) => grades.relevances()?,
        };
        for (row, (&group, &relevance)) in rows.groups.iter().zip(&relevances).enumerate() {
            summaries[group].add(
                keys.as_ref().map(|keys| keys[row]),
                relevance,
                batch.workspace,
            )?;
        }
        Ok(())
    }

    fn read(
        &self,
        retrieved: &mut Retrieved,
        scratch: &mut Self::Scratch,
        reading: &mut Reading,
    ) -> Result<()> {
        if retrieved.is_empty() {
            return Ok(());
        }
        retrieved.read(self.graded, scratch, reading.workspace, |retrieval| {
            reading
                .each()
                .for_each(|(call, out)| call.read_retrieval(retrieval, out));
        })
    }
}
