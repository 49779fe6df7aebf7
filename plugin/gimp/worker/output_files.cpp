#include "worker/output_files.h"

#include <glib/gstdio.h>
#include <zlib.h>

#include <fstream>

#include "handles.h"
#include "host/gimp_enums.h"
#include "platform/folder_lock.h"
#include "procedures/procedures.h"
#include "worker/file_formats.h"

namespace correlate::gimp {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view mark_start = "gimp-correlate source ";
constexpr int png_end_bytes = 12, mark_room = 100;

[[noreturn]] void give_up(const std::string& draft, const std::string& path, const std::string& cause) {
  g_remove(draft.c_str());
  fail(format(_("\"%s\" could not be written: %s"), valid_text(path).c_str(), cause.c_str()));
}

std::string write_draft(int image, const std::string& path, const Reporter& reporter) {
  const FileFormat& kind = *format_of(path);
  const SampleType type = host::describe_image(image).type;
  if (kind.deepest == SampleType::u8 && type > SampleType::u8)
    reporter.note(_("A JPEG file has 8 bits a channel. A .tif file keeps them all."));
  if (type > SampleType::u16 && type > kind.deepest)
    reporter.note(_("This file format cuts off values below 0 and above 1. A .tif file keeps them."));
  if (!kind.has_alpha) require(host::id_of(gimp_image_flatten(host::image_of(image))) != host::none);
  std::string draft = draft_of(path, reporter.token());
  if (!host::save_image(image, draft, kind.exporter)) give_up(draft, path, host::last_error());
  return draft;
}

void publish(const std::string& draft, const std::string& path) {
  if (g_rename(draft.c_str(), path.c_str()) != 0) give_up(draft, path, g_strerror(errno));
}

std::string four_bytes(std::size_t number) {
  return {static_cast<char>(number >> 24U), static_cast<char>(number >> 16U), static_cast<char>(number >> 8U),
          static_cast<char>(number)};
}

// In a PNG it is the last text chunk. The other formats allow bytes after their end.
bool add_mark(const std::string& path, const std::string& mark) {
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary | std::ios::ate);
  if (!path.ends_with(".png")) return static_cast<bool>(file << mark << std::flush);
  const auto chunk = [](const std::string& content) {
    return four_bytes(content.size() - 4) + content +
           four_bytes(crc32_z(0, reinterpret_cast<const Bytef*>(content.data()), content.size()));
  };
  file.seekp(-png_end_bytes, std::ios::end);
  return static_cast<bool>(file << chunk(std::string("tEXtOrigin") + '\0' + mark) << chunk("IEND")
                                << std::flush);
}

bool has_other_mark(const std::string& path, const std::string& mark) {
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  file.seekg(std::max<std::streamoff>(file.tellg() - std::streamoff{mark_room}, 0));
  std::string end(mark_room, '\0');
  file.read(end.data(), mark_room);
  return end.find(mark_start) != std::string::npos && end.find(mark) == std::string::npos;
}

}  // namespace

void save_atomically(int image, const std::string& path, const Reporter& reporter) {
  publish(write_draft(image, path, reporter), path);
}

OutputFiles::OutputFiles(const Order& order, const Reporter& reporter)
    : order_(order), reporter_(reporter), taken_{resolved(order.pattern), resolved(order.save)} {
  for (std::size_t file = 0; !order.output_folder.empty() && file < order.files.size(); ++file)
    taken_.insert(resolved(order.files[file]));
}

std::string OutputFiles::write(int image, std::size_t file, int page) {
  const std::string& source = order_.files[file];
  const std::string stem = (order_.output_folder / fs::path(source).filename()).string() +
                           (page > 0 ? format(".p%d", page) : "") +
                           (order_.procedure == map_name ? ".map" : ".aligned");
  const std::string extension = !order_.extension.empty()                             ? order_.extension
                                : host::describe_image(image).type <= SampleType::u16 ? ".png"
                                                                                      : ".tif";
  const std::string mark =
      std::string(mark_start) +
      taken(g_compute_checksum_for_string(G_CHECKSUM_SHA256, resolved(source).string().c_str(), -1))
          .substr(0, 24);
  std::string path = stem + extension;
  const std::string draft = write_draft(image, path, reporter_);
  if (!add_mark(draft, mark)) give_up(draft, path, g_strerror(errno));
  const FolderLock lock(order_.output_folder);
  for (int number = 2; taken_.contains(resolved(path)) || has_other_mark(path, mark); ++number)
    path = format("%s-%d%s", stem.c_str(), number, extension.c_str());
  publish(draft, path);
  taken_.insert(resolved(path));
  return path;
}

}  // namespace correlate::gimp
