#include "merge/merge.h"

#include <cstring>

#include "merge/passes.h"
#include "resample/warp_layer.h"

namespace correlate::merge {
namespace {

void run_pass(device::Context& context, const Stack& stack, const Plan& plan, const Sinks& sinks,
              const Control& control, Span span) {
  (plan.rank ? rank_pass : blend_pass)({context, stack, plan, sinks, control, span});
}

// Tests the device on three small frames, merged by the same rule, unless it has passed that already.
void rehearse(device::Context& context, const Stack& stack, const Plan& plan, const Control& control) {
  const auto rehearsal = [&](device::Context& tested, const device::Noise& noise, const Control& own) {
    Stack small{{}, 0, {19, 6}, stack.colours, SampleType::u8, srgb_encoding};
    for (int index = 0; index < 3; ++index) {
      const Layer layer = noise(small.size, stack.colours + index % 2);
      small.frames.push_back(
          {small.size, Transform::translation(index), [layer](const Rect&) { return Excerpt{layer}; }});
    }
    std::vector<std::uint8_t> samples(small.size.area() * small.pixel_bytes());
    const auto keep = [&](const Rect&, const std::byte* all) {
      std::memcpy(samples.data(), all, samples.size());
    };
    run_pass(tested, small, {std::vector<Guidance>(3), plan.rank, plan.weighing, plan.in_light}, {keep}, own,
             {});
    return samples;
  };
  if (context.before_work)
    context.before_work(
        "merge " + std::to_string(plan.rank.value_or(-1)) + ' ' + std::to_string(plan.levels()), rehearsal,
        control);
  if (!std::ranges::all_of(stack.frames,
                           [](const Frame& frame) { return frame.warp.whole_pixel_shift().has_value(); }))
    rehearse_warp(context, stack.colours, control);
}

}  // namespace

Plan plan_for(const Stack& stack, Method method, bool without_ghosts, const Control& control, Span span) {
  const Pacing pacing{control, span};
  const auto by_rank = [&](int rank) { return Plan{std::vector<Guidance>(stack.frames.size()), rank}; };
  switch (method) {
    case Method::focus:
      return plan_focus(stack, pacing);
    case Method::exposure:
      return plan_exposure(stack, without_ghosts, pacing);
    case Method::mean:
      return plan_mean(stack, without_ghosts, pacing);
    case Method::median:
      return by_rank(records::RANK_MEDIAN);
    case Method::lighten:
      return by_rank(records::RANK_HIGHEST);
    case Method::darken:
      return by_rank(records::RANK_LOWEST);
    case Method::seams:
      break;
  }
  return plan_seams(stack, pacing);
}

void merge_frames(device::Context& context, const Stack& stack, const Plan& plan, const Sinks& sinks,
                  const Control& control, Span span) {
  rehearse(context, stack, plan, control);
  run_pass(context, stack, plan, sinks, control, span);
}

}  // namespace correlate::merge
