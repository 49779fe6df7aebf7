#include "jobs/align_wording.h"

#include "jobs/text.h"

namespace correlate::jobs {

const char* describe(align::Failure failure, const align::Options& options) {
  switch (failure) {
    case align::Failure::unconnected:
      return _("it fits other layers, but none that leads to the reference");
    case align::Failure::ambiguous:
      return options.arrangement == align::Arrangement::stack
                 ? _("it fits several places about as well; limit the shift, or select a feature that is "
                     "there only once")
                 : _("it fits several places about as well; limit the shift");
    case align::Failure::richer_motion:
      return options.whole_pixels ? _("it fits only if it is turned, scaled or tilted; choose the automatic "
                                      "motion, and apply it exactly")
                                  : _("it fits only if it is turned, scaled or tilted more than this motion "
                                      "allows; choose the automatic motion");
    case align::Failure::small_overlap:
      return _("it fits only with less than the minimum overlap; lower that");
    case align::Failure::too_far:
      return _("it fits only beyond the maximum shift; raise that");
    case align::Failure::blank:
      return _("it is empty or of one color");
    case align::Failure::no_match:
      break;
  }
  return _("nothing in it was recognized in the others");
}

const char* describe(align::Motion motion) {
  switch (motion) {
    case align::Motion::rigid:
      return _("moved and rotated");
    case align::Motion::similarity:
      return _("rotated and scaled");
    case align::Motion::affine:
      return _("sheared");
    case align::Motion::perspective:
      return _("in perspective");
    case align::Motion::flexible:
      return _("bent");
    default:
      return _("moved");
  }
}

const char* needs_stitching_message() {
  return _(
      "These look like the frames of a turning camera, which fit badly on one plane. Use Stitch Panorama, or "
      "the command \"stitch\".");
}

std::string misfit_message(const std::string& layer, double misfit, const align::Options& options) {
  using enum align::Motion;
  const char* advice = options.whole_pixels ? _("Choose the automatic motion, and apply it exactly.")
                       : options.motion == flexible
                           ? _("Something in it has moved, or is much nearer than the rest.")
                       : options.motion == perspective || options.motion == automatic
                           ? _("The flexible motion corrects parallax, lens distortion and uneven paper.")
                           : _("Choose the automatic motion, or if that is not enough, the flexible one.");
  return format(_("Parts of \"%s\" are %.1f pixels off, and may show double."), layer.c_str(), misfit) + " " +
         advice;
}

}  // namespace correlate::jobs
