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

const char* purpose_of(merge::Method method) {
  // In the order of Method.
  constexpr std::array purposes{
      N_("For frames focused at different distances: takes the sharpest parts of each."),
      N_("For darker and lighter frames: takes the best-exposed parts of each."),
      N_("For a burst of like frames: averages their light."),
      N_("For three frames or more: takes the middle value of each pixel."),
      N_("Keeps the lightest of each pixel. For star trails, choose no motion."),
      N_("Keeps the darkest of each pixel, such as birds against the sky."),
      N_("For overlapping scans, photographs or screenshots, in any order. The canvas grows to hold them."),
      N_("For darker and lighter frames: gives the scene's light as floats, for Colors > Tone Mapping."),
      N_("For three frames or more: takes each part from a frame in which nothing is in the way."),
      N_("Tells from the layers whether they are a focus stack, a bracket, a burst or pieces.")};
  return _(purposes.at(static_cast<int>(method)));
}

std::string name_of(merge::Method method) {
  constexpr std::array names{N_("Sharp throughout"), N_("Blend exposures"), N_("Reduce noise"), N_("Median"),
                             N_("Light trails"),     N_("Dark trails"),     N_("Join pieces"),  N_("HDR"),
                             N_("Remove passers-by")};
  return _(names.at(static_cast<int>(method)));
}

std::string name_of_copy(const std::string& layer) {
  return format(_("%s (aligned)"), layer.c_str());
}

const char* cut_off_message() {
  return _(
      "Part of the panorama lies beyond the edge of this projection. The equirectangular one holds all of "
      "it.");
}

const char* too_few_aligned(bool stitches) {
  if (stitches)
    return _(
        "There is nothing to stitch, since no two of the pictures overlap. Neighbors should share about a "
        "quarter.");
  return _(
      "There is nothing to merge, since no layer fits the reference. If they are in place already, choose "
      "the motion \"none\".");
}

}  // namespace correlate::jobs
