#pragma once

#include <optional>

#include "correlate/comparison.h"
#include "host/engine_task.h"
#include "host/pixel_transfer.h"

namespace correlate::gimp {

// These two refuse what is past the limits, before anything is read.
void check_size(Size size);
void check_memory(std::size_t bytes);
// The selection's bounds on the canvas, if there is one. Refuses one that misses the drawable.
std::optional<Rect> selection_on(const host::Drawable& drawable);

// Which drawables a call means, and what its selection is for. Nothing has been read yet.
struct Roles {
  // Refuses a call whose drawables make no sense.
  explicit Roles(const Call& call);

  host::Drawable scene;                   // with the ID `none` for the picture as it is seen
  std::optional<host::Drawable> pattern;  // without one, the pattern is the scene or its selected part
  std::optional<Rect> selection;          // on the canvas; it meets the scene

  // Refuses layers, or a map, past the limits.
  void check_limits(Measure measure, Size map = {}) const;
  [[nodiscard]] Size pattern_size() const;
  [[nodiscard]] std::size_t bytes_to_read() const;
  // Where the pattern's centre must be, if the selection limits that, in a scene at `origin`.
  [[nodiscard]] std::optional<Rect> searched_area(Point origin) const;
};

const char* selection_limits_message();

// The call's arguments as a dialog should offer them, for the layers and the selection that there are now.
Values likely_arguments(const Procedure& procedure, Call call);

// How two layers are compared.
struct Terms {
  Measure measure;
  Channels channels;
  double min_overlap;
  bool isolate = false;
};

struct Inputs {
  Layer scene, pattern;
  Point origin;  // of the scene, on the canvas

  [[nodiscard]] Comparison compare(const Terms& terms, const Control& control) const;
};

Inputs read_inputs(const Roles& roles, const RowsMoved& moved, Allocator allocator = allocate_pages);
// Within `span` of the progress bar. It gives up as soon as the engine has failed to start.
std::pair<Inputs, Comparison> read_and_compare(const Roles& roles, const Terms& terms, EngineTask& engine,
                                               Progress& progress, Span span);

}  // namespace correlate::gimp
