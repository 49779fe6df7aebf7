// A plug-in that only reads and writes, for the benchmark's floors. It reads every layer of the image, and
// adds COUNT layers of WIDTH × HEIGHT with alpha. Run interactively, it then shows a dialog with a picture.
//   (transfer-floor RUN-MODE IMAGE COUNT WIDTH HEIGHT)
#include <libgimp/gimp.h>
#include <libgimp/gimpui.h>

#include <algorithm>
#include <array>
#include <vector>

namespace {

constexpr const char* name = "transfer-floor";
constexpr std::array number_names{"count", "width", "height"};

void show_dialog() {
  GtkWidget* dialog =
      gimp_dialog_new(name, name, nullptr, {}, nullptr, nullptr, "OK", GTK_RESPONSE_OK, nullptr);
  g_autoptr(GdkPixbuf) picture = gdk_pixbuf_new(GDK_COLORSPACE_RGB, FALSE, 8, 500, 400);
  std::generate_n(gdk_pixbuf_get_pixels(picture), gdk_pixbuf_get_byte_length(picture),
                  [step = 0U]() mutable { return ++step * 2654435761U >> 24U; });
  gtk_container_add(GTK_CONTAINER(gtk_dialog_get_content_area(GTK_DIALOG(dialog))),
                    gtk_image_new_from_pixbuf(picture));
  gtk_widget_show_all(dialog);
  gtk_dialog_run(GTK_DIALOG(dialog));
}

GimpImageType with_alpha(GimpImageBaseType model) {
  return model == GIMP_GRAY ? GIMP_GRAYA_IMAGE : GIMP_RGBA_IMAGE;
}

#if GIMP_MAJOR_VERSION == 2

void transfer(int layer, bool writes) {
  GimpDrawable* drawable = gimp_drawable_get(layer);
  for (guint index = 0; index < drawable->ntile_rows * drawable->ntile_cols; ++index) {
    GimpTile* tile = gimp_drawable_get_tile(drawable, FALSE, static_cast<int>(index / drawable->ntile_cols),
                                            static_cast<int>(index % drawable->ntile_cols));
    (writes ? gimp_tile_ref_zero : gimp_tile_ref)(tile);
    gimp_tile_unref(tile, writes ? TRUE : FALSE);
  }
  gimp_drawable_detach(drawable);
}

void query() {
  std::vector<GimpParamDef> arguments{{GIMP_PDB_INT32, g_strdup("run-mode"), g_strdup("")},
                                      {GIMP_PDB_IMAGE, g_strdup("image"), g_strdup("")}};
  for (const char* number : number_names)
    arguments.push_back({GIMP_PDB_INT32, g_strdup(number), g_strdup("")});
  gimp_install_procedure(name, "", "", "", "", "", nullptr, nullptr, GIMP_PLUGIN,
                         static_cast<int>(arguments.size()), 0, arguments.data(), nullptr);
}

void run(const char*, int, const GimpParam* given, int* result_count, GimpParam** results) {
  gimp_plugin_enable_precision();
  const int image = given[1].data.d_image;
  int count = 0;
  g_autofree int* layers = gimp_image_get_layers(image, &count);
  for (int index = 0; index < count; ++index) transfer(layers[index], false);
  for (int index = 0; index < given[2].data.d_int32; ++index) {
    const int layer = gimp_layer_new(image, name, given[3].data.d_int32, given[4].data.d_int32,
                                     with_alpha(gimp_image_base_type(image)), 100, GIMP_LAYER_MODE_NORMAL);
    transfer(layer, true);
    gimp_image_insert_layer(image, layer, -1, 0);
  }
  if (given[0].data.d_int32 == GIMP_RUN_INTERACTIVE) {
    gimp_ui_init(name, FALSE);
    show_dialog();
  }
  static GimpParam status{GIMP_PDB_STATUS, {GIMP_PDB_SUCCESS}};
  *result_count = 1;
  *results = &status;
}

#else

void transfer(GimpDrawable* layer, bool writes) {
  constexpr int rows = 128;
  const int width = gimp_drawable_get_width(layer), height = gimp_drawable_get_height(layer);
  std::vector<char> pixels(std::size_t{rows} * width * gimp_drawable_get_bpp(layer), 1);
  for (int top = 0; top < height; top += rows) {
    g_autoptr(GeglBuffer) buffer = gimp_drawable_get_buffer(layer);
    const GeglRectangle strip{0, top, width, std::min(rows, height - top)};
    if (writes) {
      gegl_buffer_set(buffer, &strip, 0, nullptr, pixels.data(), GEGL_AUTO_ROWSTRIDE);
      gegl_buffer_flush(buffer);
    } else {
      gegl_buffer_get(buffer, &strip, 1, nullptr, pixels.data(), GEGL_AUTO_ROWSTRIDE, GEGL_ABYSS_NONE);
    }
  }
}

GimpValueArray* run(GimpProcedure* procedure, GimpProcedureConfig* config, gpointer) {
  GimpRunMode mode = GIMP_RUN_NONINTERACTIVE;
  GimpImage* image = nullptr;
  int count = 0, width = 0, height = 0;
  g_object_get(config, "run-mode", &mode, "image", &image, "count", &count, "width", &width, "height",
               &height, nullptr);
  // Only a dialog may need GEGL's operations.
  if (mode != GIMP_RUN_INTERACTIVE) g_setenv("GEGL_PATH", "", TRUE);
  gegl_init(nullptr, nullptr);
  g_autofree GimpLayer** layers = gimp_image_get_layers(image);
  for (GimpLayer** layer = layers; *layer != nullptr; ++layer) transfer(GIMP_DRAWABLE(*layer), false);
  for (int index = 0; index < count; ++index) {
    GimpLayer* layer = gimp_layer_new(image, name, width, height, with_alpha(gimp_image_get_base_type(image)),
                                      100, GIMP_LAYER_MODE_NORMAL);
    transfer(GIMP_DRAWABLE(layer), true);
    gimp_image_insert_layer(image, layer, nullptr, 0);
  }
  if (mode == GIMP_RUN_INTERACTIVE) {
    gimp_ui_init(name);
    show_dialog();
  }
  return gimp_procedure_new_return_values(procedure, GIMP_PDB_SUCCESS, nullptr);
}

GimpProcedure* create_procedure(GimpPlugIn* plug_in, const char*) {
  GimpProcedure* procedure =
      gimp_procedure_new(plug_in, name, GIMP_PDB_PROC_TYPE_PLUGIN, run, nullptr, nullptr);
  gimp_procedure_add_enum_argument(procedure, "run-mode", "", "", GIMP_TYPE_RUN_MODE, GIMP_RUN_NONINTERACTIVE,
                                   G_PARAM_READWRITE);
  gimp_procedure_add_image_argument(procedure, "image", "", "", FALSE, G_PARAM_READWRITE);
  for (const char* number : number_names)
    gimp_procedure_add_int_argument(procedure, number, "", "", 0, G_MAXINT, 0, G_PARAM_READWRITE);
  return procedure;
}

GType plug_in_type() {
  const GClassInitFunc initialise = [](gpointer type_class, gpointer) {
    GimpPlugInClass* plug_in = GIMP_PLUG_IN_CLASS(type_class);
    plug_in->query_procedures = [](GimpPlugIn*) { return g_list_append(nullptr, g_strdup(name)); };
    plug_in->create_procedure = create_procedure;
    plug_in->set_i18n = [](GimpPlugIn*, const char*, char**, char**) { return FALSE; };
  };
  return g_type_register_static_simple(GIMP_TYPE_PLUG_IN, "TransferFloor", sizeof(GimpPlugInClass),
                                       initialise, sizeof(GimpPlugIn), nullptr, GTypeFlags{});
}

#endif

}  // namespace

#if GIMP_MAJOR_VERSION == 2
const GimpPlugInInfo PLUG_IN_INFO = {nullptr, nullptr, query, run};
MAIN()
#else
GIMP_MAIN(plug_in_type())
#endif
