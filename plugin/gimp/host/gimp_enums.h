#pragma once

#include <libgimp/gimp.h>

#include <array>

#include "handles.h"
#include "host/call.h"
#include "host/host.h"
#include "jobs/wording.h"

// Conversions to and from the enumerations that both versions of GIMP number alike.
namespace correlate::gimp {

static_assert(static_cast<int>(host::Model::gray) == GIMP_GRAY &&
              static_cast<int>(host::Model::indexed) == GIMP_INDEXED);

// A precision is its component type, plus 50 or 75 if it is not linear.
constexpr std::array component_types{GIMP_COMPONENT_TYPE_U8, GIMP_COMPONENT_TYPE_U16, GIMP_COMPONENT_TYPE_U32,
                                     GIMP_COMPONENT_TYPE_HALF, GIMP_COMPONENT_TYPE_FLOAT};

inline SampleType sample_type_of(GimpPrecision precision) {
  const auto* found =
      std::find(component_types.begin(), component_types.end() - 1, precision - precision % 100);
  return static_cast<SampleType>(found - component_types.begin());
}

inline host::Image image_format(Size size, GimpImageBaseType base, GimpPrecision precision) {
  return {size, static_cast<host::Model>(base), sample_type_of(precision), precision % 100 == 0};
}

inline GimpPrecision precision_of(const host::Image& image) {
  return static_cast<GimpPrecision>(component_types.at(static_cast<int>(image.type)) +
                                    (image.linear ? 0 : 50));
}

inline GimpImageType layer_type(GimpImageBaseType base, bool alpha) {
  if (base == GIMP_GRAY) return alpha ? GIMP_GRAYA_IMAGE : GIMP_GRAY_IMAGE;
  return alpha ? GIMP_RGBA_IMAGE : GIMP_RGB_IMAGE;
}

inline void set_layout(host::Drawable& drawable, GimpImageType type, int stored_bytes) {
  const bool indexed = type == GIMP_INDEXED_IMAGE || type == GIMP_INDEXEDA_IMAGE;
  const bool alpha = type == GIMP_RGBA_IMAGE || type == GIMP_GRAYA_IMAGE || type == GIMP_INDEXEDA_IMAGE;
  drawable.components = (type == GIMP_GRAY_IMAGE || type == GIMP_GRAYA_IMAGE ? 1 : 3) + (alpha ? 1 : 0);
  drawable.sample_bytes = indexed ? 1 : stored_bytes / drawable.components;
  const SampleType image = sample_type_of(gimp_image_get_precision(host::image_of(drawable.image)));
  drawable.type = drawable.sample_bytes == 1   ? SampleType::u8
                  : drawable.sample_bytes == 2 ? (image == SampleType::half ? image : SampleType::u16)
                                               : (image == SampleType::u32 ? image : SampleType::f32);
}

inline RunMode run_mode(int mode) {
  return mode == GIMP_RUN_INTERACTIVE      ? RunMode::interactive
         : mode == GIMP_RUN_WITH_LAST_VALS ? RunMode::repeated
                                           : RunMode::scripted;
}

inline GimpPDBStatusType status_of(const Refusal& refusal) {
  if (refusal.kind == Refusal::Kind::cancelled) return GIMP_PDB_CANCEL;
  return refusal.kind == Refusal::Kind::bad_call ? GIMP_PDB_CALLING_ERROR : GIMP_PDB_EXECUTION_ERROR;
}

// For the calls that change an image.
inline void require(bool succeeded) {
  if (!succeeded)
    throw Refusal(Refusal::Kind::failed,
                  format(_("GIMP could not change the image: %s"), host::last_error().c_str()));
}

using Parasite = std::unique_ptr<GimpParasite, void (*)(GimpParasite*)>;

}  // namespace correlate::gimp
