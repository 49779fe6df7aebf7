#pragma once

#include "jobs/engine_task.h"
#include "jobs/parameters.h"
#include "retouch/graft.h"

namespace correlate::jobs {

struct GraftSettings {
  // Refuses values that are not allowed.
  GraftSettings(const Procedure& procedure, const Values& values);

  retouch::GraftOptions options;
  std::string device;
};

// Places count from the target's first pixel.
struct GraftInputs {
  Layer target, source;  // in one encoding
  Point source_corner{};
  std::optional<Rect> selected{};  // within the target
  Samples selection{};             // of that area
};

// Fails if the source cannot be laid on the part that is to be mended.
retouch::Graft graft_of(Correlator& correlator, const GraftInputs& inputs, const GraftSettings& settings,
                        const Control& control);
// The same as a step of a job. It tells the user if nothing differs.
retouch::Graft graft_of(const GraftInputs& inputs, const GraftSettings& settings, EngineTask& engine,
                        Progress& progress, Span span);

// Refuses layers past the limits.
void check_graft_limits(Size target, Size source, std::size_t bytes_to_read);
const char* no_changes_message();
std::string name_of_graft(const std::string& source);

}  // namespace correlate::jobs
