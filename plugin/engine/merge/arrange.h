#pragma once

#include "align/align.h"
#include "merge/plan.h"
#include "stitch/stitch.h"

namespace correlate::merge {

// What a user has asked for.
struct Wish {
  Method method = Method::focus;
  std::optional<align::Motion> motion = align::Motion::automatic;  // none leaves the layers as they lie
  bool has_reference = false;  // without one, the layers' own is the lowest, and another may suit better
  bool scored = false, explained = false;  // as in align::Options
  stitch::Options stitching{};             // for pieces with the automatic motion
  bool operator==(const Wish&) const = default;
};

struct Arrangement {
  Method method = Method::focus;  // never `automatic`
  align::Options options;
  int reference = 0;
  std::vector<int> order;                      // of the layers as frames of the stack
  std::vector<align::Placement> placements;    // of each layer
  std::optional<stitch::Panorama> panorama{};  // if there is one, it has the layers' warps
};

// Whether what was `found` for one wish holds for `another` too, but for the method.
bool aligns_alike(Wish wish, const Arrangement& found, Wish another);

// Settles the method and the reference, and aligns the layers in the way that suits them.
Arrangement arrange(Correlator& correlator, const align::Layers& layers, const Wish& wish,
                    const Control& control, const stitch::Onlooker& onlooker = {});

}  // namespace correlate::merge
