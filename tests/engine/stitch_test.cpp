#include "stitch/stitch.h"

#include <random>

#include "blend/labelling.h"
#include "support/harness.h"
#include "support/trial.h"

namespace testing::stitch_tests {
namespace {

using namespace correlate;

void cameras_and_projections_invert() {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    const auto within = [&](double reach) { return std::uniform_real_distribution(-reach, reach)(random); };
    const Angles angles{within(179), within(89), within(179)};
    const Camera camera{{{200 + within(5), 150}, 250, 400 + within(200), {within(0.1), within(0.02), 0}},
                        Rotation::of(angles)};
    const Angles back = camera.rotation.angles();
    CHECK(std::hypot(back.yaw - angles.yaw, back.pitch - angles.pitch, back.roll - angles.roll) < 1e-9,
          "seed ", seed);
    const Spot far(within(400), within(400));
    CHECK(std::abs(camera.point_of(camera.ray_of(far)) - far) < 1e-6, "seed ", seed);

    const Rect frame{0, 0, 400, 300};
    const Surface surface(static_cast<Projection>(seed % 5), camera.lens.focal);
    const Warp warp = Warp().projected(camera, surface).moved(0, {7, -3});
    const Rect bounds = warp.bounds_of(frame).grown(1), inner = surface.bounds().moved(7, -3).grown(-1);
    for (int i = 0; i < 20; ++i) {
      const Spot pixel = centre_of(frame) + Spot(within(200), within(150)), there = warp.forward(pixel);
      const Rect cell{pixel_at(there).x, pixel_at(there).y, 1, 1};
      if (inner.contains(cell))
        CHECK(bounds.contains(cell) && std::abs(warp.backward(there) - pixel) < 1e-6, "seed ", seed);
    }
  }
}

// The second label is cheapest in the last column, and the nearest cheap cut lies beyond the first.
void a_labelling_wraps_around() {
  const Rect area{0, 0, 12, 3};
  blend::Costs costs{{Raster(area, 1, false), Raster(area, 1, false)}, [](int, int, Point at) {
                       return at.x == 1 || at.x == 2 || at.x == 8 || at.x == 9 ? 0.0F : 5.0F;
                     }};
  costs.wraps = true;
  for_each_pixel(area, [&](Point at) {
    *costs.data[0].at(0, at.x, at.y) = at.x == 11 ? 100 : 0;
    *costs.data[1].at(0, at.x, at.y) = at.x == 5 ? HUGE_VALF : 0.1F;
  });
  const blend::Labelling found = cheapest_labelling(area, costs, {});
  for_each_pixel(area,
                 [&](Point at) { CHECK(found.at(at) == (at.x <= 1 || at.x >= 9 ? 1 : 0), "column ", at.x); });
}

// Noise at several scales, over the space in which the rays end.
float scene_at(const Ray& ray) {
  double sum = 0;
  for (const double scale : {5.0, 12.0, 30.0, 70.0}) {
    const auto [x, y, z] = ray.unit().times(scale);
    for (unsigned corner = 0; corner < 8; ++corner) {
      double weight = 1;
      std::uint32_t hash = 1;
      for (unsigned axis = 0; const double place : {x, y, z}) {
        const double node = std::floor(place) + (corner >> axis++ & 1U), t = 1 - std::abs(place - node);
        weight *= t * t * (3 - 2 * t);
        hash = (hash ^ hash >> 15 ^ static_cast<std::uint32_t>(node + 1000)) * 2654435761U;
      }
      sum += weight * (hash >> 24) / 1024;
    }
  }
  return static_cast<float>(sum);
}

void a_full_turn_closes() {
  const Rect frame{0, 0, 320, 240};
  const Lens lens{centre_of(frame), radius_of(frame), 240, {0.05, 0, 0}};
  std::vector<Rotation> truths;
  std::vector<Raster> views;
  for (const int step : {0, 5, 2, 7, 4, 1, 8, 3, 6}) {
    const Camera camera{lens, truths.emplace_back(Rotation::of({40.0 * step, 3.0 * (step % 3), 0}))};
    const Raster& view = views.emplace_back(frame, 1, false);
    for_each_pixel(frame, [&](Point at) {
      *view.at(0, at.x, at.y) = scene_at(camera.ray_of(centre_of({at.x, at.y, 1, 1})));
    });
  }
  const align::Layers layers{std::vector(views.size(), frame),
                             0,
                             [&](int index) { return views[index].prepared()->layer(); },
                             {},
                             {}};
  const align::Options flat{align::Motion::automatic, align::Arrangement::mosaic};
  const stitch::Panorama panorama =
      stitch::stitch_layers(shared_correlator(), layers, flat, {}, {}).panorama.value();
  for (std::size_t index = 0; index < views.size(); ++index) {
    const stitch::Shot& shot = panorama.shots[index].value();
    CHECK(std::abs(shot.focal() / lens.focal - 1) < 0.002, "the focal length is ", shot.focal());
    for (const Ray& axis : {Ray{1, 0, 0}, Ray{0, 0, 1}})
      CHECK(angle_between(shot.camera.rotation(axis), truths[index](axis)) < 0.03 * degree, "frame ", index);
  }
  CHECK(panorama.projected({}).is_full_turn());
}

const Group group("stitch", {TEST(cameras_and_projections_invert), TEST(a_labelling_wraps_around),
                             TEST(a_full_turn_closes)});

}  // namespace
}  // namespace testing::stitch_tests
