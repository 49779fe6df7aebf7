#pragma once

#include "correlate/fft_cache.h"
#include "correlate/recipe.h"

namespace correlate {

// Schedules the FFT kernels of one tiling, in the shape that the device has.
class Transforms {
 public:
  Transforms(device::Context& context, FftCache& fft, Precision precision, const Tiling& tiling,
             const Control& control, device::Schedule& schedule);

  // What Slot::scratch must hold.
  [[nodiscard]] std::size_t scratch_bytes() const;

  // Transforms the first `spectra` planes of `count` windows from `source` into `target`.
  void forward(Slot source, const records::Planes& planes, int spectra, int first_window, int count,
               Slot target);
  // Fills Slot::pattern_spectra for `correlate`.
  void prepare_pattern(const Recipe& recipe, Slot source, const records::Planes& planes, int window);
  // How many rows of the pattern `prepare_pattern` transforms while it leaves the columns to `correlate`; 0
  // if it makes whole spectra.
  [[nodiscard]] int deferred_rows(const Recipe& recipe) const;
  // Makes the recipe's products for `count` tiles from Slot::planes, in Slot::products, or adds to them.
  void correlate(const Recipe& recipe, const records::Planes& planes, int first_window,
                 const records::Planes& products, int first_tile, int count, bool accumulate);
  // The same for several products, from the spectra that the last call left in Slot::scene_spectra.
  // Only the first `wanted` are made.
  void correlate_again(const Recipe& recipe, const records::Planes& products, int wanted, int first_tile,
                       int count, bool accumulate = false);

 private:
  enum class Way { forward, inverse };
  // An axis too long for a GPU's local memory takes several runs of stages.
  enum class Runs { all, outer, innermost };
  struct Sweep {
    Way way;
    bool columns;
    int planes, breadth;  // `breadth` rows or columns in each of `planes` planes
    Runs runs = Runs::all;
  };

  [[nodiscard]] bool fuses_columns(const Recipe& recipe) const;
  void forward_rows(Slot source, const records::Planes& planes, int spectra, int first_window, int count,
                    Slot target);
  void forward_columns(Runs runs, const records::Planes& planes, int spectra, int first_window, int count,
                       Slot target);
  void inverse_columns(Runs runs, const Recipe& recipe, int slot, Slot target, int slots,
                       const records::Planes& products, int count);
  void inverse_rows(Slot source, int slots, const records::Planes& products, int wanted, int first_tile,
                    int count, bool accumulate);
  void sweep(auto signature, const Sweep& sweep, const auto&... arguments);
  [[nodiscard]] records::Spectra spectra(int slots) const;

  device::Context& context_;
  FftCache& fft_;
  const Control& control_;
  Precision precision_;
  TilingLimits limits_;
  Tiling tiling_;
  device::Schedule& schedule_;
};

// Room for a work-group's reduction.
constexpr int reducing_group = 256;
constexpr device::LocalMemory peak_room{reducing_group * sizeof(float)};
inline device::LocalMemory summary_room(const device::Grid& grid) {
  return {grid.group_size * sizeof(records::Summary)};
}

}  // namespace correlate
