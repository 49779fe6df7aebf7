#include "command/libvips.h"

#include <gio/gio.h>

#include "jobs/limits.h"

namespace correlate::command {
namespace {

// In the order of SampleType. Nothing here makes half floats, which libvips lacks.
constexpr std::array band_formats{VIPS_FORMAT_UCHAR, VIPS_FORMAT_USHORT, VIPS_FORMAT_UINT, VIPS_FORMAT_NOTSET,
                                  VIPS_FORMAT_FLOAT};

}  // namespace

Bytes bytes_of_file(const std::string& path) {
  g_autoptr(GError) error = nullptr;
  Bytes bytes;
  if (g_file_test(path.c_str(), G_FILE_TEST_IS_REGULAR)) {
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> opened(std::fopen(path.c_str(), "rb"), std::fclose);
    if (!opened) fail(format(_("The file cannot be read: %s"), g_strerror(errno)));
    const std::shared_ptr<GMappedFile> file(
        g_mapped_file_new_from_fd(fileno(opened.get()), TRUE, &error),
        [](GMappedFile* mapped) { g_clear_pointer(&mapped, g_mapped_file_unref); });
    if (file) bytes = {{file, g_mapped_file_get_contents(file.get())}, g_mapped_file_get_length(file.get())};
  } else if (char* piped = nullptr; g_file_get_contents(path.c_str(), &piped, &bytes.size, &error)) {
    bytes.data.reset(piped, g_free);
  }
  if (error != nullptr) fail(format(_("The file cannot be read: %s"), error->message));
  return bytes;
}

void start_libvips() {
  // What matters of its warnings is among the errors.
  g_log_set_handler(
      "VIPS", G_LOG_LEVEL_WARNING, [](const char*, GLogLevelFlags, const char*, gpointer) {}, nullptr);
  if (vips_init("gimp-correlate") != 0) fail(libvips_trouble());
  // No picture is asked for twice, and the cache would outlast the memory that its entries point to.
  vips_cache_set_max(0);
  // The coders are serial, so the threads are spent on several files at once.
  vips_concurrency_set(1);
}

bool has_loader(const std::string& name) {
  return vips_type_find("VipsOperation", name.c_str()) != 0;
}

std::string libvips_trouble() {
  const std::string all = taken(vips_error_buffer_copy());
  return valid_text(all.substr(0, all.find('\n')));
}

SampleType sample_type_of(const VImage& image) {
  return static_cast<SampleType>(std::find(band_formats.begin(), band_formats.end() - 1, image.format()) -
                                 band_formats.begin());
}

VImage view_of(const Layer& layer) {
  const bool sixteen = layer.pixels.type == SampleType::u16;
  return VImage::new_from_memory(const_cast<std::byte*>(layer.pixels.data.get()),
                                 layer.size.area() * layer.components * sample_size(layer.pixels.type),
                                 layer.size.width, layer.size.height, layer.components,
                                 band_formats.at(static_cast<int>(layer.pixels.type)))
      .copy(VImage::option()->set("interpretation",
                                  layer.colours() == 1
                                      ? (sixteen ? VIPS_INTERPRETATION_GREY16 : VIPS_INTERPRETATION_B_W)
                                      : (sixteen ? VIPS_INTERPRETATION_RGB16 : VIPS_INTERPRETATION_sRGB)));
}

Layer layer_of(const VImage& image, Allocator allocator) {
  const Size size{image.width(), image.height()};
  const SampleType type = sample_type_of(image);
  const std::size_t bytes = size.area() * image.bands() * sample_size(type);
  check_memory(bytes);
  const std::shared_ptr<std::byte> memory = allocator(bytes);
  const VipsBandFormat stored = band_formats.at(static_cast<int>(type));
  (image.format() == stored ? image : image.cast(stored))
      .write(VImage::new_from_memory(memory.get(), bytes, size.width, size.height, image.bands(), stored));
  return {size, image.bands(), {memory, type}, {}, {}};
}

VImage scaled_to(const VImage& shares, SampleType type) {
  if (!is_integer(type)) return shares;
  return shares.linear(full_scale(type), 0.5).cast(band_formats.at(static_cast<int>(type)));
}

}  // namespace correlate::command
