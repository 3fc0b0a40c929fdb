//! Values as text for people.

use std::fmt::Write;

use arrow::array::{Array, AsArray, Float64Array};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Field, Float64Type};
use arrow::error::Result;
use arrow::util::display::{
    ArrayFormatter, ArrayFormatterFactory, DisplayIndex, FormatOptions, FormatResult,
};

/// `value` with `digits` decimals, or as many as it takes not to look like exactly 0 or 1.
pub fn number(value: f64, digits: u8) -> String {
    let digits = usize::from(digits);
    let size = value.abs();
    if !value.is_finite() {
        return value.to_string();
    }
    if value == 0.0 {
        return format!("{:.digits$}", 0.0);
    }
    let unit = 0.1_f64.powi(digits as i32);
    if size < 0.5 * unit || size < (9.99 * unit).min(0.001) || size >= 1e15 {
        let text = format!("{value:.*e}", digits.saturating_sub(2).max(1));
        let (mantissa, exponent) = text.split_once('e').expect("it was written with one");
        return format!(
            "{}e{exponent}",
            mantissa.trim_end_matches('0').trim_end_matches('.')
        );
    }
    // Nearer to 1 than this is the noise of a sum, and no rate.
    let gap = Some(1.0 - size).filter(|gap| (1e-10..=0.5 * unit).contains(gap));
    let digits = gap.map_or(digits, |gap| (-(gap * 1.001).log10()).ceil() as usize);
    format!("{value:.digits$}")
}

/// The fewest decimals, from one to `digits`, that show a column of floats as well as `digits` do.
pub fn enough_digits(array: &dyn Array, digits: u8) -> Result<u8> {
    if !array.data_type().is_floating() {
        return Ok(digits);
    }
    let mut enough = digits.min(1);
    for value in floats(array)?.iter().flatten().filter(|v| v.is_finite()) {
        let text = number(value, digits);
        let decimals = text.trim_end_matches('0').rsplit_once('.');
        let is_round = text
            .parse()
            .is_ok_and(|shown: f64| shown as f32 == value as f32);
        match decimals {
            Some((_, decimals)) if is_round && !text.contains('e') => {
                enough = enough.max(decimals.len() as u8);
            }
            _ => return Ok(digits),
        }
    }
    Ok(enough.min(digits))
}

/// Any column of numbers, as Float64.
pub fn floats(array: &dyn Array) -> Result<Float64Array> {
    Ok(cast(array, &DataType::Float64)?
        .as_primitive::<Float64Type>()
        .clone())
}

/// The text of each cell, with floats rounded if `digits` says so. NULL is `None`.
pub fn texts(array: &dyn Array, digits: Option<u8>) -> Result<Vec<Option<String>>> {
    let rounding = digits.map(Rounding);
    let rounding = rounding.as_ref().map(|it| it as &dyn ArrayFormatterFactory);
    let options = FormatOptions::new()
        .with_null("NULL")
        .with_formatter_factory(rounding);
    let own = rounding.and_then(|it| it.create_array_formatter(array, &options, None).transpose());
    let formatter = own.unwrap_or_else(|| ArrayFormatter::try_new(array, &options))?;
    let nulls = array.logical_nulls();
    let cell = |row| match &nulls {
        Some(nulls) if nulls.is_null(row) => Ok(None),
        _ => formatter.value(row).try_to_string().map(Some),
    };
    (0..array.len()).map(cell).collect()
}

/// Has Arrow write floats with [`number`], inside lists too.
#[derive(Debug)]
struct Rounding(u8);

impl ArrayFormatterFactory for Rounding {
    fn create_array_formatter<'a>(
        &self,
        array: &'a dyn Array,
        _: &FormatOptions<'a>,
        _: Option<&'a Field>,
    ) -> Result<Option<ArrayFormatter<'a>>> {
        if !array.data_type().is_floating() {
            return Ok(None);
        }
        let rounded = Rounded(floats(array)?, self.0);
        Ok(Some(ArrayFormatter::new(Box::new(rounded), true)))
    }
}

struct Rounded(Float64Array, u8);

impl DisplayIndex for Rounded {
    fn write(&self, row: usize, out: &mut dyn Write) -> FormatResult {
        if self.0.is_null(row) {
            return Ok(out.write_str("NULL")?);
        }
        Ok(out.write_str(&number(self.0.value(row), self.1))?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_never_makes_a_zero_or_a_one() {
        for (value, digits, text) in [
            (2.0 / 3.0, 4, "0.6667"),
            (0.001, 4, "0.0010"),
            (1e-6, 4, "1e-6"),
            (-0.000_123_44, 4, "-1.23e-4"),
            (0.04, 2, "0.04"),
            (0.004, 2, "4e-3"),
            (0.000_12, 6, "0.000120"),
            (0.999_99, 4, "0.99999"),
            (0.999_996, 4, "0.999996"),
            (1.0 - 1e-15, 4, "1.0000"),
            (-0.0, 2, "0.00"),
            (2.5e20, 4, "2.5e20"),
            (f64::INFINITY, 4, "inf"),
        ] {
            assert_eq!(number(value, digits), text);
        }
    }

    #[test]
    fn only_round_columns_lose_their_zeros() {
        let digits = |values: &[f64]| enough_digits(&Float64Array::from(values.to_vec()), 4);
        assert_eq!(digits(&[12.0, 3.0]).unwrap(), 1);
        assert_eq!(digits(&[0.5, 0.25]).unwrap(), 2);
        assert_eq!(digits(&[0.5, 0.900_01]).unwrap(), 4);
    }
}
