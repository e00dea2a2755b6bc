// Prints the simulations, the points, f, x and the errors of a fit to two experiments.
// With the index of a case and its three variables as arguments, it is a simulator.
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <zosah.h>

static const size_t counts[] = {6, 4};

static int rational(size_t which, size_t n, const double *x, size_t m, double *r, size_t k,
                    double *c, size_t worker, void *user) {
  const double measured[2][6] = {{4.1, 2.9, 2.5, 2.2, 2.0, 1.8}, {4.0, 2.2, 1.9, 1.7}};
  for (size_t i = 0; i < m; i++) r[i] = x[0] / (1 + x[2] * i) + x[1] - measured[which][i];
  return 0;
}

static double by_ask_and_tell(const double *start, const zosah_options *options) {
  zosah_solver *solver;
  zosah_batch *batch;
  zosah_report *report;
  assert(!zosah_solver_new(4, start, options, &solver));
  while (zosah_ask(solver, 0, &batch) == ZOSAH_OK) {
    for (size_t i = 0; i < batch->count; i++) {
      const size_t which = batch->cases[i];
      double r[6];
      rational(which, batch->sizes[i], batch->x + i * batch->n, counts[which], r, 0, NULL, 0, NULL);
      assert(!zosah_tell_residuals(solver, batch->ids[i], counts[which], r));
    }
    zosah_batch_free(batch);
  }
  assert(!zosah_finish(solver, &report));
  return report->f;
}

int main(int argc, char **argv) {
  if (argc == 5) {
    const size_t which = atoi(argv[1]);
    double x[] = {atof(argv[2]), atof(argv[3]), atof(argv[4])}, r[6];
    rational(which, 3, x, counts[which], r, 0, NULL, 0, NULL);
    for (size_t i = 0; i < counts[which]; i++) printf("%.17g\n", r[i]);
    return 0;
  }
  const double start[] = {1, 1, 1, 1}, *points;
  zosah_options *options;
  zosah_report *report;
  if (zosah_options_new(NULL, &options) || zosah_set_integer(options, "seed", 11) ||
      zosah_set_integer(options, "width", 6) || zosah_set_integer(options, "residuals", 1) ||
      zosah_add_case(options, "cold", counts[0], 3, (size_t[]){0, 1, 2}) ||
      zosah_add_case(options, "warm", counts[1], 3, (size_t[]){0, 1, 3}) ||
      zosah_cases(rational, NULL, NULL, 4, start, 0, options, &report) ||
      zosah_result(report, "points", NULL, &points)) {
    return 1;
  }
  assert(by_ask_and_tell(start, options) == report->f);
  printf("%lu %g %.17g", (unsigned long)report->evaluations, *points, report->f);
  for (int i = 0; i < 4; i++) printf(" %.17g", report->x[i]);
  for (int i = 0; i < 4; i++) printf(" %.17g", report->fit->standard_errors[i]);
}
