#include "support/trial.h"

#include <cfloat>
#include <cmath>
#include <cstring>
#include <span>

#include "device/builtin/builtin.h"
#include "device/choice.h"
#include "device/isolated/drivers.h"
#include "device/opencl/devices.h"
#include "support/harness.h"
#include "support/reference.h"

namespace testing {
namespace {

struct Promise {
  const char* row;
  double error, allowed;
};

Promise normalized_promise(const Reference::Truth& truth, double value) {
  const double error = std::abs(value - truth.score);
  if (truth.opaque_inside && truth.sigma >= 0.001) return {"normalized, opaque", error, 1e-4};
  if (truth.overlap >= 0.25 && truth.sigma >= 0.02) return {"normalized, sigma 2 %", error, 1e-3};
  if (truth.overlap >= 0.25 && truth.sigma >= 0.004) return {"normalized, sigma 0.4 %", error, 2e-2};
  const double beyond = std::max(value - std::max(truth.score, 0.0), std::min(truth.score, 0.0) - value);
  return {"normalized, elsewhere", beyond, 0.05};
}

Promise promise_for(const Options& options, const Reference& reference, const Reference::Truth& truth,
                    double value, double magnitude) {
  const bool direct = options.method == Method::direct;
  const double error = std::abs(value - std::clamp<double>(truth.score, -FLT_MAX, FLT_MAX));
  if (options.measure == Measure::raw) {
    if (direct && reference.lowest_value() >= 0)
      return {"direct, raw", error / std::max<double>(truth.score, FLT_MIN), 1e-6};
    return {"raw", error / std::max<double>(magnitude, FLT_MIN), 1e-5};
  }
  // A float cannot hold a `difference` far below zero to six decimals.
  if (direct) return {"direct", error / std::max(1.0, std::abs(truth.score)), 1e-6};
  if (options.measure == Measure::normalized) return normalized_promise(truth, value);
  const bool promised =
      truth.overlap >= 0.25 && reference.lowest_value() >= 0 && reference.highest_value() <= 1;
  return {"difference", promised ? error : 0, 2e-3};
}

void keep_promise(const Promise& promise, int x, int y, double value, double truth) {
  CHECK(promise.error <= promise.allowed, promise.row, ": ", value, " for ", truth, " at ", x, ", ", y);
  worst_errors()[promise.row] = std::max(worst_errors()[promise.row], promise.error);
}

}  // namespace

correlate::device::Device test_device() {
  using namespace correlate;
  const std::string wanted = setting("CORRELATE_TEST_DEVICE", builtin::name),
                    shape = setting("CORRELATE_TEST_SHAPE", "own");
  if (wanted == builtin::name) {
    const std::vector<device::Device> all = builtin::devices();
    const auto shaped = std::ranges::find(all, shape, &device::Device::driver);
    return shaped != all.end() ? *shaped : all.front();
  }
  const isolated::Setup setup{setting("CORRELATE_TEST_HOST", ""),
                              device::Cache({}),
                              {},
                              setting("CORRELATE_TEST_LOBBY", ""),
                              std::chrono::seconds(5)};
  auto device = device::choose_devices(
                    setup.host.empty() ? opencl::list_devices()
                                       : isolated::list_devices(setup, isolated::Quarantine::retry).devices,
                    wanted)
                    .front();
  CHECK(device.kind != device::Kind::built_in);
  if (shape != "own") device.lanes = device.zero_copy = false;
  if (shape != "own") device.pins_pages = shape == "gpu";
  if (shape == "floats") device.doubles = false;
  return device;
}

std::string test_cache_folder() {
  return setting("CORRELATE_TEST_CACHE", "");
}

correlate::Correlator& shared_correlator() {
  // Never destroyed: a runtime may be gone before the program's statics are.
  static auto* const correlator =
      new correlate::Correlator(test_device(), correlate::device::Cache(test_cache_folder()));
  return *correlator;
}

Outcome run(const Picture& scene, const Picture& pattern, const Options& options) {
  correlate::Correlator& correlator = shared_correlator();
  correlate::device::Context& context = correlator.context();
  static const std::pair usual_memory{context.budget.buffers, context.budget.most_buffers};
  std::tie(context.budget.buffers, context.budget.most_buffers) =
      options.memory > 0 ? std::pair(options.memory, options.memory) : usual_memory;
  correlator.force_transform(options.transform);

  const correlate::Comparison comparison(scene.prepared(), pattern.prepared(), options.measure,
                                         options.channels, options.min_overlap);
  const Rect placements =
      map_placements(options.extent, {scene.width, scene.height}, {pattern.width, pattern.height});
  Outcome outcome{correlate::ScoreMap(placements, context.device().allocator), {}, {}};
  std::fill_n(outcome.map.data(), placements.area(), NAN);
  outcome.account =
      correlator.fill(comparison, options.method, intersection(placements, options.only.value_or(placements)),
                      outcome.map, {});
  outcome.best = best_match(comparison, outcome.map);
  return outcome;
}

void check_accuracy(const Picture& scene, const Picture& pattern, const Options& options,
                    const Outcome& outcome, double most_pairs) {
  const Reference reference(scene, pattern, options.measure, options.channels, options.min_overlap);
  const Rect all = outcome.map.placements();
  double magnitude = 0;
  for (const float value : std::span(outcome.map.data(), all.area())) {
    CHECK(std::isfinite(value));
    CHECK(options.measure == Measure::raw || value <= 1, value);
    CHECK(options.measure == Measure::raw || options.measure == Measure::difference || value >= -1, value);
    magnitude = std::max<double>(magnitude, std::abs(value));
  }

  const double pairs = meeting_pairs({pattern.width, pattern.height}, {scene.width, scene.height}, all);
  const int stride = static_cast<int>(pairs / most_pairs);
  Random random(1);
  for (std::size_t i = 0; i < all.area(); i += between(random, 1, 1 + 2 * stride)) {
    const int x = all.x + static_cast<int>(i % all.width), y = all.y + static_cast<int>(i / all.width);
    const float value = outcome.map.at(x, y);
    const auto truth =
        options.only.value_or(all).contains({x, y, 1, 1}) ? reference.at(x, y) : Reference::Truth{};
    CHECK(correlate::is_scored(value) == truth.scored, "at ", x, ", ", y, " with overlap ", truth.overlap);
    if (!truth.scored) continue;
    CHECK(outcome.best && value <= outcome.map.highest());
    if (options.measure != Measure::phase)
      keep_promise(promise_for(options, reference, truth, value, magnitude), x, y, value, truth.score);
  }

  if (!outcome.best) return;
  const correlate::Match& best = *outcome.best;
  const auto truth = reference.at(best.placement.x, best.placement.y);
  CHECK(truth.scored);
  CHECK(std::abs(best.x - best.placement.x) <= 0.5 && std::abs(best.y - best.placement.y) <= 0.5);
  if (options.measure == Measure::phase) return;
  const double error = std::abs(best.score - truth.score) / std::max(1.0, std::abs(truth.score));
  keep_promise({"returned score", error, 1e-6}, best.placement.x, best.placement.y, best.score, truth.score);
}

Outcome run_checked(const Picture& scene, const Picture& pattern, const Options& options) {
  Outcome outcome = run(scene, pattern, options);
  check_accuracy(scene, pattern, options, outcome);
  return outcome;
}

void check_exact_match(const Outcome& outcome, int x, int y) {
  const correlate::Match best = outcome.best.value_or(correlate::Match{});
  CHECK(best.x == x && best.y == y && best.score == 1, "found ", best.score, " at ", best.x, ", ", best.y);
}

bool same_bytes(const correlate::ScoreMap& a, const correlate::ScoreMap& b) {
  return a.placements() == b.placements() &&
         std::memcmp(a.data(), b.data(), a.placements().area() * sizeof(float)) == 0;
}

std::map<std::string, double>& worst_errors() {
  static std::map<std::string, double> errors;
  return errors;
}

}  // namespace testing
