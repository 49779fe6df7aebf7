#pragma once

#include <span>

#include "correlate/map_sink.h"

namespace correlate {

// How a map was computed, for benchmarks and tests.
struct Account {
  Tiling tiling;
  std::size_t precise_placements = 0;  // computed again by FFT in wide precision
  std::size_t direct_placements = 0;   // computed by plain sums
};

// Computes correlation maps on one device.
class Correlator {
 public:
  Correlator(device::Device device, const device::Cache& cache, const Control& control = {});

  device::Context& context() { return context_; }
  // Overrides the planner's choice of tile size, for tests and benchmarks.
  void force_transform(std::optional<Size> size) { fft_.transform = size; }
  [[nodiscard]] std::optional<Size> forced_transform() const { return fft_.transform; }

  // Streams the scores of `placements` to `sink`. At each of them the two layers' rectangles must meet.
  Account correlate(const Comparison& comparison, Method method, const Rect& placements, MapSink& sink,
                    const Control& control, Span span = {});
  // Scores each comparison as Method::repeated does, all in one run, since a GPU takes longer to answer than
  // to make a small map. `read` schedules what is to be done with each map in turn. Their buffer has room for
  // `stacked` maps, one below the other, which they take in turn; so with 1, each replaces the last.
  using MapReader = std::function<void(std::size_t index, const MapBuffer&, device::Schedule&)>;
  void correlate_each(std::span<const Comparison> comparisons, const Rect& placements, int stacked,
                      const MapReader& read, const Control& control, Span span);
  // Fills `map`; its placements outside `computed` are left unscored.
  Account fill(const Comparison& comparison, Method method, const Rect& computed, ScoreMap& map,
               const Control& control);

  // Lets go of the last layers, on the device and on the host.
  void release_layers();
  void release_buffers();
  // Frees the device's memory and makes do with less; returns false once that would be too little.
  bool shrink();

  // Called when a map has been planned, with the size of its transforms if it has any. It may compute others.
  std::function<void(const Comparison&, std::optional<Size> transform, const Control&)> before_map;

 private:
  struct Plan {
    Rect pattern_used;
    Tiling tiling{};
  };

  Plan plan(const Comparison& comparison, Method method, const Rect& placements, const Control& control);
  void hold_layers(const Comparison& comparison);
  void forget_unfinished();
  Account stream(const Comparison& comparison, Method method, const Rect& placements, MapSink& sink,
                 const Control& control, Span span);

  device::Context context_;
  FftCache fft_;
  ResidentLayer scene_, pattern_;
  device::ReusableBuffer band_;
};

}  // namespace correlate
