// Prints the starts, the doubt, and f, x, the count and the check of each minimum.
#include <stdio.h>
#include <zosah.h>

static int wells(size_t n, const double *x, double *f, size_t worker, void *user) {
  const double a = x[0] * x[0] - 1, b = x[1] * x[1] - 1;
  *f = (a * a + b * b) + (0.25 * x[0] + 0.125 * x[1]);
  return 0;
}

int main(void) {
  zosah_options *options;
  zosah_report *report;
  if (zosah_options_new(NULL, &options) || zosah_set_integer(options, "starts", 9) ||
      zosah_set_integer(options, "width", 6) || zosah_set_real(options, "lower", -2) ||
      zosah_set_real(options, "upper", 2) ||
      zosah_minimize(wells, NULL, 2, (double[]){1.5, 1.5}, options, &report))
    return 1;
  printf("%d %d ", (int)report->starts, report->may_have_missed);
  for (size_t i = 0; i < report->minimum_count; i++) {
    const zosah_minimum one = report->minima[i];
    printf("%.17g %.17g %.17g %d %d ", one.f, one.x[0], one.x[1], (int)one.count, one.checked);
  }
}
