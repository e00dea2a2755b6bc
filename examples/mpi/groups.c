// Splits the ranks into groups, and runs one parallel simulation in each, through ask and tell.
//
//   mpirun -n 4 ./groups [RANKS_PER_GROUP [JOURNAL]]
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <zosah.h>

enum { N = 4, CELLS = 4000 };

// The parallel simulation: each rank of `group` has a share of the cells. It measures how far a
// cubic lies from exp(t) on [0, 1].
static double simulate(MPI_Comm group, const double *x) {
  int rank, size;
  MPI_Comm_rank(group, &rank);
  MPI_Comm_size(group, &size);
  double share = 0, total;
  for (int cell = rank; cell < CELLS; cell += size) {
    const double t = (cell + 0.5) / CELLS;
    share += pow(x[0] + t * (x[1] + t * (x[2] + t * x[3])) - exp(t), 2) / CELLS;
  }
  MPI_Allreduce(&share, &total, 1, MPI_DOUBLE, MPI_SUM, group);
  return total;
}

static zosah_status check(zosah_status status) {
  if (status < 0) {
    fprintf(stderr, "%s\n", zosah_last_error());
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  }
  return status;
}

static zosah_solver *new_solver(int groups, const char *journal) {
  const double start[N] = {0};
  zosah_options *options;
  zosah_solver *solver;
  check(zosah_options_new(NULL, &options));
  check(zosah_set_integer(options, "width", groups));
  if (journal) check(zosah_set_text(options, "journal", journal));
  check(zosah_solver_new(N, start, options, &solver));
  zosah_options_free(options);
  return solver;
}

// Gives each group one point at most, and returns whether the run goes on. Only rank 0 has a solver.
static bool run_round(zosah_solver *solver, int groups, int my_group, MPI_Comm group, MPI_Comm heads) {
  zosah_batch *batch = NULL;
  int count = -1;
  if (solver && check(zosah_ask(solver, groups, &batch)) != ZOSAH_FINISHED) count = batch->count;
  MPI_Bcast(&count, 1, MPI_INT, 0, MPI_COMM_WORLD);
  if (count < 0) return false;

  double points[groups * N], values[groups];
  for (int i = 0; batch && i < count * N; i++) points[i] = batch->x[i];
  MPI_Bcast(points, count * N, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  const double f = my_group < count ? simulate(group, &points[my_group * N]) : NAN;
  if (heads != MPI_COMM_NULL) MPI_Gather(&f, 1, MPI_DOUBLE, values, 1, MPI_DOUBLE, 0, heads);

  for (int i = 0; batch && i < count; i++) check(zosah_tell(solver, batch->ids[i], values[i]));
  zosah_batch_free(batch);
  return true;
}

static bool finish(zosah_solver *solver) {
  zosah_report *report;
  check(zosah_finish(solver, &report));
  printf("%s: f = %.4g after %lu rounds of %zu groups\n", report->stop_name, report->f,
         (unsigned long)report->rounds, report->width);
  const bool found = report->success && report->f < 1.1e-7;
  zosah_report_free(report);
  zosah_solver_free(solver);
  return found;
}

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const int per_group = argc > 1 ? atoi(argv[1]) : 2;
  if (per_group < 1 || size % per_group != 0) {
    fprintf(stderr, "%d ranks do not make groups of %d\n", size, per_group);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  }

  // `heads` joins the first rank of each group.
  const int groups = size / per_group, my_group = rank / per_group;
  MPI_Comm group, heads;
  MPI_Comm_split(MPI_COMM_WORLD, my_group, rank, &group);
  MPI_Comm_split(MPI_COMM_WORLD, rank % per_group == 0 ? 0 : MPI_UNDEFINED, rank, &heads);

  zosah_solver *solver = rank == 0 ? new_solver(groups, argc > 2 ? argv[2] : NULL) : NULL;
  while (run_round(solver, groups, my_group, group, heads)) continue;
  const bool found = !solver || finish(solver);

  MPI_Finalize();
  return found ? EXIT_SUCCESS : EXIT_FAILURE;
}
