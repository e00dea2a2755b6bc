// The program owns the loop, and OpenMP evaluates each batch.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <zosah.h>

static double rosenbrock(size_t n, const double *x) {
  double sum = 0;
  for (size_t i = 1; i < n; i++) sum += 100 * pow(x[i] - x[i - 1] * x[i - 1], 2) + pow(1 - x[i - 1], 2);
  return sum;
}

static zosah_status check(zosah_status status) {
  if (status < 0) {
    fprintf(stderr, "%s\n", zosah_last_error());
    exit(EXIT_FAILURE);
  }
  return status;
}

int main(void) {
  const double start[4] = {0};
  zosah_options *options;
  zosah_solver *solver;
  check(zosah_options_new(NULL, &options));
  check(zosah_set_integer(options, "width", 8));
  check(zosah_solver_new(4, start, options, &solver));
  zosah_options_free(options);

  zosah_batch *batch;
  while (check(zosah_ask(solver, 0, &batch)) != ZOSAH_FINISHED) {
#pragma omp parallel for schedule(dynamic)
    for (size_t i = 0; i < batch->count; i++) {
      check(zosah_tell(solver, batch->ids[i], rosenbrock(batch->n, batch->x + i * batch->n)));
    }
    zosah_batch_free(batch);
  }

  zosah_report *report;
  check(zosah_finish(solver, &report));
  printf("%s: f = %g after %lu rounds\n", report->stop_name, report->f, (unsigned long)report->rounds);
  const bool found = report->success && report->f < 1e-6;
  zosah_report_free(report);
  zosah_solver_free(solver);
  return found ? EXIT_SUCCESS : EXIT_FAILURE;
}
