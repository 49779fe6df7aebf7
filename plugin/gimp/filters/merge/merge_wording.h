#pragma once

#include <string>

#include "filters/merge/merge_inputs.h"

namespace correlate::gimp {

// As the end of a sentence, with what would help.
const char* why_left_out(align::Failure failure, const align::Options& options);

// What the chosen method needs and does.
std::string purpose_of(const MergeInputs& inputs);

const char* too_few_aligned();

}  // namespace correlate::gimp
