//! Cells and dialects. Any bytes are a fault or a table, whose types fit its own cells, and the
//! index finds the cells that the tokeniser finds.

#![no_main]

#[allow(dead_code)]
#[path = "../../src/arrays.rs"]
mod arrays;
#[allow(dead_code)]
#[path = "../../src/naming.rs"]
mod naming;
#[allow(dead_code)]
#[path = "../../src/files/text/mod.rs"]
mod text;

use arrow::array::ArrayRef;
use itertools::Itertools;
use text::chunks::{Chunk, Chunks};
use text::columns::{Columns, Decoder, Syntax};
use text::layout::{Layout, Sniffed};
use text::quotes::{Quotes, guess_row_start};
use text::{Dialect, Fault, Separator};

libfuzzer_sys::fuzz_target!(|input: (u8, &[u8])| {
    let (choices, bytes) = input;
    let chosen = |bit: u8| choices >> bit & 1 == 1;
    if chosen(0) {
        return read(bytes, None);
    }
    let dialect = Dialect {
        separator: chosen(1).then_some(Separator::Spaces),
        header: chosen(2).then_some(chosen(3)),
        skip: chosen(4).then_some(1),
        decimal: chosen(5).then_some(b','),
        units: chosen(6).then_some(true),
        totals: chosen(7).then_some(true),
        ..Dialect::default()
    };
    let _ = Layout::sniff(bytes, false, &dialect);
    if let Ok(Sniffed::Table(layout)) = Layout::sniff(bytes, true, &dialect) {
        assert!(layout.names.iter().all_unique());
        assert!(guess_row_start(bytes, layout.separator).is_none_or(|at| at <= bytes.len()));
        read(&bytes[layout.preamble.len()..], Some(layout));
    }
});

fn read(rows: &[u8], layout: Option<Box<Layout>>) {
    let separator = layout.as_ref().map(|layout| layout.separator);
    let mut columns = Columns::new(layout.as_deref());
    let all = |columns: &Columns| (0..columns.list.len()).collect_vec();
    let syntax = layout.map_or(Syntax::Json, |it| Syntax::Delimited(it, all(&columns)));
    let mut chunks = Chunks::new(Vec::new(), rows, separator, 0);
    let Some(Ok(chunk)) = chunks.advance().unwrap() else {
        return;
    };
    let observed = columns.observe(chunk, &syntax, &all(&columns));
    let decode = |chunk: Chunk| -> Result<(usize, Vec<ArrayRef>), Fault> {
        let mut decoder = Decoder::new(&columns, &syntax, &all(&columns));
        Ok((decoder.decode(chunk)?, decoder.finish().unwrap()))
    };
    let decoded = decode(chunk);
    if let (Some(_), Some(separator)) = (chunk.index, separator) {
        let mut tidy = chunk.text.to_vec();
        Quotes::find(chunk.text, separator, true)
            .unwrap()
            .tidy(&mut tidy, separator);
        assert_eq!(tidy, chunk.text);
        assert_eq!(
            decoded,
            decode(Chunk {
                index: None,
                ..chunk
            })
        );
    }
    match (observed, decoded) {
        (Ok(seen), Ok((rows, arrays))) => {
            assert_eq!(seen, rows);
            for (array, field) in arrays.iter().zip_eq(columns.fields()) {
                assert_eq!((array.len(), array.data_type()), (rows, field.data_type()));
                array.to_data().validate_full().unwrap();
            }
        }
        (Ok(_), Err(Fault { cause, .. })) => {
            assert!(
                cause.contains("decimal =>") || cause.contains("twice"),
                "{cause}"
            );
        }
        (Err(_), _) => {}
    }
}
