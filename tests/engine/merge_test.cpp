#include "support/harness.h"
#include "support/merging.h"

namespace testing::merge_tests {
namespace {

using correlate::Transform;
using correlate::merge::Method;
using enum correlate::merge::Method;

constexpr std::array all_types{SampleType::u8, SampleType::u16, SampleType::u32, SampleType::half,
                               SampleType::f32};
constexpr std::array all_methods{focus, exposure, mean, median, lighten, darken, seams, hdr, clean};

Transform at(double x, double y) {
  return Transform::translation({x, y});
}

// Broad shapes with a fine grain, from 0.15 to 0.85.
Picture scene(int width, int height, SampleType type = SampleType::u8, int colours = 3) {
  const Picture broad = clouds(width, height, 9, 1, SampleType::f32, colours),
                fine = clouds(width, height, 0.8, 2);
  return {width, height, colours, type, [&](int x, int y, int c) {
            return 0.15 + 0.45 * broad.value(x, y, c) + 0.25 * fine.value(x, y, 0);
          }};
}

Picture repainted(const Picture& picture, const std::function<double(double value, int x, int y)>& paint) {
  return {picture.width, picture.height, picture.colours, picture.type, [&](int x, int y, int c) {
            const double value = paint(picture.value(x, y, c), x, y);
            return correlate::is_integer(picture.type) ? std::clamp(value, 0.0, 1.0) : value;
          }};
}

Picture times(const Picture& picture, double gain) {
  return repainted(picture, [gain](double value, int, int) { return gain * value; });
}

Picture light_of(const Picture& picture) {
  return {picture.width, picture.height, picture.colours, SampleType::f32,
          [&](int x, int y, int c) { return correlate::srgb_encoding.light_of(picture.value(x, y, c)); }};
}

Picture with_noise(const Picture& picture, double size, unsigned seed) {
  Random random(seed);
  return repainted(picture, [&](double value, int, int) {
    return value + size * (uniform(random) + uniform(random) + uniform(random) - 1.5);
  });
}

Picture with_thing(const Picture& picture, const Rect& place, double tone) {
  return repainted(picture,
                   [&](double value, int x, int y) { return place.contains({x, y, 1, 1}) ? tone : value; });
}

void random_stacks_follow_the_formulas() {
  for (unsigned seed = 0; seed < 40; ++seed) {
    Random random(seed);
    const SampleType type = all_types.at(seed % 5);
    std::vector<Placed> frames;
    for (int count = between(random, 2, seed % 4 == 0 ? 19 : 6); count > 0; --count) {
      Picture picture =
          noise(between(random, 1, 60), between(random, 1, 30), random(), type, seed % 2 == 0 ? 1 : 3);
      if (type >= SampleType::half) (picture = times(picture, 4)).set(0, 0, 0, NAN);
      if (between(random, 0, 2) == 0)
        picture.with_alpha(disc(picture.width / 2.0, picture.height / 2.0, 14, 3));
      else if (between(random, 0, 2) == 0)
        picture.with_mask(disc(9, 9, 12));
      frames.push_back(
          {picture, frames.empty() ? Transform() : at(between(random, -9, 9), between(random, -9, 9))});
    }
    try {
      for (const Method method : {mean, median, lighten, darken}) check_formula(frames, method);
    } catch (const std::logic_error& error) {
      CHECK(false, "seed ", seed, ": ", error.what());
    }
  }
}

void copies_merge_to_themselves() {
  for (const SampleType type : all_types) {
    Picture picture = noise(70, 45, 3, type, type == SampleType::u16 ? 1 : 3);
    if (type >= SampleType::half) picture = times(picture, 30);
    if (type != SampleType::u8) picture.with_alpha(disc(35, 22, 60, 30));
    for (const Method method : {focus, mean, median, lighten, darken, seams, clean}) {
      const Picture result = merged({{picture}, {picture}, {picture}}, method);
      CHECK(result.values == picture.values, "method ", static_cast<int>(method), ", type ",
            static_cast<int>(type));
      CHECK(picture.alpha.empty() || result.alpha == picture.alpha);
    }
  }
}

void no_number_has_no_weight() {
  const Picture picture = scene(90, 70, SampleType::f32);
  const std::vector<Placed> frames{{with_thing(picture, {5, 5, 20, 20}, NAN)},
                                   {with_thing(picture, {50, 30, 3, 30}, HUGE_VAL)}};
  for (const Method method : all_methods) {
    const Picture result = merged(frames, method);
    CHECK(largest_difference(result, method == hdr ? light_of(picture) : picture) < 2e-3 &&
              std::ranges::min(result.alpha) == 1,
          static_cast<int>(method));
  }
}

void the_tiling_does_not_matter() {
  const Picture picture = scene(210, 150, SampleType::u16);
  for (const bool resampled : {false, true}) {
    const std::vector<Placed> frames{
        {with_noise(picture, 0.05, 1)},
        {with_thing(times(picture.crop({7, 3, 203, 147}), 0.8), {60, 50, 30, 40}, 0.1), at(7, 3)},
        {times(picture, 1.1), resampled ? Transform::taking(0, 0.4, std::polar(1.0, 0.002)) : Transform()}};
    for (const Method method : all_methods) {
      const double difference =
          largest_difference(merged(frames, method),
                             merged(frames, method, {.memory = 6'000'000 / (method == median ? 40U : 1U)}));
      CHECK(difference <= (resampled ? 4 / 65535.0 : 0), "method ", static_cast<int>(method), ": ",
            difference * 65535);
    }
  }
}

// A CPU takes a wide tile in several strips, and a narrow one at once.
void strips_do_not_show() {
  const std::vector<Placed> frames{{noise(900, 100, 1, SampleType::u16, 3)},
                                   {noise(900, 100, 2, SampleType::u16, 3)}};
  for (const Method method : {focus, exposure, seams})
    CHECK(largest_difference(merged(frames, method), merged(frames, method, {.memory = 6'000'000})) == 0,
          "method ", static_cast<int>(method));
}

void focus_takes_the_sharp_parts() {
  const Picture sharp = scene(200, 120);
  const auto soft = [&](int left, int right) {
    return Picture(200, 120, 3, sharp.type, [&](int x, int y, int c) {
      if (x < left || x >= right) return sharp.value(x, y, c);
      double sum = 0;
      for (int i = 0; i < 25; ++i)
        sum += sharp.value(std::clamp(x + i % 5 - 2, 0, 199), std::clamp(y + i / 5 - 2, 0, 119), c);
      return sum / 25;
    });
  };
  const std::vector<Placed> frames{{soft(110, 200)}, {soft(0, 90)}};
  const Picture result = merged(frames, focus);
  CHECK(psnr(result, sharp) > 48, psnr(result, sharp));
  CHECK(psnr(merged(frames, focus, {.as_masks = true}), result) > 45);
}

void a_mean_reduces_noise_and_leaves_out_ghosts() {
  const Rect own{20, 20, 30, 50}, stranger{130, 60, 24, 50};
  const Picture plain = scene(200, 140, SampleType::u16), wanted = with_thing(plain, own, 0.9);
  std::vector<Placed> frames{{with_noise(wanted, 0.04, 0)}};
  for (unsigned seed = 1; seed < 8; ++seed)
    frames.push_back({with_noise(seed == 3 ? with_thing(plain, stranger, 0.1) : plain, 0.04, seed)});
  const Picture result = merged(frames, mean);
  const double single = psnr(frames[0].picture, wanted), ideal = single + 10 * std::log10(8);
  CHECK(psnr(result, wanted, {80, 0, 30, 140}) > ideal - 1);
  CHECK(psnr(result, wanted, stranger) > ideal - 1.5 && psnr(result, wanted, own) > single - 0.5);
  CHECK(psnr(merged(frames, mean, {.without_ghosts = false}), wanted, own) < 15);
}

void exposures_are_blended_without_ghosts() {
  const Rect stranger{130, 60, 24, 50};
  const Picture base = scene(200, 140),
                world = repainted(base, [](double value, int x, int) { return value * (0.3 + x / 200.0); });
  std::vector<Placed> frames{{world}, {times(world, 0.5)}, {times(world, 2)}};
  const Picture still = merged(frames, exposure);
  CHECK(still.value(10, 70, 1) > 1.3 * world.value(10, 70, 1) && std::ranges::max(still.values) < 1);
  frames[1].picture = with_thing(frames[1].picture, stranger, 0.7);
  const double removed = psnr(merged(frames, exposure), still, stranger),
               kept = psnr(merged(frames, exposure, {.without_ghosts = false}), still, stranger);
  CHECK(removed > 38 && kept < 25, removed, " ", kept);
}

void what_the_reference_has_burnt_out_is_no_ghost() {
  const Picture world = repainted(scene(300, 200, SampleType::f32),
                                  [](double value, int x, int) { return value * (0.5 + x / 110.0); });
  const auto exposed = [&](double gain) {
    return Picture(300, 200, 3, SampleType::u8, [&](int x, int y, int c) {
      return std::min(gain * (1.2 - 0.2 * c) * world.value(x, y, c), 1.0);
    });
  };
  const std::vector<Placed> frames{{exposed(1)}, {exposed(0.45)}};
  const double alike = psnr(merged(frames, exposure), merged(frames, exposure, {.without_ghosts = false}));
  CHECK(alike > 50, alike);
}

void a_change_in_the_light_is_no_ghost() {
  const Picture world = scene(400, 300),
                lit = repainted(world, [](double value, int x, int y) {
                  return value + 0.2 * std::exp(-(std::pow(x - 200, 2) + std::pow(y - 300, 2)) / 20'000);
                });
  const double alike =
      psnr(merged({{world}, {lit}}, exposure), merged({{world}, {lit}}, exposure, {.without_ghosts = false}));
  CHECK(alike > 50, alike);
}

void what_a_lighter_piece_has_burnt_out_stays_white() {
  const Picture whole = with_thing(scene(300, 120), {0, 0, 300, 30}, 1);
  const Picture result =
      merged({{whole.crop({0, 0, 180, 120})}, {times(whole.crop({120, 0, 180, 120}), 1.15), at(120, 0)}},
             seams, {.size = {300, 120}});
  CHECK(largest_difference(result, whole, {0, 0, 300, 25}) < 0.02 && psnr(result, whole) > 32,
        result.value(290, 5, 0), " ", psnr(result, whole));
}

void darker_pieces_join_invisibly() {
  const Picture whole = scene(300, 220);
  std::vector<Placed> pieces;
  for (int index = 0; const double gain : {1.0, 0.85, 0.93, 0.88}) {
    const Rect part{index % 2 * 125, index / 2 * 90, 175, 130};
    Picture piece = with_noise(times(whole.crop(part), gain), 0.004, index);
    // Something that has moved, which the cut must go round or take whole.
    if (index++ == 1) piece = with_thing(piece, {0, 30, 20, 20}, 0.05);
    pieces.push_back({piece, at(part.x, part.y)});
  }
  const Picture result = merged(pieces, seams, {.size = {300, 220}});
  CHECK(psnr(result, whole) > 45 && std::ranges::min(result.alpha) == 1, psnr(result, whole));
  CHECK(psnr(merged(pieces, seams, {.as_masks = true, .size = {300, 220}}), result) > 45);
}

void screenshots_join_exactly_with_one_header() {
  const Picture ink = noise(120, 400, 5, SampleType::u8, 3), header = scene(120, 22),
                footer = times(scene(120, 10), 0.5);
  Picture page =
      repainted(ink, [](double value, int x, int y) { return y % 12 < 6 && x % 40 < 33 ? value : 1; });
  std::vector<Placed> shots;
  for (const int top : {0, 190, 95, 260}) {
    Picture shot = page.crop({0, top, 120, 140});
    shot.paste(header, 0, 0);
    shot.paste(footer, 0, 130);
    shots.push_back({shot, at(0, top)});
  }
  page.paste(header, 0, 0);
  page.paste(footer, 0, 390);
  CHECK(merged(shots, seams, {.size = {120, 400}}).values == page.values);
}

void a_part_weight_counts_in_part() {
  const auto flat = [](double value, double alpha) {
    return Placed{Picture(9, 2, 1, SampleType::f32, [&](int, int, int) {
                    return value;
                  }).with_alpha([&](int, int) { return alpha; })};
  };
  for (std::vector<int> order{0, 1, 2}; std::ranges::next_permutation(order).found;) {
    const auto result = [&](Method method, const std::array<Placed, 3>& frames) {
      return merged({frames.at(order[0]), frames.at(order[1]), frames.at(order[2])}, method).value(8, 1, 0);
    };
    CHECK(std::abs(result(lighten, {flat(0.2, 1), flat(0.4, 1), flat(0.8, 0.25)}) - 0.5) < 1e-6);
    CHECK(std::abs(result(darken, {flat(0.8, 0.5), flat(0.6, 0.5), flat(0.2, 0.25)}) - 0.4) < 1e-6);
    CHECK(std::abs(result(median, {flat(0.2, 1), flat(0.4, 1), flat(0.8, 0.5)}) - 0.35) < 1e-6);
  }
}

void ten_bits_behave_as_sixteen() {
  const Picture world = scene(200, 140, SampleType::u16);
  const std::vector<Placed> full{{with_noise(world, 0.01, 1)},
                                 {with_thing(with_noise(times(world, 0.8), 0.01, 2), {130, 60, 24, 50}, 0.2)},
                                 {with_noise(times(world, 1.3), 0.01, 3)}};
  constexpr double scale = 1023.0 / 65535;
  std::vector<Placed> few = full;
  for (Placed& frame : few) frame.picture = times(frame.picture, scale);
  for (const Method method : {focus, exposure, clean}) {
    const double alike = psnr(times(merged(few, method), 1 / scale), merged(full, method));
    CHECK(alike > 42, static_cast<int>(method), ": ", alike);
  }
  const Picture mean_of_few = times(
      merged({few[0], few[0], few[0], {with_thing(few[0].picture, {130, 60, 24, 50}, 0.1 * scale)}}, mean),
      1 / scale);
  CHECK(psnr(mean_of_few, full[0].picture) > 55, psnr(mean_of_few, full[0].picture));
}

void a_bracket_gives_the_light() {
  const Picture world = repainted(scene(200, 140, SampleType::f32),
                                  [](double value, int x, int) { return value * (0.3 + x / 70.0); });
  const Picture light = light_of(world);
  std::vector<Placed> frames;
  for (const double time : {1.0, 0.06, 0.25, 4.0})
    frames.push_back({{200, 140, 3, SampleType::u8, [&](int x, int y, int c) {
                         return correlate::srgb_encoding.stored_for(
                             std::min(time * light.value(x, y, c), 1.0));
                       }}});
  frames[2].picture = with_thing(frames[2].picture, {60, 60, 24, 50}, 0.9);
  const Picture result = merged(frames, hdr);
  double worst = 0;
  for (std::size_t i = 0; i < light.values.size(); ++i)
    worst = std::max(worst, std::abs(std::log2(result.values[i] / light.values[i])));
  CHECK(std::ranges::max(light.values) > 4 && worst < 0.15, worst);
}

void brightness_burns_nothing_out() {
  const Picture world = scene(120, 80);
  const std::vector<Placed> frames{{world}, {times(world, 0.6)}, {times(world, 1.6)}};
  double last = 0;
  for (const double stops : {-3, -1, 0, 1, 3}) {
    const Picture result = merged(frames, exposure, {.brightness = stops});
    CHECK(result.value(60, 40, 1) > last + 0.05 && std::ranges::max(result.values) < 0.995, stops);
    last = result.value(60, 40, 1);
  }
}

void passers_by_go_whole_from_frames_of_any_exposure() {
  const Picture ground = scene(240, 140);
  std::vector<Placed> frames;
  for (int index = 0; const double gain : {1.0, 0.9, 1.1, 0.95}) {
    Picture frame = with_noise(times(ground, gain), 0.01, index);
    // Each place has passers-by in two frames, where a median would show them.
    for (const int place : {index, (index + 1) % 4})
      frame = with_thing(frame, {15 + 55 * place + index, 30, 30, 80}, 0.03 + 0.3 * index);
    frames.push_back({frame});
    ++index;
  }
  CHECK(largest_difference(merged(frames, clean), ground) < 0.035,
        largest_difference(merged(frames, clean), ground));
  CHECK(largest_difference(merged(frames, median), ground) > 0.1);
}

void hot_pixels_and_dust_leave_no_trails() {
  const Picture world = clouds(330, 230, 6, 1, SampleType::u8, 3), sky = times(world, 0.5);
  std::vector<Placed> frames;
  for (int index = 0; index < 4; ++index) {
    Picture frame = with_noise(sky.crop({9 * index, 6 * index, 300, 200}), 0.004, index);
    for (int speck = 0; speck < 12; ++speck) {
      const int side = speck % 2 == 0 ? 1 : 5;
      frame = with_thing(frame, {30 + 21 * speck, 25 + speck * 67 % 150, side, side}, 0.95);
    }
    frames.push_back({frame, at(9 * index, 6 * index)});
  }
  for (const Method method : {focus, lighten}) {
    CHECK(std::ranges::max(merged(frames, method, {.aligned = true}).values) < 0.56,
          static_cast<int>(method));
    CHECK(std::ranges::max(merged(frames, method).values) > 0.9);
  }
}

void a_menu_and_a_scroll_bar_show_once() {
  const Picture ink = noise(160, 420, 5, SampleType::u8, 3);
  const Picture page =
      repainted(ink, [](double value, int x, int y) { return x > 40 && x < 145 && y % 12 < 6 ? value : 1; });
  const auto with_bars = [&](const Picture& plain, int thumb) {
    return with_thing(repainted(plain,
                                [&](double value, int x, int y) {
                                  return x >= 152                                   ? 0.9
                                         : x >= 36                                  ? value
                                         : y < 100 && y % 20 > 8 && x > 4 && x < 30 ? ink.value(x, y, 0)
                                                                                    : 0.8;
                                }),
                      {153, thumb, 6, 40}, 0.4);
  };
  std::vector<Placed> shots;
  for (const int top : {0, 190, 95, 280})
    shots.push_back({with_bars(page.crop({0, top, 160, 140}), top / 3), at(0, top)});
  CHECK(merged(shots, seams, {.size = {160, 420}, .aligned = true}).values == with_bars(page, 0).values);
}

void merging_can_be_cancelled() {
  const Picture picture = scene(200, 150);
  for (const Method method : {exposure, median}) {
    const std::stop_source stop;
    const correlate::Control control{stop.get_token(), [&](correlate::Phase, double done) {
                                       if (done > 0.8) std::stop_source(stop).request_stop();
                                     }};
    CHECK(error_of([&] { merged({{picture}, {picture}}, method, {.memory = 100'000}, control); }).fault() ==
          correlate::Fault::cancelled);
  }
}

const Group group("merge", {TEST(random_stacks_follow_the_formulas),
                            TEST(copies_merge_to_themselves),
                            TEST(no_number_has_no_weight),
                            TEST(the_tiling_does_not_matter),
                            TEST(strips_do_not_show),
                            TEST(focus_takes_the_sharp_parts),
                            TEST(a_mean_reduces_noise_and_leaves_out_ghosts),
                            TEST(exposures_are_blended_without_ghosts),
                            TEST(what_the_reference_has_burnt_out_is_no_ghost),
                            TEST(a_change_in_the_light_is_no_ghost),
                            TEST(what_a_lighter_piece_has_burnt_out_stays_white),
                            TEST(darker_pieces_join_invisibly),
                            TEST(screenshots_join_exactly_with_one_header),
                            TEST(merging_can_be_cancelled),
                            TEST(a_part_weight_counts_in_part),
                            TEST(ten_bits_behave_as_sixteen),
                            TEST(a_bracket_gives_the_light),
                            TEST(brightness_burns_nothing_out),
                            TEST(passers_by_go_whole_from_frames_of_any_exposure),
                            TEST(hot_pixels_and_dust_leave_no_trails),
                            TEST(a_menu_and_a_scroll_bar_show_once)});

}  // namespace
}  // namespace testing::merge_tests
