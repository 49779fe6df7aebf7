#pragma once

#include "filters/align/align_inputs.h"
#include "merge/merge.h"

namespace correlate::gimp {

// The layers that take part, where they belong.
struct Layout {
  std::vector<const char*> why_skipped;  // for each layer; null if it takes part
  std::vector<int> members;              // the layer of each frame
  Rect area;                             // of the result, on the canvas
  merge::Stack stack;
};

// What a call of Merge means. Nothing has been read yet.
struct MergeInputs : AlignInputs {
  // Refuses a call that makes no sense.
  MergeInputs(const Procedure& procedure, const Call& call);

  // Gives at least `area` of a layer, in its own coordinates.
  using Reader = std::function<merge::Excerpt(int index, const Rect& area)>;
  // For any thread. Fails if the result would be too large.
  [[nodiscard]] Layout lay_out(const std::vector<align::Placement>& placements, const Reader& reader) const;

  merge::Method method;
  bool aligns, without_ghosts, with_masks;
  Encoding encoding;
};

}  // namespace correlate::gimp
