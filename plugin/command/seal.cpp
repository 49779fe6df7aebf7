#include "command/seal.h"

#include <xxhash.h>
#include <zlib.h>

#include <cinttypes>
#include <cstring>
#include <sstream>

namespace correlate::command {
namespace {

constexpr std::string_view opening = "gimp-correlate-seal-1 ";
constexpr std::size_t hash_digits = 16;

std::string hexadecimal(std::uint64_t number) {
  return format("%016" PRIx64, number);
}

// Every format has its metadata before or after its pixels, so a large file need not be read through.
std::size_t place_of(std::string_view text, std::string_view file) {
  constexpr std::size_t reach = 4 * mebibyte;
  const std::size_t early = file.substr(0, reach).find(text);
  return early != std::string_view::npos ? early
                                         : file.find(text, file.size() - std::min(file.size(), reach));
}

// In a PNG, the chunk around the digits gets its checksum anew.
void put_hash(const Bytes& file, std::size_t at, std::uint64_t hash) {
  char* bytes = file.data.get();
  std::memcpy(bytes + at, hexadecimal(hash).data(), hash_digits);
  for (std::size_t chunk = 8, end = 0; file.view().starts_with("\x89PNG") && chunk + 8 <= at;
       chunk = end + 4) {
    std::uint32_t word = 0;
    std::memcpy(&word, bytes + chunk, 4);
    end = chunk + 8 + GUINT32_FROM_BE(word);
    if (end < at || end + 4 > file.size) continue;
    word = GUINT32_TO_BE(crc32_z(0, reinterpret_cast<const Bytef*>(bytes + chunk + 4), end - chunk - 4));
    std::memcpy(bytes + end, &word, 4);
  }
}

std::optional<Seal> read_seal(const std::string& path, bool must_be_intact) try {
  if (!g_file_test(path.c_str(), G_FILE_TEST_IS_REGULAR)) return std::nullopt;
  const Bytes file = bytes_of_file(path);
  const std::size_t start = place_of(opening, file.view());
  if (start == std::string_view::npos) return std::nullopt;
  constexpr std::size_t longest = 64;
  std::istringstream words(std::string(file.view().substr(start + opening.size(), longest)));
  Seal seal;
  words >> seal.product >> std::hex >> seal.source;
  const std::size_t at = start + seal.text().size() - hash_digits;
  if (!words || at + hash_digits > file.size) return std::nullopt;
  if (!must_be_intact) return seal;
  const std::string stated(file.view().substr(at, hash_digits));
  put_hash(file, at, 0);
  return hexadecimal(hash_of(file.view())) == stated ? std::optional(seal) : std::nullopt;
} catch (const Refusal&) {
  return std::nullopt;
}

}  // namespace

std::uint64_t hash_of(std::string_view bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

std::string Seal::text() const {
  return std::string(opening) + product + ' ' + hexadecimal(source) + ' ' + hexadecimal(0);
}

void Seal::close(const Bytes& file) const {
  const std::size_t start = place_of(text(), file.view());
  if (start == std::string_view::npos) throw std::logic_error("an output has lost its seal");
  put_hash(file, start + text().size() - hash_digits, hash_of(file.view()));
}

std::optional<Seal> seal_in(const std::string& path) {
  return read_seal(path, false);
}

std::optional<Seal> intact_seal_in(const std::string& path) {
  return read_seal(path, true);
}

}  // namespace correlate::command
