#include "filters/retouch/target.h"

#include "filters/merge/provenance.h"
#include "handles.h"
#include "host/editing.h"
#include "host/painted_layer.h"
#include "jobs/text.h"

namespace correlate::gimp {

void check_can_be_retouched(const host::Drawable& target) {
  if (!gimp_item_is_layer(host::item_of(target.id)))
    refuse(format(_("\"%s\" is a mask or a channel, which a new layer cannot mend. Select a layer."),
                  target.name.c_str()));
  require_full_colour(target.image);
}

void add_retouching(const host::Drawable& layer, Point offset, const host::Drawable& target) {
  record_sources(layer.id, {&target, 1});
  insert_above(layer, offset, target.id);
}

bool retouches(const host::Drawable& layer, const host::Drawable& target) {
  return is_merged_from(layer, {&target, 1});
}

}  // namespace correlate::gimp
