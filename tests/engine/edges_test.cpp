#include <complex>

#include "correlate/exact_score.h"
#include "find/find.h"
#include "find/isolate.h"
#include "support/harness.h"
#include "support/trial.h"

namespace testing::edges_tests {
namespace {

using correlate::Spot;
using correlate::Transform;
namespace find = correlate::find;

// An F in a ring, 48 pixels wide, with smooth strokes.
double logo(Spot at) {
  const auto from_bar = [&](Spot a, Spot b) {
    const double along = std::clamp(((at - a) / (b - a)).real(), 0.0, 1.0);
    return std::abs(at - a - along * (b - a));
  };
  const double distance = std::min({std::abs(std::abs(at - Spot(24, 24)) - 20), from_bar({18, 13}, {18, 36}),
                                    from_bar({18, 13}, {32, 15}), from_bar({18, 24}, {28, 27})});
  return std::clamp(2.2 - distance, 0.0, 1.0);
}

Picture logo_layer(double tone) {
  return Picture(48, 48, 3, SampleType::u8, [=](int, int, int) { return tone; }).with_alpha([](int x, int y) {
    return logo({x + 0.5, y + 0.5});
  });
}

// Light on the left and dark on the right, with a mark of the opposite tone at each pose.
Picture marked(const std::vector<Transform>& poses, double opacity, SampleType type = SampleType::u8) {
  const Picture ground = clouds(300, 200, 2.5, 1, SampleType::f32, 3);
  return {300, 200, 3, type, [&](int x, int y, int c) {
            double value = (x < 150 ? 0.55 : 0.05) + 0.4 * ground.value(x, y, c);
            for (const Transform& pose : poses)
              value = std::lerp(value, x < 150 ? 0 : 1, opacity * logo(pose.inverse()({x + 0.5, y + 0.5})));
            return value;
          }};
}

std::vector<find::Found> check_found(const Picture& scene, const correlate::Layer& pattern,
                                     const std::vector<Transform>& poses, const find::Options& options,
                                     double tolerance = 0, Measure measure = Measure::edges,
                                     double min_overlap = 1) {
  const correlate::Comparison comparison(scene.prepared(),
                                         std::make_shared<correlate::PreparedLayer>(pattern), measure,
                                         Channels::color, min_overlap);
  std::vector<find::Found> all = find::find_matches(shared_correlator(), comparison, options, {}).matches;
  CHECK(all.size() == poses.size(), all.size(), " for ", poses.size());
  for (const Transform& pose : poses) {
    const auto error = [&](const find::Found& found) { return found.pose.distance_to(pose, pattern.rect()); };
    CHECK(error(std::ranges::min(all, {}, error)) <= tolerance, pose.shift(),
          error(std::ranges::min(all, {}, error)));
  }
  return all;
}

std::vector<Transform> shifts(const std::vector<Spot>& places) {
  std::vector<Transform> poses(places.size());
  std::ranges::transform(places, poses.begin(), Transform::translation);
  return poses;
}

void a_faint_mark_is_found_on_light_and_dark() {
  const std::vector<Transform> poses = shifts({{5, 9}, {90, 140}, {125, 60}, {240, 100}});
  for (const SampleType type : {SampleType::u8, SampleType::f32}) {
    check_found(marked(poses, 0.25, type), logo_layer(1).prepared()->layer(), poses, {0.5});
    CHECK(check_found(marked(poses, 1, type), logo_layer(0).prepared()->layer(), poses, {0.5}).back().score >
          0.9);
  }
}

void a_covered_or_cut_copy_is_found() {
  const std::vector<Transform> poses = shifts({{20, 20}, {200, 100}, {268, 10}});
  Picture scene = marked(poses, 1);
  scene.paste(clouds(18, 60, 1, 2, SampleType::u8, 3), 195, 95);
  const Picture pattern = logo_layer(0);
  check_found(scene, pattern.prepared()->layer(), {poses[0], poses[1]}, {0.5});
  CHECK(check_found(scene, pattern.prepared()->layer(), poses, {0.5}, 0, Measure::edges, 0.5)[1].score > 0.9);
}

void turned_and_resized_marks_are_found() {
  const std::vector<Transform> poses{Transform::translation({5, 7}),
                                     Transform::taking({24, 24}, {100.4, 140.2}, std::polar(1.35, 2.0)),
                                     Transform::taking({24, 24}, {190.7, 50.1}, std::polar(0.8, -0.7)),
                                     Transform::taking({24, 24}, {250, 150}, {0, 1})};
  for (const double opacity : {1.0, 0.35})
    check_found(marked(poses, opacity), logo_layer(1).prepared()->layer(), poses, {0.6, 1000, 180, 1.5}, 0.6);
}

void a_cut_out_needs_no_outline_and_a_logo_no_inner_edges() {
  const Picture scene = clouds(120, 90, 1.2, 3, SampleType::u8, 3);
  check_exact_match(run(scene, scene.crop({50, 30, 30, 25}), {Measure::edges}), 50, 30);
  check_exact_match(run(scene, scene.crop({50, 30, 40, 40}).with_alpha(disc(20, 20, 18)), {Measure::edges}),
                    50, 30);
  Picture coloured = logo_layer(0);
  for (int y = 0; y < 48; ++y)
    for (int x = 0; x < 48; ++x) coloured.set(x, y, 0, std::abs(Spot(x - 24, y - 24)) < 16.5 ? 1 : 0);
  check_found(marked(shifts({{60, 70}}), 1), coloured.prepared()->layer(), shifts({{60, 70}}), {0.8});
}

// The device's directions and sums against the host's directions, summed plainly in float64.
void the_map_is_the_mean_product() {
  for (const int kind : {0, 1, 2, 3}) {
    const Channels channels = kind == 2 ? Channels::luminance : Channels::color;
    Picture scene =
        noise(kind == 3 ? 90 : 60, 41, 4, kind == 3 ? SampleType::f32 : SampleType::u16, kind == 3 ? 1 : 3);
    const Picture pattern = scene.crop({9, 7, 13, 11}).with_selection(disc(6, 5, 6, 2));
    if (kind == 1) scene.with_mask(disc(30, 20, 24));
    if (kind == 3) scene.with_alpha(disc(45, 20, 40, 6)).set(40, 20, 0, NAN);
    const correlate::Comparison both(scene.prepared(), pattern.prepared(), Measure::edges, channels, 0.3);
    const Rect whole = both.scene->layer().rect();
    const correlate::Raster s = scene_directions(read_raster(*both.scene, whole, both.picture_channels(), 0,
                                                             both.edges->scene_gain),
                                                 whole),
                            p = stored_directions(*both.pattern, both.pattern->layer().rect()),
                            copy = both.edges->pattern.directions(0);
    const Outcome outcome =
        run(scene, pattern,
            {Measure::edges, Extent::full, channels, 0.3, Method::automatic, {{kind == 3 ? 96 : 32, 32}}});
    const Rect& all = outcome.map.placements();
    for (int i = 0; std::cmp_less(i, all.area()); ++i) {
      const int u = all.x + i % all.width, v = all.y + i / all.width;
      double products = 0, own = 0, weight = 0, count = 0;
      for (int j = 0; j < 13 * 11; ++j) {
        const int x = j % 13, y = j / 13;
        const double m = double{p.weight({x, y})} * s.weight({u + x, v + y});
        for (int c = 0; c < 2; ++c) {
          own += p.weight({x, y}) * *p.at(c, x, y) * *copy.at(c, x, y);
          if (m > 0) products += m * *p.at(c, x, y) * *s.at(c, u + x, v + y);
        }
        weight += m;
        count += m > 0 ? 1 : 0;
      }
      const double truth =
          count < 0.3 * p.count() ? 0 : products / own / std::max(weight / p.total_weight(), 0.5);
      CHECK(std::abs(outcome.map.at(u, v) - std::clamp(truth, -1.0, 1.0)) < 1e-4, u, " ", v);
      // The host's own score counts as exactly 1 from 0.999 on.
      if (truth != 0 && std::abs(truth) < 0.99)
        CHECK(std::abs(exact_score(both, {u, v}).score - truth) < 1e-5, u, " ", v);
    }
  }
}

void stripes_and_flat_ground_score_nothing() {
  const Picture box(60, 24, 1, SampleType::u8,
                    [](int x, int y, int) { return Rect{3, 3, 54, 18}.contains({x, y, 1, 1}) ? 1 : 0; }),
      stripes(100, 60, 1, SampleType::u8,
              [](int x, int y, int) { return x < 70 ? 0.5 + 0.4 * std::sin(y / 2.0) : 0.5; });
  CHECK(run(stripes.crop({0, 0, 68, 60}), box, {Measure::edges}).map.highest() < 0.1);
  CHECK(std::abs(
            run(stripes.crop({72, 0, 28, 60}), box, {Measure::edges, Extent::same, Channels::luminance, 0.2})
                .map.highest()) < 1e-4);
}

void a_loose_selection_finds_the_thing_on_every_ground() {
  const Picture label = clouds(44, 18, 1.2, 5, SampleType::u8, 3),
                texture = clouds(300, 200, 3, 6, SampleType::u8, 3);
  std::vector<Spot> places;
  for (const bool textured : {false, true}) {
    Picture scene(300, 200, 3, SampleType::u8, [&](int x, int y, int c) {
      return y > 130 || textured ? 0.5 * texture.value(x, y, c)
             : x < 100           ? 0.2 + y / 900.0
             : x < 200           ? 1
                                 : c / 2.0;
    });
    places.clear();
    for (int i = 0; i < 9; ++i) {
      const correlate::Point at{i % 3 * 100 + 25, i / 3 * 62 + 22};
      scene.paste({50, 24, 3, SampleType::u8, [](int, int, int) { return 0.8; }}, at.x, at.y);
      scene.paste(label, at.x + 3, at.y + 3);
      places.emplace_back(at.x - 15, at.y - 12);
    }
    const correlate::Layer loose = scene.crop({10, 10, 84, 50}).prepared()->layer();
    for (const Measure measure : {Measure::normalized, Measure::difference, Measure::edges})
      check_found(scene, find::isolated(loose, measure), shifts(places),
                  {measure == Measure::edges ? 0.6 : 0.9}, 0, measure);
  }
}

void a_plain_thing_keeps_its_rim_and_a_shape_is_left_alone() {
  const Picture dots(200, 60, 1, SampleType::u8, [](int x, int y, int) {
    return x < 100 ? disc(40, 30, 12)(x, y) : 0.5 + 0.4 * disc(150, 25, 12)(x, y);
  });
  check_found(dots, find::isolated(dots.crop({10, 5, 85, 50}).prepared()->layer(), Measure::normalized),
              shifts({{10, 5}, {120, 0}}), {0.95}, 0, Measure::normalized);
  for (const Picture& picture : {logo_layer(0), dots.crop({60, 0, 30, 30}), dots.crop({28, 30, 9, 1})})
    CHECK(!find::isolated(picture.prepared()->layer(), Measure::normalized).selection.data);
}

const Group group("edges", {TEST(a_faint_mark_is_found_on_light_and_dark),
                            TEST(a_covered_or_cut_copy_is_found), TEST(turned_and_resized_marks_are_found),
                            TEST(a_cut_out_needs_no_outline_and_a_logo_no_inner_edges),
                            TEST(the_map_is_the_mean_product), TEST(stripes_and_flat_ground_score_nothing),
                            TEST(a_loose_selection_finds_the_thing_on_every_ground),
                            TEST(a_plain_thing_keeps_its_rim_and_a_shape_is_left_alone)});

}  // namespace
}  // namespace testing::edges_tests
