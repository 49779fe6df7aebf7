#pragma once

#include <optional>

#include "align/frame.h"

namespace correlate::align {

// Where two frames of one size differ, if most of them does and their margins are identical: the page
// that scrolls between a screenshot's header, footer and sidebars.
std::optional<Rect> inside_furniture(Frame& a, Frame& b);

}  // namespace correlate::align
