//! Tables and vectors as pandas, NumPy and R print or save them.

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng, seq::IndexedRandom};

use crate::{
    reading::{check, output, reads},
    sandbox::Sandbox,
};

const LINE: &str = "t,y\n0,1\n1,2\n";

#[test]
fn the_names_of_rows_shift_no_column() {
    for text in [
        "   t    y\n0  0  1.0\n1  1  4.0\n",
        "   t    y  flow rate\n7  0  1.0          5\n3  1  4.0          6\n",
        " t   y flow rate\n 0 1.0         a\n 1 4.0         b\n",
        "     y\nt     \n0  1.0\n1  4.0\n",
        "                     t    y\n2024-01-01 00:00:00  0  1.0\n2024-01-01 01:00:00  1  4.0\n",
        "   t    y  \\\n0  0  1.0   \n1  1  4.0   \n\n   z\n0  7\n1  8\n",
        "     t y\n[1,] 0 1\n[2,] 1 4\n",
        "# A tibble: 2 × 2\n      t     y\n  <dbl> <dbl>\n1     0     1\n2     1     4\n",
        "\"t\" \"y\"\n\"1\" 0 1\n\"2\" 1 4\n",
        "\"t\"\t\"y\"\n\"Well A\"\t0\t1\n\"Well B\"\t1\t4\n",
        "# t, y\n0 1\n1 4\n",
        "# t y\n0,1\n1,4\n",
    ] {
        reads(text, "column = 'y'", &[1.0, 4.0]);
        check(text, LINE, "match = 't'").says("y: 4 from 2 residuals");
    }
}

#[test]
fn a_header_that_is_one_name_short_needs_a_key() {
    for text in ["t y\n1 0 1\n2 1 4\n", "t\ty\n1\t0\t1\n2\t1\t4\n"] {
        output(text, "column = 'y'").exits(1).says("`row_names`");
        reads(text, "column = 'y', row_names = true", &[1.0, 4.0]);
    }
    let text = "\"t\",\"y\"\n\"1\",0,1\n\"2\",1,4\n";
    output(text, "column = 'y'").exits(1).says("decimal commas");
    reads(text, "column = 'y', row_names = true", &[1.0, 4.0]);
    reads("\"t\";\"y\"\n\"0\";1;\n\"1\";4;\n", "column = 'y'", &[1.0, 4.0]);
}

#[test]
fn the_numbers_of_rows_are_no_values() {
    for text in [
        ",y\n0,1.5\n1,4\n",
        ",0\n0,1.5\n1,4\n",
        "     y\n0  1.5\n1  4.0\n",
        "\"\",\"x\"\n\"1\",1.5\n\"2\",4\n",
        "\"x\"\n\"1\" 1.5\n\"2\" 4\n",
        "[1] 1.5 4.0\n",
    ] {
        let sandbox =
            Sandbox::shell("echo 1.5 4", "outputs.v.target = 'm'", "start = 4, values = 'm'");
        sandbox.write("m", text);
        sandbox.zosah("check problem.toml").says("2 values from 1.5 to 4").says("Value: 0.0");
    }
    reads("[1] 1.5 2.5\n[3] 4.0\n", "", &[1.5, 2.5, 4.0]);
    reads("[[1]\n [2]]\n[3] [4]\n", "", &[1.0, 2.0, 3.0, 4.0]);
    reads(",0,1\n0,1.5,7\n1,4,8\n", "column = 2", &[1.5, 4.0]);
}

#[test]
fn the_gaps_of_pandas_are_gaps_and_rows_that_it_hides_are_refused() {
    check("   t     y\n0  0  <NA>\n1  1     4\n", LINE, "match = 't'").says("4 from 1 residual");
    let cut = "      y\n0     1\n1     2\n..  ...\n98    3\n99    4\n";
    output(cut, "column = 'y'").exits(1).says("line 4");
}

#[test]
fn any_printed_frame_reads_back() {
    let mut random = ChaCha8Rng::seed_from_u64(5);
    for _ in 0..100 {
        let names = ["t", "flow rate", "Höhe (m)", "a long name", "T_1", "y"];
        let count = random.random_range(1..5);
        let names = Vec::from_iter(names.sample(&mut random, count).copied());
        let (rows, gap) = (random.random_range(1..13), random.random_range(1..3));
        let mut lines = vec!["  ".to_owned()];
        lines.extend((0..rows).map(|row| format!("{row:<2}")));
        let mut values = Vec::new();
        for name in &names {
            let scale = *[1.0, -0.25, 1250.5].choose(&mut random).unwrap();
            values =
                Vec::from_iter((0..rows).map(|_| scale * f64::from(random.random_range(1..99))));
            let cells = values.iter().map(f64::to_string);
            let cells = Vec::from_iter([name.to_string()].into_iter().chain(cells));
            let width = gap + cells.iter().map(|cell| cell.chars().count()).max().unwrap();
            lines
                .iter_mut()
                .zip(cells)
                .for_each(|(line, cell)| *line += &format!("{cell:>width$}"));
        }
        reads(&lines.join("\n"), &format!("column = '{}'", names[count - 1]), &values);
    }
}

#[test]
fn the_header_of_one_unnamed_column_is_no_measurement() {
    for measured in ["0\n1.5\n4.0\n", "0\r\n1.5\r\n4.0\r\n", "0\n3\n4\n"] {
        check(measured, "0\n1.5\n4.0\n", "").exits(2).says("header that pandas writes");
    }
    let skipping = |lines| format!("measured = {{ file = 'm', skip = {lines} }}");
    check("0\n1.5\n4.0\n", "1.5\n5\n", &skipping(1)).says("1 from 2 residuals");
    check("0\n1.5\n4.0\n", "0\n1.5\n5\n", &skipping(0)).says("1 from 3 residuals");
    check("0\n1.5\n4\n", "0\n1.5\n5\n", "").says("1 from 3 residuals");
}

#[test]
fn columns_that_pandas_has_numbered_are_no_row() {
    for text in
        ["0,1\n0.0,1.5\n1.0,4.0\n", "0,1\n0.3,1.5\n0.7,4\n", "0,1,2\n1,1.5,7.0\n2,4.0,8.0\n"]
    {
        output(text, "column = 2").exits(1).says("could number the columns").says("skip = 1");
        output(text, "").exits(1).says("could number the columns");
        reads(text, "column = 2, skip = 1", &[1.5, 4.0]);
        reads(text, "column = 2, skip = 0", &[1.0, 1.5, 4.0]);
    }
    reads("0,1\n0.5,0.74\n1,0.55\n", "column = 2", &[1.0, 0.74, 0.55]);
}
