#include "correlate/self_test.h"

#include <cmath>
#include <random>

#include "correlate/exact_score.h"

namespace correlate {
namespace {

SharedLayer speckles(Size size, unsigned seed) {
  const std::shared_ptr<std::byte> pixels = allocate_pages(size.area());
  for (std::size_t i = 0; i < size.area(); ++i) {
    seed = seed * 1664525U + 1013904223U;
    pixels.get()[i] = static_cast<std::byte>(seed >> 24U);
  }
  return std::make_shared<PreparedLayer>(Layer{size, 1, {pixels, SampleType::u8}, {}, {}});
}

}  // namespace

void test_device(Correlator& correlator, Method method, const Control& control) {
  const Size scene{40, 20}, pattern{9, 5};
  // New pixels each time, or what an earlier test left in memory could pass for the answer.
  std::random_device seeds;
  const Comparison comparison(speckles(scene, seeds()), speckles(pattern, seeds()), Measure::normalized,
                              Channels::luminance, 0);
  ScoreMap map(map_placements(Extent::same, scene, pattern));
  // The progress bar stays where it is, and goes on naming a compilation that some drivers finish only now.
  const Control quiet{control.stop, [&](Phase phase, double) {
                        if (phase == Phase::compiling) control.tell(phase, 0);
                      }};
  // Noise is easy, so having to compute any of it again is a failure too.
  if (correlator.fill(comparison, method, map.placements(), map, quiet).precise_placements > 0)
    throw Error(Fault::wrong_answer);
  for (int i = 0; i < scene.width; ++i) {
    const Point at{map.placements().x + i, map.placements().y + i * 7 % scene.height};
    if (!(std::abs(map.at(at.x, at.y) - exact_score(comparison, at).score) < 1e-4))
      throw Error(Fault::wrong_answer);
  }
}

}  // namespace correlate
