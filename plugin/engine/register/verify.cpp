// Any two straight edges correlate well once they are laid on each other, so agreement across an edge proves
// little. A patch is therefore judged mainly by its gradients along the minor axis of its structure tensor,
// where only a true match agrees.
#include "register/verify.h"

#include <numeric>

#include "core/parallel.h"
#include "core/quantile.h"

namespace correlate::registration {
namespace {

// A patch with less than this share of its gradient energy along the minor axis shows only stripes.
constexpr double stripe_share = 1e-5;
// Unrelated corners or dots also correlate, so this many of a patch's independent samples do not count.
constexpr double generic_samples = 0.5;
// A matching dot, such as a star, earns `dot_weight` nats for each unit by which its Agreement::sparseness
// exceeds that of an edge.
constexpr double dot_weight = 6, edge_sparseness = 1.4;
// Agreement across an edge counts as this many samples, and can at most make up for `patch_cost`.
constexpr double edge_samples = 0.5;
// Added to 1 − r², so that an exact copy has finite evidence.
constexpr double least_disagreement = 1e-4;
// In nats: the penalties for each patch's fitted correlation, and for each of the transform's parameters.
constexpr double patch_cost = 1;
constexpr double parameter_cost = 3;
// Unrelated pictures may share details, such as a logo or the letters of two pages. So there is no evidence
// under `least_agreement`, and up to `fair_agreement` it is discounted, by at most `shared_details` nats.
constexpr double least_agreement = 0.22, fair_agreement = 0.5, shared_details = 300;
// The noise floor is `noise_margin` times the lower quartile of the patches' gradient energy. Energy under it
// is multiplied by `noise_weight`.
constexpr double noise_margin = 1.5, noise_weight = 0.01;
// A patch's weight saturates with its energy, and is a half at no more than about this many times the noise
// floor.
constexpr double ample_energy = 20;
// In nats per sample, for a correlation of 0.995. Unrelated edges do not agree better, so any excess shows a
// copy.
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

// Sums the patches' log odds in order of falling energy, and returns the highest partial sum. Each patch has
// an even chance of being an outlier, so none can subtract more than log 2.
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
    // Any two dots correlate, but chance rarely puts them in the same place.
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
  // Pictures that are only stripes have nothing along the minor axis, and are judged along the major one.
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
    // A faint patch that correlates along both axes is not noise, so it gets weight too.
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
