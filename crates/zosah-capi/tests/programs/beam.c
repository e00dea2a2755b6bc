// Prints the evaluations, f, x and the multipliers of a beam, and then of one from a catalogue.
#include <math.h>
#include <stdio.h>
#include <zosah.h>

static int beam(size_t n, const double *x, size_t m, double *f, size_t k, double *c, size_t worker,
                void *user) {
  *f = x[0] * x[1];
  c[0] = 6e6 / (x[0] * (x[1] * x[1]));
  c[1] = x[1] / x[0];
  return 0;
}

static int design(const zosah_options *options) {
  zosah_report *report;
  if (zosah_design(beam, NULL, 2, (double[]){20, 20}, 1, 2, options, &report)) return 1;
  const double *x = report->x, *multipliers = report->limits->multipliers;
  printf("%lu %.17g %.17g %.17g ", (unsigned long)report->evaluations, report->f, x[0], x[1]);
  printf("%.17g %.17g ", multipliers[0], multipliers[1]);
  return 0;
}

int main(void) {
  zosah_options *options;
  return zosah_options_new(NULL, &options) || zosah_set_integer(options, "seed", 11) ||
         zosah_set_integer(options, "width", 6) || zosah_set_real(options, "lower", 5) ||
         zosah_set_array(options, "upper", 2, (double[]){100, 200}) ||
         zosah_set_array(options, "lower_limits", 2, (double[]){-INFINITY, 1}) ||
         zosah_set_array(options, "upper_limits", 2, (double[]){150, 4}) || design(options) ||
         zosah_set_catalogue(options, 0, 5, (double[]){30, 10, 12, 15, 20}) ||
         zosah_set_array(options, "integers", 2, (double[]){0, 1}) || design(options);
}
