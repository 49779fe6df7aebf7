// Kinds of input on which other correlation tools go wrong.
#include <cmath>
#include <numeric>

#include "support/harness.h"
#include "support/trial.h"

namespace testing::hard_cases_tests {
namespace {

constexpr auto u8 = SampleType::u8, f32 = SampleType::f32;

Picture flat(int width, int height, double value, int colours = 1) {
  return {width, height, colours, u8, [=](int, int, int) { return value; }};
}

void check_shift(const Picture& scene, const Picture& pattern, int x, int y) {
  for (const Measure measure : {Measure::normalized, Measure::phase}) {
    const auto best = run_checked(scene, pattern, {measure, Extent::full, Channels::color, 0.2}).best.value();
    CHECK(best.x == x && best.y == y && best.score > 0.99, best.score, " at ", best.x, ", ", best.y);
  }
}

void a_flat_pattern_gives_zeros() {
  for (const Method method : {Method::automatic, Method::direct}) {
    const Outcome outcome = run_checked(noise(64, 64, 1), flat(10, 10, 0.3), {.method = method});
    for (const correlate::Strip& strip : outcome.map.strips) CHECK(strip.low == 0 && strip.high == 0);
    CHECK(outcome.best.value().score == 0);
  }
}

void a_flat_area_scores_zero_under_a_masked_pattern() {
  Picture scene = noise(128, 128, 2);
  scene.paste(flat(64, 128, 0.6), 64, 0);
  const Outcome outcome = run_checked(scene, scene.crop({20, 30, 16, 16}).with_alpha(disc(7.5, 7.5, 8)), {});
  check_exact_match(outcome, 20, 30);
  for (int y = 0; y <= 112; ++y)
    for (int x = 64; x <= 112; ++x) CHECK(outcome.map.at(x, y) == 0);
}

void faint_detail_on_a_bright_level_is_found() {
  Random random(3);
  const Picture scene(1024, 1024, 1, f32, [&](int, int, int) { return 0.9 + 0.001 * uniform(random); });
  check_exact_match(run_checked(scene, scene.crop({900, 900, 16, 16}), {}), 900, 900);
}

void a_hot_pixel_spoils_nothing_near_it() {
  for (const double heat : {1e4, 1e8, -1e15, 1e25}) {
    Picture scene = noise(256, 200, 4);
    scene.set(30, 100, 0, heat);
    Picture pattern = scene.crop({130, 100, 16, 16});
    for (const Measure measure : {Measure::normalized, Measure::difference})
      check_exact_match(run_checked(scene, pattern, {measure}), 130, 100);
    check_exact_match(run_checked(scene, pattern.with_alpha(disc(8, 8, 9, 3)), {}), 130, 100);
  }
}

void broken_pixels_have_no_weight() {
  Picture scene = noise(90, 70, 5, f32, 3);
  const Picture pattern = scene.crop({40, 20, 16, 16});
  scene.set(45, 25, 1, std::nan(""));
  scene.set(3, 3, 2, -HUGE_VAL);
  for (const Measure measure : {Measure::normalized, Measure::difference})
    check_exact_match(run_checked(scene, pattern, {measure}), 40, 20);
}

void what_lies_under_zero_alpha_does_not_matter() {
  const Picture scene = noise(90, 70, 6, u8, 3);
  const Picture sprite = scene.crop({30, 20, 24, 24}).with_alpha(disc(12, 12, 9));
  Picture twin(24, 24, 3, u8,
               [&](int x, int y, int c) { return disc(12, 12, 9)(x, y) > 0 ? sprite.value(x, y, c) : 1; });
  twin.alpha = sprite.alpha;
  for (const Measure measure : {Measure::normalized, Measure::raw, Measure::difference, Measure::phase})
    CHECK(same_bytes(run(scene, sprite, {measure}).map, run(scene, twin, {measure}).map));
  check_exact_match(run(scene, twin, {}), 30, 20);
}

void colour_tells_a_red_disc_from_a_green_one() {
  const Picture scene(120, 50, 3, u8, [](int x, int y, int c) {
    return (c != 1 && disc(25, 25, 12)(x, y) > 0) || (c != 0 && disc(85, 25, 12)(x, y) > 0) ? 0 : 1;
  });
  const Outcome outcome = run_checked(scene, scene.crop({69, 9, 32, 32}), {.channels = Channels::color});
  check_exact_match(outcome, 69, 9);
  CHECK(outcome.map.at(9, 9) < 0.7);
}

// Separate strokes, each of one colour, on a transparent layer.
Picture strokes(int dx, int dy, double thickness, const Painter& ink) {
  const auto stroke_at = [=](int x, int y) {
    for (int i = 0; i < 6; ++i)
      if (x - dx > 15 + 3 * i && x - dx < 95 - 7 * i &&
          std::abs(y - dy - 15 - 13 * i - 3 * std::sin((x - dx) * (i + 2) / 30.0)) < thickness)
        return i;
    return -1;
  };
  return Picture(120, 110, 3, u8,
                 [&](int x, int y, int c) { return stroke_at(x, y) < 0 ? 0 : ink(stroke_at(x, y), 0, c); })
      .with_alpha([&](int x, int y) { return stroke_at(x, y) < 0 ? 0 : 1; });
}

void line_art_gives_its_shift() {
  for (const double level : {0.0, 1.0}) {
    const Painter ink = [=](int, int, int) { return level; };
    check_shift(strokes(9, 4, 1.5, ink), strokes(0, 0, 1.5, ink), 9, 4);
  }
}

// Any overlap of like colours scores 1, so it takes all of the strokes to single out the shift.
void strokes_of_several_colours_give_their_shift() {
  const Picture inks = noise(6, 1, 7, u8, 3);
  const Painter ink = [&](int stroke, int, int c) { return inks.value(stroke, 0, c); };
  for (const double thickness : {1.0, 3.0})
    for (const Measure measure : {Measure::normalized, Measure::phase})
      check_exact_match(run_checked(strokes(9, 4, thickness, ink), strokes(0, 0, thickness, ink),
                                    {measure, Extent::same, Channels::color, 1}),
                        9, 4);
}

void a_soft_sprite_is_found_on_a_transparent_sheet() {
  const Picture sprite = clouds(32, 32, 2, 8, u8, 3).with_alpha(disc(16, 16, 15, 10));
  Picture sheet = flat(150, 100, 0, 3).with_alpha([](int, int) { return 0; });
  sheet.paste(clouds(32, 32, 2, 9, u8, 3).with_alpha(disc(16, 16, 15, 10)), 10, 10);
  sheet.paste(sprite, 90, 55);
  check_exact_match(run_checked(sheet, sprite, {}), 90, 55);
}

void the_first_of_equal_copies_wins() {
  const Picture stamp = noise(12, 9, 10, u8);
  Picture scene = noise(300, 140, 11, u8);
  for (int i = 0; i < 20; ++i) scene.paste(stamp, 280 - 14 * i, 5 + i / 3 * 19);
  const Picture board(200, 160, 1, u8, [](int x, int y, int) { return (x / 2 + y / 2) % 2; });
  for (const Measure measure : {Measure::normalized, Measure::difference}) {
    check_exact_match(run_checked(scene, stamp, {.measure = measure, .transform = {{64, 32}}}), 252, 5);
    check_exact_match(run_checked(board, board.crop({101, 77, 8, 8}), {measure}), 1, 1);
  }
}

void a_copy_with_another_tone_is_exact() {
  const Picture scene = clouds(100, 80, 1.5, 12);
  const Picture pattern(20, 20, 1, f32,
                        [&](int x, int y, int) { return 0.3 * scene.value(x + 41, y + 17, 0) + 0.55; });
  check_exact_match(run_checked(scene, pattern, {}), 41, 17);
}

void shifts_do_not_wrap_around() {
  const Picture world = clouds(170, 100, 1, 13, u8);
  check_shift(world.crop({0, 0, 100, 100}), world.crop({70, 0, 100, 100}), 70, 0);
}

void borders_make_no_peak_in_a_blurred_picture() {
  for (const SampleType type : {u8, f32}) {
    const Picture world = clouds(140, 140, 3, 14, type);
    check_shift(world.crop({0, 0, 128, 128}), world.crop({5, 3, 128, 128}), 5, 3);
  }
}

void phase_has_a_sharp_peak_and_no_other() {
  const Picture world = clouds(200, 160, 2, 15, u8);
  const Outcome outcome = run_checked(world, world.crop({60, 50, 64, 64}),
                                      {Measure::phase, Extent::full, Channels::luminance, 0});
  CHECK(std::abs(outcome.map.at(60, 50) - 1) < 1e-4);
  const Rect all = outcome.map.placements();
  for (int y = all.y; y < all.bottom(); ++y)
    for (int x = all.x; x < all.right(); ++x)
      CHECK(std::max(std::abs(x - 60), std::abs(y - 50)) < 3 || std::abs(outcome.map.at(x, y)) < 0.3, x, ", ",
            y);
}

void phase_is_the_cosine_between_the_whitened_layers() {
  const Picture scene = clouds(190, 24, 1.5, 31), pattern = clouds(140, 12, 1, 32);
  const correlate::Whitening filter =
      correlate::Comparison(scene.prepared(), pattern.prepared(), Measure::phase, Channels::luminance, 0)
          .whitening.value();
  const auto whitened = [&](const Picture& picture) {
    return Picture(picture.width - 2, picture.height - 2, 1, f32, [&](int x, int y, int) {
      double sum = 0;
      for (int tap = 0; tap < 9; ++tap)
        sum += filter.taps[tap] *
               (picture.value(x + 2, y + 2, 0) - picture.value(x + 2 - tap % 3, y + 2 - tap / 3, 0));
      return sum;
    });
  };
  const Picture all = whitened(scene), part = whitened(pattern);
  const Outcome outcome =
      run_checked(scene, pattern, {Measure::phase, Extent::full, Channels::luminance, 0.1});
  const auto dot = [](const auto& a, const auto& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  const auto shared = [](const Picture& under, const Picture& over, int x, int y) {
    return intersection(Rect{0, 0, under.width, under.height}, {x, y, over.width, over.height});
  };
  for (int y = 3 - pattern.height; y < all.height; ++y) {
    for (int x = 3 - pattern.width; x < all.width; ++x) {
      if (!correlate::is_scored(outcome.map.at(x, y))) continue;
      const Rect both = shared(all, part, x, y);
      const std::vector<double> p = part.crop(both.moved(-x, -y)).values, s = all.crop(both).values;
      const double overlap =
          static_cast<double>(shared(scene, pattern, x, y).area()) / (pattern.width * pattern.height);
      const double truth = dot(p, s) * std::sqrt(std::min(4 * overlap, 1.0) / (dot(p, p) * dot(s, s)));
      CHECK(std::abs(outcome.map.at(x, y) - truth) < 1e-4, outcome.map.at(x, y), " for ", truth);
    }
  }
}

void phase_sees_through_uneven_light_and_noise() {
  const Picture world = clouds(200, 160, 1.2, 16);
  Random random(17);
  const Picture lit(120, 100, 1, f32, [&](int x, int y, int) {
    return 0.2 * world.value(x + 33, y + 21, 0) + x / 150.0 + 0.01 * uniform(random);
  });
  const auto best = run_checked(world, lit, {Measure::phase, Extent::same}).best.value();
  CHECK(std::hypot(best.x - 33, best.y - 21) < 0.1, best.x, ", ", best.y);
}

void unrelated_layers_get_a_low_score() {
  for (const Measure measure : {Measure::normalized, Measure::phase})
    CHECK(run_checked(noise(80, 80, 18), noise(80, 80, 19), {measure, Extent::same}).best.value().score <
          0.1);
}

void floats_alone_serve_an_ordinary_picture() {
  const Picture scene = clouds(300, 200, 2, 20, u8, 3);
  CHECK(run(scene, scene.crop({9, 9, 40, 40}), {.extent = Extent::same}).account.precise_placements == 0);
}

// A large smooth pattern over faint noise beside a hard edge is beyond single precision.
void the_faintest_promised_detail_is_accurate() {
  Random random(21);
  const Picture scene(700, 500, 1, SampleType::u16,
                      [&](int x, int, int) { return (x / 230 % 2) * 0.996 + 0.0037 * uniform(random); });
  // The second has a CPU's largest radices.
  for (const Options& options : {Options{}, Options{.transform = {{288, 192}}}})
    CHECK(run_checked(scene, scene.crop({170, 10, 120, 120}), options).account.precise_placements > 0);
}

const Group group("hard_cases", {TEST(a_flat_pattern_gives_zeros),
                                 TEST(a_flat_area_scores_zero_under_a_masked_pattern),
                                 TEST(faint_detail_on_a_bright_level_is_found),
                                 TEST(a_hot_pixel_spoils_nothing_near_it),
                                 TEST(broken_pixels_have_no_weight),
                                 TEST(what_lies_under_zero_alpha_does_not_matter),
                                 TEST(colour_tells_a_red_disc_from_a_green_one),
                                 TEST(line_art_gives_its_shift),
                                 TEST(strokes_of_several_colours_give_their_shift),
                                 TEST(a_soft_sprite_is_found_on_a_transparent_sheet),
                                 TEST(the_first_of_equal_copies_wins),
                                 TEST(a_copy_with_another_tone_is_exact),
                                 TEST(shifts_do_not_wrap_around),
                                 TEST(borders_make_no_peak_in_a_blurred_picture),
                                 TEST(phase_has_a_sharp_peak_and_no_other),
                                 TEST(phase_is_the_cosine_between_the_whitened_layers),
                                 TEST(phase_sees_through_uneven_light_and_noise),
                                 TEST(unrelated_layers_get_a_low_score),
                                 TEST(floats_alone_serve_an_ordinary_picture),
                                 TEST(the_faintest_promised_detail_is_accurate)});

}  // namespace
}  // namespace testing::hard_cases_tests
