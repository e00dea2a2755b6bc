// Prints the evaluations, x and the draws of a fit with a field of each kind.
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <zosah.h>

// Three residuals, and one prediction.
static int sums(size_t n, const double *x, size_t m, double *r, size_t worker, void *user) {
  for (size_t i = 0; i < 3; i++) r[i] = x[i] + x[i + 4] - (i + 1.0);
  r[3] = x[3] + x[6];
  return 0;
}

static int refused(zosah_status status, const char *words) {
  return status == ZOSAH_ERROR_INPUT && strstr(zosah_last_error(), words);
}

int main(void) {
  const char *names[] = {"samples",           "samples_sound",   "sample_misfits",
                         "sample_predictions", "prediction_quantiles", "prior_predictions",
                         "prior_quantiles"};
  const double places[] = {0, 0, 1, 0, 0, 3}, lengths[] = {2, 4}, covariance[] = {4, 1, 1, 2};
  const double ensemble[] = {1, 2, -1, 0, 0, 1, 2, -1};
  const double sigma[] = {1, 1, 1, 0.5, INFINITY, INFINITY, INFINITY};
  zosah_options *options;
  zosah_report *report;
  if (zosah_options_new(NULL, &options)) return 1;
  if (!refused(zosah_add_kernel_field(options, 3, NULL, 6, places, 2, lengths, "cubic"), "cubic") ||
      !refused(zosah_add_kernel_field(options, 3, NULL, 5, places, 2, lengths, "gaussian"), "") ||
      !refused(zosah_add_kernel_field(options, 3, NULL, 6, places, 0, NULL, "gaussian"), "") ||
      !refused(zosah_add_covariance_field(options, 2, NULL, 4, NULL), "null") ||
      !refused(zosah_add_covariance_field(options, -2, NULL, 4, covariance), "limit") ||
      !refused(zosah_add_ensemble_field(options, 0, NULL, 8, ensemble), "") ||
      !refused(zosah_add_ensemble_field(options, 3, NULL, 8, ensemble), "")) {
    return 2;
  }
  if (zosah_set_integer(options, "seed", 11) || zosah_set_integer(options, "width", 6) ||
      zosah_set_integer(options, "absolute_errors", 1) || zosah_set_real(options, "prior_mean", 0) ||
      zosah_add_kernel_field(options, 3, NULL, 6, places, 2, lengths, "gaussian") ||
      zosah_add_covariance_field(options, 2, (size_t[]){6, 3}, 4, covariance) ||
      zosah_add_ensemble_field(options, 2, (size_t[]){4, 5}, 8, ensemble) ||
      zosah_set_array(options, "prior_sigma", 7, sigma) ||
      zosah_set_integer(options, "predictions", 1) || zosah_set_integer(options, "samples", 8) ||
      zosah_least_squares(sums, NULL, 7, (double[7]){0}, 4, options, &report)) {
    return 3;
  }
  printf("%lu", (unsigned long)report->evaluations);
  for (size_t i = 0; i < report->n; i++) printf(" %.17g", report->x[i]);
  for (size_t k = 0; k < sizeof names / sizeof *names; k++) {
    size_t count;
    const double *values;
    if (zosah_result(report, names[k], &count, &values)) return 4;
    for (size_t i = 0; i < count; i++) printf(" %.17g", values[i]);
  }
  zosah_report_free(report);
  zosah_options_free(options);
  return 0;
}
