#pragma once

#include "correlate/engine.h"
#include "support/trial.h"

namespace testing {

// A search with a right answer, which can be run on any engine.
struct Search {
  explicit Search(int side = 40, Measure wanted = Measure::normalized)
      : scene(noise(side, side, 1)), pattern(scene.crop({7, 9, 12, 12})), measure(wanted) {}

  // It checks what it has computed.
  [[nodiscard]] correlate::Task task() const {
    return [this](correlate::Correlator& correlator, const correlate::Control& control) {
      const correlate::Comparison comparison(scene.prepared(), pattern.prepared(), measure,
                                             Channels::luminance, 0.5);
      const Rect all = map_placements(Extent::valid, {scene.width, scene.height}, {12, 12});
      Outcome outcome{correlate::ScoreMap(all, correlator.context().device().allocator), {}, {}};
      correlator.fill(comparison, Method::automatic, all, outcome.map, control);
      outcome.best = best_match(comparison, outcome.map);
      check_accuracy(scene, pattern, {measure}, outcome, 1e5);
      if (measure != Measure::phase) check_exact_match(outcome, 7, 9);
    };
  }
  void run_on(correlate::Engine& engine) const { engine.run(Method::automatic, {}, task()); }

  Picture scene, pattern;
  Measure measure;
};

}  // namespace testing
