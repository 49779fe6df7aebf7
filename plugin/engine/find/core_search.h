#pragma once

#include "find/leads.h"
#include "find/rounds.h"

namespace correlate::find {

// Adds at most `most` leads of a round that has a core. A disc has the same weights at every angle, so its
// drawings are weighted sums of far fewer eigen-templates, and only those are correlated. The whole pattern
// is then scored at the best peaks. `gain` brings the scene's values to the model's.
void search_by_core(const RoundSearch& search, std::size_t most, double gain, Leads& leads, Span span);

}  // namespace correlate::find
