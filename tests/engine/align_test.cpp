#include "align/align.h"

#include <cmath>

#include "align/global_adjustment.h"
#include "geometry/coverage.h"
#include "support/harness.h"
#include "support/scenes.h"
#include "support/trial.h"

namespace testing::align_tests {
namespace {

using correlate::common_area;
using correlate::degree;
using correlate::PlacedRect;
using correlate::Point;
using correlate::Spot;
using correlate::Transform;
namespace align = correlate::align;

struct Piece {
  Picture picture;
  Point place{};
};

// The first is the reference.
std::vector<align::Placement> aligned(const std::vector<Piece>& pieces, const align::Options& options = {},
                                      std::optional<Rect> feature = {},
                                      const correlate::Control& control = {}) {
  align::Layers layers;
  for (const auto& [picture, place] : pieces)
    layers.places.push_back({place.x, place.y, picture.width, picture.height});
  layers.read = [&](int index) { return pieces[index].picture.prepared()->layer(); };
  layers.feature = feature;
  if (feature)
    layers.feature_weights =
        Picture(feature->width, feature->height, 1, SampleType::u8, [](int, int, int) { return 1; })
            .prepared()
            ->layer()
            .pixels;
  return align::align_layers(shared_correlator(), layers, options, control);
}

void check_shift(const align::Placement& found, double dx, double dy, double tolerance = 0) {
  CHECK(!found.failure, "failure ", static_cast<int>(*found.failure));
  CHECK(found.warp.nearest_homography().is_shift() &&
            std::abs(found.warp.nearest_homography().shift() - Spot(dx, dy)) <= tolerance,
        found.warp.nearest_homography().shift());
}

void check_crops(const Picture& world, const Rect& first, int dx, int dy) {
  const align::Placement found = aligned({{world.crop(first)}, {world.crop(first.moved(dx, dy))}})[1];
  check_shift(found, dx, dy);
  CHECK(*found.score == 1, *found.score);
}

Picture changed(const Picture& picture, const std::function<double(int, int, double)>& change) {
  return {picture.width, picture.height, 1, picture.type,
          [&](int x, int y, int) { return change(x, y, picture.value(x, y, 0)); }};
}

void far_shifts_do_not_wrap_around() {
  check_crops(clouds(200, 100, 1.5, 1), {0, 0, 100, 100}, 70, 0);
}

void borders_do_not_pass_for_detail() {
  check_crops(clouds(160, 160, 3, 2), {0, 0, 127, 131}, 5, 3);
}

void unrelated_layers_are_skipped() {
  for (unsigned seed = 0; seed < 8; ++seed) {
    const align::Options options{seed == 0 ? align::Motion::similarity : align::Motion::shift};
    CHECK(
        aligned({{clouds(128, 128, 0.3 + seed, seed)}, {clouds(128, 128, 0.3 + seed, seed + 50)}}, options)[1]
            .failure,
        seed);
  }
}

void fractions_survive_noise_and_exposure() {
  const Picture world = clouds(560, 560, 4, 3), grain = noise(256, 128, 4);
  for (int round = 0; round < 6; ++round) {
    const auto frame = [&](int left, int top, double gain, int grain_left) {
      return Picture(121, 117, 1, SampleType::u8, [&](int x, int y, int) {
        double sum = 0;
        for (int i = 0; i < 16; ++i) sum += world.value(left + 4 * x + i % 4, top + 4 * y + i / 4, 0);
        return gain * sum / 16 + 0.03 * (grain.value(grain_left + x, y, 0) - 0.5);
      });
    };
    const int dx = 13 * round + 1, dy = 70 - 11 * round;
    check_shift(aligned({{frame(0, 0, 1, 0)}, {frame(dx, dy, round % 2 == 0 ? 0.4 : 2, 128)}})[1], dx / 4.0,
                dy / 4.0, 0.05);
  }
}

void a_fixed_header_does_not_hold_the_page() {
  const Picture page = clouds(200, 400, 1, 5), header = noise(200, 60, 6);
  std::vector<Piece> shots{{page.crop({0, 0, 200, 260})}, {page.crop({0, 100, 200, 260})}};
  for (Piece& shot : shots) shot.picture.paste(header, 0, 0);
  check_shift(aligned(shots)[1], 0, 100);
  shots[1].picture.paste(clouds(200, 200, 1, 55), 0, 60);
  CHECK(aligned(shots)[1].failure);
}

void of_nearly_equal_rows_the_right_ones_meet() {
  const Picture row = noise(240, 12, 7), numbers = noise(4, 600, 8);
  const Picture list(240, 600, 1, SampleType::u8, [&](int x, int y, int) {
    return y % 20 >= 12 ? 1 : x >= 8 && x < 12 ? numbers.value(x - 8, y, 0) : row.value(x, y % 20, 0);
  });
  check_crops(list, {0, 0, 240, 300}, 0, 207);
  std::vector<Piece> shots{{list.crop({0, 0, 240, 300})}, {list.crop({0, 207, 240, 300})}};
  for (int thumb = 40; Piece & shot : shots) {
    shot.picture.paste(noise(240, 30, 56, SampleType::u8), 0, 0);
    shot.picture.paste(Picture(10, 270, 1, SampleType::u8,
                               [&](int, int y, int) { return y > thumb && y < thumb + 90 ? 0.3 : 0.9; }),
                       230, 30);
    thumb += 100;
  }
  check_shift(aligned(shots)[1], 0, 207);
  CHECK(aligned({{list.crop({0, 0, 240, 280})}, {list.crop({0, 300, 240, 280})}})[1].failure ==
        align::Failure::ambiguous);
}

// A wall seen through a lattice, from two places.
void of_two_equal_surfaces_one_is_aligned() {
  const Picture lattice = clouds(560, 560, 1, 60), wall = clouds(560, 560, 1, 61);
  const auto from = [&](int near, int far) {
    return Piece{{512, 512, 1, SampleType::u8, [&](int x, int y, int) {
                    return ((x + near) / 128 + y / 128) % 2 == 0 ? lattice.value(x + near, y, 0)
                                                                 : wall.value(x + far, y, 0);
                  }}};
  };
  const align::Placement found = aligned({from(0, 0), from(21, 9)})[1];
  check_shift(found, !found.failure && found.warp.nearest_homography().shift().real() > 15 ? 21 : 9, 0, 0.05);
}

void of_two_noisy_copies_the_nearer_wins() {
  const Picture stamp = clouds(128, 128, 1, 62), grain = noise(256, 128, 63);
  const auto copy = [&](int grain_left, double amount) {
    return changed(stamp, [&](int x, int y, double value) {
      return value + amount * (grain.value(grain_left + x, y, 0) - 0.5);
    });
  };
  Picture sheet = clouds(480, 200, 1, 64);
  sheet.paste(copy(0, 0.104), 30, 20);
  sheet.paste(copy(128, 0.1), 300, 50);
  check_shift(aligned({{sheet}, {stamp}})[1], 30, 20, 0.05);
}

void a_shared_vignette_and_sensor_pattern_are_no_match() {
  const Picture world = clouds(500, 300, 3, 9), sensor = noise(200, 200, 10);
  const auto tile = [&](int left, int top) {
    return Piece{changed(world.crop({left, top, 200, 200}), [&](int x, int y, double value) {
      return value * (1 - std::norm(Spot(x - 100, y - 100)) / 40000) * (0.8 + 0.4 * sensor.value(x, y, 0));
    })};
  };
  check_shift(aligned({tile(0, 0), tile(110, 25)})[1], 110, 25, 0.1);
  CHECK(aligned({tile(0, 0), tile(300, 100)})[1].failure);
}

void a_strong_vignette_does_not_drag_a_faint_picture_away() {
  const Picture slopes = clouds(500, 240, 30, 20), grain = clouds(500, 240, 1, 21);
  const auto tile = [&](int left, int top) {
    return Piece{{260, 200, 1, SampleType::u16, [&](int x, int y, int) {
                    return (0.3 + 0.5 * slopes.value(left + x, top + y, 0) +
                            0.004 * grain.value(left + x, top + y, 0)) *
                           (1 - std::norm(Spot(x - 130, y - 100)) / 60000);
                  }}};
  };
  check_shift(aligned({tile(0, 0), tile(170, 6)})[1], 170, 6, 0.3);
}

void a_blurred_frame_is_not_pulled_aside() {
  check_shift(aligned({{waves(300, 240, {})}, {waves(300, 240, Transform::translation({17.3, -9.6}), 6)}})[1],
              17.3, -9.6, 0.05);
}

void colours_may_burn_out_one_by_one() {
  // Red and green show the same thing a little apart, as a lit and a shaded side would.
  const Picture world = clouds(260, 200, 3, 22);
  const auto frame = [&](int left, int top, double gain) {
    return Piece{{200, 160, 3, SampleType::u8, [&](int x, int y, int c) {
                    return std::min(gain * (c == 1 ? 0.7 + 0.3 * world.value(left + x + 3, top + y, 0)
                                                   : 0.5 * world.value(left + x, top + y, 0)),
                                    1.0);
                  }}};
  };
  check_shift(aligned({frame(0, 0, 1), frame(21, 8, 2.6)})[1], 21, 8, 0.05);
}

void converging_lines_are_not_slid_along_themselves() {
  const Picture profile = clouds(4000, 4, 24, 23), grain = noise(240, 400, 24),
                marks = clouds(540, 200, 2, 25);
  const auto with_marks = [&](int apart, double strength) {
    const auto frame = [&](int left, int grain_top) {
      return Piece{{240, 200, 1, SampleType::u8, [&](int x, int y, int) {
                      const auto ray =
                          static_cast<int>(2000 + 8000 * std::arg(Spot(600 + left + x, y - 100)));
                      return 0.7 * profile.value(ray, 0, 0) + 0.04 * grain.value(x, grain_top + y, 0) +
                             strength * marks.value(left + x, y, 0);
                    }}};
    };
    return aligned({frame(0, 0), frame(apart, 200)}, {align::Motion::similarity})[1];
  };
  // Scaling about their meeting point lays the lines on themselves, so only marks on them tell the place.
  CHECK(with_marks(300, 0).failure);
  check_shift(with_marks(60, 0.2), 60, 0, 0.2);
}

void a_grid_takes_the_nearest_answer() {
  const Picture grid(300, 300, 1, SampleType::u8,
                     [](int x, int y, int) { return x % 16 < 2 || y % 16 < 2 ? 0 : 1; });
  const Picture fixed = grid.crop({0, 0, 200, 200}), moving = grid.crop({35, 29, 200, 200});
  check_shift(aligned({{fixed}, {moving}})[1], 3, -3);
  check_shift(aligned({{fixed}, {moving, {102, 40}}})[1], -3, 5);
}

void strokes_on_transparent_layers_align() {
  const auto stroke = [](int x, int y) {
    return std::abs(std::hypot(x - 50, y - 50) - 30) < 1.5      ? 1
           : std::abs(x + 2 * y - 220) < 3 && x > 30 && x < 130 ? 2
                                                                : 0;
  };
  for (const double ink : {0.0, 0.3}) {
    Picture art(160, 140, 3, SampleType::u8,
                [&](int x, int y, int c) { return ink * stroke(x, y) * (c == 0 ? 1 : 0.5); });
    check_crops(art.with_alpha([&](int x, int y) { return stroke(x, y) > 0 ? 1 : 0; }), {0, 0, 140, 120}, 13,
                7);
  }
}

void holes_have_no_say() {
  // What the masks hide is the greater part, and moves another way.
  const Picture world = clouds(200, 200, 1.5, 11), hidden = clouds(200, 120, 1.5, 12);
  std::vector<Piece> frames{{world.crop({0, 0, 150, 150})}, {world.crop({21, 14, 150, 150})}};
  for (int left = 0; Piece & frame : frames)
    frame.picture.paste(hidden.crop({std::exchange(left, 9), 0, 150, 100}), 0, 0);
  check_shift(aligned(frames)[1], 9, 0);
  for (Piece& frame : frames)
    frame.picture.with_mask([](int, int y) { return y < 100 ? 0 : 1; }).set(70, 120, 0, NAN);
  check_shift(aligned(frames)[1], 21, 14);
}

void any_angle_and_scale_are_found() {
  const auto frame = [](const Transform& pose) { return Piece{waves(180, 150, pose)}; };
  for (const auto& [angle, scale] : {std::pair(137.0, 0.55), {-71.0, 1.9}, {2.5, 1.0}, {180.0, 1.0}}) {
    const Transform truth =
        Transform::taking({90, 75}, {angle == 2.5 ? 230.0 : 110.0, 65}, std::polar(scale, angle * degree));
    const align::Placement found = aligned(
        {frame({}), frame(truth)}, {scale == 1 ? align::Motion::rigid : align::Motion::similarity})[1];
    CHECK(!found.failure && found.warp.nearest_homography().distance_to(truth, {0, 0, 180, 150}) < 0.1, angle,
          found.warp.nearest_homography().turn(), found.warp.nearest_homography().shift());
  }
}

// Over a quarter of the stars are in view, in noise. Every frame has the same hot pixels.
Piece sky(unsigned seed, const Transform& pose, unsigned grain_seed, std::size_t count = 45) {
  Random random(seed);
  std::vector<std::pair<Spot, double>> stars(count);
  for (auto& [place, height] : stars) {
    place = pose.inverse()(Spot{700 * uniform(random) - 150, 600 * uniform(random) - 150});
    height = 0.1 + 0.2 * uniform(random);
  }
  const Picture grain = noise(400, 300, grain_seed), sensor = noise(400, 300, 25);
  return {{400, 300, 1, SampleType::u16, [&](int x, int y, int) {
             double sum = 0.04 * grain.value(x, y, 0) + (sensor.value(x, y, 0) > 0.9992 ? 0.6 : 0);
             for (const auto& [place, height] : stars)
               sum += height * std::exp(-std::min(std::norm(Spot(x + 0.5, y + 0.5) - place) / 4, 30.0));
             return sum;
           }}};
}

void a_few_stars_outweigh_noise_and_hot_pixels() {
  const Piece reference = sky(26, {}, 27);
  for (const auto& [motion, turn] : {std::pair(align::Motion::shift, Spot(1)),
                                     {align::Motion::rigid, std::polar(1.0, 178 * degree)},
                                     {align::Motion::similarity, std::polar(1.2, -40 * degree)}}) {
    const Transform truth = Transform::taking({200, 150}, {223.4, 138.7}, turn);
    for (const auto arrangement : {align::Arrangement::stack, align::Arrangement::mosaic}) {
      const align::Placement found = aligned({reference, sky(26, truth, 28)}, {motion, arrangement})[1];
      CHECK(!found.failure && found.warp.nearest_homography().distance_to(truth, {0, 0, 400, 300}) < 0.3,
            found.warp.nearest_homography().turn(), found.warp.nearest_homography().shift());
    }
  }
  check_shift(aligned({reference, sky(26, Transform::translation(0.2), 28)})[1], 0.2, 0, 0.2);
  CHECK(aligned({reference, sky(26, Transform::translation(30), 28)}, {.max_shift = 20})[1].failure ==
        align::Failure::too_far);
  CHECK(aligned({reference, sky(29, {}, 28)}, {align::Motion::rigid})[1].failure == align::Failure::no_match);
}

void hot_pixels_do_not_hold_a_nearly_empty_sky_still() {
  // With no stars in view, hot pixels pass for sharp stars at rest.
  for (const unsigned seed : {30, 32, 33, 34}) {
    const auto with_stars = [&](std::size_t count) {
      return aligned({sky(seed, {}, 27, count), sky(seed, Transform::translation({17, -9}), 28, count)})[1];
    };
    // Two to four are in view, which is too few to tell where they went.
    CHECK(with_stars(9).failure == align::Failure::no_match, seed);
    check_shift(with_stars(36), 17, -9, 0.2);
  }
}

void a_known_homography_comes_back() {
  const Transform shear = Transform::affine({1.06, 0.02}, {0.09, 0.93}, {-11.2, 4.7});
  using enum align::Motion;
  for (const auto& [motion, truth] :
       {std::pair(perspective, keystone), {automatic, keystone}, {affine, shear}, {automatic, shear}}) {
    const align::Placement found = aligned({{waves(320, 240, {})}, {waves(320, 240, truth)}}, {motion})[1];
    CHECK(!found.failure && found.warp.nearest_homography().distance_to(truth, {0, 0, 320, 240}) < 0.05,
          found.warp.nearest_homography().shift());
    CHECK(found.warp.nearest_homography().is_affine() == truth.is_affine());
    CHECK(*found.score > 0.999 && found.misfit < 0.1, *found.score, " ", found.misfit);
  }
}

void a_poor_motion_tells_its_misfit_or_asks_for_a_richer_one() {
  const auto under = [](const Transform& truth) {
    return aligned({{waves(320, 240, {})}, {waves(320, 240, truth)}})[1];
  };
  const align::Placement near =
      under(Transform::taking({160, 120}, {165, 118}, std::polar(1.0, 0.6 * degree)));
  // Nine tenths of the frame lie within 160 pixels of its middle.
  CHECK(!near.failure && std::abs(near.misfit - 160 * 0.6 * degree) < 0.6, near.misfit);
  CHECK(under(Transform::taking({160, 120}, {165, 118}, std::polar(1.3, 50 * degree))).failure ==
        align::Failure::richer_motion);
}

void crops_are_whole_numbers_under_every_motion() {
  const Picture world = clouds(260, 200, 1.5, 40, SampleType::u8);
  using enum align::Motion;
  for (const align::Motion motion : {rigid, similarity, affine, perspective, automatic})
    check_shift(aligned({{world.crop({0, 30, 170, 150})}, {world.crop({71, 7, 180, 160})}}, {motion})[1], 71,
                -23);
}

void a_negative_is_one_more_tone_mapping() {
  const Picture world = clouds(200, 200, 1.5, 41);
  const Picture negative =
      changed(world.crop({17, 9, 150, 150}), [](int, int, double value) { return 1 - value; });
  const align::Placement found = aligned({{world.crop({0, 0, 150, 150})}, {negative}})[1];
  check_shift(found, 17, 9);
  CHECK(*found.score < -0.999, *found.score);
}

void a_field_stop_does_not_hold_its_subject() {
  const Picture world = clouds(260, 260, 2, 42);
  const auto frame = [&](int left, int top) {
    return Piece{changed(world.crop({left, top, 220, 220}),
                         [stop = disc(110, 110, 100, 1)](int x, int y, double value) {
                           return stop(x, y) * (0.5 + 0.1 * value);
                         })};
  };
  for (const align::Motion motion : {align::Motion::shift, align::Motion::automatic})
    check_shift(aligned({frame(10, 10), frame(17, 6)}, {motion})[1], 7, -4, 0.05);
}

void a_row_of_frames_does_not_run_away() {
  // As when a camera pans: each frame is 25 degrees from the last, so on one plane the fifth has no end.
  const auto turned = [](double angle) {
    constexpr double focal = 300;
    const Transform centred = Transform::translation({-120, -90});
    const Transform pan(
        {std::cos(angle), 0, focal * std::sin(angle), 0, 1, 0, -std::sin(angle) / focal, 0, std::cos(angle)});
    return centred.inverse().after(pan).after(centred);
  };
  const Transform step = turned(25 * degree);
  const std::vector<Rect> pieces(6, {0, 0, 240, 180});
  std::vector<align::Edge> edges;
  for (int i = 1; i < 6; ++i)
    edges.push_back({i - 1, i, {{{step, correlate::models::perspective, 0.1}}, {500, 1, 1, {}}}});
  align::PoseGraph graph = align::consistent_graph(pieces, 0, edges);
  align::adjust_globally(graph, pieces, 0);
  for (const auto& pose : graph.poses)
    CHECK(pose && pose->bounds_of(pieces[0]).area() < 12 * pieces[0].area());
  for (int i = 1; i < 6; ++i)
    CHECK(std::abs((*graph.poses[i])({50, 90}) - (*graph.poses[i - 1])(step({50, 90}))) < 5, i);
}

void thin_layers_are_aligned() {
  const Picture line = noise(1, 30000, 43);
  check_shift(aligned({{line.crop({0, 0, 1, 29000})}, {line.crop({0, 700, 1, 29000})}},
                      {align::Motion::automatic})[1],
              0, 700);
}

void limits_are_kept_and_named() {
  const Picture world = clouds(300, 200, 1.5, 14);
  const std::vector<Piece> frames{{world.crop({0, 0, 150, 150})},
                                  {world.crop({120, 4, 150, 150})},
                                  {changed(world, [](int, int, double) { return 0.5; })}};
  CHECK(aligned(frames, {.max_shift = 100})[1].failure == align::Failure::too_far);
  CHECK(aligned(frames, {.min_overlap = 0.3})[1].failure == align::Failure::small_overlap);
  CHECK(aligned(frames)[2].failure == align::Failure::blank);
  check_shift(aligned(frames, {.max_shift = 120})[1], 120, 4);
  check_shift(aligned(frames, {align::Motion::horizontal})[1], 120, 0);
  CHECK(error_of([&] { aligned({frames[2], frames[0]}); }).fault() == correlate::Fault::blank_reference);
  std::stop_source stop;
  const correlate::Control control{stop.get_token(), [&](correlate::Phase, double) { stop.request_stop(); }};
  CHECK(error_of([&] { aligned(frames, {}, {}, control); }).fault() == correlate::Fault::cancelled);
}

namespace registration = correlate::registration;
using registration::Reason;
using registration::Verdict;

std::vector<registration::Hypothesis> judged(const registration::Search& search, Verdict verdict) {
  std::vector<registration::Hypothesis> found = search.hypotheses;
  std::erase_if(found, [&](const registration::Hypothesis& one) { return one.verdict != verdict; });
  return found;
}

void an_explanation_tells_what_won_and_what_did_not() {
  const Picture world = clouds(400, 120, 1.5, 15);
  const std::vector<Piece> frames{
      {world.crop({0, 0, 100, 100})}, {world.crop({70, 3, 100, 100})}, {world.crop({140, 6, 100, 100})}};
  CHECK(aligned(frames)[1].attempts.empty());
  const auto found = aligned(frames, {.explained = true});
  check_shift(found[2], 140, 6);
  const std::vector<align::Attempt>& attempts = found[2].attempts;
  CHECK(found[0].attempts.empty() && attempts.size() == 2 && attempts[0].onto == 0 && attempts[1].onto == 1);
  CHECK(std::get<align::Failure>(attempts[0].explanation.result) == align::Failure::no_match);
  for (const registration::Search& search : attempts[0].explanation.searches)
    CHECK(!search.proposers.empty() &&
          judged(search, Verdict::unverified).size() == search.hypotheses.size());
  CHECK(std::get<Reason>(attempts[1].explanation.result) == Reason::only_candidate);
  const auto chosen = judged(attempts[1].explanation.searches.at(0), Verdict::chosen);
  CHECK(chosen.size() == 1 && chosen[0].proposer == std::string_view("shifts"));
  CHECK(std::abs(chosen[0].proposed.shift() - Spot(70, 3)) < 1 && chosen[0].refined.shift() == Spot(70, 3));
  CHECK(chosen[0].level == 0 && chosen[0].agreement > 0.99 && chosen[0].evidence > 100, chosen[0].evidence);

  const registration::Explanation limited =
      aligned({frames[0], frames[1]},
              {.arrangement = align::Arrangement::mosaic, .min_overlap = 0.5, .explained = true})[1]
          .attempts.at(0)
          .explanation;
  CHECK(std::get<align::Failure>(limited.result) == align::Failure::small_overlap);
  CHECK(!judged(limited.searches.at(0), Verdict::small_overlap).empty());
}

void an_explanation_tells_of_rivals_and_static_content() {
  const auto explanation_of = [](const std::vector<Piece>& frames) {
    return aligned(frames, {.explained = true})[1].attempts.at(0).explanation;
  };
  const Picture stamp = clouds(128, 128, 1, 62);
  Picture sheet = clouds(480, 200, 1, 64);
  sheet.paste(stamp, 30, 20);
  sheet.paste(stamp, 300, 50);
  const registration::Explanation copies = explanation_of({{sheet}, {stamp}});
  CHECK(std::get<Reason>(copies.result) == Reason::simplest_and_nearest);
  CHECK(judged(copies.searches.at(0), Verdict::chosen).at(0).refined.shift() == Spot(30, 20));
  CHECK(judged(copies.searches.at(0), Verdict::tied).at(0).refined.shift() == Spot(300, 50));

  const Picture page = clouds(200, 400, 1, 5);
  std::vector<Piece> shots{{page.crop({0, 0, 200, 260})}, {page.crop({0, 100, 200, 260})}};
  for (Piece& shot : shots) shot.picture.paste(noise(200, 60, 6), 0, 0);
  const std::vector<registration::Search> searches = explanation_of(shots).searches;
  CHECK(searches.size() == 2 && !searches[0].masked && searches[1].masked);
  CHECK(judged(searches[0], Verdict::chosen).empty());
  CHECK(judged(searches[1], Verdict::chosen).at(0).refined.shift() == Spot(0, 100));
}

void a_stack_goes_through_neighbours() {
  const Picture world = clouds(400, 120, 1.5, 15);
  const auto frame = [&](int step) { return Piece{world.crop({70 * step, 3 * step, 100, 100})}; };
  const auto found = aligned({frame(0), frame(3), frame(1), frame(2)});
  for (int index = 1; const int step : {3, 1, 2}) check_shift(found[index++], 70 * step, 3 * step);
}

// Three of these pyramids are more than Align keeps.
void a_stack_reads_each_large_layer_once() {
  const Picture mark = clouds(256, 256, 1, 62);
  constexpr correlate::Size size{4400, 4000};
  std::vector<int> reads(3);
  align::Layers layers;
  layers.places.assign(reads.size(), {0, 0, size.width, size.height});
  layers.read = [&](int index) {
    ++reads[index];
    const auto pixels = correlate::allocate_pages(size.area());
    std::fill_n(pixels.get(), size.area(), std::byte{128});
    for (int y = 0; y < 1024; ++y)
      for (int x = 0; x < 1024; ++x)
        pixels.get()[(y + 1000) * size.width + x + 1000 + 64 * index] =
            static_cast<std::byte>(255 * mark.value(x / 4, y / 4, 0));
    return correlate::Layer{size, 1, {pixels, SampleType::u8}, {}, {}};
  };
  check_shift(align::align_layers(shared_correlator(), layers, {}, {})[2], -128, 0);
  CHECK((reads == std::vector{1, 1, 1}), reads[0]);
}

void a_selected_feature_is_held_still() {
  const Picture background = clouds(200, 160, 1.5, 16), thing = clouds(40, 40, 1, 17);
  std::vector<Piece> frames{{background}, {background}};
  frames[0].picture.paste(thing, 30, 40);
  frames[1].picture.paste(thing, 120, 75);
  check_shift(aligned(frames)[1], 0, 0);
  check_shift(aligned(frames, {}, Rect{32, 42, 36, 36})[1], -90, -35);
}

void a_mosaic_is_solved_in_any_order() {
  const Picture world = clouds(340, 270, 1.2, 18);
  const std::vector<Point> corners{{100, 80}, {0, 0},  {203, 158}, {201, 3}, {2, 161},
                                   {99, 1},   {3, 79}, {102, 160}, {200, 82}};
  std::vector<Piece> tiles;
  tiles.reserve(corners.size() + 1);
  for (const Point corner : corners) tiles.push_back({world.crop({corner.x, corner.y, 125, 100})});
  tiles.push_back({clouds(125, 100, 1.2, 19)});
  const auto found = aligned(tiles, {.arrangement = align::Arrangement::mosaic});
  for (std::size_t i = 1; i < corners.size(); ++i)
    check_shift(found[i], corners[i].x - 100, corners[i].y - 80);
  CHECK(found.back().failure == align::Failure::no_match);
}

void one_bad_pair_is_outvoted_and_errors_are_shared() {
  const auto edge = [](int fixed, int moving, Spot shift, double evidence) {
    return align::Edge{fixed, moving, {{{Transform::translation(shift), {}, 0.1}}, {evidence, 1, 1, {}}}};
  };
  const std::vector<Rect> pieces(4, {0, 0, 100, 100});
  align::PoseGraph graph =
      align::consistent_graph(pieces, 0,
                              {edge(0, 3, {-60, 10}, 900), edge(0, 1, {80.4, 0}, 30), edge(1, 3, {0, 80}, 30),
                               edge(0, 2, {0, 80}, 30), edge(2, 3, {80, 0}, 30)});
  align::adjust_globally(graph, pieces, 0);
  CHECK(graph.edges.size() == 4);
  CHECK(std::abs(graph.poses[1]->shift() - 80.3) < 1e-6 &&
            std::abs(graph.poses[3]->shift() - Spot(80.2, 80)) < 1e-6,
        graph.poses[3]->shift());
}

void the_common_area_is_inside_every_layer() {
  const Rect square{0, 0, 100, 100};
  CHECK((common_area(std::vector<PlacedRect>{{square, {}}, {square, Transform::translation({7, -9})}}) ==
         Rect{7, 0, 93, 91}));
  CHECK(common_area(std::vector<PlacedRect>{{square, {}}, {square, Transform::translation(100)}}).empty());
  const Rect inside = common_area(
      std::vector<PlacedRect>{{square, Transform::taking({50, 50}, {50, 50}, std::polar(1.0, 45 * degree))}});
  CHECK(inside.area() >= 4900 && inside.area() <= 5000, inside.area());
}

const Group group("align", {TEST(far_shifts_do_not_wrap_around),
                            TEST(borders_do_not_pass_for_detail),
                            TEST(unrelated_layers_are_skipped),
                            TEST(fractions_survive_noise_and_exposure),
                            TEST(a_fixed_header_does_not_hold_the_page),
                            TEST(of_nearly_equal_rows_the_right_ones_meet),
                            TEST(of_two_equal_surfaces_one_is_aligned),
                            TEST(of_two_noisy_copies_the_nearer_wins),
                            TEST(a_shared_vignette_and_sensor_pattern_are_no_match),
                            TEST(a_strong_vignette_does_not_drag_a_faint_picture_away),
                            TEST(a_blurred_frame_is_not_pulled_aside),
                            TEST(colours_may_burn_out_one_by_one),
                            TEST(converging_lines_are_not_slid_along_themselves),
                            TEST(a_grid_takes_the_nearest_answer),
                            TEST(strokes_on_transparent_layers_align),
                            TEST(holes_have_no_say),
                            TEST(any_angle_and_scale_are_found),
                            TEST(a_known_homography_comes_back),
                            TEST(a_poor_motion_tells_its_misfit_or_asks_for_a_richer_one),
                            TEST(crops_are_whole_numbers_under_every_motion),
                            TEST(a_negative_is_one_more_tone_mapping),
                            TEST(a_field_stop_does_not_hold_its_subject),
                            TEST(a_row_of_frames_does_not_run_away),
                            TEST(thin_layers_are_aligned),
                            TEST(limits_are_kept_and_named),
                            TEST(an_explanation_tells_what_won_and_what_did_not),
                            TEST(an_explanation_tells_of_rivals_and_static_content),
                            TEST(a_stack_goes_through_neighbours),
                            TEST(a_selected_feature_is_held_still),
                            TEST(a_mosaic_is_solved_in_any_order),
                            TEST(one_bad_pair_is_outvoted_and_errors_are_shared),
                            TEST(the_common_area_is_inside_every_layer)});
// Apart, since they take minutes under a sanitizer.
const Group skies("skies",
                  {TEST(a_stack_reads_each_large_layer_once), TEST(a_few_stars_outweigh_noise_and_hot_pixels),
                   TEST(hot_pixels_do_not_hold_a_nearly_empty_sky_still)});

}  // namespace
}  // namespace testing::align_tests
