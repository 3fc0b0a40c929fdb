//! An executor's process.

use std::error::Error;
use std::fs::Permissions;
use std::net::TcpListener;
use std::num::NonZeroU16;
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;

use ballista_executor::executor_process::{ExecutorProcessConfig, start_executor_process};
use evalql::Session;

use crate::address::{Address, Interface};
use crate::codec::{Codec, MAX_MESSAGE};
use crate::task::Engine;

#[derive(clap::Args)]
pub struct Executor {
    /// The scheduler to work for
    #[arg(long, value_name = "ADDRESS", default_value = "df://127.0.0.1:50050")]
    scheduler: Address,

    #[command(flatten)]
    interface: Interface,

    /// The port that serves rows to other executors and to clients [default: any that is free]
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    port: u16,

    /// The port that takes tasks from the scheduler [default: any that is free]
    #[arg(
        long,
        value_name = "PORT",
        default_value_t = 0,
        hide_default_value = true
    )]
    task_port: u16,

    /// Partitions to work on at once [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroU16>,

    /// Memory that tasks may hold before they spill to disk, such as 4G [default: half of all]
    #[arg(long, value_name = "SIZE", value_parser = evalql::shell::size)]
    memory_limit: Option<usize>,
}

impl Executor {
    pub async fn serve(self) -> Result<(), Box<dyn Error>> {
        // Shuffled rows are the user's data.
        let mut folder = tempfile::Builder::new();
        let folder = folder
            .prefix("evalql-executor-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir()?;
        let (port, grpc_port) = self.ports()?;
        let state = Session::new()?.context().state();
        let runtime = state.runtime_env().clone();
        let config = ExecutorProcessConfig {
            bind_host: self.interface.bind.to_string(),
            external_host: Some(self.interface.host()),
            port,
            grpc_port,
            scheduler_host: self.scheduler.host.clone(),
            scheduler_port: self.scheduler.port,
            vcores: self.threads.map_or(0, |threads| threads.get().into()),
            memory_pool_size: self.memory_limit.map(|bytes| bytes as u64),
            memory_pool_fraction: 0.5,
            work_dir: Some(folder.path().display().to_string()),
            // A task that starts just as its job is cancelled can leave a file behind.
            job_data_ttl_seconds: 24 * 3600,
            job_data_clean_up_interval_seconds: 3600,
            executor_heartbeat_interval_seconds: 1,
            grpc_max_decoding_message_size: MAX_MESSAGE,
            grpc_max_encoding_message_size: MAX_MESSAGE,
            override_execution_engine: Some(Arc::new(Engine)),
            override_function_registry: Some(Arc::new((&state).into())),
            override_physical_codec: Some(Arc::new(Codec::default())),
            override_runtime_producer: Some(Arc::new(move |_| Ok(runtime.clone()))),
            ..Default::default()
        };
        let served = start_executor_process(config.into()).await;
        Ok(served.map_err(|error| format!("cannot work for {}: {error}", self.scheduler))?)
    }

    /// Ballista opens the ports itself, but cannot choose them or report one that is taken.
    fn ports(&self) -> Result<(u16, u16), Box<dyn Error>> {
        let bind = self.interface.bind;
        let open = |port| {
            TcpListener::bind((bind, port))
                .map_err(|error| format!("cannot listen on {bind}:{port}: {error}"))
        };
        let (rows, tasks) = (open(self.port)?, open(self.task_port)?);
        Ok((rows.local_addr()?.port(), tasks.local_addr()?.port()))
    }
}
