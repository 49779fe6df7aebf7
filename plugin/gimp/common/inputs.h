#pragma once

#include <optional>

#include "common/host.h"
#include "common/parameters.h"
#include "common/pixel_transfer.h"

namespace correlate::gimp {

// Which drawables a call means, and what its selection is for. Nothing has been read yet.
struct Roles {
  // Refuses a call whose drawables make no sense.
  explicit Roles(const Call& call);

  host::Drawable scene;
  std::optional<host::Drawable> pattern;  // without one, the pattern is the scene or its selected part
  std::optional<Rect> selection;          // on the canvas; it meets the scene

  [[nodiscard]] Size pattern_size() const;
  [[nodiscard]] std::size_t bytes_to_read() const;
};

struct Inputs {
  Layer scene, pattern;
  Point origin;  // of the scene, on the canvas
};

Inputs read_inputs(const Roles& roles, const RowsMoved& moved);

}  // namespace correlate::gimp
