//! One job, from the client's side. Ballista's own client would leave it running after Ctrl-C,
//! and would wait for ever on a cluster with no executor.

use std::future::poll_fn;
use std::thread;
use std::time::{Duration, Instant};

use arrow::array::RecordBatch;
use ballista_core::client::BallistaClient;
use ballista_core::error::BallistaError;
use ballista_core::extension::SessionConfigHelperExt;
use ballista_core::ids::new_instance_id;
use ballista_core::serde::protobuf::execute_query_params::Query;
use ballista_core::serde::protobuf::job_status::Status;
use ballista_core::serde::protobuf::scheduler_grpc_client::SchedulerGrpcClient;
use ballista_core::serde::protobuf::{
    CancelJobParams, CleanJobDataParams, ExecuteQueryParams, GetJobStatusParams, PartitionLocation,
    execute_query_result,
};
use ballista_core::utils::{GrpcClientConfig, create_grpc_client_endpoint};
use ballista_core::version::insert_version_header;
use datafusion::common::{exec_datafusion_err, exec_err, internal_err};
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::SendableRecordBatchStream;
use datafusion::prelude::SessionConfig;
use futures::{Stream, StreamExt, TryStreamExt, stream};
use tonic::client::GrpcService;
use tonic::codegen::http;
use tonic::transport::Channel;

use crate::address::Address;
use crate::codec::MAX_MESSAGE;
use crate::failure;

const LONGEST_PAUSE: Duration = Duration::from_millis(200);
/// How long a job waits on a cluster that has no executor, or no record of it.
const PATIENCE: Duration = Duration::from_secs(10);
/// How long the scheduler has to acknowledge the end of a job.
const FAREWELL: Duration = Duration::from_millis(400);

/// Dropping it stops the job and removes its files from the executors.
pub struct Job {
    id: String,
    address: Address,
    channel: Channel,
    is_running: bool,
}

impl Job {
    pub async fn submit(address: Address, plan: Vec<u8>, config: &SessionConfig) -> Result<Self> {
        let channel = dial(&address).await?;
        let mut request = tonic::Request::new(ExecuteQueryParams {
            query: Some(Query::PhysicalPlan(plan)),
            settings: config.to_key_value_pairs(),
            session_id: new_instance_id(),
            operation_id: new_instance_id(),
        });
        insert_version_header(request.metadata_mut());
        let reply = scheduler(&channel).execute_query(request).await;
        match reply
            .map_err(|error| lost(&address, error))?
            .into_inner()
            .result
        {
            Some(execute_query_result::Result::Success(job)) => Ok(Self {
                id: job.job_id,
                address,
                channel,
                is_running: true,
            }),
            refusal => exec_err!(
                "the scheduler at {address} refused the query; does it run this version of \
                 evalql? {refusal:?}"
            ),
        }
    }

    /// Waits for the job to end, and then fetches its result.
    pub async fn rows(mut self) -> Result<impl Stream<Item = Result<RecordBatch>>> {
        let parts = stream::iter(self.finish().await?).then(fetch);
        let rows = parts.map_err(BallistaError::into_datafusion).try_flatten();
        Ok(rows.map_err(move |error| {
            let job = &self;
            exec_datafusion_err!(
                "cannot fetch the result from an executor of {}: {error}",
                job.address
            )
        }))
    }

    async fn finish(&mut self) -> Result<Vec<PartitionLocation>> {
        let mut pause = Duration::from_millis(1);
        let mut last_well = Instant::now();
        loop {
            let status = self.status().await?;
            self.is_running = !matches!(status, Some(Status::Successful(_) | Status::Failed(_)));
            match status {
                Some(Status::Successful(job)) => return Ok(job.partition_location),
                Some(Status::Failed(job)) => return Err(failure::receive(&job.error)),
                Some(_) if self.has_executors().await? => last_well = Instant::now(),
                // The scheduler knows of a job only a moment after it has accepted it.
                None if last_well.elapsed() > PATIENCE => {
                    return Err(lost(&self.address, "it has forgotten the job"));
                }
                _ if last_well.elapsed() > PATIENCE => {
                    return exec_err!(
                        "the cluster at {0} has no executor; start one with \
                         `evalql-cluster executor --scheduler {0}`",
                        self.address
                    );
                }
                _ => {}
            }
            tokio::time::sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 5 / 4);
        }
    }

    async fn status(&self) -> Result<Option<Status>> {
        let job_id = self.id.clone();
        let reply = scheduler(&self.channel)
            .get_job_status(GetJobStatusParams { job_id })
            .await;
        let job = reply
            .map_err(|error| lost(&self.address, error))?
            .into_inner()
            .status;
        Ok(job.and_then(|job| job.status))
    }

    async fn has_executors(&mut self) -> Result<bool> {
        let mut request = http::Request::new(tonic::body::Body::empty());
        *request.uri_mut() = http::Uri::from_static("/readyz");
        let reply = async {
            poll_fn(|context| self.channel.poll_ready(context)).await?;
            self.channel.call(request).await
        };
        let reply = reply.await.map_err(|error| lost(&self.address, error))?;
        Ok(reply.status().is_success())
    }

    async fn end(&self) -> Result<(), Box<dyn std::error::Error>> {
        let (mut scheduler, job_id) = (scheduler(&dial(&self.address).await?), self.id.clone());
        if self.is_running {
            scheduler.cancel_job(CancelJobParams { job_id }).await?;
        } else {
            let whole_job = CleanJobDataParams {
                job_id,
                remove_stage_ids: Vec::new(),
            };
            scheduler.clean_job_data(whole_job).await?;
        }
        Ok(())
    }
}

impl Drop for Job {
    // The caller's runtime may be shutting down, so this brings its own. If it fails, the
    // scheduler removes the job's files later.
    fn drop(&mut self) {
        let end = || {
            let runtime = tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build();
            let end = async { tokio::time::timeout(FAREWELL, self.end()).await.is_ok() };
            runtime.is_ok_and(|runtime| runtime.block_on(end))
        };
        thread::scope(|scope| drop(scope.spawn(end)));
    }
}

async fn dial(address: &Address) -> Result<Channel> {
    let url = format!("http://{}:{}", address.host, address.port);
    let config = GrpcClientConfig::default();
    let channel = async {
        create_grpc_client_endpoint(url, Some(&config))?
            .connect()
            .await
    };
    channel.await.map_err(|error| {
        let causes =
            std::iter::successors(Some(&error as &dyn std::error::Error), |it| it.source());
        exec_datafusion_err!(
            "cannot reach a scheduler at {address}: {}",
            causes.last().unwrap_or(&error)
        )
    })
}

fn scheduler(channel: &Channel) -> SchedulerGrpcClient<Channel> {
    SchedulerGrpcClient::new(channel.clone()).max_decoding_message_size(MAX_MESSAGE as usize)
}

fn lost(address: &Address, cause: impl std::fmt::Display) -> DataFusionError {
    exec_datafusion_err!("lost the scheduler at {address}: {cause}")
}

async fn fetch(part: PartitionLocation) -> Result<SendableRecordBatchStream, BallistaError> {
    let layout = part.layout();
    let (Some(executor), Some(id)) = (part.executor_meta, part.partition_id) else {
        return Ok(internal_err!("a part of the result has no place")?);
    };
    let config = GrpcClientConfig::default();
    let mut client = BallistaClient::try_new(
        &executor.host,
        executor.port as u16,
        MAX_MESSAGE as usize,
        false,
        None,
        config.io_retries_times,
        config.io_retry_wait_time_ms,
        0,
        0,
    )
    .await?;
    // In blocks and not in Flight's batches, since one row can hold a whole curve.
    let as_batches = false;
    client
        .fetch_partition(&executor.id, &id.into(), part.file_id, layout, as_batches)
        .await
}
