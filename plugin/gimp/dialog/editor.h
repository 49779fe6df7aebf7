#pragma once

#include "dialog/fields.h"
#include "dialog/preview_pane.h"

namespace correlate::gimp {

// Fills a dialog with a procedure's arguments and their preview. libgimpui must be initialised.
class Editor {
 public:
  // Takes over `dialog`, which has an OK button.
  Editor(GtkWidget* dialog, const Procedure& procedure, Call call, EngineTask& engine);
  ~Editor();
  Editor(const Editor&) = delete;
  Editor& operator=(const Editor&) = delete;

  // Any of the arguments.
  void set(Values values) noexcept;
  // Once the dialog has run: hides it, and throws if the user has cancelled.
  Call finish(bool confirmed);

  std::function<void(const Values&)> on_change;

 private:
  GtkWidget* new_form(bool advanced, GtkSizeGroup* labels);
  void while_muted(const std::function<void()>& change) noexcept;
  void changed(bool by_user) noexcept;
  void read_fields(bool by_user);
  void show_choices(const Values& values) noexcept;
  void follow_suggestions(bool by_user);
  void follow_selection();

  struct Suggestion {
    std::optional<Value> suggested;
    Value seen;
    std::optional<Value> displaced;
    bool chosen = false;  // by the user
  };

  GtkWidget* dialog_;
  const Procedure& procedure_;
  Call call_;
  bool grey_;
  PreviewPane preview_;
  std::map<std::string, Field> fields_;
  std::map<std::string, GtkWidget*> rows_;
  std::map<std::string, Suggestion> suggestions_;
  GtkWidget *subject_, *note_;
  std::optional<Rect> selection_;
  guint timer_ = 0;
  bool muted_ = false, was_active_ = false;
};

}  // namespace correlate::gimp
