// zosah for C++20: owners for the handles of zosah.h, with lambdas, spans and exceptions.
#ifndef ZOSAH_HPP
#define ZOSAH_HPP

#include <algorithm>
#include <concepts>
#include <exception>
#include <functional>
#include <initializer_list>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "zosah.h"

namespace zosah {

// What a call throws in place of a negative zosah_status.
struct Error : std::runtime_error {
  explicit Error(zosah_status code) : std::runtime_error(zosah_last_error()), status(code) {}
  zosah_status status;
};

// An argument of numbers: any contiguous range, or a list in braces.
struct Values : std::span<const double> {
  using std::span<const double>::span;
  Values(std::initializer_list<double> list) : span(list.begin(), list.size()) {}
  Values(std::span<const double> values) : span(values) {}
};

namespace detail {

struct Free {
  void operator()(zosah_options *options) const { zosah_options_free(options); }
  void operator()(zosah_solver *solver) const { zosah_solver_free(solver); }
  void operator()(zosah_batch *batch) const { zosah_batch_free(batch); }
};

template <class T>
using Owner = std::unique_ptr<T, Free>;

inline zosah_status check(zosah_status status) {
  if (status < 0) throw Error(status);
  return status;
}

}  // namespace detail

// A fit's part of a report. zosah_fit explains the fields.
struct Fit {
  std::vector<double> residuals, standard_errors;
  // Row after row, or empty where zosah_fit has none.
  std::vector<double> covariance, correlations, jacobian;
  std::vector<size_t> undetermined, groups, on_bound;
  size_t degrees_of_freedom;
  bool has_uncertainty, absolute_errors;
};

// One of the distinct minima of several starts. zosah_minimum explains the fields.
struct Minimum {
  std::vector<double> x;
  double f, violation;
  uint64_t count;
  bool checked;
};

// How a report's point stands against each limit. zosah_limits explains the fields.
struct Limits {
  std::vector<double> values, violations, tolerances, multipliers;
  std::vector<bool> active, conflicting;
};

namespace detail {

template <class T>
std::vector<T> copy(const T *values, size_t count) {
  return values ? std::vector<T>(values, values + count) : std::vector<T>();
}

inline std::optional<Fit> fit_of(const zosah_report &report) {
  if (!report.fit) return std::nullopt;
  const zosah_fit &fit = *report.fit;
  const size_t n = report.n;
  return Fit{copy(fit.residuals, fit.m),
             copy(fit.standard_errors, n),
             copy(fit.covariance, n * n),
             copy(fit.correlations, n * n),
             copy(fit.jacobian, fit.m * n),
             copy(fit.undetermined, fit.undetermined_count),
             copy(fit.groups, fit.undetermined_count),
             copy(fit.on_bound, fit.on_bound_count),
             fit.degrees_of_freedom,
             fit.has_uncertainty,
             fit.absolute_errors};
}

inline std::vector<Minimum> minima_of(const zosah_report &report) {
  std::vector<Minimum> minima;
  for (const zosah_minimum &one : std::span(report.minima, report.minimum_count))
    minima.push_back({copy(one.x, report.n), one.f, one.violation, one.count, one.checked});
  return minima;
}

inline std::optional<Limits> limits_of(const zosah_report &report) {
  if (!report.limits) return std::nullopt;
  const zosah_limits &limits = *report.limits;
  const size_t k = limits.k;
  return Limits{copy(limits.values, k),      copy(limits.violations, k), copy(limits.tolerances, k),
                copy(limits.multipliers, k), copy(limits.active, k),     copy(limits.conflicting, k)};
}

}  // namespace detail

// Every field of zosah_report, with these as C++ values.
class Report : public zosah_report {
 public:
  std::vector<double> x, terms;
  std::string stop_name, message, notes;
  std::optional<Fit> fit;
  std::optional<Limits> limits;
  std::vector<Minimum> minima;

  // A result that goes by name, such as "intervals". zosah_result lists them.
  std::vector<double> result(const char *name) const {
    size_t count;
    const double *values;
    detail::check(zosah_result(owner_.get(), name, &count, &values));
    return detail::copy(values, count);
  }

  // Takes over what `call` writes to its argument, even if it then fails.
  template <class Call>
  static Report from(Call call) {
    zosah_report *raw = nullptr;
    const zosah_status status = call(&raw);
    std::shared_ptr<zosah_report> owner(raw, zosah_report_free);
    detail::check(status);
    return Report(std::move(owner));
  }

 private:
  explicit Report(std::shared_ptr<zosah_report> owner)
      : zosah_report(*owner), x(owner->x, owner->x + owner->n),
        terms(detail::copy(owner->terms, owner->term_count)), stop_name(owner->stop_name),
        message(owner->message), notes(owner->notes), fit(detail::fit_of(*owner)),
        limits(detail::limits_of(*owner)), minima(detail::minima_of(*owner)),
        owner_(std::move(owner)) {}

  std::shared_ptr<zosah_report> owner_;
};

// The choices of a run. `set` takes every name that zosah.h lists.
class Options {
 public:
  Options() : Options(nullptr) {}
  Options(const Options &original) : Options(original.get()) {}
  Options &operator=(Options other) {
    handle_.swap(other.handle_);
    return *this;
  }

  Options &set(const char *name, std::integral auto value) {
    return checked(zosah_set_integer(handle_.get(), name, static_cast<int64_t>(value)));
  }
  Options &set(const char *name, std::floating_point auto value) {
    return checked(zosah_set_real(handle_.get(), name, static_cast<double>(value)));
  }
  Options &set(const char *name, const std::string &text) {
    return checked(zosah_set_text(handle_.get(), name, text.c_str()));
  }
  Options &set_array(const char *name, Values values) {
    return checked(zosah_set_array(handle_.get(), name, values.size(), values.data()));
  }

  Options &bounds(Values lower, Values upper) {
    return set_array("lower", lower).set_array("upper", upper);
  }
  Options &limits(Values lower, Values upper) {
    return set_array("lower_limits", lower).set_array("upper_limits", upper);
  }
  Options &integers(const std::vector<bool> &which) {
    return set_array("integers", std::vector<double>(which.begin(), which.end()));
  }
  Options &catalogue(size_t index, Values values) {
    return checked(zosah_set_catalogue(handle_.get(), index, values.size(), values.data()));
  }
  Options &prior(Values mean, Values sigma) {
    return set_array("prior_mean", mean).set_array("prior_sigma", sigma);
  }
  // A field of these variables, or of as many of the first as have `coordinates`. Those are a row for
  // each variable, with a number for each of the `lengths`. See zosah_add_kernel_field.
  Options &kernel_field(Values coordinates, Values lengths, const char *kernel = "exponential",
                        const std::vector<size_t> &variables = {}) {
    const size_t rows = coordinates.size() / std::max<size_t>(lengths.size(), 1);
    return checked(zosah_add_kernel_field(
        handle_.get(), variables.empty() ? rows : variables.size(), indices(variables),
        coordinates.size(), coordinates.data(), lengths.size(), lengths.data(), kernel));
  }
  // A field from its covariance, row after row.
  Options &covariance_field(Values covariance, const std::vector<size_t> &variables) {
    return checked(zosah_add_covariance_field(handle_.get(), variables.size(), indices(variables),
                                              covariance.size(), covariance.data()));
  }
  // A field from its draws, one after another.
  Options &ensemble_field(Values ensemble, const std::vector<size_t> &variables) {
    return checked(zosah_add_ensemble_field(handle_.get(), variables.size(), indices(variables),
                                            ensemble.size(), ensemble.data()));
  }
  Options &samples(std::integral auto count) { return set("samples", count); }
  Options &noise_groups(const std::vector<int> &labels) {
    return set_array("noise_groups", std::vector<double>(labels.begin(), labels.end()));
  }
  // A case that gives `m` numbers, and sees these variables, or all of them.
  Options &add_case(const std::string &name, size_t m = 1, const std::vector<size_t> &variables = {}) {
    return checked(
        zosah_add_case(handle_.get(), name.c_str(), m, variables.size(), variables.data()));
  }
  Options &workers(std::integral auto count) { return set("workers", count); }
  Options &width(std::integral auto count) { return set("width", count); }
  Options &starts(std::integral auto count) { return set("starts", count); }
  Options &max_evaluations(std::integral auto count) { return set("max_evaluations", count); }
  Options &seed(std::integral auto seed) { return set("seed", seed); }
  Options &journal(const std::string &path) { return set("journal", path); }

  const zosah_options *get() const { return handle_.get(); }

 private:
  explicit Options(const zosah_options *original) {
    zosah_options *raw = nullptr;
    detail::check(zosah_options_new(original, &raw));
    handle_.reset(raw);
  }

  static const size_t *indices(const std::vector<size_t> &variables) {
    return variables.empty() ? nullptr : variables.data();
  }

  Options &checked(zosah_status status) {
    detail::check(status);
    return *this;
  }

  detail::Owner<zosah_options> handle_;
};

using Progress = zosah_progress;

// Returns whether the run should go on.
using Observer = std::function<bool(const Progress &)>;

namespace detail {

// No exception may pass through the library, so the first one waits here.
template <class Objective>
class Callbacks {
 public:
  Callbacks(Objective &objective, const Observer &observer)
      : objective_(objective), observer_(observer) {}

  static int evaluate(size_t n, const double *x, double *f, size_t worker, void *user) noexcept {
    auto &self = *static_cast<Callbacks *>(user);
    return self.value(f, worker, std::span(x, n));
  }

  static int residuals(size_t n, const double *x, size_t m, double *r, size_t worker,
                       void *user) noexcept {
    auto &self = *static_cast<Callbacks *>(user);
    return self.fill(worker, std::span(x, n), std::span(r, m));
  }

  static int limited_value(size_t n, const double *x, size_t, double *f, size_t k, double *c,
                           size_t worker, void *user) noexcept {
    auto &self = *static_cast<Callbacks *>(user);
    return self.value(f, worker, std::span(x, n), std::span(c, k));
  }

  static int limited_vector(size_t n, const double *x, size_t m, double *f, size_t k, double *c,
                            size_t worker, void *user) noexcept {
    auto &self = *static_cast<Callbacks *>(user);
    return self.fill(worker, std::span(x, n), std::span(f, m), std::span(c, k));
  }

  static int one_case(size_t which, size_t n, const double *x, size_t m, double *f, size_t k,
                      double *c, size_t worker, void *user) noexcept {
    auto &self = *static_cast<Callbacks *>(user);
    return self.fill(worker, which, std::span(x, n), std::span(f, m), std::span(c, k));
  }

  static int observe(const Progress *progress, void *user) noexcept {
    auto &self = *static_cast<Callbacks *>(user);
    return self.attempt([&] { return self.observer_(*progress) ? 0 : 1; });
  }

  // Makes the report of `start`, which takes the observer and the place for a report.
  Report run(auto start) {
    try {
      Report report = Report::from(
          [&](zosah_report **raw) { return start(observer_ ? observe : nullptr, raw); });
      rethrow();
      return report;
    } catch (const Error &) {
      rethrow();
      throw;
    }
  }

 private:
  void rethrow() const {
    if (exception_) std::rethrow_exception(exception_);
  }

  template <class... Spans>
  auto call(size_t worker, Spans... spans) {
    if constexpr (std::invocable<Objective &, Spans..., size_t>) {
      return std::invoke(objective_, spans..., worker);
    } else {
      return std::invoke(objective_, spans...);
    }
  }

  // Calls an objective that returns its value.
  template <class... Spans>
  int value(double *f, size_t worker, Spans... spans) noexcept {
    return attempt([&] {
      const std::optional<double> found = call(worker, spans...);
      if (found) *f = *found;
      return found ? 0 : 1;
    });
  }

  // Calls one that writes all its numbers.
  template <class... Spans>
  int fill(size_t worker, Spans... spans) noexcept {
    return attempt([&] {
      using Returned = decltype(call(worker, spans...));
      if constexpr (std::is_void_v<Returned>) {
        call(worker, spans...);
        return 0;
      } else {
        static_assert(std::same_as<Returned, bool>, "this callable must return void or bool");
        return call(worker, spans...) ? 0 : 1;
      }
    });
  }

  int attempt(auto body) noexcept {
    try {
      return body();
    } catch (...) {
      std::call_once(caught_, [this] { exception_ = std::current_exception(); });
      return ZOSAH_ABORT;
    }
  }

  Objective &objective_;
  const Observer &observer_;
  std::once_flag caught_;
  std::exception_ptr exception_;
};

}  // namespace detail

// Minimises `objective(x)` or `objective(x, worker)`, where x is a std::span<const double>.
//
// It returns a double or a std::optional<double>; NaN, an infinity and nullopt are failed points.
// If it or the observer throws, the run ends and that exception is thrown again here.
template <class Objective>
Report minimize(Objective &&objective, Values start, const Options &options = {},
                const Observer &observer = {}) {
  using Callbacks = detail::Callbacks<Objective>;
  Callbacks callbacks(objective, observer);
  return callbacks.run([&](zosah_observer observe, zosah_report **raw) {
    return zosah_minimize_observed(Callbacks::evaluate, observe, &callbacks, start.size(),
                                   start.data(), options.get(), raw);
  });
}

// Minimises the sum of the squares of `m` residuals, which `residuals(x, r)` or
// `residuals(x, r, worker)` writes to the std::span<double> r. The report has a `fit`.
//
// It returns nothing, or false for a failed point. Exceptions are as in `minimize`.
template <class Residuals>
Report least_squares(Residuals &&residuals, Values start, size_t m, const Options &options = {},
                     const Observer &observer = {}) {
  using Callbacks = detail::Callbacks<Residuals>;
  Callbacks callbacks(residuals, observer);
  return callbacks.run([&](zosah_observer observe, zosah_report **raw) {
    return zosah_least_squares_observed(Callbacks::residuals, observe, &callbacks, start.size(),
                                        start.data(), m, options.get(), raw);
  });
}

// Minimises `simulation(x, c)` or `simulation(x, c, worker)`, which also writes the `k` numbers that
// have limits to the std::span<double> c. It returns what the objective of `minimize` does.
template <class Simulation>
Report design(Simulation &&simulation, Values start, size_t k, const Options &options,
              const Observer &observer = {}) {
  using Callbacks = detail::Callbacks<Simulation>;
  Callbacks callbacks(simulation, observer);
  return callbacks.run([&](zosah_observer observe, zosah_report **raw) {
    return zosah_design_observed(Callbacks::limited_value, observe, &callbacks, start.size(),
                                 start.data(), 1, k, options.get(), raw);
  });
}

// The same with the option residuals or reduce: `simulation(x, f, c)` or
// `simulation(x, f, c, worker)` writes `m` residuals or terms to f. `k` may be 0.
//
// It returns nothing, or false for a failed point.
template <class Simulation>
Report design(Simulation &&simulation, Values start, size_t m, size_t k, const Options &options,
              const Observer &observer = {}) {
  using Callbacks = detail::Callbacks<Simulation>;
  Callbacks callbacks(simulation, observer);
  return callbacks.run([&](zosah_observer observe, zosah_report **raw) {
    return zosah_design_observed(Callbacks::limited_vector, observe, &callbacks, start.size(),
                                 start.data(), m, k, options.get(), raw);
  });
}

// Runs each point in every case of `options`. `simulation(which, x, f, c)` or
// `simulation(which, x, f, c, worker)` gets the index of a case and its variables. It writes that
// case's value, residuals or terms to f, and `k` limited numbers to c.
//
// It returns nothing, or false for a failed point.
template <class Simulation>
Report cases(Simulation &&simulation, Values start, size_t k, const Options &options,
             const Observer &observer = {}) {
  using Callbacks = detail::Callbacks<Simulation>;
  Callbacks callbacks(simulation, observer);
  return callbacks.run([&](zosah_observer observe, zosah_report **raw) {
    return zosah_cases(Callbacks::one_case, observe, &callbacks, start.size(), start.data(), k,
                       options.get(), raw);
  });
}

// A point to evaluate.
struct Task {
  uint64_t id;
  std::vector<double> x;
};

// A simulation of the case with the index `which`. `x` has only the variables of that case.
struct CaseTask {
  uint64_t id;
  size_t which;
  std::vector<double> x;
};

// A run that its caller drives. Any threads may use one solver at once.
class Solver {
 public:
  explicit Solver(Values start, const Options &options = {}) {
    zosah_solver *raw = nullptr;
    detail::check(zosah_solver_new(start.size(), start.data(), options.get(), &raw));
    handle_.reset(raw);
  }

  // The next points: none while the solver waits to be told, and nullopt once the run has ended.
  std::optional<std::vector<Task>> ask(size_t most = 0) { return ask_for<Task>(most); }

  // The same for a solver with cases.
  std::optional<std::vector<CaseTask>> ask_cases(size_t most = 0) { return ask_for<CaseTask>(most); }

  void tell(uint64_t id, double f) { detail::check(zosah_tell(handle_.get(), id, f)); }

  // For a solver with the option residuals.
  void tell_residuals(uint64_t id, Values residuals) {
    detail::check(zosah_tell_residuals(handle_.get(), id, residuals.size(), residuals.data()));
  }

  // For a solver with limits: the value, and the limited numbers.
  void tell_design(uint64_t id, double f, Values c) { tell_design(id, std::span(&f, 1), c); }

  // The same with the residuals of a fit, or the terms to reduce.
  void tell_design(uint64_t id, Values f, Values c = {}) {
    detail::check(zosah_tell_design(handle_.get(), id, f.size(), f.data(), c.size(), c.data()));
  }

  void tell_failure(uint64_t id, const std::string &reason) {
    detail::check(zosah_tell_failure(handle_.get(), id, reason.c_str()));
  }

  // The report so far.
  Report report() const {
    return Report::from([&](zosah_report **raw) { return zosah_solver_report(handle_.get(), raw); });
  }

  // Ends the run if it goes on, and closes its journal and trace.
  Report finish() {
    return Report::from([&](zosah_report **raw) { return zosah_finish(handle_.get(), raw); });
  }

 private:
  template <class T>
  std::optional<std::vector<T>> ask_for(size_t most) {
    zosah_batch *raw = nullptr;
    if (detail::check(zosah_ask(handle_.get(), most, &raw)) == ZOSAH_FINISHED) return std::nullopt;
    const detail::Owner<zosah_batch> batch(raw);
    std::vector<T> tasks;
    for (size_t i = 0; i < batch->count; ++i) {
      const double *x = batch->x + i * batch->n;
      T &task = tasks.emplace_back();
      task.id = batch->ids[i];
      task.x.assign(x, x + batch->sizes[i]);
      if constexpr (std::same_as<T, CaseTask>) task.which = batch->cases ? batch->cases[i] : 0;
    }
    return tasks;
  }

  detail::Owner<zosah_solver> handle_;
};

}  // namespace zosah

#endif
