#include "find/threshold.h"
#include "image/filters.h"
#include "retouch/erase.h"
#include "retouch/graft.h"
#include "retouch/tile.h"
#include "support/harness.h"
#include "support/trial.h"

namespace testing::retouch_tests {
namespace {

using namespace correlate;

// Any size from 1 pixel up, any precision, and now and then a hole in the alpha.
Picture any_picture(Random& random, int longest) {
  const int width = between(random, 1, longest), height = between(random, 1, longest);
  Picture picture = clouds(width, height, 1.5, random(), static_cast<SampleType>(between(random, 0, 4)),
                           between(random, 0, 1) * 2 + 1);
  if (const Shape hole =
          disc(width * uniform(random), height * uniform(random), std::min(width, height) / 4.0);
      between(random, 0, 2) == 0)
    picture.with_alpha([&](int x, int y) { return x + y == 0 ? 1 : 1 - hole(x, y); });
  return picture;
}

Rect any_part(Random& random, const Picture& picture) {
  const int x = between(random, 0, picture.width - 1), y = between(random, 0, picture.height - 1);
  return {x, y, between(random, 1, std::min(picture.width - x, 40)),
          between(random, 1, std::min(picture.height - y, 40))};
}

void check_sane(const Raster& raster, unsigned seed) {
  for_each_pixel(raster.bounds(), [&](Point at) {
    for (int c = 0; c < raster.channels(); ++c)
      CHECK(std::abs(*raster.at(c, at.x, at.y) - 0.5) < 2, "seed ", seed);
    CHECK(raster.weight(at) >= 0 && raster.weight(at) <= 1.0001, "seed ", seed);
  });
}

Picture repeated(const Picture& cell, int side) {
  return {side, side, cell.colours, cell.type,
          [&](int x, int y, int c) { return cell.value(x % cell.width, y % cell.height, c); }};
}

void holes_are_covered_whatever_they_are() {
  for (unsigned seed = 0; seed < 12; ++seed) {
    Random random(seed);
    const Picture picture = any_picture(random, 120);
    std::vector<Raster> holes(between(random, 1, 4));
    for (Raster& hole : holes) hole = ones(any_part(random, picture));
    const SharedLayer scene = picture.prepared();
    const retouch::Erasure erasure = retouch::erase(shared_correlator(), *scene, holes, {}, {});
    const Raster pieces = erasure.overlay.alone(scene->layer().rect()),
                 ground = read_raster(*scene, pieces.bounds(), 1);
    check_sane(pieces, seed);
    for (const Raster& hole : erasure.complete ? std::span(holes) : std::span<Raster>())
      for_each_pixel(hole.bounds(),
                     [&](Point at) { CHECK(pieces.weight(at) == ground.weight(at), "seed ", seed); });
  }
}

void a_pattern_is_continued_and_cut_out_exactly() {
  for (unsigned seed = 0; seed < 4; ++seed) {
    Random random(seed);
    const int width = between(random, 9, 30), height = between(random, 9, 30);
    const Picture pattern = repeated(clouds(width, height, 1, seed, SampleType::u8, 3), 170);
    Picture spoilt = pattern;
    const Rect hole = any_part(random, pattern);
    spoilt.paste(noise(hole.width, hole.height, seed, SampleType::u8, 3), hole.x, hole.y);
    const Raster filled =
        retouch::erase(shared_correlator(), *spoilt.prepared(), std::array{ones(hole)}, {}, {})
            .overlay.alone(hole);
    for_each_pixel(hole, [&](Point at) {
      CHECK(std::abs(*filled.at(1, at.x, at.y) - pattern.value(at.x, at.y, 1)) < 1e-3, "seed ", seed);
    });
    const retouch::Tile tile =
        retouch::make_tile(shared_correlator(), *pattern.prepared(), {0, 0, 170, 170}, {}, {});
    CHECK(tile.lattice && tile.size() == (Size{width, height}), "seed ", seed);
  }
}

void any_picture_gives_a_tile_of_the_size_asked_for() {
  for (unsigned seed = 0; seed < 16; ++seed) {
    Random random(seed);
    const Picture picture = any_picture(random, 130);
    if (std::min(picture.width, picture.height) < retouch::least_texture_side) continue;
    const int side = between(random, 0, 1) * between(random, 1, 200);
    const retouch::Tile tile =
        retouch::make_tile(shared_correlator(), *picture.prepared(), {0, 0, picture.width, picture.height},
                           {side, seed % 2 == 0}, {});
    CHECK(!tile.lattice && std::min(tile.size().width, tile.size().height) >= std::max(side, 1), "seed ",
          seed);
    check_sane(tile.unit, seed);
  }
}

void a_graft_of_any_part_holds_it() {
  for (unsigned seed = 0; seed < 12; ++seed) {
    Random random(seed);
    const Picture target = any_picture(random, 110);
    const Rect selected = any_part(random, target);
    const retouch::GraftOptions options{
        seed % 3 == 0, seed % 2 == 0 ? std::optional(align::Motion::automatic) : std::nullopt};
    const std::optional<retouch::Graft> graft = retouch::plan_graft(
        shared_correlator(), {target.prepared(), target.prepared(), {}}, ones(selected), options, {});
    CHECK(graft || options.motion, "seed ", seed);
    if (!graft) continue;
    const auto [least, most] = extremes_of(graft->mask_in(selected));
    CHECK(options.finds_changes ? most == 0 : least == 1, "seed ", seed);
    const Raster copy = graft->pairing.source_in(graft->bounds(), 0);
    graft->recolouring.apply(copy);
    for_each_pixel(copy.bounds(), [&](Point at) {
      CHECK(copy.weight(at) == 0 || std::abs(*copy.at(0, at.x, at.y) - target.value(at.x, at.y, 0)) < 1e-3,
            "seed ", seed);
    });
  }
}

void the_threshold_falls_into_the_gap() {
  const auto threshold = [](std::vector<double> scores, double chance) {
    for (int rank = 1; rank <= 100; ++rank) scores.push_back(chance - 0.03 * std::log(rank));
    return find::widest_gap(scores, std::nullopt, 0.8).value_or(find::Gap{-1, 0}).threshold;
  };
  const auto lies_between = [](double value, double low, double high) {
    return value > low && value <= high;
  };
  CHECK(lies_between(threshold({1, 0.78, 0.75, 0.7, 0.66, 0.6}, 0.35), 0.35, 0.6));
  // Exact copies, and letters that look like them.
  CHECK(lies_between(threshold({1, 1, 1, 0.85, 0.85, 0.84}, 0.6), 0.85, 1));
  CHECK(threshold({0.45, 0.42}, 0.2) == -1);
  CHECK(threshold({1}, 0.6) == -1 && threshold({}, 0.5) == -1);
}

const Group group("retouch", {TEST(holes_are_covered_whatever_they_are),
                              TEST(a_pattern_is_continued_and_cut_out_exactly),
                              TEST(any_picture_gives_a_tile_of_the_size_asked_for),
                              TEST(a_graft_of_any_part_holds_it), TEST(the_threshold_falls_into_the_gap)});

}  // namespace
}  // namespace testing::retouch_tests
