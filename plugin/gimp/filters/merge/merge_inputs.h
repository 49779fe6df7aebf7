#pragma once

#include "filters/align/align_inputs.h"
#include "jobs/merge.h"

namespace correlate::gimp {

// What a call of Merge means. Nothing has been read yet.
struct MergeInputs : MergeSettings, AlignInputs {
  // Refuses a call that makes no sense.
  MergeInputs(const Procedure& procedure, const Call& call);

  PixelFormat pixels;
};

}  // namespace correlate::gimp
