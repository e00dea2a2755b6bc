// Prints the starts, the doubt, and f, x, the count and the check of each minimum.
#include <iostream>
#include <zosah.hpp>

int main() {
  auto wells = [](std::span<const double> x) {
    const double a = x[0] * x[0] - 1, b = x[1] * x[1] - 1;
    return (a * a + b * b) + (0.25 * x[0] + 0.125 * x[1]);
  };
  auto options = zosah::Options().starts(9).width(6).workers(3).bounds({-2, -2}, {2, 2});
  const zosah::Report report = zosah::minimize(wells, {1.5, 1.5}, options);
  std::cout.precision(17);
  std::cout << report.starts << ' ' << report.may_have_missed << ' ';
  for (const zosah::Minimum &one : report.minima) {
    std::cout << one.f << ' ' << one.x[0] << ' ' << one.x[1] << ' ';
    std::cout << one.count << ' ' << one.checked << ' ';
  }
}
