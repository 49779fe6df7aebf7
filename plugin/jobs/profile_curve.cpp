#include "jobs/profile_curve.h"

#include <lcms2.h>

#include <array>
#include <memory>

namespace correlate::jobs {
namespace {

// The light at evenly spaced stored values from 0 to 1, both included.
using SampledCurve = std::array<double, 33>;

double largest_error(const Encoding& encoding, const SampledCurve& curve) {
  double largest = 0;
  for (std::size_t step = 0; step < curve.size(); ++step)
    largest = std::max(largest, std::abs(encoding.light_of(step / (curve.size() - 1.0)) - curve[step]));
  return largest;
}

// The power curve with this offset that is right at a stored 0.5, and its tangent through the origin as the
// toe. The curves of sRGB, Rec. 709 and L* are all made so.
Encoding through_middle(const SampledCurve& curve, double offset) {
  Encoding encoding{std::log(curve[curve.size() / 2]) / std::log((0.5 + offset) / (1 + offset)), offset};
  if (offset == 0) return encoding;
  const double toe_end = offset / (encoding.gamma - 1);
  return {encoding.gamma, offset, toe_end, toe_end / encoding.light_of(toe_end)};
}

using Profile = std::unique_ptr<void, cmsBool (*)(cmsHPROFILE)>;

Profile opened(std::span<const std::uint8_t> icc) {
  return {icc.empty() ? nullptr : cmsOpenProfileFromMem(icc.data(), icc.size()), cmsCloseProfile};
}

Profile linear_version(const Profile& profile) {
  if (!profile || !cmsIsMatrixShaper(profile.get()) || cmsGetColorSpace(profile.get()) != cmsSigRgbData)
    return opened({});
  const std::unique_ptr<cmsToneCurve, void (*)(cmsToneCurve*)> straight(cmsBuildGamma(nullptr, 1),
                                                                        cmsFreeToneCurve);
  const std::array curves{straight.get(), straight.get(), straight.get()};
  Profile linear(cmsCreateRGBProfile(cmsD50_xyY(), nullptr, curves.data()), cmsCloseProfile);
  for (const cmsTagSignature primary : {cmsSigRedColorantTag, cmsSigGreenColorantTag, cmsSigBlueColorantTag})
    cmsWriteTag(linear.get(), primary, cmsReadTag(profile.get(), primary));
  return linear;
}

}  // namespace

Encoding encoding_of_profile(std::span<const std::uint8_t> icc) {
  const Profile profile = opened(icc);
  if (!profile) return srgb_encoding;
  const auto* tones = static_cast<const cmsToneCurve*>(
      cmsReadTag(profile.get(),
                 cmsGetColorSpace(profile.get()) == cmsSigGrayData ? cmsSigGrayTRCTag : cmsSigGreenTRCTag));
  if (tones == nullptr) return srgb_encoding;
  SampledCurve curve{};
  for (std::size_t step = 0; step < curve.size(); ++step)
    curve[step] = cmsEvalToneCurveFloat(tones, static_cast<float>(step / (curve.size() - 1.0)));

  // Profiles store their curves with about this error.
  constexpr double rounding = 5e-4;
  if (largest_error(srgb_encoding, curve) < rounding) return srgb_encoding;
  if (largest_error({}, curve) < rounding) return {};
  Encoding best = srgb_encoding;
  constexpr int most_offset_thousandths = 200;
  for (int thousandths = 0; thousandths <= most_offset_thousandths; ++thousandths) {
    const Encoding tried = through_middle(curve, thousandths / 1000.0);
    const bool usable = tried.gamma > (thousandths == 0 ? 0.5 : 1) && tried.gamma < 4;
    if (usable && largest_error(tried, curve) < largest_error(best, curve)) best = tried;
  }
  return best;
}

std::vector<std::uint8_t> linear_profile(std::span<const std::uint8_t> icc) {
  const Profile linear = linear_version(opened(icc));
  cmsUInt32Number length = 0;
  if (linear) cmsSaveProfileToMem(linear.get(), nullptr, &length);
  std::vector<std::uint8_t> bytes(length);
  if (linear) cmsSaveProfileToMem(linear.get(), bytes.data(), &length);
  return bytes;
}

std::array<double, 9> matrix_to_srgb(std::span<const std::uint8_t> icc) {
  std::array<double, 9> columns{1, 0, 0, 0, 1, 0, 0, 0, 1};
  const Profile from = linear_version(opened(icc)),
                to = linear_version({cmsCreate_sRGBProfile(), cmsCloseProfile});
  const std::unique_ptr<void, void (*)(cmsHTRANSFORM)> transform(
      from ? cmsCreateTransform(from.get(), TYPE_RGB_DBL, to.get(), TYPE_RGB_DBL,
                                INTENT_RELATIVE_COLORIMETRIC, 0)
           : nullptr,
      cmsDeleteTransform);
  if (transform) cmsDoTransform(transform.get(), columns.data(), columns.data(), 3);
  for (const auto& [one, other] : {std::pair(1, 3), std::pair(2, 6), std::pair(5, 7)})
    std::swap(columns.at(one), columns.at(other));
  return columns;
}

}  // namespace correlate::jobs
