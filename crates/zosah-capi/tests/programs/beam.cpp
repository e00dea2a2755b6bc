// Prints the evaluations, f, x and the multipliers of a beam, and then of one from a catalogue.
#include <cmath>
#include <iostream>
#include <zosah.hpp>

int main() {
  auto beam = [](std::span<const double> x, std::span<double> c) {
    c[0] = 6e6 / (x[0] * (x[1] * x[1]));
    c[1] = x[1] / x[0];
    return x[0] * x[1];
  };
  auto free = zosah::Options().seed(11).width(6).workers(3).bounds({5, 5}, {100, 200});
  free.limits({-INFINITY, 1}, {150, 4});
  auto stock = zosah::Options(free).catalogue(0, {30, 10, 12, 15, 20}).integers({false, true});
  std::cout.precision(17);
  for (const zosah::Options &options : {free, stock}) {
    const zosah::Report report = zosah::design(beam, {20, 20}, 2, options);
    std::cout << report.evaluations << ' ' << report.f << ' ';
    for (double value : report.x) std::cout << value << ' ';
    for (double multiplier : report.limits->multipliers) std::cout << multiplier << ' ';
  }
}
