use std::env;
use std::error::Error;
use std::process::ExitCode;

use clap::Parser;
use evalql_cluster::executor::Executor;
use evalql_cluster::scheduler::Scheduler;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The servers of an evalql cluster. To query one, run `evalql --cluster df://HOST:PORT`.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Take in queries and share out their tasks; prints the cluster's address
    Scheduler(Scheduler),
    /// Run tasks, with their files in a folder under TMPDIR
    Executor(Executor),
}

fn main() -> ExitCode {
    // `evalql --cluster` comes here, since it is built without Ballista.
    if env::args_os().nth(1).is_some_and(|word| word == "shell") {
        let arguments = env::args_os().skip(1);
        return evalql::shell::run_with(arguments, Some(evalql_cluster::connect)).into();
    }
    if let Err(error) = serve(Command::parse()) {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

#[tokio::main]
async fn serve(command: Command) -> Result<(), Box<dyn Error>> {
    log::set_logger(&Warnings).map_err(|error| error.to_string())?;
    log::set_max_level(log::LevelFilter::Warn);
    match command {
        Command::Scheduler(scheduler) => scheduler.serve().await,
        Command::Executor(executor) => executor.serve().await,
    }
}

/// Prints Ballista's warnings. A logging crate would switch on `log/std`, and so build DataFusion
/// a second time.
struct Warnings;

impl log::Log for Warnings {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        eprintln!(
            "{}: {}",
            record.level(),
            record.args().to_string().escape_debug()
        );
    }

    fn flush(&self) {}
}
