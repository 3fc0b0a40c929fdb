//! JSON and JSON Lines.

use std::io::Write;
use std::sync::Arc;

use arrow::array::{Array, AsArray, RecordBatch, StructArray};
use arrow::datatypes::{DataType, Field, FieldRef, Float64Type};
use arrow::error::Result;
use arrow::json::writer::{Encoder, EncoderFactory, EncoderOptions, NullableEncoder, make_encoder};

use super::{Text, cells};
use crate::shell::engine::Rows;
use crate::shell::failure::Outcome;

/// Writes one array, with an object on each line.
pub fn write_array(rows: Rows, out: &mut Text) -> Outcome {
    let mut has_begun = false;
    for batch in rows.batches {
        let objects = objects(batch?, "", || {
            match std::mem::replace(&mut has_begun, true) {
                true => ",\n",
                false => "[",
            }
        })?;
        out.put_data(&objects)?;
    }
    out.put(if has_begun { "]\n" } else { "[]\n" })
}

pub fn write_lines(rows: Rows, out: &mut Text) -> Outcome {
    for batch in rows.batches {
        out.put_data(&objects(batch?, "\n", || "")?)?;
    }
    Ok(())
}

fn objects(
    batch: RecordBatch,
    after: &str,
    mut before: impl FnMut() -> &'static str,
) -> Result<Vec<u8>> {
    let rows = StructArray::from(batch);
    let field = Arc::new(Field::new("", rows.data_type().clone(), false));
    let options = EncoderOptions::default()
        .with_explicit_nulls(true)
        .with_encoder_factory(Arc::new(Faithful));
    let mut encoder = make_encoder(&field, &rows, &options)?;
    let mut bytes = Vec::new();
    for row in 0..rows.len() {
        bytes.extend(before().bytes());
        encoder.encode(row, &mut bytes);
        bytes.extend(after.bytes());
    }
    Ok(bytes)
}

/// Mends the two cases where Arrow's encoders lose a value: they write NaN and infinity as `null`,
/// and miss a NULL among a dictionary's values.
#[derive(Debug)]
struct Faithful;

impl EncoderFactory for Faithful {
    fn make_default_encoder<'a>(
        &self,
        field: &'a FieldRef,
        array: &'a dyn Array,
        options: &'a EncoderOptions,
    ) -> Result<Option<NullableEncoder<'a>>> {
        let encoder: Box<dyn Encoder> = match array.data_type() {
            DataType::Float64 => Box::new(Floats(array.as_primitive::<Float64Type>().values())),
            DataType::Float32 | DataType::Float16 => {
                let wide = cells::floats(array)?;
                let narrow = wide.values().iter().map(|value| *value as f32);
                Box::new(NarrowFloats(narrow.collect()))
            }
            DataType::Dictionary(..) if !array.as_any_dictionary().values().is_empty() => {
                let dictionary = array.as_any_dictionary();
                let values = make_encoder(field, dictionary.values(), options)?;
                Box::new(Lookup(dictionary.normalized_keys(), values))
            }
            _ => return Ok(None),
        };
        Ok(Some(NullableEncoder::new(encoder, array.logical_nulls())))
    }
}

fn encode_float<F: Into<f64> + serde::Serialize + Copy>(value: F, out: &mut Vec<u8>) {
    let written = match value.into() {
        wide if wide.is_finite() => serde_json::to_writer(out, &value).map_err(Into::into),
        wide => write!(out, "\"{wide}\""),
    };
    written.expect("a Vec takes any bytes");
}

struct Floats<'a>(&'a [f64]);

impl Encoder for Floats<'_> {
    fn encode(&mut self, row: usize, out: &mut Vec<u8>) {
        encode_float(self.0[row], out);
    }
}

struct NarrowFloats(Vec<f32>);

impl Encoder for NarrowFloats {
    fn encode(&mut self, row: usize, out: &mut Vec<u8>) {
        encode_float(self.0[row], out);
    }
}

struct Lookup<'a>(Vec<usize>, NullableEncoder<'a>);

impl Encoder for Lookup<'_> {
    fn encode(&mut self, row: usize, out: &mut Vec<u8>) {
        self.1.encode(self.0[row], out);
    }
}
