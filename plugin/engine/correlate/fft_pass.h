#pragma once

#include <span>

#include "correlate/job.h"

namespace correlate {

Tiling plan_fft(FftCache& fft, const Comparison& comparison, const Rect& pattern_used,
                std::span<const Rect> regions, Precision precision, bool one_batch = false);

// Scores `regions` by overlap-save FFT correlation.
std::vector<ScoredTile> score_by_fft(const Job& job, std::span<const Rect> regions, const Tiling& tiling,
                                     Precision precision, Span span);
// Only adds the steps that score the job's whole map in floats, so nothing is known of their errors.
void schedule_by_fft(const Job& job, const Tiling& tiling, device::Schedule& schedule);

}  // namespace correlate
