#include "merge/stand_ins.h"

#include <future>
#include <mutex>
#include <numeric>

#include "image/filters.h"

namespace correlate::merge {
namespace {

// The length over which a frame's end fades by a factor of e, as a share of the canvas's side.
constexpr double fading_length = 0.01;

// The reference, and where it has no pixels, the other frames in its tones; as merge_compose makes it.
View base_of(const Plan& plan, Thumbnails& thumbnails, const Rect& canvas) {
  const int levels = plan.level - thumbnails.fine_level;
  View base(thumbnails.take_fine(plan.stack.reference), canvas, levels);
  if (extremes_of(weights_of(base.cells)).first > 0) return base;
  const Raster& fine = base.fine;
  for (const int index : std::span(plan.order).subspan(1)) {
    const Raster frame = thumbnails.take_fine(index);
    for_each_pixel(frame.bounds(), [&](Point at) {
      if (fine.weight(at) > 0) return;
      for (int c = 0; c < frame.channels(); ++c)
        *fine.at(c, at.x, at.y) = plan.response.value_of(plan.frames[index].to_reference.at(c) *
                                                         plan.response.tone_of(*frame.at(c, at.x, at.y)));
      *fine.at(fine.channels(), at.x, at.y) = frame.weight(at);
    });
  }
  return {fine, canvas, levels};
}

// As `completed` in weights.cl.
View completed(const View& frame, const View& partner, const Raster& guide, const Raster& gains,
               const tones::Response& response) {
  const Raster& fine = frame.fine;
  const Rect& all = fine.bounds();
  for_each_row(all, [&](int y) {
    const float* trust = guide.at(0, 0, y >> frame.levels);
    const float* covers = partner.fine.row(fine.channels(), y).data();
    float* weights = fine.row(fine.channels(), y).data();
    for (int x = 0; x < all.width; ++x) {
      const float valid = weights[x] * trust[x >> frame.levels];
      if (valid >= covers[x]) continue;
      const int colours = fine.channels();
      const Point cell{x >> frame.levels, y >> frame.levels};
      const float clipped =
          response.clipping(std::max({*partner.fine.at(0, x, y), *partner.fine.at(colours / 2, x, y),
                                      *partner.fine.at(colours - 1, x, y)}));
      for (int c = 0; c < colours; ++c) {
        const float gain = std::lerp(*gains.at(c, cell.x, cell.y), *gains.at(3 + c, cell.x, cell.y), clipped),
                    stand_in = response.value_of(gain * response.tone_of(*partner.fine.at(c, x, y)));
        *fine.at(c, x, y) =
            std::lerp(std::min(stand_in, response.ceiling()), *fine.at(c, x, y), valid / covers[x]);
      }
      weights[x] = std::max(weights[x], covers[x]);
    }
  });
  return {fine, all, frame.levels};
}

}  // namespace

void chain_to_reference(Plan& plan, std::span<const int> sorted) {
  const int reference = plan.stack.reference;
  const auto middle = static_cast<int>(std::ranges::find(sorted, reference) - sorted.begin());
  plan.order = {reference};
  plan.frames[reference].partner = reference;
  for (const int step : {-1, 1}) {
    for (int place = middle + step; place >= 0 && place < std::ssize(sorted); place += step) {
      plan.order.push_back(sorted[place]);
      plan.frames[sorted[place]].partner = sorted[place - step];
    }
  }
}

Raster faded_at_end(const Raster& frame, const Raster& partner) {
  const Raster lacking =
      combined([](float own, float theirs) { return own < theirs ? 1 - own / theirs : 0; }, frame, partner);
  return combined([](float nearness) { return std::clamp(1.1F - 1.2F * nearness, 0.0F, 1.0F); },
                  spread(lacking, std::max(fading_length * std::sqrt(frame.bounds().area()), 1.0)));
}

std::vector<Raster> complete_bracket(Plan& plan, Thumbnails& thumbnails, const tones::Model& model,
                                     const Pacing& pacing) {
  const int reference = plan.stack.reference;
  plan.response = model.response;
  std::vector<int> darkest_first(plan.frames.size());
  std::iota(darkest_first.begin(), darkest_first.end(), 0);
  std::ranges::stable_sort(darkest_first, {}, [&](int index) { return model.exposures[index][1]; });
  chain_to_reference(plan, darkest_first);
  for (const int index : plan.order) plan.frames[index].to_reference = model.gain(index, reference);

  const Rect canvas = at_level(plan.stack.canvas(), thumbnails.fine_level);
  const View base = base_of(plan, thumbnails, canvas);
  std::vector<Raster> all(plan.frames.size(), base.cells);
  std::mutex sharing;
  // The frames on one side of the reference. `report` is told the share that is done.
  const auto complete_chain = [&](std::span<const int> chain, const auto& report) {
    View partner = base;
    for (double done = 0; const int index : chain) {
      report(done++ / static_cast<double>(chain.size()));
      Guidance& guidance = plan.frames[index];
      std::unique_lock lock(sharing);
      const Raster fine = thumbnails.take_fine(index);
      lock.unlock();
      const View frame(fine, canvas, base.levels);
      const Difference difference(frame, partner, model,
                                  model.gain(guidance.partner.value_or(reference), index));
      const Raster& guide =
          guidance.guide.emplace(faded_at_end(weights_of(frame.cells), weights_of(partner.cells)));
      if (plan.recipe.without_ghosts) {
        const Raster ghosts = difference.ghosts(pacing.control);
        update(guide, [](float& share, float clear) { share *= clear; }, clear_of(ghosts));
        lock.lock();
        plan.ghosts = combined(std::ranges::max, ghosts, plan.ghosts.value_or(ghosts));
        lock.unlock();
      }
      partner =
          completed(frame, partner, guide, guidance.gains.emplace(difference.gains(guide)), model.response);
      all[index] = partner.cells;
    }
  };
  // Much of a chain's work is too small to share out, so the two run side by side.
  const auto darker =
      static_cast<std::size_t>(std::ranges::find(darkest_first, reference) - darkest_first.begin());
  std::span<const int> longer = std::span(plan.order).subspan(1, darker),
                       shorter = std::span(plan.order).subspan(1 + darker);
  if (longer.size() < shorter.size()) std::swap(longer, shorter);
  std::future<void> other = std::async(
      std::launch::async, [&] { complete_chain(shorter, [&](double) { pacing.control.check(); }); });
  complete_chain(longer, [&](double done) { pacing.at(done); });
  other.get();
  return all;
}

}  // namespace correlate::merge
