#include "retouch/erase.h"

#include <deque>
#include <map>

#include "core/parallel.h"
#include "image/morphology.h"
#include "retouch/fill.h"

namespace correlate::retouch {
namespace {

// A thin hole, such as a line of text, is filled in pieces of so many times its thickness, within these
// limits in pixels.
constexpr double piece_per_thickness = 3;
constexpr int least_piece = 32, largest_piece = 1024;
// A hole is cut up if less than this share of the places near it could fill it, down to pieces of so many
// pixels.
constexpr double least_choice = 0.03;
constexpr int smallest_piece = 6;
// So it is if its best donor is not plausible, down to this size.
constexpr int least_doubted = 20;
// A thing may stick out of its hole by this share of the hole's size.
constexpr double most_protrusion = 0.3;
// The rim that tells the ground's colours is this share of it wide.
constexpr double rim_share = 0.07;
// A hole waits for its neighbours to be filled while less than this share of its surroundings is known.
constexpr double ripe_share = 0.3;
// The most sites that are worked on at once, their pixels, and the most that are looked at to find them.
constexpr std::size_t most_sites = 24, most_site_pixels = 3'000'000, most_passed_over = 200;

// With the parts of the thing that stick out: what touches the hole, is unlike the ground, and ends nearby.
Raster with_protrusions(const Raster& hole, const Ground& ground) {
  const Rect reach =
                 hole.bounds().grown(static_cast<int>(most_protrusion * std::sqrt(hole.bounds().area())) + 2),
             area = intersection(reach, ground.rect());
  const auto [picture, known] = ground.view(area);
  const ColourRange range(picture, known);
  const Raster unlike = zeros(area), parts = zeros(area), own = extended(hole, area),
               beside = dilated(own, 1);
  for_each_pixel(area, [&](Point at) {
    *unlike.at(0, at.x, at.y) = *known.at(0, at.x, at.y) > 0 && !range.holds(colour_at(picture, at)) ? 1 : 0;
  });
  for (const std::vector<Point>& part : components_of(unlike)) {
    const auto touching =
        std::ranges::count_if(part, [&](Point at) { return *beside.at(0, at.x, at.y) > 0; });
    const bool ends =
        std::ranges::all_of(part, [&](Point at) { return reach.grown(-1).contains({at.x, at.y, 1, 1}); });
    // A thing that only grazes the hole is another one.
    if (!ends || touching < 4 || static_cast<double>(touching * touching) < static_cast<double>(part.size()))
      continue;
    for (const Point at : part) *parts.at(0, at.x, at.y) = 1;
  }
  if (bounds_within(parts).empty()) return hole;
  const Raster whole =
      combined([](float inside, float more, float may) { return std::max(inside, more * may); }, own,
               dilated(parts, 2), known);
  return whole.cropped(bounds_within(whole));
}

ColourRange colours_along_rim(const Raster& hole, const Ground& ground) {
  const int width = std::max(static_cast<int>(rim_share * std::sqrt(hole.bounds().area())), 3);
  const auto [picture, known] = ground.view(intersection(hole.bounds().grown(width), ground.rect()));
  const Raster own = extended(hole, known.bounds());
  return {picture, combined([](float near, float inside, float may) { return near * (1 - inside) * may; },
                            dilated(own, width), own, known)};
}

class Eraser {
 public:
  Eraser(Correlator& correlator, const PreparedLayer& scene, const Control& control)
      : ground(scene), correlator_(correlator), control_(control) {}

  void add(const Raster& mask, int side, ColourRange colours) {
    for (const Rect& piece : cut_evenly(mask.bounds(), side)) {
      const Rect bounds = bounds_within(mask.cropped(piece));
      if (bounds.empty()) continue;
      waiting_.push_back(ground.open(mask.cropped(bounds)));
      colours_[waiting_.back()] = colours;
      left_ += static_cast<double>(bounds.area());
    }
  }

  // Returns whether all have been filled.
  bool fill_all() {
    for (bool patient = true; !waiting_.empty();) {
      const double before = done_;
      unripe_.clear();
      while (!waiting_.empty()) {
        fill(next_wave(), patient ? ripe_share : 0);
        control_.tell(Phase::correlating, done_ / (done_ + left_ + 1));
      }
      if (done_ == before && !patient) return false;
      patient = done_ > before;
      waiting_ = unripe_;
    }
    return true;
  }

  Ground ground;

 private:
  struct Work {
    int hole;
    std::optional<Site> site{};
    std::optional<DonorSearch> search{};
    std::optional<Raster> piece{};
  };

  // Holes whose sites do not meet, so that none needs another's result.
  std::vector<int> next_wave() {
    std::vector<int> wave, passed_over;
    std::vector<Rect> boxes;
    for (std::size_t pixels = 0; !waiting_.empty() && wave.size() < most_sites && pixels < most_site_pixels &&
                                 passed_over.size() < most_passed_over;
         waiting_.pop_front()) {
      const Rect box = Site::box_around(ground.mask_of(waiting_.front()).bounds(), ground.rect());
      if (std::ranges::any_of(boxes, [&](const Rect& other) { return !intersection(box, other).empty(); })) {
        passed_over.push_back(waiting_.front());
        continue;
      }
      wave.push_back(waiting_.front());
      pixels += boxes.emplace_back(box).area();
    }
    waiting_.insert(waiting_.begin(), passed_over.begin(), passed_over.end());
    return wave;
  }

  [[nodiscard]] int longer_side(int hole) const {
    return std::max(ground.mask_of(hole).bounds().width, ground.mask_of(hole).bounds().height);
  }

  void fill(std::span<const int> wave, double least_known) {
    std::deque<Work> all;
    for (const int hole : wave) all.push_back({hole});
    const auto count = static_cast<int>(all.size());
    parallel_for(count, [&](int index) {
      const Site& site = all[index].site.emplace(ground, all[index].hole, colours_.at(all[index].hole));
      if (area_of(site.around.known) >
          least_known * (static_cast<double>(site.box.area()) - area_of(site.hole)))
        all[index].search.emplace(ground, site);
    });
    for (Work& work : all)
      if (work.search) work.search->correlate(correlator_, control_);
    parallel_for(count, [&](int index) {
      auto& [hole, site, search, piece] = all[index];
      if (!search) return;
      const bool is_last_resort = longer_side(hole) <= smallest_piece;
      if (search->choice() < least_choice && !is_last_resort) return;
      const std::vector<Donor> donors = search->best();
      if (longer_side(hole) <= least_doubted || (!donors.empty() && donors[0].is_plausible(*site)))
        piece = fill_from(donors, *site, ground, {});
    });
    control_.check();
    for (const auto& [hole, site, search, piece] : all) {
      if (!search) {
        unripe_.push_back(hole);
        continue;
      }
      const Raster mask = ground.mask_of(hole);
      left_ -= static_cast<double>(mask.bounds().area());
      ground.close(hole);
      if (piece) {
        ground.overlay.add(*piece);
        done_ += static_cast<double>(mask.bounds().area());
      } else {
        add(mask, divide_up(longer_side(hole), 2), site->colours);
      }
    }
  }

  Correlator& correlator_;
  const Control& control_;
  std::deque<int> waiting_, unripe_;
  std::map<int, ColourRange> colours_;  // by hole
  double done_ = 0, left_ = 0;          // in pixels
};

}  // namespace

Erasure erase(Correlator& correlator, const PreparedLayer& scene, std::span<const Raster> holes,
              std::span<const Raster> untouchable, const Control& control) {
  Ground as_given(scene);
  std::vector<Raster> masks;
  for (const Raster& hole : holes) {
    control.check();
    const Rect inside = intersection(hole.bounds(), scene.layer().rect());
    if (!inside.empty())
      as_given.open(
          masks.emplace_back(above(premultiplied(hole.cropped(inside), read_raster(scene, inside, 1)))));
  }
  std::vector<ColourRange> colours(masks.size());
  parallel_for(static_cast<int>(masks.size()), [&](int index) {
    masks[index] = with_protrusions(masks[index], as_given);
    colours[index] = colours_along_rim(masks[index], as_given);
  });
  Eraser eraser(correlator, scene, control);
  for (const Raster& mask : untouchable) eraser.ground.open(mask);
  for (std::size_t index = 0; const Raster& mask : masks)
    eraser.add(
        mask,
        std::clamp(static_cast<int>(piece_per_thickness * thickness_of(mask)), least_piece, largest_piece),
        colours[index++]);
  const bool complete = eraser.fill_all();
  return {std::move(eraser.ground.overlay), complete};
}

}  // namespace correlate::retouch
