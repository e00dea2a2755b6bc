// Finds the angle and the speed that land a ball on a target with the least energy, against drag.
#include <cmath>
#include <iostream>
#include <zosah.hpp>

// How far the ball flies, or nothing if it is still in the air after a minute.
static std::optional<double> range(double angle, double speed) {
  const double dt = 2e-3, drag = 0.005, gravity = 9.81;
  double x = 0, y = 1, vx = speed * std::cos(angle), vy = speed * std::sin(angle);
  for (double t = 0; t < 60; t += dt) {
    const double slowing = drag * std::hypot(vx, vy);
    vx -= dt * slowing * vx;
    vy -= dt * (slowing * vy + gravity);
    if (y + dt * vy < 0) return x - vx * y / vy;
    x += dt * vx;
    y += dt * vy;
  }
  return std::nullopt;
}

int main() {
  const double target = 80;
  auto cost = [&](std::span<const double> x) -> std::optional<double> {
    const auto distance = range(x[0], x[1]);
    if (!distance) return std::nullopt;
    return std::pow(*distance - target, 2) + 1e-2 * x[1] * x[1];
  };
  const auto options = zosah::Options().bounds({0.1, 5}, {1.4, 100}).workers(4);

  const zosah::Report report = zosah::minimize(cost, {1.0, 20}, options);
  std::cout << report.stop_name << ": " << report.x[0] << " rad at " << report.x[1] << " m/s, after "
            << report.rounds << " rounds\n";

  try {
    zosah::minimize(cost, {2.0, 20}, options);
  } catch (const zosah::Error &error) {
    std::cout << "a wrong start: " << error.what() << '\n';
  }
  try {
    zosah::minimize([](auto) -> double { throw std::domain_error("no air"); }, {1.0, 20}, options);
  } catch (const std::domain_error &error) {
    std::cout << "the objective's own exception: " << error.what() << '\n';
  }

  const bool lands = std::abs(*range(report.x[0], report.x[1]) - target) < 0.5;
  return lands && report.x[0] > 0.6 && report.x[0] < 0.785 ? EXIT_SUCCESS : EXIT_FAILURE;
}
