//! The command on a pseudo-terminal, which has no size and so counts as 80 columns wide.

use rexpect::process::WaitStatus;
use rexpect::session::{PtySession, spawn_command};
use unicode_width::UnicodeWidthStr;

use super::{Folder, assert_holds};

const PROMPT: &str = "evalql> ";
/// What the line editor sends when it starts to read a line, and when it has one.
const EDITING: [&str; 2] = ["\x1b[?2004h", "\x1b[?2004l"];
const ENDLESS: &str = "SELECT max(value % 7) FROM range(9000000000000000000);";

struct Terminal(PtySession);

impl Terminal {
    fn spawn(folder: &Folder, arguments: &[&str], no_color: &str) -> Self {
        let mut command = folder.command(arguments);
        command.env("TERM", "xterm").env("NO_COLOR", no_color);
        Self(spawn_command(command, Some(60_000)).unwrap())
    }

    fn at_prompt(folder: &Folder) -> Self {
        let mut terminal = Self::spawn(folder, &["t.csv"], "1");
        terminal.until(PROMPT);
        terminal
    }

    fn press(&mut self, keys: &str) {
        self.0.send(keys).unwrap();
        self.0.flush().unwrap();
    }

    #[track_caller]
    fn until(&mut self, text: &str) -> String {
        let before = self.0.exp_string(text).unwrap();
        // rexpect makes a character of each byte.
        String::from_utf8_lossy(&before.chars().map(|c| c as u8).collect::<Vec<_>>()).into()
    }

    /// Types a line, and returns what is printed between it and the next prompt.
    #[track_caller]
    fn enter(&mut self, keys: &str) -> String {
        self.press(&format!("{keys}\r"));
        self.until(EDITING[1]);
        self.until(EDITING[0])
    }

    fn status(mut self) -> i32 {
        self.0.exp_eof().unwrap();
        match self.0.process().wait().unwrap() {
            WaitStatus::Exited(_, status) => status,
            other => panic!("{other:?}"),
        }
    }
}

#[test]
fn a_statement_runs_at_its_semicolon() {
    let folder = Folder::new();
    let mut terminal = Terminal::at_prompt(&folder);
    assert_eq!(terminal.enter("SELECT auc(s, y), ';").trim(), "");
    assert_eq!(terminal.enter("' AS x -- not yet;").trim(), "");
    assert_holds(&terminal.enter("FROM t;"), &["auc(s, y)", "0.8125", r";\n"]);
    terminal.press("\x04");
    assert_eq!(terminal.status(), 0);
}

#[test]
fn no_error_ends_the_prompt() {
    let folder = Folder::new();
    let mut terminal = Terminal::at_prompt(&folder);
    for line in [
        "SELEC 1;",
        "SELECT f1(s, y) FROM t;",
        "SELECT 1 % 0;",
        ".open gone.csv",
        ".x",
    ] {
        assert_holds(&terminal.enter(line), &["error:"]);
    }
    assert_holds(&terminal.enter("SELECT f1(p, y) FROM t;"), &["0.75"]);
    terminal.press(".quit\r");
    assert_eq!(terminal.status(), 0);
}

#[test]
fn tab_completes_commands_paths_keywords_metrics_options_and_names() {
    let folder = Folder::new();
    folder.write("deep/results.csv", "guess,answer,mass\n1,1,3\n1,0,1\n");
    let mut terminal = Terminal::at_prompt(&folder);
    assert_holds(&terminal.enter(".op\tde\tre\t"), &["the table results"]);
    let result = terminal.enter("SELECT specificity_c\tgue\t, ans\t, weig\tmas\t) FRO\t resu\t;");
    assert_holds(&result, &["value", "low", "high"]);
}

#[test]
fn ctrl_c_clears_a_line_or_cancels_a_query() {
    let folder = Folder::new();
    let mut terminal = Terminal::at_prompt(&folder);
    terminal.enter("SELECT 'unfinished");
    terminal.press("more\x03");
    terminal.until(EDITING[0]);
    terminal.press(&format!("{ENDLESS}\r"));
    terminal.until("running");
    terminal.press("\x03");
    assert_holds(&terminal.until(EDITING[0]), &["interrupted"]);
    assert_holds(&terminal.enter("SELECT 6 * 7 AS a;"), &["42"]);
}

#[test]
fn ctrl_c_ends_a_script_with_130_and_no_file() {
    let folder = Folder::new();
    let mut terminal = Terminal::spawn(&folder, &["-c", ENDLESS, "-o", "o.csv"], "1");
    terminal.until("running");
    terminal.press("\x03");
    assert_eq!(terminal.status(), 130);
    assert_eq!(folder.entries("."), ["t.csv"]);
}

#[test]
fn history_outlives_a_killed_shell_and_holds_no_credentials() {
    let folder = Folder::new();
    let mut terminal = Terminal::at_prompt(&folder);
    terminal.enter("SELECT 6 *");
    terminal.enter("7 AS a;");
    terminal.enter("SELECT 's3://id:secret@bucket/a.csv' AS b;");
    drop(terminal);
    assert_holds(&Terminal::at_prompt(&folder).enter("\x1b[A"), &["42"]);
}

#[test]
fn a_large_result_is_fitted_to_the_screen() {
    let folder = Folder::new();
    let columns: String = (1..30).map(|i| format!(", value AS c{i}")).collect();
    let sql = format!("SELECT repeat('界', 99) AS text{columns} FROM range(5000);");
    let table = Terminal::at_prompt(&folder).enter(&sql);
    assert_holds(
        &table,
        &[" 4999 ", "⋮", "5,000 rows (40 shown), 30 columns"],
    );
    assert!(table.lines().all(|line| line.width() <= 80), "{table}");
}

#[test]
fn a_wide_result_of_few_rows_keeps_every_column() {
    let folder = Folder::new();
    let table = Terminal::at_prompt(&folder).enter("SELECT fairness_report(p, y, g) FROM t;");
    assert_holds(
        &table,
        &["base_rate", "tpr_low", "fpr_high", "precision_ratio"],
    );
    assert_eq!(
        table.matches("│ group ").count(),
        table.matches('╭').count()
    );
    assert!(table.lines().all(|line| line.width() <= 80), "{table}");
}

#[test]
fn data_cannot_steer_the_terminal() {
    let folder = Folder::new();
    folder.write("t.csv", "\x1b[2Jg,y\n\x1b[2J,1\n");
    let mut terminal = Terminal::at_prompt(&folder);
    for line in [
        "SELECT * FROM t;",
        ".plot",
        ".describe t",
        "SELECT nonsense FROM t;",
        ".mode csv",
        "SELECT * FROM t;",
    ] {
        assert!(!terminal.enter(line).contains('\x1b'), "{line}");
    }
}

#[test]
fn a_confusion_matrix_is_a_grid_shaded_unless_no_color_is_set() {
    let (folder, sql) = (Folder::new(), "SELECT confusion_matrix(p, y) FROM t");
    let shown = |no_color| {
        Terminal::spawn(&folder, &["t.csv", "-c", sql], no_color)
            .0
            .exp_eof()
    };
    assert_holds(&shown("").unwrap(), &["\x1b[48;5;"]);
    let grid = "truth \\ pred  0  1\r\n           0  3  1\r\n           1  1  3\r\n";
    assert_eq!(shown("1").unwrap(), grid);
}
