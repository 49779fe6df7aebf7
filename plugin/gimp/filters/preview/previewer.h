#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "correlate/correlator.h"
#include "filters/preview/sketch.h"
#include "host/pixel_transfer.h"
#include "procedures/parameters.h"

namespace correlate::gimp {

struct Preview {
  std::optional<Sketch> sketch;  // none for a blank
  std::string caption;
  bool warns = false;
};

// Holds a result, and draws it at any size, on a worker thread.
using PreviewPainter = std::function<Preview(const Rect& room)>;

inline PreviewPainter warning_alone(const std::string& caption) {
  return [caption](const Rect&) { return Preview{{}, caption, true}; };
}

// Runs on a worker thread, and may show a quick result before a better one.
using PreviewJob =
    std::function<void(Correlator&, const Control&, const std::function<void(PreviewPainter)>& show)>;

// Runs on GIMP's thread, and keeps what it has read for the next time. It refuses what the procedure would.
using Previewer = std::function<PreviewJob(const Call&, const RowsMoved&)>;

Previewer previewer_for(const Procedure& procedure);

}  // namespace correlate::gimp
