// Fits from C, error paths included.
#include <assert.h>
#include <math.h>
#include <string.h>
#include <zosah.h>

#define OK(call) assert((call) == ZOSAH_OK)
#define REFUSED(call, text) assert((call) == ZOSAH_ERROR_INPUT && strstr(zosah_last_error(), text))
#define NEAR(value, expected) assert(fabs((value) - (expected)) < 1e-3)

static const double start[] = {0, 0, 0}, measured[] = {1.1, 2.9, 5.2, 6.8, 9.0};
static zosah_options *options;
static zosah_report *report;

// With three variables, the slope is the sum of two.
static int line(size_t n, const double *x, size_t m, double *r, size_t worker, void *user) {
  for (size_t i = 0; i < 5; i++) r[i] = x[0] + (x[1] + (n == 3 ? x[2] : 0)) * i - measured[i];
  return user ? *(int *)user : 0;
}

static void reset(void) {
  zosah_options_free(options);
  OK(zosah_options_new(NULL, &options));
}

static zosah_status fit(size_t n, size_t m, void *user) {
  zosah_report_free(report);
  return zosah_least_squares(line, user, n, start, m, options, &report);
}

static void a_line_has_its_errors(void) {
  reset();
  OK(fit(2, 5, NULL));
  const zosah_fit *known = report->fit;
  assert(report->success && known->has_uncertainty && !known->absolute_errors);
  assert(known->m == 5 && known->degrees_of_freedom == 3 && known->undetermined_count == 0);
  NEAR(known->residuals[2], -0.2);
  NEAR(known->standard_errors[0], 0.134907);
  NEAR(known->covariance[0], 0.0182);
  NEAR(known->correlations[1], -0.816497);
  NEAR(known->jacobian[4 * 2 + 1], 4);
  OK(zosah_set_integer(options, "absolute_errors", 1));
  OK(fit(2, 5, NULL));
  NEAR(report->fit->standard_errors[0], 2 * 0.387298);
}

static void what_is_not_known_is_named(void) {
  reset();
  OK(fit(3, 5, NULL));
  const zosah_fit *known = report->fit;
  assert(known->undetermined_count == 2 && known->undetermined[0] == 1);
  assert(known->groups[0] == known->groups[1] && isnan(known->standard_errors[2]));
  OK(zosah_set_array(options, "upper", 2, (double[]){INFINITY, 1.5}));
  OK(fit(2, 5, NULL));
  assert(report->fit->on_bound_count == 1 && report->fit->on_bound[0] == 1);
  OK(zosah_set_text(options, "method", "classic"));
  OK(fit(2, 5, NULL));
  known = report->fit;
  assert(!known->has_uncertainty && !known->covariance && isnan(known->standard_errors[0]));
}

static void mistakes_are_named(void) {
  reset();
  REFUSED(fit(2, 0, NULL), "m is 0");
  REFUSED(fit(2, (size_t)-5, NULL), "1000000");
  REFUSED(zosah_least_squares(NULL, NULL, 2, start, 5, NULL, &report), "residuals is a null");
  REFUSED(zosah_set_text(options, "loss", "cubic"), "huber");
  OK(fit(2, 6, NULL));
  assert(strstr(report->message, "number 6 of 6") && report->fit->m == 0);
  OK(fit(2, 5, &(int){7}));
  assert(strstr(report->message, "returned 7"));
  assert(fit(2, 5, &(int){ZOSAH_ABORT}) == ZOSAH_ERROR_ABORTED);
}

static void ask_and_tell_gives_the_same_bits(void) {
  zosah_solver *solver;
  zosah_batch *batch;
  zosah_report *told;
  reset();
  OK(zosah_solver_new(2, start, options, &solver));
  REFUSED(zosah_tell_residuals(solver, 0, 5, measured), "option residuals");
  OK(zosah_finish(solver, &told));
  assert(!told->fit);
  zosah_report_free(told);
  zosah_solver_free(solver);

  OK(zosah_set_integer(options, "residuals", 1));
  OK(zosah_set_text(options, "loss", "huber"));
  OK(zosah_set_real(options, "loss_scale", 0.05));
  OK(zosah_solver_new(2, start, options, &solver));
  while (zosah_ask(solver, 1, &batch) == ZOSAH_OK) {
    double r[5];
    line(2, batch->x, 5, r, 0, NULL);
    REFUSED(zosah_tell(solver, batch->ids[0], 1), "told residuals");
    REFUSED(zosah_tell_residuals(solver, batch->ids[0], 5, NULL), "null");
    OK(zosah_tell_residuals(solver, batch->ids[0], 5, r));
    zosah_batch_free(batch);
  }
  OK(zosah_finish(solver, &told));
  OK(fit(2, 5, NULL));
  assert(told->f == report->f && told->f < 0.05 && told->evaluations == report->evaluations);
  zosah_report_free(told);
  zosah_solver_free(solver);
}

static void results_go_by_name(void) {
  const double *values;
  size_t count;
  zosah_solver *solver;
  zosah_batch *batch;
  reset();
  OK(zosah_set_integer(options, "predictions", 1));
  OK(fit(2, 5, NULL));
  OK(zosah_result(report, "predictions", &count, &values));
  assert(report->fit->m == 4 && count == 1 && values[0] == report->x[0] + report->x[1] * 4 - 9);
  OK(zosah_result(report, "intervals", &count, &values));
  assert(count == 0 && !values);
  OK(zosah_result(report, "misfit", NULL, &values));
  assert(*values == report->f);
  REFUSED(zosah_result(report, "forecasts", &count, &values), "forecasts is not a result");
  REFUSED(zosah_result(NULL, "misfit", &count, &values), "report is a null");
  REFUSED(zosah_set_array(options, "noise_groups", 1, (double[]){0.5}), "whole numbers");

  OK(zosah_set_integer(options, "residuals", 1));
  OK(zosah_solver_new(2, start, options, &solver));
  OK(zosah_ask(solver, 1, &batch));
  REFUSED(zosah_tell_residuals(solver, batch->ids[0], 1, measured), "m is 1");
  OK(zosah_tell_residuals(solver, batch->ids[0], 5, measured));
  zosah_report_free(report);
  OK(zosah_finish(solver, &report));
  OK(zosah_result(report, "predictions", &count, &values));
  assert(count == 1 && values[0] == 9);
  zosah_batch_free(batch);
  zosah_solver_free(solver);
  REFUSED(fit(2, 1, NULL), "m is 1");
}

int main(void) {
  a_line_has_its_errors();
  what_is_not_known_is_named();
  mistakes_are_named();
  results_go_by_name();
  ask_and_tell_gives_the_same_bits();
  zosah_report_free(report);
  zosah_options_free(options);
}
