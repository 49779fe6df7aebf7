#pragma once

#include <complex>
#include <vector>

namespace correlate {

// The complex transform lengths there are, ascending. All are multiples of 8.
const std::vector<int>& fft_lengths();

// The radices of a length's stages, first to last; the last is always 8.
std::vector<int> fft_radices(int length);

// The twiddles of every stage in turn, padded to `length`, then the twist of a real row of twice the length.
std::vector<std::complex<double>> fft_twiddles(int length);

// The stages cut into the fewest and most even runs whose radices multiply to at most `longest`.
std::vector<std::vector<int>> fft_runs(int length, int longest);

}  // namespace correlate
