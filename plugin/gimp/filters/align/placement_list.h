#pragma once

#include <span>

#include "filters/align/align_inputs.h"
#include "filters/preview/previewer.h"

namespace correlate::gimp {

// Gives a preview its rows and its caption, and returns whether that warns of anything. `why_skipped` is null
// for a layer that is not; `chosen` is the row that the user looks at.
bool list_placements(const AlignInputs& inputs, std::span<const std::optional<align::Placement>> placements,
                     const std::function<const char*(int)>& why_skipped, int chosen, bool misfit_shows,
                     Preview& preview);

}  // namespace correlate::gimp
