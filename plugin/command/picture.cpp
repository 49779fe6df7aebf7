#include "command/picture.h"

#include <lcms2.h>

#include "core/parallel.h"
#include "jobs/profile_curve.h"
#include "platform/host_memory.h"

namespace correlate::command {
namespace {

using Profile = std::unique_ptr<void, cmsBool (*)(cmsHPROFILE)>;

Profile opened(const std::vector<std::uint8_t>& icc) {
  return {icc.empty() ? nullptr : cmsOpenProfileFromMem(icc.data(), icc.size()), cmsCloseProfile};
}

Profile srgb_profile(int colours, bool linear) {
  const auto [gamma, offset, toe_end, toe_slope] = linear ? Encoding{} : srgb_encoding;
  const std::array curve_terms{gamma, 1 / (1 + offset), offset / (1 + offset), 1 / toe_slope, toe_end};
  const std::unique_ptr<cmsToneCurve, void (*)(cmsToneCurve*)> curve(
      cmsBuildParametricToneCurve(nullptr, linear ? 1 : 4, curve_terms.data()), cmsFreeToneCurve);
  const cmsCIExyY d65{0.3127, 0.3290, 1};
  const cmsCIExyYTRIPLE primaries{{0.64, 0.33, 1}, {0.30, 0.60, 1}, {0.15, 0.06, 1}};
  const std::array curves{curve.get(), curve.get(), curve.get()};
  return {colours == 1 ? cmsCreateGrayProfile(&d65, curve.get())
                       : cmsCreateRGBProfile(&d65, &primaries, curves.data()),
          cmsCloseProfile};
}

// Null unless it is for this many colours.
Profile own_profile(const ColourSpace& space, int colours) {
  Profile own = opened(space.profile);
  if (own && cmsGetColorSpace(own.get()) != (colours == 1 ? cmsSigGrayData : cmsSigRgbData)) own.reset();
  return own;
}

Profile profile_of(const ColourSpace& space, int colours) {
  Profile own = own_profile(space, colours);
  return own ? std::move(own) : srgb_profile(colours, space.encoding().gamma == 1);
}

// Little CMS's word for a layout. It has none for integers of 32 bits.
cmsUInt32Number layout_of(int model, int colours, int extras, SampleType type) {
  return COLORSPACE_SH(model) | CHANNELS_SH(colours) | EXTRA_SH(extras) | BYTES_SH(sample_size(type)) |
         FLOAT_SH(is_integer(type) ? 0U : 1U);
}

// Returns false if Little CMS cannot use the profiles.
bool transform_pixels(Size size, const Profile& from, cmsUInt32Number from_layout, const void* pixels,
                      const Profile& to, cmsUInt32Number to_layout, void* result, cmsUInt32Number flags = 0) {
  const std::unique_ptr<void, void (*)(cmsHTRANSFORM)> transform(
      from ? cmsCreateTransform(from.get(), from_layout, to.get(), to_layout, INTENT_RELATIVE_COLORIMETRIC,
                                flags | cmsFLAGS_BLACKPOINTCOMPENSATION | cmsFLAGS_NOCACHE)
           : nullptr,
      cmsDeleteTransform);
  if (!transform) return false;
  const auto start_of = [&](int y, cmsUInt32Number layout) {
    return Size{size.width, y}.area() * (T_CHANNELS(layout) + T_EXTRA(layout)) * T_BYTES(layout);
  };
  for_each_row({0, 0, size.width, size.height}, [&](int y) {
    cmsDoTransform(transform.get(), static_cast<const std::byte*>(pixels) + start_of(y, from_layout),
                   static_cast<std::byte*>(result) + start_of(y, to_layout), size.width);
  });
  return true;
}

bool floats_to_srgb(float* pixels, Size size, int bands, const Profile& from, int model, int colours) {
  return transform_pixels(size, from, layout_of(model, colours, bands - colours, SampleType::f32), pixels,
                          srgb_profile(3, false), layout_of(PT_RGB, 3, bands - 3, SampleType::f32), pixels);
}

}  // namespace

Encoding ColourSpace::encoding() const {
  return profile.empty() && linear ? Encoding{} : encoding_of_profile(profile);
}

std::vector<std::uint8_t> ColourSpace::icc(int colours) const {
  if (own_profile(*this, colours)) return profile;
  const Profile standard = profile_of(*this, colours);
  cmsUInt32Number length = 0;
  cmsSaveProfileToMem(standard.get(), nullptr, &length);
  std::vector<std::uint8_t> bytes(length);
  cmsSaveProfileToMem(standard.get(), bytes.data(), &length);
  return bytes;
}

bool ColourSpace::has_gamut_of(const ColourSpace& other) const {
  if (profile == other.profile) return true;
  const Profile one = profile_of(*this, 3), two = profile_of(other, 3);
  return std::ranges::all_of(std::array{cmsSigRedColorantTag, cmsSigGreenColorantTag, cmsSigBlueColorantTag},
                             [&](cmsTagSignature primary) {
                               const auto *a = static_cast<const cmsCIEXYZ*>(cmsReadTag(one.get(), primary)),
                                          *b = static_cast<const cmsCIEXYZ*>(cmsReadTag(two.get(), primary));
                               return a != nullptr && b != nullptr &&
                                      std::hypot(a->X - b->X, a->Y - b->Y, a->Z - b->Z) < 0.005;
                             });
}

Layer widened(const Layer& layer, SampleType type, int components) {
  if (layer.pixels.type == type && layer.components == components) return layer;
  const std::shared_ptr<std::byte> memory =
      allocate_pages(layer.size.area() * components * sample_size(type));
  const Layer result{layer.size, components, {memory, type}, {}, {}};
  const int colours = result.colours(), step = layer.colours() == 1 ? 0 : 1;
  with_sample_type(layer.pixels.type, [&]<typename From>(From) {
    with_sample_type(type, [&]<typename To>(To) {
      const auto cast = [](From value) {
        if constexpr (std::is_same_v<From, To>) return value;
        return to_sample<To>(static_cast<double>(value) / full_scale_of<From>());
      };
      for_each_row(layer.rect(), [&](int y) {
        const From* from = layer.pixels.as<From>() + layer.rect().index_of(0, y) * layer.components;
        To* to = reinterpret_cast<To*>(memory.get()) + layer.rect().index_of(0, y) * components;
        for (int x = 0; x < layer.size.width; ++x, from += layer.components) {
          for (int c = 0; c < colours; ++c) *to++ = cast(from[c * step]);
          if (result.has_alpha()) *to++ = layer.has_alpha() ? cast(from[layer.colours()]) : to_sample<To>(1);
        }
      });
    });
  });
  return result;
}

Picture converted(Picture picture, const ColourSpace& space, SampleType type, int colours) {
  Layer& layer = picture.layer;
  const int alphas = layer.has_alpha() ? 1 : 0;
  if (colours < layer.colours() || picture.space.encoding() != space.encoding() ||
      (layer.colours() == 3 && !picture.space.has_gamut_of(space))) {
    const SampleType deepest = std::max(type, layer.pixels.type),
                     working = deepest <= SampleType::u16 ? deepest : SampleType::f32;
    const Layer from = widened(layer, working, layer.components);
    const std::shared_ptr<std::byte> memory =
        allocate_pages(from.size.area() * (colours + alphas) * sample_size(working));
    const auto layout = [&](int count) {
      return layout_of(count == 1 ? PT_GRAY : PT_RGB, count, alphas, working);
    };
    if (!transform_pixels(from.size, profile_of(picture.space, from.colours()), layout(from.colours()),
                          from.pixels.data.get(), profile_of(space, colours), layout(colours), memory.get(),
                          cmsFLAGS_COPY_ALPHA))
      fail(_(
          "The color profiles of the files cannot be converted to each other. Save them with one profile."));
    layer = {from.size, colours + alphas, {memory, working}, {}, {}};
  }
  layer = widened(layer, type, colours + alphas);
  picture.space = space;
  return picture;
}

bool inks_to_srgb(float* pixels, Size size, int bands, const std::vector<std::uint8_t>& profile) {
  return floats_to_srgb(pixels, size, bands, opened(profile), PT_CMYK, 4);
}

void lab_to_srgb(float* pixels, Size size, int bands) {
  floats_to_srgb(pixels, size, bands, {cmsCreateLab4Profile(nullptr), cmsCloseProfile}, PT_Lab, 3);
}

}  // namespace correlate::command
