// Prints the simulations, the points, f, x and the errors of a fit to two experiments.
#include <cassert>
#include <iostream>
#include <zosah.hpp>

int main() {
  const std::vector<double> measured[] = {{4.1, 2.9, 2.5, 2.2, 2.0, 1.8}, {4.0, 2.2, 1.9, 1.7}};
  auto rational = [&](size_t which, std::span<const double> x, std::span<double> r, std::span<double>) {
    for (size_t i = 0; i < r.size(); i++) r[i] = x[0] / (1 + x[2] * i) + x[1] - measured[which][i];
  };
  auto options = zosah::Options().seed(11).width(6).workers(3).set("residuals", true);
  options.add_case("cold", 6, {0, 1, 2}).add_case("warm", 4, {0, 1, 3});
  const zosah::Report report = zosah::cases(rational, {1, 1, 1, 1}, 0, options);

  zosah::Solver solver({1, 1, 1, 1}, options);
  while (const auto tasks = solver.ask_cases()) {
    for (const zosah::CaseTask &task : *tasks) {
      std::vector<double> r(measured[task.which].size());
      rational(task.which, task.x, r, {});
      solver.tell_residuals(task.id, r);
    }
  }
  assert(solver.finish().x == report.x);

  std::cout.precision(17);
  std::cout << report.evaluations << ' ' << report.result("points")[0] << ' ' << report.f;
  for (double value : report.x) std::cout << ' ' << value;
  for (double error : report.fit->standard_errors) std::cout << ' ' << error;
}
