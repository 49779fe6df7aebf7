#include "dialog/result_list.h"

#include "jobs/text.h"
#include "toolkit.h"

namespace correlate::gimp {
namespace {

enum ResultColumn { name_column, result_column, misfit_column, icon_column, tooltip_column, columns };

}  // namespace

ResultList::ResultList()
    : store_(gtk_list_store_new(columns, G_TYPE_STRING, G_TYPE_STRING, G_TYPE_STRING, G_TYPE_STRING,
                                G_TYPE_STRING)),
      view_(gtk_tree_view_new_with_model(GTK_TREE_MODEL(store_))),
      box_(gtk_box_new(GTK_ORIENTATION_VERTICAL, 4)) {
  GtkWidget *window = gtk_scrolled_window_new(nullptr, nullptr),
            *label =
                gtk_label_new_with_mnemonic(_("Res_ults (choose a layer to see it against the reference)"));
  gtk_label_set_xalign(GTK_LABEL(label), 0);
  gtk_label_set_mnemonic_widget(GTK_LABEL(label), view_);
  g_object_unref(store_);
  GtkTreeView* view = GTK_TREE_VIEW(view_);
  const auto add = [&](const char* title, GtkCellRenderer* cell, const char* attribute, ResultColumn column) {
    gtk_tree_view_insert_column_with_attributes(view, -1, title, cell, attribute, column, nullptr);
    gtk_tree_view_column_set_expand(gtk_tree_view_get_column(view, column),
                                    column <= result_column ? TRUE : FALSE);
    return cell;
  };
  g_object_set(add(_("Layer"), gtk_cell_renderer_text_new(), "text", name_column), "ellipsize",
               PANGO_ELLIPSIZE_MIDDLE, nullptr);
  g_object_set(add(_("Motion found"), gtk_cell_renderer_text_new(), "text", result_column), "ellipsize",
               PANGO_ELLIPSIZE_END, "width-chars", 20, nullptr);
  g_object_set(add(_("Misfit"), gtk_cell_renderer_text_new(), "text", misfit_column), "xalign", 1.0F,
               nullptr);
  add("", gtk_cell_renderer_pixbuf_new(), "icon-name", icon_column);
  gtk_tree_view_set_tooltip_column(view, tooltip_column);
  gtk_tree_view_set_enable_search(view, FALSE);

  gtk_list_store_insert_with_values(store_, nullptr, 0, name_column, _("All layers"), -1);
  gtk_tree_selection_set_mode(gtk_tree_view_get_selection(view), GTK_SELECTION_BROWSE);
  GtkTreePath* first = gtk_tree_path_new_first();
  gtk_tree_view_set_cursor(view, first, nullptr, FALSE);
  gtk_tree_path_free(first);
  gtk_scrolled_window_set_policy(GTK_SCROLLED_WINDOW(window), GTK_POLICY_NEVER, GTK_POLICY_AUTOMATIC);
  gtk_scrolled_window_set_shadow_type(GTK_SCROLLED_WINDOW(window), GTK_SHADOW_IN);
  gtk_widget_set_size_request(window, -1, 130);
  gtk_container_add(GTK_CONTAINER(window), view_);
  gtk_box_pack_start(GTK_BOX(box_), label, FALSE, FALSE, 0);
  gtk_box_pack_start(GTK_BOX(box_), window, TRUE, TRUE, 0);
}

int ResultList::chosen() const {
  GtkTreeIter line;
  if (!gtk_tree_selection_get_selected(gtk_tree_view_get_selection(GTK_TREE_VIEW(view_)), nullptr, &line))
    return -1;
  GtkTreePath* path = gtk_tree_model_get_path(GTK_TREE_MODEL(store_), &line);
  const int row = gtk_tree_path_get_indices(path)[0] - 1;
  gtk_tree_path_free(path);
  return row;
}

// In place, so that the choice and the scrolling stay.
void ResultList::show(const std::vector<PreviewRow>& rows) {
  GtkTreeIter line;
  int number = 1;
  for (const auto& [name, result, misfit, warns] : rows) {
    if (!gtk_tree_model_iter_nth_child(GTK_TREE_MODEL(store_), &line, nullptr, number++))
      gtk_list_store_append(store_, &line);
    const std::string tooltip = taken(g_markup_printf_escaped("<b>%s</b>\n%s", name.c_str(), result.c_str()));
    gtk_list_store_set(store_, &line, name_column, name.c_str(), result_column, result.c_str(), misfit_column,
                       misfit.c_str(), icon_column, warns ? GIMP_ICON_DIALOG_WARNING : nullptr,
                       tooltip_column, tooltip.c_str(), -1);
  }
  while (gtk_tree_model_iter_nth_child(GTK_TREE_MODEL(store_), &line, nullptr, number))
    gtk_list_store_remove(store_, &line);
}

}  // namespace correlate::gimp
