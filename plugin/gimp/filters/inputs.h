#pragma once

#include <optional>

#include "host/pixel_transfer.h"
#include "jobs/search.h"

namespace correlate::gimp {

// Refuses one that is not in the call's image.
host::Drawable chosen_drawable(const Call& call, int id);

// The selection's bounds on the canvas, if there is one. Refuses one that misses the drawable.
std::optional<Rect> selection_on(const host::Drawable& drawable);

// Which drawables a call means, and what its selection is for. Nothing has been read yet.
struct Roles {
  // Refuses a call whose drawables make no sense.
  explicit Roles(const Call& call);

  host::Drawable scene;                   // with the ID `none` for the picture as it is seen
  std::optional<host::Drawable> pattern;  // without one, the pattern is the scene or its selected part
  std::optional<Rect> selection;          // on the canvas; it meets the scene

  // It refers to this object.
  [[nodiscard]] SearchSource source() const;
  [[nodiscard]] Size pattern_size() const;
  [[nodiscard]] std::size_t bytes_to_read() const;
  // Where the pattern's centre must be, if the selection limits that, in a scene at `origin`.
  [[nodiscard]] std::optional<Rect> searched_area(Point origin) const;
};

const char* selection_limits_message();

// The call's arguments as a dialog should offer them, for the layers and the selection that there are now.
Values likely_arguments(const Procedure& procedure, Call call);

Inputs read_inputs(const Roles& roles, const RowsMoved& moved, Allocator allocator = allocate_pages);

}  // namespace correlate::gimp
