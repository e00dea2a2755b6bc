// One evaluation is slow. Prints late, abandoned and waited, without eager and with it.
#define _POSIX_C_SOURCE 199309L
#include <stdio.h>
#include <time.h>
#include <zosah.h>

static int bowl(size_t n, const double *x, double *f, size_t worker, void *calls) {
  const int is_slow = worker == 1 && ++*(int *)calls == 2;
  nanosleep(&(struct timespec){.tv_sec = is_slow, .tv_nsec = 5000000}, NULL);
  *f = (x[0] - 1) * (x[0] - 1) + (x[1] - 2) * (x[1] - 2);
  return 0;
}

int main(void) {
  for (int eager = 0; eager < 2; eager++) {
    zosah_options *options;
    zosah_report *report;
    int calls = 0;
    if (zosah_options_new(NULL, &options) || zosah_set_integer(options, "workers", 4) ||
        zosah_set_integer(options, "eager", eager) ||
        zosah_minimize(bowl, &calls, 2, (double[]){0, 0}, options, &report))
      return 1;
    printf("%d %d %g ", (int)report->late, (int)report->abandoned, report->waited);
  }
}
