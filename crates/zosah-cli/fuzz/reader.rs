//! Any bytes are read or refused, without a panic. The first two choose the keys.

#![no_main]

#[allow(dead_code, unused_imports)]
#[path = "../src/text/mod.rs"]
mod text;

use text::{
    decode::{self, Stream},
    labelled::{Label, Search},
    table::{Keys, NOTHING, Table, Wanted},
};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [a, b, bytes @ ..] = bytes else { return };
    let [a, b] = [*a, *b].map(usize::from);
    let names = |names: &[&str]| names.iter().map(|&name| Wanted::Name(name.into())).collect();
    let wanted = [vec![], vec![Wanted::Number(2)], names(&["y"]), names(&["t", "y"])];
    let keys = Keys {
        wanted: wanted[a % 4].clone(),
        is_simulated: a & 4 > 0,
        goes_on: [None, None, Some(true), Some(false)][(a >> 3) % 4],
        skip: (a >= 128).then_some(1),
        counts_totals: (b & 128 > 0).then_some(false),
        row_names: a & 64 > 0,
        separator: [',', ' ', NOTHING].get(b % 8).copied(),
        decimal: ['.', ','].get((b >> 3) % 4).copied(),
        dates: Some(b >> 5).filter(|&order| order < 3),
        most: Some(4_000_000),
        ..Keys::default()
    };
    let text = decode::text(bytes);
    let tables = [Table::read(&text, &keys), Table::list(&text, &keys)];
    for table in tables.into_iter().flatten() {
        assert!(table.columns.iter().all(|column| column.values.len() == table.lines.len()));
        assert!(table.lines.is_sorted());
        let all = Vec::from_iter(0..table.columns.len());
        let _ = (table.describe(), table.left_out(&text), table.check_numbers(&all, &keys));
    }
    let label = Label { text: "y =".into(), is_whole: None };
    let mut search = Search::new(&label);
    search.push(Stream::default().push(bytes, true).as_bytes());
    search.finish("it");
});
