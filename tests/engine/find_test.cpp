#include "find/find.h"

#include <cmath>
#include <set>

#include "find/core.h"
#include "find/eigen_templates.h"
#include "find/peak_sink.h"
#include "find/shape.h"
#include "register/overlap_score.h"
#include "resample/resample.h"
#include "support/harness.h"
#include "support/reference.h"
#include "support/trial.h"

namespace testing::find_tests {
namespace {

using correlate::degree;
using correlate::Point;
using correlate::Spot;
using correlate::Transform;
namespace find = correlate::find;

find::Findings search(const Picture& scene, const Picture& pattern, const find::Options& options = {},
                      Measure measure = Measure::normalized, double min_overlap = 1) {
  return find::find_matches(shared_correlator(),
                            {scene.prepared(), pattern.prepared(), measure, Channels::color, min_overlap},
                            options, {});
}

void check_places(const find::Findings& findings, const std::vector<Point>& places) {
  CHECK(findings.matches.size() == places.size(), findings.matches.size(), " for ", places.size());
  for (std::size_t i = 0; i < places.size(); ++i)
    CHECK(findings.matches[i].pose.is_shift() &&
              findings.matches[i].pose.shift() == correlate::spot_of(places[i]),
          i, findings.matches[i].pose.shift());
}

Picture flat(int width, int height, double value) {
  return {width, height, 1, SampleType::u8, [=](int, int, int) { return value; }};
}

void a_threshold_of_one_finds_the_exact_copies() {
  Picture scene = clouds(300, 200, 2, 1, SampleType::u8, 3), pattern = noise(20, 20, 2, SampleType::u8, 3);
  std::vector<Point> places(20);
  for (int i = 0; i < 20; ++i) places[i] = {i % 5 * 70, i / 5 * 60};
  for (const Point place : places) scene.paste(pattern, place.x, place.y);
  Picture nearly = pattern;
  nearly.set(3, 3, 0, std::abs(pattern.value(3, 3, 0) - 1 / 255.0));
  scene.paste(nearly, 35, 30);
  for (const Measure measure : {Measure::normalized, Measure::difference})
    check_places(search(scene, pattern, {1}, measure), places);
  check_places(search(scene, pattern, {1, 3}), {places.begin(), places.begin() + 3});
  check_places(search(scene, pattern, {.threshold = 1, .centres = Rect{60, 60, 100, 30}}),
               {places[6], places[7]});
  // The centre is the layer's, wherever in it the picture lies.
  Picture margined(60, 20, 3, SampleType::u8, [](int, int, int) { return 0; });
  margined.paste(pattern, 0, 0);
  margined.with_alpha([](int x, int) { return x < 20 ? 1 : 0; });
  check_places(search(scene, margined, {.threshold = 1, .centres = Rect{95, 60, 10, 30}}), {places[6]});
}

// The documented rule, on every placement's float64 score.
std::vector<Point> expected_matches(const Picture& scene, const Picture& pattern, double threshold,
                                    double min_overlap) {
  const Reference reference(scene, pattern, Measure::normalized, Channels::color, min_overlap);
  const Rect all{-pattern.width, -pattern.height, scene.width + pattern.width + 1,
                 scene.height + pattern.height + 1};
  std::vector<double> scores;
  for (const Rect& at : cut(all, {1, 1}))
    scores.push_back(reference.at(at.x, at.y).scored ? reference.at(at.x, at.y).score : -2);
  std::set<std::tuple<double, int, int>> peaks;
  for (const Rect& at : cut(all.grown(-1), {1, 1})) {
    const double score = scores[all.index_of(at.x, at.y)];
    if (score >= threshold && std::ranges::none_of(cut(at.grown(1), {1, 1}), [&](const Rect& near) {
          return scores[all.index_of(near.x, near.y)] > score;
        }))
      peaks.emplace(-score, at.y, at.x);
  }
  std::vector<Point> kept;
  const Rect box{0, 0, pattern.width, pattern.height};
  for (const auto& peak : peaks) {
    const Point at{std::get<2>(peak), std::get<1>(peak)};
    if (std::ranges::none_of(kept, [&](Point other) {
          return 4 * intersection(box, box.moved(at.x - other.x, at.y - other.y)).area() > box.area();
        }))
      kept.push_back(at);
  }
  return kept;
}

void no_peak_is_lost_or_doubled_at_a_seam() {
  const Picture scene = clouds(520, 420, 1.5, 3), pattern = scene.crop({40, 50, 7, 6});
  const std::vector<Point> expected = expected_matches(scene, pattern, 0.7, 0.6);
  CHECK(expected.size() > 500);
  correlate::Correlator& correlator = shared_correlator();
  const std::size_t usual = correlator.context().budget.buffers;
  // Small tiles, in several bands.
  correlator.force_transform(correlate::Size{64, 32});
  correlator.context().budget.buffers = 400'000;
  const find::Findings findings = search(scene, pattern, {0.7, 100000}, Measure::normalized, 0.6);
  correlator.force_transform({});
  correlator.context().budget.buffers = usual;
  check_places(findings, expected);
  const Reference reference(scene, pattern, Measure::normalized, Channels::color, 0.6);
  for (std::size_t i = 0; i < expected.size(); ++i)
    CHECK(std::abs(findings.matches[i].score - reference.at(expected[i].x, expected[i].y).score) < 1e-6);
}

void plateaus_give_their_first_matches() {
  const Picture board(900, 700, 1, SampleType::u8, [](int x, int y, int) { return (x + y) % 2; });
  Picture marred = board.crop({0, 0, 16, 16});
  marred.set(5, 5, 0, 0.4);
  const std::vector<Point> first{{0, 0}, {12, 0}, {24, 0}};
  check_places(search(board, board.crop({0, 0, 16, 16}), {0.8, 3}), first);
  check_places(search(board, board.crop({0, 0, 16, 16}), {0.8, 3, 180}), first);
  check_places(search(board, marred, {0.8, 3}), first);
  check_places(search(board, marred, {1, 3}), {});
  for (const double grey : {0.5, 0.55})
    check_places(search(flat(900, 700, 0.5), flat(16, 16, grey), {0.8, 3}, Measure::difference), first);
  CHECK(search(flat(200, 100, 0.5), flat(1, 1, 0.5), {0.8, 100000}, Measure::difference).matches.size() ==
        20000);
}

void a_flat_pattern_needs_difference() {
  CHECK(error_of([] { search(noise(64, 64, 4), flat(10, 10, 0.5)); }).fault() ==
        correlate::Fault::flat_pattern);
}

void no_match_tells_the_best_score() {
  const Picture scene = noise(90, 70, 5), pattern = noise(12, 12, 6);
  const find::Findings findings = search(scene, pattern);
  CHECK(findings.matches.empty() &&
        std::abs(*findings.best - search(scene, pattern, {0}).matches[0].score) < 1e-4);
}

void colour_tells_red_from_green() {
  const Picture scene(120, 50, 3, SampleType::u8, [](int x, int y, int c) {
    return disc(25, 25, 12)(x, y) > 0   ? (c == 1 ? 0.3 : 0)
           : disc(85, 25, 12)(x, y) > 0 ? (c == 0 ? 1 : 0)
                                        : 1;
  });
  check_places(search(scene, scene.crop({67, 7, 36, 36}), {0.95}), {{67, 7}});
}

void a_soft_sprite_is_found_on_a_transparent_sheet() {
  Picture sheet = clouds(120, 90, 1, 7, SampleType::u8, 3);
  sheet.with_alpha([](int x, int y) { return disc(30, 30, 14, 5)(x, y) + disc(85, 55, 14, 5)(x, y); });
  const find::Findings findings = search(sheet, sheet.crop({65, 35, 40, 40}));
  check_places(findings, {{65, 35}});
  CHECK(findings.matches[0].score == 1);
}

void turned_and_resized_copies_are_refined() {
  const auto thing = [](Spot at, int c) {
    return 0.5 + 0.15 * (std::sin(at.real() / 4 + c) + std::sin(std::norm(at) / 500) +
                         std::cos(at.imag() / 3 + at.real() * at.imag() / 300));
  };
  const Picture pattern(64, 64, 3, SampleType::u8,
                        [&](int x, int y, int c) { return thing({x + 0.5, y + 0.5}, c); });
  const std::vector<Transform> poses{
      Transform::translation({5, 7}), Transform::taking({32, 32}, {150, 60}, {0, 1}),
      Transform::taking({32, 32}, {260.3, 70.6}, std::polar(1.3, -143 * degree)),
      Transform::taking({32, 32}, {60.8, 150.1}, std::polar(0.72, 31 * degree))};
  const Picture background = clouds(330, 200, 2, 8, SampleType::u8, 3);
  const Picture scene(330, 200, 3, SampleType::u8, [&](int x, int y, int c) {
    for (const Transform& pose : poses)
      if (const Spot at = pose.inverse()({x + 0.5, y + 0.5});
          std::max(std::abs(at.real() - 32), std::abs(at.imag() - 32)) < 32)
        return thing(at, c);
    return background.value(x, y, c);
  });
  for (const Measure measure : {Measure::normalized, Measure::difference}) {
    const std::vector<find::Found> all = search(scene, pattern, {0.93, 1000, 180, 1.5}, measure).matches;
    CHECK(all.size() == poses.size(), all.size());
    for (const Transform& pose : poses)
      CHECK(std::ranges::any_of(
                all,
                [&](const find::Found& found) { return found.pose.distance_to(pose, {0, 0, 64, 64}) < 0.2; }),
            pose.turn());
    CHECK(all[1].score == 1 && all[2].score < 1 && all[0].pose.shift() == poses[0].shift());
  }
  CHECK(search(scene, pattern, {0.93, 1000, 40, 1.5}).matches.size() == 2);
  CHECK(search(scene, pattern, {0.93, 1000, 180, 1}).matches.size() == 2);
}

void the_corners_tell_the_angle_where_the_middle_is_round() {
  const Picture pattern(64, 64, 1, SampleType::u16, [&](int x, int y, int) {
    const double radius = std::hypot(x - 31.5, y - 31.5);
    return radius > 33 ? (x < 32 ? 0.1 : 0.35) + (y < 32 ? 0 : 0.5) : 0.5 + 0.35 * std::cos(radius / 3);
  });
  Picture scene = clouds(260, 100, 2, 6, SampleType::u16);
  for (int turns = 1; turns <= 3; ++turns) {
    const Transform back = Transform::taking({32, 32}, {32, 32}, std::polar(1.0, -90 * turns * degree));
    scene.paste({64, 64, 1, SampleType::u16,
                 [&](int x, int y, int) {
                   const Point from = correlate::pixel_at(back({x + 0.5, y + 0.5}));
                   return pattern.value(from.x, from.y, 0);
                 }},
                80 * turns - 71, 17);
  }
  const std::vector<find::Found> all = search(scene, pattern, {.max_angle = 180}).matches;
  CHECK(all.size() == 3, all.size());
  for (const find::Found& found : all) {
    const double turns = std::round((found.pose({32, 32}).real() + 39) / 80);
    CHECK(std::abs(found.pose.turn() - std::polar(1.0, 90 * turns * degree)) < 0.1, found.pose.turn());
  }
}

void eigen_templates_span_the_drawings() {
  for (const int seed : {1, 2, 3}) {
    const correlate::Raster picture =
        read_raster(*clouds(24, 24, seed, seed, SampleType::f32, 3).prepared(), {0, 0, 24, 24}, 3);
    std::vector<correlate::Raster> drawings;
    for (int angle = 0; angle < 360; angle += 6) {
      const auto turn = Transform::taking({12, 12}, {12, 12}, std::polar(1.0, angle * correlate::degree));
      drawings.push_back(find::in_disc(resampled(picture, turn, picture.bounds()), {12, 12}, 10));
    }
    const find::EigenTemplates basis(drawings, 0.02);
    CHECK(basis.templates.size() < drawings.size() * 3 / 4, basis.templates.size());
    for (int i = 0; i < std::ssize(drawings); ++i) {
      double mixed = 0;
      for (int k = 0; k < std::ssize(basis.templates); ++k)
        mixed += basis.shares[i][k] *
                 overlap_score(drawings[i], basis.templates[k], {}, Measure::normalized).score;
      CHECK(mixed >= std::sqrt(1 - 0.02) - 1e-4 && mixed < 1.0001, seed, " ", i, " ", mixed);
    }
  }
}

// Plants a pattern of 48 pixels at eight angles. `thing` takes a point as seen from its centre.
void check_angles_are_told(const std::function<double(Spot)>& thing) {
  const Spot centre(24, 24);
  std::vector<Transform> poses(8);
  for (int i = 0; i < 8; ++i)
    poses[i] = Transform::taking(centre, Spot(45.3 + 81.1 * (i % 4), i < 4 ? 44.6 : 125.2),
                                 std::polar(1.0, 0.3 + 0.77 * i));
  const auto value_at = [&](Spot at) { return std::abs(at - centre) < 23 ? thing(at - centre) : 0.5; };
  const Picture scene(340, 170, 1, SampleType::f32, [&](int x, int y, int) {
    return value_at(poses[std::min(x / 85, 3) + 4 * (y / 85)].inverse()({x + 0.5, y + 0.5}));
  });
  const Picture pattern(48, 48, 1, SampleType::f32,
                        [&](int x, int y, int) { return value_at({x + 0.5, y + 0.5}); });
  const auto matches = search(scene, pattern, {0.9, 100, 180}).matches;
  CHECK(matches.size() == poses.size(), matches.size());
  for (const Transform& pose : poses) {
    const auto fits = [&](const find::Found& found) {
      return found.pose.distance_to(pose, {0, 0, 48, 48}) < 0.5;
    };
    CHECK(std::ranges::any_of(matches, fits), pose.degrees());
  }
}

// The mark hardly shows in the reduced scene.
void a_gear_is_turned_by_its_mark() {
  for (const int teeth : {2, 6, 9})
    check_angles_are_told([&](Spot at) {
      return 0.5 + 0.3 * std::cos(teeth * std::arg(at)) * std::sin(std::abs(at) * 0.136) +
             0.3 * std::exp(-std::norm(at - Spot(12, 3)) / 6);
    });
}

// Nearly all of its variation is the same at every angle.
void a_coin_is_turned_by_its_faint_relief() {
  check_angles_are_told([](Spot at) {
    const double relief = std::sin(0.5 * at.real() + 0.02 * at.imag() * at.imag()) +
                          std::sin(0.45 * at.imag() + 0.015 * at.real() * at.imag() + 1);
    return 0.5 + (0.4 + 0.07 * relief) * std::clamp(21 - std::abs(at), 0.0, 3.0) / 3;
  });
}

// It is too thin to be reduced, so its drawings are large, and made a few at a time.
void a_long_thin_pattern_is_found_at_its_last_angle() {
  const Picture world = clouds(640, 120, 2, 40);
  const Transform truth = Transform::taking({300, 3}, {320, 60}, std::polar(1.0, 4.4 * degree));
  const correlate::Raster strip = correlate::resampled(
      correlate::read_raster(*world.prepared(), {0, 0, 640, 120}, 1), truth, {0, 0, 600, 6});
  const Picture pattern(600, 6, 1, SampleType::u16, [&](int x, int y, int) { return *strip.at(0, x, y); });
  const find::Findings findings = search(world, pattern, {.threshold = 0.95, .max_angle = 4.5});
  CHECK(findings.matches.size() == 1, findings.matches.size());
  CHECK(findings.matches[0].pose.distance_to(truth, strip.bounds()) < 0.2, findings.matches[0].pose.turn());
}

void a_small_sprite_is_found_at_the_least_scale() {
  for (unsigned seed = 0; seed < 6; ++seed) {
    const Picture sprite = noise(24, 24, seed, SampleType::u8, 3);
    Picture scene = clouds(120, 100, 2, seed + 9, SampleType::u8, 3);
    scene.paste({16, 16, 3, SampleType::u8,
                 [&](int x, int y, int c) {
                   double sum = 0;
                   for (int i = 0; i < 9; ++i)
                     sum += sprite.value((3 * x + i % 3) / 2, (3 * y + i / 3) / 2, c);
                   return sum / 9;
                 }},
                70, 50);
    const find::Findings findings = search(scene, sprite, {.max_scale = 1.5});
    CHECK(findings.matches.size() == 1, seed);
    CHECK(findings.matches[0].pose.distance_to(Transform::taking(0, {70, 50}, 1 / 1.5), {0, 0, 24, 24}) < 0.3,
          seed);
  }
}

void kept_transforms_give_the_same_map() {
  const correlate::SharedLayer scene = clouds(150, 130, 1, 9).prepared();
  const auto map_of = [&](const correlate::SharedLayer& of, unsigned seed, int* transforms) {
    const correlate::Comparison comparison(of, noise(17, 17, seed).with_alpha(disc(8, 8, 8)).prepared(),
                                           Measure::normalized, Channels::luminance, 1);
    correlate::ScoreMap map({0, 0, 134, 114});
    auto& observer = shared_correlator().context().backend().slicing.observer;
    observer = [&](const correlate::device::SliceRecord& record) {
      for (const auto& part : record.parts) *transforms += part.first == "rows_forward" ? 1 : 0;
    };
    shared_correlator().fill(comparison, Method::repeated, map.placements(), map, {});
    observer = nullptr;
    return map;
  };
  int first = 0, again = 0, fresh = 0;
  map_of(scene, 1, &first);
  const correlate::ScoreMap kept = map_of(scene, 2, &again);
  CHECK(same_bytes(kept, map_of(clouds(150, 130, 1, 9).prepared(), 2, &fresh)));
  CHECK(again < fresh, again, " ", fresh);
}

// The larger board has more peaks than a batch's list has room for.
void a_batch_of_maps_gives_each_ones_peaks() {
  struct Collector final : find::PeakCollector {
    [[nodiscard]] double least(double /*error*/) const override { return 0.99; }
    void add(std::span<find::Peak> peaks) override {
      for (const find::Peak& peak : peaks) counts.back() += peak.count;
    }
    std::vector<int> counts;
  };
  for (const int side : {100, 1100}) {
    const Picture board(side, side, 1, SampleType::u8, [](int x, int y, int) { return (x + y) % 2; });
    Picture scene = board;
    const Picture mark = noise(4, 4, 3, SampleType::u8);
    scene.paste(mark, 0, 0);
    const correlate::SharedLayer prepared = scene.prepared();
    std::vector<correlate::Comparison> batch;
    for (const Picture& pattern : {mark, board.crop({0, 0, 4, 4}), mark})
      batch.emplace_back(prepared, pattern.prepared(), Measure::normalized, Channels::luminance, 1);
    Collector collector;
    find::PeakSink(shared_correlator().context(), collector, {})
        .pick_from_each(shared_correlator(), batch, {0, 0, side - 4, side - 4},
                        [&](std::size_t) { collector.counts.push_back(0); }, {}, {});
    CHECK((collector.counts == std::vector{1, (side - 4) * (side - 4) / 2 - 8, 1}), side, ": ",
          collector.counts[1]);
  }
}

void outlines_follow_the_shape() {
  const auto outline = [](const Shape& shape) {
    return find::Shape(flat(40, 30, 0).with_alpha(shape).prepared()->layer()).outline();
  };
  CHECK((outline([](int, int) { return 1; }) == std::vector<Spot>{{0, 0}, {40, 0}, {40, 30}, {0, 30}}));
  CHECK((outline([](int x, int y) { return x < 10 || y >= 20; }) ==
         std::vector<Spot>{{0, 0}, {10, 0}, {10, 20}, {40, 20}, {40, 30}, {0, 30}}));
  CHECK(outline([](int x, int) { return x < 5 || x >= 30; }).size() == 4);
  for (const Spot corner : outline(disc(20, 15, 12)))
    CHECK(std::abs(std::abs(corner - Spot(20.5, 15.5)) - 12) < 1, corner);
}

const Group group(
    "find", {TEST(a_threshold_of_one_finds_the_exact_copies), TEST(no_peak_is_lost_or_doubled_at_a_seam),
             TEST(plateaus_give_their_first_matches), TEST(a_flat_pattern_needs_difference),
             TEST(no_match_tells_the_best_score), TEST(colour_tells_red_from_green),
             TEST(a_soft_sprite_is_found_on_a_transparent_sheet), TEST(turned_and_resized_copies_are_refined),
             TEST(the_corners_tell_the_angle_where_the_middle_is_round),
             TEST(eigen_templates_span_the_drawings), TEST(a_gear_is_turned_by_its_mark),
             TEST(a_coin_is_turned_by_its_faint_relief), TEST(a_long_thin_pattern_is_found_at_its_last_angle),
             TEST(a_small_sprite_is_found_at_the_least_scale), TEST(kept_transforms_give_the_same_map),
             TEST(a_batch_of_maps_gives_each_ones_peaks), TEST(outlines_follow_the_shape)});

}  // namespace
}  // namespace testing::find_tests
