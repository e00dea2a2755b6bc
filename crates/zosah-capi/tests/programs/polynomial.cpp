// Prints the evaluations, f and x of a run.
#include <iostream>
#include <zosah.hpp>

int main() {
  auto polynomial = [](std::span<const double> x) {
    const double coupling = x[0] * x[1] - 1;
    double f = coupling * coupling + 0.5;
    for (size_t i = 0; i < x.size(); i++) f += (i + 1) * ((x[i] - 1) * (x[i] - 1));
    return f;
  };
  const auto options = zosah::Options().seed(11).width(6).workers(3);
  const zosah::Report report = zosah::minimize(polynomial, {0, 0, 0, 0}, options);
  std::cout.precision(17);
  std::cout << report.evaluations << ' ' << report.f;
  for (double value : report.x) std::cout << ' ' << value;
}
