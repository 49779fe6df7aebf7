#include "common/progress.h"

#include <libgimp/gimp.h>

#include "common/wording.h"

namespace correlate::gimp {

Progress::Progress(const char* phase)
    : control_{stop_.get_token(),
               [this](Phase now, double done) {
                 reported_phase_ = now;
                 reported_done_ = done;
               }},
      phase_(phase) {
  gimp_progress_init(phase);
}

void Progress::show(const char* phase, double done) {
  if (phase_ != phase) gimp_progress_set_text((phase_ = phase).c_str());
  if (done > done_) gimp_progress_update(done_ = done);
}

void Progress::pass_on(Span span) {
  const Phase phase = reported_phase_;
  show(phase == Phase::starting    ? _("Starting OpenCL")
       : phase == Phase::compiling ? _("Compiling for this device (first use only)")
                                   : _("Correlating"),
       span.at(reported_done_));
}

}  // namespace correlate::gimp
