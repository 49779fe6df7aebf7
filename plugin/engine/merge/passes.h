#pragma once

#include "merge/merge.h"

namespace correlate::merge {

struct Job {
  device::Context& context;
  const Stack& stack;
  const Plan& plan;
  const Sinks& sinks;
  const Control& control;
  Span span;
};

// The weighted mean of the frames, band by band.
void blend_pass(const Job& job);
// One of their values, chosen by its rank.
void rank_pass(const Job& job);

}  // namespace correlate::merge
