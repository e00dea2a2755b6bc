//! Every fitted number, by part. Each was chosen over whole suites, never on one problem.
//!
//! σ is the noise level of f. A variable's *size* is the larger of |x| and its scale. A *spacing* h
//! is measured in the Hessian's norm, in which f rises by h²/2. `benches/sensitivity.py` halves and
//! doubles each number of the scalar method, and shows what that costs.

// Scales.

/// Positive bounds this far apart make a variable logarithmic.
pub const LOG_SPAN: f64 = 100.0;
/// A start on a lower bound this far below the upper one means "zero, but for a division".
pub const NEAR_ZERO_SPAN: f64 = 1e6;
/// A box this many times wider than the start says nothing about the scale.
pub const LOOSE_BOX: f64 = 1000.0;
/// The scale, as a share of a box that does.
pub const BOX_SHARE: f64 = 0.3;
/// The largest scale of a logarithm: a factor of e².
pub const MAX_LOG_SCALE: f64 = 2.0;
/// A small start is raised to this share of the largest one, or of 1.
pub const START_FLOOR: f64 = 0.03;
/// A start this far below that floor is either in units of its own, or a zero in disguise.
pub const TINY_START: f64 = 0.01;
/// Nor does a box say anything about a start this far below its width.
pub const TINY_IN_BOX: f64 = 1e-4;
/// A variable to which f responds this little, beside the others, has too small a scale.
pub const FAINT_RESPONSE: f64 = 1e-3;
/// Scales within this factor are taken for one kind of quantity, and given the largest.
pub const KINDRED: f64 = 8.0;
/// A probe spans at least this many steps of `f64`, so that its offset is known to 0.2%.
pub const FLOAT_STEPS: f64 = 500.0;
/// A probe spans at least this many steps of a variable's rounding.
pub const ROUNDING_STEPS: f64 = 3.0;

// Noise.

/// A change of f is significant above this many σ.
pub const SIGNIFICANCE: f64 = 4.0;
/// A value this many σ above another is as good.
pub const NOISE_ALLOWANCE: f64 = 2.0;
/// Replicates that differ by less than this share of f may show its slope, not its noise.
pub const LEAST_REPLICATE_NOISE: f64 = 1e-9;
/// Replicates for one estimate of σ: the fewest, and the most in spare slots.
pub const REPLICATES: usize = 4;
pub const MOST_REPLICATES: usize = 8;
/// The points of a difference table, as in Moré and Wild's ECnoise.
pub const TABLE_POINTS: usize = 7;
/// A table whose values tie is taken again, this many times wider, at most so often.
pub const TABLE_WIDENING: f64 = 30.0;
pub const TABLE_TRIES: usize = 4;
/// A table's stride: as a share of the probes' spacing, and at most of the variables' sizes.
pub const TABLE_STRIDE: f64 = 0.25;
pub const MAX_TABLE_STRIDE: f64 = 1e-3;
/// Near a zero of f its size says nothing, so σ may grow with |f| only by this factor.
pub const MAX_NOISE_GROWTH: f64 = 10.0;

/// Until it is measured, the noise of rounded parts is presumed to be this times √(f·f₀), and at most
/// the next share of what a step gains.
pub const PRESUMED: f64 = 4e-6;
pub const MOST_PRESUMED: f64 = 1e-3;
/// It is measured once the run has taken this many times the rounds of a table.
pub const TABLE_WAIT: usize = 28;
/// So many steps in a row (one, if f has rounded parts), each below this share of the model's, call
/// for a new difference table if f has fallen to the next share of its value at the last one.
pub const SHORT_STEPS: usize = 2;
pub const SHORT_STEP: f64 = 0.1;
pub const STALE: f64 = 0.01;

// The first stencil. Its spacings are shares of the scales. Round ones would give round values,
// which read as few digits.

/// Wide enough for noise that has not been seen yet.
pub const BLIND_SPACING: f64 = 0.0187654321;
/// Once it has been seen: this many square roots of the relative noise, and at least the next.
pub const FIRST_NOISE_SPACING: f64 = 1.987654321;
pub const LEAST_FIRST_SPACING: f64 = 0.0000987654321;
/// Up to this width, a look at the noise before the first probes costs no extra round.
pub const NARROW: usize = 2;
/// In scales: the first step if no curvature is known, and its longest principal component if it is.
pub const FIRST_STEP: f64 = 2.0;
pub const FIRST_RADIUS: f64 = 5.0;

// Later stencils.

/// No probe changes a variable by more than this share of its size.
pub const MAX_PROBE: f64 = 0.2;
/// Probes shrink to this share to stay clear of a bound. A nearer variable gets a probe of its own.
pub const NEAR_BOUND: f64 = 0.03;
/// The least spacing in √σ, which balances truncation against noise: for slopes, and for curvature.
pub const NOISE_SPACING: f64 = 3.3;
pub const NOISE_SPACING_DEEP: f64 = 6.0;
/// The least spacing as a share of the step. Wide central differences smooth over ripples.
pub const STEP_SPACING: f64 = 1e-4;
pub const STEP_SPACING_DEEP: f64 = 0.03;
/// Steps between two measurements of every plane, if spare slots have not paid for one.
pub const PLANE_PERIOD: usize = 12;
/// Noise threatens a forward gradient when a step gains less than this many σ for each variable.
pub const THREAT: f64 = 20.0;
/// Up to this many variables it is then worth measuring the whole Hessian.
pub const WHOLE_UNDER_NOISE: usize = 5;
/// Among more directions than this, curvature short of every plane upsets the secant updates.
pub const FEW_DIRECTIONS: usize = 12;
/// A failed probe is tried again at this share of its offset.
pub const RETRY_SHARE: f64 = 0.9;
/// Passes of the fixed-point iteration that corrects values for rounded inputs.
pub const ROUNDING_PASSES: usize = 4;

// The Hessian.

/// Up to here the n² numbers of a dense factor cost less than the evaluations that they save.
pub const MAX_DENSE: usize = 1_500;
/// The pairs that L-BFGS keeps.
pub const MEMORY: usize = 20;
/// How far one step may lower the curvature of the directions that it did not explore.
pub const MAX_SELF_SCALE: f64 = 12.0;
/// BFGS mends too little curvature sooner than too much, so the first scaling errs by this factor.
pub const FIRST_SURPLUS: f64 = 2.5;
/// The error of a change of slope, in σ / h.
pub const SLOPE_ERROR: f64 = 4.0;
/// The cubic term along a step is believed if sᵀy is this many times that error.
pub const CUBIC_SIGNAL: f64 = 1e3;
/// The factor by which the cubic term may change the curvature that a step shows.
pub const MAX_CUBIC: f64 = 3.0;
/// Blocks that are measured step after step count at this power, so that they do not undo the secants.
pub const TEMPER: f64 = 0.6;
/// How far one measurement may lower a curvature, if the next step will leave its probes far behind.
pub const MAX_GROWTH: f64 = 20.0;
/// The error of a second difference in σ: √6.
pub const BLUR: f64 = 2.5;
/// The power to which a fall in the measured curvatures is passed on to the directions left out.
pub const SPREAD: f64 = 0.5;

// The line search.

/// Multiples of the expected length, in the order in which slots are given to them.
pub const TRIAL_STEPS: [f64; 16] =
    [1.0, 2.0, 0.4, 4.0, 0.1, 1.45, 0.7, 10.0, 0.02, 3.0, 0.2, 0.004, 6.0, 25.0, 0.05, 1e-3];
/// Further passes over those multiples fill the gaps between them.
pub const TRIAL_PASSES: [f64; 6] = [1.0, 1.19, 0.87, 1.09, 0.93, 1.3];
/// Offsets around an interpolated minimum, in units of its distance from the best length so far.
pub const AROUND: [f64; 8] = [0.0, 0.3, -0.3, 0.7, -0.6, 0.12, -0.12, 1.2];
/// The most rounds of one line search.
pub const LINE_ROUNDS: usize = 10;
/// No step changes a variable by more than this many times its size.
pub const MAX_STEP: f64 = 10.0;
/// Most objectives are misfits, which end at zero. So the first length is at most this times
/// f / |slope|; at 2 its parabola just touches zero. A lone length, with none beside it, dares more.
pub const MODEST: f64 = 2.0;
pub const MODEST_ALONE: f64 = 6.0;
/// The first length is never cut below this.
pub const LEAST_EXPECTED: f64 = 1e-4;
/// Backtracking keeps between these shares of the shortest length tried.
pub const MIN_SHRINK: f64 = 0.2;
pub const MAX_SHRINK: f64 = 0.5;
/// One failure may be chance, so after it the length shrinks only to this share.
pub const AFTER_ONE_FAILURE: f64 = 0.7;
/// The ratios between the lengths of one round, when backtracking and when extrapolating.
pub const SHRINK_RATIO: f64 = 0.3;
pub const STRETCH_RATIO: f64 = 1.6;
/// Extrapolation goes at most this many times the best length.
pub const MAX_STRETCH: f64 = 12.0;
/// Another round must predict this share of the gain so far, over the rounds that a gradient takes:
/// at width 1, and at others.
pub const WORTH_ALONE: f64 = 0.05;
pub const WORTH: f64 = 0.5;
/// A length is not tried if it predicts less than this many σ.
pub const LEAST_TRIAL_GAIN: f64 = 0.3;
/// A sample this many times further out says little about the parabola at a length, or its cubic term.
pub const FAR_FOR_PARABOLA: f64 = 2.5;
pub const FAR_FOR_CUBIC: f64 = 4.5;

// Speculation and the watchdog.

/// Where a gradient takes more rounds than this, a line search in a round of its own pays better.
pub const SPECULATION_ROUNDS: usize = 3;
/// How many tries along one line carry probes, if those fit in the round.
pub const SPECULATIONS: usize = 3;
/// Probes that need further rounds are dropped unless the trial point has this share of the best gain.
pub const WORTH_FINISHING: f64 = 0.4;
/// With this many slots to spare, half of them try steepest descent.
pub const SECOND_LINE: usize = 6;
/// How many steps in a row may stay above the lowest point.
pub const MAX_DETOUR: usize = 2;
/// A step is not expected to take a positive f below this share of itself. Without this limit, detours
/// lead to absurd points.
pub const LEAST_REMAINDER: f64 = 0.2;

// Hidden constraints.

/// The share of a step's slope that is given up to stay clear of the edge, which may curve.
pub const EDGE_TOLL: f64 = 0.1;
/// The edge is sought within this share of each variable's size.
pub const FARTHEST_EDGE: f64 = 0.5;
/// Enough to place each crossing within 0.1%.
pub const EDGE_BISECTIONS: usize = 15;
/// An edge this near, in the variables' sizes, is what ended the descent.
pub const AT_EDGE: f64 = 1e-3;

// Late points.

/// A needed point is given up once so many stand-ins have been late too.
pub const STAND_INS: usize = 3;
/// How many of the latest late points are still used if they come.
pub const WATCHED: usize = 64;
/// Late points narrow the batches by this factor at most.
pub const NARROWEST: usize = 8;
/// Times are uneven while this share of a batch was late. The share fades so with each batch.
pub const UNEVEN: f64 = 0.03;
pub const UNEVEN_FADE: f64 = 0.8;
/// The room that a step then leaves for twins, for each point of a gradient.
pub const TWINS: usize = 3;
/// Probes go out with a trial point only within this share of a step that was late, for they would
/// all be late with it. That reach grows so with each step.
pub const SAFE_REACH: f64 = 0.3;
pub const REACH_GROWTH: f64 = 1.2;

// The end of a descent.

/// The same after a lone trial that failed.
pub const FIT_RETRY: f64 = 0.6;
/// A descent is stuck after this many failed line searches, or steps within the noise, in a row.
pub const MAX_FAILED_SEARCHES: usize = 3;
pub const MAX_IDLE: usize = 15;
/// A rise of this many σ is real, although the point before may have been lucky.
pub const CLEARLY_WORSE: f64 = 6.0;
/// f is coarse if σ is above this share of it, and precise below the next.
pub const COARSE: f64 = 1e-4;
pub const PRECISE: f64 = 1e-12;
/// Noise blurs a point if it hides a change of this share of the sizes.
pub const BLURRED: f64 = 0.01;
/// Where f is no parabola, a step must be this many times the default tolerance to count as none.
pub const FINER: f64 = 1e-4;
/// The check's Newton step is the last if it is within this many √tolerance of the sizes, or gains
/// at most this many times tolerance·|f|.
pub const LAST_STEP: f64 = 4.0;
pub const LAST_GAIN: f64 = 400.0;
/// So is one that gains at most this many σ, within the next share of the sizes.
pub const LAST_NOISE: f64 = 300.0;
pub const LAST_NOISE_STEP: f64 = 0.02;
/// Once a check is paid for, it accepts a step that gains this many times more.
pub const HYSTERESIS: f64 = 3.0;
/// How often a check may go on from the end of its own step.
pub const CHECK_STEPS: usize = 2;
/// A step that gains less than this share of its prediction may come from probes that were too wide.
pub const DELIVERED: f64 = 0.1;
/// A prediction of so many significant changes must be delivered.
pub const UNKEPT: f64 = 4.0;
/// A second difference below this share of the resolved ones is lost in the noise, and its direction
/// is probed this many times further out than its floor alone would have it.
pub const LOST_IN_NOISE: f64 = 0.3;
pub const LENGTHENING: f64 = 15.0;
/// Where f was heading for zero, the last step may leave this share of it, and of each variable.
pub const LEFT: f64 = 1e-3;
/// While each predicted decrease is at most this share of the one before, the next is foreseen.
pub const SUPERLINEAR: f64 = 0.1;
/// After the k-th check that found a gain, the next waits for a predicted decrease of this to the
/// power k, times that gain.
pub const PATIENCE: f64 = 0.03;

// The check of a minimum.

/// The whole Hessian is measured up to the first always, up to the second if planes could mislead,
/// and up to the third if it adds at most half to the cost of the run.
pub const FEW_VARIABLES: usize = 40;
pub const WHOLE_IF_NEEDED: usize = 300;
pub const MAX_WHOLE: usize = 1000;
/// Second differences in σ: what probes aim at; what is clearly there, although the centre may be the
/// luckiest of many values; and what makes the noise beside the point.
pub const AIM: f64 = 100.0;
pub const RESOLVED: f64 = 30.0;
/// The first stencil is this many times wider, for BFGS overrates the curvature of flat directions.
pub const FIRST_AIM: f64 = 1.7;
/// The most stencils of one check.
pub const PASSES: usize = 5;
/// The first one spans at least this share of the expected step, and this share of the sizes, which
/// clears the round-off of a sum of squares near zero.
pub const CHECK_SPACING: f64 = 0.5;
pub const FIRST_CHECK_SHARE: f64 = 1e-7;
/// Wide probes lie this many expected steps out, and the parabola must hold for this many real ones.
pub const BEYOND_STEP: f64 = 16.0;
pub const WITHIN_RADIUS: f64 = 6.0;
/// Rays serve for the wide probes if their scaled Hessian has no eigenvalue below this.
pub const CONJUGATE: f64 = 0.3;
/// The least curvature must be this many times the error that cubic terms cause.
pub const ABOVE_ERROR: f64 = 20.0;
/// The step is not tried if it predicts less than this many σ.
pub const LEAST_LAST_GAIN: f64 = 1.2;
/// A step has kept its prediction if it misses by at most this share.
pub const KEPT: f64 = 0.2;
/// The most Hessian-vector products of a Lanczos test, and the share of a typical component that
/// its residual must fall to. That share is about the chance of missing a flat direction.
pub const PRODUCTS: usize = 20;
pub const UNSEEN: f64 = 0.005;
/// The random directions that are polled around a regular minimum.
pub const SCOUTS: usize = 2;
/// A bound holds a variable firmly if its multiplier is this many times its error.
pub const FIRMLY_HELD: f64 = 4.0;
/// The search for a valley takes at most so many stencils, this many times wider than the check's,
/// until flat directions were probed over this many sizes.
pub const VALLEY_PASSES: usize = 4;
pub const VALLEY_SPACING: f64 = 5.0;
pub const VALLEY_REACH: f64 = 10.0;
/// f is heading for zero if a step predicts this share of it.
pub const VANISHING: f64 = 0.2;
/// Zero is then tried for each variable within this many steps of it.
pub const STEPS_TO_ZERO: f64 = 30.0;
/// A guessed scale is lowered to this many times what f shows, if it is as many times above that again.
pub const ABOVE_SHOWN: f64 = 10.0;
/// A value is an outlier if it lies this many times its neighbours' spread below them.
pub const OUTLIER: f64 = 10.0;
/// The factor by which probes must be too wide to be taken again, and by which blind ones grow.
pub const MISJUDGED: f64 = 30.0;
/// The objective may round its inputs to this share of their size without saying so.
pub const HIDDEN_GRAIN: f64 = 3e-5;
/// The spacing of a first look, in scales, for a model that has no Hessian yet.
pub const BLANK_SPACING: f64 = 1e-4;
/// How often a failed probe is tried again.
pub const RETRIES: usize = 3;
/// From h to 4h a parabola's second difference grows 16 times, one across a kink 4 times, and one
/// that the walls of a curved valley hold up 256 times. These lie between.
pub const LEAST_GROWTH: f64 = 8.0;
pub const QUARTIC_GROWTH: f64 = 40.0;
/// A kink beside the centre tilts the slope by 6% or more of the second difference.
pub const MOST_TILT: f64 = 0.05;
/// At half the distance, a cubic term leaves 1/5 of its tilt, and a kink within the near probes 2/3.
pub const CUBIC_TILT: std::ops::Range<f64> = 0.1..0.35;
/// The poll's first and longest stride, as shares of the variables' sizes.
pub const FIRST_STRIDE: f64 = 0.01;
pub const LAST_STRIDE: f64 = 1e4;
/// A dip may lie between the last level stride and the first that rose.
pub const POLL_BISECTIONS: usize = 4;
/// Under random noise, an arm of the poll has risen once it is this many significant changes higher.
pub const POLL_RISE: f64 = 3.0;
/// A valley that is level one way is an asymptote if it rises the other way by this many times as much.
pub const STEEP_RISE: f64 = 10.0;
/// The longest stride along a direction that is no axis.
pub const LAST_OBLIQUE_STRIDE: f64 = 1.0;
/// The most mixtures of idle variables that are polled, beside the first.
pub const MIXTURES: usize = 8;
/// The run has stalled when this many checks in a row fail with no real gain between them.
pub const FAILED_CHECKS: usize = 3;
/// A gain below this share of |f| is not real.
pub const REAL_GAIN: f64 = 1e-7;

// `good_to`.

/// Outside a bowl, the Newton step may predict this share of the margin.
pub const GOOD_SHARE: f64 = 0.3;
/// A run has levelled off if it has gained at most the first share of the margin since the second
/// share of its evaluations.
pub const GOOD_LEVEL: f64 = 0.6;
pub const GOOD_WINDOW: f64 = 0.65;
/// Before that, the check is worth a try if a step predicts this share of what the last one gained.
pub const GOOD_PACE: f64 = 0.01;
/// In a bowl, f must be a parabola out to this many Newton steps.
pub const GOOD_RADIUS: f64 = 3.0;
/// After a check that failed, the next waits until the run is this many times as long.
pub const GOOD_PATIENCE: f64 = 1.25;

// Many starts. Distances are shares of the box's diagonal.

/// The scale, as a share of the box. A longer first step would often leave the start's basin.
pub const BASIN_SHARE: f64 = 0.12;
/// So many points are screened before the second start, and this multiple of n + 1 for each later one.
pub const FIRST_SCREENED: u64 = 24;
pub const SCREENED: usize = 3;
/// The most points that a screen keeps, and the most coordinates.
pub const SCREEN_POINTS: usize = 512;
pub const SCREEN_NUMBERS: usize = 2_000_000;
/// The run ends once so many screenings in a row have given no start.
pub const BARREN: u64 = 20;
/// The best point is varied once so many searches have come to rest in different places.
pub const VARY_AFTER: usize = 3;
/// A variation has up to this share of its coordinates drawn anew.
pub const MOST_VARIED: f64 = 0.6;
/// But this share of the variations move all of them, by up to this much of the box.
pub const NEARBY_SHARE: f64 = 0.2;
pub const NEARBY_REACH: f64 = 0.3;
/// The best search plans for this share of the workers, and for so many gradients a round at most.
pub const LEADER_SHARE: f64 = 0.6;
pub const LEADER_GRADIENTS: usize = 5;
/// A search waits once so many gradients' worth of points have closed less than this share of its
/// gap to the best one.
pub const LAG_GRADIENTS: u64 = 2;
pub const LAG: f64 = 0.1;
/// While starts are left, the searches that were made to wait get this share of the evaluations.
pub const REFINING: f64 = 0.1;
/// They get more once so many of them wait.
pub const BACKLOG: usize = 20;
/// Any search but the best is given up after so many such spans, or once so many better ones wait.
pub const TRAIL_WINDOWS: u64 = 150;
pub const KEPT_TRAILS: usize = 100;
/// The searches that run at once hold about so many numbers at most.
pub const SEARCHES_NUMBERS: usize = 32_000_000;
/// A search is tested for a ridge once it has made so many steps, and is this near to a better one.
pub const RIDGE_STEPS: u64 = 2;
pub const RIDGE_REACH: f64 = 0.15;
/// It is in that one's basin only if the line between them keeps above this share of a parabola.
pub const LEAST_BOWL: f64 = 0.6;
/// So many of the best minima may send a scout, which sets out this share of the way to the next.
pub const SCOUTED: usize = 3;
pub const NUDGE: f64 = 0.1;
/// It has found a level valley if it keeps this share of that distance, and the ridge beside it has
/// this share of the height of the first at most.
pub const STRAYED: f64 = 0.25;
pub const LOW_RIDGE: f64 = 0.02;
/// Two minima are one if no variable differs by more than this share of its size.
pub const SAME_MINIMUM: f64 = 1e-4;
/// Two minima are level if their values differ by less than this share.
pub const LEVEL: f64 = 1e-5;
/// This over (n + 1)² is the number of minima that get the final check.
pub const CHECKS_POINTS: usize = 250;
/// If the odds that a further start leads somewhere new are above the first figure, the user is
/// warned. Below the second, no more are made.
pub const DOUBTFUL: f64 = 0.1;
pub const THOROUGH: f64 = 0.0025;

// The classic method.

/// How many of the latest steps lend their gradients to a fit.
pub const REUSED_STEPS: usize = 2;
/// After this many sets of planes in a row that gain nothing, ZO-SAH has done what it can.
pub const IDLE_SWITCHES: usize = 3;

// Least squares: the surrogate. Lengths are in sizes, and N points lie behind a surrogate.

/// The first probes' length.
pub const FIT_FIRST_SPACING: f64 = 0.01;
/// Slots that the first round's planes leave free look about this far.
pub const FIT_SCOUTS: f64 = 0.2;
/// How often a first probe that failed, or moved nothing, is tried in all.
pub const FIT_OPENING_PASSES: usize = 4;
/// A first probe that changes the residuals by this share of their length has moved nothing.
pub const FIT_FAINT: f64 = 1e-8;
/// A size is multiplied by the median response over its own to this power, within these limits.
pub const FIT_BALANCE: f64 = 0.5;
pub const FIT_LEAST_BALANCE: f64 = 0.03;
pub const FIT_MOST_BALANCE: f64 = 2.5;
/// A size is at most this many times the distance over which the residuals bend.
pub const FIT_BENDS_IN_SIZE: f64 = 20.0;
/// N is 4n + 20, but at least the first of these, and at most 2n plus the second.
pub const FIT_POINTS: usize = 100;
pub const FIT_EXTRA_POINTS: usize = 200;
/// The last Jacobian counts as much as a probe this many times as far as the farthest point.
pub const FIT_PRIOR_REACH: f64 = 1e3;
/// The steps of the nugget and of the bend, and the gain in log-likelihood that one must show.
pub const FIT_NUGGET_FACTOR: f64 = 100.0;
pub const FIT_BEND_FACTOR: f64 = 5.0;
pub const FIT_EVIDENCE: f64 = 0.5;
/// Noise beats curvature below this many fourth roots of the nugget, up to a limit.
pub const FIT_BLUR: f64 = 4.0;
pub const FIT_MOST_BLUR: f64 = 0.4;
/// Above this blur, a twin tests the noise. Its slope moves the residuals by this share of the noise
/// that is claimed, and the noise is then at most so many times what it shows.
pub const FIT_TWIN_BLUR: f64 = 0.02;
pub const FIT_TWIN_SHARE: f64 = 0.01;
pub const FIT_TWIN_MARGIN: f64 = 3.0;
/// A point that raises f by this factor is kept out of the surrogate.
pub const FIT_WILD: f64 = 100.0;

// Least squares: budgets of memory and arithmetic.

/// The residuals that are kept, over all points.
pub const FIT_KEPT_NUMBERS: usize = 16_000_000;
/// N³ times the kernels that are tried in a round.
pub const FIT_KERNEL_WORK: usize = 300_000_000;
/// The multiplications for one step.
pub const FIT_STEP_WORK: usize = 1_000_000_000;
/// The most m·n·N for which each residual of a robust fit has a model of its own.
pub const FIT_ROBUST_WORK: usize = 20_000_000;
/// The most variables for which a singular step is found by SVD.
pub const FIT_FEW_VARIABLES: usize = 50;

// Least squares: steps.

/// The first radius over √n: for each rival trial up to so many, and for a lone worker, in a box or not.
pub const FIT_FIRST_RADIUS: f64 = 0.12;
pub const FIT_FIRST_RIVALS: usize = 4;
pub const FIT_BOXED_FIRST_RADIUS: f64 = 0.5;
pub const FIT_LONE_FIRST_RADIUS: f64 = 0.3;
/// The least radius after a check.
pub const FIT_RESTART_RADIUS: f64 = 0.1;
/// The first and the largest radius of a second attempt.
pub const FIT_SECOND_RADIUS: f64 = 0.05;
pub const FIT_CAUTIOUS_RADIUS: f64 = 0.3;
/// The most Newton steps on the surrogate.
pub const FIT_INNER_STEPS: usize = 12;
/// A robust loss has at least this share of ρ′ for its curvature in those.
pub const FIT_LEAST_WEIGHT: f64 = 0.05;
/// The most trials in a round, and the share of its length by which each differs from the others.
pub const FIT_MOST_TRIALS: usize = 8;
pub const FIT_DISTINCT: f64 = 0.05;
/// Where the variables fill half a round, one slot in so many goes to Marquardt's ladder.
pub const FIT_SLOTS_PER_RUNG: usize = 12;
/// From this width, and if a whole Jacobian takes at most so many rounds, one follows a poor round.
pub const FIT_CAREFUL_WIDTH: usize = 16;
pub const FIT_CAREFUL_ROUNDS: usize = 4;
/// Their least spacing, and their widest unless a twin has met the noise.
pub const FIT_SURVEY_SPACING: f64 = 1e-5;
pub const FIT_WIDEST_SURVEY: f64 = 2e-3;
/// The probes' length, as a share of the step's.
pub const FIT_SPACING: f64 = 0.05;
/// A lone worker probes at the first share of the radius, while its doubt is over the second.
pub const FIT_LONE_SPACING: f64 = 0.3;
pub const FIT_DOUBT: f64 = 2.0;
/// The shares of the predicted gain above which the radius grows, and stays.
pub const FIT_GOOD_RATIO: f64 = 0.7;
pub const FIT_FAIR_RATIO: f64 = 0.25;
/// The next radius over the length of a good step.
pub const FIT_GROWTH: f64 = 1.8;
/// A descent is stuck after this many rounds without gain, plus those of so many points a variable.
pub const FIT_PATIENCE: usize = 4;
pub const FIT_PATIENCE_PER_VARIABLE: usize = 3;
/// It is stuck too if so many times those rounds gain less than this share of f.
pub const FIT_CRAWL_WINDOW: usize = 3;
pub const FIT_CRAWL: f64 = 0.05;
/// A point is good if the predicted gain is this share of the user's margin. A valley may hold more.
pub const FIT_MARGIN_SHARE: f64 = 0.25;
/// While a step cuts f to this share, the next one is worth taking however short it is.
pub const FIT_FAST: f64 = 0.01;

// Least squares: the check. Lengths of residual vectors are held against that of their noise.

/// A step of this many standard errors is not worth taking.
pub const FIT_STEP_LEFT: f64 = 0.003;
/// After a step of this many, and of at most this share of the sizes, the Jacobian still holds.
pub const FIT_LAST_STEP: f64 = 0.03;
pub const FIT_NEARBY: f64 = 0.02;
/// The limits of the first spacing, and the widest along an axis.
pub const FIT_LEAST_SPACING: f64 = 1e-3;
pub const FIT_MOST_SPACING: f64 = 0.02;
pub const FIT_WIDEST_SPACING: f64 = 0.3;
/// How often a spacing is corrected, the most that it grows each time, and its limit off the axes.
pub const FIT_SPACING_PASSES: usize = 8;
pub const FIT_WIDENING: f64 = 20.0;
pub const FIT_LONGEST_RAY: f64 = 1e5;
/// The noise is measured from at least this many numbers, if three points give them.
pub const FIT_NOISE_SAMPLES: usize = 6;
/// A first difference of this many times the noise is real, and one of this many is clear.
pub const FIT_RESOLVED: f64 = 3.0;
pub const FIT_CLEAR: f64 = 100.0;
/// A second difference of this many times the noise is real.
pub const FIT_CURVED: f64 = 10.0;
/// A probe whose second difference is this share of its first is too long.
pub const FIT_BENT: f64 = 0.2;
/// A Gauss-Newton step is tried first if it predicts this share of what one standard error gains.
pub const FIT_PLAIN_GAIN: f64 = 0.1;
/// A direction is weak if its standard error is this share of the sizes.
pub const FIT_WEAK: f64 = 0.3;
/// The longest probe for the curvature.
pub const FIT_CURVATURE_SPACING: f64 = 0.03;
/// Gauss-Newton will do if what it leaves out is at most this share of one direction's curvature.
pub const FIT_SLIGHT_CURVATURE: f64 = 0.5;
/// The most directions whose planes are all measured.
pub const FIT_WHOLE_CURVATURE: usize = 12;
/// The poll's growth, its longest stride, its mixtures of flat directions, and its bisections.
pub const FIT_POLL_GROWTH: f64 = 10.0;
pub const FIT_LAST_STRIDE: f64 = 1e3;
pub const FIT_POLL_MIXTURES: usize = 4;
pub const FIT_POLL_BISECTIONS: usize = 8;
/// A prediction that no step delivers is a doubt if it is this many times a slight gain.
pub const FIT_UNKEPT: f64 = 4.0;
/// Noise is tolerable at this share of what one standard error gains, or of the residuals'
/// response to a variable's size, or if it blurs the variables by this share of their sizes.
pub const FIT_TOLERABLE_NOISE: f64 = 0.1;
pub const FIT_PRECISE: f64 = 1e-9;
pub const FIT_SHARP: f64 = 0.01;
/// The fit has stalled after so many checks without progress.
pub const FIT_CRAWLS: usize = 4;
/// χ² is worth a test for luck if its noise is this share of what a step of one standard error gains.
pub const FIT_LUCK: f64 = 0.2;

// Designs: sizes and differences. An output's *span* is how far the variables' sizes move it.

/// Positive bounds this far apart make a design's variable logarithmic.
pub const DESIGN_LOG_SPAN: f64 = 3.0;
/// A logarithm with a wider range than the first falls by at most the second in one step.
pub const DESIGN_WIDE_LOG: f64 = 7.0;
pub const DESIGN_LOG_FALL: f64 = 2.0;
/// A box this many times wider than the start says nothing about the size.
pub const DESIGN_LOOSE_BOX: f64 = 1e5;
/// A tiny variable that moves no output by this share of its span, and so many σ, has too small a size.
pub const DESIGN_FAINT: f64 = 3e-3;
pub const DESIGN_CLEAR: f64 = 100.0;
/// The first spacing of an axis with one probe and with two, as shares of its size.
pub const DESIGN_FIRST_SPACINGS: [f64; 2] = [3e-3, 2e-2];
/// Later ones: a multiple of √(σ/κ), or else a share of the last step, between a floor and a ceiling.
pub const DESIGN_SPACINGS: [(f64, f64, f64, f64); 2] =
    [(3.0, 1e-3, 1e-7, 1e-3), (15.0, 1e-2, 1e-4, 1e-2)];
/// No spacing is below this times the root of the outputs' relative noise, or above one of the next:
/// the second, once a check has lost the curvature in the noise. From the outset it would cost rounds.
pub const DESIGN_COARSE_SPACING: f64 = 0.2;
pub const DESIGN_WIDEST_SPACINGS: [f64; 2] = [0.05, 0.4];
/// A probe along the limits is this multiple of √(σ/κ), or this share of the last step.
pub const DESIGN_TANGENT_SPACING: f64 = 30.0;
pub const DESIGN_TANGENT_PACE: f64 = 0.1;
/// A step that promises fewer σ than this gets central differences.
pub const DESIGN_CAREFUL: f64 = 30.0;
/// After a step of this share of the sizes, the model's forecast may stand in for one lost probe.
pub const DESIGN_GUESSABLE: f64 = 1e-3;
/// A plane that had no curvature is measured again this much less often.
pub const DESIGN_ZERO_URGENCY: f64 = 0.1;

// Designs: curvature.

/// The most numbers in the Hessians of all outputs, and in the secants. Past it only diagonals are kept.
pub const DESIGN_KEPT_NUMBERS: usize = 4_000_000;
/// The most secants that are kept.
pub const DESIGN_SECANTS: usize = 40;
/// The curvature that is presumed, over the slope, once steps have shown no upward one.
pub const DESIGN_GUESS_AFTER_STEPS: f64 = 0.3;
/// The least eigenvalue before the BFGS updates, as a share of the curvature that steps have shown.
pub const DESIGN_CURVATURE_FLOOR: f64 = 0.1;
/// The largest exponent of a power law, and the weight of its last fit in the next.
pub const DESIGN_MOST_POWER: f64 = 4.5;
pub const DESIGN_LAW_RIDGE: f64 = 0.01;
/// In an output's secant update: the variance of a diagonal and of a measured entry, and the ridge.
pub const DESIGN_DIAGONAL_VARIANCE: f64 = 3.0;
pub const DESIGN_MEASURED_VARIANCE: f64 = 0.1;
pub const DESIGN_SECANT_RIDGE: f64 = 0.05;
/// The ridge is at least this share of the squared step.
pub const DESIGN_SECANT_FLOOR: f64 = 0.01;

// Designs: steps. A radius is in the variables' sizes.

/// The most QPs for one step, which ends once one of them adds less than this share to it.
pub const DESIGN_QPS: usize = 6;
pub const DESIGN_QP_TOLERANCE: f64 = 1e-3;
/// The least curvature of a QP whose slope is 1.
pub const DESIGN_LEAST_CURVATURE: f64 = 1e-3;
/// The price of violation in an elastic QP, and the largest multiplier, where rows have the length 1.
pub const DESIGN_ELASTIC_PRICE: f64 = 100.0;
pub const DESIGN_MOST_MULTIPLIER: f64 = 1e7;
/// An equality that noise cannot tell from the others repeats them, if it is within this angle.
pub const DESIGN_DEPENDENT: f64 = 0.03;
/// The share of the radius that the way to the limits may take.
pub const DESIGN_NORMAL_SHARE: f64 = 0.8;
/// A step aims this share of an output's span inside an inequality.
pub const DESIGN_MARGIN: f64 = 1e-9;
/// A penalty is this multiple of its multiplier, at least the next share of the strongest force, and
/// at least the last share of what it was.
pub const DESIGN_PENALTY: f64 = 1.5;
pub const DESIGN_LEAST_PENALTY: f64 = 0.03;
pub const DESIGN_PENALTY_MEMORY: f64 = 0.3;
/// A step must promise this share of what it takes off the violations. It is revised so often for that.
pub const DESIGN_STEERING_SHARE: f64 = 0.1;
pub const DESIGN_STEERINGS: usize = 5;
/// The first radius, without and with whole Hessians.
pub const DESIGN_FIRST_RADII: [f64; 2] = [1.0, 2.0];
/// The radius becomes these multiples of a good step and of a rejected one, and stays within the next two.
pub const DESIGN_GROWTH: f64 = 3.0;
pub const DESIGN_SHRINK: f64 = 0.4;
pub const DESIGN_LEAST_RADIUS: f64 = 0.01;
pub const DESIGN_MOST_RADIUS: f64 = 100.0;
/// The radius after a restart.
pub const DESIGN_RESTART_RADIUS: f64 = 0.3;
/// The most rounds of trials on one Jacobian, the most trials in a round, and the shares of the short ones.
pub const DESIGN_ATTEMPTS: usize = 8;
pub const DESIGN_TRIALS: usize = 4;
pub const DESIGN_SHORT_TRIALS: [f64; 3] = [0.4, 0.1, 0.03];
/// The shortest step that is worth a trial.
pub const DESIGN_LEAST_STEP: f64 = 1e-10;

// Designs: the end. The *force* is Σ|yᵢ|·spanᵢ, with the Lagrangian's weights y.

/// A descent ends at a step of this share of the root of `tolerance`.
pub const DESIGN_SETTLED: f64 = 0.6;
/// It ends too once it promises less than this share of what `good_to` allows.
pub const DESIGN_MARGIN_SHARE: f64 = 0.3;
/// A gain is too small to count if a step of this share of a variable costs as much.
pub const DESIGN_NEGLIGIBLE_STEP: f64 = 1e-7;
/// It is stuck after so many steps in a row that gain less than this share of the force.
pub const DESIGN_IDLE_STEPS: usize = 3;
pub const DESIGN_IDLE_GAIN: f64 = 1e-10;
/// It is stuck too after so many steps below this share of the sizes that were hardly shorter than the last.
pub const DESIGN_SHORT_STEPS: usize = 12;
pub const DESIGN_SHORT_STEP: f64 = 0.02;
/// And after so many steps, and n more, in which the best point has not improved.
pub const DESIGN_FRUITLESS_STEPS: usize = 25;
/// A centre that misses no limit by more than this share of its span needs no restoration.
pub const DESIGN_NEARLY_FEASIBLE: f64 = 1e-5;
/// A restoration that fails is tried from the start, and then from these multiples of a random offset.
pub const DESIGN_RESTORATIONS: [f64; 3] = [0.0, 1.0, -1.0];
/// A descent that gains less than this share of the force is a strike, and so many in a row end the search.
pub const DESIGN_SLIGHT: f64 = 1e-8;
pub const DESIGN_STRIKES: usize = 3;
/// So do more checks than this that find a kink, and more descents than the next that do not settle.
pub const DESIGN_KINKS: usize = 3;
pub const DESIGN_STUCK: usize = 12;
/// A variable that has grown to this multiple of its typical size, and has a level side, is running off.
pub const DESIGN_RUN_OFF: f64 = 100.0;
/// After a strike and a doubt, the typical sizes shrink by this factor.
pub const DESIGN_SHRINKING: f64 = 30.0;
/// The least radius of the check's own step, and the share by which that may miss its promise.
pub const DESIGN_CHECK_RADIUS: f64 = 0.1;
pub const DESIGN_NEWTON_MISS: f64 = 0.3;
/// A limit or a bound that bears this share of the force is taken as active, whatever the noise.
pub const DESIGN_FIRM_FORCE: f64 = 0.03;
/// The check measures the whole reduced Hessian of so many directions, and else so many products.
pub const DESIGN_WHOLE_HESSIAN: usize = 20;
pub const DESIGN_PRODUCTS: usize = 8;
/// A curvature below this share of the largest is in doubt.
pub const DESIGN_FLAT: f64 = 1e-3;
/// So many directions in doubt are polled, on both sides, at these shares of the sizes.
pub const DESIGN_POLLS: usize = 4;
pub const DESIGN_RUNGS: [f64; 3] = [0.01, 0.15, 0.9];
/// The stride of the first difference table, as a share of the sizes.
pub const DESIGN_TABLE_STRIDE: f64 = 1e-5;
/// Until a last step is feasible as printed, it aims so many σ inside the limits.
pub const DESIGN_INSETS: [f64; 7] = [1.0, 2.0, 3.0, 5.0, 8.0, 16.0, 32.0];
/// A result that costs more than this many of them is not the minimum that was checked.
pub const DESIGN_MOST_INSET: f64 = 8.0;
/// If no point has been feasible by then, so many are tried that differ only in their last bits.
pub const DESIGN_JITTERS: usize = 8;
/// A σ above this share of f, of its fall and of its slope is too heavy for a minimum to be shown.
pub const DESIGN_HEAVY_NOISE: f64 = 5e-4;

// Discrete variables.

/// Branch and bound may take about so many operations, but between these numbers of nodes.
pub const DISCRETE_WORK: usize = 100_000_000;
pub const DISCRETE_FEWEST_NODES: usize = 24;
pub const DISCRETE_MOST_NODES: usize = 3_000;
/// The merit's penalties over the relaxation's, without and with continuous variables. They grow up
/// to the next while no design is feasible.
pub const DISCRETE_HARSHNESS: [f64; 2] = [10.0, 2.0];
pub const DISCRETE_MOST_HARSHNESS: f64 = 5e3;
/// The samples that are kept, and the nearest of them that the models are drawn through.
pub const DISCRETE_ARCHIVE: usize = 2_000;
pub const DISCRETE_POINTS: usize = 150;
/// The variance of a slope's error and of the third order, over that of a Hessian's entry.
pub const DISCRETE_SLOPE_VARIANCE: f64 = 2.5e-3;
pub const DISCRETE_CUBIC_VARIANCE: f64 = 0.1;
/// Continuous variables that move by less than this share of their sizes make no new centre.
pub const DISCRETE_LEAST_MOVE: f64 = 0.06;
/// From one centre, a design is tried so often with other continuous variables.
pub const DISCRETE_TRIES: usize = 3;
/// A neighbour that may gain once the models are corrected is tried again, at most so often.
/// If it is still in doubt then, it gets a search of its own.
pub const DISCRETE_CORRECTIONS: usize = 3;
/// Before a centre is given up, at least so many of the models' choices are tried, or n.
pub const DISCRETE_FEWEST_CHOICES: usize = 8;
/// A centre's models may be wrong for so many rounds, or times n evaluations.
pub const DISCRETE_PATIENCE: usize = 4;
