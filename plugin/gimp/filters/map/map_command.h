#pragma once

#include "filters/inputs.h"
#include "filters/map/map_layer.h"

namespace correlate::gimp {

struct MapSettings {
  // Refuses values that are not allowed.
  MapSettings(const Procedure& procedure, const Values& values);

  Terms terms;
  Extent extent;
  Output output;
  Method method;
  std::string device;
};

struct MapPlacements {
  // Refuses a map with nothing to compute. `searched` is from Roles::searched_area.
  MapPlacements(Extent extent, Size scene, Size pattern, const std::optional<Rect>& searched);

  Rect all, computed;
};

// plug-in-correlate-map. The image is touched only once the whole map exists.
Values correlation_map(const Procedure& procedure, const Call& call, EngineTask& engine);

const char* lack_of_overlap_message();
const char* flat_pattern_warning();

}  // namespace correlate::gimp
