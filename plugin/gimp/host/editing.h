#pragma once

#include <vector>

#include "host/host.h"

namespace correlate::gimp {

// The user can go on editing while a filter works. This fails if that has changed how the drawable's pixels
// are laid out since it was described.
void require_unchanged(const host::Drawable& drawable, bool same);

// While it lasts, GIMP's tools have their default settings, but for the interpolation. It takes 10 ms to
// make.
class DefaultContext {
 public:
  DefaultContext();
  ~DefaultContext();
  DefaultContext(const DefaultContext&) = delete;
  DefaultContext& operator=(const DefaultContext&) = delete;
};

// One undo step. After it, the user's choice of layers is as it was.
class Edit {
 public:
  explicit Edit(int image);
  ~Edit();
  Edit(const Edit&) = delete;
  Edit& operator=(const Edit&) = delete;

 private:
  int image_;
  host::Chosen chosen_;
};

// Lifts what would keep part of a drawable from being changed: the selection, and the colour channels that
// are switched off in the Channels dialog.
class WholeDrawables {
 public:
  explicit WholeDrawables(int image);
  ~WholeDrawables();
  WholeDrawables(const WholeDrawables&) = delete;
  WholeDrawables& operator=(const WholeDrawables&) = delete;

 private:
  int image_, selection_ = host::none;  // a channel that holds it meanwhile
  std::vector<int> inactive_;           // as GimpChannelType
};

// Puts a new layer just above another, or on top for `none` or a channel. That is one undo step.
void insert_above(const host::Drawable& layer, Point offset, int neighbour);

// Makes `area` of the canvas the whole of it. For within an undo step.
void set_canvas(int image, const Rect& area);

// The layer and, if it is a group, all that it holds.
std::vector<int> with_descendants(int layer);
// The item's place in its stack, after that of each group around it; the topmost is 0.
std::vector<int> stacking_path(int image, int item);
// The layer of a mask, or else the drawable itself.
int layer_behind(int drawable);
// The layer of the image's own stack that is or holds `layer`.
int top_level_of(int layer);

}  // namespace correlate::gimp
