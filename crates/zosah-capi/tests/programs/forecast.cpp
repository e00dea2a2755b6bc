// Prints the evaluations, x and the named results of a fit with priors, noise levels and intervals.
#include <cmath>
#include <iostream>
#include <zosah.hpp>

int main() {
  const double measured[13] = {4.1, 2.9, 2.5, 2.2, 2.0, 1.8, 1.9, 1.6, 1.7, 1.5, 1.6, 1.4};
  auto rational = [&](std::span<const double> x, std::span<double> r) {
    for (size_t i = 0; i < r.size(); i++) r[i] = x[0] / (1 + x[1] * i) + x[2] - measured[i];
  };
  auto options = zosah::Options().seed(11).width(6).set("predictions", 1).set("intervals", 0.9);
  options.prior({0, 1, 1}, {INFINITY, 0.5, 0.3}).set_array("prior_logarithmic", {0, 1, 0});
  options.noise_groups({7, 7, 7, 7, 7, 7, 2, 2, 2, 2, 2, 2});
  const zosah::Report report = zosah::least_squares(rational, {1, 1, 1}, 13, options);
  std::cout.precision(17);
  std::cout << report.evaluations;
  for (double value : report.x) std::cout << ' ' << value;
  for (const char *name : {"predictions", "prediction_errors", "intervals", "prediction_intervals",
                           "unsure_ends", "noise_levels", "misfit", "negative_log_likelihood"}) {
    for (double value : report.result(name)) std::cout << ' ' << value;
  }
}
