#pragma once

#include <string>

#include "align/align.h"

namespace correlate::jobs {

// In pixels. With more, the layers show double.
constexpr double visible_misfit = 2;

// Why a layer was not aligned and what would help, as the end of a sentence.
const char* describe(align::Failure failure, const align::Options& options);
// What was done to a layer.
const char* describe(align::Motion motion);
// With the motion that would help, if there is one.
std::string misfit_message(const std::string& layer, double misfit, const align::Options& options);

// For pieces that one plane does not suit.
const char* needs_stitching_message();

}  // namespace correlate::jobs
