use std::{fs, path::Path, time::Duration};

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use tempfile::NamedTempFile;
use zosah_cache::{
    Close, Evaluation, Given, Header, Journal, JournalError, JournalFault, Launch, Numbers, Output,
    Purpose, Reader, Record, Run, Simulation, Tolerate,
};
use zosah_core::{Case, Cause, EvalId, Outcome, Point};

/// Every release must read this file as [`sample_records`].
const SAMPLE: &str = include_str!("samples/format-1.journal");

/// And this one as [`sample_records`] and then [`records_of_format_2`].
const SAMPLE_2: &str = include_str!("samples/format-2.journal");

/// This one holds [`records_with_cases`].
const SAMPLE_3: &str = include_str!("samples/format-3.journal");

fn header() -> Header {
    let fingerprint = [("command".into(), "9f2c".into())].into();
    Header {
        dimension: 2,
        names: vec!["gap".into(), "width".into()],
        fingerprint,
        has_cases: false,
    }
}

fn evaluation(id: u64, point: Point, outcome: impl Into<Outcome>) -> Evaluation {
    Evaluation {
        id: EvalId(id),
        purpose: Purpose::Search,
        point,
        outputs: Vec::new(),
        simulations: Vec::new(),
        outcome: outcome.into(),
        step: 0,
        round: 1 + id / 2,
        worker: Some(id as usize % 2),
        started: 1_800_000_000.25,
        duration: Duration::from_millis(1500),
    }
}

fn sample_records() -> Vec<Record> {
    let start = vec![0.1, 3e-8];
    let base = Point::new(start.clone());
    let probe = base.base_with([(1, 4e-8)]);
    let crash = Outcome::failed(Cause::Crash, "status 3\n\"mesh\" too coarse");
    vec![
        Record::Run(Run {
            started: 1_800_000_000.0,
            workers: 2,
            method: "adaptive".into(),
            seed: 7,
            maximize: false,
            start: start.clone(),
            lower: vec![Some(0.0), None],
            upper: vec![None, Some(1.0)],
            ..Run::default()
        }),
        Record::Launch(Launch { width: 2, start, ..Launch::default() }),
        Record::Evaluation(evaluation(0, base.clone(), 12.5)),
        Record::Evaluation(evaluation(2, probe.clone(), crash)),
        Record::Evaluation(evaluation(1, base.base_with([(0, 0.2)]), 11.0)),
        Record::Evaluation(Evaluation { purpose: Purpose::Retry, ..evaluation(3, probe, -1e-300) }),
    ]
}

fn numbers(list: &[f64]) -> Numbers {
    list.iter().copied().collect()
}

/// Every kind and field that format 2 adds.
fn records_of_format_2() -> Vec<Record> {
    let start = vec![4.0, 2.62];
    let columns = vec![("time".into(), numbers(&[0.0, 2.0])), ("H1".into(), numbers(&[9.5, 8.0]))];
    let outputs = vec![
        ("mass".into(), Output::Number(12.5)),
        ("stress".into(), Output::Vector(numbers(&[1.0, f64::NAN]))),
        ("heads".into(), Output::Table { columns }),
    ];
    let point = Point::new(start.clone());
    vec![
        Record::Run(Run {
            started: 1_800_000_060.0,
            workers: 2,
            method: "adaptive".into(),
            seed: 7,
            maximize: false,
            start: start.clone(),
            lower: vec![Some(1.0), None],
            upper: vec![Some(12.0), None],
            next_id: 5,
            integers: vec![0],
            catalogues: vec![(1, numbers(&[1.62, 2.62]))],
            starts: Some(20),
            eager: true,
            ..Run::default()
        }),
        Record::Given(Given {
            point: Point::new(vec![3.0, 1.62]),
            outcome: 14.0.into(),
            outputs: outputs[..1].into(),
        }),
        Record::Launch(Launch { width: 1, start, ..Launch::default() }),
        Record::Close(Close { late: vec![5] }),
        Record::Tolerate(Tolerate {
            outputs: vec![("mass".into(), numbers(&[0.001]))],
            ..Tolerate::default()
        }),
        Record::Evaluation(Evaluation { outputs, ..evaluation(5, point, 12.5) }),
    ]
}

fn file_of(bytes: impl AsRef<[u8]>) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    file
}

fn read(path: impl AsRef<Path>) -> Result<Vec<Record>, JournalError> {
    Reader::open(path)?.collect()
}

fn append(path: impl AsRef<Path>, records: &[Record]) -> Result<(), JournalError> {
    let mut journal = Journal::open(path, &header(), drop)?;
    records.iter().for_each(|record| journal.add(record));
    journal.commit()
}

/// Opens `bytes` for writing, which must fail and leave them alone.
fn refusal(bytes: impl AsRef<[u8]>) -> JournalFault {
    let file = file_of(&bytes);
    let fault = append(&file, &[]).unwrap_err().fault;
    assert_eq!(fs::read(&file).unwrap(), bytes.as_ref());
    fault
}

fn line(body: &str) -> String {
    format!("{:08x} {body}\n", crc32fast::hash(body.as_bytes()))
}

#[test]
fn format_1_is_read_and_becomes_format_3_once_a_record_is_added() {
    let sample = file_of(SAMPLE);
    assert_eq!(Reader::open(&sample).unwrap().header(), Some(&header()));
    assert_eq!(read(&sample).unwrap(), sample_records());
    append(&sample, &[]).unwrap();
    assert_eq!(fs::read_to_string(&sample).unwrap(), SAMPLE);
    append(&sample, &records_of_format_2()).unwrap();
    assert_eq!(fs::read_to_string(&sample).unwrap(), SAMPLE_2.replace("journal 2", "journal 3"));
}

#[test]
fn format_2_is_read_and_its_records_are_written_as_before() {
    let records = [sample_records(), records_of_format_2()].concat();
    assert_eq!(read(file_of(SAMPLE_2)).unwrap(), records);
    let written = file_of("");
    append(&written, &records).unwrap();
    assert_eq!(fs::read_to_string(&written).unwrap(), SAMPLE_2.replace("journal 2", "journal 3"));
}

/// Every kind and field that format 3 adds. The second run has one more case and one more variable.
fn records_with_cases() -> Vec<Record> {
    let cases =
        [Case::new("cold").variables([0, 1]).digest("-40"), Case::new("hot").variables([0, 2])];
    let run = |start: &[f64], cases: &[Case]| {
        let (open, names) = (vec![None; start.len()], ["gap", "a", "b"].map(String::from));
        let (names, start, cases) = (names[..start.len()].into(), start.into(), cases.into());
        let run = Run { workers: 2, method: "adaptive".into(), ..Run::default() };
        Record::Run(Run { start, lower: open.clone(), upper: open, cases, names, ..run })
    };
    let simulation = |id, case, purpose, x: [f64; 2], outcome| {
        let (id, x, duration) = (EvalId(id), x.into(), Duration::from_millis(1500));
        let (round, worker, started) = (1, Some(case), 1_800_000_000.25);
        Record::Simulation(Simulation {
            id,
            case,
            purpose,
            x,
            outcome,
            round,
            worker,
            started,
            duration,
        })
    };
    let point = |id, purpose, x: &[f64], gains: &[(u64, &str, f64)]| {
        let simulations = gains.iter().map(|gain| EvalId(gain.0)).collect();
        let outputs = gains.iter().map(|gain| (gain.1.into(), gain.2.into())).collect();
        let whole =
            evaluation(id, Point::new(x.into()), gains.iter().map(|gain| gain.2).sum::<f64>());
        Record::Evaluation(Evaluation { purpose, outputs, simulations, worker: None, ..whole })
    };
    let gain = |gain: f64| Outcome::outputs([("gain", gain.into())]);
    vec![
        run(&[0.1, 1.0], &cases[..1]),
        simulation(0, 0, Purpose::Sample, [0.1, 1.0], gain(75.0)),
        point(0, Purpose::Sample, &[0.1, 1.0], &[(0, "gain[cold]", 75.0)]),
        run(&[0.1, 1.0, 2.0], &cases),
        simulation(
            1,
            1,
            Purpose::Search,
            [0.1, 3.0],
            Outcome::failed(Cause::Timeout, "after 60 s"),
        ),
        simulation(2, 1, Purpose::Draw, [0.1, 2.0], gain(71.0)),
        point(
            1,
            Purpose::Draw,
            &[0.1, 1.0, 2.0],
            &[(0, "gain[cold]", 75.0), (2, "gain[hot]", 71.0)],
        ),
    ]
}

#[test]
fn format_3_is_read_and_written() {
    let (written, header) = (file_of(""), Header { has_cases: true, ..header() });
    let mut journal = Journal::open(&written, &header, drop).unwrap();
    records_with_cases().iter().for_each(|record| journal.add(record));
    drop(journal);
    assert_eq!(fs::read_to_string(&written).unwrap(), SAMPLE_3);
    assert_eq!(read(file_of(SAMPLE_3)).unwrap(), records_with_cases());
    assert!(
        matches!(refusal(SAMPLE_3), JournalFault::Changed(what) if what == ["the use of cases"])
    );
}

#[test]
fn a_simulation_that_makes_no_sense_or_is_missing_is_damage() {
    let rest = r#""id":9,"round":1,"started":0,"seconds":0"#;
    for record in [
        format!(r#"simulation {{{rest},"case":2,"x":[1,2]}}"#),
        format!(r#"simulation {{{rest},"case":1,"x":[1]}}"#),
        format!(r#"evaluation {{{rest},"step":0,"x":[1,2,3],"value":1,"simulations":[0,1]}}"#),
        format!(r#"evaluation {{{rest},"step":0,"x":[1,2,3],"value":1,"simulations":[0]}}"#),
    ] {
        let fault = read(file_of(SAMPLE_3.to_owned() + &line(&record))).unwrap_err().fault;
        assert!(matches!(fault, JournalFault::Damaged { line: 10, .. }), "{fault}");
    }
}

#[test]
fn a_point_of_many_variables_takes_eleven_bytes_for_each() {
    let point = Point::new((0..100_000).map(|i| f64::from(i).sqrt()).collect());
    let (file, record) = (file_of(""), Record::Evaluation(evaluation(0, point, 1.0)));
    Journal::open(&file, &Header { dimension: 100_000, ..header() }, drop).unwrap().add(&record);
    assert!(fs::metadata(&file).unwrap().len() < 1_100_000);
    assert!(read(&file).unwrap() == [record]);
}

#[test]
fn a_long_vector_takes_eleven_bytes_a_number_and_keeps_its_bits() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let residuals = Output::Vector((0..100_000).map(|_| f64::from_bits(rng.random())).collect());
    let outputs = vec![("misfit".into(), residuals)];
    let records = [Record::Evaluation(Evaluation {
        outputs,
        ..evaluation(0, Point::new(vec![0.0; 2]), 1.0)
    })];
    let file = file_of("");
    append(&file, &records).unwrap();
    assert!(fs::metadata(&file).unwrap().len() < 1_100_000);
    assert!(read(&file).unwrap() == records);
}

#[test]
fn a_journal_that_needs_a_later_release_can_be_read_but_not_resumed() {
    let run = r#"run {"started":0,"workers":1,"method":"new","seed":0,"maximize":false,"start":[0,0],"lower":[0,0],"upper":[1,1],"needs":["gradients"]}"#;
    let text = SAMPLE_2.to_owned() + &line(run);
    assert_eq!(read(file_of(&text)).unwrap().len(), 13);
    assert!(matches!(refusal(text), JournalFault::Needs(ability) if ability == "gradients"));
}

#[test]
fn every_bit_of_every_number_survives_among_many_bases() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut any = || Some(f64::from_bits(rng.random())).filter(|x| x.is_finite()).unwrap_or(5e-324);
    let bases: Vec<_> = (0..40).map(|_| Point::new(vec![any(), any()])).collect();
    let probe = |id: u64| {
        let base = &bases[any().to_bits() as usize % bases.len()];
        Record::Evaluation(evaluation(id, base.base_with([(1, any())]), any()))
    };
    let records: Vec<_> = (0..3000).map(probe).collect();
    let file = file_of("");
    for part in records.chunks(1000) {
        append(&file, part).unwrap();
    }
    assert_eq!(read(&file).unwrap(), records);
}

#[test]
fn a_cut_at_any_byte_loses_only_the_torn_record() {
    let records = sample_records();
    let is_record =
        |line: &&str| line.contains('{') && !line.contains(" header ") && !line.contains(" base ");
    for length in 0..=SAMPLE.len() {
        let is_whole = |line: &&str| SAMPLE.lines().any(|whole| whole == *line);
        let whole = SAMPLE[..length].lines().filter(is_whole).filter(is_record).count();
        let file = file_of(&SAMPLE[..length]);
        assert_eq!(read(&file).unwrap(), records[..whole], "cut at {length}");
        // Before its first evaluation, a journal begins anew.
        append(&file, &records[if whole < 3 { 0 } else { whole }..]).unwrap();
        assert_eq!(read(&file).unwrap(), records, "cut at {length}");
    }
}

#[test]
fn damage_to_any_byte_before_the_last_record_names_its_line() {
    let first_record = SAMPLE.find('\n').unwrap() + 1;
    for at in first_record..=SAMPLE.trim_end().rfind('\n').unwrap() {
        let mut bytes = SAMPLE.as_bytes().to_vec();
        bytes[at] ^= 1;
        let expected = 1 + SAMPLE[..at].matches('\n').count() as u64;
        let fault = refusal(bytes);
        assert!(
            matches!(fault, JournalFault::Damaged { line, .. } if line == expected),
            "{at}: {fault}"
        );
    }
}

#[test]
fn records_that_make_no_sense_are_damage() {
    let rest = r#""id":9,"step":0,"round":1,"value":1,"started":0,"seconds":0"#;
    let torn_vector = r#""x":[1,2],"outputs":[["r","AAAA"]]"#;
    for point in
        [torn_vector, r#""x":[1]"#, r#""base":77,"set":[[0,1]]"#, r#""base":2,"set":[[2,1]]"#]
    {
        let fault = refusal(SAMPLE.to_owned() + &line(&format!("evaluation {{{rest},{point}}}")));
        assert!(matches!(fault, JournalFault::Damaged { line: 10, .. }), "{fault}");
    }
}

#[test]
fn an_editor_or_a_power_cut_does_no_harm() {
    let saved = [
        format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n")),
        SAMPLE.replace('\n', "\n\n"),
        SAMPLE.trim_end().to_owned(),
        format!("{SAMPLE}\0\0\0\0"),
    ];
    let mut records = sample_records();
    records.push(Record::Launch(Launch { width: 1, start: vec![0.0; 2], ..Launch::default() }));
    for text in saved {
        let file = file_of(&text);
        append(&file, &records[6..]).unwrap();
        assert_eq!(read(&file).unwrap(), records, "{text:?}");
        assert!(fs::read_to_string(&file).unwrap().contains("zosah journal 3"));
    }
}

#[test]
fn additions_of_a_later_release_are_passed_over() {
    let evaluation = r#"evaluation {"id":9,"step":0,"round":1,"x":[1,2],"value":3,"residuals":[1],"purpose":"new","started":0,"seconds":0}"#;
    let file = file_of([SAMPLE, &line("constraint {}"), &line(evaluation)].concat());
    let records = read(&file).unwrap();
    assert!(matches!(&records[6..], [Record::Evaluation(last)] if last.outcome == 3.0.into()));
}

#[test]
fn other_files_are_left_alone() {
    for text in ["my notes", "x,y\n1,2\n", "\n", "zosah journal\n", &"9".repeat(100_000)] {
        assert!(matches!(refusal(text), JournalFault::Foreign));
    }
    assert!(matches!(refusal(SAMPLE.replace("journal 1", "journal 4")), JournalFault::Newer(4)));
}

#[test]
fn a_changed_header_names_each_part() {
    let fingerprint = [("command".into(), "0000".into()), ("mesh".into(), "1".into())].into();
    let other = Header { names: vec!["width".into(), "gap".into()], fingerprint, ..header() };
    let error = Journal::open(file_of(SAMPLE), &other, drop).unwrap_err();
    assert!(error.to_string().contains("What changed: command, mesh, the names of the variables."));
}
