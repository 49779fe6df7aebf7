#include "merge/ghosts.h"

#include "blend/labelling.h"
#include "core/quantile.h"
#include "image/filters.h"
#include "tones/comparison.h"
#include "tones/lighting.h"

namespace correlate::merge {
namespace {

// All in squares of standard deviations. Keeping a frame's cell costs its disagreement, up to
// `most_evidence`, and leaving it out costs `ghost_cost`. A ghost's outline costs `outline_cost` on either
// side, so lone cells do not count and holes are closed.
constexpr float ghost_cost = 3, most_evidence = 60, outline_cost = 8;
// The median of the largest of three squared normal deviates.
constexpr float usual_evidence = 1.6F;
// A camera renders colours differently at another exposure. For each unit of the logarithm of the gain, this
// is a further deviation, as a share of the tone.
constexpr float colour_error = 0.06F, least_colour_error = 0.01F;

// Where the partner is clipped it has nothing to give, so leaving a cell out costs this much more.
constexpr float clipped_ghost_cost = 9;
// The model's gain for a value near white may be too high, but not by more than this factor.
constexpr float least_continuation = 0.8F;

Raster exponential(const Raster& logarithms, const tones::Colour& factor) {
  const Raster result = tones::uniform(logarithms.bounds(), logarithms.channels(), factor);
  update(result, [](float& value, float more) { value *= std::exp(more); }, logarithms);
  return result;
}

// 1 where both have pixels, and else 0.
Raster shared_by(const Raster& one, const Raster& other) {
  return combined([](float a, float b) { return a > 0.5F * b && b > 0.5F * a ? 1.0F : 0.0F; },
                  weights_of(one), weights_of(other));
}

}  // namespace

View::View(const Raster& picture, const Rect& canvas, int times)
    : fine(picture.bounds() == canvas && picture.weighted() ? picture : framed(picture, canvas)),
      cells(halved(fine, times)),
      levels(times) {}

Difference::Difference(const View& frame, const View& partner, const tones::Model& model,
                       const tones::Colour& gain)
    : frame_(frame),
      partner_(partner),
      model_(model),
      gain_(gain),
      shared_(shared_by(frame.cells, partner.cells)),
      ratios_(log_ratios(frame.cells, {1 / gain[0], 1 / gain[1], 1 / gain[2]}, partner.cells, shared_,
                         model.response)) {}

// A cell's mean shows a faint, broad thing through the noise, and its pixels show a small one.
Raster Difference::evidence() const {
  const Raster lighting = exponential(
      model_.exact ? zeros(shared_.bounds(), ratios_.channels()) : tones::trend_of(ratios_), gain_);
  const float rendering_error = least_colour_error + colour_error * std::abs(std::log(gain_[1]));
  const auto compare = [&](const Raster& own, const Raster& theirs, int levels) {
    const Raster squares(own.bounds(), 1, false);
    const float own_grain = tones::grain_of(own), their_grain = tones::grain_of(theirs);
    const int finer = levels;
    parallel_rows(own.bounds(), [&](const Rect& strip) {
      const tones::Tones one(own, strip, tones::uniform(strip, own.channels(), {1, 1, 1}), model_, own_grain,
                             finer),
          other(theirs, strip, enlarged(lighting, strip, levels), model_, their_grain, finer);
      for (int y = strip.y; y < strip.bottom(); ++y)
        one.disagreements(other, y, rendering_error, squares.row(0, y).data());
    });
    update(
        squares, [](float& square, float shared) { square = std::min(square, 4 * most_evidence) * shared; },
        shared_by(own, theirs));
    return halved(squares, levels);
  };
  const Raster evidence = compare(frame_.cells, partner_.cells, 0);
  if (frame_.levels > 0)
    update(
        evidence, [](float& most, float square) { most = std::max(most, square); },
        compare(frame_.fine, partner_.fine, frame_.levels));
  // These two frames may agree less well than all of them do.
  std::vector<float> sample{0};
  for (int i = 0; i < 1000; ++i)
    if (const Point at = scattered_in(evidence.bounds(), i);
        *shared_.at(0, at.x, at.y) > 0 &&
        std::ranges::all_of(std::array{&frame_, &partner_}, [&](const View* view) {
          return model_.response.clipping(*view->cells.at(view->cells.channels() / 2, at.x, at.y)) == 0;
        }))
      sample.push_back(*evidence.at(0, at.x, at.y));
  update(evidence, [scale = 1 / std::max(quantile(sample, 1, 3) * 2 / usual_evidence, 1.0F)](float& square) {
    square = std::min(scale * square, most_evidence);
  });
  return evidence;
}

Raster Difference::ghosts(const Control& control) const {
  const Rect& all = shared_.bounds();
  const blend::Costs costs{{evidence(), combined(
                                            [&](float lightest) {
                                              return ghost_cost +
                                                     clipped_ghost_cost * model_.response.clipping(lightest);
                                            },
                                            lightest_of(partner_.cells))},
                           [](int, int, Point) { return outline_cost; }};
  return cheapest_labelling(all, costs, control).mask_of(1, all);
}

Raster Difference::gains(const Raster& trusted) const {
  const Rect& all = shared_.bounds();
  const int colours = ratios_.channels();
  const auto continued = [&](const Raster& logarithms, const Raster& weights) {
    return exponential(
        filled_in(halved(with_weights(logarithms, combined(std::multiplies(), weights, trusted)), 1)), gain_);
  };
  const Raster usual = doubled(continued(ratios_, weights_of(ratios_)), all);
  // What the partner has clipped is at least white. How much more, the frame shows wherever it is trusted.
  const Raster clipped =
      combined([&](float lightest, float shared) { return shared * model_.response.clipping(lightest); },
               lightest_of(partner_.cells), shared_);
  const Raster beyond = doubled(continued(ratios_, clipped), all);
  Raster gains(all, 6, false);
  for (int c = 0; c < 3; ++c) {
    update(gains.plane(c), [](float& gain, float value) { gain = value; }, usual.plane(c % colours));
    update(
        gains.plane(3 + c),
        [](float& gain, float least, float value) { gain = std::max(least_continuation * least, value); },
        usual.plane(c % colours), beyond.plane(c % colours));
  }
  return gains;
}

// The blur widens each ghost by about two cells, which takes in its soft edge, and fades it out over two
// more.
Raster clear_of(const Raster& ghosts) {
  return combined([](float nearness) { return std::max(1 - 8 * nearness, 0.0F); }, blurred(ghosts, 6));
}

}  // namespace correlate::merge
