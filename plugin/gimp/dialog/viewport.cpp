#include "dialog/viewport.h"

#include "jobs/text.h"
#include "toolkit.h"

namespace correlate::gimp {
namespace {

constexpr Size least_room{640, 440};

}  // namespace

Viewport::Viewport()
    : box_(gtk_box_new(GTK_ORIENTATION_VERTICAL, 6)),
      // Unlike an image, a layout lets the window shrink again.
      room_(gtk_layout_new(nullptr, nullptr)),
      image_(gtk_image_new()) {
  GtkWidget* frame = gtk_frame_new(nullptr);
  gtk_frame_set_shadow_type(GTK_FRAME(frame), GTK_SHADOW_IN);
  gtk_widget_set_size_request(room_, least_room.width, least_room.height);
  gtk_layout_put(GTK_LAYOUT(room_), image_, 0, 0);
  gtk_container_add(GTK_CONTAINER(frame), room_);
  gtk_box_pack_start(GTK_BOX(box_), frame, TRUE, TRUE, 0);
  gtk_box_pack_start(GTK_BOX(box_), new_toolbar(), FALSE, FALSE, 0);
  follow_pointer();
}

GtkWidget* Viewport::new_toolbar() {
  GtkWidget* bar = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 4);
  const auto add = [&](GtkWidget* button, const char* help, void (*clicked)(Viewport*)) {
    gimp_help_set_help_data(button, help, nullptr);
    g_signal_connect_swapped(button, "clicked", G_CALLBACK(clicked), this);
    gtk_box_pack_start(GTK_BOX(bar), button, FALSE, FALSE, 0);
  };
  const auto with_icon = [](const char* name) {
    GtkWidget* button = gtk_button_new();
    gtk_container_add(GTK_CONTAINER(button), gtk_image_new_from_icon_name(name, GTK_ICON_SIZE_MENU));
    return button;
  };
  add(with_icon(GIMP_ICON_ZOOM_OUT), _("Zoom out"), [](Viewport* self) { self->zoom_by(-1); });
  add(with_icon(GIMP_ICON_ZOOM_IN), _("Zoom in, as the mouse wheel does; drag the picture to pan"),
      [](Viewport* self) { self->zoom_by(1); });
  add(gtk_button_new_with_mnemonic(_("Sho_w all")), _("Show everything"),
      [](Viewport* self) { self->wanted_.reset(); });
  add(gtk_button_new_with_mnemonic("_1:1"), _("Show every pixel"),
      [](Viewport* self) { self->zoom_to(1, centre_of(self->room())); });
  gtk_box_pack_start(GTK_BOX(bar), zoom_ = gtk_label_new(nullptr), FALSE, FALSE, 6);
  gtk_box_pack_end(GTK_BOX(bar), before_ = gtk_check_button_new_with_mnemonic(_("Show _before")), FALSE,
                   FALSE, 0);
  gtk_box_pack_end(GTK_BOX(bar), sources_ = gtk_check_button_new_with_mnemonic(_("Show sourc_es")), FALSE,
                   FALSE, 0);
  gimp_help_set_help_data(
      sources_,
      _("Color each part by the layer that it comes from, and hatch where moving things were left out"),
      nullptr);
  gtk_widget_set_no_show_all(sources_, TRUE);
  return bar;
}

void Viewport::follow_pointer() {
  gtk_widget_add_events(
      room_, GDK_BUTTON_PRESS_MASK | GDK_BUTTON_RELEASE_MASK | GDK_BUTTON_MOTION_MASK | GDK_SCROLL_MASK);
  const auto pressed = +[](Viewport* self, GdkEventButton* event) -> gboolean {
    self->grabbed_ = Spot(event->x_root, event->y_root);
    self->dragging_ = false;
    self->turning_by_ = {};
    if (self->turning_ && !self->wanted_)
      self->turning_by_ = [turning = self->turning_, from = Spot(event->x, event->y),
                           rolls = event->button == 3 || (event->state & GDK_SHIFT_MASK) != 0](Spot step) {
        return turning(from, from + step, rolls);
      };
    return TRUE;
  };
  const auto released = +[](Viewport* self, GdkEventButton* event) -> gboolean {
    if (!self->dragging_ && event->button == 1) self->click(pixel_at({event->x, event->y}));
    return TRUE;
  };
  const auto dragged = +[](Viewport* self, GdkEventMotion* event) -> gboolean {
    self->drag_to({event->x_root, event->y_root});
    return TRUE;
  };
  const auto scrolled = +[](Viewport* self, GdkEventScroll* event) -> gboolean {
    if (event->direction == GDK_SCROLL_UP || event->direction == GDK_SCROLL_DOWN)
      self->zoom_by(event->direction == GDK_SCROLL_UP ? 1 : -1, Spot(event->x, event->y));
    return TRUE;
  };
  g_signal_connect_swapped(room_, "button-press-event", G_CALLBACK(pressed), this);
  g_signal_connect_swapped(room_, "button-release-event", G_CALLBACK(released), this);
  g_signal_connect_swapped(room_, "motion-notify-event", G_CALLBACK(dragged), this);
  g_signal_connect_swapped(room_, "scroll-event", G_CALLBACK(scrolled), this);
}

void Viewport::zoom_to(double scale, Spot pivot) {
  if (!drawn_) return;
  // Whole pixels, so that 1:1 shows the reference as it is.
  want(Transform::taking(0, rounded(pivot - scale * wanted_.value_or(*drawn_).inverse()(pivot)), scale));
}

void Viewport::want(const Transform& view) {
  constexpr int kept_in_sight = 100;
  const Rect shown = view.bounds_of(subject_), inner = room().grown(-kept_in_sight);
  const Point back{std::max(inner.x - shown.right(), 0) + std::min(inner.right() - shown.x, 0),
                   std::max(inner.y - shown.bottom(), 0) + std::min(inner.bottom() - shown.y, 0)};
  wanted_ = Transform::translation(spot_of(back)).after(view);
}

void Viewport::zoom_by(double steps, std::optional<Spot> pivot) {
  if (!drawn_) return;
  // In half octaves, so that 100 % is among them.
  const double now = std::round(2 * std::log2(wanted_.value_or(*drawn_).scale()));
  const double least =
      std::min(std::floor(2 * std::log2(Sketch::fitting(subject_, room()).scale())) - 1, 0.0);
  zoom_to(std::exp2(std::clamp(now + steps, least, 8.0) / 2), pivot.value_or(centre_of(room())));
}

void Viewport::drag_to(Spot pointer) {
  if (!drawn_ || !grabbed_) return;
  const Spot step = rounded(pointer - *grabbed_);
  // A hand is never quite still during a click.
  dragging_ |= std::abs(step) > 3;
  if (!dragging_) return;
  if (turning_by_) {
    turn_ = turning_by_(step);
    return;
  }
  *grabbed_ += step;
  want(Transform::translation(step).after(wanted_.value_or(*drawn_)));
  place_picture();
}

void Viewport::click(Point at) {
  const auto distance = [&](const ClickTarget& target) {
    return target.area.contains({at.x, at.y, 1, 1}) ? std::abs(centre_of(target.area) - spot_of(at))
                                                    : HUGE_VAL;
  };
  const auto nearest = std::ranges::min_element(targets_, {}, distance);
  if (nearest == targets_.end() || distance(*nearest) == HUGE_VAL) return;
  picks_.push_back(nearest->pick);
  // For a second click before the picture has followed.
  nearest->pick.wanted = !nearest->pick.wanted;
}

// The old picture follows the pointer until the new one is there.
void Viewport::place_picture() {
  const bool panned = wanted_ && drawn_ && wanted_->scale() == drawn_->scale();
  const Point by = panned ? pixel_at(rounded(wanted_->shift() - drawn_->shift())) : Point{};
  gtk_layout_move(GTK_LAYOUT(room_), image_, by.x, by.y);
}

Rect Viewport::room() const {
  GtkAllocation given;
  gtk_widget_get_allocation(room_, &given);
  return {0, 0, std::max(given.width, least_room.width), std::max(given.height, least_room.height)};
}

Look Viewport::look() const {
  const auto is_on = [](GtkWidget* button) {
    return gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(button)) != FALSE;
  };
  return {room(), wanted_, is_on(before_), is_on(sources_), -1, picks_};
}

void Viewport::show(const Preview& preview) {
  GdkPixbuf* pixbuf = preview.sketch ? preview.sketch->new_pixbuf() : nullptr;
  gtk_image_set_from_pixbuf(GTK_IMAGE(image_), pixbuf);
  if (pixbuf != nullptr) g_object_unref(pixbuf);
  drawn_ = preview.view;
  subject_ = preview.subject;
  place_picture();
  targets_ = preview.targets;
  turning_ = preview.turning;
  if (preview.sketch) gtk_widget_set_visible(sources_, preview.has_sources ? TRUE : FALSE);
  gtk_label_set_text(GTK_LABEL(zoom_), drawn_ ? format("%.0f %%", 100 * drawn_->scale()).c_str() : "");
}

}  // namespace correlate::gimp
