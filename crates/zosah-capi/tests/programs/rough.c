// A bowl with one decimal. Prints the stop, x and gain_left: cut short, and at the run's own end.
#include <math.h>
#include <stdio.h>
#include <zosah.h>

static int bowl(size_t n, const double *x, double *f, size_t worker, void *user) {
  *f = 100 + round(10 * (x[0] - 3) * (x[0] - 3)) / 10;
  return 0;
}

int main(void) {
  for (int budget = 4; budget <= 4000; budget *= 1000) {
    zosah_options *options;
    zosah_report *report;
    if (zosah_options_new(NULL, &options) || zosah_set_integer(options, "width", 4) ||
        zosah_set_integer(options, "max_evaluations", budget) ||
        zosah_set_real(options, "lower", -5) || zosah_set_real(options, "upper", 5) ||
        zosah_minimize(bowl, NULL, 1, (double[]){0}, options, &report))
      return 1;
    printf("%s %g %g\n", report->stop_name, report->x[0], report->gain_left);
  }
}
