#pragma once

#include "filters/align/layer_reader.h"
#include "host/spool.h"
#include "jobs/move.h"
#include "resample/warp_layer.h"

namespace correlate::gimp {

// The new pixels of the layers that moves resample, made before the image is touched.
class ResampledLayers {
 public:
  // Takes the moves that need it, of layers whose pixels can be replaced.
  ResampledLayers(const AlignInputs& inputs, std::span<const Move> moves);

  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] bool has(const Move& move) const { return entries_.contains(move.index); }
  // For a worker. If it is called again, it goes on with the first layer that was not finished.
  void compute(const LayerReader& reader, Correlator& correlator, const Control& control);
  // Gives a layer and its mask their new bounds and pixels, within an undo group and with nothing selected.
  void install(const Move& move, const RowsMoved& moved);

 private:
  struct Entry {
    int layer;
    Resampling resampling;  // on the canvas
    std::optional<host::Drawable> mask;
    std::size_t offset = 0, mask_offset = 0;  // in the spool
    bool done = false;
  };

  std::size_t spool(const Layer& layer, const Resampling& resampling, Correlator& correlator,
                    const Control& control, Span span);
  void fill(int drawable, std::size_t offset, const RowsMoved& moved);

  std::map<int, Entry> entries_;
  std::optional<Spool> spool_;
};

}  // namespace correlate::gimp
