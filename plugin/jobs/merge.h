#pragma once

#include "jobs/align.h"
#include "merge/merge.h"

namespace correlate::jobs {

struct MergeSettings {
  // Refuses values that are not allowed.
  MergeSettings(const Procedure& procedure, const Values& values);

  // Then no mask could stand for the choice, but a layer's mode does.
  [[nodiscard]] bool chooses_by_channel() const {
    return method == merge::Method::lighten || method == merge::Method::darken;
  }

  AlignSettings alignment;
  merge::Method method;
  bool aligns, without_ghosts, with_masks;
  std::string name;  // of the result
};

// Where a host has the frames. All have one format.
struct MergeSource {
  align::Layers layers;
  PixelFormat pixels;
  // Gives at least `area` of a layer, in its own coordinates. For any thread.
  std::function<merge::Excerpt(int index, const Rect& area)> read;
};

// The layers that take part, where they belong.
struct Layout : Placed {
  Layout() = default;
  // For any thread. Fails if the result would be too large.
  Layout(const MergeSettings& settings, const MergeSource& source, std::vector<align::Placement> found);

  std::vector<int> members;  // the layer of each frame
  Rect area;                 // of the result, on the canvas
  merge::Stack stack;
};

// Aligns the layers and, if two or more take part, merges them. `sinks` is asked on another thread, and again
// if the work must start over on another device.
Layout merge_layers(const MergeSettings& settings, const MergeSource& source,
                    const std::function<merge::Sinks(const Layout&)>& sinks, EngineTask& engine,
                    Progress& progress, Span span);

}  // namespace correlate::jobs
