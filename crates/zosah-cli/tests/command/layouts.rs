//! A table in any layout reads back as it was or is refused, and a tame one is never refused.

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng, seq::IndexedRandom};

use crate::sandbox::Sandbox;

const CASES: u64 = 150;

/// The first of each list are tame, and the others could pass for a row or a header.
const TITLES: [&[&str]; 2] = [
    &["Pumping test 3 of May", "sep=;", "# head in time", "Head over time", "Logger: 17", "%"],
    &["10 0.5 7 1000 3 2", "12", "time head", "2024", "Gain;3", "\"open, and 5", "1 2 3 4 5"],
];
const MESSAGES: [&[&str]; 2] = [
    &["", "# probe cleaned", "WARNING: step 14 was cut", " *** Warning: \"slow", "-----"],
    &["step rejected", "time was reset", "iteration 5", "12 steps done", "a, b", "Residuals:"],
];
const ENDINGS: [&[&str]; 2] = [
    &["", "Source: the field book", "Loop time of 1.5 on 1 procs", "# end"],
    &["\nnode|stress\n1|5\n2|6", "time|flow\n0|5\n1|6", "Norms:\n0|5\n1|6", "Elapsed|3"],
];

struct Case {
    text: String,
    times: Vec<f64>,
    /// NaN for a gap.
    heads: Vec<f64>,
    /// The two columns, as the problem file names them.
    columns: [String; 2],
    is_tame: bool,
}

fn case(random: &mut ChaCha8Rng, is_simulated: bool) -> Case {
    let is_tame = random.random_bool(0.5);
    let rows = random.random_range(3..8);
    let mut times = vec![0.0];
    let is_even = random.random_bool(0.5);
    (1..rows).for_each(|row| {
        times.push(
            times[row - 1]
                + if is_even { 0.5 } else { f64::from(random.random_range(1..40)) / 4.0 },
        )
    });
    let scale = *[1.0, 0.25, -1e-9, 1250.5].choose(random).unwrap();
    let mut heads: Vec<_> =
        (0..rows).map(|_| scale * f64::from(random.random_range(1..99))).collect();
    if !is_simulated && random.random_bool(0.3) {
        heads[random.random_range(0..rows)] = f64::NAN;
    }
    let places = Vec::from_iter((0..rows).map(|_| random.random_bool(0.25)));
    let mut pick = |choices: &[&'static str]| *choices.choose(random).unwrap();
    let style = pick(&[",_.", ", _.", ";_.", ";_,", "\t_.", "\t_,", " _.", "   _,", " | _."]);
    let (separator, mark) = style.split_once('_').unwrap();
    let (quote, gap) = (pick(&["", "", "\""]), pick(&["NaN", "NA", "Ice", "-9999"]));
    let (front, back) = (pick(&["", "", "W", "#"]), pick(&["", "", "ok", "7"]));
    let header = pick(&["", "time head", "TIME Head", "time[s] head(m)", "time head"]);
    let row = |front_cell: &str, cells: [&str; 2], back_cell: &str| {
        let front = Some(front_cell).filter(|_| !front.is_empty());
        let all =
            front.into_iter().chain(cells).chain(Some(back_cell).filter(|_| !back.is_empty()));
        Vec::from_iter(all.map(|cell| format!("{quote}{cell}{quote}"))).join(separator)
    };
    let header = header.split_once(' ').map(|(a, b)| row("well", [a, b], "flag"));
    let units =
        pick(&["", "", "[s] [m]", "s m"]).split_once(' ').map(|(a, b)| row("-", [a, b], "-"));
    let is_by_name = header.is_some() && pick(&["name", "name", "number"]) == "name";
    let mut extra = |lists: [&[&'static str]; 2]| {
        let line = pick(&lists[..if is_tame { 1 } else { 2 }].concat());
        line.replace('|', separator)
    };

    let mut lines = vec![extra(TITLES), extra(TITLES)];
    lines.extend(header.iter().chain(header.as_ref().and(units.as_ref())).cloned());
    for (at, (time, head)) in times.iter().zip(&heads).enumerate() {
        let spell = |value: &f64| {
            if value.is_nan() { gap.into() } else { format!("{value}").replace('.', mark) }
        };
        lines.extend((at > 0 && places[at]).then(|| extra(MESSAGES)));
        lines.push(row(&format!("{front}{}", at + 1), [&spell(time), &spell(head)], back));
    }
    lines.push(extra(ENDINGS));
    let first = 1 + usize::from(!front.is_empty());
    let columns = match is_by_name {
        true => ["'time'", "'head'"].map(String::from),
        false => [first, first + 1].map(|number| number.to_string()),
    };
    Case { text: lines.join(pick(&["\n", "\r\n", "\r"])), times, heads, columns, is_tame }
}

/// Whether it was read. If so, it must have all its numbers and no misfit.
fn judge(sandbox: &Sandbox, case: &Case, seed: u64) -> bool {
    let check = sandbox.zosah("check problem.toml");
    let count = case.heads.iter().filter(|head| !head.is_nan()).count();
    // A target of another length fails a point, but it is the reader that must notice.
    let is_read = check.status == Some(0) || check.stderr.contains("and its `target` has");
    let is_right = check.stdout.contains(&format!(": 0 from {count} residuals"));
    let text = case.text.replace('\r', "\n");
    let is_refused = !case.is_tame && check.stderr.starts_with("error: ");
    assert!(if is_read { is_right } else { is_refused }, "seed {seed}:\n{text}\n{check:#?}");
    is_read
}

#[test]
fn measurements_read_back_as_they_were_or_are_refused() {
    let sandbox = Sandbox::new("");
    let is_read = |&seed: &u64| {
        let case = case(&mut ChaCha8Rng::seed_from_u64(seed), false);
        let [time, head] = &case.columns;
        let fit =
            format!("measured = 'm'\nmatch = {time}\ncolumns = [{head}]\nmissing = ['ice', -9999]");
        sandbox.write(
            "problem.toml",
            format!("command = 'cat s'\nlink = 's'\nparameters.a.start = 1\n[[fit]]\n{fit}"),
        );
        let front = if time == "2" { "0," } else { "" };
        let rows = case.times.iter().zip(&case.heads).map(|(t, h)| format!("{front}{t},{h}\n"));
        sandbox.write(
            "s",
            format!("{}time,head\n{}", front.replace('0', "n"), String::from_iter(rows)),
        );
        sandbox.write("m", &case.text);
        judge(&sandbox, &case, seed)
    };
    let read = (0..CASES).filter(is_read).count();
    println!("{read} of {CASES} were read");
}

#[test]
fn a_simulated_column_reads_back_as_it_was_or_is_refused() {
    let sandbox = Sandbox::new("");
    let is_read = |&seed: &u64| {
        let case = case(&mut ChaCha8Rng::seed_from_u64(seed), true);
        let output = format!("v = {{ column = {}, target = {:?} }}", case.columns[1], case.heads);
        sandbox.write(
            "problem.toml",
            format!("command = 'cat s'\nlink = 's'\nparameters.a.start = 1\n[outputs]\n{output}"),
        );
        sandbox.write("s", &case.text);
        judge(&sandbox, &case, seed)
    };
    let read = (0..CASES).filter(is_read).count();
    println!("{read} of {CASES} were read");
}
