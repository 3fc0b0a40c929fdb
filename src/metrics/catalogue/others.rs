//! The functions that are no metrics, as help, completion and the reference show them.

pub struct Other {
    pub signature: &'static str,
    /// Whether it goes after `FROM`.
    pub is_table: bool,
    pub help: &'static str,
}

impl Other {
    pub fn name(&self) -> &'static str {
        self.signature.split('(').next().unwrap_or_default()
    }
}

pub static OTHERS: &[Other] = &[
    Other {
        signature: "argmax(scores)",
        is_table: false,
        help: "The 0-based index of the first maximum.",
    },
    Other {
        signature: "score_of(scores, label)",
        is_table: false,
        help: "The score at a 0-based label. SQL's own `scores[i]` counts from 1.",
    },
    Other {
        signature: "columns_like('prob_%')",
        is_table: false,
        help: "The matching columns as one list: by trailing number if all have one, else in \
               table order.",
    },
    Other {
        signature: "read_csv('path', delimiter => ';')",
        is_table: true,
        help: "CSV files, with options that overrule what is guessed: `delimiter`, `header`, \
               `skip`, `decimal`, `null`, `encoding`, `types`, `units` and `totals`.",
    },
    Other {
        signature: "read_parquet('path', filename => true)",
        is_table: true,
        help: "Parquet files. As in `read_csv`, `filename` adds a column with each row's file.",
    },
    Other {
        signature: "worst_slices('preds', 'f1(p, y)', ['sex', 'age'])",
        is_table: true,
        help: "The parts of a table on which a metric is worst. `depth` (2) is how many columns a \
               slice may combine, and `min_rows` (30) how small it may be.",
    },
];
