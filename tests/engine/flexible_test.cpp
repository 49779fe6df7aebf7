#include "align/align.h"
#include "support/harness.h"
#include "support/scenes.h"
#include "support/trial.h"

namespace testing::flexible_tests {
namespace {

using correlate::Mapping;
using correlate::Spot;
using correlate::Transform;
namespace align = correlate::align;

constexpr Rect frame{0, 0, 480, 360};

std::vector<align::Placement> bent(const std::vector<Picture>& pictures,
                                   align::Arrangement arrangement = align::Arrangement::stack) {
  align::Layers layers;
  for (const Picture& picture : pictures) layers.places.push_back({0, 0, picture.width, picture.height});
  layers.read = [&](int index) { return pictures[index].prepared()->layer(); };
  return align_layers(shared_correlator(), layers, {align::Motion::flexible, arrangement}, {});
}

// A barrel of 2 % and a ripple of 3 pixels, moved by `shift`.
Mapping lens(Spot shift) {
  return [=](Spot spot) {
    const Spot offset = spot - centre_of(frame);
    return spot + shift + 0.02 * std::norm(offset / radius_of(frame)) * offset +
           3.0 * Spot(std::sin(spot.imag() / 55), std::cos(spot.real() / 70));
  };
}

double worst_error(const align::Placement& found, const Mapping& truth, const Rect& area) {
  CHECK(!found.failure);
  double worst = 0;
  for (const Rect& cell : cut(area, {9, 9}))
    worst = std::max(worst, std::abs(found.warp.forward(centre_of(cell)) - truth(centre_of(cell))));
  return worst;
}

void a_lens_and_a_ripple_are_undone() {
  const align::Placement found = bent({waves(480, 360, {}), mapped_waves(480, 360, lens({7, -4}))})[1];
  const double error = worst_error(found, lens({7, -4}), frame.grown(-24));
  CHECK(error < 0.25 && found.motion == align::Motion::flexible, error);
  CHECK(*found.score > 0.999 && found.misfit < 0.1, *found.score, " ", found.misfit);
}

void a_stranger_does_not_drag_its_surroundings() {
  Picture moving = mapped_waves(480, 360, lens(0));
  moving.paste(clouds(70, 110, 2, 1, SampleType::u16), 200, 120);
  const align::Placement found = bent({waves(480, 360, {}), moving})[1];
  for (const Rect& beside :
       {Rect{150, 70, 50, 210}, {270, 70, 50, 210}, {150, 70, 170, 50}, {150, 230, 170, 50}})
    CHECK(worst_error(found, lens(0), beside) < 0.5, worst_error(found, lens(0), beside));
  CHECK(worst_error(found, lens(0), {200, 120, 70, 110}) < 1,
        worst_error(found, lens(0), {200, 120, 70, 110}));
}

void a_blank_part_stays_smooth() {
  const Shape detail = [blank = disc(240, 180, 90, 20)](int x, int y) { return 1 - blank(x, y); };
  const auto with_blank = [&](const Picture& picture, const Mapping& pose, unsigned seed) {
    const Picture grain = noise(480, 360, seed);
    return Picture(480, 360, 1, SampleType::u16, [&](int x, int y, int) {
      const auto [u, v] = correlate::pixel_at(pose(Spot(x + 0.5, y + 0.5)));
      return 0.5 + detail(u, v) * (picture.value(x, y, 0) - 0.5) + 0.02 * grain.value(x, y, 0);
    });
  };
  const align::Placement found = bent({with_blank(waves(480, 360, {}), Transform(), 1),
                                       with_blank(mapped_waves(480, 360, lens(0)), lens(0), 2)})[1];
  CHECK(worst_error(found, lens(0), {160, 100, 160, 160}) < 1.5,
        worst_error(found, lens(0), {160, 100, 160, 160}));
}

void what_a_matrix_fits_is_not_bent() {
  const Picture world = waves(520, 400, {});
  const auto found = bent({world.crop(frame), world.crop(frame.moved(31, 17)), waves(320, 240, keystone)});
  CHECK((found[1].warp.whole_pixel_shift() == correlate::Point{31, 17}) && *found[1].score == 1);
  CHECK(found[2].warp.is_homography() && found[2].motion == align::Motion::perspective);
}

void the_pieces_of_a_mosaic_meet() {
  const std::array truths{lens({560, 9}), lens({280, -6})};
  const auto found =
      bent({waves(480, 360, {}), mapped_waves(480, 360, truths[0]), mapped_waves(480, 360, truths[1])},
           align::Arrangement::mosaic);
  CHECK(worst_error(found[2], truths[1], {24, 30, 150, 300}) < 0.3,
        worst_error(found[2], truths[1], {24, 30, 150, 300}));
  // The far piece knows only the near one, so it has to agree with that, and not with the truth.
  const auto via_near = [&](Spot spot) {
    Spot there = spot + 280.0;
    for (int i = 0; i < 30; ++i) there += truths[0](spot) - truths[1](there);
    return found[2].warp.forward(there);
  };
  CHECK(worst_error(found[1], via_near, {24, 30, 150, 280}) < 0.3,
        worst_error(found[1], via_near, {24, 30, 150, 280}));
}

void a_stored_correction_gives_the_same_warp() {
  const auto field = std::make_shared<correlate::DisplacementField>(Rect{0, 0, 200, 100}, 25);
  Random random(1);
  for (correlate::Spot& point : field->points) point = {3 * uniform(random), 3 * uniform(random)};
  const correlate::Warp warp =
      correlate::Warp(correlate::Transform::taking(0, {4, 7}, std::polar(1.1, 0.2)), field)
          .before(correlate::Transform::scaling(2));
  std::vector<double> numbers = warp.correction();
  const correlate::Warp again = correlate::Warp::corrected(warp.nearest_homography(), numbers).value();
  for (const correlate::Spot spot : {correlate::Spot(30, 40), correlate::Spot(310, 150)})
    CHECK(std::abs(again.backward(spot) - warp.backward(spot)) < 0.01);
  numbers.pop_back();
  CHECK(!correlate::Warp::corrected(warp.nearest_homography(), numbers));
}

const Group group("flexible",
                  {TEST(a_stored_correction_gives_the_same_warp), TEST(a_lens_and_a_ripple_are_undone),
                   TEST(a_stranger_does_not_drag_its_surroundings), TEST(a_blank_part_stays_smooth),
                   TEST(what_a_matrix_fits_is_not_bent), TEST(the_pieces_of_a_mosaic_meet)});

}  // namespace
}  // namespace testing::flexible_tests
