#pragma once

#include <string>

#include "align/align.h"
#include "merge/merge.h"

namespace correlate::jobs {

// As the end of a sentence, with what would help.
const char* why_left_out(align::Failure failure, const align::Options& options);

// What the chosen method needs and does.
const char* purpose_of(merge::Method method);
// Of a result.
std::string name_of(merge::Method method);

// Of the aligned copy of a layer.
std::string name_of_copy(const std::string& layer);

const char* too_few_aligned(bool stitches);
const char* cut_off_message();

}  // namespace correlate::jobs
