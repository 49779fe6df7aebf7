// Any two edges can be laid on each other. So a patch is judged along the axis in which it varies least,
// where only a true match agrees.
#include "register/verify.h"

#include <numeric>

#include "core/parallel.h"
#include "core/quantile.h"

namespace correlate::registration {
namespace {

// A patch with less of its energy than this along one axis shows stripes.
constexpr double stripe_share = 1e-5;
// Any two corners or dots are alike in about this many samples.
constexpr double generic_samples = 0.5;
// Nats for each unit of sparseness beyond what an edge has.
constexpr double dot_weight = 6, edge_sparseness = 1.4;
// What agreeing across an edge counts for, up to the cost of the patch.
constexpr double edge_samples = 0.5;
// A copy's correlation counts as this much less than 1.
constexpr double least_disagreement = 1e-4;
// In nats: what a patch pays for the freedom to have any correlation, and a transform for each parameter.
constexpr double patch_cost = 1;
constexpr double parameter_cost = 3;
// With less agreement than this, what matches is a detail that unrelated pictures share, such as a logo.
// Up to the second, such details may give so many nats, as the letters of two pages do.
constexpr double least_agreement = 0.22, fair_agreement = 0.5, shared_details = 300;
// Energy up to this many times the lower quartile's may be noise, and keeps only this share of its weight.
constexpr double noise_margin = 1.5, noise_weight = 0.01;
// A patch with this many times that energy has half the weight of any.
constexpr double ample_energy = 20;
// In nats per sample. Edges that agree beyond this, to a correlation of 0.995, are copies.
constexpr double best_chance_edge = 2.3;
// A patch matches if it has this correlation along both axes.
constexpr double matching_correlation = 0.5;

using Axes = std::array<Agreement, 2>;

// From 0 to 1 for each patch: how much it holds beyond noise, on whichever side holds more.
std::vector<double> detail_weights(const std::vector<Axes>& all) {
  std::vector<double> weights(all.size()), energies(all.size());
  for (const auto energy : {&Agreement::energy, &Agreement::moving_energy}) {
    std::ranges::transform(all, energies.begin(),
                           [&](const Axes& axes) { return axes[0].*energy + axes[1].*energy; });
    const double noise = noise_margin * quantile(energies, 1, 4);
    for (double& value : energies) value = std::max(value - noise, noise_weight * value);
    const double mean = std::reduce(energies.begin(), energies.end()) / static_cast<double>(all.size());
    const double ample = std::min(mean, ample_energy * noise + 1e-3 * mean) + 1e-60;
    for (std::size_t i = 0; i < all.size(); ++i)
      weights[i] = std::max(weights[i], energies[i] / (energies[i] + ample));
  }
  return weights;
}

// The patches are taken in order of their energy, for as long as that adds evidence. Each is as likely to
// show something else as not, so none can take much away.
double evidence_of(std::vector<Axes> patches, int telling_axis) {
  std::ranges::sort(patches, std::greater(), [&](const Axes& axes) { return axes[telling_axis].energy; });
  const auto per_sample = [](const Agreement& axis) {
    return -std::log(std::clamp(1 - axis.correlation * axis.correlation + least_disagreement,
                                least_disagreement, 1.0)) /
           2;
  };
  double sum = 0, most = 0;
  for (const Axes& axes : patches) {
    const Agreement& telling = axes[telling_axis];
    const double texture = std::max(telling.samples - generic_samples, 0.0) * per_sample(telling);
    const double edge = std::min(edge_samples * per_sample(axes[0]), patch_cost);
    const double copy = axes[0].samples * std::max(per_sample(axes[0]) - best_chance_edge, 0.0);
    // Dots are all alike, but rarely in the same place.
    const double dot =
        dot_weight * std::max(std::min(axes[0].sparseness, axes[1].sparseness) - edge_sparseness, 0.0);
    const double odds = texture + edge + std::pow(telling.correlation, 2) * (copy + dot) - patch_cost;
    sum += std::max(odds, 0.0) + std::log((1 + std::exp(-std::abs(odds))) / 2);
    most = std::max(most, sum);
  }
  return most;
}

}  // namespace

Verification verify(const Patches& patches, const Transform& transform, int parameters) {
  const Transform warp = transform.inverse();
  std::vector<Axes> all(patches.areas.size());
  if (all.empty()) return {};
  parallel_for(static_cast<int>(all.size()),
               [&](int i) { all[i] = Patch(patches, patches.areas[i], warp).agreement(); });
  // Pictures that are stripes throughout have nothing else to be judged by.
  const bool stripes = std::ranges::all_of(all, [](const Axes& axes) {
    return axes[1].energy <= stripe_share * axes[0].energy &&
           axes[1].moving_energy <= stripe_share * axes[0].moving_energy;
  });

  Verification result;
  const std::vector<double> weights = detail_weights(all);
  const double heaviest = std::ranges::max(weights);
  std::vector<double> disagreements;
  double total = 1e-60;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const auto& [major, minor] = all[i];
    const double correlation =
        (major.covariance + minor.covariance) /
        std::sqrt((major.energy + minor.energy) * (major.moving_energy + minor.moving_energy) + 1e-60);
    // However faint, what matches is no noise.
    const double weight = std::max(weights[i], major.correlation * minor.correlation) *
                          (patches.stands_for.empty() ? 1 : patches.stands_for[i]);
    total += weight;
    result.agreement += weight * correlation;
    if (weights[i] >= heaviest / 2) disagreements.push_back(1 - correlation);
    if (std::min(correlation, (stripes ? major : minor).correlation) >= matching_correlation)
      result.matches.push_back(patches.areas[i]);
  }
  result.agreement /= total;
  result.best_agreement = 1 - quantile(disagreements, 1, 4);
  if (result.agreement < least_agreement) return result;
  const double found = evidence_of(all, stripes ? 0 : 1);
  const double belief =
      std::pow(std::min((result.agreement - least_agreement) / (fair_agreement - least_agreement), 1.0), 2);
  result.evidence = std::max(belief * found, found - shared_details) - parameter_cost * parameters;
  return result;
}

}  // namespace correlate::registration
