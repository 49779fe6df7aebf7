// What is fixed to the frame and not to the scene. Once the frames are aligned, it would show once for each.
#pragma once

#include "core/control.h"
#include "merge/stack.h"

namespace correlate::merge {

// Paints over hot pixels and specks of dust, from their surroundings.
void remove_specks(Stack& stack, const Control& control);

// In screenshots of a page that scrolls, makes the bars beside it continue those of the first.
void continue_sidebars(Stack& stack, const Control& control);

// Calls `paint` with a copy of any pixels that are read from the frame, and `margin` more around them.
void repaint(Frame& frame, int margin, const std::function<bool(const Rect&)>& concerns,
             const std::function<void(const Excerpt&, std::byte* pixels)>& paint);

}  // namespace correlate::merge
