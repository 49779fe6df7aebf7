#include "worker/file_kind.h"

#include <fstream>
#include <utility>

#include "host/wording.h"
#include "worker/file_formats.h"

namespace correlate::gimp {
namespace {

using namespace std::string_view_literals;

std::size_t big_endian(std::string_view bytes) {
  std::size_t number = 0;
  for (const char byte : bytes) number = number << 8U | static_cast<unsigned char>(byte);
  return number;
}

bool png_has_its_end(std::string_view bytes) {
  constexpr std::size_t signature = 8, frame = 12;
  for (std::size_t at = signature; at + frame <= bytes.size(); at += frame + big_endian(bytes.substr(at, 4)))
    if (bytes.substr(at + 4, 4) == "IEND") return true;
  return false;
}

// The segments before the first scan may hold a thumbnail, which has an end of its own.
bool jpeg_has_its_end(std::string_view bytes) {
  std::size_t at = 2;
  while ((at = bytes.find('\xff', at)) < bytes.size() - 3 && bytes[at + 1] != '\xda')
    at += bytes[at + 1] == '\xff' ? 1 : 2 + big_endian(bytes.substr(at + 2, 2));
  return bytes.find("\xff\xd9", at) != std::string_view::npos;
}

}  // namespace

const char* cut_short_message() {
  return _("The file is cut short, so part of the picture is missing. Copy or download it again.");
}

std::vector<Disposal> gif_disposals(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  const auto skip_palette = [&](unsigned flags) {
    file.ignore((flags & 0x80U) != 0 ? 6U << (flags & 7U) : 0);
  };
  skip_palette(file.ignore(10).get());
  file.ignore(2);
  std::vector<Disposal> all;
  Disposal next = Disposal::kept;
  for (int block = file.get(); block == '!' || block == ','; block = file.get()) {
    if (block == ',') {
      skip_palette(file.ignore(8).get());
      all.push_back(std::exchange(next, Disposal::kept));
    }
    const bool controls = file.get() == 0xf9 && block == '!';
    for (int length = file.get(); length > 0; length = file.ignore(length).get()) {
      const int method = controls ? file.peek() / 4 % 8 : 0;
      if (method == 2 || method == 3) next = method == 2 ? Disposal::cleared : Disposal::undone;
    }
    if (!file) fail(cut_short_message());
  }
  return all;
}

FileKind checked_kind(const std::string& path) {
  if (g_file_test(path.c_str(), G_FILE_TEST_IS_DIR))
    fail(_("The folder has no pictures. Give the files themselves, or the folder that they are in."));
  if (!g_file_test(path.c_str(), G_FILE_TEST_EXISTS)) fail(_("There is no such file."));
  // A pipe can be read only once, and GIMP says what is wrong with a file that cannot be read at all.
  g_autoptr(GMappedFile) file = g_file_test(path.c_str(), G_FILE_TEST_IS_REGULAR)
                                    ? g_mapped_file_new(path.c_str(), FALSE, nullptr)
                                    : nullptr;
  if (file == nullptr || g_mapped_file_get_length(file) < 12) return FileKind::other;
  const std::string_view bytes(g_mapped_file_get_contents(file), g_mapped_file_get_length(file));
  const bool png = bytes.starts_with("\x89PNG");
  if (png ? !png_has_its_end(bytes) : bytes.starts_with("\xff\xd8\xff") && !jpeg_has_its_end(bytes))
    fail(cut_short_message());
  const std::string size(bytes.rend() - 6, bytes.rend() - 2);
  if (bytes.starts_with("BM") && big_endian(size) > bytes.size() + bytes.size() / 50)
    fail(cut_short_message());
  if (png) return FileKind::png;
  if (bytes.starts_with("GIF8")) return FileKind::gif;
  if (bytes.starts_with("%PDF") || bytes.substr(8, 4) == "WEBP") return FileKind::paged;
  const bool tiff =
      std::ranges::count(std::array{"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}, bytes.substr(0, 4)) > 0;
  // Most cameras' raw files start as TIFFs do.
  return tiff && !has_extension(path, "3fr|arw|cr2|dcr|dng|erf|iiq|kdc|mef|mos|nef|nrw|pef|sr2|srf|srw")
             ? FileKind::tiff
             : FileKind::other;
}

}  // namespace correlate::gimp
