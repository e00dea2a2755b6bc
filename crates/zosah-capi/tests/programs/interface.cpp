// The C++ header, error paths included. It writes files in the working directory.
#include <array>
#include <atomic>
#include <cassert>
#include <cmath>
#include <thread>
#include <zosah.hpp>

using Point = std::span<const double>;

static double bowl(Point x) { return std::pow(x[0] - 3, 2) + std::pow(x[1] + 1, 2) + 1; }

template <class Exception>
static Exception thrown_by(auto action) {
  try {
    action();
  } catch (const Exception &exception) {
    return exception;
  }
  std::abort();
}

static void any_callable_and_any_range_will_do() {
  const std::vector<double> start{0, 0};
  const std::array<double, 2> upper{2, 9};
  assert(zosah::minimize(bowl, start).f < 1 + 1e-6);
  assert(zosah::minimize([](auto x) { return bowl(x); }, {0, 0}).stop_name == "converged");

  std::array<uint64_t, 3> calls{};
  auto counted = [&](Point x, size_t worker) { return ++calls.at(worker), bowl(x); };
  const auto options = zosah::Options().bounds({-9, -9}, upper).workers(calls.size());
  const zosah::Report report = zosah::minimize(counted, Point(start), options);
  assert(report.x.size() == 2 && report.x[0] == 2);
  assert(report.evaluations == calls[0] + calls[1] + calls[2]);

  auto holed = [calls = std::make_unique<int>(0)](Point x) mutable -> std::optional<double> {
    if (++*calls == 3) return std::nullopt;
    return bowl(x);
  };
  assert(zosah::minimize(std::move(holed), start).failures == 1);
}

static void copies_are_independent_and_outlive_their_originals() {
  auto original = zosah::Options().set("keep_history", true).set("tolerance", 1e-6);
  zosah::Options copy;
  copy = original;
  original.max_evaluations(2);
  zosah::Report report = zosah::minimize(bowl, {0, 0}, original);
  assert(report.evaluations == 2);
  report = zosah::minimize(bowl, {0, 0}, copy);
  assert(report.history_count > 2 && report.history_f[0] == 11);
}

struct Diverged {
  int step;
};

static void an_exception_is_thrown_again_and_no_evaluation_is_lost() {
  for (int workers : {1, 4}) {
    const auto options = zosah::Options().workers(workers).journal(std::to_string(workers));
    std::atomic<int> calls = 0;
    auto fragile = [&](Point x) { return ++calls > 5 ? throw Diverged{42} : bowl(x); };
    assert(thrown_by<Diverged>([&] { zosah::minimize(fragile, {0, 0}, options); }).step == 42);
    const zosah::Report report = zosah::minimize(bowl, {0, 0}, options);
    assert(report.success && report.resumed == 5 && report.failures == 0);
  }
  auto broken = [](const zosah::Progress &) -> bool { throw 7; };
  assert(thrown_by<int>([&] { zosah::minimize(bowl, {0, 0}, {}, broken); }) == 7);
}

static void an_observer_stops_the_run() {
  auto above_ten = [](const zosah::Progress &progress) { return !(progress.f < 10); };
  assert(zosah::minimize(bowl, {0, 0}, {}, above_ten).stop == ZOSAH_STOP_INTERRUPTED);
}

static void errors_carry_their_status_and_message() {
  const auto error = thrown_by<zosah::Error>([] { zosah::Options().workers(-2); });
  assert(error.status == ZOSAH_ERROR_INPUT && std::string(error.what()).starts_with("workers"));
  thrown_by<zosah::Error>([] { zosah::minimize(bowl, {0, 0}, zosah::Options().bounds({0}, {1})); });
  thrown_by<zosah::Error>([] { zosah::Solver({0.0, NAN}); });
  thrown_by<zosah::Error>([] { zosah::Solver({0, 0}).tell(99, 1); });
}

static void any_thread_may_tell() {
  zosah::Solver solver({0, 0}, zosah::Options().width(4));
  while (const auto tasks = solver.ask()) {
    std::vector<std::jthread> threads;
    for (const zosah::Task &task : *tasks) {
      threads.emplace_back([&] {
        task.id == 2 ? solver.tell_failure(task.id, "no mesh") : solver.tell(task.id, bowl(task.x));
      });
    }
  }
  assert(solver.report().failures == 1 && solver.finish().f < 1 + 1e-6);
}

int main() {
  any_callable_and_any_range_will_do();
  copies_are_independent_and_outlive_their_originals();
  an_exception_is_thrown_again_and_no_evaluation_is_lost();
  an_observer_stops_the_run();
  errors_carry_their_status_and_message();
  any_thread_may_tell();
}
