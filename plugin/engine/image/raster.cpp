#include "image/raster.h"

#include <cmath>
#include <numeric>

#include "core/parallel.h"
#include "image/lanes.h"
#include "platform/host_memory.h"

namespace correlate {
namespace {

// Fourth powers of anything larger would overflow.
constexpr float largest_value = 1e8F;

// Small rasters are made by the thousand, and allocating whole pages for them would take longer than filling
// them.
bool is_small(std::size_t bytes) {
  return bytes < mebibyte / 16;
}

float held(float value) {
  return std::min(std::max(value, -largest_value), largest_value);
}

// In one pass, so that the samples are shuffled once.
template <typename Sample, int components, bool unbounded>
void take_apart(const Sample* __restrict from, float gain, int count, float* __restrict red,
                float* __restrict green, float* __restrict blue) {
  const auto value = [gain](Sample sample) {
    return unbounded ? held(gain * static_cast<float>(sample)) : gain * static_cast<float>(sample);
  };
  for (int x = 0; x < count; ++x) {
    red[x] = value(from[x * components]);
    green[x] = value(from[x * components + 1]);
    blue[x] = value(from[x * components + 2]);
  }
}

template <typename Sample, int components, bool unbounded = !std::is_integral_v<Sample>>
void convert_opaque(const Sample* __restrict from, float gain, const Raster& to, int y) {
  const int count = to.bounds().width;
  const auto read = [&](int x, int c) { return static_cast<float>(from[x * components + c % components]); };
  const auto fill = [&](int plane, const auto& value_at) {
    float* __restrict row = to.row(plane, y).data();
    for (int x = 0; x < count; ++x) row[x] = unbounded ? held(value_at(x)) : value_at(x);
  };
  if (components >= 3 && to.channels() == 1) {
    const auto share = [&](double red, double green, double blue) {
      return static_cast<float>(gain * scaled_luminance(red, green, blue) / luminance_scale);
    };
    const float red = share(1, 0, 0), green = share(0, 1, 0), blue = share(0, 0, 1);
    return fill(0, [&](int x) { return red * read(x, 0) + green * read(x, 1) + blue * read(x, 2); });
  }
  if (components >= 3 && to.channels() == 3)
    return take_apart<Sample, components, unbounded>(from, gain, count, to.row(0, y).data(),
                                                     to.row(1, y).data(), to.row(2, y).data());
  for (int c = 0; c < to.channels(); ++c)
    fill(c, [&](int x) { return gain * read(x, components >= 3 ? c : 0); });
}

// Without AVX2, compilers take interleaved floats apart in vectors, but not integers.
template <typename Sample, int components>
void convert_row(const Sample* from, float gain, const Raster& to, int y) {
  with_widest_lanes([&]<typename Wide>(Wide) {
    if constexpr (components != 3 || !std::is_integral_v<Sample> || Wide::floats > 4) {
      convert_opaque<Sample, components>(from, gain, to, y);
    } else {
      constexpr int run = 512;
      std::array<float, std::size_t{run} * components> floats;
      for (int x = 0; x < to.bounds().width; x += run) {
        const Raster part = to.cropped({to.bounds().x + x, y, run, 1});
        std::copy_n(from + x * components, part.bounds().width * components, floats.begin());
        convert_opaque<float, components, false>(floats.data(), gain, part, y);
      }
    }
  });
}

// By the number of components.
template <typename Sample>
constexpr std::array row_converters{convert_row<Sample, 1>, convert_row<Sample, 2>, convert_row<Sample, 3>,
                                    convert_row<Sample, 4>};

// Whether the samples there are the values as they stand, all with a weight of 1.
bool is_solid(const PreparedLayer& layer, const Rect& area) {
  const Statistics there = layer.survey().around(area);
  return there.opaque && there.least_cover == 1;
}

// Of integers with alpha, in a row whose colours have been converted.
template <typename Sample>
void convert_alpha(const Sample* __restrict from, int components, const Raster& to, int y) {
  const int count = to.bounds().width;
  float* __restrict weights = to.row(to.channels(), y).data();
  for (int x = 0; x < count; ++x)
    weights[x] =
        static_cast<float>(from[(x + 1) * components - 1]) / static_cast<float>(full_scale_of<Sample>());
  for (int c = 0; c < to.channels(); ++c) {
    float* __restrict values = to.row(c, y).data();
    for (int x = 0; x < count; ++x) values[x] = weights[x] > 0 ? values[x] : 0;
  }
}

void prefetch_if_narrow(const Layer& layer, const Rect& area) {
  constexpr std::size_t longest_row = 512;
  const std::size_t pixel = layer.components * sample_size(layer.pixels.type), row = area.width * pixel;
  for (int y = area.y; y < area.bottom() && row <= longest_row; ++y)
    prefetch(layer.pixels.data.get() + layer.rect().index_of(area.x, y) * pixel, row);
}

// Fills `to` from the same pixels of the layer.
void convert(const PreparedLayer& prepared, double gain, const Raster& to) {
  const Layer& layer = prepared.layer();
  const Rect& area = to.bounds();
  gain /= full_scale(layer.pixels.type);
  prefetch_if_narrow(layer, area);
  const bool opaque = is_solid(prepared, area),
             by_alpha = layer.pixels.type <= SampleType::u16 && layer.has_alpha() && to.weighted() &&
                        !layer.mask.data && !layer.selection.data && !prepared.background();
  if ((opaque || by_alpha) && layer.pixels.type != SampleType::half) {
    with_sample_type(layer.pixels.type, [&]<typename Sample>(Sample) {
      if constexpr (std::is_arithmetic_v<Sample>) {
        for (int y = area.y; y < area.bottom(); ++y) {
          const Sample* row = layer.pixels.as<Sample>() + layer.rect().index_of(area.x, y) * layer.components;
          row_converters<Sample>.at(layer.components - 1)(row, static_cast<float>(gain), to, y);
          if (!opaque) convert_alpha(row, layer.components, to, y);
          if (opaque && to.weighted()) std::ranges::fill(to.row(to.channels(), y), 1.0F);
        }
      }
    });
    return;
  }
  PixelRun run;
  for (int y = area.y; y < area.bottom(); ++y) {
    run.read(layer, prepared.background(), area.x, y, area.width);
    run.reduce(layer.colours(), to.channels());
    for (int c = 0; c < to.channels(); ++c)
      for (int x = 0; x < area.width; ++x)
        to.row(c, y)[x] = run.weights[x] > 0 ? held(static_cast<float>(run.values[c][x] * gain)) : 0;
    if (to.weighted()) std::ranges::copy(run.weights, to.row(to.channels(), y).begin());
  }
}

// Fills the one row of `to` with the means of the columns of `area`, which is solid. Integers are added as
// they lie, which is far quicker than taking each row apart.
template <typename Sample, typename Sum>
void convert_columns(const Layer& layer, const Rect& area, double gain, const Raster& to) {
  std::vector<Sum> sums(static_cast<std::size_t>(area.width) * layer.components);
  with_widest_lanes([&](auto) {
    for (int y = area.y; y < area.bottom(); ++y) {
      const Sample* row = layer.pixels.as<Sample>() + layer.rect().index_of(area.x, y) * layer.components;
      std::transform(sums.begin(), sums.end(), row, sums.begin(), std::plus<Sum>());
    }
  });
  row_converters<Sum>.at(layer.components - 1)(
      sums.data(), static_cast<float>(gain / full_scale_of<Sample>() / area.height), to, to.bounds().y);
}

// Makes row `y` of `to` from `rows`, which holds all the pixels that it stands for.
void average_row(const Raster& rows, int level, const Raster& to, int y) {
  const Rect& area = rows.bounds();
  const int side = 1 << level, skipped = area.x & (side - 1), width = to.bounds().width;
  std::vector<float> columns(static_cast<std::size_t>(width) * side), weights(width);
  const auto total = [&](int plane, float* sums) {
    std::ranges::fill(columns, 0.0F);
    float* __restrict column = columns.data() + skipped;
    for (int row = area.y; row < area.bottom(); ++row) {
      const float *values = rows.row(plane, row).data(), *shares = rows.row(rows.planes() - 1, row).data();
      const bool weigh = rows.weighted() && plane < rows.channels();
      for (int x = 0; x < area.width; ++x) column[x] += weigh ? values[x] * shares[x] : values[x];
    }
    for (std::size_t count = columns.size() / 2; count >= weights.size(); count /= 2)
      for (std::size_t x = 0; x < count; ++x) columns[x] = columns[2 * x] + columns[2 * x + 1];
    std::copy_n(columns.begin(), width, sums);
  };
  for (int x = 0; x < width; ++x)
    weights[x] = static_cast<float>(
        area.height * (std::min((x + 1) * side, skipped + area.width) - std::max(x * side, skipped)));
  if (rows.weighted()) {
    float* shares = to.row(to.channels(), y).data();
    total(to.channels(), shares);
    for (int x = 0; x < width; ++x) shares[x] /= std::exchange(weights[x], std::max(shares[x], 1e-30F));
  }
  for (int c = 0; c < to.channels(); ++c) {
    float* values = to.row(c, y).data();
    total(c, values);
    for (int x = 0; x < width; ++x) values[x] /= weights[x];
  }
}

}  // namespace

Raster::Raster(const Rect& bounds, int channels, bool weighted)
    : stored_(bounds), bounds_(bounds), channels_(channels), weighted_(weighted) {
  memory_ = is_small(bytes())
                ? std::shared_ptr<std::byte>(static_cast<std::byte*>(::operator new(bytes())),
                                             [](std::byte* memory) { ::operator delete(memory); })
                : allocate_pages(bytes());
}

Raster::Raster(const Rect& bounds, const std::shared_ptr<const std::byte>& floats)
    : memory_(std::const_pointer_cast<std::byte>(floats)), stored_(bounds), bounds_(bounds), channels_(1) {}

double Raster::total_weight() const {
  if (!weighted_) return static_cast<double>(bounds_.area());
  double total = 0;
  for (int y = bounds_.y; y < bounds_.bottom(); ++y)
    total += std::reduce(row(channels_, y).begin(), row(channels_, y).end());
  return total;
}

double Raster::count() const {
  std::size_t count = weighted_ ? 0 : bounds_.area();
  for (int y = bounds_.y; weighted_ && y < bounds_.bottom(); ++y)
    count += std::ranges::count_if(row(channels_, y), [](float weight) { return weight > 0; });
  return static_cast<double>(count);
}

Raster Raster::cropped(const Rect& area) const {
  Raster part = *this;
  part.bounds_ = intersection(bounds_, area);
  return part;
}

Raster Raster::plane(int index) const {
  Raster one = *this;
  one.memory_ = {memory_, reinterpret_cast<std::byte*>(at(index, stored_.x, stored_.y))};
  one.channels_ = 1;
  one.weighted_ = false;
  return one;
}

Raster Raster::without_weights() const {
  Raster plain = *this;
  plain.weighted_ = false;
  return plain;
}

Raster Raster::moved(int dx, int dy) const {
  Raster same = *this;
  same.stored_ = stored_.moved(dx, dy);
  same.bounds_ = bounds_.moved(dx, dy);
  return same;
}

Raster Raster::weighted_by(const Raster& other) const {
  Raster product(bounds_, channels_, true);
  for_each_row(bounds_, [&](int y) {
    for (int c = 0; c < channels_; ++c) std::ranges::copy(row(c, y), product.row(c, y).begin());
    const std::span<float> weights = product.row(channels_, y);
    std::ranges::fill(weights, 1.0F);
    for (const Raster* factor : {this, &other})
      if (factor->weighted_)
        std::ranges::transform(weights, factor->row(factor->channels_, y), weights.begin(),
                               std::multiplies());
  });
  return product;
}

SharedLayer Raster::prepared() const {
  Layer layer{bounds_.size(), planes(), {memory_, SampleType::f32}, {}, {}};
  const bool on_a_page = reinterpret_cast<std::uintptr_t>(memory_.get()) % 4096 == 0;
  if (planes() > 1 || bounds_ != stored_ || is_small(bytes()) || !on_a_page) {
    const std::shared_ptr<std::byte> pixels = allocate_pages(bounds_.area() * planes() * sizeof(float));
    parallel_rows(bounds_, [&](const Rect& strip) {
      for (int y = strip.y; y < strip.bottom(); ++y) {
        float* to = reinterpret_cast<float*>(pixels.get()) + bounds_.index_of(bounds_.x, y) * planes();
        for (int plane = 0; plane < planes(); ++plane)
          for (int x = 0; const float value : row(plane, y)) to[x++ * planes() + plane] = value;
      }
    });
    layer.pixels.data = pixels;
  }
  return std::make_shared<PreparedLayer>(layer);
}

Raster read_raster(const PreparedLayer& layer, const Rect& area, int channels, int level, double gain) {
  const Rect inside = intersection(area, layer.layer().rect());
  Raster raster(at_level(inside, level), channels, !layer.survey().around(inside).opaque);
  const SampleType type = layer.layer().pixels.type;
  // The sum of 256 rows of 8 bits fills 16.
  const bool by_columns = level > 0 && level <= 8 && type <= SampleType::u16 && is_solid(layer, inside);
  parallel_rows(raster.bounds(), [&](const Rect& strip) {
    if (level == 0) return convert(layer, gain, raster.cropped(strip));
    const Raster room({inside.x, 0, inside.width, by_columns ? 1 : 1 << level}, channels, raster.weighted());
    for (int y = strip.y; y < strip.bottom(); ++y) {
      const Rect part = intersection({inside.x, y << level, inside.width, 1 << level}, inside);
      const Raster rows = room.moved(0, part.y).cropped(part);
      if (by_columns)
        (type == SampleType::u8 ? convert_columns<std::uint8_t, std::uint16_t>
                                : convert_columns<std::uint16_t, float>)(layer.layer(), part, gain, rows);
      else
        convert(layer, gain, rows);
      with_widest_lanes([&](auto) { average_row(rows, level, raster, y); });
    }
  });
  return raster;
}

Raster luminance_of(const PreparedLayer& prepared, double gain) {
  const Layer& layer = prepared.layer();
  const Statistics& whole = prepared.survey().whole();
  const bool ready = gain == 1 && layer.pixels.type == SampleType::f32 && layer.components == 1 &&
                     is_solid(prepared, layer.rect()) &&
                     std::max(whole.high[0], -whole.low[0]) <= largest_value;
  return ready ? Raster(layer.rect(), layer.pixels.data) : read_raster(prepared, layer.rect(), 1, 0, gain);
}

double safe_gain(const PreparedLayer& layer) {
  const double range = layer.typical_range(1) / full_scale(layer.layer().pixels.type);
  return range > 0 ? std::ldexp(1.0, std::clamp(-std::ilogb(range), -120, 120)) : 1;
}

int level_within(const Rect& area, std::size_t pixels) {
  int level = 0;
  while (at_level(area, level).area() > pixels) ++level;
  return level;
}

Rect at_level(const Rect& area, int levels) {
  if (area.empty()) return {};
  const int x = area.x >> levels, y = area.y >> levels;
  return {x, y, ((area.right() - 1) >> levels) + 1 - x, ((area.bottom() - 1) >> levels) + 1 - y};
}

void parallel_rows(const Rect& area, const std::function<void(const Rect&)>& work) {
  if (area.empty()) return;
  constexpr int pixels_per_task = 1 << 16, least_rows = 32;
  const std::vector<Rect> strips =
      cut(area, {area.width, std::max(pixels_per_task / area.width, least_rows)});
  parallel_for(static_cast<int>(strips.size()), [&](int index) { work(strips[index]); });
}

}  // namespace correlate
