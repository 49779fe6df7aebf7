#include "merge/merge.h"

#include <numeric>

#include "merge/fixed_content.h"
#include "merge/passes.h"
#include "resample/warp_layer.h"

namespace correlate::merge {
namespace {

void run_pass(device::Context& context, const Plan& plan, const Sinks& sinks, const Control& control,
              Span span) {
  (plan.rank ? rank_pass : blend_pass)({context, plan.stack, plan, sinks, control, span});
}

// Tests the device on three small frames, merged by the same method, unless it has passed that already.
void rehearse(device::Context& context, const Plan& plan, const Control& control) {
  const Stack& stack = plan.stack;
  const auto rehearsal = [&](device::Context& tested, const device::Noise& noise, const Control& own) {
    Stack small{{}, 0, {19, 6}, stack.colours, SampleType::u8, srgb_encoding};
    for (int index = 0; index < 3; ++index) {
      const Layer layer = noise(small.size, stack.colours + index % 2);
      small.frames.push_back(
          {small.size, Transform::translation(index), [layer](const Rect&) { return Excerpt{layer}; }});
    }
    const Plan trial = plan_for(small, {plan.recipe.method, false}, own);
    std::vector<std::uint8_t> samples(small.size.area() * (small.colours + 1));
    const auto keep = [&](const Rect&, const std::byte* all) {
      with_sample_type(trial.result_format().type, [&]<typename Sample>(Sample) {
        std::transform(reinterpret_cast<const Sample*>(all),
                       reinterpret_cast<const Sample*>(all) + samples.size(), samples.begin(),
                       [](Sample one) {
                         return to_sample<std::uint8_t>(static_cast<double>(one) / full_scale_of<Sample>());
                       });
      });
    };
    run_pass(tested, trial, {keep}, own, {});
    return samples;
  };
  if (context.before_work)
    context.before_work("merge " + std::to_string(static_cast<int>(plan.recipe.method)), rehearsal, control);
  if (!std::ranges::all_of(stack.frames,
                           [](const Frame& frame) { return frame.warp.whole_pixel_shift().has_value(); }))
    rehearse_warp(context, stack.colours, control);
}

template <int rank>
void plan_rank(Plan& plan, const Pacing&) {
  plan.rank = rank;
}

}  // namespace

Plan::Plan(Stack planned, const Recipe& wanted)
    : stack(std::move(planned)), recipe(wanted), frames(stack.frames.size()), order(frames.size()) {
  std::iota(order.begin(), order.end(), 0);
}

PixelFormat Plan::result_format() const {
  return recipe.method == Method::hdr ? PixelFormat{stack.colours, SampleType::f32, recipe.light_encoding}
                                      : PixelFormat{stack.colours, stack.type, stack.encoding};
}

Plan plan_for(const Stack& stack, const Recipe& recipe, const Control& control, Span span) {
  // In the order of Method.
  constexpr std::array planners{plan_focus,
                                plan_exposure,
                                plan_mean,
                                plan_rank<records::RANK_MEDIAN>,
                                plan_rank<records::RANK_HIGHEST>,
                                plan_rank<records::RANK_LOWEST>,
                                plan_seams,
                                plan_hdr,
                                plan_clean};
  Plan plan(stack, recipe);
  if (recipe.aligned)
    (recipe.method == Method::seams ? continue_sidebars : remove_specks)(plan.stack, control);
  planners.at(static_cast<int>(recipe.method))(plan, {control, span});
  return plan;
}

void merge_frames(device::Context& context, const Plan& plan, const Sinks& sinks, const Control& control,
                  Span span) {
  rehearse(context, plan, control);
  run_pass(context, plan, sinks, control, span);
}

}  // namespace correlate::merge
