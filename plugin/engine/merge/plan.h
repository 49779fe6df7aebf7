#pragma once

#include <array>
#include <optional>
#include <vector>

#include "core/control.h"
#include "merge/gains.h"
#include "merge/guide.h"
#include "merge/stack.h"
#include "merge_records.h"

namespace correlate::merge {

// How often a tile is halved. What is coarser than that is blended beforehand, for the whole canvas.
constexpr int top_level = 4;

// What a method has learnt about a frame from all of the canvas, so that no tile need look beyond its margin.
struct Guidance {
  std::array<Gain, 3> gain{};
  Guide guide{};
  std::vector<float> tones{};  // as blend.cl has them, or none
  // At the top level: what to add to each colour, and what to multiply the weight by.
  std::optional<Raster> offsets{}, preference{};
};

struct Plan {
  std::vector<Guidance> frames;
  std::optional<int> rank{};  // for the methods that choose a value, and do not blend
  records::Weighing weighing{};
  bool in_light = false;

  [[nodiscard]] int levels() const { return weighing.in_bands != 0 ? top_level : 0; }
};

// For the methods, which look at one frame after another.
struct Pacing {
  const Control& control;
  Span span;

  void at(double done) const {
    control.check();
    control.tell(Phase::correlating, span.at(done));
  }
};

Plan plan_focus(const Stack& stack, const Pacing& pacing);
Plan plan_exposure(const Stack& stack, bool without_ghosts, const Pacing& pacing);
Plan plan_mean(const Stack& stack, bool without_ghosts, const Pacing& pacing);
Plan plan_seams(const Stack& stack, const Pacing& pacing);

}  // namespace correlate::merge
