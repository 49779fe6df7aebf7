// The parts of registration, each on its own.
#include "register/overlap.h"
#include "register/patch_search.h"
#include "register/propose/proposers.h"
#include "register/refine.h"
#include "register/verify.h"
#include "resample/resample.h"
#include "support/harness.h"
#include "support/scenes.h"
#include "support/trial.h"

namespace testing::register_tests {
namespace {

using namespace correlate::registration;
using correlate::degree;
using correlate::MotionModel;
using correlate::Raster;
using correlate::Spot;
using correlate::Transform;
namespace models = correlate::models;

constexpr Rect frame{0, 0, 320, 240};

Raster raster_of(const Picture& picture) {
  return read_raster(*picture.prepared(), {0, 0, picture.width, picture.height}, 1);
}

Raster view(const Transform& pose) {
  return raster_of(waves(frame.width, frame.height, pose));
}

Patches patches_of(const Raster& fixed, const Raster& moving) {
  return {fixed, moving, cut(frame.grown(-32), {32, 32}), {}};
}

// With a standard deviation of 0.06 pixels, and the first `outliers` of 200 moved aside together.
std::vector<Correspondence> measured(const Transform& truth, unsigned seed, int outliers = 0) {
  Random random(seed);
  std::vector<Correspondence> all;
  for (int i = 0; i < 200; ++i) {
    const Spot place{frame.width * uniform(random), frame.height * uniform(random)};
    const Spot error{0.2 * (uniform(random) - 0.5), 0.2 * (uniform(random) - 0.5)};
    all.push_back({place, truth(place) + error + (i < outliers ? 6.0 : 0), 1, {0.0034, 0.0034}});
  }
  return all;
}

void jacobians_are_the_derivatives_of_updates() {
  const Spot spot(41, 207);
  for (const MotionModel model : models::nested) {
    for (int k = 0; k < model.size(); ++k) {
      std::array<double, MotionModel::generators> parameters{};
      parameters.at(k) = 1e-5;
      CHECK(std::abs((model.update(parameters, frame)(spot) - spot) / 1e-5 -
                     model.jacobian(spot, frame).at(k)) < 1e-4,
            model.size(), " ", k);
    }
  }
}

void resampling_follows_a_homography() {
  const Rect inside = frame.grown(-30);
  const Raster warped = resampled(view({}), keystone, inside), truth = view(keystone);
  for (int y = inside.y; y < inside.bottom(); ++y)
    for (int x = inside.x; x < inside.right(); ++x)
      CHECK(std::abs(*warped.at(0, x, y) - *truth.at(0, x, y)) < 2e-4, x, " ", y);
}

// A cubic through four pixels is exact on a cubic, whichever loop the warp and the place are given to.
void resampling_keeps_a_cubic() {
  const auto cubic = [](Spot at) {
    const double x = at.real() / 7, y = at.imag() / 5;
    return (x * x * x - 9 * x * x * y + 4 * y * y * y + 20 * x * y) / 4000;
  };
  const Raster source({0, 0, 110, 60}, 1, false);
  for (int y = 0; y < 60; ++y)
    for (int x = 0; x < 110; ++x) *source.at(0, x, y) = static_cast<float>(cubic(Spot(x + 0.5, y + 0.5)));
  for (unsigned seed = 0; seed < 40; ++seed) {
    Random random(seed);
    const auto off = [&] { return std::exp2(-static_cast<double>(seed % 8)) * (uniform(random) - 0.5); };
    const Transform warp({1 + off(), off(), 9 * off(), off(), 1 + off(), 9 * off(), off() / 300, 0, 1});
    const Raster warped = resampled(source, warp, source.bounds());
    for (int y = 0; y < 60; ++y) {
      for (int x = 0; x < 110; ++x) {
        const Spot from = warp(Spot(x + 0.5, y + 0.5));
        CHECK(std::min({from.real(), from.imag(), 110 - from.real(), 60 - from.imag()}) < 2 ||
                  std::abs(*warped.at(0, x, y) - cubic(from)) < 1e-5,
              "seed ", seed, " at ", x, " ", y);
      }
    }
  }
}

void a_fit_leaves_outliers_out() {
  const Fit fit =
      robust_fit(measured(keystone, 1, 70), Transform::translation(0.5).after(keystone), models::perspective);
  CHECK(fit.transform.distance_to(keystone, frame) < 0.08, fit.transform.distance_to(keystone, frame));
  CHECK(fit.error > 0.005 && fit.error < 0.08, fit.error.value_or(-1));
  CHECK(!robust_fit({}, {}, models::shift).error);
}

void templates_change_no_result() {
  // The last warp leaves the moving picture, whose weights a template cannot know.
  const Patches plain = patches_of(view({}), view(keystone)), prepared = with_templates(plain);
  for (const Transform& start : {Transform::translation(0.7).after(keystone), Transform::translation(-60)}) {
    const Refined one = refine(plain, start, {models::perspective, {}}),
                  other = refine(prepared, start, {models::perspective, {}});
    CHECK(one.transform.distance_to(other.transform, frame) < 1e-9 && one.correlation == other.correlation);
  }
}

void the_simplest_model_that_fits_is_chosen() {
  for (unsigned seed = 0; seed < 10; ++seed) {
    for (const MotionModel model : models::nested) {
      const Transform truth = model.nearest(keystone, frame);
      CHECK(simplest_fit(measured(truth, seed), truth, models::perspective, {0, true}).model == model, seed,
            " ", model.size());
    }
  }
}

void an_edge_knows_only_the_way_across_it() {
  const auto edge = [](double at) {
    return raster_of(
        {64, 64, 1, SampleType::f32, [=](int x, int, int) { return 0.5 + 0.3 * std::tanh((x - at) / 3); }});
  };
  const Patches patches{edge(32), edge(32.3), {}, {}};
  const Correspondence found = Patch(patches, {16, 16, 32, 32}, {}).measure(1).correspondences.at(0);
  CHECK(std::abs((found.moving - found.fixed).real() - 0.3) < 0.02, found.moving);
  CHECK(found.variance[0] < vague_variance && found.variance[1] > 1e3 * found.variance[0]);
}

void the_search_widens_the_refiners_reach() {
  const Patches patches = patches_of(raster_of(clouds(400, 300, 1, 2)).cropped(frame),
                                     raster_of(clouds(400, 300, 1, 2)).moved(-6, -5).cropped(frame));
  const Transform truth = Transform::translation({6, 5});
  Refinement refinement{models::affine, std::nullopt};
  CHECK(refine(patches, {}, refinement).transform.distance_to(truth, frame) > 1);
  refinement.search = [&](std::span<const Rect> areas, const Transform& warp) {
    return search_patches(shared_correlator().context(), {}, patches, areas,
                          [&](const Rect&) { return warp; });
  };
  const Refined refined = refine(patches, {}, refinement);
  CHECK(refined.transform.distance_to(truth, frame) < 0.01 && refined.misfit < 0.05);
}

void evidence_needs_more_than_edges() {
  const Patches same = patches_of(view({}), view(keystone));
  CHECK(verify(same, keystone, 8).evidence > 500);
  CHECK(verify(same, Transform::translation(40).after(keystone), 8).evidence <= 0);
  const auto bars = [](unsigned seed) {
    const Picture grain = noise(frame.width, frame.height, seed);
    return raster_of({frame.width, frame.height, 1, SampleType::f32,
                      [&](int x, int y, int) { return 0.4 * (x / 20 % 2) + 0.05 * grain.value(x, y, 0); }});
  };
  const Verification edges = verify(patches_of(bars(3), bars(4)), {}, 2);
  CHECK(edges.agreement > 0.9 && edges.evidence < 14, edges.agreement, " ", edges.evidence);
}

void a_sample_of_patches_favours_neither_end() {
  const Rect all{0, 0, 640, 960};
  Frame picture(all, [&](int) { return raster_of(clouds(all.width, all.height, 1, 5)); });
  const correlate::Control control;
  const FramePair pair{{models::shift}, shared_correlator(), control, picture, picture};
  const std::vector<Rect> chosen = Overlap(pair, {}, 0, {360}, {}).verify({}, {}).matches;
  CHECK(chosen.size() == 360, chosen.size());
  for (const Rect& band : cut(all, {all.width, all.height / 6})) {
    const auto count = std::ranges::count_if(chosen, [&](const Rect& patch) { return band.contains(patch); });
    CHECK(std::abs(count - 60) <= 6, band.y, ": ", count);
  }
}

void each_proposer_finds_its_kind_of_motion() {
  const auto turn = [](double angle, double scale) {
    return Transform::taking({160, 120}, {171, 113}, std::polar(scale, angle * degree));
  };
  for (int index = 0;
       const auto& [propose, truth] : {std::pair(&propose_shifts, turn(0, 1)),
                                       {&propose_small_rotations, turn(5, 1)},
                                       {&propose_rotations, turn(-130, 1.2)},
                                       {&propose_from_keypoints, keystone.after(turn(70, 1))}}) {
    Frame fixed(frame, [](int) { return view({}); }),
        moving(frame, [pose = truth](int) { return view(pose); });
    const correlate::Control control;
    const Proposals proposals = propose({{models::perspective}, shared_correlator(), control, fixed, moving});
    CHECK(!proposals.empty() && proposals[0].transform.distance_to(truth, frame.grown(-60)) <
                                    std::ldexp(2.0, proposals[0].level),
          index);
    ++index;
  }
}

const Group group("register",
                  {TEST(jacobians_are_the_derivatives_of_updates), TEST(resampling_follows_a_homography),
                   TEST(resampling_keeps_a_cubic), TEST(a_fit_leaves_outliers_out),
                   TEST(templates_change_no_result), TEST(the_simplest_model_that_fits_is_chosen),
                   TEST(an_edge_knows_only_the_way_across_it), TEST(the_search_widens_the_refiners_reach),
                   TEST(evidence_needs_more_than_edges), TEST(a_sample_of_patches_favours_neither_end),
                   TEST(each_proposer_finds_its_kind_of_motion)});

}  // namespace
}  // namespace testing::register_tests
