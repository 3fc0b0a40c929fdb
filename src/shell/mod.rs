//! The `evalql` command.

mod arguments;
mod cluster;
mod commands;
mod describe;
mod engine;
mod failure;
mod help;
mod interpreter;
mod interrupt;
mod output;
mod plot;
mod progress;
mod repl;
mod report;
mod script;
mod secrets;
mod terminal;

use std::ffi::OsString;
use std::io::{self, IsTerminal};

pub use arguments::size;
use arguments::{Arguments, Subcommand, Work};
use engine::Engine;
use failure::{Failure, Outcome};
use interpreter::Interpreter;
use output::Output;

/// Runs the command with these arguments, the program's name first, and returns its exit status.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    run_with(arguments, None)
}

/// Does the same in a program that can reach a cluster itself.
pub fn run_with(
    words: impl IntoIterator<Item = OsString>,
    connect: Option<cluster::Connect>,
) -> u8 {
    let words: Vec<_> = words.into_iter().collect();
    let arguments = match Arguments::read(words.clone()) {
        Ok(arguments) => arguments,
        Err(error) => {
            // `--help` and `--version` come this way too, and their reader may have gone.
            let _ = error.print();
            return if error.use_stderr() { 2 } else { 0 };
        }
    };
    interrupt::listen();
    let outcome = Engine::start(&arguments.limits).and_then(|engine| {
        cluster::join(engine.session(), &arguments, &words, connect)?;
        let outcome = match &arguments.subcommand {
            Some(Subcommand::Report(request)) => report::run(&engine, request),
            None => query(&engine, arguments),
        };
        engine.stop(outcome.is_ok());
        outcome
    });
    match outcome {
        Ok(()) => 0,
        Err(failure) => {
            failure.print();
            failure.status()
        }
    }
}

fn query(engine: &Engine, arguments: Arguments) -> Outcome {
    let mut work = arguments.work;
    let only_checks = work.is_empty() && !arguments.checks.is_empty();
    let interactive = work.is_empty() && !only_checks && io::stdin().is_terminal();
    if work.is_empty() && !only_checks && !interactive {
        work.push(Work::Script("-".into()));
    }
    let piped_tables = arguments.files.iter().filter(|file| file.path == "-");
    let piped_scripts = work.iter().filter(|work| work.reads_standard_input());
    if piped_tables.count() + piped_scripts.count() + usize::from(interactive) > 1 {
        return Err(Failure::Usage(
            "standard input can carry one table or the SQL; give the SQL with -c or -f".into(),
        ));
    }

    engine.open(&arguments.files)?;
    let mut output = Output::new(arguments.format, arguments.digits, arguments.axes);
    if let Some(path) = &arguments.output {
        output.redirect(engine, path, arguments.format)?;
    }
    for (name, value) in arguments.parameters {
        engine.session().set_parameter(&name, value);
    }

    let mut interpreter = Interpreter::new(engine, output);
    if interactive {
        repl::run(&mut interpreter)?;
    }
    for work in &work {
        match work {
            Work::Sql(text) => interpreter.run(text, None)?,
            Work::Script(path) => interpreter.read(path)?,
        }
    }
    // The file of `-o` is for the results; checks get it only when there is nothing else.
    if !only_checks {
        interpreter.output.finish(engine)?;
    }
    let failed = interpreter.check(&arguments.checks)?;
    interpreter.output.finish(engine)?;
    if failed.is_empty() {
        Ok(())
    } else {
        Err(Failure::Check(failed.join("\n")))
    }
}
