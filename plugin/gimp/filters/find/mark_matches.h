#pragma once

#include <span>

#include "find/shape.h"

// Each of these is one undo step. The poses lay the shape on the canvas.
namespace correlate::gimp {

void select_matches(int image, const find::Shape& shape, std::span<const Transform> poses);
void outline_matches(int image, const find::Shape& shape, std::span<const Transform> poses);
// A layer on top with an outline and a number for each.
void number_matches(int image, const find::Shape& shape, std::span<const Transform> poses);

}  // namespace correlate::gimp
