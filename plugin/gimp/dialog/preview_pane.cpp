#include "dialog/preview_pane.h"

#include "dialog/host_widgets.h"
#include "host/callbacks.h"
#include "jobs/procedures.h"
#include "toolkit.h"

namespace correlate::gimp {
namespace {

bool has_ended(const auto& future) {
  return future.valid() && future.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

}  // namespace

PreviewPane::PreviewPane(const Procedure& procedure, EngineTask& engine, std::function<void(bool)> on_verdict)
    : procedure_(procedure),
      engine_(engine),
      on_verdict_(std::move(on_verdict)),
      list_(procedure.defaults().contains("layers") ? std::optional(ResultList()) : std::nullopt),
      box_(gtk_box_new(GTK_ORIENTATION_VERTICAL, 6)),
      icon_(gtk_image_new_from_icon_name(GIMP_ICON_DIALOG_WARNING, GTK_ICON_SIZE_LARGE_TOOLBAR)),
      caption_(host::new_paragraph(viewport_.look().room.width - 40)) {
  GtkWidget* line = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6);
  // Room for the longest, so that the picture keeps its size from caption to caption.
  gtk_widget_set_size_request(line, -1, 58);
  gtk_widget_set_no_show_all(icon_, TRUE);
  gtk_box_pack_start(GTK_BOX(line), icon_, FALSE, FALSE, 0);
  gtk_box_pack_start(GTK_BOX(line), caption_, TRUE, TRUE, 0);
  gtk_box_pack_start(GTK_BOX(box_), viewport_.widget(), TRUE, TRUE, 0);
  gtk_box_pack_start(GTK_BOX(box_), line, FALSE, FALSE, 0);
  constexpr guint milliseconds = 15;
  timer_ = g_timeout_add(
      milliseconds,
      [](gpointer self) -> gboolean {
        without_exceptions([&] { static_cast<PreviewPane*>(self)->tick(); });
        return G_SOURCE_CONTINUE;
      },
      this);
}

PreviewPane::~PreviewPane() {
  stop();
  g_source_remove(timer_);
}

void PreviewPane::update(const Call& call) {
  // A click overrules the threshold, but means nothing for another search.
  Values search = call.arguments;
  for (const char* name : {"threshold", "isolate", "faint", "automatic", "max-matches", "output",
                           "replacement", "lighting", "device"})
    search.erase(name);
  if (std::exchange(search_, search) != search) viewport_.forget_picks();
  stop();
  call_ = call;
  call_->picks = picks();
  wanted_ = true;
  on_verdict_(true);
}

void PreviewPane::stop() {
  stop_.request_stop();
  call_.reset();
  painter_ = {};
}

void PreviewPane::tick() {
  try {
    collect();
    // Only once the last step of a drag has been drawn, or none would ever be.
    if (call_ && captioned_ && !wanted_)
      if (const std::optional<Values> turn = viewport_.take_turn()) on_turn(*turn);
    // A match that is clicked must be retouched anew.
    if (call_ && procedure_.name == replace_name && call_->picks != picks()) update(Call(*call_));
    if (call_ && !wanted_) repaint();
    if (call_ && !job_.valid() && !painting_.valid() && std::exchange(wanted_, false)) launch(Call(*call_));
    errands_.serve();
  } catch (...) {
    if (!stop_.stop_requested()) show_problem();
  }
}

void PreviewPane::collect() {
  const bool current = !stop_.stop_requested();
  if (has_ended(painting_)) {
    if (const Preview preview = painting_.get(); current) show(preview);
  }
  if (has_ended(job_)) job_.get();
  const std::scoped_lock lock(mutex_);
  if (PreviewPainter offered = std::exchange(offered_, {}); offered && current) {
    painter_ = std::move(offered);
    painted_.reset();
  }
  if (job_.valid() && !captioned_)
    caption(describe(phase_, _("Computing the preview")) + std::string("…"), false);
}

void PreviewPane::repaint() {
  Look look = viewport_.look();
  if (list_) look.row = list_->chosen();
  if (!painter_ || painting_.valid() || look == painted_) return;
  painted_ = look;
  painting_ = std::async(std::launch::async, painter_, look, Control{stop_.get_token(), {}});
}

void PreviewPane::launch(const Call& call) {
  stop_ = {};
  captioned_ = false;
  if (std::exchange(pixels_stale_, false)) previewer_ = previewer_for(procedure_, errands_);
  const Control control{stop_.get_token(), [this](Phase phase, double) { phase_ = phase; }};
  EngineTask::Station& station = engine_.start(std::get<std::string>(call.arguments.at("device")));
  // Only this thread may read pixels, so it sees to the window between strips.
  const PreviewJob job = previewer_(call, [control](double) {
    while (gtk_events_pending()) gtk_main_iteration();
    control.check();
  });
  job_ = std::async(std::launch::async, [this, &station, job, control] {
    station.run(
        [&](Correlator& correlator, const Control& own) {
          job(correlator, own, [this](PreviewPainter painter) {
            const std::scoped_lock lock(mutex_);
            offered_ = std::move(painter);
          });
        },
        control);
  });
}

void PreviewPane::show(const Preview& preview) {
  viewport_.show(preview);
  if (list_) list_->show(preview.rows);
  caption(preview.caption, preview.warns);
  if (!preview.chosen.empty()) on_choice(preview.chosen);
  captioned_ = true;
}

void PreviewPane::caption(const std::string& text, bool warns) {
  if (text != gtk_label_get_text(GTK_LABEL(caption_))) gtk_label_set_text(GTK_LABEL(caption_), text.c_str());
  gtk_widget_set_visible(icon_, warns ? TRUE : FALSE);
}

void PreviewPane::show_problem() {
  // Nothing that is still being painted may hide it.
  stop_.request_stop();
  painter_ = {};
  show({{}, current_refusal().what(), true});
  on_verdict_(false);
}

}  // namespace correlate::gimp
