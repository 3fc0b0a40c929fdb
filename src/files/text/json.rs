//! JSON Lines: one object on each line.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use arrow::array::{ArrayRef, ListArray, NullBufferBuilder, StructArray};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::{DataType, Field};
use arrow::error::ArrowError;
use memchr::memmem;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use super::builder::Builder;
use super::cell::{self, Forms};
use super::kind::{Decimal, Kind};
use super::{BYTE_ORDER_MARK, Fault, excerpt, line_ends};

/// Values that nest deeper, and objects with more keys, stay JSON text.
const MAX_DEPTH: usize = 16;
const MAX_KEYS: usize = 1000;

const POINT: Decimal = Decimal::Given(b'.');
/// Python writes `NaN` and `Infinity`, which are not JSON. These numbers stand in for them.
const STAND_INS: [(&str, &str); 2] = [("NaN", "0e9999"), ("Infinity", "1e9999")];
/// Other writers, ours among them, put them in quotes.
const QUOTED_FLOATS: [&str; 3] = [r#""NaN""#, r#""inf""#, r#""-inf""#];

/// Visits each line that holds anything. An error from `visit` is the cause of a fault on that line.
pub fn lines(text: &[u8], mut visit: impl FnMut(&str) -> Result<(), String>) -> Result<(), Fault> {
    let needs_stand_ins = STAND_INS
        .iter()
        .any(|(word, _)| memmem::find(text, word.as_bytes()).is_some());
    let mut start = 0;
    for (number, end) in line_ends(text).chain([text.len()]).enumerate() {
        let line = &text[std::mem::replace(&mut start, end + 1)..end];
        let line = line
            .strip_prefix(BYTE_ORDER_MARK)
            .unwrap_or(line)
            .trim_ascii();
        let line = simdutf8::basic::from_utf8(line).expect("a chunk is UTF-8");
        let line = if needs_stand_ins {
            with_stand_ins(line).into()
        } else {
            Cow::from(line)
        };
        if !line.is_empty() {
            visit(&line).map_err(|cause| Fault::new(number, cause))?;
        }
    }
    Ok(())
}

fn with_stand_ins(line: &str) -> String {
    let mut inside = false;
    let part = |part: &str| {
        let was_inside = inside;
        let slashes = part.bytes().rev().skip(1).take_while(|byte| *byte == b'\\');
        inside ^= slashes.count() % 2 == 0;
        let replace = |part: String, (word, number): &(&str, &str)| part.replace(word, number);
        if was_inside {
            part.into()
        } else {
            STAND_INS.iter().fold(part.into(), replace)
        }
    };
    line.split_inclusive('"').map(part).collect()
}

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// Visits each key of an object, with the text of its value.
pub fn members<'a>(
    object: &'a str,
    visit: impl FnMut(&str, &'a str) -> Result<(), String>,
) -> Result<(), String> {
    struct Members<F>(F);

    impl<'a, F: FnMut(&str, &'a str) -> Result<(), String>> Visitor<'a> for Members<F> {
        type Value = Result<(), String>;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<M: MapAccess<'a>>(mut self, mut map: M) -> Result<Self::Value, M::Error> {
            let mut outcome = Ok(());
            while let Some((Text(key), value)) = map.next_entry::<_, &RawValue>()? {
                outcome = outcome.and_then(|()| (self.0)(&key, value.get()));
            }
            Ok(outcome)
        }
    }

    if object.starts_with('[') {
        return Err("this is a JSON array; save one JSON object on each line, as pandas does with lines=True".into());
    }
    let mut parser = serde_json::Deserializer::from_str(object);
    let outcome = parser.deserialize_map(Members(visit));
    outcome
        .and_then(|outcome| parser.end().map(|()| outcome))
        .map_err(|error| {
            let error = error.to_string();
            let cause = error
                .rsplit_once(" at line ")
                .map_or(&*error, |(cause, _)| cause);
            format!(
                "{} is not one JSON object on one line: {cause}",
                excerpt(object.as_bytes())
            )
        })?
}

fn items(array: &str) -> impl Iterator<Item = &str> {
    let items: Vec<&RawValue> = serde_json::from_str(array).expect("the line was parsed before");
    items.into_iter().map(RawValue::get)
}

fn form(value: &str) -> Forms {
    match value.as_bytes() {
        [b'n', ..] => Forms::EMPTY,
        [b't' | b'f', ..] => Forms::BOOLEAN,
        [b'"', ..] if QUOTED_FLOATS.contains(&value) => Forms::POINT,
        [b'"', ..] => Forms::TEXT,
        [b'[', ..] => Forms::ARRAY,
        [b'{', ..] => Forms::OBJECT,
        _ if value.contains(['.', 'e', 'E']) => Forms::POINT,
        digits => cell::integer(digits).map_or(Forms::CODE, |_| Forms::INTEGER),
    }
}

/// What the values of a column were seen to be. Only those of JSON nest.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Shape {
    pub forms: Forms,
    item: Option<Box<Shape>>,
    fields: Vec<(String, Shape)>,
}

impl Shape {
    pub fn observe(&mut self, value: &str, depth: usize) -> Result<(), String> {
        let form = form(value);
        self.forms |= if depth < MAX_DEPTH { form } else { Forms::TEXT };
        let mut next = 0;
        match (form, self.forms) {
            (Forms::ARRAY, Forms::ARRAY) => {
                let shape = self.item.get_or_insert_default();
                items(value).try_for_each(|item| shape.observe(item, depth + 1))
            }
            (Forms::OBJECT, Forms::OBJECT) => {
                members(value, |key, value| match self.field(key, &mut next) {
                    Some(field) => field.observe(value, depth + 1),
                    None => Ok(()),
                })
            }
            _ => Ok(()),
        }
    }

    /// The shape under `key`, which is usually the `next` one.
    fn field(&mut self, key: &str, next: &mut usize) -> Option<&mut Self> {
        let known = (*next..self.fields.len())
            .chain(0..*next)
            .find(|index| self.fields[*index].0 == key);
        if known.is_none() && self.fields.len() == MAX_KEYS {
            self.forms |= Forms::TEXT;
            return None;
        }
        let index = known.unwrap_or_else(|| {
            self.fields.push((key.into(), Self::default()));
            self.fields.len() - 1
        });
        *next = index + 1;
        Some(&mut self.fields[index].1)
    }

    pub fn merge(&mut self, other: &Self) {
        self.forms |= other.forms;
        if let Some(item) = &other.item {
            self.item.get_or_insert_default().merge(item);
        }
        let mut next = 0;
        for (key, shape) in &other.fields {
            if let Some(field) = self.field(key, &mut next) {
                field.merge(shape);
            }
        }
    }

    /// The type of a list or a struct.
    pub fn nested_type(&self) -> Option<DataType> {
        let data_type = |shape: &Self| {
            shape
                .nested_type()
                .unwrap_or_else(|| Kind::of(shape.forms, POINT).data_type())
        };
        match (self.forms, &self.item) {
            (Forms::ARRAY, Some(item)) => Some(DataType::new_list(data_type(item), true)),
            (Forms::OBJECT, _) if !self.fields.is_empty() => {
                let fields = self
                    .fields
                    .iter()
                    .map(|(key, shape)| Field::new(key, data_type(shape), true));
                Some(DataType::Struct(fields.collect()))
            }
            _ => None,
        }
    }
}

/// Reads JSON values of one shape, and refuses any that would have changed it.
pub enum Node {
    Cells(Box<Builder>, bool),
    Lists(Box<Node>, Vec<usize>, NullBufferBuilder),
    Structs(Members, NullBufferBuilder),
}

impl Node {
    pub fn new(shape: &Shape, declared: Option<&DataType>) -> Self {
        let nulls = NullBufferBuilder::new(0);
        match (
            shape.nested_type().filter(|_| declared.is_none()),
            &shape.item,
        ) {
            (Some(DataType::List(_)), Some(item)) => {
                Self::Lists(Self::new(item, None).into(), Vec::new(), nulls)
            }
            (Some(_), _) => {
                let nodes = shape
                    .fields
                    .iter()
                    .map(|(key, shape)| (key.clone(), Some(Self::new(shape, None))));
                Self::Structs(Members::new(nodes.collect()), nulls)
            }
            (None, _) => Self::Cells(
                Builder::new(shape.forms, POINT, declared).into(),
                declared.is_some(),
            ),
        }
    }

    fn push(&mut self, value: &str) -> Option<()> {
        match (self, value.as_bytes()[0]) {
            (Self::Cells(cells, _), b'n') => cells.push(None),
            (Self::Cells(cells, is_declared), b'"')
                if cells.holds_text() || *is_declared || QUOTED_FLOATS.contains(&value) =>
            {
                let text = serde_json::from_str(value)
                    .map_or(value[1..value.len() - 1].into(), |Text(text)| text);
                cells.push(Some(&text))
            }
            (Self::Cells(cells, false), b'"' | b'[' | b'{') if !cells.holds_text() => None,
            (Self::Cells(cells, _), _) if value == STAND_INS[0].1 => cells.push(Some("NaN")),
            (Self::Cells(cells, _), _) => cells.push(Some(value)),
            (Self::Lists(node, lengths, nulls), first @ (b'[' | b'n')) => {
                let mut items = (first == b'[').then(|| items(value)).into_iter().flatten();
                lengths.push(items.try_fold(0, |count, item| node.push(item).map(|()| count + 1))?);
                nulls.append(first == b'[');
                Some(())
            }
            (Self::Structs(members, nulls), first @ (b'{' | b'n')) => {
                nulls.append(first == b'{');
                members.push(if first == b'{' { value } else { "{}" }).ok()
            }
            _ => None,
        }
    }

    fn finish(&mut self) -> Result<ArrayRef, ArrowError> {
        Ok(match self {
            Self::Cells(cells, _) => cells.finish()?,
            Self::Lists(node, lengths, nulls) => {
                let items = node.finish()?;
                let field = Field::new_list_field(items.data_type().clone(), true);
                let offsets = OffsetBuffer::from_lengths(lengths.drain(..));
                Arc::new(ListArray::try_new(
                    field.into(),
                    offsets,
                    items,
                    nulls.finish(),
                )?)
            }
            Self::Structs(members, nulls) => {
                let arrays = members.finish()?;
                let fields = members.members.iter().zip(&arrays);
                let fields = fields.map(|(member, array)| {
                    Field::new(&member.key, array.data_type().clone(), true)
                });
                Arc::new(StructArray::try_new(
                    fields.collect(),
                    arrays,
                    nulls.finish(),
                )?)
            }
        })
    }
}

struct Member {
    key: String,
    /// `None` if the query does not use it.
    node: Option<Node>,
    /// The last object that had this key, from 1.
    seen_in: usize,
}

/// Reads objects into an array for each key.
pub struct Members {
    members: Vec<Member>,
    indices: HashMap<String, usize, foldhash::fast::RandomState>,
    objects: usize,
}

impl Members {
    pub fn new(nodes: Vec<(String, Option<Node>)>) -> Self {
        Self {
            indices: nodes.iter().map(|(key, _)| key.clone()).zip(0..).collect(),
            members: nodes
                .into_iter()
                .map(|(key, node)| Member {
                    key,
                    node,
                    seen_in: 0,
                })
                .collect(),
            objects: 0,
        }
    }

    pub fn push(&mut self, object: &str) -> Result<(), String> {
        self.objects += 1;
        let mut next = 0;
        members(object, |key, value| {
            if self
                .members
                .get(next)
                .is_none_or(|member| member.key != key)
            {
                next = *self
                    .indices
                    .get(key)
                    .ok_or_else(|| format!("the key {key} is new"))?;
            }
            let member = &mut self.members[next];
            next += 1;
            if std::mem::replace(&mut member.seen_in, self.objects) == self.objects {
                return Err(format!("the key {key} is there twice"));
            }
            let pushed = member
                .node
                .as_mut()
                .map_or(Some(()), |node| node.push(value));
            pushed.ok_or_else(|| {
                format!(
                    "{} does not fit the type of {key}",
                    excerpt(value.as_bytes())
                )
            })
        })?;
        let absent = self
            .members
            .iter_mut()
            .filter(|member| member.seen_in != self.objects);
        for node in absent.filter_map(|member| member.node.as_mut()) {
            node.push("null");
        }
        Ok(())
    }

    /// The keys in use that no object has had, once there has been one.
    pub fn unseen(&self) -> impl Iterator<Item = &str> {
        let is_unseen =
            |member: &&Member| self.objects > 0 && member.seen_in == 0 && member.node.is_some();
        self.members
            .iter()
            .filter(is_unseen)
            .map(|member| member.key.as_str())
    }

    /// Takes the values so far, for the keys in use.
    pub fn finish(&mut self) -> Result<Vec<ArrayRef>, ArrowError> {
        self.members
            .iter_mut()
            .filter_map(|member| member.node.as_mut())
            .map(Node::finish)
            .collect()
    }
}
