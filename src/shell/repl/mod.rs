//! The prompt.

mod complete;
mod highlight;

use std::fs;
use std::path::PathBuf;

use itertools::Itertools;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{ColorMode, CompletionType, Config, Editor};

use super::failure::{Failure, Outcome};
use super::interpreter::Interpreter;
use super::terminal::{self, Ink};
use super::{interrupt, script, secrets};

const PROMPT: &str = "evalql> ";
const CONTINUATION: &str = "   ...> ";
const HISTORY_SIZE: usize = 2000;

/// What completion and highlighting know beyond the line being typed.
#[derive(Default)]
struct Helper {
    /// The earlier lines of an unfinished statement.
    pending: String,
    /// Each table, with its columns.
    tables: Vec<(String, Vec<String>)>,
}

impl rustyline::Helper for Helper {}
impl rustyline::validate::Validator for Helper {}
impl rustyline::hint::Hinter for Helper {
    type Hint = String;
}

impl From<ReadlineError> for Failure {
    fn from(error: ReadlineError) -> Self {
        Self::Failed(format!("the terminal: {error}"))
    }
}

/// Reads and runs statements until the user leaves. No error of theirs ends it.
pub fn run(shell: &mut Interpreter) -> Outcome {
    let mut prompt = Prompt::new()?;
    let names = shell
        .engine
        .tables()?
        .into_iter()
        .map(|(name, _)| name)
        .join(", ");
    terminal::note(&format!(
        "evalql {}. Type .help for the metrics and commands, and Ctrl-D to leave.\n{}",
        env!("CARGO_PKG_VERSION"),
        match &*names {
            "" => "No tables yet: use .open FILE, or FROM 'FILE'.".into(),
            names => format!("Tables: {names}"),
        }
    ));
    while !shell.has_quit {
        interrupt::resume();
        let tables = shell.engine.tables().unwrap_or_default().into_iter();
        prompt.helper().tables = tables
            .map(|(name, it)| {
                (
                    name,
                    it.fields().iter().map(|it| it.name().clone()).collect(),
                )
            })
            .collect();
        let Some(input) = prompt.read()? else { break };
        let was_redirected = shell.output.is_redirected();
        if let Err(failure) = shell.run(&input, None) {
            failure.print();
            if was_redirected && !shell.output.is_redirected() {
                terminal::note("The file was not written; results come here again.");
            }
        }
    }
    Ok(())
}

struct Prompt {
    editor: Editor<Helper, FileHistory>,
    history: Option<PathBuf>,
}

impl Prompt {
    fn new() -> Outcome<Self> {
        let colour = if terminal::wants_colour() {
            ColorMode::Enabled
        } else {
            ColorMode::Disabled
        };
        let config = Config::builder()
            .max_history_size(HISTORY_SIZE)?
            .history_ignore_space(true)
            .completion_type(CompletionType::List)
            .color_mode(colour)
            .build();
        let mut editor = Editor::with_config(config)?;
        editor.set_helper(Some(Helper::default()));
        let folder = dirs::state_dir().or_else(dirs::data_local_dir);
        let history = folder.map(|folder| folder.join("evalql").join("history"));
        if let Some(path) = &history {
            // A first run has none.
            let _ = editor.load_history(path);
        }
        Ok(Self { editor, history })
    }

    fn helper(&mut self) -> &mut Helper {
        self.editor.helper_mut().expect("it is set with the editor")
    }

    /// Reads lines until their statements are whole. Returns `None` at Ctrl-D.
    fn read(&mut self) -> Outcome<Option<String>> {
        loop {
            let is_first = self.helper().pending.is_empty();
            let line = self
                .editor
                .readline(if is_first { PROMPT } else { CONTINUATION });
            let mut input = std::mem::take(&mut self.helper().pending);
            match line {
                Ok(line) => input += &line,
                Err(ReadlineError::Interrupted | ReadlineError::Signal(_)) => continue,
                Err(ReadlineError::Io(error))
                    if error.kind() == std::io::ErrorKind::InvalidData =>
                {
                    terminal::tell(Ink::ERROR, "error:", "that line was not UTF-8");
                    continue;
                }
                Err(ReadlineError::Eof) => return Ok(None),
                Err(error) => return Err(error.into()),
            }
            // People try these before they have found the dot.
            if ["help", "exit", "quit"].contains(&input.trim().trim_end_matches(';')) {
                input = format!(".{}", input.trim());
            }
            if script::statements(&input).all(|statement| statement.is_ended) {
                self.remember(input.trim_end());
                return Ok(Some(input));
            }
            self.helper().pending = input + "\n";
        }
    }

    /// Saves an entry at once, so that a crash or a second shell loses nothing.
    fn remember(&mut self, entry: &str) {
        let is_new =
            !secrets::are_in(entry) && self.editor.add_history_entry(entry).unwrap_or(false);
        let Some(path) = self.history.as_ref().filter(|_| is_new) else {
            return;
        };
        let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
        if let Err(error) = folder
            .map_err(Into::into)
            .and_then(|()| self.editor.append_history(path))
        {
            terminal::note(&format!(
                "History is not saved: {}: {error}",
                path.display()
            ));
            self.history = None;
        }
    }
}
