#pragma once

#include "filters/merge/merge_inputs.h"
#include "host/spooled_picture.h"

namespace correlate::gimp {

// The new pixels of a merge, made before the image is touched.
class MergedLayers {
 public:
  explicit MergedLayers(const MergeInputs& inputs);

  // For a worker. Forgets what earlier ones were given.
  merge::Sinks sinks(const Layout& layout);

  // Puts the new layer, or the group of copies, on top as one undo step, and returns it. `for_viewing` also
  // selects it, and hides the sources that would stick out from under it.
  int install(const std::optional<Rect>& crop, bool for_viewing, const RowsMoved& moved);

 private:
  struct Copy {
    SpooledPicture pixels, mask;
  };

  // `bounds` counts from the result's corner.
  [[nodiscard]] int layer_from(const SpooledPicture& picture, const Rect& bounds, const std::string& name,
                               const RowsMoved& moved) const;
  [[nodiscard]] int masked_copy(int frame, const RowsMoved& moved) const;

  int install_in_new_image(const Rect& canvas, bool for_viewing, const RowsMoved& moved);
  [[nodiscard]] bool covers(const Rect& part) const;

  const MergeInputs& inputs_;
  Layout layout_;
  int image_;
  Spool spool_;
  SpooledPicture result_;
  std::vector<Copy> copies_;
};

}  // namespace correlate::gimp
