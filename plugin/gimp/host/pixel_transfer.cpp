#include "host/pixel_transfer.h"

#include <algorithm>
#include <array>
#include <future>
#include <vector>

#include "core/parallel.h"
#include "handles.h"
#include "image/survey.h"
#include "jobs/profile_curve.h"
#include "platform/host_memory.h"

namespace correlate::gimp {
namespace {

// Whole rows of GIMP's tiles: enough to outweigh the calls that each strip takes, and few enough for the
// cache.
std::vector<Rect> strips_of(const Rect& area) {
  constexpr int least_pixels = 1 << 19;
  return cut(area, {area.width, round_up(divide_up(least_pixels, std::max(area.width, 1)),
                                         static_cast<int>(gimp_tile_height()))});
}

// The whole tiles of each strip around what is `needed` of it.
std::vector<Rect> parts_of(const Rect& area, std::span<const Rect> needed) {
  const auto tile = static_cast<int>(gimp_tile_width());
  std::vector<Rect> parts;
  for (const Rect& strip : strips_of(area)) {
    Rect part;
    for (const Rect& one : needed) part = enclosure(part, intersection(one, strip));
    const int left = part.x / tile * tile;
    if (!part.empty())
      parts.push_back(
          intersection(strip, {left, strip.y, round_up(part.right(), tile) - left, strip.height}));
  }
  return parts;
}

// While this thread moves a strip, another prepares the next.
void transfer_strips(const std::vector<Rect>& strips, const auto& prepare, const auto& transfer) {
  if (!strips.empty()) prepare(strips[0], 0);
  for (std::size_t index = 0; index < strips.size(); ++index) {
    std::future<void> prepared = std::async(std::launch::async, [&] {
      if (index + 1 < strips.size()) prepare(strips[index + 1], index + 1);
    });
    transfer(strips[index], index);
    prepared.get();
  }
}

// The engine works on floats at most.
bool has_doubles(const host::Drawable& drawable) {
  return drawable.sample_bytes == sizeof(double);
}

// `arrived` is told how many rows have.
void read_into(std::byte* memory, const host::Drawable& drawable, const Rect& area,
               const std::function<void(int)>& arrived) {
  const std::size_t pixel_bytes = drawable.components * sample_size(drawable.type);
  std::vector<double> doubles;
  const auto start_of = [&](const Rect& strip) {
    return memory + area.index_of(strip.x, strip.y) * pixel_bytes;
  };
  const auto make_room = [&](const Rect& strip, std::size_t) {
    fault_in(start_of(strip), strip.area() * pixel_bytes);
  };
  transfer_strips(strips_of(area), make_room, [&](const Rect& strip, std::size_t) {
    if (has_doubles(drawable)) doubles.resize(strip.area() * drawable.components);
    host::read_pixels(drawable, strip.moved(-drawable.bounds.x, -drawable.bounds.y),
                      doubles.empty() ? start_of(strip) : reinterpret_cast<std::byte*>(doubles.data()));
    std::ranges::transform(doubles, reinterpret_cast<float*>(start_of(strip)), to_sample<float>);
    arrived(strip.bottom() - area.y);
  });
}

}  // namespace

Source::Source(const host::Drawable& drawable, int encoding_image) : pixels_(drawable) {
  if (drawable.filtered || drawable.image != encoding_image) {
    scratch_.emplace(new_image_like(encoding_image));
    pixels_ = host::describe_drawable(host::copy_into(scratch_->id(), drawable.id)).value();
  }
  // The original's mask has lost no precision, but only the copy's grows with its filters.
  if (pixels_.mask != host::none)
    mask_ = host::describe_drawable(pixels_.bounds == drawable.bounds ? drawable.mask : pixels_.mask);
}

Layer Source::read(const Rect& area, const RowsMoved& moved, Allocator allocator) const {
  const Span masking{0, mask_ ? 0.3 : 0}, rest{masking.to, 1};
  Layer layer{area.size(), pixels_.components, {}, {}, {}};
  if (mask_)
    layer.mask = read_samples(*mask_, area, [&](double done) { moved(masking.at(done)); }, allocator);
  const std::shared_ptr<std::byte> memory =
      allocator(area.area() * pixels_.components * sample_size(pixels_.type));
  layer.pixels = {memory, pixels_.type};
  // Another thread surveys the rows as they arrive, as far as it keeps up. The last strip is left to whoever
  // needs the survey, so that a small excerpt starts no thread.
  const auto survey = std::make_shared<Survey>(layer);
  std::future<void> surveying;
  read_into(memory.get(), pixels_, area, [&](int rows) {
    if (rows < area.height &&
        (!surveying.valid() || surveying.wait_for(std::chrono::seconds(0)) == std::future_status::ready))
      surveying = std::async(std::launch::async, [&, rows] { survey->advance(layer, rows); });
    moved(rest.at(static_cast<double>(rows) / area.height));
  });
  if (surveying.valid()) surveying.get();
  layer.survey = survey;
  return layer;
}

Encoding encoding_of(int image) {
  if (host::describe_image(image).linear) return {};
  // GIMP 3's perceptual precisions have sRGB's curve whatever the profile's is.
  constexpr int perceptual = 75;
  return gimp_image_get_precision(host::image_of(image)) % 100 == perceptual
             ? srgb_encoding
             : encoding_of_profile(profile_of(image));
}

std::size_t bytes_to_read(const host::Drawable& drawable, Size area) {
  return area.area() * (drawable.components + (drawable.mask != host::none ? 1 : 0)) *
         sample_size(drawable.type);
}

Samples read_samples(const host::Drawable& drawable, const Rect& area, const RowsMoved& moved,
                     Allocator allocator) {
  const std::shared_ptr<std::byte> memory =
      allocator(area.area() * drawable.components * sample_size(drawable.type));
  read_into(memory.get(), drawable, area, [&](int rows) { moved(static_cast<double>(rows) / area.height); });
  return {memory, drawable.type};
}

Samples read_selection(int image, const Rect& area, const RowsMoved& moved) {
  const int selection = host::id_of(gimp_image_get_selection(host::image_of(image)));
  return read_samples(host::describe_drawable(selection).value(), area, moved);
}

void write_samples(const host::Drawable& drawable, const std::function<void(const Rect&, std::byte*)>& paint,
                   const RowsMoved& moved, std::optional<std::span<const Rect>> needed) {
  const Rect area{0, 0, drawable.bounds.width, drawable.bounds.height};
  const std::size_t strip_bytes =
      strips_of(area)[0].area() * drawable.components * sample_size(drawable.type);
  const std::array buffers{allocate_pages(strip_bytes), allocate_pages(strip_bytes)};
  std::vector<double> doubles;
  transfer_strips(
      needed ? parts_of(area, *needed) : strips_of(area),
      [&](const Rect& strip, std::size_t index) { paint(strip, buffers[index % 2].get()); },
      [&](const Rect& strip, std::size_t index) {
        const std::byte* painted = buffers[index % 2].get();
        const auto* floats = reinterpret_cast<const float*>(painted);
        if (has_doubles(drawable)) doubles.assign(floats, floats + strip.area() * drawable.components);
        host::write_pixels(drawable, strip,
                           doubles.empty() ? painted : reinterpret_cast<std::byte*>(doubles.data()));
        moved(static_cast<double>(strip.bottom()) / area.height);
      });
}

}  // namespace correlate::gimp
