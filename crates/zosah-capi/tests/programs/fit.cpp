// Fits from C++.
#include <cassert>
#include <cmath>
#include <zosah.hpp>

using Point = std::span<const double>;

static void line(Point x, std::span<double> r) {
  const double measured[] = {1.1, 2.9, 5.2, 6.8, 9.0};
  for (size_t i = 0; i < 5; i++) r[i] = x[0] + (x[1] + x[2]) * i - measured[i];
}

int main() {
  const zosah::Report report = zosah::least_squares(line, {0, 0, 0}, 5);
  const zosah::Fit fit = report.fit.value();
  assert(std::abs(fit.standard_errors[0] - 0.134907) < 1e-5);
  assert((fit.undetermined == std::vector<size_t>{1, 2} && fit.groups == std::vector<size_t>{0, 0}));
  assert(fit.residuals.size() == 5 && fit.covariance.size() == 9 && fit.jacobian.size() == 15);
  assert(!zosah::minimize([](Point x) { return x[0] * x[0]; }, {1}).fit);

  auto fails = [](Point, std::span<double>, size_t worker) { return worker > 0; };
  assert(zosah::least_squares(fails, {0}, 1).stop == ZOSAH_STOP_FAILED);
  try {
    zosah::least_squares([](Point, std::span<double>) { throw 7; }, {0}, 1);
    return 1;
  } catch (int thrown) {
    assert(thrown == 7);
  }

  zosah::Solver solver({0, 0, 0}, zosah::Options().set("residuals", true));
  while (const auto tasks = solver.ask()) {
    for (const zosah::Task &task : *tasks) {
      std::vector<double> r(5);
      line(task.x, r);
      solver.tell_residuals(task.id, r);
    }
  }
  assert(solver.finish().x == report.x);

  // Each task has just the variables of its case.
  zosah::Solver ragged({1, 2, 3}, zosah::Options().add_case("all").add_case("last", 1, {2}));
  const std::vector<zosah::CaseTask> tasks = ragged.ask_cases(2).value();
  for (const zosah::CaseTask &task : tasks)
    assert(task.x == (task.which ? std::vector{3.0} : std::vector{1.0, 2.0, 3.0}));
  assert(tasks.size() == 2 && tasks[0].which != tasks[1].which);
}
