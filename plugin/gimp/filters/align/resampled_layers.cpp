#include "filters/align/resampled_layers.h"

#include "handles.h"
#include "host/editing.h"
#include "host/gimp_enums.h"

namespace correlate::gimp {
namespace {

// Cubic, NoHalo and LoHalo all ask for the best there is.
Interpolation chosen_interpolation() {
  const GimpInterpolationType chosen = gimp_context_get_interpolation();
  return chosen == GIMP_INTERPOLATION_NONE     ? Interpolation::nearest
         : chosen == GIMP_INTERPOLATION_LINEAR ? Interpolation::linear
                                               : Interpolation::lanczos;
}

std::optional<host::Drawable> any_mask_of(const host::Drawable& layer) {
  return host::describe_drawable(host::id_of(gimp_layer_get_mask(host::layer_of(layer.id))));
}

}  // namespace

ResampledLayers::ResampledLayers(const AlignInputs& inputs, std::span<const Move> moves) {
  std::size_t largest = 0;
  for (const Move& move : moves) {
    const host::Drawable& layer = inputs.layers[move.index];
    if (move.by_offsets() || !host::is_plain_layer(layer.id)) continue;
    const Resampling resampling = move.resampling(chosen_interpolation(), encoding_of(layer.image));
    entries_[move.index] = {layer.id, resampling, any_mask_of(layer)};
    largest =
        std::max(largest, resampling.area.area() * round_up(layer.components, 2) * sample_size(layer.type));
  }
  if (!empty()) spool_.emplace().begin(largest);
}

void ResampledLayers::compute(const LayerReader& reader, Correlator& correlator, const Control& control) {
  const double share = 1 / static_cast<double>(entries_.size());
  for (double begun = 0; auto& [index, entry] : entries_) {
    const Span span{begun * share, (begun + 1) * share};
    ++begun;
    if (entry.done) continue;
    const double colour_share = entry.mask ? 0.7 : 1;
    entry.offset = spool(reader.stored(index, control), entry.resampling, correlator, control,
                         span.part(0, colour_share));
    if (entry.mask) {
      const Resampling& own = entry.resampling;
      entry.mask_offset =
          spool(reader.mask(index, *entry.mask, control), {own.warp, own.area, own.interpolation, {}, false},
                correlator, control, span.part(colour_share, 1));
    }
    entry.done = true;
  }
}

std::size_t ResampledLayers::spool(const Layer& layer, const Resampling& resampling, Correlator& correlator,
                                   const Control& control, Span span) {
  const std::size_t first = spool_->size(),
                    pixel_bytes = resampling.components_for(layer) * sample_size(layer.pixels.type);
  warp_layer(
      correlator.context(), layer, resampling,
      [&](const Rect& band, const std::byte* samples) { spool_->append(samples, band.area() * pixel_bytes); },
      control, span);
  return first;
}

// Scaling to a single pixel hands the old pixels to Undo, and leaves GIMP next to nothing to convert or copy.
// Undo then swaps whole buffers, so it needs no record of what is done to the new one. Resizing alone would
// not do: GIMP 3.0 forgets that on a layer that was copied or converted.
void ResampledLayers::install(const Move& move, const RowsMoved& moved) {
  const Entry& entry = entries_.at(move.index);
  const Rect& area = entry.resampling.area;
  const auto layer = host::layer_of(entry.layer);
  const GimpInterpolationType interpolation = gimp_context_get_interpolation();
  gimp_context_set_interpolation(GIMP_INTERPOLATION_NONE);
  require(gimp_layer_scale(layer, 1, 1, TRUE) && gimp_layer_add_alpha(layer) &&
          gimp_layer_resize(layer, area.width, area.height, 0, 0) &&
          gimp_layer_set_offsets(layer, area.x, area.y));
  gimp_context_set_interpolation(interpolation);

  fill(entry.layer, entry.offset, moved);
  if (entry.mask) fill(entry.mask->id, entry.mask_offset, [](double) {});
}

void ResampledLayers::fill(int drawable, std::size_t offset, const RowsMoved& moved) {
  const host::Drawable target = host::describe_drawable(drawable).value();
  const std::size_t row_bytes = sample_size(target.type) * target.components * target.bounds.width;
  write_samples(
      target,
      [&](const Rect& strip, std::byte* samples) {
        spool_->read(offset + strip.y * row_bytes, samples, strip.height * row_bytes);
      },
      moved);
  gimp_drawable_update(host::drawable_of(drawable), 0, 0, target.bounds.width, target.bounds.height);
}

}  // namespace correlate::gimp
