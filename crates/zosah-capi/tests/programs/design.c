// Designs from C, error paths included.
#include <assert.h>
#include <math.h>
#include <string.h>
#include <zosah.h>

#define OK(call) assert((call) == ZOSAH_OK)
#define REFUSED(call, text) assert((call) == ZOSAH_ERROR_INPUT && strstr(zosah_last_error(), text))
#define NEAR(value, expected) assert(fabs((value) - (expected)) < 1e-3)

static const double start[] = {2, 2};
static zosah_options *options;
static zosah_report *report;

// The distance from (2, 2), squared or as two terms. Every limited number is x + y.
static int bowl(size_t n, const double *x, size_t m, double *f, size_t k, double *c, size_t worker,
                void *user) {
  for (size_t i = 0; i < m; i++) f[i] = x[i] - 2;
  if (m == 1) *f = (x[0] - 2) * (x[0] - 2) + (x[1] - 2) * (x[1] - 2);
  for (size_t i = 0; i < k; i++) c[i] = x[0] + x[1];
  return 0;
}

static int level(size_t n, const double *x, double *f, size_t worker, void *user) {
  return *f = 0;
}

static int note_violation(const zosah_progress *progress, void *user) {
  if (progress->evaluations == 1) *(double *)user = progress->violation;
  return 0;
}

static void reset(void) {
  zosah_options_free(options);
  OK(zosah_options_new(NULL, &options));
}

static zosah_status design(size_t m, size_t k) {
  zosah_report_free(report);
  return zosah_design(bowl, NULL, 2, start, m, k, options, &report);
}

static void a_limit_holds_and_has_its_multiplier(void) {
  double first = NAN;
  reset();
  OK(zosah_set_array(options, "upper_limits", 2, (double[]){9, 2}));
  OK(zosah_set_integer(options, "keep_history", 1));
  OK(zosah_design_observed(bowl, note_violation, &first, 2, start, 1, 2, options, &report));
  const zosah_limits *limits = report->limits;
  assert(report->success && report->feasible && report->violation == 0 && !report->terms);
  assert(first == 2 && report->history_violations[0] == 2);
  assert(limits->k == 2 && limits->values[1] <= 2 && !limits->active[0] && limits->active[1]);
  NEAR(report->x[0], 1);
  assert(fabs(limits->multipliers[1] + 2) < 0.02);
}

static void a_margin_moves_a_limit_inward(void) {
  const double *margins, *cost;
  reset();
  OK(zosah_set_real(options, "upper_limits", 2));
  OK(zosah_set_array(options, "scatter", 2, (double[]){0.1, NAN}));
  OK(zosah_set_real(options, "margin", 3));
  OK(design(1, 1));
  OK(zosah_result(report, "margins", NULL, &margins));
  OK(zosah_result(report, "margin_cost", NULL, &cost));
  assert(fabs(*margins - 0.3) < 0.01 && report->limits->values[0] < 1.71 && fabs(*cost - 0.65) < 0.1);
}

static void limits_that_conflict_are_marked(void) {
  reset();
  OK(zosah_set_array(options, "lower_limits", 3, (double[]){-9, 3, -INFINITY}));
  OK(zosah_set_array(options, "upper_limits", 3, (double[]){9, INFINITY, 2}));
  OK(design(1, 3));
  const bool *conflicting = report->limits->conflicting;
  assert(report->stop == ZOSAH_STOP_INFEASIBLE && !report->feasible && !report->success);
  assert(!conflicting[0] && conflicting[1] && conflicting[2]);
  NEAR(report->limits->violations[1], 0.5);
}

static void a_vector_is_fitted_or_reduced(void) {
  reset();
  OK(zosah_set_real(options, "upper_limits", 2));
  OK(zosah_set_integer(options, "residuals", 1));
  OK(design(2, 1));
  NEAR(report->fit->residuals[1], -1);
  OK(zosah_set_integer(options, "residuals", 0));
  OK(zosah_set_text(options, "reduce", "max_abs"));
  OK(design(2, 1));
  assert(report->term_count == 2 && !report->fit);
  NEAR(report->terms[0], -1);
}

static void mistakes_are_named(void) {
  reset();
  REFUSED(design(1, 1), "neither lower_limits nor upper_limits");
  REFUSED(design(2, 0), "m is 2");
  OK(zosah_set_array(options, "upper_limits", 2, (double[]){1, 1}));
  REFUSED(design(1, 3), "k is 3, but there are limits for 2");
  REFUSED(design(1, (size_t)-1), "at most");
  REFUSED(zosah_design(NULL, NULL, 2, start, 1, 2, options, &report), "simulation is a null");
  REFUSED(zosah_minimize(level, NULL, 2, start, options, &report), "call zosah_design");
  OK(zosah_set_array(options, "lower_limits", 2, (double[]){0, 2}));
  REFUSED(design(1, 2), "constraints[1]: the lower limit 2.0 is above");
  reset();
  REFUSED(zosah_set_catalogue(options, 0, 2, NULL), "null");
  OK(zosah_set_catalogue(options, 1, 0, NULL));
  REFUSED(design(1, 0), "x[1]: the catalogue is empty");
  OK(zosah_set_catalogue(options, 2, 2, start));
  REFUSED(design(1, 0), "not among the 2");
}

static void ask_and_tell_gives_the_same_bits(void) {
  zosah_solver *solver;
  zosah_batch *batch;
  zosah_report *told;
  reset();
  OK(zosah_set_real(options, "upper_limits", 2));
  OK(zosah_solver_new(2, start, options, &solver));
  while (zosah_ask(solver, 1, &batch) == ZOSAH_OK) {
    double f, c;
    bowl(2, batch->x, 1, &f, 1, &c, 0, NULL);
    REFUSED(zosah_tell(solver, batch->ids[0], f), "call zosah_tell_design");
    REFUSED(zosah_tell_design(solver, batch->ids[0], 1, &f, 0, NULL), "k is 0");
    OK(zosah_tell_design(solver, batch->ids[0], 1, &f, 1, &c));
    zosah_batch_free(batch);
  }
  OK(zosah_finish(solver, &told));
  OK(design(1, 1));
  assert(told->f == report->f && told->evaluations == report->evaluations);
  zosah_report_free(told);
  zosah_solver_free(solver);
}

static int loaded(size_t which, size_t n, const double *x, size_t m, double *f, size_t k, double *c,
                  size_t worker, void *user) {
  *f = *x;
  *c = (2 + which) / *x;
  return 0;
}

static void each_limit_holds_in_each_case(void) {
  const double nine = 9;
  zosah_report_free(report);
  reset();
  OK(zosah_set_real(options, "lower", 0.1));
  OK(zosah_set_real(options, "upper_limits", 1));
  REFUSED(zosah_cases(loaded, NULL, NULL, 1, &nine, 1, options, &report), "no cases");
  OK(zosah_add_case(options, "day", 1, 0, NULL));
  OK(zosah_add_case(options, "storm", 1, 1, (size_t[]){0}));
  REFUSED(zosah_add_case(options, NULL, 1, 0, NULL), "null");
  REFUSED(zosah_cases(loaded, NULL, NULL, 1, &nine, 0, options, &report), "k is 0");
  REFUSED(zosah_design(bowl, NULL, 1, &nine, 1, 1, options, &report), "call zosah_cases");
  OK(zosah_cases(loaded, NULL, NULL, 1, &nine, 1, options, &report));
  assert(fabs(report->f - 6) < 1e-5 && report->term_count == 2 && report->terms[1] == *report->x);
  assert(report->limits->k == 2 && !report->limits->active[0] && report->limits->active[1]);
  zosah_report_free(report);
  OK(zosah_add_case(options, "gale", 1, 1, (size_t[]){1}));
  REFUSED(zosah_cases(loaded, NULL, NULL, 1, &nine, 1, options, &report), "gale");
}

int main(void) {
  a_limit_holds_and_has_its_multiplier();
  a_margin_moves_a_limit_inward();
  limits_that_conflict_are_marked();
  a_vector_is_fitted_or_reduced();
  mistakes_are_named();
  each_limit_holds_in_each_case();
  ask_and_tell_gives_the_same_bits();
  zosah_report_free(report);
  zosah_options_free(options);
}
