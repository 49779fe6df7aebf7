#pragma once

#include "filters/align/align_inputs.h"
#include "jobs/merge.h"

namespace correlate::gimp {

// What a call of Merge or Stitch means. Nothing has been read yet.
struct MergeInputs : MergeSettings, AlignInputs {
  // Refuses a call that makes no sense.
  MergeInputs(const Procedure& procedure, const Call& call);

  // Whether floats of light can go into this image, and not into a new one.
  [[nodiscard]] bool holds_light() const { return pixels.type == SampleType::f32; }
  [[nodiscard]] MergeSource source(align::Layers described, decltype(MergeSource::read) reader) const {
    return {std::move(described), pixels, std::move(reader), holds_light() ? pixels.encoding : Encoding{}};
  }

  PixelFormat pixels;
};

}  // namespace correlate::gimp
