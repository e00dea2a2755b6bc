// Prints the evaluations, f and x of a run. With four arguments it is a simulator instead.
#include <stdio.h>
#include <stdlib.h>
#include <zosah.h>

static int polynomial(size_t n, const double *x, double *f, size_t worker, void *user) {
  const double coupling = x[0] * x[1] - 1;
  *f = coupling * coupling + 0.5;
  for (size_t i = 0; i < n; i++) *f += (i + 1) * ((x[i] - 1) * (x[i] - 1));
  return 0;
}

int main(int argc, char **argv) {
  double x[4] = {0}, f;
  if (argc == 5) {
    for (int i = 0; i < 4; i++) x[i] = atof(argv[i + 1]);
    polynomial(4, x, &f, 0, NULL);
    printf("%.17g\n", f);
    return 0;
  }
  zosah_options *options;
  zosah_report *report;
  if (zosah_options_new(NULL, &options) || zosah_set_integer(options, "seed", 11) ||
      zosah_set_integer(options, "width", 6) ||
      zosah_minimize(polynomial, NULL, 4, x, options, &report)) {
    return 1;
  }
  printf("%lu %.17g", (unsigned long)report->evaluations, report->f);
  for (int i = 0; i < 4; i++) printf(" %.17g", report->x[i]);
}
