#pragma once

#include <complex>
#include <vector>

namespace correlate {

// The complex transform lengths there are, ascending. All are multiples of 8.
const std::vector<int>& fft_lengths();

// The radices of a length's stages, first to last; the last is always 8. With `lanes`, they are for the
// CPU's kernels, which have larger ones.
std::vector<int> fft_radices(int length, bool lanes);

// The twiddle factors of every stage in turn, padded to `length`, and then the factors that twist a real row
// of twice the length for the negacyclic transform. A CPU has those of one butterfly side by side, and a GPU
// those of the same input of neighbouring butterflies. For a GPU, the first stage's follow once more, as
// twisted_twiddles in fft_local_ends.cl describes them.
std::vector<std::complex<double>> fft_twiddles(int length, bool lanes);

// A GPU's stages cut into the fewest and most even runs whose radices multiply to at most `longest`.
std::vector<std::vector<int>> fft_runs(int length, int longest);

}  // namespace correlate
