// Gauss-Newton on the differences between the logarithms of matching tones. Each is divided by its standard
// deviation, which depends on the response too (Sampson's distance); otherwise a flatter response would
// always seem to fit better.
#include "tones/model.h"

#include <Eigen/QR>
#include <Eigen/SparseCholesky>
#include <map>
#include <numeric>

#include "core/parallel.h"
#include "core/quantile.h"

namespace correlate::tones {
namespace {

// The response is the encoding's curve times the exponential of a quadratic B-spline with so many intervals.
constexpr int intervals = 24, knots = intervals + 2;
// Standard deviations of the priors, as logarithms of tones: of the spline's second and first differences, of
// the shading's terms, of a white balance, and of an exposure about what the frame's mean value suggests.
constexpr double response_bend = 0.02, response_step = 0.15, usual_shading = 0.08, usual_balance = 0.1,
                 usual_exposure = 3;
// Any power of the response fits as well as it does. So between these values it rises as the encoding does.
constexpr std::array anchor_values{0.2, 0.7};
// The response's slope is at least this share of the encoding's.
constexpr double least_slope = 0.2;
// Values below the first are mostly the black level's error, and those above the second may be clipped.
constexpr float darkest_telling = 0.015F, lightest_telling = 0.975F;
// In values: a quarter of a step of 8 bits, and what is assumed at first.
constexpr float least_noise = 0.001F, first_noise = 0.02F;
// The range of Noise::per_step, of which the last is assumed at first.
constexpr float least_per_step = 0.02F, most_per_step = 0.3F;
// In hundredths: the quantiles of the spread below which a match tells the noise, and above which `per_step`.
constexpr int plain_rank = 60, edge_rank = 85;
// In standard deviations: a residual of this size has no weight (Tukey's biweight).
constexpr double outlier_scale = 5;
// Only frames whose exposures differ tell the response. Under this range of their logarithms, which is two
// stops, its priors are narrowed in proportion.
constexpr double telling_range = 0.63;
// The matches share their errors, so however many there are, they count as at most this many for each frame.
constexpr double independent_matches = 500;
constexpr int rounds_for_exposures = 5, rounds_for_all = 7, rounds_for_gradient = 3;
// Exposures that lie on a plane are taken for a gradient of the light, if chance does that this rarely.
constexpr double chance_of_plane = 0.1;

struct Basis {
  int first;
  std::array<double, 3> values, slopes;
};

// The knots lie closer towards black, where the logarithm changes fastest.
Basis basis_at(double value) {
  const double root = std::sqrt(std::min(value, 1.0)), place = (root + root * root) / 2 * intervals,
               first = std::min(std::floor(place), intervals - 1.0), t = place - first,
               rate = value < 1 ? (0.5 + 0.25 / root) * intervals : 0;
  return {static_cast<int>(first),
          {(1 - t) * (1 - t) / 2, 0.5 + t * (1 - t), t * t / 2},
          {(t - 1) * rate, (1 - 2 * t) * rate, t * rate}};
}

int bin_of(float value) {
  return std::clamp(static_cast<int>(value * Noise::bins), 0, Noise::bins - 1);
}

// One colour of a sample.
struct Reading {
  int exposure;  // its unknown
  float value, spread;
  double log_tone, slope;  // by the encoding
  Basis basis;
};

struct Observation {
  std::array<Reading, 2> sides;
  std::array<double, Shading::terms> shading;  // the first side's terms less the second's

  [[nodiscard]] float spread() const { return sides[0].spread + sides[1].spread; }
};

// A linear function of the unknowns.
struct Row {
  void add(int unknown, double factor) { terms.at(count++) = {unknown, factor}; }

  std::array<std::pair<int, double>, 8 + Shading::terms> terms;
  int count = 0;
};

struct NormalEquations {
  explicit NormalEquations(Eigen::Index unknowns)
      : matrix(Eigen::MatrixXd::Zero(unknowns, unknowns)), gradient(Eigen::VectorXd::Zero(unknowns)) {}

  void add(const Row& row, double residual, double weight) {
    for (const auto& [unknown, factor] : std::span(row.terms).first(row.count)) {
      gradient[unknown] += weight * factor * residual;
      for (const auto& [other, more] : std::span(row.terms).first(row.count))
        matrix(other, unknown) += weight * factor * more;
    }
  }

  Eigen::MatrixXd matrix;
  Eigen::VectorXd gradient;
};

class Fit {
 public:
  Fit(std::span<const Match> matches, const Frames& frames)
      : frames_(frames),
        guesses_(frames.count),
        unknowns_(Eigen::VectorXd::Zero(first_exposure + frames.count * frames.colours)) {
    noise_.deviations.fill(first_noise);
    noise_.per_step = most_per_step;
    std::vector<double> counts(frames.count, 1e-9);
    for (const Match& match : matches) {
      observe(match);
      for (const Sample& sample : match) {
        guesses_[sample.frame] += std::max(sample.value[frames.colours / 2], darkest_telling);
        ++counts[sample.frame];
      }
    }
    for (int frame = 0; frame < frames.count; ++frame)
      guesses_[frame] = std::log((guesses_[frame] + 1e-9) / counts[frame]);
    weight_ =
        std::min(1.0, independent_matches * frames.count / (1.0 + static_cast<double>(observations_.size())));
    if (observations_.empty()) return;
    std::vector<float> spreads(observations_.size());
    std::ranges::transform(observations_, spreads.begin(), &Observation::spread);
    plain_spread_ = quantile(spreads, plain_rank, 100);
    edge_spread_ = quantile(spreads, edge_rank, 100);
  }

  Model model() {
    for (int round = 0; round < rounds_for_exposures + rounds_for_all; ++round)
      step(round >= rounds_for_exposures);
    exposure_scatter_ = scatter_about_plane();
    if (exposure_scatter_)
      for (int round = 0; round < rounds_for_gradient; ++round) step(true);
    Model model{response(), std::vector<Colour>(frames_.count), {}, noise_};
    for (int frame = 0; frame < frames_.count; ++frame)
      for (int c = 0; c < 3; ++c)
        model.exposures[frame].at(c) = static_cast<float>(unknowns_[exposure(frame, c % frames_.colours)]);
    std::copy_n(&unknowns_[knots], Shading::terms, model.shading.amounts.begin());
    return model;
  }

 private:
  static constexpr int first_exposure = knots + Shading::terms, most_runs = 8;

  [[nodiscard]] int exposure(int frame, int colour) const {
    return first_exposure + frame * frames_.colours + colour;
  }
  [[nodiscard]] double log_tone(double value) const {
    return std::log(frames_.encoding.light_of(value)) / tone_gamma;
  }

  void observe(const Match& match) {
    // Where one colour clips, cameras shift the others.
    for (const Sample& sample : match)
      if (std::ranges::max(sample.value) > lightest_telling * frames_.ceiling) return;
    Observation observation{};
    if (!frames_.middles.empty())
      std::ranges::transform(Shading::terms_at(match[0].place), Shading::terms_at(match[1].place),
                             observation.shading.begin(), std::minus());
    for (int c = 0; c < frames_.colours; ++c) {
      if (std::min(match[0].value.at(c), match[1].value.at(c)) < darkest_telling) continue;
      std::ranges::transform(match, observation.sides.begin(), [&](const Sample& sample) {
        const double value = sample.value.at(c), level = log_tone(value), nudge = 1e-4 * value;
        return Reading{exposure(sample.frame, c),
                       sample.value.at(c),
                       sample.spread,
                       level,
                       (log_tone(value + nudge) - level) / nudge,
                       basis_at(value)};
      });
      observations_.push_back(observation);
    }
  }

  struct Residual {
    double size = 0;                 // in standard deviations
    double deviation = 0;            // of the difference
    std::array<double, 2> shares{};  // each side's part of its variance
    std::array<double, 2> slopes{};
  };

  [[nodiscard]] Residual residual_of(const Observation& observation) const {
    Residual residual;
    double difference = -std::inner_product(observation.shading.begin(), observation.shading.end(),
                                            &unknowns_.coeffRef(knots), 0.0);
    for (const int side : {0, 1}) {
      const Reading& reading = observation.sides.at(side);
      const Eigen::Vector3d spline = unknowns_.segment<3>(reading.basis.first);
      difference += (1 - 2 * side) * (reading.log_tone - unknowns_[reading.exposure] +
                                      spline.dot(Eigen::Vector3d(reading.basis.values.data())));
      const double slope = residual.slopes.at(side) =
          std::max(reading.slope + spline.dot(Eigen::Vector3d(reading.basis.slopes.data())),
                   least_slope * reading.slope);
      const double noise = noise_.at(reading.value), misplaced = noise_.per_step * reading.spread;
      residual.shares.at(side) = slope * slope * (noise * noise + misplaced * misplaced);
    }
    const double variance = residual.shares[0] + residual.shares[1];
    for (double& share : residual.shares) share /= variance;
    residual.deviation = std::sqrt(variance);
    residual.size = difference / residual.deviation;
    return residual;
  }

  // The function of the unknowns is `mean`, give or take `deviation`.
  void expect(std::initializer_list<std::pair<int, double>> terms, double deviation, double mean = 0) {
    Row row;
    double residual = -mean;
    for (const auto& [unknown, factor] : terms) {
      row.add(unknown, factor);
      residual += factor * unknowns_[unknown];
    }
    normals_.add(row, residual, 1 / (deviation * deviation));
  }

  void add_priors() {
    constexpr double fixed = 1e-4;
    const auto greens =
        unknowns_(Eigen::seqN(exposure(0, frames_.colours / 2), frames_.count, frames_.colours));
    const double freedom = std::clamp((greens.maxCoeff() - greens.minCoeff()) / telling_range, 0.01, 1.0);
    for (int knot = 1; knot < knots; ++knot) {
      expect({{knot, 1}, {knot - 1, -1}}, freedom * response_step);
      if (knot > 1) expect({{knot, 1}, {knot - 1, -2}, {knot - 2, 1}}, freedom * response_bend);
    }
    for (const double value : anchor_values) expect({{basis_at(value).first + 1, 1}}, fixed);
    for (int term = 0; term < Shading::terms; ++term)
      expect({{knots + term, 1}}, term >= Shading::gradient_terms
                                      ? usual_shading
                                      : usual_shading * (exposure_scatter_ ? 4 : 0.25));
    const int middle = frames_.colours / 2;
    const double mean = greens.mean();
    for (int frame = 0; frame < frames_.count; ++frame) {
      expect({{exposure(frame, middle), 1}}, exposure_scatter_.value_or(usual_exposure),
             exposure_scatter_ ? mean : guesses_[frame]);
      for (int c = 0; c < frames_.colours; ++c)
        if (c != middle) expect({{exposure(frame, c), 1}, {exposure(frame, middle), -1}}, usual_balance);
    }
  }

  // Calls `work` for each observation, in `runs` runs that threads share. Their number does not depend on the
  // threads', so neither do any sums.
  void in_runs(int runs, const auto& work) const {
    parallel_for(runs, [&](int run) {
      for (std::size_t i = observations_.size() * run / runs; i < observations_.size() * (run + 1) / runs;
           ++i)
        work(run, i);
    });
  }

  // At first only the exposures are fitted, by least absolute residuals, which need no start.
  void step(bool all) {
    normals_ = NormalEquations(unknowns_.size());
    // With many frames, a run's own equations would take longer to clear than to fill.
    const auto runs = static_cast<int>(
        std::clamp<Eigen::Index>(4 * std::ssize(observations_) / normals_.matrix.size(), 1, most_runs));
    std::vector<NormalEquations> more(runs - 1, normals_);
    add_priors();
    in_runs(runs, [&](int run, std::size_t index) {
      const Observation& observation = observations_[index];
      const Residual residual = residual_of(observation);
      Row row;
      for (const int side : {0, 1}) {
        const Reading& reading = observation.sides.at(side);
        const double sign = (1 - 2 * side) / residual.deviation,
                     widening = residual.size * residual.shares.at(side) / residual.slopes.at(side);
        row.add(reading.exposure, -sign);
        for (int k = 0; k < 3 && all; ++k)
          row.add(reading.basis.first + k,
                  sign * reading.basis.values.at(k) - widening * reading.basis.slopes.at(k));
      }
      for (int term = 0; term < Shading::terms && all && !frames_.middles.empty(); ++term)
        row.add(knots + term, -observation.shading.at(term) / residual.deviation);
      const double excess = std::abs(residual.size) / outlier_scale;
      (run == 0 ? normals_ : more[run - 1])
          .add(
              row, residual.size,
              weight_ * (all ? std::pow(std::max(1 - excess * excess, 0.0), 2) : 1 / std::max(excess, 0.15)));
    });
    for (const NormalEquations& part : more) {
      normals_.matrix += part.matrix;
      normals_.gradient += part.gradient;
    }
    const Eigen::VectorXd change =
        Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>>(normals_.matrix.sparseView())
            .solve(normals_.gradient);
    if (change.allFinite()) unknowns_ -= change;
    measure_noise(all);
  }

  // Scales the deviations so that the median residuals are a normal distribution's. Once the fit has
  // `settled`, outliers are left out, and each bin gets its own: one thing that has moved may fill a bin.
  void measure_noise(bool settled) {
    constexpr double normal_median = 0.6745;
    // A bin with fewer residuals than the first goes mostly by all of them, and none gets over the second
    // times that.
    constexpr double ample = 50, most_ratio = 4;
    if (observations_.empty()) return;
    std::vector<Residual> residuals(observations_.size());
    in_runs(most_runs, [&](int, std::size_t index) { residuals[index] = residual_of(observations_[index]); });
    std::array<std::vector<double>, Noise::bins> binned;
    std::vector<double> all, at_edges;
    for (std::size_t index = 0; const Observation& observation : observations_) {
      const Residual& residual = residuals[index++];
      const double size = std::abs(residual.size) / normal_median;
      if (settled && std::abs(residual.size) > outlier_scale) continue;
      const int bin = bin_of(observation.sides.at(residual.shares[0] > residual.shares[1] ? 0 : 1).value);
      if (observation.spread() >= edge_spread_) at_edges.push_back(size);
      if (observation.spread() <= plain_spread_ || !settled)
        binned.at(bin).push_back(all.emplace_back(size * noise_.deviations.at(bin)));
    }
    if (all.empty() || at_edges.empty()) return;
    noise_.per_step = std::clamp(noise_.per_step * static_cast<float>(quantile(at_edges, 1, 2)),
                                 least_per_step, most_per_step);
    const double usual = quantile(all, 1, 2);
    for (int bin = 0; bin < Noise::bins; ++bin) {
      const auto count = static_cast<double>(settled ? binned.at(bin).size() : 0);
      const double own = count == 0 ? 0 : std::min(quantile(binned.at(bin), 1, 2), most_ratio * usual);
      noise_.deviations.at(bin) =
          std::max(static_cast<float>(std::lerp(usual, own, count / (count + ample))), least_noise);
    }
  }

  // Between frames that are only shifted, a gradient across each looks just like exposures that change evenly
  // along a row. If they do, this is their standard deviation about that plane.
  [[nodiscard]] std::optional<double> scatter_about_plane() const {
    if (frames_.middles.empty()) return std::nullopt;
    Eigen::MatrixXd places(frames_.count, 3);
    Eigen::VectorXd exposures(frames_.count);
    for (int frame = 0; frame < frames_.count; ++frame) {
      const Spot place = frames_.middles[frame] - frames_.middles[0];
      places.row(frame) << 1, place.real(), place.imag();
      exposures[frame] = unknowns_[exposure(frame, frames_.colours / 2)];
    }
    Eigen::ColPivHouseholderQR<Eigen::MatrixXd> plane(places);
    // A row that wavers a little is still one row.
    plane.setThreshold(0.03);
    const auto freedom = static_cast<double>(frames_.count - plane.rank());
    const double left = (places * plane.solve(exposures) - exposures).squaredNorm(),
                 whole = (exposures.array() - exposures.mean()).square().sum();
    if (freedom < 1 || !(std::pow(left / whole, freedom / 2) < chance_of_plane)) return std::nullopt;
    return std::sqrt(left / freedom) + 1e-3;
  }

  [[nodiscard]] Response response() const {
    const auto fitted = [&](double value) {
      const Basis basis = basis_at(value);
      return log_tone(value) + unknowns_.segment<3>(basis.first).dot(Eigen::Vector3d(basis.values.data()));
    };
    // From white down, so that it rises throughout.
    std::vector<double> levels(Response::steps + 1);
    for (int step = Response::steps - 1; step > 0; --step) {
      const double low = 1.0 * step / Response::steps, high = (step + 1.0) / Response::steps;
      levels[step] = levels[step + 1] -
                     std::max(fitted(high) - fitted(low), least_slope * (log_tone(high) - log_tone(low)));
    }
    return Response([&](double value) { return std::exp(levels[std::lround(value * Response::steps)]); },
                    frames_.ceiling);
  }

  const Frames& frames_;
  std::vector<Observation> observations_;
  std::vector<double> guesses_;  // of the exposures
  double weight_ = 1;
  Eigen::VectorXd unknowns_;  // the spline's knots, the shading's terms, and each frame's exposures
  Noise noise_;
  std::optional<double> exposure_scatter_;
  float plain_spread_ = 0, edge_spread_ = 0;  // at `plain_rank` and `edge_rank`
  NormalEquations normals_{0};
};

// Whether overlaps in which a fair part of the detail is exactly equal connect all the frames. A header, or a
// video that plays on, may take up the rest of an overlap, or all of some.
bool are_cut_from_one(std::span<const Match> matches, int count) {
  struct Tally {
    int all = 0, equal = 0, detailed = 0, equal_detail = 0;
  };
  std::map<std::pair<int, int>, Tally> tallies;
  for (const auto& [one, other] : matches) {
    Tally& tally = tallies[std::minmax(one.frame, other.frame)];
    const int equal = one.value == other.value ? 1 : 0,
              detailed = std::min(one.spread, other.spread) > 0 ? 1 : 0;
    tally = {tally.all + 1, tally.equal + equal, tally.detailed + detailed,
             tally.equal_detail + equal * detailed};
  }
  std::vector<int> groups(count);
  std::iota(groups.begin(), groups.end(), 0);
  for (const auto& [pair, tally] : tallies)
    if (5 * tally.equal >= tally.all && 4 * tally.equal_detail >= tally.detailed)
      std::ranges::replace(groups, int{groups[pair.first]}, int{groups[pair.second]});
  return std::ranges::count(groups, groups[0]) == count;
}

}  // namespace

double Shading::operator()(Spot place) const {
  return std::inner_product(amounts.begin(), amounts.end(), terms_at(place).begin(), 0.0);
}

float Noise::at(float value) const {
  const float place = std::clamp(value * bins - 0.5F, 0.0F, bins - 1.001F);
  const int bin = static_cast<int>(place);
  const float low = deviations.at(bin), high = deviations.at(bin + 1);
  return (low + (high - low) * (place - static_cast<float>(bin))) * std::max(value, 1.0F);
}

Colour Model::gain(int from, int to) const {
  Colour gain{};
  std::ranges::transform(exposures[to], exposures[from], gain.begin(),
                         [](float wanted, float own) { return std::exp(wanted - own); });
  return gain;
}

Model fit_model(std::span<const Match> matches, const Frames& frames) {
  if (!are_cut_from_one(matches, frames.count)) return Fit(matches, frames).model();
  Model model{
      Response([&](double value) { return std::pow(frames.encoding.light_of(value), 1 / tone_gamma); },
               frames.ceiling),
      std::vector<Colour>(frames.count),
      {},
      {},
      true};
  model.noise.deviations.fill(least_noise);
  return model;
}

}  // namespace correlate::tones
