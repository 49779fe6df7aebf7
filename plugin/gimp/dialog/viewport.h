#pragma once

#include <gtk/gtk.h>

#include "filters/preview/previewer.h"

namespace correlate::gimp {

// The picture of a preview, which grows with the window, zooms, pans, and takes clicks.
class Viewport {
 public:
  Viewport();
  Viewport(const Viewport&) = delete;
  Viewport& operator=(const Viewport&) = delete;

  [[nodiscard]] GtkWidget* widget() const { return box_; }
  // What the user wants to see now, but for the row.
  [[nodiscard]] Look look() const;
  void show(const Preview& preview);
  // The arguments that the user has dragged the picture to since the last call, if any.
  std::optional<Values> take_turn() { return std::exchange(turn_, {}); }
  void forget_picks() {
    picks_.clear();
    targets_.clear();
  }

 private:
  GtkWidget* new_toolbar();
  void follow_pointer();
  // Keeps what is at `pivot` there.
  void zoom_to(double scale, Spot pivot);
  void zoom_by(double steps, std::optional<Spot> pivot = {});
  void drag_to(Spot pointer);
  void click(Point at);
  // Moved, if need be, so that some of the picture stays in sight.
  void want(const Transform& view);
  void place_picture();
  [[nodiscard]] Rect room() const;

  GtkWidget *box_, *room_, *image_, *zoom_ = nullptr, *before_ = nullptr, *sources_ = nullptr;
  std::optional<Transform> wanted_, drawn_;
  Rect subject_;
  std::optional<Spot> grabbed_;
  bool dragging_ = false;
  Turning turning_;
  // For a drag that turns the picture. It goes by the picture as it was at the press.
  std::function<Values(Spot step)> turning_by_;
  std::optional<Values> turn_;
  std::vector<ClickTarget> targets_;
  std::vector<Pick> picks_;
};

}  // namespace correlate::gimp
