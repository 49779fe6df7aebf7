#pragma once

#include "jobs/find.h"
#include "retouch/replace.h"

namespace correlate::jobs {

struct ReplaceSettings : FindSettings {
  // Refuses values that are not allowed.
  ReplaceSettings(const Procedure& procedure, const Values& values)
      : FindSettings(procedure, values), matches_light(procedure.word(values, "lighting") == "match") {}

  bool matches_light;
};

// What is to become of the matches of a search.
struct Replacement {
  // The poses lay the pattern on the scene.
  retouch::Erasure operator()(Correlator& correlator, const Inputs& inputs, const Search& search,
                              std::span<const find::Found> matches, const Control& control) const;
  // The same as a step of a job. It tells the user of what could not be erased.
  retouch::Overlay of(const Copies& copies, std::span<const find::Found> matches, EngineTask& engine,
                      Progress& progress, Span span) const;
  // Of the new layer.
  [[nodiscard]] const char* name() const;

  std::optional<Layer> picture;  // in the scene's encoding; none to erase
  bool matches_light;
};

const char* not_erased_message();

}  // namespace correlate::jobs
