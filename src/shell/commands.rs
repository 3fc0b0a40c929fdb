//! Dot commands.

use super::failure::{Failure, Outcome};
use super::interpreter::Interpreter;

pub fn run(interpreter: &mut Interpreter, line: &str) -> Outcome {
    match line {
        "quit" => interpreter.has_quit = true,
        _ => return Err(Failure::Failed(format!("no command is named .{line}"))),
    }
    Ok(())
}
