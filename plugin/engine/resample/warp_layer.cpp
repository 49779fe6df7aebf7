#include "resample/warp_layer.h"

#include <bit>
#include <cstring>

#include "core/parallel.h"
#include "correlation_signatures.h"
#include "device/conversions.h"

namespace correlate {
namespace {

constexpr int mesh_step = records::MESH_STEP;
// The filter grows with the reduction, up to this factor.
constexpr double widest_filter = 32;
constexpr std::size_t most_band_bytes = 64 * mebibyte;

enum class WarpBuffer { pixels, planes, mesh, curve };

struct WarpTile {
  Rect area;
  Rect window{};  // the layer's pixels that it takes, and beyond its edges, their repeats
  double widest = 1;
  std::vector<Spot> mesh{};
};

int nodes_along(int pixels) {
  return divide_up(pixels, mesh_step) + 1;
}

// A tile fills a GPU, or gives each core as many pixels as stay in its cache.
int tile_side_for(const device::Device& device) {
  constexpr int largest = 1024, pixels_per_core = 32'768;
  const auto side = static_cast<int>(std::sqrt(device.compute_units * pixels_per_core));
  return device.lanes ? std::min(round_up(side, 64), largest) : largest;
}

// The tone curve as a table for 8-bit samples; see CURVE_VALUES in records.h.
std::vector<float> table_of(const Encoding& encoding) {
  std::vector<float> table;
  table.reserve(records::CURVE_VALUES + records::CURVE_LIGHTS);
  for (int value = 0; value < records::CURVE_VALUES; ++value)
    table.push_back(static_cast<float>(encoding.light_of(value / 255.0)));
  for (int value = 0; value < records::CURVE_VALUES; ++value) {
    const int next = std::bit_cast<int>(static_cast<float>(encoding.light_of((value + 0.5) / 255))) -
                     records::CURVE_DARKEST;
    const int end = std::clamp((next + (1 << records::CURVE_SHIFT) / 2) >> records::CURVE_SHIFT, 1,
                               +records::CURVE_LIGHTS);
    table.resize(records::CURVE_VALUES + end, static_cast<float>(value));
  }
  return table;
}

class LayerWarp {
 public:
  LayerWarp(device::Context& context, const Layer& layer, const Resampling& resampling,
            const Control& control)
      : context_(context),
        layer_(layer),
        resampling_(resampling),
        radius_(static_cast<int>(resampling.interpolation)),
        planes_(layer.colours() + (layer.has_alpha() || !is_integer(layer.pixels.type) ? 1 : 0)),
        source_bytes_(layer.components * sample_size(layer.pixels.type)),
        result_bytes_(resampling.components_for(layer) * sample_size(layer.pixels.type)),
        table_(table_of(resampling.encoding)),
        linearize_(context.kernel(kernels::linearize, Precision::fast, control)),
        warp_(context.kernel(kernels::warp, Precision::fast, control)) {}

  // Leaves `area` of the result in a buffer.
  void make(const Rect& area, const device::Buffer& result, device::Schedule& steps) {
    const int side = tile_side_for(context_.device());
    const std::vector<Rect> areas = cut(area, {side, side});
    std::vector<std::vector<WarpTile>> parts(areas.size());
    parallel_for(static_cast<int>(areas.size()), [&](int i) { plan(areas[i], parts[i]); });
    std::vector<WarpTile> tiles;
    for (std::vector<WarpTile>& part : parts) std::ranges::move(part, std::back_inserter(tiles));
    if (std::erase_if(tiles, [&](const WarpTile& tile) {
          return intersection(tile.window, layer_.rect()).empty();
        }) > 0)
      steps.emplace_back(device::Clear{result, (area.area() * result_bytes_ + 3) / 4 * 4});
    reserve(tiles);
    steps.emplace_back(device::upload_of(context_[WarpBuffer::curve], table_));
    for (const WarpTile& tile : tiles) add(tile, area, result, steps);
  }

  void run(const BandSink& sink, const Control& control, Span span) {
    const Rect& area = resampling_.area;
    const std::size_t row_bytes = area.width * result_bytes_;
    const auto rows = static_cast<int>(
        std::clamp<std::size_t>(std::min(context_.largest_share(), most_band_bytes) / row_bytes, 1,
                                std::min(tile_side_for(context_.device()), area.height)));
    const std::size_t bytes = rows * row_bytes + sizeof(int);
    const std::shared_ptr<std::byte> samples = context_.device().allocator(bytes);
    const device::Buffer in_place = context_.device().zero_copy
                                        ? context_.backend().wrap(samples, bytes, device::Access::read_write)
                                        : nullptr;
    const device::Buffer result = in_place ? in_place : context_.backend().allocate(bytes);
    for (const Rect& band : cut(area, {area.width, rows})) {
      device::Schedule steps;
      make(band, result, steps);
      if (in_place) {
        steps.emplace_back(device::Reveal{result, 0, band.height * row_bytes});
      } else {
        steps.emplace_back(device::Download{{result, row_bytes, row_bytes, band.height}, samples});
      }
      context_.run(
          steps, control,
          span.part(1.0 * (band.y - area.y) / area.height, 1.0 * (band.bottom() - area.y) / area.height));
      control.check();
      sink(band, samples.get());
    }
  }

 private:
  // Adds the tiles for `area`, which is halved until the source pixels of each tile fit the memory.
  void plan(const Rect& area, std::vector<WarpTile>& tiles) const {
    WarpTile tile{area};
    const int columns = nodes_along(area.width), rows = nodes_along(area.height);
    Spot low(1e9, 1e9), high = -low;
    double longest_step = 0;
    for (int node = 0; node < columns * rows; ++node) {
      const Spot place = tile.mesh.emplace_back(resampling_.warp.backward(
          spot_of({area.x + node % columns * mesh_step, area.y + node / columns * mesh_step}) +
          Spot(0.5, 0.5)));
      low = {std::min(low.real(), place.real()), std::min(low.imag(), place.imag())};
      high = {std::max(high.real(), place.real()), std::max(high.imag(), place.imag())};
      if (node % columns == 0 || node < columns) continue;
      const Spot across = place - tile.mesh[node - 1], down = place - tile.mesh[node - columns];
      longest_step = std::max({longest_step, std::norm(Spot(across.real(), down.real())),
                               std::norm(Spot(across.imag(), down.imag()))});
    }
    tile.widest = std::clamp(1.05 * std::sqrt(longest_step) / mesh_step, 1.0, widest_filter);
    const auto near_layer = [&](Spot spot) {
      return pixel_at({std::clamp(spot.real(), -tile.widest, layer_.size.width + tile.widest),
                       std::clamp(spot.imag(), -tile.widest, layer_.size.height + tile.widest)});
    };
    const Point first = near_layer(low), last = near_layer(high);
    const Rect places{first.x, first.y, last.x - first.x + 1, last.y - first.y + 1};
    if (!places.empty()) tile.window = places.grown(static_cast<int>(radius_ * tile.widest) + 2);
    tile.window.x -= records::SPARE_COLUMNS;
    tile.window.width = round_up(tile.window.width + 2 * records::SPARE_COLUMNS, 8);

    if (tile.window.area() * planes_ * sizeof(float) > std::min(context_.largest_share(), most_band_bytes) &&
        std::max(area.width, area.height) > mesh_step) {
      const auto half = [](int length) { return round_up(divide_up(length, 2), mesh_step); };
      for (const Rect& part : cut(area, {half(area.width), half(area.height)})) plan(part, tiles);
    } else {
      tiles.push_back(std::move(tile));
    }
  }

  void reserve(const std::vector<WarpTile>& tiles) {
    std::size_t window = 0, nodes = 0;
    for (const WarpTile& tile : tiles) {
      window = std::max(window, tile.window.area());
      nodes = std::max(nodes, tile.mesh.size());
    }
    // With room to spare, so that the next band need not allocate.
    if (window > window_room_) window_room_ = window + window / 8;
    context_.reserve({{WarpBuffer::pixels, window_room_ * source_bytes_},
                      {WarpBuffer::planes, window_room_ * planes_ * sizeof(float)},
                      {WarpBuffer::mesh, nodes * 2 * sizeof(float)},
                      {WarpBuffer::curve, table_.size() * sizeof(float)}});
  }

  [[nodiscard]] records::Warping job_for(const WarpTile& tile, const Rect& resident,
                                         const Rect& whole) const {
    return {to_box(resident),
            to_box(tile.window),
            to_curve(resampling_.encoding),
            static_cast<int>(layer_.pixels.type),
            layer_.components,
            planes_ - layer_.colours(),
            resampling_.alpha ? 1 : 0,
            tile.area.width,
            nodes_along(tile.area.width),
            static_cast<int>(whole.index_of(tile.area.x, tile.area.y)),
            whole.width,
            radius_,
            static_cast<float>(tile.widest)};
  }

  void add(const WarpTile& tile, const Rect& whole, const device::Buffer& result,
           device::Schedule& schedule) {
    const Rect resident = intersection(tile.window, layer_.rect());
    const device::Buffer &pixels = context_[WarpBuffer::pixels], &planes = context_[WarpBuffer::planes],
                         &mesh = context_[WarpBuffer::mesh], &table = context_[WarpBuffer::curve];
    const records::Warping job = job_for(tile, resident, whole);
    const device::HostMemory& memory = layer_.pixels.data;
    schedule.emplace_back(device::Upload{
        {pixels, resident.width * source_bytes_, layer_.size.width * source_bytes_, resident.height},
        {memory, memory.get() + layer_.rect().index_of(resident.x, resident.y) * source_bytes_}});
    std::vector<std::complex<float>> nodes(tile.mesh.size());
    std::ranges::transform(tile.mesh, nodes.begin(),
                           [origin = centre_of({tile.window.x, tile.window.y, 1, 1})](Spot place) {
                             return std::complex<float>(place - origin);
                           });
    schedule.emplace_back(device::upload_of(mesh, std::move(nodes)));
    if (radius_ > 0)
      schedule.emplace_back(
          context_.grid(linearize_, 256, tile.window.height, 1.5 * planes_ * tile.window.width)
              .with(pixels, table, job, planes));
    const double row_cost = (10 + planes_ * std::pow(0.7 * radius_ * tile.widest, 2)) * tile.area.width;
    schedule.emplace_back(
        context_.grid(warp_, 256, tile.area.height, row_cost).with(pixels, planes, mesh, table, job, result));
  }

  device::Context& context_;
  const Layer& layer_;
  const Resampling& resampling_;
  int radius_, planes_;
  std::size_t source_bytes_, result_bytes_;  // of a pixel
  std::vector<float> table_;
  decltype(kernels::linearize)::Built linearize_;
  decltype(kernels::warp)::Built warp_;
  std::size_t window_room_ = 0;
};

}  // namespace

void warp_layer(device::Context& context, const Layer& layer, const Resampling& resampling,
                const BandSink& sink, const Control& control, Span span) {
  rehearse_warp(context, layer.components, control);
  LayerWarp(context, layer, resampling, control).run(sink, control, span);
}

void schedule_warp(device::Context& context, const Layer& layer, const Resampling& resampling,
                   const device::Buffer& result, device::Schedule& schedule, const Control& control) {
  LayerWarp(context, layer, resampling, control).make(resampling.area, result, schedule);
}

void rehearse_warp(device::Context& context, int components, const Control& control) {
  const auto rehearsal = [components](device::Context& tested, const device::Noise& noise,
                                      const Control& own) {
    const Layer layer = noise({40, 24}, components);
    const Resampling resampling{Transform::taking({20, 12}, {12, 6}, {0.9, 0.1}),
                                {0, 0, 24, 12},
                                Interpolation::lanczos,
                                srgb_encoding};
    std::vector<std::uint8_t> samples(resampling.area.area() * resampling.components_for(layer));
    const auto keep = [&](const Rect&, const std::byte* all) {
      std::memcpy(samples.data(), all, samples.size());
    };
    LayerWarp(tested, layer, resampling, own).run(keep, own, {});
    return samples;
  };
  if (context.before_work) context.before_work("warp " + std::to_string(components), rehearsal, control);
}

}  // namespace correlate
