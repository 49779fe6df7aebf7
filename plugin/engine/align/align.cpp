#include "align/align.h"

#include "align/mosaic.h"
#include "align/stack.h"

namespace correlate::align {

std::vector<Placement> align_layers(Correlator& correlator, const Layers& layers, const Options& options,
                                    const Control& control) {
  Job job(correlator, layers, options, control);
  if (job.frames.blank(layers.reference)) throw Error(Fault::blank_reference);
  return options.arrangement == Arrangement::stack ? align_stack(job) : align_mosaic(job);
}

}  // namespace correlate::align
