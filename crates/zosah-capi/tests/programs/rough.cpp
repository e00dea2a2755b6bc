// A bowl with one decimal. Prints the stop, x and gain_left: cut short, and at the run's own end.
#include <cmath>
#include <iostream>
#include <zosah.hpp>

int main() {
  auto bowl = [](std::span<const double> x) {
    return 100 + std::round(10 * (x[0] - 3) * (x[0] - 3)) / 10;
  };
  for (int budget : {4, 4000}) {
    const auto options = zosah::Options().width(4).max_evaluations(budget).bounds({-5}, {5});
    const zosah::Report report = zosah::minimize(bowl, {0}, options);
    std::cout << report.stop_name << ' ' << report.x[0] << ' ' << report.gain_left << '\n';
  }
}
