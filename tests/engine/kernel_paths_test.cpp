// Every kernel and branch once, on pictures small enough for a simulator that checks each access.
#include <cmath>

#include "find/find.h"
#include "register/patch_search.h"
#include "support/harness.h"
#include "support/merging.h"
#include "support/resampling.h"
#include "support/trial.h"

namespace testing::kernel_paths_tests {
namespace {

void opaque_layers_in_several_tiles() {
  const Picture scene = noise(37, 19, 1, SampleType::u8);
  for (const Measure measure : {Measure::normalized, Measure::raw, Measure::difference, Measure::phase})
    run_checked(scene, scene.crop({3, 2, 7, 6}),
                {.measure = measure, .extent = Extent::full, .transform = {{32, 24}}});
  check_exact_match(run(scene, scene.crop({3, 2, 7, 6}), {Measure::edges, Extent::full}), 3, 2);
}

void weights_in_every_sample_type() {
  for (const SampleType type : {SampleType::u16, SampleType::u32, SampleType::half, SampleType::f32}) {
    Picture scene = noise(14, 9, 2, type, 3), pattern = scene.crop({3, 2, 6, 5});
    if (type != SampleType::u16) scene.with_mask(disc(7, 4, 7, 2));
    if (type != SampleType::u32) pattern.with_alpha(disc(3, 2, 4, 2)).with_selection(disc(2, 2, 4));
    run_checked(scene, pattern,
                {.extent = Extent::same,
                 .channels = type == SampleType::half ? Channels::color : Channels::luminance});
  }
}

void every_radix_and_a_split_pattern() {
  const Picture scene = noise(30, 22, 3);
  // Each radix is the first of some row, where it takes the twist.
  for (const correlate::Size transform : {correlate::Size{80, 32}, {144, 96}, {32, 24}, {64, 24}, {128, 24}})
    run_checked(scene, scene.crop({1, 1, 4, 4}), {.measure = Measure::raw, .transform = transform});
  CHECK(run_checked(scene, scene.crop({2, 1, 21, 19}), {.transform = {{16, 16}}}).account.tiling.split);
}

void axes_too_long_for_local_memory() {
  const Picture wide = noise(4400, 1, 4), tall = noise(1, 1100, 5);
  run_checked(tall, tall.crop({0, 5, 1, 9}), {.measure = Measure::raw, .transform = {{16, 1280}}});
  run_checked(wide, wide.crop({5, 0, 9, 1}), {.measure = Measure::raw, .transform = {{10240, 8}}});
}

void direct_sums_and_the_precise_transform() {
  Picture scene = noise(20, 18, 6);
  const Picture pattern = scene.crop({12, 9, 5, 4});
  for (const Measure measure : {Measure::normalized, Measure::raw, Measure::difference})
    run_checked(scene, pattern, {.measure = measure, .extent = Extent::full, .method = Method::direct});
  scene.set(1, 1, 0, 1e12);
  const Outcome outcome = run_checked(scene, pattern, {});
  CHECK(outcome.account.precise_placements > 0 && outcome.account.direct_placements > 0);
}

void peaks_and_plateaus() {
  Picture scene = noise(45, 14, 7, SampleType::u8);
  const Picture grey(4, 4, 1, SampleType::u8, [](int, int, int) { return 0.5; });
  for (const int x : {2, 6, 10}) scene.paste(grey, x, 3);
  const correlate::Comparison comparison(scene.prepared(), grey.prepared(), Measure::difference,
                                         Channels::color, 1);
  CHECK(correlate::find::find_matches(shared_correlator(), comparison, {1}, {}).matches.size() == 3);
}

void directions_of_a_scene_with_holes() {
  Picture scene = noise(20, 12, 12, SampleType::u8, 3);
  scene.with_mask(disc(8, 6, 11));
  check_exact_match(run(scene, scene.crop({5, 3, 7, 6}), {Measure::edges, Extent::valid, Channels::color}), 5,
                    3);
}

void a_turned_core_is_mixed_from_eigen_templates() {
  const Picture scene = clouds(18, 15, 2, 13);
  const Picture pattern(11, 11, 1, SampleType::f32,
                        [&](int x, int y, int) { return scene.value(14 - y, 2 + x, 0); });
  const correlate::Comparison comparison(scene.prepared(), pattern.prepared(), Measure::normalized,
                                         Channels::color, 1);
  const auto matches =
      correlate::find::find_matches(shared_correlator(), comparison, {0.99, 1, 180}, {}).matches;
  CHECK(matches.size() == 1 && std::abs(matches[0].pose.degrees() - 90) < 0.5);
}

void patches_find_their_shifts() {
  const Picture world = clouds(50, 44, 1.2, 8);
  const auto raster = [&](const Rect& part) {
    return correlate::read_raster(*world.crop(part).prepared(), {0, 0, part.width, part.height}, 1);
  };
  const correlate::registration::Patches patches{
      raster({5, 2, 44, 38}), raster({2, 6, 44, 38}), {{12, 12, 13, 12}, {20, 14, 12, 12}}, {}};
  for (const correlate::Spot shift : search_patches(shared_correlator().context(), {}, patches, patches.areas,
                                                    [](const Rect&) { return correlate::Transform(); }))
    CHECK(shift == correlate::Spot(3, -4), shift);
}

void every_filter_and_sample_type_is_warped() {
  using enum correlate::Interpolation;
  const auto turned = [](double scale) {
    return correlate::Transform::taking({7, 5}, {5.3, 2.1}, std::polar(scale, 0.3));
  };
  const Picture photograph = noise(14, 10, 9, SampleType::u8, 3);
  warped_and_checked(photograph, {turned(1), {-3, 0, 17, 3}, lanczos, correlate::srgb_encoding}, 7e-3);
  warped_and_checked(noise(14, 10, 9, SampleType::half).with_alpha(disc(7, 5, 5, 2)),
                     {turned(0.6), {0, 0, 9, 3}}, 1e-3);
  warped_and_checked(noise(14, 10, 9, SampleType::u32), {turned(1.5), {0, 0, 9, 3}, linear, {}, false}, 2e-4);
  CHECK(warped(photograph, {{}, {0, 0, 14, 10}, nearest}).values == photograph.values);
}

void every_way_to_merge() {
  using enum correlate::merge::Method;
  const Picture picture = noise(19, 5, 10, SampleType::u8, 3);
  const std::vector<Placed> frames{{picture},
                                   {noise(14, 4, 11, SampleType::u8, 3).with_alpha(disc(7, 2, 5, 2)),
                                    correlate::Transform::translation(7)}};
  for (const auto method : {mean, median, lighten}) check_formula(frames, method);
  // One frame gives way to the other, which then needs the first's tones.
  const Picture ramp(19, 5, 3, SampleType::u8, [](int x, int, int) { return 0.3 + x / 50.0; }),
      darker(12, 5, 3, SampleType::u8, [&](int x, int y, int c) { return 0.8 * ramp.value(x + 7, y, c); });
  for (const auto method : {exposure, hdr, seams}) {
    const Picture result = merged({{ramp}, {darker, correlate::Transform::translation(7)}}, method);
    CHECK(result.value(0, 2, 0) > 0.05 && result.value(0, 2, 0) < result.value(18, 2, 0),
          static_cast<int>(method));
  }
  CHECK(merged({{picture}, {picture}}, focus, {.as_masks = true}).values == picture.values);
}

const Group group("kernel_paths",
                  {TEST(opaque_layers_in_several_tiles), TEST(weights_in_every_sample_type),
                   TEST(every_radix_and_a_split_pattern), TEST(axes_too_long_for_local_memory),
                   TEST(direct_sums_and_the_precise_transform), TEST(peaks_and_plateaus),
                   TEST(directions_of_a_scene_with_holes), TEST(a_turned_core_is_mixed_from_eigen_templates),
                   TEST(patches_find_their_shifts), TEST(every_filter_and_sample_type_is_warped),
                   TEST(every_way_to_merge)});

}  // namespace
}  // namespace testing::kernel_paths_tests
