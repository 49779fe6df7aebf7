#include "support/picture.h"

#include <cmath>

#include "platform/host_memory.h"

namespace testing {
namespace {

double storable(double value, SampleType type) {
  return correlate::with_sample_type(type, [&]<typename Sample>(Sample) {
    return static_cast<double>(correlate::to_sample<Sample>(value)) / correlate::full_scale_of<Sample>();
  });
}

std::vector<double> plane_of(const Picture& picture, const Shape& shape) {
  std::vector<double> plane;
  for (int y = 0; y < picture.height; ++y)
    for (int x = 0; x < picture.width; ++x) plane.push_back(storable(shape(x, y), picture.type));
  return plane;
}

correlate::Samples samples_of(const std::vector<double>& numbers, SampleType type) {
  if (numbers.empty()) return {};
  const auto memory = correlate::allocate_pages(numbers.size() * correlate::sample_size(type));
  correlate::with_sample_type(type, [&]<typename Sample>(Sample) {
    std::ranges::transform(numbers, reinterpret_cast<Sample*>(memory.get()), correlate::to_sample<Sample>);
  });
  return {memory, type};
}

}  // namespace

Picture::Picture(int columns, int rows, int colour_count, SampleType sample_type, const Painter& paint)
    : width(columns),
      height(rows),
      colours(colour_count),
      type(sample_type),
      values(index(0, rows) * colours) {
  for (int y = 0; y < height; ++y)
    for (int x = 0; x < width; ++x)
      for (int c = 0; c < colours; ++c) set(x, y, c, paint(x, y, c));
}

void Picture::set(int x, int y, int channel, double value) {
  values[index(x, y) * colours + channel] = storable(value, type);
}

Picture& Picture::with_alpha(const Shape& shape) {
  alpha = plane_of(*this, shape);
  return *this;
}

Picture& Picture::with_mask(const Shape& shape) {
  mask = plane_of(*this, shape);
  return *this;
}

Picture& Picture::with_selection(const Shape& shape) {
  selection = plane_of(*this, shape);
  return *this;
}

Picture Picture::crop(const Rect& area) const {
  if (!Rect{0, 0, width, height}.contains(area)) throw std::out_of_range("the crop leaves the picture");
  Picture part(area.width, area.height, colours, type,
               [&](int x, int y, int c) { return value(area.x + x, area.y + y, c); });
  if (!alpha.empty()) part.with_alpha([&](int x, int y) { return alpha[index(area.x + x, area.y + y)]; });
  return part;
}

void Picture::paste(const Picture& other, int left, int top) {
  for (int y = 0; y < other.height; ++y) {
    for (int x = 0; x < other.width; ++x) {
      for (int c = 0; c < colours; ++c) set(left + x, top + y, c, other.value(x, y, c));
      if (!alpha.empty())
        alpha[index(left + x, top + y)] = other.alpha.empty() ? 1 : other.alpha[other.index(x, y)];
    }
  }
}

correlate::SharedLayer Picture::prepared() const {
  std::vector<double> pixels;
  for (std::size_t i = 0; i < index(0, height); ++i) {
    for (int c = 0; c < colours; ++c) pixels.push_back(values[i * colours + c]);
    if (!alpha.empty()) pixels.push_back(alpha[i]);
  }
  return std::make_shared<correlate::PreparedLayer>(correlate::Layer{{width, height},
                                                                     colours + (alpha.empty() ? 0 : 1),
                                                                     samples_of(pixels, type),
                                                                     samples_of(mask, type),
                                                                     samples_of(selection, type)});
}

Picture noise(int width, int height, unsigned seed, SampleType type, int colours) {
  Random random(seed);
  return {width, height, colours, type, [&](int, int, int) { return uniform(random); }};
}

Picture clouds(int width, int height, double sigma, unsigned seed, SampleType type, int colours) {
  const int reach = static_cast<int>(std::ceil(3 * sigma));
  std::vector<double> bell;
  for (int i = -reach; i <= reach; ++i) bell.push_back(std::exp(-i * i / (2 * sigma * sigma)));
  const auto blurred = [&](const Picture& from, int dx, int dy) {
    return Picture(from.width - 2 * reach * dx, from.height - 2 * reach * dy, colours, SampleType::f32,
                   [&](int x, int y, int c) {
                     double sum = 0;
                     for (int i = 0; i <= 2 * reach; ++i)
                       sum += bell[i] * from.value(x + i * dx, y + i * dy, c);
                     return sum;
                   });
  };
  const Picture soft = blurred(
      blurred(noise(width + 2 * reach, height + 2 * reach, seed, SampleType::f32, colours), 1, 0), 0, 1);
  const double low = std::ranges::min(soft.values), range = std::ranges::max(soft.values) - low;
  return {width, height, colours, type,
          [&](int x, int y, int c) { return range > 0 ? (soft.value(x, y, c) - low) / range : 0.5; }};
}

Shape disc(double x, double y, double radius, double feather) {
  return [=](int px, int py) {
    const double depth = radius - std::hypot(px - x, py - y);
    return feather > 0 ? std::clamp(depth / feather, 0.0, 1.0) : depth >= 0 ? 1.0 : 0.0;
  };
}

}  // namespace testing
