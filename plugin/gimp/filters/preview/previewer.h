#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "correlate/correlator.h"
#include "filters/preview/sketch.h"
#include "host/call.h"
#include "host/pixel_transfer.h"
#include "jobs/errands.h"

namespace correlate::gimp {

// What the user wants to see of a result.
struct Look {
  Rect room;
  std::optional<Transform> view{};  // from the canvas to the room; none to show everything
  bool before = false;
  bool sources = false;  // of a merge: which layer each part is from
  int row = -1;          // in the list of layers, or -1 for all
  std::vector<Pick> picks{};
  bool operator==(const Look&) const = default;
};

struct PreviewRow {
  std::string name, result{}, misfit{};
  bool warns = false;
};

// What a click on part of the room means.
struct ClickTarget {
  Rect area;
  Pick pick;
};

// The arguments that a drag from one point of the room to another asks for. A roll is about the middle.
using Turning = std::function<Values(Spot from, Spot to, bool rolls)>;

struct Preview {
  std::optional<Sketch> sketch;  // none for a blank
  std::string caption;
  bool warns = false;
  std::optional<Transform> view{};  // as drawn, if it can be zoomed
  Rect subject{};                   // then, the part of the canvas that has something to see
  std::vector<PreviewRow> rows{};
  std::vector<ClickTarget> targets{};
  bool has_sources = false;  // whether Look::sources shows anything
  Turning turning{};         // if a drag turns the picture
  Values chosen{};           // the arguments that the filter has chosen by itself
};

// Holds a result, and draws it at any size, on a worker thread.
using PreviewPainter = std::function<Preview(const Look&, const Control&)>;

inline PreviewPainter warning_alone(const std::string& caption) {
  return [caption](const Look&, const Control&) { return Preview{{}, caption, true}; };
}

// Runs on a worker thread, and may show a quick result before a better one.
using PreviewJob =
    std::function<void(Correlator&, const Control&, const std::function<void(PreviewPainter)>& show)>;

// Runs on GIMP's thread, and keeps what it has read for the next time. It refuses what the procedure would.
using Previewer = std::function<PreviewJob(const Call&, const RowsMoved&)>;

Previewer previewer_for(const Procedure& procedure, Errands& errands);

}  // namespace correlate::gimp
