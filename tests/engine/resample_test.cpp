#include "support/harness.h"
#include "support/resampling.h"
#include "support/scenes.h"
#include "support/trial.h"

namespace testing::resample_tests {
namespace {

using correlate::DisplacementField;
using correlate::Encoding;
using correlate::Interpolation;
using correlate::Resampling;
using correlate::Spot;
using correlate::srgb_encoding;
using correlate::Transform;
using correlate::Warp;

constexpr std::array all_types{SampleType::u8, SampleType::u16, SampleType::u32, SampleType::half,
                               SampleType::f32};

Resampling through(const Warp& warp, const Picture& picture,
                   Interpolation interpolation = Interpolation::lanczos) {
  return {warp, warp.bounds_of({0, 0, picture.width, picture.height}), interpolation, srgb_encoding};
}

Transform turned_by(double degrees, double scale = 1) {
  return Transform::taking(0, {0.37, -0.21}, std::polar(scale, degrees * correlate::degree));
}

void random_layers_follow_the_formula() {
  for (unsigned seed = 0; seed < 60; ++seed) {
    Random random(seed);
    const SampleType type = all_types.at(seed % 5);
    Picture picture =
        noise(between(random, 1, 50), between(random, 1, 40), seed, type, seed % 2 == 0 ? 1 : 3);
    if (seed % 3 == 0)
      picture.with_alpha(disc(picture.width / 2.0, picture.height / 2.0, 14, 3 * (seed / 3 % 2)));
    const Transform skew = Transform::affine(1, {0.3 * uniform(random), 0.7 + uniform(random)}, 0);
    Resampling resampling =
        through(turned_by(360 * uniform(random), std::exp2(3 * uniform(random) - 2)).after(skew), picture,
                seed % 7 == 0 ? Interpolation::linear : Interpolation::lanczos);
    resampling.encoding = std::array{srgb_encoding, Encoding{}, Encoding{1.8}}.at(between(random, 0, 2));
    resampling.alpha = seed % 3 == 0 || seed % 4 != 0;
    try {
      warped_and_checked(picture, resampling,
                         type == SampleType::u8     ? 7e-3
                         : type == SampleType::half ? 1e-3
                                                    : 2e-4);
    } catch (const std::logic_error& error) {
      CHECK(false, "seed ", seed, ": ", error.what());
    }
  }
}

// Alignment mostly asks for these, and a CPU has shorter ways for them.
void slight_warps_follow_the_formula() {
  for (unsigned seed = 0; seed < 24; ++seed) {
    Random random(seed);
    Picture picture = noise(70, 24, seed, SampleType::f32, seed % 2 == 0 ? 1 : 3);
    if (seed % 3 == 0) picture.with_alpha(disc(35, 12, 25, 3));
    const Transform warp = turned_by(seed * (uniform(random) - 0.5), 0.95 + 0.004 * seed);
    warped_and_checked(picture, through(warp, picture), 2e-4);
  }
}

void tiles_and_curved_warps_leave_no_seams() {
  const Picture picture = clouds(1100, 290, 4, 1, SampleType::u16);
  const auto ripple = std::make_shared<DisplacementField>(Rect{0, 0, 1100, 290}, 90);
  for (int i = 0; Spot & point : ripple->points) point = std::polar(2.0, 0.9 * i++);
  warped_and_checked(picture, through(keystone, picture), 3e-3);
  const Resampling inside{{turned_by(1), ripple}, {20, 30, 1060, 240}, Interpolation::lanczos, srgb_encoding};
  warped_and_checked(picture, inside, 3e-3);
}

void pixels_on_pixels_keep_their_values() {
  for (const SampleType type : all_types) {
    Picture picture = noise(21, 13, 2, type, 3);
    picture.with_alpha(disc(10, 6, 8, 3));
    const Picture quarter =
        warped(picture, through(Transform::taking(0, 13, {0, 1}), picture, Interpolation::nearest));
    for (int y = 0; y < 13; ++y) {
      for (int x = 0; x < 21; ++x) {
        CHECK(quarter.alpha[quarter.index(12 - y, x)] == picture.alpha[picture.index(x, y)]);
        for (int c = 0; c < 3; ++c) CHECK(quarter.value(12 - y, x, c) == picture.value(x, y, c));
      }
    }
  }
  const Picture all_values(256, 256, 1, SampleType::u16,
                           [](int x, int y, int) { return (256 * y + x) / 65535.0; });
  CHECK(warped(all_values, through(Transform::translation({3, -2}), all_values)).values == all_values.values);
}

void hard_edges_get_no_rims() {
  for (const auto [dark, light] : {std::array{0.0, 1.0}, {0.2, 0.8}}) {
    const Picture step(40, 30, 1, SampleType::u8, [=](int x, int, int) { return x < 20 ? dark : light; });
    const Picture result =
        warped(step, {turned_by(2), {3, 3, 32, 22}, Interpolation::lanczos, srgb_encoding});
    for (int y = 0; y < result.height; ++y) {
      CHECK(result.value(0, y, 0) == step.value(0, 0, 0) && result.value(31, y, 0) == step.value(39, 0, 0));
      for (int x = 1; x < result.width; ++x) CHECK(result.value(x, y, 0) >= result.value(x - 1, y, 0));
    }
  }
  Picture red_on_hidden_green(30, 30, 3, SampleType::u8, [](int x, int y, int c) {
    return c == (disc(15, 15, 9)(x, y) > 0 ? 0 : 1) ? 1 : 0;
  });
  red_on_hidden_green.with_alpha(disc(15, 15, 9));
  const Picture result = warped(red_on_hidden_green, through(turned_by(20), red_on_hidden_green));
  for (std::size_t i = 0; i < result.alpha.size(); ++i)
    CHECK(result.alpha[i] == 0 || (result.values[3 * i] == 1 && result.values[3 * i + 1] == 0));
  CHECK(result.alpha[result.index(19, 6)] == 0 && result.value(19, 6, 1) == 1);
}

void a_fine_pattern_shrinks_to_its_mean_light() {
  const Picture checks(400, 400, 1, SampleType::u8, [](int x, int y, int) { return (x + y) % 2; });
  for (const double scale : {0.45, 0.2, 0.05}) {
    const auto side = static_cast<int>(400 * scale);
    for (const double value : warped(checks, {turned_by(0, scale), Rect{0, 0, side, side}.grown(-4),
                                              Interpolation::lanczos, srgb_encoding})
                                  .values)
      CHECK(std::abs(255 * value - 187.5) < 1, scale, " ", 255 * value);
  }
}

void broken_floats_become_holes_and_large_ones_survive() {
  Picture picture(24, 24, 1, SampleType::f32, [](int x, int, int) { return x < 12 ? 50 : -3; });
  picture.set(5, 5, 0, NAN);
  picture.set(18, 18, 0, INFINITY);
  const Picture result = warped(picture, through(Transform::translation({0.5, 0.5}), picture));
  for (int y = 0; y < 24; ++y)
    CHECK(std::abs(result.value(5, y, 0) - 50) < 1e-4 && std::abs(result.value(18, y, 0) + 3) < 1e-5,
          result.value(5, y, 0));
  CHECK(result.alpha[result.index(5, 5)] < 0.8 && result.alpha[result.index(5, 15)] == 1);
}

void nothing_comes_from_beyond_the_horizon() {
  const Picture picture(60, 60, 1, SampleType::u8, [](int, int, int) { return 1; });
  const Transform steep({1, 0, 0, 0, 1, 0, 0.02, 0, 1});
  const Picture result = warped(picture, {steep, {-20, -100, 150, 200}});
  for (int y = 0; y < 200; ++y)
    for (int x = 52; x < 150; ++x) CHECK(result.alpha[result.index(x, y)] == 0, x, " ", y);
  CHECK(result.alpha[result.index(30, 110)] == 1);
}

void little_memory_and_a_stop_are_respected() {
  const Picture picture = clouds(900, 900, 3, 3, SampleType::u8);
  const Resampling resampling = through(turned_by(30, 0.3), picture);
  std::size_t& memory = shared_correlator().context().budget.buffers;
  const std::size_t usual = std::exchange(memory, 1 << 20);
  const std::shared_ptr<void> restore(nullptr, [&](void*) { memory = usual; });
  warped_and_checked(picture, resampling, 7e-3);
  std::stop_source stop;
  CHECK(error_of([&] {
          warped(picture, resampling, {stop.get_token(), [&](auto, double) { stop.request_stop(); }});
        }).fault() == correlate::Fault::cancelled);
}

void a_field_never_folds() {
  Random random(4);
  const auto field = std::make_shared<DisplacementField>(Rect{0, 0, 100, 80}, 10);
  for (Spot& point : field->points) point = {60 * uniform(random), 60 * uniform(random)};
  field->prevent_folding();
  const Warp warp({}, field);
  for (int i = 0; i < 5000; ++i) {
    const Spot at(140 * uniform(random) - 20, 120 * uniform(random) - 20), from = warp.backward(at);
    CHECK((std::conj(warp.backward(at + 0.01) - from) * (warp.backward(at + Spot(0, 0.01)) - from)).imag() >
          0.2e-4);
    CHECK(std::abs(warp.forward(from) - at) < 1e-3);
  }
}

void a_bent_warp_composes_with_any_homography() {
  Random random(5);
  const auto field = std::make_shared<DisplacementField>(Rect{0, 0, 100, 80}, 10);
  for (Spot& point : field->points) point = {6 * uniform(random), -4 * uniform(random)};
  field->prevent_folding();
  const Warp warp(Transform::taking(0, {3, 5}, {1.1, 0.1}), field);
  const Transform stretch = Transform::scaling(3, 0.5), tilt({1, 0.1, 4, -0.2, 2, 7, 1e-3, -2e-3, 1});
  for (const auto& [first, last] : {std::pair(stretch, tilt), std::pair(tilt, stretch)}) {
    const Warp whole = warp.after(first).before(last);
    for (int i = 0; i < 500; ++i) {
      const Spot from(30 * uniform(random), 30 * uniform(random)), to = last(warp.forward(first(from)));
      CHECK(std::abs(whole.forward(from) - to) < 1e-6 && std::abs(whole.backward(to) - from) < 1e-3);
      CHECK(std::abs(whole.nearest_homography()(from) - to) <= whole.deviation());
    }
  }
}

const Group group("resample",
                  {TEST(random_layers_follow_the_formula), TEST(slight_warps_follow_the_formula),
                   TEST(tiles_and_curved_warps_leave_no_seams), TEST(pixels_on_pixels_keep_their_values),
                   TEST(hard_edges_get_no_rims), TEST(a_fine_pattern_shrinks_to_its_mean_light),
                   TEST(broken_floats_become_holes_and_large_ones_survive),
                   TEST(nothing_comes_from_beyond_the_horizon), TEST(little_memory_and_a_stop_are_respected),
                   TEST(a_field_never_folds), TEST(a_bent_warp_composes_with_any_homography)});

}  // namespace
}  // namespace testing::resample_tests
