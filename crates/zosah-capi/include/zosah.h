/* zosah: minimise an expensive function in few rounds of parallel evaluation.
 *
 * Generated from crates/zosah-capi/src by `ZOSAH_WRITE_HEADER=1 cargo test -p zosah-capi`.
 *
 * A pointer is null or valid for the length given with it, and is not kept after the call.
 * Structs are made and freed by the library, and later releases only add fields at their ends. */

#ifndef ZOSAH_H
#define ZOSAH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// What an objective returns to end the whole run. No error code of a simulation is likely to
// have this value.
#define ZOSAH_ABORT -1000000

// What a call returns. Errors are negative, and `zosah_last_error` explains them.
// No release changes these numbers.
typedef enum zosah_status {
  // The call succeeded. For how a run ended, see its report.
  ZOSAH_OK = 0,
  // From `zosah_ask`: the run has ended.
  ZOSAH_FINISHED = 1,
  // A null pointer, a wrong size, an unknown id or option, or a value that makes no sense.
  ZOSAH_ERROR_INPUT = -1,
  // The journal or the trace cannot be read or written.
  ZOSAH_ERROR_IO = -2,
  // Another run is using the journal.
  ZOSAH_ERROR_LOCKED = -3,
  // The journal is damaged, has a later format, or is no journal.
  ZOSAH_ERROR_DAMAGED = -4,
  // The journal belongs to another objective.
  ZOSAH_ERROR_OTHER_OBJECTIVE = -5,
  // The objective returned `ZOSAH_ABORT`, or a worker could not be started.
  ZOSAH_ERROR_ABORTED = -6,
  // A bug in zosah.
  ZOSAH_ERROR_INTERNAL = -7,
} zosah_status;

// Why a run ended. No release changes these numbers.
typedef enum zosah_stop {
  // No step gains anything more, and the point has passed the check of a minimum.
  ZOSAH_STOP_CONVERGED = 0,
  // A value reached the target.
  ZOSAH_STOP_TARGET = 1,
  // The evaluations or the steps were used up.
  ZOSAH_STOP_BUDGET = 2,
  // The method makes no progress, and cannot vouch for the point.
  ZOSAH_STOP_STALLED = 3,
  // The objective goes on improving without end.
  ZOSAH_STOP_UNBOUNDED = 4,
  // The time was used up.
  ZOSAH_STOP_TIME = 5,
  // The caller or the observer stopped the run, or it has not ended yet.
  ZOSAH_STOP_INTERRUPTED = 6,
  // The start failed, a long run of points failed, or there was an error.
  ZOSAH_STOP_FAILED = 7,
  // Little is left to gain: less than good_to, or than noise or a fit's flat valley lets show.
  ZOSAH_STOP_GOOD = 8,
  // No point was found that meets the limits.
  ZOSAH_STOP_INFEASIBLE = 9,
} zosah_stop;

// The choices of a run. A run copies them, so one handle can serve many.
typedef struct zosah_options zosah_options;

// A run that its caller drives. Any threads may use one solver at once, until it is freed.
typedef struct zosah_solver zosah_solver;

// Writes the value at `x` to `f` and returns 0. Any other code, NaN or an infinity makes a failed
// point, which the search goes around; but `ZOSAH_ABORT` ends the run.
//
// It is called on the workers' threads. `worker` counts from 0, and one worker always has the same
// thread. It must return: no `longjmp`, and no exception.
typedef int (*zosah_objective)(size_t n, const double *x, double *f, size_t worker, void *user);

// How well a fit's variables are known. It is freed with its report.
typedef struct zosah_fit {
  // The number of residuals, or 0 if no point has any.
  size_t m;
  // The residuals at the report's `x`. Its `f` is the sum of their squares, or of their losses,
  // and of the priors' terms. With noise levels, each is first divided by its level.
  const double *residuals;
  // One for each variable. NaN if there is no finite one, if the variable is pinned or on a
  // bound, or without `has_uncertainty`.
  const double *standard_errors;
  // Whether the residuals were taken to have a variance of 1. If not, the errors are scaled by
  // their scatter.
  bool absolute_errors;
  // Whether the errors of `x` were found. If not, all the fields below are null or 0.
  bool has_uncertainty;
  // n rows of n, with NaN where there is no such number. The three matrices are null for a fit
  // in the prior's modes, and for one with cases that has over 500 variables.
  const double *covariance;
  // The same, scaled to a diagonal of ones.
  const double *correlations;
  // The derivative of residual `i` by variable `j` is at `i * n + j`.
  const double *jacobian;
  // The number of residuals, less the Jacobian's rank.
  size_t degrees_of_freedom;
  // How many variables the data do not fix.
  size_t undetermined_count;
  // Their indices.
  const size_t *undetermined;
  // A number for each of them, from 0. Those that share one are fixed only in combination.
  const size_t *groups;
  // How many variables ended on a bound. The errors of the others hold with these fixed.
  size_t on_bound_count;
  // Their indices.
  const size_t *on_bound;
} zosah_fit;

// How the report's `x` stands against its limits. Each array has `k` entries, and is freed with
// the report.
typedef struct zosah_limits {
  // The count of limited numbers, or 0 if no point has any.
  size_t k;
  // What was simulated.
  const double *values;
  // How far each limit is missed, or 0 if it holds.
  const double *violations;
  // How far each equality may be missed. It is 0 for an inequality.
  const double *tolerances;
  // The change of the best f for a unit rise of each limit: 0 if the limit is not active, and
  // NaN if the run was stopped before its own end.
  const double *multipliers;
  // Whether the limit holds the result where it is.
  const bool *active;
  // Whether it is one of the limits that could not be met together.
  const bool *conflicting;
} zosah_limits;

// One of the distinct minima. It is freed with the report.
typedef struct zosah_minimum {
  // The best point that was evaluated there, with the report's `n` entries.
  const double *x;
  // The value at `x`.
  double f;
  // How far the worst limit is missed at `x`, or 0.
  double violation;
  // How many starts ended there, or were ended because they had entered its basin.
  uint64_t count;
  // Whether `x` passed the check of a minimum.
  bool checked;
} zosah_minimum;

// One of a report's results that go by name. `zosah_result` looks them up.
typedef struct zosah_named {
  // Its name.
  const char *name;
  // How many numbers it has.
  size_t count;
  // Those numbers, or null if there are none.
  const double *values;
} zosah_named;

// The result of a run. Its counts include all that a resumed journal held.
typedef struct zosah_report {
  // The number of variables.
  size_t n;
  // The best point really evaluated, or the start if no point has a value.
  const double *x;
  // The value at `x`, or NaN if no point has one.
  double f;
  // Whether the run converged, was good enough or reached its target.
  bool success;
  // Why the run ended.
  enum zosah_stop stop;
  // The same in a word, such as "converged".
  const char *stop_name;
  // The same in a sentence.
  const char *message;
  // The figure that ended the run, or NaN.
  double stop_value;
  // What that figure was held against, or NaN.
  double stop_threshold;
  // How many points were paid for, failures included. With cases, how many simulations.
  uint64_t evaluations;
  // How many of them failed.
  uint64_t failures;
  // How many of them came from the journal.
  uint64_t resumed;
  // The sum over batches of fresh points / width, rounded up.
  uint64_t rounds;
  // How many steps the method completed.
  uint64_t steps;
  // How many points were asked for again and cost nothing.
  uint64_t cache_hits;
  // How many evaluations ran on another worker than the one they were dealt to.
  uint64_t steals;
  // The share of the workers' time that went into the objective. NaN for ask and tell.
  double utilisation;
  // The width in force.
  size_t width;
  // How long the run took.
  double seconds;
  // What a user should know of how the journal was resumed: one note a line, or "".
  const char *notes;
  // How many variables had no effect on the objective.
  size_t idle_count;
  // Their indices.
  const size_t *idle_variables;
  // With keep_history, the number of evaluations; otherwise 0.
  size_t history_count;
  // Their points, one after another.
  const double *history_x;
  // Their values, NaN for a failure.
  const double *history_f;
  // Where repeats of a point differ, `f` is their mean and this its standard error. Otherwise NaN.
  double f_error;
  // The residuals and the errors of a fit, or null if the run is none.
  const struct zosah_fit *fit;
  // Whether `x` meets every limit. It does whenever any evaluated point did.
  bool feasible;
  // How far the worst limit is missed at `x`, in its own units.
  double violation;
  // Each limit at `x`, or null if the run has none.
  const struct zosah_limits *limits;
  // With the option reduce, the number of terms; with cases and no fit, of their values. Or 0.
  size_t term_count;
  // The terms at `x`.
  const double *terms;
  // The `violation` of each evaluation of the history, NaN for a failure.
  const double *history_violations;
  // With the option starts, how many searches were begun; otherwise 0.
  uint64_t starts;
  // How many distinct minima they found.
  size_t minimum_count;
  // Those minima, the best first. That one is at `x`.
  const struct zosah_minimum *minima;
  // With the option starts, whether a better minimum may well have been missed.
  bool may_have_missed;
  // With the option eager, how many evaluations the search did not wait for.
  uint64_t late;
  // How many it ended because they were far overdue. They are not among the `evaluations`.
  uint64_t abandoned;
  // Without that option, the seconds that were lost in waiting for a few slow evaluations.
  double waited;
  // After ZOSAH_STOP_GOOD, about how much of `f` may be left to gain near `x`. Otherwise NaN.
  double gain_left;
  // How many further results go by name.
  size_t result_count;
  // All of them. `zosah_result` finds one.
  const struct zosah_named *results;
} zosah_report;

// A run so far. It lasts until the observer returns.
typedef struct zosah_progress {
  // The number of variables.
  size_t n;
  // The best point so far, or the start.
  const double *x;
  // The value at `x`, or NaN if no point has one yet.
  double f;
  // How many points were paid for.
  uint64_t evaluations;
  // How many of them failed.
  uint64_t failures;
  // The limit on `evaluations`.
  uint64_t budget;
  // How many rounds have begun.
  uint64_t rounds;
  // How many steps are complete.
  uint64_t steps;
  // How long the run has taken.
  double seconds;
  // How far the worst limit is missed at `x`, or 0 if `x` is feasible.
  double violation;
} zosah_progress;

// Called on the caller's thread after each evaluation, and twenty times a second between them.
// A return other than 0 stops the run as `ZOSAH_STOP_INTERRUPTED`.
typedef int (*zosah_observer)(const struct zosah_progress *progress, void *user);

// Writes the `m` residuals at `x` to `r` and returns 0. One that is not finite, or is left unset,
// makes a failed point. With the option predictions, the last so many of the `m` are predicted
// numbers instead. All else is as for `zosah_objective`.
typedef int (*zosah_residuals)(size_t n,
                               const double *x,
                               size_t m,
                               double *r,
                               size_t worker,
                               void *user);

// Writes the objective at `x` to `f`, and the `k` numbers that have limits to `c`, and returns 0.
//
// `f` has `m` places: one for a value, or more for the residuals of a fit or the terms to reduce.
// A number that is not finite, or is left unset, makes a failed point. All else is as for
// `zosah_objective`.
typedef int (*zosah_simulation)(size_t n,
                                const double *x,
                                size_t m,
                                double *f,
                                size_t k,
                                double *c,
                                size_t worker,
                                void *user);

// Simulates the case with the index `which`. `n` and `x` are the variables of that case, and `m` is
// its own count. All else is as for `zosah_simulation`.
typedef int (*zosah_case_simulation)(size_t which,
                                     size_t n,
                                     const double *x,
                                     size_t m,
                                     double *f,
                                     size_t k,
                                     double *c,
                                     size_t worker,
                                     void *user);

// Points to evaluate, in any order and anywhere.
typedef struct zosah_batch {
  // The number of points.
  size_t count;
  // The number of variables. With cases, the most that any case in the batch has.
  size_t n;
  // The id of each point, for `zosah_tell`.
  const uint64_t *ids;
  // Point `i` begins at `x + i * n`.
  const double *x;
  // With cases, the index of the one to simulate at each point; otherwise null.
  const size_t *cases;
  // How many variables each point has. That is `n`, unless its case sees fewer.
  const size_t *sizes;
} zosah_batch;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Minimises `objective` from the `n` values of `start`. `user` is passed to it as it is.
//
// `options` may be null, for the defaults: they have one worker. `*report` is the result, or after
// an error the best so far, or null if the run never began. Free it in every case.
enum zosah_status zosah_minimize(zosah_objective objective,
                                 void *user,
                                 size_t n,
                                 const double *start,
                                 const struct zosah_options *options,
                                 struct zosah_report **report);

// `zosah_minimize`, with an `observer` that may be null. It gets the same `user`.
enum zosah_status zosah_minimize_observed(zosah_objective objective,
                                          zosah_observer observer,
                                          void *user,
                                          size_t n,
                                          const double *start,
                                          const struct zosah_options *options,
                                          struct zosah_report **report);

// Minimises the sum of the squares of `m` residuals, and says in `(*report)->fit` how well each
// variable is known. All else is as in `zosah_minimize`.
enum zosah_status zosah_least_squares(zosah_residuals residuals,
                                      void *user,
                                      size_t n,
                                      const double *start,
                                      size_t m,
                                      const struct zosah_options *options,
                                      struct zosah_report **report);

// `zosah_least_squares`, with an `observer` that may be null. It gets the same `user`.
enum zosah_status zosah_least_squares_observed(zosah_residuals residuals,
                                               zosah_observer observer,
                                               void *user,
                                               size_t n,
                                               const double *start,
                                               size_t m,
                                               const struct zosah_options *options,
                                               struct zosah_report **report);

// Minimises a simulation that also gives `k` numbers, which must stay within the options
// lower_limits and upper_limits. `(*report)->limits` says how they stand.
//
// `m` is 1, or with the option residuals or reduce the number of residuals or terms. `k` is 0 if
// there are no limits. All else is as in `zosah_minimize`.
enum zosah_status zosah_design(zosah_simulation simulation,
                               void *user,
                               size_t n,
                               const double *start,
                               size_t m,
                               size_t k,
                               const struct zosah_options *options,
                               struct zosah_report **report);

// `zosah_design`, with an `observer` that may be null. It gets the same `user`.
enum zosah_status zosah_design_observed(zosah_simulation simulation,
                                        zosah_observer observer,
                                        void *user,
                                        size_t n,
                                        const double *start,
                                        size_t m,
                                        size_t k,
                                        const struct zosah_options *options,
                                        struct zosah_report **report);

// Runs each point in every case that `zosah_add_case` has put into `options`. Each limit holds in
// each case. The objective is the sum of the cases' values, unless the option residuals or reduce
// is set. `observer` may be null. All else is as in `zosah_design_observed`.
enum zosah_status zosah_cases(zosah_case_simulation simulation,
                              zosah_observer observer,
                              void *user,
                              size_t n,
                              const double *start,
                              size_t k,
                              const struct zosah_options *options,
                              struct zosah_report **report);

// Makes options: a copy of `original`, or the defaults if that is null.
enum zosah_status zosah_options_new(const struct zosah_options *original,
                                    struct zosah_options **options);

// Frees options. Null is allowed, as in every `_free`.
void zosah_options_free(struct zosah_options *options);

// Sets a count or a switch (0 or 1). A real option may be set this way too.
//
// Counts: workers, width, seed, starts, max_evaluations, max_steps, max_failures_in_a_row,
// predictions, samples, stack_size, cache_size, cache_bytes, classic.dimension, classic.period.
// Switches: maximize, pinned, trust_journal, retry_failed, keep_history, keep_outputs, residuals (a
// fit by ask and tell), absolute_errors, eager, one_based (messages say x(1), not x[0]),
// adaptive.planes, adaptive.secant, adaptive.speculation.
enum zosah_status zosah_set_integer(struct zosah_options *options, const char *name, int64_t value);

// Sets target, good_to, tolerance, max_time (seconds), loss_scale, intervals (their level),
// margin (in sigmas), classic.step_size, classic.difference_step or classic.ridge.
enum zosah_status zosah_set_real(struct zosah_options *options, const char *name, double value);

// Sets journal or trace (paths), fingerprint, good_to (such as "1%"), method ("adaptive" or
// "classic"), classic.planes ("coordinate" or "orthonormal"), loss ("linear", "soft_l1",
// "huber", "cauchy" or "arctan") or reduce ("max", "min", "max_abs", "abs_sum", "mean" or
// "sum").
enum zosah_status zosah_set_text(struct zosah_options *options,
                                 const char *name,
                                 const char *value);

// Sets lower, upper, scales, scatter, logarithmic and integers (0 or 1), prior_mean, prior_sigma
// (infinite for none) or prior_logarithmic (0 or 1), with one value for each variable.
// Or lower_limits and upper_limits, with one for each limited number.
// Or noise_groups, with a whole number for each residual (negative for a level of 1).
// Or known_x (one point after another), known_f or known_residuals, known_constraints and
// known_predictions: evaluations already made.
enum zosah_status zosah_set_array(struct zosah_options *options,
                                  const char *name,
                                  size_t length,
                                  const double *values);

// Lets the variable at `index`, from 0, take only these `count` values, in any order.
enum zosah_status zosah_set_catalogue(struct zosah_options *options,
                                      size_t index,
                                      size_t count,
                                      const double *values);

// Adds a case: one of the simulations of each point, which gives `m` residuals or terms, or 1 for a
// value. It gets the `count` variables with these indices, from 0, or all of them if `count` is 0.
// A journal knows it by its `name`.
enum zosah_status zosah_add_case(struct zosah_options *options,
                                 const char *name,
                                 size_t m,
                                 size_t count,
                                 const size_t *variables);

// Makes a field of `count` variables that have priors and are not pinned: those with these indices,
// from 0, or the first `count` if `variables` is null. The `size` numbers of `coordinates` are a row of
// `axes` for each of them, and `lengths` has a number for each axis. At d lengths their correlation
// is exp(-d) if `kernel` is "exponential", and exp(-d * d) if it is "gaussian".
enum zosah_status zosah_add_kernel_field(struct zosah_options *options,
                                         size_t count,
                                         const size_t *variables,
                                         size_t size,
                                         const double *coordinates,
                                         size_t axes,
                                         const double *lengths,
                                         const char *kernel);

// Makes such a field from the `size` numbers of its `covariance`: `count` rows of `count`, of ln x
// where a prior is logarithmic. The diagonal sizes each prior that prior_sigma leaves infinite or
// unset.
enum zosah_status zosah_add_covariance_field(struct zosah_options *options,
                                             size_t count,
                                             const size_t *variables,
                                             size_t size,
                                             const double *covariance);

// Makes such a field from the `size` numbers of an `ensemble`: a row of `count` for each draw, of
// ln x where a prior is logarithmic. Their scatter sizes each prior that prior_sigma leaves infinite
// or unset. The centre is prior_mean.
enum zosah_status zosah_add_ensemble_field(struct zosah_options *options,
                                           size_t count,
                                           const size_t *variables,
                                           size_t size,
                                           const double *ensemble);

// Frees a report, with its arrays and texts.
void zosah_report_free(struct zosah_report *report);

// Gets the numbers of the result with this `name`. They are freed with the report. `*count` is 0
// and `*values` null if this run has no such result. `count` may be null.
//
// One for each of a fit's p predictions: predictions, prediction_errors.
// A low and a high end for each variable or prediction: intervals, prediction_intervals.
// A 0 or 1 for each of those 2 (n + p) ends: unsure_ends.
// One for each limit: margins. With a margin, one number: margin_cost.
// One for each group, by rising label: noise_levels.
// With the option samples, a row for each draw: samples (n numbers), sample_predictions (p) and
// sample_misfits (one). A row of p for each of some draws of the prior: prior_predictions. NaN stands
// for a draw that was not run, or failed. One number: samples_sound (0 or 1).
// The 5%, 50% and 95% points of each prediction: prediction_quantiles, prior_quantiles.
// For a fit in the prior's modes, how many it searched: modes.
// One number: misfit, negative_log_likelihood, autocorrelation, rough (0 or 1), nonlinear (0 or 1),
// points (which differs from the evaluations if there are cases).
enum zosah_status zosah_result(const struct zosah_report *report,
                               const char *name,
                               size_t *count,
                               const double **values);

// Makes a solver that sets out from the `n` values of `start`, or from where its journal ends.
// Set the option width to the number of points that you evaluate at once. `options` may be null.
enum zosah_status zosah_solver_new(size_t n,
                                   const double *start,
                                   const struct zosah_options *options,
                                   struct zosah_solver **solver);

// Frees a solver. All that it was told is in its journal.
void zosah_solver_free(struct zosah_solver *solver);

// Gets the next points: `most` at most, or with 0 as many as are ready and fit in about 32 MB.
//
// No point comes twice, so the batch is empty while the solver waits to be told. Once the run has
// ended, this returns `ZOSAH_FINISHED` and `*batch` is null.
enum zosah_status zosah_ask(const struct zosah_solver *solver,
                            size_t most,
                            struct zosah_batch **batch);

// Frees a batch. Its points may be told before or after.
void zosah_batch_free(struct zosah_batch *batch);

// Gives the value of a point; NaN and the infinities are failures. It is in the journal when this
// returns. An id that is not awaited is `ZOSAH_ERROR_INPUT`, and changes nothing.
enum zosah_status zosah_tell(const struct zosah_solver *solver, uint64_t id, double f);

// Gives the `m` residuals of a point, to a solver that has the option residuals. The point fails
// if one of them is not finite, or if the start had another number of them. Any predictions
// follow them, and count in `m`.
enum zosah_status zosah_tell_residuals(const struct zosah_solver *solver,
                                       uint64_t id,
                                       size_t m,
                                       const double *residuals);

// Gives what a point simulated, to a solver that has limits or the option reduce. The arguments
// are those of `zosah_simulation`.
enum zosah_status zosah_tell_design(const struct zosah_solver *solver,
                                    uint64_t id,
                                    size_t m,
                                    const double *f,
                                    size_t k,
                                    const double *c);

// Says that a point has no value, and why.
enum zosah_status zosah_tell_failure(const struct zosah_solver *solver,
                                     uint64_t id,
                                     const char *reason);

// Gets the report so far, and leaves the run as it is.
enum zosah_status zosah_solver_report(const struct zosah_solver *solver,
                                      struct zosah_report **report);

// Ends the run if it goes on, closes its journal and trace, and gets the report. Free that after
// an error too.
enum zosah_status zosah_finish(const struct zosah_solver *solver, struct zosah_report **report);

// The message of this thread's latest error, or "". It lasts until this thread's next error.
const char *zosah_last_error(void);

// The library's version, such as "0.3.0".
const char *zosah_version(void);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* ZOSAH_H */
