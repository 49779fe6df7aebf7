#include "correlate/resident_layer.h"

#include "correlate/gauge.h"
#include "correlate/recipe.h"
#include "correlation_signatures.h"
#include "device/conversions.h"

namespace correlate {
namespace {

struct Part {
  const Samples* samples;
  std::size_t pixel_bytes;  // 0 if the layer lacks this part
};

std::array<Part, 3> parts_of(const Layer& layer) {
  const auto part = [](const Samples& samples, int components) {
    return Part{&samples, samples.data ? components * sample_size(samples.type) : 0};
  };
  return {part(layer.pixels, layer.components), part(layer.mask, 1), part(layer.selection, 1)};
}

records::Source source_record(const Comparison& comparison, const PreparedLayer& prepared,
                              const Rect& resident, bool opaque) {
  static_assert(static_cast<int>(SampleType::f32) == records::SAMPLE_FLOAT &&
                Whitening::side == records::WHITENING_SIDE);
  const Layer& layer = prepared.layer();
  const auto type = [](const Samples& samples) {
    return samples.data ? static_cast<int>(samples.type) : records::SAMPLE_ABSENT;
  };
  const auto unit = [](const Samples& samples) { return to_pair(1 / full_scale(samples.type)); };
  return {
      .resident = to_box(resident),
      .type = type(layer.pixels),
      .components = layer.components,
      .mask_type = type(layer.mask),
      .selection_type = type(layer.selection),
      .alpha_unit = unit(layer.pixels),
      .mask_unit = unit(layer.mask),
      .selection_unit = unit(layer.selection),
      .channels =
          comparison.takes_directions_of(prepared) ? comparison.picture_channels() : comparison.channels,
      .opaque = opaque ? 1 : 0,
      .flatten = prepared.background() ? 1 : 0,
      .background = static_cast<float>(prepared.background().value_or(0) * full_scale(layer.pixels.type))};
}

records::Directions directions_record(const Comparison::Edges& edges, const Layer& layer) {
  const double mixed = layer.colours() > edges.channels ? kernel_luminance_gain : 1;
  return {static_cast<float>(edges.scene_gain / (mixed * full_scale(layer.pixels.type))),
          faint_slope * faint_slope, direction_unit};
}

}  // namespace

void ResidentLayer::hold(const SharedLayer& layer, const ResidentLayer& twin) {
  if (layer_ == layer) return;
  const std::array<Part, 3> parts = parts_of(layer->layer());
  const std::size_t area = layer->layer().size.area();
  // Two buffers over the same host memory are undefined behaviour, so an existing one is shared.
  std::array<device::Buffer, 3> wrapped;
  for (const ResidentLayer* other : {static_cast<const ResidentLayer*>(this), &twin}) {
    if (!other->layer_ || !other->in_place_) continue;
    for (std::size_t i = 0; i < parts.size(); ++i)
      if (parts_of(other->layer_->layer())[i].samples->data == parts[i].samples->data)
        wrapped[i] = other->buffers_[i];
  }
  layer_.reset();
  buffers_ = wrapped;
  in_place_ = context_.device().zero_copy && std::ranges::all_of(parts, [&](const Part& part) {
                return area * part.pixel_bytes <= context_.device().largest_buffer;
              });
  for (std::size_t i = 0; in_place_ && i < parts.size(); ++i) {
    if (parts[i].pixel_bytes == 0 || buffers_[i]) continue;
    buffers_[i] =
        context_.backend().wrap(parts[i].samples->data, area * parts[i].pixel_bytes, device::Access::read);
    in_place_ = buffers_[i] != nullptr;
  }
  resident_ = in_place_ ? layer->layer().rect() : Rect{};
  layer_ = layer;
}

void ResidentLayer::invalidate() {
  layer_.reset();
  buffers_ = {};
  copies_ = {};
}

// In pixels.
std::size_t ResidentLayer::capacity() const {
  std::size_t pixel_bytes = 0;
  for (const Part& part : parts_of(layer_->layer())) pixel_bytes += part.pixel_bytes;
  return context_.largest_share() / pixel_bytes;
}

bool ResidentLayer::can_hold(const Rect& area) const {
  return in_place_ || intersection(area, layer_->layer().rect()).area() <= capacity();
}

void ResidentLayer::allot(Rect wanted) {
  const Layer& layer = layer_->layer();
  // Work goes row by row, so whole rows from here on are what will be needed next.
  const auto rows = static_cast<int>(std::min<std::size_t>(capacity() / layer.size.width, layer.size.height));
  if (rows >= wanted.height)
    wanted = {0, std::min(wanted.y, layer.size.height - rows), layer.size.width, rows};
  resident_ = wanted;
  fetched_rows_ = 0;
  const std::array<Part, 3> parts = parts_of(layer);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].pixel_bytes == 0) continue;
    // Sized once for the layer: steps already scheduled would keep a replaced buffer alive.
    copies_[i].reserve(context_.backend(), std::max(wanted.area(), std::min(capacity(), layer.size.area())) *
                                               parts[i].pixel_bytes);
    buffers_[i] = copies_[i].buffer();
  }
}

// Only the rows that are needed so far, so that the rest can come while the device works on these.
void ResidentLayer::fetch(const Rect& area, device::Schedule& schedule) {
  if (in_place_) return;
  const Layer& layer = layer_->layer();
  Rect wanted = intersection(area, layer.rect());
  if (wanted.empty()) wanted = {0, 0, 1, 1};
  if (!resident_.contains(wanted)) allot(wanted);
  const int first_row = fetched_rows_, rows = wanted.bottom() - resident_.y - first_row;
  if (rows <= 0) return;
  fetched_rows_ += rows;
  const std::array<Part, 3> parts = parts_of(layer);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const auto& [samples, bytes] = parts[i];
    if (bytes == 0) continue;
    const std::byte* first =
        samples->data.get() + layer.rect().index_of(resident_.x, resident_.y + first_row) * bytes;
    const bool concurrent = first_row > 0 || !device::is_launched_on(schedule, buffers_[i]);
    schedule.emplace_back(device::Upload{
        {buffers_[i], resident_.width * bytes, layer.size.width * bytes, rows, first_row, concurrent},
        {samples->data, first}});
  }
}

void ResidentLayer::load(const Comparison& comparison, const Rect& area, int first_window, int count,
                         const Loading& loading, const Control& control, device::Schedule& schedule) {
  fetch(comparison.needed_for(area), schedule);
  const bool lanes = context_.device().lanes;
  const auto part = [&](std::size_t i) {
    return buffers_[parts_of(layer_->layer())[i].pixel_bytes > 0 ? i : 0];
  };
  const auto launch_of = [&](auto kernel, const records::Planes& planes, bool quick, const auto&... more) {
    const int rows = lanes ? records::ROW_GROUP : 1;
    auto grid = context_.grid(context_.kernel(kernel, loading.precision, control), 128,
                              count * (planes.height / rows),
                              ((quick ? 0.5 : 1.5) + 0.3 * planes.slots) * rows * planes.width);
    grid.variant = quick ? 1 : 0;
    return grid.with(part(0), part(1), part(2), source_record(comparison, *layer_, resident_, loading.opaque),
                     context_[Slot::windows], first_window, more...);
  };
  const auto convert = [&](int margin, Slot target, const records::Planes& planes, unsigned slots,
                           bool premultiply) {
    schedule.emplace_back(launch_of(kernels::load, planes, loading.opaque && planes.slots <= 2, margin,
                                    context_[target], planes, slots, premultiply ? 1 : 0));
  };
  if (comparison.takes_directions_of(*layer_)) {
    schedule.emplace_back(launch_of(kernels::load_directions, loading.planes, loading.opaque,
                                    directions_record(comparison.edges.value(), layer_->layer()),
                                    context_[loading.target], loading.planes, loading.slots));
    return;
  }
  if (!comparison.whitening)
    return convert(0, loading.target, loading.planes, loading.slots, loading.premultiply);

  // The scene's spectra are not needed yet, so their buffer holds the planes before whitening.
  const int channels = comparison.channels;
  const Size size = with_margin({loading.planes.width, loading.planes.height});
  const records::Planes unwhitened{size.width, lanes ? 2 * records::ROW_GROUP : size.height, size.width,
                                   channels + (loading.opaque ? 0 : 1)};
  const unsigned slots = loading.opaque ? no_slots : with_digit(no_slots, records::PLANE_WEIGHT, channels);
  if (!lanes) convert(records::ROW_GROUP, Slot::scene_spectra, unwhitened, slots, false);
  records::Whitening filter{{}, comparison.reach().width, comparison.reach().height};
  std::ranges::copy(comparison.whitening->taps, std::begin(filter.taps));
  device::Launch whiten =
      launch_of(kernels::whiten, loading.planes, loading.opaque, context_[Slot::scene_spectra], unwhitened,
                slots, filter, context_[loading.target], loading.planes, loading.slots);
  if (lanes) whiten.most_groups = std::min(whiten.most_groups, count * size.height / unwhitened.height);
  schedule.emplace_back(std::move(whiten));
}

}  // namespace correlate
