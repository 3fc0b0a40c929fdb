//! Columns that come from a file's path: `key=value` folders, and `filename`.

use std::sync::Arc;

use arrow::array::{AsArray, RecordBatch};
use arrow::datatypes::{DataType, Field, Schema};
use datafusion::catalog::Session;
use datafusion::common::{DFSchema, ScalarValue, plan_err};
use datafusion::datasource::listing::helpers::expr_applicable_for_cols;
use datafusion::error::Result;
use datafusion::logical_expr::Expr;
use datafusion::logical_expr::expr_rewriter::unnormalize_col;
use itertools::Itertools;
use percent_encoding::percent_decode_str;

use super::failure::check_same_columns;
use super::listing::Shard;
use super::options::Options;
use super::text::cell::Forms;

const FILENAME: &str = "filename";
/// How Hive, Spark and Arrow spell NULL in a folder's name.
const NULL: &str = "__HIVE_DEFAULT_PARTITION__";

#[derive(Clone, Debug)]
pub struct Constants {
    pub fields: Vec<Field>,
    /// For each file, its value of each field.
    pub values: Vec<Vec<Option<String>>>,
}

impl Constants {
    /// The columns of these paths, less any that the files hold themselves.
    pub fn new(shards: &[Shard], own: &Schema, options: &Options) -> Result<Self> {
        if options.filename && own.index_of(FILENAME).is_ok() {
            return plan_err!("{} has a column named {FILENAME} already", shards[0].name);
        }
        let pairs = |shard: &Shard| {
            let folders = shard
                .below
                .split('/')
                .dropping_back(1)
                .filter_map(|folder| folder.split_once('='));
            let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
            let pairs = folders.map(|(key, value)| {
                (
                    decoded(key),
                    Some(decoded(value)).filter(|value| value != NULL),
                )
            });
            let filename = options
                .filename
                .then(|| (FILENAME.into(), Some(shard.name.clone())));
            let is_new = |(key, _): &(String, _)| !key.is_empty() && own.index_of(key).is_err();
            pairs
                .chain(filename)
                .filter(is_new)
                .unique_by(|(key, _)| key.clone())
                .collect_vec()
        };
        let keys = pairs(&shards[0])
            .into_iter()
            .map(|(key, _)| key)
            .collect_vec();
        let mut values = Vec::new();
        for shard in shards {
            let mut pairs = pairs(shard);
            check_same_columns(
                (&shards[0].name, keys.iter()),
                (&shard.name, pairs.iter().map(|(key, _)| key)),
            )?;
            pairs.sort_by_key(|(key, _)| keys.iter().position(|known| known == key));
            values.push(pairs.into_iter().map(|(_, value)| value).collect_vec());
        }
        let field = |(index, key): (usize, &String)| {
            let texts = values.iter().filter_map(|values| values[index].as_deref());
            let guess = || {
                if key == FILENAME {
                    DataType::Utf8View
                } else {
                    data_type(texts)
                }
            };
            Field::new(
                key,
                options.declared(key).cloned().unwrap_or_else(guess),
                true,
            )
        };
        let fields = keys.iter().enumerate().map(field).collect();
        Ok(Self { fields, values })
    }

    pub fn scalars(&self, file: usize) -> Result<Vec<ScalarValue>> {
        self.values[file]
            .iter()
            .zip(&self.fields)
            .map(|(text, field)| constant(text, field))
            .collect()
    }

    /// Whether a filter can rule out files by their paths.
    pub fn decides(&self, filter: &Expr) -> bool {
        let names = self
            .fields
            .iter()
            .map(|field| field.name().as_str())
            .collect_vec();
        filter.any_column_refs() && expr_applicable_for_cols(&names, filter)
    }

    /// The files that may hold rows that pass the filters.
    pub fn prune(&self, filters: &[Expr], state: &dyn Session) -> Result<Vec<usize>> {
        let files = 0..self.values.len();
        let Some(filter) = filters
            .iter()
            .filter(|filter| self.decides(filter))
            .cloned()
            .reduce(Expr::and)
        else {
            return Ok(files.collect());
        };
        let column = |(index, field)| {
            let scalars = self
                .values
                .iter()
                .map(|values: &Vec<_>| constant(&values[index], field));
            scalars.process_results(|scalars| ScalarValue::iter_to_array(scalars))?
        };
        let schema = Arc::new(Schema::new(self.fields.clone()));
        let columns = (0usize..).zip(&self.fields).map(column).try_collect()?;
        let paths = RecordBatch::try_new(schema.clone(), columns)?;
        let filter =
            state.create_physical_expr(unnormalize_col(filter), &DFSchema::try_from(schema)?)?;
        let passes = filter.evaluate(&paths)?.into_array(paths.num_rows())?;
        Ok(passes
            .as_boolean()
            .iter()
            .positions(|passes| passes == Some(true))
            .collect())
    }
}

pub fn constant(text: &Option<String>, field: &Field) -> Result<ScalarValue> {
    ScalarValue::Utf8(text.clone()).cast_to(field.data_type())
}

/// Fractions stay text, or `version=1.1` and `version=1.10` would be one.
fn data_type<'a>(texts: impl Iterator<Item = &'a str>) -> DataType {
    let form = |text: &str| match Forms::of(text.as_bytes()) {
        Forms::INTEGER if text.parse::<i64>().is_err() => Forms::TEXT,
        form => form,
    };
    match texts.map(form).all_equal_value() {
        Ok(Forms::INTEGER) => DataType::Int64,
        Ok(Forms::BOOLEAN) => DataType::Boolean,
        Ok(Forms::DATE) => DataType::Date32,
        _ => DataType::Utf8View,
    }
}
