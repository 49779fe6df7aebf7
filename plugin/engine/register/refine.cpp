#include "register/refine.h"

#include "core/parallel.h"
#include "core/quantile.h"

namespace correlate::registration {
namespace {

// A patch whose gradients correlate this well is locked: it has found its counterpart.
constexpr double locked_correlation = 0.6;
// One that correlates this well is not looked for elsewhere.
constexpr double settled_correlation = 0.8;
// In pixels. A locked patch that is farther than this from the fit is next measured around its own position,
// and not around the fit's prediction.
constexpr double own_way = 0.5;
// In pixels. After a longer step, patches that were out of the search's reach may be within it.
constexpr double step_to_search_again = 1.5;
// With fewer patches than this, each is cut into blocks, to have enough correspondences for more than a
// shift.
constexpr int least_correspondences = 12;

int blocks_for(const Patches& patches) {
  int blocks = 1;
  while (std::ssize(patches.areas) * blocks * blocks < least_correspondences) blocks *= 2;
  return blocks;
}

// The residual, without its components along axes in which the patch cannot be located.
Spot sure_residual(const Correspondence& one, const Transform& transform) {
  const Spot residual = one.residual(transform);
  return one.axis * Spot(one.variance[0] < vague_variance ? residual.real() : 0,
                         one.variance[1] < vague_variance ? residual.imag() : 0);
}

class Tracks {
 public:
  explicit Tracks(const Patches& patches)
      : patches_(patches), offsets_(patches.areas.size()), found_(offsets_.size()) {}

  void measure(const Transform& warp) {
    parallel_for(static_cast<int>(found_.size()), [&](int i) { measure_one(i, warp); });
  }

  void search(const Refinement& refinement, const Transform& warp) {
    std::vector<int> lost;
    std::vector<Rect> areas;
    for (int i = 0; i < std::ssize(found_); ++i) {
      if (found_[i].gradient_correlation >= settled_correlation) continue;
      lost.push_back(i);
      areas.push_back(patches_.areas[i]);
    }
    const std::vector<Spot> shifts = refinement.search(areas, warp);
    parallel_for(static_cast<int>(lost.size()), [&](int i) {
      if (shifts[i] == 0.0) return;
      offsets_[lost[i]] = shifts[i];
      measure_one(lost[i], warp);
    });
  }

  // Sets where each patch is measured next, and returns the misfit of the locked ones.
  std::optional<double> follow(const Transform& transform) {
    std::vector<double> distances;
    for (std::size_t i = 0; i < found_.size(); ++i) {
      Spot residual;
      const std::vector<Correspondence>& own = found_[i].correspondences;
      if (found_[i].gradient_correlation > locked_correlation && !own.empty()) {
        for (const Correspondence& one : own)
          residual += sure_residual(one, transform) / static_cast<double>(own.size());
        distances.push_back(std::abs(residual));
      }
      offsets_[i] = std::abs(residual) > own_way && blocks_ == 1 ? -residual : 0;
    }
    return distances.empty() ? std::nullopt : std::optional(quantile(std::move(distances), 9, 10));
  }

  [[nodiscard]] std::vector<Correspondence> correspondences() const {
    std::vector<Correspondence> all;
    for (const Patch::Measurement& one : found_)
      std::ranges::copy(one.correspondences, std::back_inserter(all));
    return all;
  }

  [[nodiscard]] Refined describe(const Fit& fit) const {
    Refined refined{fit};
    double total = 1e-9;
    for (const Patch::Measurement& one : found_) {
      refined.correlation += one.correlation / static_cast<double>(found_.size());
      const double weight = std::pow(one.gradient_correlation, 2);
      refined.defocus += weight * one.focus;
      total += weight;
    }
    refined.defocus = std::abs(refined.defocus) / total;
    return refined;
  }

 private:
  void measure_one(int i, const Transform& warp) {
    found_[i] = Patch(patches_, patches_.areas[i], warp.after(Transform::translation(offsets_[i])),
                      patches_.templates.empty() ? nullptr : patches_.templates[i].get())
                    .measure(blocks_);
  }

  const Patches& patches_;
  int blocks_ = blocks_for(patches_);
  std::vector<Spot> offsets_;
  std::vector<Patch::Measurement> found_;
};

}  // namespace

Patches with_templates(Patches patches) {
  for (const Rect& area : patches.areas)
    patches.templates.push_back(template_of(patches, area, blocks_for(patches)));
  return patches;
}

Refined refine(const Patches& patches, const Transform& start, const Refinement& refinement) {
  Refined refined{{start, refinement.model}};
  if (patches.areas.empty()) return refined;
  Tracks tracks(patches);
  double step = HUGE_VAL;
  bool settled = false;
  for (int steps = 0; !settled && steps < refinement.most_steps; ++steps) {
    const Transform warp = refined.transform.inverse();
    tracks.measure(warp);
    if (const Refined before = tracks.describe(refined); before.correlation < refinement.hopeless)
      return before;
    if (refinement.search && step > step_to_search_again) tracks.search(refinement, warp);
    const std::vector<Correspondence> found = tracks.correspondences();
    refined = tracks.describe(
        refinement.parsimony ? simplest_fit(found, refined.transform, refinement.model, *refinement.parsimony)
                             : robust_fit(found, refined.transform, refinement.model));
    step = 0;
    for (const Correspondence& one : found)
      step = std::max(step, std::norm(refined.transform(warp(one.fixed)) - one.fixed));
    step = std::sqrt(step);
    // A step of under half the standard error is noise, so the fit has converged.
    settled = step < std::max(refinement.tolerance, refined.error.value_or(0) / 2);
    refined.misfit = tracks.follow(refined.transform);
  }
  // If the fit has not converged, its error is at least its last step.
  for (std::optional<double>* error : {&refined.error, &refined.richest_error})
    if (*error && !settled) *error = std::max(**error, step);
  return refined;
}

}  // namespace correlate::registration
