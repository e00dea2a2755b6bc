//! The command line.

use std::{num::NonZero, path::PathBuf, time::Duration};

use clap::{Args, Parser, Subcommand, ValueEnum};

/// Optimise an existing simulator from one small file, on all cores, and resume after a kill.
#[derive(Debug, Parser)]
#[command(
    name = "zosah",
    version,
    max_term_width = 100,
    after_help = "\
Examples:
  zosah init                          write a commented problem.toml
  zosah init --fit                    write one that fits a table of measurements
  zosah check problem.toml            run the simulator once, at the start
  zosah sample problem.toml -n 60     see which parameters matter
  zosah run problem.toml --workers 8  optimise; the same command resumes
  zosah report problem.run            write an HTML page about the run"
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Write a commented problem file to start from
    Init {
        /// The file to write
        #[arg(default_value = "problem.toml")]
        problem: PathBuf,
        /// Write a fit to a table of measurements, and such a table
        #[arg(long)]
        fit: bool,
    },
    /// Run the simulator once at the start, and show the files, the value and the time
    Check(Check),
    /// Optimise, or go on with a run that was stopped
    #[command(after_help = "\
Examples:
  zosah run problem.toml --workers 32 --max-evaluations 2000
  zosah run problem.toml --max-time 11h30min --json > result.json
  zosah run problem.toml --retry-failed
  zosah run fit.toml --intervals
  zosah run field.toml --samples 200
  zosah run finer.toml --start-from problem.run

Exit status:
  0   the run ended: converged, good, target, budget, stalled, infeasible or unbounded
  75  it was stopped by a signal or by time, and the same command goes on with it
  1   the simulator failed
  2   the call or the problem file is wrong")]
    Run(Box<Run>),
    /// Evaluate every row of a CSV file, with the same workers and journal
    #[command(after_help = "\
Example:
  zosah sweep problem.toml points.csv --workers 8 > values.csv")]
    Sweep(Sweep),
    /// Sample the bounds to see what drives each output, or draw parts as built to get the yield
    #[command(after_help = "\
Examples:
  zosah sample problem.toml -n 60             each parameter's effect on each output
  zosah sample problem.toml -n 200 --scatter  the share of parts that keep their limits")]
    Sample(Sample),
    /// Write one HTML page about a finished, live or killed run
    #[command(after_help = "\
Example:
  zosah report problem.run --trace trace.json")]
    Report(Report),
    /// Print completions for a shell
    #[command(after_help = "\
Example:
  zosah completions bash > ~/.local/share/bash-completion/completions/zosah")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Debug, Args)]
pub struct Check {
    /// The problem file, or a PEST control file (.pst)
    pub problem: PathBuf,
    /// Run in this new folder and keep it, in place of a temporary one
    #[arg(long, value_name = "DIR")]
    pub keep: Option<PathBuf>,
}

/// What `run`, `sweep` and `sample` share.
#[derive(Debug, Args)]
pub struct Job {
    /// The problem file, or a PEST control file (.pst)
    pub problem: PathBuf,
    /// Simulators to run at once [default: the usable cores]
    #[arg(long, short = 'j', value_name = "N")]
    pub workers: Option<NonZero<usize>>,
    /// Spread over the ranks of mpirun or srun, with --workers on each [default: 1]
    #[arg(long)]
    pub mpi: bool,
    /// The run folder [default: beside the problem file, ending in .run]
    #[arg(long, short, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Stop cleanly after this long, as in 90s or 11h30min
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    pub max_time: Option<Duration>,
    /// Evaluate the points that failed again
    #[arg(long)]
    pub retry_failed: bool,
    /// Write a trace of the evaluations, which Perfetto opens
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
    /// Show no progress
    #[arg(long, short)]
    pub quiet: bool,
    /// Show a line for each iteration of the method
    #[arg(long, short, conflicts_with = "quiet")]
    pub verbose: bool,
}

#[derive(Debug, Args)]
pub struct Run {
    #[command(flatten)]
    pub job: Job,
    /// Print the result as one JSON object
    #[arg(long)]
    pub json: bool,
    /// After a fit, find profile intervals of the parameters and of the outputs without a target
    #[arg(long)]
    pub intervals: bool,
    /// The probability of those intervals [default: 0.95]
    #[arg(long, value_name = "P", value_parser = probability, allow_hyphen_values = true)]
    pub level: Option<f64>,
    /// After a fit with priors, draw N sets of parameters from the posterior, into samples.csv
    #[arg(long, value_name = "N")]
    pub samples: Option<NonZero<usize>>,
    /// The most evaluations, counting those in the journal [default: grows with the parameters]
    #[arg(long, value_name = "N")]
    pub max_evaluations: Option<NonZero<u64>>,
    /// Stop at a value this good
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    pub target: Option<f64>,
    /// Stop once less than this is left to gain, as in 0.5 or 1% [default: good_to in the problem file]
    #[arg(long, value_name = "GAIN", allow_hyphen_values = true)]
    pub good_to: Option<zosah::GoodTo>,
    /// About how far each parameter may end from the minimum, as a share of its size
    #[arg(long, value_name = "SHARE")]
    pub tolerance: Option<f64>,
    /// Evaluations to plan for each round; it fixes the path [default: the workers]
    #[arg(long, value_name = "N")]
    pub width: Option<NonZero<usize>>,
    /// Go on without slow evaluations, and end those that hang. Timing then shapes the path
    #[arg(long)]
    pub eager: bool,
    /// Search from up to N starts inside the bounds, and list the minima that they find
    #[arg(long, value_name = "N")]
    pub starts: Option<NonZero<u64>>,
    /// Fixes every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Start at the best point of an earlier run folder, or of a CSV file
    #[arg(long, value_name = "DIR|CSV")]
    pub start_from: Option<PathBuf>,
    /// Take these evaluations as made, and start at the best: a column for each parameter, and f
    #[arg(long, value_name = "CSV")]
    pub evaluations: Option<PathBuf>,
    /// The method
    #[arg(long, value_enum, default_value_t = Method::Adaptive)]
    pub method: Method,
    #[command(flatten)]
    pub classic: Classic,
}

fn probability(text: &str) -> Result<f64, &'static str> {
    let level = text.parse().ok().filter(|&level| level > 0.0 && level < 1.0);
    level.ok_or("it must lie between 0 and 1, as 0.9 does for 90%")
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Method {
    Adaptive,
    Classic,
}

#[derive(Debug, Default, PartialEq, Args)]
#[command(next_help_heading = "Options of --method classic")]
pub struct Classic {
    /// η, the share of the Newton step to take [default: a line search]
    #[arg(long, value_name = "ETA")]
    pub step_size: Option<f64>,
    /// ε, the difference step, in units of each parameter's scale
    #[arg(long, value_name = "EPSILON")]
    pub difference_step: Option<f64>,
    /// m, the even number of directions that the planes span [default: all]
    #[arg(long, value_name = "M")]
    pub dimension: Option<usize>,
    /// T, the steps for which the planes are kept
    #[arg(long, value_name = "T")]
    pub period: Option<usize>,
    /// λ, the ridge of each plane's fit
    #[arg(long, value_name = "LAMBDA")]
    pub ridge: Option<f64>,
    /// How the planes are drawn
    #[arg(long, value_enum)]
    pub planes: Option<Planes>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Planes {
    Coordinate,
    Orthonormal,
}

#[derive(Debug, Args)]
pub struct Sweep {
    #[command(flatten)]
    pub job: Job,
    /// A CSV file with a header of parameter names; the others keep their start
    pub points: PathBuf,
}

#[derive(Debug, Args)]
pub struct Sample {
    #[command(flatten)]
    pub job: Job,
    /// How many points; a larger number repeats none of them
    #[arg(long, short = 'n', value_name = "N")]
    pub points: NonZero<usize>,
    /// Draw from each parameter's `scatter`, around the run's result or else the start
    #[arg(long)]
    pub scatter: bool,
    /// Print the result as one JSON object
    #[arg(long)]
    pub json: bool,
    /// Evaluations to plan for each round [default: the workers]
    #[arg(long, value_name = "N")]
    pub width: Option<NonZero<usize>>,
    /// Fixes the points
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
}

#[derive(Debug, Args)]
pub struct Report {
    /// The run folder, or the problem file beside it
    pub run: PathBuf,
    /// The page to write [default: report.html in the run folder]
    #[arg(long, short, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Also write a fit's measured and simulated values as an SVG picture
    #[arg(long, value_name = "FILE")]
    pub plot: Option<PathBuf>,
    /// Also write the journal's evaluations as a trace, which Perfetto opens
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
}
