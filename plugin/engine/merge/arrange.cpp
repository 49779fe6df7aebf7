#include "merge/arrange.h"

#include <numeric>

#include "merge/glance.h"

namespace correlate::merge {
namespace {

// Merge has no argument for it, and the tiles of microscopes share little.
constexpr double least_piece_overlap = 0.02;

align::Options options_for(Method method, const Wish& wish) {
  align::Options options{.motion = wish.motion.value_or(align::Motion::shift),
                         .scored = wish.scored,
                         .explained = wish.explained};
  // Blur moves edges, so bending a focus stack onto itself would only distort it.
  options.bends_if_better = wish.motion == align::Motion::automatic && method != Method::focus;
  options.chooses_reference = !wish.has_reference && (method == Method::focus || method == Method::seams);
  if (method == Method::seams) {
    options.arrangement = align::Arrangement::mosaic;
    options.min_overlap = least_piece_overlap;
  } else if (method == Method::focus || method == Method::exposure || method == Method::hdr) {
    options.arrangement = align::Arrangement::sequence;
  }
  return options;
}

}  // namespace

bool aligns_alike(Wish wish, const Arrangement& found, Wish another) {
  const auto kind_of = [](Method method) {
    return method == Method::hdr ? Method::exposure
           : method == Method::focus || method == Method::exposure || method == Method::seams ||
                   method == Method::automatic
               ? method
               : Method::mean;
  };
  // Cameras that were found unasked are those that would have been asked for.
  if (found.panorama && another.stitching.model != stitch::Model::plane &&
      (wish.stitching.model == stitch::Model::automatic || another.stitching.model == stitch::Model::cameras))
    wish.stitching.model = another.stitching.model;
  if (wish == another) return true;
  wish.method = kind_of(found.method);
  another.method = kind_of(another.method);
  return wish == another;
}

Arrangement arrange(Correlator& correlator, const align::Layers& layers, const Wish& wish,
                    const Control& control, const stitch::Onlooker& onlooker) {
  const auto count = static_cast<int>(layers.places.size());
  Arrangement result{
      wish.method, {}, layers.reference, std::vector<int>(count), std::vector<align::Placement>(count)};
  std::iota(result.order.rbegin(), result.order.rend(), 0);
  Glances glances(layers, control);
  if (wish.method == Method::automatic)
    result.method = glances.likeliest_method(correlator, wish.motion.has_value());
  result.options = options_for(result.method, wish);
  if (result.method == Method::focus) {
    result.order = glances.by_focus();
    if (!wish.has_reference && wish.motion) result.reference = result.order[count / 2];
  } else if (result.method == Method::exposure || result.method == Method::hdr) {
    result.order = glances.darkest_first();
    if (!wish.has_reference) result.reference = glances.middle_exposure();
  }
  if (!wish.motion) return result;

  if (result.method == Method::seams && wish.motion == align::Motion::automatic) {
    stitch::Stitched stitched =
        stitch_layers(correlator, layers, result.options, wish.stitching, control, onlooker);
    result.placements = std::move(stitched.placements);
    result.panorama = std::move(stitched.panorama);
  } else {
    // A sequence goes by the order in which it is given.
    std::vector<int> order(count);
    std::iota(order.begin(), order.end(), 0);
    if (result.options.arrangement == align::Arrangement::sequence) order = result.order;
    result.placements = align_in_order(correlator, layers, order, result.reference, result.options, control,
                                       onlooker.on_placed);
  }
  result.reference = static_cast<int>(
      std::ranges::find_if(result.placements, &align::Placement::is_reference) - result.placements.begin());
  return result;
}

}  // namespace correlate::merge
