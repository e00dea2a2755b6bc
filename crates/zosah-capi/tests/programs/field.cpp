// Prints the evaluations, x and the draws of a fit with a field of each kind.
#include <cmath>
#include <iostream>
#include <zosah.hpp>

int main() {
  auto sums = [](std::span<const double> x, std::span<double> r) {
    for (size_t i = 0; i < 3; i++) r[i] = x[i] + x[i + 4] - (i + 1.0);
    r[3] = x[3] + x[6];
  };
  auto options = zosah::Options().seed(11).width(6).set("absolute_errors", true);
  const std::vector<double> zeros(7);
  options.prior(zeros, {1, 1, 1, 0.5, INFINITY, INFINITY, INFINITY});
  options.kernel_field({0, 0, 1, 0, 0, 3}, {2, 4}, "gaussian");
  options.covariance_field({4, 1, 1, 2}, {6, 3}).ensemble_field({1, 2, -1, 0, 0, 1, 2, -1}, {4, 5});
  const auto report = zosah::least_squares(sums, zeros, 4, options.set("predictions", 1).samples(8));
  std::cout.precision(17);
  std::cout << report.evaluations;
  for (double value : report.x) std::cout << ' ' << value;
  for (const char *name : {"samples", "samples_sound", "sample_misfits", "sample_predictions",
                           "prediction_quantiles", "prior_predictions", "prior_quantiles"}) {
    for (double value : report.result(name)) std::cout << ' ' << value;
  }
}
