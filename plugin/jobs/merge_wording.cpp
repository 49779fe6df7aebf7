#include "jobs/merge_wording.h"

#include "jobs/align_wording.h"
#include "jobs/text.h"

namespace correlate::jobs {

const char* why_left_out(align::Failure failure, const align::Options& options) {
  // Merge lacks the arguments that would help with these.
  if (failure == align::Failure::ambiguous)
    return _("it fits several places about as well; align the layers first, and merge them as they lie");
  if (failure == align::Failure::small_overlap)
    return _("it overlaps the others too little; align the layers first, and merge them as they lie");
  return describe(failure, options);
}

std::string purpose_of(merge::Method method, const std::string& reference) {
  const auto purpose = [&] {
    switch (method) {
      case merge::Method::focus:
        return _("For frames focused at different distances: takes the sharpest parts of each.");
      case merge::Method::exposure:
        return _("For darker and lighter frames: takes the best-exposed parts of each.");
      case merge::Method::mean:
        return _("For a burst of like frames: averages their light.");
      case merge::Method::median:
        return _("For three frames or more: keeps what most of them show.");
      case merge::Method::lighten:
        return _("Keeps the lightest of each pixel. For star trails, choose no motion.");
      case merge::Method::darken:
        return _("Keeps the darkest of each pixel, such as birds against the sky.");
      case merge::Method::seams:
        break;
    }
    return _(
        "For overlapping scans, photographs or screenshots, in any order. The canvas grows to hold them.");
  };
  return purpose() + (' ' + format(_("The reference is \"%s\"."), reference.c_str()));
}

std::string name_of_copy(const std::string& layer) {
  return format(_("%s (aligned)"), layer.c_str());
}

const char* too_few_aligned() {
  return _(
      "There is nothing to merge, since no layer fits the reference. If they are in place already, choose "
      "the motion \"none\".");
}

}  // namespace correlate::jobs
