#include "align/align.h"

#include "align/mosaic.h"
#include "align/sequence.h"
#include "align/stack.h"

namespace correlate::align {

std::vector<Placement> align_layers(Correlator& correlator, const Layers& layers, const Options& options,
                                    const Control& control, const OnPlaced& on_placed) {
  Alignment alignment(correlator, layers, options, control);
  alignment.on_placed = on_placed;
  if (!(options.chooses_reference && options.arrangement == Arrangement::mosaic) &&
      alignment.frames.blank(layers.reference))
    throw Error(Fault::blank_reference);
  return alignment.completed(std::array{align_stack, align_mosaic, align_sequence}.at(
      static_cast<int>(options.arrangement))(alignment));
}

}  // namespace correlate::align
