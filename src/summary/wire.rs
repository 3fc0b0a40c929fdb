//! Summaries as bytes, on their way from one accumulator to another within a query.

use bytemuck::Pod;

use super::{Error, Label, LabelId, Labels, Result, Workspace};

const NUMBER: u8 = 0;
const TEXT: u8 = 1;
const TUPLE: u8 = 2;

pub struct Writer<'a> {
    pub bytes: &'a mut Vec<u8>,
    pub labels: &'a Labels,
    pub workspace: &'a Workspace,
}

impl Writer<'_> {
    pub fn value<T: Pod>(&mut self, value: T) {
        self.bytes.extend_from_slice(bytemuck::bytes_of(&value));
    }

    pub fn count(&mut self, count: usize) {
        self.value(count as u64);
    }

    pub fn values<T: Pod>(&mut self, values: &[T]) {
        self.count(values.len());
        self.bytes.extend_from_slice(bytemuck::cast_slice(values));
    }

    /// Writes the label itself, since the reader has other ids.
    pub fn label(&mut self, id: LabelId) {
        self.spell(self.labels.get(id));
    }

    fn spell(&mut self, label: &Label) {
        match label {
            Label::Number(number) => {
                self.value(NUMBER);
                self.value(*number);
            }
            Label::Text(text) => {
                self.value(TEXT);
                self.values(text.as_bytes());
            }
            Label::Tuple(parts) => {
                self.value(TUPLE);
                self.count(parts.len());
                parts.iter().for_each(|part| self.spell(part));
            }
        }
    }
}

pub struct Reader<'a> {
    pub bytes: &'a [u8],
    pub labels: &'a mut Labels,
    pub workspace: &'a Workspace,
}

impl<'a> Reader<'a> {
    pub fn value<T: Pod>(&mut self) -> Result<T> {
        self.take(size_of::<T>()).map(bytemuck::pod_read_unaligned)
    }

    pub fn count(&mut self) -> Result<usize> {
        Ok(self.value::<u64>()? as usize)
    }

    pub fn values<T: Pod>(&mut self) -> Result<impl Iterator<Item = T> + use<'a, T>> {
        let length = self.count()?.saturating_mul(size_of::<T>());
        let values = self.take(length)?.chunks_exact(size_of::<T>());
        Ok(values.map(bytemuck::pod_read_unaligned))
    }

    pub fn label(&mut self) -> Result<LabelId> {
        let label = self.spelled()?;
        Ok(self.labels.intern(label))
    }

    fn spelled(&mut self) -> Result<Label> {
        Ok(match self.value()? {
            NUMBER => Label::Number(self.value()?),
            TEXT => {
                let length = self.count()?;
                Label::Text(String::from_utf8_lossy(self.take(length)?).into())
            }
            _ => {
                let parts = (0..self.count()?).map(|_| self.spelled());
                Label::Tuple(parts.collect::<Result<_>>()?)
            }
        })
    }

    fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.bytes.split_off(..length).ok_or_else(damaged)
    }
}

pub(super) fn damaged() -> Error {
    Error::Invalid("received a damaged partial result".into())
}
