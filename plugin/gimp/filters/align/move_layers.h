#pragma once

#include "filters/align/resampled_layers.h"

namespace correlate::gimp {

// Makes the moves and gives the image its new canvas, as one undo step. `moved` is told how many moves have
// been made, in fractions too.
void move_layers(const AlignInputs& inputs, std::span<const Move> moves, ResampledLayers& resampled,
                 const Rect& canvas, const std::function<void(double)>& moved);

}  // namespace correlate::gimp
