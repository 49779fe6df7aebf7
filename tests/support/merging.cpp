#include "support/merging.h"

#include <numeric>

#include "support/harness.h"
#include "support/trial.h"

namespace testing {
namespace {

namespace merge = correlate::merge;

// Lays packed samples with alpha over a picture.
void lay_over(Picture& below, const Rect& tile, const std::byte* bytes, const std::uint16_t* mask) {
  correlate::with_sample_type(below.type, [&]<typename Sample>(Sample) {
    const auto* pixel = reinterpret_cast<const Sample*>(bytes);
    const auto number = [&](int c) {
      return static_cast<double>(pixel[c]) / correlate::full_scale_of<Sample>();
    };
    for (int y = tile.y; y < tile.bottom(); ++y) {
      for (int x = tile.x; x < tile.right(); ++x, pixel += below.colours + 1) {
        const double opacity = number(below.colours) * (mask != nullptr ? *mask++ / 65535.0 : 1);
        double& alpha = below.alpha[below.index(x, y)];
        alpha += opacity * (1 - alpha);
        for (int c = 0; c < below.colours && opacity > 0; ++c) {
          double& value = below.values[below.index(x, y) * below.colours + c];
          value = std::lerp(value, number(c), opacity / alpha);
        }
      }
    }
  });
}

struct Contribution {
  double value, weight;
};

std::vector<Contribution> contributions(const std::vector<Placed>& frames, int x, int y, int channel) {
  std::vector<Contribution> all;
  for (const auto& [picture, warp] : frames) {
    const auto [column, row] = correlate::pixel_at(warp.backward({x + 0.5, y + 0.5}));
    if (!Rect{0, 0, picture.width, picture.height}.contains({column, row, 1, 1})) continue;
    const std::size_t at = picture.index(column, row);
    const double weight =
        (picture.alpha.empty() ? 1 : picture.alpha[at]) * (picture.mask.empty() ? 1 : picture.mask[at]);
    if (weight > 0 && std::isfinite(picture.value(column, row, 0) + picture.value(column, row, 1) +
                                    picture.value(column, row, 2)))
      all.push_back({picture.value(column, row, channel), weight});
  }
  std::ranges::sort(all, {}, &Contribution::value);
  return all;
}

double by_formula(const std::vector<Contribution>& sorted, merge::Method method) {
  const double heaviest = std::ranges::max(sorted, {}, &Contribution::weight).weight;
  if (method == merge::Method::lighten || method == merge::Method::darken) {
    const double sign = method == merge::Method::lighten ? 1 : -1;
    double extreme = -HUGE_VAL, pull = 0;
    for (const auto [value, weight] : sorted)
      if (weight == heaviest) extreme = std::max(extreme, sign * value);
    for (const auto [value, weight] : sorted)
      pull = std::max(pull, weight / heaviest * (sign * value - extreme));
    return sign * (extreme + pull);
  }
  if (method == merge::Method::median) {
    double from = -heaviest / 2, median = 0;
    for (const auto [value, weight] : sorted) from += weight / 2;
    for (double below = 0; const auto [value, weight] : sorted) {
      median +=
          value * std::max(std::min(below + weight, from + heaviest) - std::max(below, from), 0.0) / heaviest;
      below += weight;
    }
    return median;
  }
  double light = 0, total = 0;
  for (const auto [value, weight] : sorted) {
    light += weight * (value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4));
    total += weight;
  }
  light /= total;
  return light <= 0.0031308 ? 12.92 * light : 1.055 * std::pow(light, 1 / 2.4) - 0.055;
}

std::vector<double> differences(const Picture& one, const Picture& other, Rect area) {
  if (area.empty()) area = {0, 0, one.width, one.height};
  std::vector<double> all;
  for (int y = area.y; y < area.bottom(); ++y) {
    for (int x = area.x; x < area.right(); ++x) {
      for (int c = 0; c < one.colours; ++c)
        all.push_back(std::abs(one.value(x, y, c) - other.value(x, y, c)));
      CHECK(std::isfinite(all.back()), "at ", x, ", ", y);
    }
  }
  return all;
}

}  // namespace

Picture merged(const std::vector<Placed>& frames, merge::Method method, const MergeOptions& options,
               const correlate::Control& control) {
  const Picture& first = frames[0].picture;
  const correlate::Size size =
      options.size.area() > 0 ? options.size : correlate::Size{first.width, first.height};
  merge::Stack stack{{}, 0, size, first.colours, first.type, correlate::srgb_encoding};
  for (const auto& [picture, warp] : frames) {
    // No more than is asked for, as GIMP's layers are read.
    const merge::Excerpt whole{picture.prepared()->layer()};
    stack.frames.push_back({whole.layer.size, warp, std::bind_front(&merge::Excerpt::cut_to, whole)});
  }
  const merge::Plan plan =
      plan_for(stack, {method, options.without_ghosts, options.brightness, options.aligned}, control);
  Picture result(size.width, size.height, first.colours, plan.result_format().type,
                 [](int, int, int) { return 0; });
  result.alpha.resize(size.area());
  merge::Sinks sinks{[&](const Rect& tile, const std::byte* samples) {
    if (!options.as_masks) lay_over(result, tile, samples, nullptr);
  }};
  if (options.as_masks)
    sinks.copy = [&](int, const Rect& tile, const std::byte* samples, const std::uint16_t* mask) {
      lay_over(result, tile, samples, mask);
    };
  std::size_t& memory = shared_correlator().context().budget.buffers;
  const std::shared_ptr<void> restore(nullptr, [&memory, usual = memory](void*) { memory = usual; });
  if (options.memory > 0) memory = options.memory;
  merge_frames(shared_correlator().context(), plan, sinks, control);
  return result;
}

void check_formula(const std::vector<Placed>& frames, merge::Method method) {
  const Picture result = merged(frames, method, {.without_ghosts = false});
  const double step = result.type == SampleType::u8     ? 1 / 255.0
                      : result.type == SampleType::u16  ? 1 / 65535.0
                      : result.type == SampleType::half ? 1e-3
                                                        : 2e-7;
  for (int y = 0; y < result.height; ++y) {
    for (int x = 0; x < result.width; ++x) {
      for (int c = 0; c < result.colours; ++c) {
        const std::vector<Contribution> all = contributions(frames, x, y, c);
        const double cover = all.empty() ? 0 : std::ranges::max(all, {}, &Contribution::weight).weight;
        CHECK(std::abs(result.alpha[result.index(x, y)] - cover) <= step, "at ", x, ", ", y);
        if (all.empty()) continue;
        const auto lighter =
            std::ranges::count_if(all, [&](const Contribution& one) { return one.weight < cover; });
        // Of several lighter pixels, the kernel keeps one, which need not be the one that pulls most in the
        // end.
        if (lighter > 1 && (method == merge::Method::lighten || method == merge::Method::darken)) {
          CHECK(result.value(x, y, c) >= all.front().value && result.value(x, y, c) <= all.back().value);
          continue;
        }
        const double allowed = method == merge::Method::mean || lighter > 0 ? step + 1e-5
                               : method == merge::Method::median            ? 0.51 * step
                                                                            : 0;
        const double truth = by_formula(all, method);
        CHECK(std::abs(result.value(x, y, c) - truth) <= allowed * std::max(1.0, truth), "method ",
              static_cast<int>(method), " at ", x, ", ", y, ": ", result.value(x, y, c), " for ", truth);
      }
    }
  }
}

double largest_difference(const Picture& one, const Picture& other, Rect area) {
  return std::ranges::max(differences(one, other, area));
}

double psnr(const Picture& one, const Picture& other, Rect area) {
  const std::vector<double> all = differences(one, other, area);
  return -10 * std::log10(std::inner_product(all.begin(), all.end(), all.begin(), 1e-30) /
                          static_cast<double>(all.size()));
}

}  // namespace testing
