#pragma once

#include "filters/inputs.h"

namespace correlate::gimp {

// The most pixels that a first preview works on.
constexpr std::size_t quick_pixels = 1'000'000;

// The scene and the pattern, read again only when they, their places or the selection change.
class InputCache {
 public:
  const Inputs& read(const Roles& roles, const RowsMoved& moved) {
    const host::Drawable pattern = roles.pattern.value_or(host::Drawable{});
    const Key wanted{roles.scene.id, pattern.id, roles.scene.bounds, pattern.bounds, roles.selection};
    if (wanted != held_) {
      roles.source().check_limits(Measure::normalized);
      inputs_ = read_inputs(roles, moved);
    }
    held_ = wanted;
    return inputs_;
  }

 private:
  using Key = std::tuple<int, int, Rect, Rect, std::optional<Rect>>;
  std::optional<Key> held_;
  Inputs inputs_;
};

// Shows a comparison at a reduced size first, and then at its own if that is affordable.
void in_stages(const Comparison& full, const std::function<void(const Comparison&, int level)>& stage);

}  // namespace correlate::gimp
