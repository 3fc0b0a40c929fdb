//! All that an accumulator must know of its calls, in a form that travels with the plan.

use std::sync::Arc;

use arrow::array::{ArrayRef, NullArray, StructArray};
use arrow::datatypes::{DataType, Field};
use datafusion::common::{ScalarValue, internal_datafusion_err};
use datafusion::error::{DataFusionError, Result};
use datafusion::prelude::{Expr, lit};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::arrays::{item_type, unpacked};
use crate::metrics::parameters::RANKED;
use crate::metrics::{Call, Options, Role};
use crate::summary;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Spec {
    pub summary: SummaryKind,
    /// Whether labels are read as positive or negative, rather than as classes.
    pub binary: bool,
    /// The arguments before the spec itself, each with its SQL for messages.
    pub columns: Vec<(Role, String)>,
    /// With more than one call, the result is a struct with a field for each.
    pub calls: Vec<Call>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SummaryKind {
    Counts,
    Classes,
    Cells,
    Ranked,
    RankedClasses,
    PairedScores,
    Retrieved,
    Errors,
    Losses,
    Ranks,
    Bins,
}

impl SummaryKind {
    /// Whether it grows with the rows.
    pub fn holds_rows(self) -> bool {
        matches!(
            self,
            Self::Ranked | Self::RankedClasses | Self::PairedScores | Self::Retrieved
        )
    }
}

impl Spec {
    /// The spec as an aggregate's last argument. It is written into the literal's *type*, since
    /// types are all that DataFusion shows a function when it asks for the result's type, and
    /// arguments are all that survives the serialisation of a plan.
    pub fn to_literal(&self) -> Result<Expr> {
        let json =
            serde_json::to_string(self).map_err(|error| internal_datafusion_err!("{error}"))?;
        let field = Arc::new(Field::new(json, DataType::Null, true));
        let carrier = StructArray::from(vec![(field, Arc::new(NullArray::new(1)) as ArrayRef)]);
        Ok(lit(ScalarValue::Struct(Arc::new(carrier))))
    }

    pub fn from_type(last_argument: Option<&DataType>) -> Result<Self> {
        let spec = match last_argument {
            Some(DataType::Struct(fields)) => fields.first(),
            _ => None,
        };
        let spec = spec.and_then(|field| serde_json::from_str::<Self>(field.name()).ok());
        spec.filter(|spec| !spec.calls.is_empty()).ok_or_else(|| {
            DataFusionError::Plan("this function is evalql's own; call a metric instead".into())
        })
    }

    pub fn from_arguments(arguments: &[Expr]) -> Result<Self> {
        let literal = arguments.last().and_then(Expr::as_literal);
        Self::from_type(literal.map(ScalarValue::data_type).as_ref())
    }

    /// The position of a role among the arguments.
    pub fn position(&self, role: Role) -> Option<usize> {
        self.columns.iter().position(|(own, _)| *own == role)
    }

    pub fn has(&self, role: Role) -> bool {
        self.position(role).is_some()
    }

    /// The options that say how columns are read, on which fused calls agree.
    pub fn options(&self) -> &Options {
        &self.calls[0].options
    }

    pub fn blame(&self, error: summary::Error) -> DataFusionError {
        let names = self.calls.iter().map(|call| call.function.name());
        super::blame(names.unique().join(", "), error)
    }
}

/// A bound call with the types of its arguments: what accumulators are started from.
#[derive(Clone, Debug)]
pub struct Recipe {
    pub spec: Arc<Spec>,
    pub types: Types,
}

impl Recipe {
    pub fn new(arguments: &[DataType]) -> Result<Self> {
        let spec = Arc::new(Spec::from_type(arguments.last())?);
        let types = Types::of(&spec, arguments);
        Ok(Self { spec, types })
    }
}

/// The types of a call's columns.
#[derive(Clone, Debug, Default)]
pub struct Types(pub Vec<(Role, DataType)>);

impl Types {
    pub fn of<'a>(spec: &Spec, arguments: impl IntoIterator<Item = &'a DataType>) -> Self {
        let roles = spec.columns.iter().map(|(role, _)| *role);
        Self(roles.zip(arguments.into_iter().cloned()).collect())
    }

    /// The type of a role's values, whether or not they are in a dictionary.
    pub fn get(&self, role: Role) -> Option<&DataType> {
        let column = self.0.iter().find(|(own, _)| *own == role);
        column.map(|(_, kind)| unpacked(kind))
    }

    pub fn has(&self, role: Role) -> bool {
        self.get(role).is_some()
    }

    /// The types of the predicted and true labels. A score with a threshold is a Boolean.
    pub fn labels(&self) -> impl Iterator<Item = &DataType> {
        let outputs = [Role::Output, Role::SecondOutput]
            .into_iter()
            .filter_map(|role| self.get(role));
        let thresholded = self.has(Role::Threshold);
        let outputs = outputs.map(move |kind| {
            if thresholded {
                &DataType::Boolean
            } else {
                kind
            }
        });
        outputs.chain(self.get(Role::Truth))
    }

    pub fn has_boolean_labels(&self) -> bool {
        self.labels().contains(&DataType::Boolean)
    }

    /// The type of the items, if the model's output is a list.
    pub fn items(&self) -> Option<&DataType> {
        self.get(Role::Output).and_then(item_type)
    }

    /// Whether the model's output is a list of labels, best first, rather than of scores.
    pub fn is_ranking(&self, call: &Call) -> bool {
        let of_text = self.items().is_some_and(DataType::is_string);
        call.function.takes(&RANKED) && call.options.flag(&RANKED).unwrap_or(of_text)
    }
}

/// Whether a type can hold labels or scores.
pub fn is_plain(kind: &DataType) -> bool {
    let kind = unpacked(kind);
    kind.is_numeric() || kind.is_string() || matches!(kind, DataType::Boolean | DataType::Null)
}
