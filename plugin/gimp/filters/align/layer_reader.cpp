#include "filters/align/layer_reader.h"

#include <numeric>

#include "device/memory_budget.h"

namespace correlate::gimp {

LayerReader::LayerReader(std::shared_ptr<const AlignInputs> inputs, Errands& errands, RowsMoved moved,
                         Allocator allocator, std::size_t most_kept)
    : inputs_(std::move(inputs)), errands_(errands), moved_(std::move(moved)), allocator_(allocator) {
  // In the order in which a stack needs them.
  std::vector<int> order(inputs_->layers.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int index) { return std::abs(index - inputs_->reference); });
  const host::Drawable& reference = inputs_->layers[inputs_->reference];
  const std::size_t budget =
      device::MemoryBudget().layers_of(bytes_to_read(reference, reference.bounds.size()));
  for (std::size_t bytes = 0; const int index : order) {
    const host::Drawable& layer = inputs_->layers[index];
    if (bytes += bytes_to_read(layer, layer.bounds.size()); bytes > budget || kept_.size() == most_kept)
      break;
    kept_[index] = ask_for(index);
  }
}

std::shared_future<Layer> LayerReader::ask_for(int index) const {
  return errands_.post([inputs = inputs_, moved = moved_, allocator = allocator_, index] {
    return inputs->read(index, inputs->layers[index].bounds, moved, allocator);
  });
}

Layer LayerReader::seen(int index, const Control& control) const {
  return Errands::await(kept_.contains(index) ? kept_.at(index) : ask_for(index), control);
}

align::Layers LayerReader::layers(const Control& control) const {
  align::Layers described = inputs_->describe();
  described.read = [this, &control](int index) { return seen(index, control); };
  return described;
}

Layer LayerReader::stored(int index, const Control& control) const {
  const host::Drawable& layer = inputs_->layers[index];
  return kept_.contains(index) && !layer.filtered ? seen(index, control) : samples_of(index, layer, control);
}

Layer LayerReader::mask(int index, const host::Drawable& mask, const Control& control) const {
  return samples_of(index, mask, control);
}

Layer LayerReader::samples_of(int index, const host::Drawable& drawable, const Control& control) const {
  return Errands::await(errands_.post([inputs = inputs_, moved = moved_, index, drawable] {
    inputs->check_unchanged(index);
    return Layer{
        drawable.bounds.size(), drawable.components, read_samples(drawable, drawable.bounds, moved), {}, {}};
  }),
                        control);
}

}  // namespace correlate::gimp
