// Prints the evaluations, x and the named results of a fit with priors, noise levels and intervals.
#include <math.h>
#include <stdio.h>
#include <zosah.h>

static int rational(size_t n, const double *x, size_t m, double *r, size_t worker, void *user) {
  const double measured[13] = {4.1, 2.9, 2.5, 2.2, 2.0, 1.8, 1.9, 1.6, 1.7, 1.5, 1.6, 1.4};
  for (size_t i = 0; i < m; i++) r[i] = x[0] / (1 + x[1] * i) + x[2] - measured[i];
  return 0;
}

int main(void) {
  const char *names[] = {"predictions", "prediction_errors", "intervals", "prediction_intervals",
                         "unsure_ends", "noise_levels",      "misfit",    "negative_log_likelihood"};
  zosah_options *options;
  zosah_report *report;
  if (zosah_options_new(NULL, &options) || zosah_set_integer(options, "seed", 11) ||
      zosah_set_integer(options, "width", 6) ||
      zosah_set_array(options, "prior_mean", 3, (double[]){0, 1, 1}) ||
      zosah_set_array(options, "prior_sigma", 3, (double[]){INFINITY, 0.5, 0.3}) ||
      zosah_set_array(options, "prior_logarithmic", 3, (double[]){0, 1, 0}) ||
      zosah_set_array(options, "noise_groups", 12, (double[]){7, 7, 7, 7, 7, 7, 2, 2, 2, 2, 2, 2}) ||
      zosah_set_integer(options, "predictions", 1) || zosah_set_real(options, "intervals", 0.9) ||
      zosah_least_squares(rational, NULL, 3, (double[]){1, 1, 1}, 13, options, &report)) {
    return 1;
  }
  printf("%lu", (unsigned long)report->evaluations);
  for (int i = 0; i < 3; i++) printf(" %.17g", report->x[i]);
  for (int i = 0; i < 8; i++) {
    const double *values;
    size_t count;
    if (zosah_result(report, names[i], &count, &values)) return 1;
    for (size_t j = 0; j < count; j++) printf(" %.17g", values[j]);
  }
}
