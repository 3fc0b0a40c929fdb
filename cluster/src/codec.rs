//! Plans as bytes.

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::Schema;
use ballista_core::serde::BallistaPhysicalExtensionCodec;
use datafusion::common::{ScalarValue, plan_err};
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::TaskContext;
use datafusion::logical_expr::{AggregateUDF, ScalarUDF, WindowUDF};
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_expr::expressions::lit;
use datafusion::physical_expr::scalar_subquery::ScalarSubqueryExpr;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::empty::EmptyExec;
use datafusion_proto::bytes::{
    physical_plan_from_bytes_with_extension_codec, physical_plan_to_bytes_with_proto_converter,
};
use datafusion_proto::physical_plan::to_proto::serialize_physical_expr_with_converter;
use datafusion_proto::physical_plan::{
    PhysicalExtensionCodec, PhysicalPlanDecodeContext, PhysicalPlanNodeExt,
    PhysicalProtoConverterExtension,
};
use datafusion_proto::protobuf::{PhysicalExprNode, PhysicalPlanNode};
use prost::Message;

use crate::gather::GatherExec;
use crate::text::TextExec;

pub type Plan = Arc<dyn ExecutionPlan>;

/// The most bytes in one message. A plan lists its files and holds its in-memory tables.
pub const MAX_MESSAGE: u32 = 256 << 20;
const MAX_PLAN: usize = MAX_MESSAGE as usize / 4;

/// The first byte of an operator. Each of ours is followed by a plan that serves as its model.
const BALLISTA: u8 = 0;
const TEXT: u8 = 1;
const GATHER: u8 = 2;

/// A job whose subqueries have run.
pub fn encode(job: &Plan) -> Result<Vec<u8>> {
    encode_with(job, Subqueries::Known)
}

/// Fails if the servers, with their functions, could not take in the job.
pub fn rehearse(job: &Plan, servers: &TaskContext) -> Result<()> {
    let bytes = encode_with(job, Subqueries::Pending)?;
    if bytes.len() > MAX_PLAN {
        return plan_err!(
            "its in-memory tables and lists of files take over {} MiB; write the tables to files",
            MAX_PLAN >> 20
        );
    }
    physical_plan_from_bytes_with_extension_codec(&bytes, servers, &Codec::default()).map(drop)
}

fn encode_with(job: &Plan, subqueries: Subqueries) -> Result<Vec<u8>> {
    Ok(
        physical_plan_to_bytes_with_proto_converter(job.clone(), &Codec::default(), &subqueries)?
            .into(),
    )
}

/// Our operators, beside Ballista's.
#[derive(Debug, Default)]
pub struct Codec(BallistaPhysicalExtensionCodec);

impl PhysicalExtensionCodec for Codec {
    fn try_encode(
        &self,
        step: Plan,
        bytes: &mut Vec<u8>,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> Result<()> {
        let (kind, model): (_, Plan) = match step.downcast_ref::<GatherExec>() {
            Some(gather) => (GATHER, gather.model.clone()),
            None if step.is::<TextExec>() => (TEXT, Arc::new(EmptyExec::new(step.schema()))),
            None => {
                bytes.push(BALLISTA);
                return self.0.try_encode(step, bytes, converter);
            }
        };
        bytes.push(kind);
        bytes.extend(
            converter
                .execution_plan_to_proto(&model, self)?
                .encode_to_vec(),
        );
        Ok(())
    }

    fn try_decode(
        &self,
        bytes: &[u8],
        inputs: &[Plan],
        context: &TaskContext,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> Result<Plan> {
        let model = |bytes| physical_plan_from_bytes_with_extension_codec(bytes, context, self);
        match (bytes, inputs) {
            ([BALLISTA, rest @ ..], _) => self.0.try_decode(rest, inputs, context, converter),
            ([TEXT, rest @ ..], [input]) => Ok(Arc::new(TextExec::new(
                model(rest)?.schema(),
                input.clone(),
            ))),
            ([GATHER, rest @ ..], [input]) => {
                Ok(Arc::new(GatherExec::new(model(rest)?, input.clone())?))
            }
            _ => plan_err!("an unknown operator"),
        }
    }

    fn try_decode_udf(&self, name: &str, _: &[u8]) -> Result<Arc<ScalarUDF>> {
        Err(unknown(name))
    }

    fn try_decode_udaf(&self, name: &str, _: &[u8]) -> Result<Arc<AggregateUDF>> {
        Err(unknown(name))
    }

    fn try_decode_udwf(&self, name: &str, _: &[u8]) -> Result<Arc<WindowUDF>> {
        Err(unknown(name))
    }
}

fn unknown(function: &str) -> DataFusionError {
    DataFusionError::Plan(format!("only the client has the function {function}"))
}

/// Writes each scalar subquery as its value, since the client has run it.
enum Subqueries {
    Known,
    /// NULL stands in for each.
    Pending,
}

impl PhysicalProtoConverterExtension for Subqueries {
    fn physical_expr_to_proto(
        &self,
        expr: &Arc<dyn PhysicalExpr>,
        codec: &dyn PhysicalExtensionCodec,
    ) -> Result<PhysicalExprNode> {
        if !expr.is::<ScalarSubqueryExpr>() {
            return serialize_physical_expr_with_converter(expr, codec, self);
        }
        let nothing = RecordBatch::new_empty(Arc::new(Schema::empty()));
        let value = match self {
            Self::Known => {
                ScalarValue::try_from_array(&expr.evaluate(&nothing)?.into_array(1)?, 0)?
            }
            Self::Pending => expr.data_type(&nothing.schema())?.try_into()?,
        };
        self.physical_expr_to_proto(&lit(value), codec)
    }

    fn execution_plan_to_proto(
        &self,
        plan: &Plan,
        codec: &dyn PhysicalExtensionCodec,
    ) -> Result<PhysicalPlanNode> {
        PhysicalPlanNode::try_from_physical_plan_with_converter(plan.clone(), codec, self)
    }

    fn proto_to_execution_plan(
        &self,
        plan: &PhysicalPlanNode,
        context: &PhysicalPlanDecodeContext,
    ) -> Result<Plan> {
        self.default_proto_to_execution_plan(plan, context)
    }

    fn proto_to_physical_expr(
        &self,
        expr: &PhysicalExprNode,
        schema: &Schema,
        context: &PhysicalPlanDecodeContext,
    ) -> Result<Arc<dyn PhysicalExpr>> {
        self.default_proto_to_physical_expr(expr, schema, context)
    }
}
