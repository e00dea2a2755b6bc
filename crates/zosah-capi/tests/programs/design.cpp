// Designs from C++.
#include <cassert>
#include <cmath>
#include <zosah.hpp>

using Point = std::span<const double>;
using Numbers = std::span<double>;

static double bowl(Point x, Numbers c) {
  c[0] = x[0] + x[1];
  return (x[0] - 2) * (x[0] - 2) + (x[1] - 2) * (x[1] - 2);
}

int main() {
  const auto options = zosah::Options().limits({0}, {2});
  const zosah::Report report = zosah::design(bowl, {2, 2}, 1, options);
  const zosah::Limits limits = report.limits.value();
  assert(report.feasible && limits.active == std::vector{true} && !limits.conflicting[0]);
  assert(limits.values[0] <= 2 && std::abs(limits.multipliers[0] + 2) < 0.02);

  auto fails = [](Point, Numbers, size_t) { return std::optional<double>(); };
  assert(zosah::design(fails, {0}, 1, options).stop == ZOSAH_STOP_FAILED);

  auto terms = [](Point x, Numbers f, Numbers) { f[0] = x[0] - 1, f[1] = x[0] - 4; };
  const auto largest = zosah::Options().set("reduce", "max_abs");
  const zosah::Report minimax = zosah::design(terms, {0}, 2, 0, largest);
  assert(!minimax.limits && minimax.terms.size() == 2 && std::abs(minimax.f - 1.5) < 1e-6);

  zosah::Solver solver({2, 2}, options), reducer({0}, largest);
  while (const auto tasks = solver.ask()) {
    for (const zosah::Task &task : *tasks) {
      std::vector<double> c(1);
      const double f = bowl(task.x, c);
      solver.tell_design(task.id, f, c);
    }
  }
  while (const auto tasks = reducer.ask()) {
    for (const auto &[id, x] : *tasks) reducer.tell_design(id, {x[0] - 1, x[0] - 4});
  }
  assert(solver.finish().x == report.x && reducer.finish().x == minimax.x);
}
