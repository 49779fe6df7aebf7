#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "common/parameters.h"
#include "common/pixel_transfer.h"
#include "correlate/correlator.h"
#include "dialog/sketch.h"

namespace correlate::gimp {

struct Preview {
  std::optional<Sketch> sketch;  // none for a blank
  std::string caption;
  bool warns = false;
};

// Runs on a worker thread, and may show a quick preview before a better one.
using PreviewJob = std::function<void(Correlator&, const Control&, const Rect& room,
                                      const std::function<void(Preview)>& show)>;

// Runs on GIMP's thread, and keeps what it has read for the next time. It refuses what the procedure would.
using Previewer = std::function<PreviewJob(const Call&, const RowsMoved&)>;

Previewer previewer_for(const Procedure& procedure);

}  // namespace correlate::gimp
