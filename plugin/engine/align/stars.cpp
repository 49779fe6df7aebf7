#include "align/stars.h"

#include "core/parallel.h"
#include "image/filters.h"

namespace correlate::align {
namespace {

// Enough for hot pixels to leave some stars on the list.
constexpr std::size_t most_glints = 300;
constexpr int star_reach = 6, background_reach = 16;

// Anything that stands out.
struct Glint {
  float height;
  bool round;
  Star star;
};

template <typename Thing, typename Height>
void keep_highest(std::vector<Thing>& things, const Height& height) {
  std::ranges::stable_sort(things, std::greater(), height);
  things.resize(std::min(things.size(), most_glints));
}

// A part of a picture less its background, small enough to have one level of noise.
class Patch {
 public:
  Patch(const Raster& picture, const Rect& area)
      : area_(intersection(area, picture.bounds().grown(-star_reach - 2))),
        picture_(picture.cropped(area.grown(background_reach + 2 * star_reach))),
        background_(blurred(picture_, background_reach)),
        band_(blurred(picture_, 3)) {
    std::vector<float> sizes;
    float brightest = 0;
    for (int y = band_.bounds().y; y < band_.bounds().bottom(); ++y) {
      std::ranges::transform(band_.row(0, y), background_.row(0, y), band_.row(0, y).begin(), std::minus());
      for (int x = band_.bounds().x; y % 4 == 0 && x < band_.bounds().right(); x += 4) {
        if (band_.weight({x, y}) > 0) sizes.push_back(std::abs(height({x, y})));
        brightest = std::max(brightest, std::abs(*background_.at(0, x, y)));
      }
    }
    if (sizes.empty()) return;
    // Not the median, which is 0 in a sky that was clipped to black. Rounding is noise too.
    const auto ninth_tenth = sizes.begin() + std::ssize(sizes) * 9 / 10;
    std::ranges::nth_element(sizes, ninth_tenth);
    noise_ = *ninth_tenth / 1.645F + 1e-5F * brightest;
  }

  [[nodiscard]] std::vector<Glint> glints() const {
    std::vector<Point> tops;
    for (int y = area_.y; y < area_.bottom(); ++y) {
      for (int x = area_.x; x < area_.right(); ++x) {
        const float top = height({x, y});
        bool is_top = top > 6 * noise_;
        for (int i = 0; is_top && i < 9; ++i) is_top = height({x + i % 3 - 1, y + i / 3 - 1}) <= top;
        if (is_top && band_.weight({x, y}) > 0) tops.push_back({x, y});
      }
    }
    keep_highest(tops, [this](Point top) { return height(top); });
    std::vector<Glint> found(tops.size());
    std::ranges::transform(tops, found.begin(), [this](Point top) { return glint_at(top); });
    return found;
  }

 private:
  [[nodiscard]] float height(Point pixel) const { return *band_.at(0, pixel.x, pixel.y); }

  // Unlike the highest pixel, this is also the middle of a burnt-out star.
  [[nodiscard]] Spot middle_near(Point top) const {
    Spot middle = centre_of({top.x, top.y, 1, 1});
    const Rect around = Rect{top.x, top.y, 1, 1}.grown(star_reach + 2);
    for (int round = 0; round < 12; ++round) {
      Spot sum;
      double total = 0;
      for (int y = around.y; y < around.bottom(); ++y) {
        for (int x = around.x; x < around.right(); ++x) {
          const Spot place(x + 0.5, y + 0.5);
          const double nearness = std::max(1 - std::norm(place - middle) / (star_reach * star_reach), 0.0);
          const double weight = std::max(height({x, y}), 0.0F) * nearness * nearness;
          sum += weight * place;
          total += weight;
        }
      }
      if (std::norm(std::exchange(middle, sum / total) - sum / total) < 1e-5) break;
    }
    return middle;
  }

  [[nodiscard]] Glint glint_at(Point top) const {
    const Spot middle = middle_near(top);
    bool round = true;
    for (int i = 0; round && i < 24; ++i) {
      const Point pixel = pixel_at(middle + std::polar<double>(star_reach, 15 * degree * i));
      round = band_.weight(pixel) > 0 && height(pixel) < height(top) / 2;
    }
    const auto excess = [&](int dx, int dy) {
      return *picture_.at(0, top.x + dx, top.y + dy) - *background_.at(0, top.x, top.y);
    };
    const bool narrow = excess(-1, 0) + excess(1, 0) + excess(0, -1) + excess(0, 1) < 2.1 * excess(0, 0);
    return {height(top), round, {middle, std::pow(2.5 * noise_ / height(top), 2) + 2e-3, narrow}};
  }

  Rect area_;
  Raster picture_, background_, band_;
  float noise_ = HUGE_VALF;
};

}  // namespace

std::vector<Star> stars_of(const Raster& picture) {
  const std::vector<Rect> areas = cut(picture.bounds(), {384, 384});
  std::vector<std::vector<Glint>> found(areas.size());
  parallel_for(static_cast<int>(areas.size()), [&](int i) { found[i] = Patch(picture, areas[i]).glints(); });
  std::vector<Glint> glints;
  for (const std::vector<Glint>& some : found) glints.insert(glints.end(), some.begin(), some.end());
  keep_highest(glints, &Glint::height);
  if (std::ranges::count(glints, true, &Glint::round) * 4 < std::ssize(glints) * 3) return {};

  std::vector<Star> stars;
  for (const Glint& glint : glints) {
    const auto same = [&](const Star& star) { return std::abs(star.place - glint.star.place) < star_reach; };
    if (glint.round && std::ranges::none_of(stars, same)) stars.push_back(glint.star);
  }
  return stars;
}

}  // namespace correlate::align
