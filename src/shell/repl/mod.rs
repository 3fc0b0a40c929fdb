//! The prompt.

use super::failure::Outcome;
use super::interpreter::Interpreter;

pub fn run(interpreter: &mut Interpreter) -> Outcome {
    interpreter.read("-")
}
