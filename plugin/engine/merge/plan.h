#pragma once

#include <optional>
#include <vector>

#include "core/control.h"
#include "image/raster.h"
#include "merge/stack.h"
#include "merge_signatures.h"
#include "tones/model.h"

namespace correlate::merge {

enum class Method { focus, exposure, mean, median, lighten, darken, seams, hdr, clean, automatic };

// What is to be made of a stack.
struct Recipe {
  Method method = Method::focus;
  bool without_ghosts = true;
  double brightness = 0;  // in stops
  // Whether the frames were placed by what they show, so that what stays put on them is no part of the scene.
  bool aligned = false;
  Encoding light_encoding{};  // of the floats that `hdr` gives
};

// How often a tile is halved. What is coarser than that is blended beforehand, for the whole canvas.
constexpr int top_level = 4;

// What a method has learnt about a frame from all of the canvas, so that no tile need look beyond its margin.
// The rasters go on beyond their bounds as at their edge.
struct Guidance {
  // At the plan's level: how much of the frame counts. Without one, all of it does.
  std::optional<Raster> guide{};
  // The frame that stands in where this one does not count. It is the reference, or the one before in the
  // plan's order. Without one, the guide is a weight.
  std::optional<int> partner{};
  // At the plan's level: a factor for the tones of each of three colours, and then one for each where any is
  // clipped. They give the partner this frame's tones, or without a partner, this frame the result's.
  std::optional<Raster> gains{};
  tones::Colour to_reference{1, 1, 1};  // for tones, if it is a frame of a bracket
  float weight = 1;
  // At the top level: what to add to each colour, and what to multiply the weight by.
  std::optional<Raster> offsets{}, preference{};
  // At the plan's level, for users to see: how much of the result is from this frame, beside the others.
  std::optional<Raster> influence{};
};

struct Plan {
  Plan() = default;
  Plan(Stack planned, const Recipe& wanted);

  [[nodiscard]] int levels() const { return detail ? top_level : 0; }
  [[nodiscard]] PixelFormat result_format() const;
  // Of the result, which has alpha.
  [[nodiscard]] std::size_t result_bytes() const {
    return (stack.colours + 1) * sample_size(result_format().type);
  }

  Stack stack;
  Recipe recipe;
  std::vector<Guidance> frames;
  std::vector<int> order;  // in which the frames are blended
  int level = 0;
  // The stored value that is white, which is less than 1 if a file uses only some of its bits.
  float white = 1;
  tones::Response response;
  float light_gamma = tones::tone_gamma;
  std::optional<Raster>
      ghosts{};  // at the plan's level: 1 where any frame shows something else than its partner

  // A method either chooses a value by its rank, or has a kernel for its weights.
  std::optional<int> rank{};
  std::remove_const_t<decltype(kernels::merge_weigh_guided)> weigh = kernels::merge_weigh_guided;
  std::optional<records::Detail> detail{};  // if it blends band by band
  records::Development development{0, 0, 1, 1, 0, 1};
};

// For the methods, which look at one frame after another.
struct Pacing {
  const Control& control;
  Span span;

  void at(double done) const {
    control.check();
    control.tell(Phase::correlating, span.at(done));
  }
  [[nodiscard]] Pacing part(double from, double to) const { return {control, span.part(from, to)}; }
};

// Each completes a plan that has only its stack and recipe.
void plan_focus(Plan& plan, const Pacing& pacing);
void plan_exposure(Plan& plan, const Pacing& pacing);
void plan_hdr(Plan& plan, const Pacing& pacing);
void plan_mean(Plan& plan, const Pacing& pacing);
void plan_seams(Plan& plan, const Pacing& pacing);
void plan_clean(Plan& plan, const Pacing& pacing);

}  // namespace correlate::merge
