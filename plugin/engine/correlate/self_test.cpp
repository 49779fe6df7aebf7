#include "correlate/self_test.h"

#include <cmath>
#include <cstring>
#include <random>

#include "device/builtin/builtin.h"

namespace correlate {
namespace {

// New pixels each time, or what an earlier test left in memory could pass for the answer.
SharedLayer speckles(Size size, int components = 1, Allocator allocator = allocate_pages) {
  const std::size_t count = size.area() * components;
  const std::shared_ptr<std::byte> pixels = allocator(count);
  unsigned seed = std::random_device{}();
  for (std::size_t i = 0; i < count; ++i) {
    seed = seed * 1664525U + 1013904223U;
    // No pixel is wholly transparent.
    pixels.get()[i] = static_cast<std::byte>(seed >> 24U | 8U);
  }
  return std::make_shared<PreparedLayer>(Layer{size, components, {pixels, SampleType::u8}, {}, {}});
}

// The progress bar stays where it is, and goes on naming a compilation that some drivers finish only now.
Control quietly(const Control& control) {
  return {control.stop, [&](Phase phase, double) {
            if (phase == Phase::compiling) control.tell(phase, 0);
          }};
}

}  // namespace

void SelfTest::rehearse(Method method, const Control& control) {
  const int side = method == Method::direct ? 0 : 48;
  rehearse(Kind{Measure::normalized, 1, false, false, side, side}, control);
}

void SelfTest::rehearse(const Comparison& job, std::optional<Size> transform, const Control& control) {
  const auto [width, height] = transform.value_or(Size{});
  rehearse(Kind{job.formula(), job.picture_channels(), !job.scene->survey().whole().opaque,
                !job.pattern->survey().whole().opaque, width, height},
           control);
}

void SelfTest::rehearse(const Kind& kind, const Control& control) {
  std::string name = "map";
  for (const int number : {static_cast<int>(kind.measure), kind.channels, kind.scene_weighted ? 1 : 0,
                           kind.pattern_weighted ? 1 : 0, kind.width, kind.height})
    name += ' ' + std::to_string(number);
  if (under_way_ || backend().notes().contains(name)) return;
  // A fault anywhere in a transform spoils every result, so a scene of a few rows is enough.
  const Size pattern{9, 7}, scene{std::max(kind.width, 40), 24};
  const Comparison comparison(speckles(scene, kind.channels + (kind.scene_weighted ? 1 : 0)),
                              speckles(pattern, kind.channels + (kind.pattern_weighted ? 1 : 0)),
                              kind.measure, kind.channels > 1 ? Channels::color : Channels::luminance, 0.5);
  const Rect all = map_placements(Extent::same, scene, pattern);
  const Method method = kind.width > 0 ? Method::rough : Method::direct;
  ScoreMap map(all), truth(all);
  {
    const auto restore = [&, usual = tested_.forced_transform()](SelfTest*) {
      tested_.force_transform(usual);
      under_way_ = false;
    };
    const std::unique_ptr<SelfTest, decltype(restore)> restorer(this, restore);
    under_way_ = true;
    tested_.force_transform(kind.width > 0 ? std::optional(Size{kind.width, kind.height}) : std::nullopt);
    tested_.fill(comparison, method, all, map, quietly(control));
  }
  reference().fill(comparison, Method::automatic, all, truth, {control.stop, {}});
  const float tolerance = 3e-3F * std::max(truth.highest(), 1.0F);
  const auto agrees = [&](float one, float other) { return std::abs(one - other) < tolerance; };
  if (map.strips.empty() || !agrees(map.highest(), truth.highest()) ||
      !std::equal(map.data(), map.data() + all.area(), truth.data(), agrees))
    throw Error(Fault::wrong_answer);
  backend().note(name, 1);
}

void SelfTest::rehearse_work(const std::string& kind, const device::Rehearsal& rehearsal,
                             const Control& control) {
  if (backend().notes().contains(kind)) return;
  std::vector<Layer> layers;
  const auto samples_from = [&](Correlator& correlator) {
    std::size_t used = 0;
    const device::Noise noise = [&](Size size, int components) {
      if (used == layers.size()) layers.push_back(speckles(size, components)->layer());
      return layers[used++];
    };
    return rehearsal(correlator.context(), noise, quietly(control));
  };
  if (!std::ranges::equal(samples_from(tested_), samples_from(reference()),
                          [](int one, int other) { return std::abs(one - other) <= 2; }))
    throw Error(Fault::wrong_answer);
  backend().note(kind, 1);
}

Correlator& SelfTest::reference() {
  return reference_ ? *reference_ : reference_.emplace(builtin::devices().front(), device::Cache({}));
}

double seconds_for_probe(Correlator& correlator, Method method, const Control& control) {
  const int side = method == Method::direct ? 256 : 2048;
  const Allocator allocator = correlator.context().device().allocator;
  const Comparison comparison(speckles({side, side}, 1, allocator), speckles({32, 32}), Measure::normalized,
                              Channels::luminance, 1);
  ScoreMap map(map_placements(Extent::valid, {side, side}, {32, 32}), allocator);
  std::chrono::steady_clock::time_point start;
  // The first run allocates.
  for (int run = 0; run < 2; ++run) {
    correlator.release_layers();
    start = std::chrono::steady_clock::now();
    correlator.fill(comparison, method, map.placements(), map, quietly(control));
  }
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace correlate
