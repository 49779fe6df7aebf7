#include "align/sequence.h"

#include "align/global_adjustment.h"
#include "geometry/coverage.h"

namespace correlate::align {
namespace {

// A frame is tried against this many placed ones, the nearest first.
constexpr int most_tries = 3;

class Sequence {
 public:
  explicit Sequence(Alignment& alignment)
      : alignment_(alignment),
        failures_(alignment.count(), Failure::no_match),
        partners_(alignment.count(), -1) {
    for (const Rect& place : alignment.layers.places) frames_.push_back({0, 0, place.width, place.height});
    chain_.poses.resize(frames_.size());
    chain_.poses[alignment.layers.reference] = Transform();
  }

  std::vector<Placement> align() {
    const int start = alignment_.layers.reference;
    double done = 0;
    for (const int step : {-1, 1}) {
      for (int index = start + step; index >= 0 && index < alignment_.count(); index += step) {
        link(index, step);
        alignment_.tell(0.8 * ++done / (alignment_.count() - 1));
      }
    }
    if (is_settled()) {
      for (int index = 0; index < alignment_.count(); ++index)
        if (!chain_.poses[index]) placements_[index] = {failure_of(index)};
      return placements_;
    }
    if (!braces_.empty()) {
      PoseGraph braced = chain_;
      braced.edges.insert(braced.edges.end(), braces_.begin(), braces_.end());
      adjust_globally(braced, frames_, start);
      chain_.poses = braced.poses;
    }
    if (alignment_.options.chooses_reference) alignment_.layers.reference = narrowest_view();
    const Transform onto_reference =
        chain_.poses[alignment_.layers.reference].value_or(Transform()).inverse();
    for (std::optional<Transform>& pose : chain_.poses)
      if (pose) pose = onto_reference.after(*pose);
    return alignment_.place_all(chain_, {0.8, 1}, [this](int index) { return failure_of(index); });
  }

 private:
  // Whether nothing that is measured later will move the frames that are linked.
  [[nodiscard]] bool is_settled() const { return braces_.empty() && !alignment_.options.chooses_reference; }

  Failure failure_of(int index) {
    return failures_[index] != Failure::no_match || partners_[index] < 0
               ? failures_[index]
               : diagnose(pair(partners_[index], index));
  }

  FramePair pair(int fixed, int moving) {
    return alignment_.pair(alignment_.frames[fixed], alignment_.frames[moving],
                           alignment_.home(moving, fixed), 2);
  }

  void link(int index, int step) {
    for (int other = index - step, tries = 0; other >= 0 && other < alignment_.count() && tries < most_tries;
         other -= step) {
      const std::optional<Transform>& fixed_pose = chain_.poses[other];
      if (!fixed_pose) continue;
      const FramePair two = pair(other, index);
      if (alignment_.frames.blank(index)) {
        failures_[index] = Failure::blank;
        return;
      }
      if (tries == 0) partners_[index] = other;
      const Outcome outcome = register_pair(alignment_.explained(two, index, other),
                                            tries++ == 0 ? Effort::thorough : Effort::usual);
      if (const auto* measured = std::get_if<Registration>(&outcome)) {
        chain_.poses[index] = fixed_pose->after(measured->transform);
        chain_.edges.push_back({other, index, *measured});
        partners_[index] = other;
        if (measured->defocus > Registration::clear_defocus) brace(index, partners_[other]);
        // While the two are still in memory.
        if (is_settled())
          placements_[index] =
              alignment_.place(index, *chain_.poses[index],
                               {{{alignment_.frames[other], alignment_.warp_of(other), *measured}}});
        return;
      }
      failures_[index] = std::max(failures_[index], std::get<Failure>(outcome));
    }
  }

  // Where the focus moves, neighbours share only a narrow sharp zone, and errors would add up along the
  // chain.
  void brace(int index, int other) {
    if (other < 0) return;
    const Transform expected =
        chain_.poses[other].value_or(Transform()).inverse().after(chain_.poses[index].value_or(Transform()));
    const Outcome outcome = register_near(alignment_.explained(pair(other, index), index, other), expected);
    if (const auto* measured = std::get_if<Registration>(&outcome))
      braces_.push_back({other, index, *measured});
  }

  // The frame of which the others cover the most. A frame that was made to be the reference keeps a tie.
  [[nodiscard]] int narrowest_view() const {
    int best = alignment_.layers.reference;
    const auto lacking = [&](int index) {
      double sum = 0;
      for (int other = 0; other < alignment_.count(); ++other)
        if (const auto &own = chain_.poses[index], &theirs = chain_.poses[other]; own && theirs)
          sum += 1 - covered_part(frames_[index], {frames_[other], own->inverse().after(*theirs)}).area /
                         static_cast<double>(frames_[index].area());
      return sum;
    };
    const std::size_t largest = std::ranges::max(frames_, {}, &Rect::area).area();
    double least = HUGE_VAL;
    for (int turn = 0; turn < alignment_.count(); ++turn) {
      const int index = (alignment_.layers.reference + turn) % alignment_.count();
      // Every frame covers a small crop, which is not the view that is wanted.
      if (!chain_.poses[index] || 10 * frames_[index].area() < 9 * largest || lacking(index) >= least - 1e-9)
        continue;
      least = lacking(best = index);
    }
    return best;
  }

  Alignment& alignment_;
  std::vector<Rect> frames_;
  std::vector<Failure> failures_;
  std::vector<int> partners_;  // what each was measured against, or first tried against
  std::vector<Placement> placements_ =
      std::vector<Placement>(failures_.size(), {.failure = std::nullopt, .score = 1});
  PoseGraph chain_;
  std::vector<Edge> braces_;
};

}  // namespace

std::vector<Placement> align_sequence(Alignment& alignment) {
  return Sequence(alignment).align();
}

}  // namespace correlate::align
