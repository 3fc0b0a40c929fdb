//! The scheduler's process.

use std::error::Error;
use std::sync::Arc;

use ballista_scheduler::cluster::BallistaCluster;
use ballista_scheduler::config::SchedulerConfig;
use ballista_scheduler::scheduler_process::{create_scheduler, start_grpc_service_with_listener};
use datafusion::execution::SessionStateBuilder;
use datafusion_proto::protobuf::{LogicalPlanNode, PhysicalPlanNode};
use evalql::Session;
use tokio::net::TcpListener;

use crate::address::{Interface, SCHEDULER_PORT};
use crate::codec::{Codec, MAX_MESSAGE};

/// How long a result stays on the executors if its client never says that it is done.
const RESULT_SECONDS: u64 = 3600;

#[derive(clap::Args)]
pub struct Scheduler {
    #[command(flatten)]
    interface: Interface,

    /// The port to listen on; 0 takes any that is free
    #[arg(long, default_value_t = SCHEDULER_PORT)]
    port: u16,

    /// Give up on an executor that is silent for this long, and run its work again elsewhere
    #[arg(long, value_name = "SECONDS", default_value_t = 30)]
    #[arg(value_parser = clap::value_parser!(u64).range(3..=86_400))]
    executor_timeout: u64,
}

impl Scheduler {
    pub async fn serve(self) -> Result<(), Box<dyn Error>> {
        let (bind, host) = (self.interface.bind, self.interface.host());
        let listener = (TcpListener::bind((bind, self.port)).await)
            .map_err(|error| format!("cannot listen on {bind}:{}: {error}", self.port))?;
        let port = listener.local_addr()?.port();
        let state = Session::new()?.context().state();
        let config = SchedulerConfig {
            bind_host: bind.to_string(),
            bind_port: port,
            external_host: host.clone(),
            executor_timeout_seconds: self.executor_timeout,
            no_executors_grace_period_seconds: self.executor_timeout,
            expire_dead_executor_interval_seconds: 1,
            finished_job_data_clean_up_interval_seconds: RESULT_SECONDS,
            grpc_client_max_message_size: MAX_MESSAGE,
            grpc_server_max_decoding_message_size: MAX_MESSAGE,
            grpc_server_max_encoding_message_size: MAX_MESSAGE,
            override_physical_codec: Some(Arc::new(Codec::default())),
            override_session_builder: Some(Arc::new(move |config| {
                Ok(SessionStateBuilder::from(state.clone())
                    .with_config(config)
                    .build())
            })),
            ..Default::default()
        };
        let cluster = BallistaCluster::new_from_config(&config).await?;
        let server =
            create_scheduler::<LogicalPlanNode, PhysicalPlanNode>(cluster, config.into()).await?;
        println!("df://{host}:{port}");
        Ok(start_grpc_service_with_listener(listener, server).await?)
    }
}
