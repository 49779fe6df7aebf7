#pragma once

#include "filters/align/align_inputs.h"
#include "jobs/errands.h"

namespace correlate::gimp {

// Gets a job's layers from GIMP's thread, for any other. As many as a budget allows are read ahead, and kept.
class LayerReader {
 public:
  LayerReader(std::shared_ptr<const AlignInputs> inputs, Errands& errands, RowsMoved moved,
              Allocator allocator = allocate_pages, std::size_t most_kept = SIZE_MAX);

  // As the user sees it.
  [[nodiscard]] Layer seen(int index, const Control& control) const;
  // The pixels themselves, without filters or mask.
  [[nodiscard]] Layer stored(int index, const Control& control) const;
  // As a grey layer; enabled or not.
  [[nodiscard]] Layer mask(int index, const host::Drawable& mask, const Control& control) const;
  // The job's layers, as they are seen. It refers to this object and to `control`.
  [[nodiscard]] align::Layers layers(const Control& control) const;
  [[nodiscard]] bool keeps(int index) const { return kept_.contains(index); }
  void release_kept() { kept_.clear(); }

 private:
  [[nodiscard]] std::shared_future<Layer> ask_for(int index) const;
  [[nodiscard]] Layer samples_of(int index, const host::Drawable& drawable, const Control& control) const;

  std::shared_ptr<const AlignInputs> inputs_;
  Errands& errands_;
  RowsMoved moved_;
  Allocator allocator_;
  std::map<int, std::shared_future<Layer>> kept_;
};

}  // namespace correlate::gimp
