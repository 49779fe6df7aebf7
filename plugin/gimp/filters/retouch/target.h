#pragma once

#include "host/host.h"

namespace correlate::gimp {

// Refuses a drawable that a new layer could not mend.
void check_can_be_retouched(const host::Drawable& target);
// Puts a new layer just above the one that it mends, as one undo step.
void add_retouching(const host::Drawable& layer, Point offset, const host::Drawable& target);
// Whether it is such a layer.
bool retouches(const host::Drawable& layer, const host::Drawable& target);

}  // namespace correlate::gimp
