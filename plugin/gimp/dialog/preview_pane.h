#pragma once

#include "dialog/result_list.h"
#include "dialog/viewport.h"
#include "jobs/engine_task.h"

namespace correlate::gimp {

// A picture and a caption that follow the arguments. A timer hands the computing to one thread and the
// painting to another, runs their errands, and collects what they have made.
class PreviewPane {
 public:
  // `on_verdict` is told whether the procedure can run, as far as is known.
  PreviewPane(const Procedure& procedure, EngineTask& engine, std::function<void(bool)> on_verdict);
  ~PreviewPane();
  PreviewPane(const PreviewPane&) = delete;
  PreviewPane& operator=(const PreviewPane&) = delete;

  [[nodiscard]] GtkWidget* widget() const { return box_; }
  // Null if the procedure has no result for each layer.
  [[nodiscard]] GtkWidget* list_widget() const { return list_ ? list_->widget() : nullptr; }
  // Cancels the preview that is under way.
  void update(const Call& call);
  void stop();
  // The next preview reads the layers afresh.
  void forget_pixels() { pixels_stale_ = true; }
  [[nodiscard]] std::vector<Pick> picks() const { return viewport_.look().picks; }
  void forget_picks() { viewport_.forget_picks(); }
  // Shows the exception that is being handled, and turns OK off.
  void show_problem();

  std::function<void(const Values&)> on_turn;    // by a drag
  std::function<void(const Values&)> on_choice;  // by the filter itself

 private:
  void tick();
  void collect();
  void repaint();
  void launch(const Call& call);
  void show(const Preview& preview);
  void caption(const std::string& text, bool warns);

  const Procedure& procedure_;
  EngineTask& engine_;
  Errands errands_;
  Previewer previewer_;
  bool pixels_stale_ = true;
  std::function<void(bool)> on_verdict_;
  std::optional<ResultList> list_;
  Viewport viewport_;
  GtkWidget *box_, *icon_, *caption_;
  guint timer_ = 0;

  std::optional<Call> call_;
  Values search_;        // what the picks belong to
  bool wanted_ = false;  // a new preview of it
  PreviewPainter painter_;
  std::optional<Look> painted_;
  std::stop_source stop_;
  bool captioned_ = false;
  std::atomic<Phase> phase_ = Phase::correlating;
  std::mutex mutex_;
  PreviewPainter offered_;  // by the job
  std::future<Preview> painting_;
  std::future<void> job_;
};

}  // namespace correlate::gimp
