#pragma once

#include "jobs/align.h"
#include "jobs/whole_area.h"
#include "merge/arrange.h"
#include "merge/merge.h"

namespace correlate::jobs {

struct MergeSettings {
  // Of Merge or Stitch. Refuses values that are not allowed.
  MergeSettings(const Procedure& procedure, const Values& values);

  merge::Wish wish;
  bool stitches, without_ghosts = true, with_masks, crops;
  double brightness = 0;
  stitch::Outlook outlook;
  AlignSettings alignment;  // for its device
};

// Where a host has the frames. All have one format.
struct MergeSource {
  align::Layers layers;
  PixelFormat pixels;
  // Gives at least `area` of a layer, in its own coordinates. For any thread.
  std::function<merge::Excerpt(int index, const Rect& area)> read;
  Encoding light_encoding{};                                      // in which the host wants floats of light
  std::function<std::optional<double>(int index)> exposure_of{};  // as merge::Frame has it
};

// The layers that take part, where they belong.
struct Layout : Placed {
  Layout() = default;
  // For any thread. Fails if the result would be too large.
  Layout(const MergeSettings& settings, const MergeSource& source, const merge::Arrangement& arrangement);

  // Then no mask could stand for the choice, but a layer's mode does.
  [[nodiscard]] bool chooses_by_channel() const {
    return recipe.method == merge::Method::lighten || recipe.method == merge::Method::darken;
  }
  [[nodiscard]] PixelFormat result_format() const { return merge::Plan(stack, recipe).result_format(); }

  // Of a full turn, the crop keeps all the width if it can.
  [[nodiscard]] Rect crop_of(const WholeArea& whole) const;

  merge::Recipe recipe;
  std::string name;          // of the result
  std::vector<int> members;  // the layer of each frame
  Rect area;                 // of the result, on the canvas
  Rect common;  // of the stack's canvas, what a crop may keep: where all frames lie, unless they are pieces
  merge::Stack stack;
  std::optional<Rect> crop{};  // of the stack's canvas, if one is asked for and the frames have been merged
  std::optional<stitch::Projected> projected{};  // if the layers are the frames of a turning camera

 private:
  void project(const stitch::Panorama& panorama, const stitch::Outlook& outlook);
  void roll_plane(double degrees);
};

// Aligns the layers and, if two or more take part, merges them. `sinks` is asked on another thread, and again
// if the work must start over on another device.
Layout merge_layers(const MergeSettings& settings, const MergeSource& source,
                    const std::function<merge::Sinks(const Layout&)>& sinks, EngineTask& engine,
                    Progress& progress, Span span);

}  // namespace correlate::jobs
