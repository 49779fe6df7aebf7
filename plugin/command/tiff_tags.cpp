#include "command/tiff_tags.h"

#include <tiffio.h>

#include <bit>
#include <cstring>

#include "command/libvips.h"
#include "jobs/limits.h"
#include "platform/host_memory.h"

namespace correlate::command {
namespace {

[[noreturn]] void fail_as_unreadable(const std::string& kind) {
  fail(format(_("This kind of TIFF cannot be read: %s. Save it as a plain gray or RGB TIFF."), kind.c_str()));
}

// An open file, at one of its directories.
class Tiff {
 public:
  explicit Tiff(const std::string& path) {
    const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                               TIFFOpenOptionsFree);
    const auto record = [](TIFF*, void* log, const char*, const char* pattern, va_list arguments) {
      *static_cast<std::string*>(log) += taken(g_strdup_vprintf(pattern, arguments));
      return 1;
    };
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), record, &errors_);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), record, &warnings_);
    file_.reset(TIFFOpenExt(path.c_str(), "rm", options.get()));
    if (!file_) fail_as_damaged(errors_);
  }

  bool next_directory() {
    if (TIFFLastDirectory(file_.get())) return false;
    warnings_.clear();
    if (!TIFFReadDirectory(file_.get())) fail_as_damaged(errors_);
    return true;
  }

  void read_row(int directory, int y, std::vector<std::byte>& row) {
    if (y == 0 && !TIFFSetDirectory(file_.get(), directory)) fail_as_damaged(errors_);
    row.resize(std::max<std::size_t>(row.size(), TIFFScanlineSize(file_.get())));
    if (TIFFReadScanline(file_.get(), row.data(), y) < 0) fail_as_damaged(errors_);
  }

  template <typename Value = std::uint16_t>
  [[nodiscard]] Value tag(ttag_t name, Value otherwise = 0) const {
    TIFFGetField(file_.get(), name, &otherwise);
    return otherwise;
  }

  [[nodiscard]] TiffPlane plane() const {
    const auto side = [&](ttag_t name) {
      return static_cast<int>(std::min(tag<std::uint32_t>(name), 1U << 30U));
    };
    const int model = tag(TIFFTAG_PHOTOMETRIC, std::uint16_t{PHOTOMETRIC_MINISBLACK});
    TiffPlane plane{.directory = static_cast<int>(TIFFCurrentDirectory(file_.get())),
                    .offset = TIFFGetStrileOffset(file_.get(), 0),
                    .size = {side(TIFFTAG_IMAGEWIDTH), side(TIFFTAG_IMAGELENGTH)},
                    .bits = tag(TIFFTAG_BITSPERSAMPLE, std::uint16_t{1}),
                    .samples = tag(TIFFTAG_SAMPLESPERPIXEL, std::uint16_t{1}),
                    .is_float = tag(TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_IEEEFP,
                    .is_signed = tag(TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_INT,
                    .white_is_zero = model == PHOTOMETRIC_MINISWHITE,
                    .lab = model == PHOTOMETRIC_CIELAB || model == PHOTOMETRIC_ICCLAB,
                    .inks = model == PHOTOMETRIC_SEPARATED,
                    .byte_swapped = TIFFIsByteSwapped(file_.get()) != 0};
    std::uint16_t extras = 0, *kinds = nullptr;
    TIFFGetField(file_.get(), TIFFTAG_EXTRASAMPLES, &extras, &kinds);
    // Some programs write alpha and do not say so, which libtiff warns of.
    plane.has_alpha = extras > 0 && (kinds[0] != EXTRASAMPLE_UNSPECIFIED ||
                                     (extras == 1 && warnings_.find("ExtraSamples") != std::string::npos));
    plane.extras = extras;
    plane.orientation = tag(TIFFTAG_ORIENTATION);
    const int unit = tag(TIFFTAG_RESOLUTIONUNIT, std::uint16_t{RESUNIT_INCH});
    const double millimetres = unit == RESUNIT_CENTIMETER ? 10 : 25.4;
    if (const std::array dots{tag<float>(TIFFTAG_XRESOLUTION), tag<float>(TIFFTAG_YRESOLUTION)};
        unit != RESUNIT_NONE && dots[0] > 0 && dots[1] > 0)
      plane.pixels_per_mm = {dots[0] / millimetres, dots[1] / millimetres};
    std::uint32_t length = 0;
    if (std::uint8_t* bytes = nullptr; TIFFGetField(file_.get(), TIFFTAG_ICCPROFILE, &length, &bytes))
      plane.profile.assign(bytes, bytes + length);
    plane.reader = reader_for(plane, model, extras > 0 && kinds[0] == EXTRASAMPLE_ASSOCALPHA);
    return plane;
  }

 private:
  [[nodiscard]] TiffPlane::Reader reader_for(const TiffPlane& plane, int model, bool premultiplied) const {
    using enum TiffPlane::Reader;
    // libtiff passes over a palette that would be too long, and only warns of it.
    if (plane.is_float && (model == PHOTOMETRIC_PALETTE || warnings_.find("ColorMap") != std::string::npos))
      fail_as_unreadable(_("a palette with float samples"));
    if (tag(TIFFTAG_SAMPLEFORMAT) > SAMPLEFORMAT_VOID) fail_as_unreadable(_("complex numbers"));
    if (model == PHOTOMETRIC_MASK || model > PHOTOMETRIC_ICCLAB)
      fail_as_unreadable(format(_("photometric interpretation %d"), model));
    if (!plane.is_float && plane.bits > 32) fail_as_unreadable(format(_("integers of %d bits"), plane.bits));
    const bool odd_bits = plane.bits < 8 ? plane.samples > 1 || !std::has_single_bit(1U * plane.bits)
                                         : !std::has_single_bit(1U * plane.bits);
    const bool tiled = TIFFIsTiled(file_.get()),
               planar = plane.samples > 1 && tag(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE,
               odd_numbers = plane.is_float ? plane.bits != 32 : plane.bits == 24,
               tiled_planes = tiled && planar;
    if (plane.is_float && !std::has_single_bit(1U * plane.bits))
      fail_as_unreadable(format(_("floats of %d bits"), plane.bits));
    if (odd_numbers && !tiled && !planar && !premultiplied && !plane.is_signed &&
        model != PHOTOMETRIC_PALETTE && model != PHOTOMETRIC_YCBCR && (plane.is_float || !plane.lab))
      return libtiff;
    // ImageMagick would cut samples down to 16 bits.
    if (odd_numbers || (plane.bits == 32 && (premultiplied || tiled_planes)) ||
        (model == PHOTOMETRIC_YCBCR && tag(TIFFTAG_COMPRESSION) != COMPRESSION_JPEG)) {
      if (plane.lab || plane.inks || plane.is_signed || plane.bits == 24)
        fail_as_unreadable(
            format(_("such samples of %d bits in tiles or planes, or with premultiplied alpha"), plane.bits));
      return gimp;
    }
    if (!odd_bits && !tiled_planes) return libvips;
    if (has_loader("magickload_buffer")) return magick;
    if (odd_bits) fail_as_unreadable(format(_("integers of %d bits"), plane.bits));
    return gimp;
  }

  std::string errors_, warnings_;
  std::unique_ptr<TIFF, void (*)(TIFF*)> file_{nullptr, TIFFClose};
};

// The number after `key` in a description by ImageJ or OME; 1 if there is none.
std::size_t count_in(const std::string& description, const std::string& key) {
  const std::size_t found = description.find(key);
  return found == std::string::npos
             ? 1
             : std::max<std::size_t>(g_ascii_strtoull(&description[found + key.size()], nullptr, 10), 1);
}

}  // namespace

void fail_as_damaged(const std::string& cause) {
  fail(format(_("The file is damaged or cut short (%s). Copy or download it again."),
              valid_text(cause).c_str()));
}

Layer widened_rows(const std::string& path, const TiffPlane& plane) {
  check_size(plane.size);
  const std::size_t count = Size{plane.size.width, plane.samples}.area(), bytes = plane.bits / 8;
  check_memory(2 * count * plane.size.height * sizeof(float));
  const std::shared_ptr<std::byte> memory = allocate_pages(count * plane.size.height * sizeof(float));
  Tiff tiff(path);
  std::vector<std::byte> row(count * bytes + 1);
  for (int y = 0; y < plane.size.height; ++y) {
    tiff.read_row(plane.directory, y, row);
    for (std::size_t index = 0; index < count; ++index) {
      const auto stored = [&](auto number) {
        return std::memcpy(static_cast<void*>(&number), &row[index * bytes], sizeof number), number;
      };
      const std::uint32_t three_bytes = bytes != 3                                ? 0
                                        : std::endian::native == std::endian::big ? stored(0U) >> 8U
                                                                                  : stored(0U) & 0xffffffU;
      reinterpret_cast<std::uint32_t*>(memory.get())[y * count + index] =
          bytes == 3 ? three_bytes << 8U | three_bytes >> 16U
                     : std::bit_cast<std::uint32_t>(
                           to_sample<float>(bytes == 2 ? static_cast<double>(stored(Half{})) : stored(0.0)));
    }
  }
  return {plane.size, plane.samples, {memory, plane.is_float ? SampleType::f32 : SampleType::u32}, {}, {}};
}

std::vector<TiffPage> tiff_pages_of(const std::string& path, std::size_t file_bytes) {
  Tiff tiff(path);
  const std::string description = tiff.tag<const char*>(TIFFTAG_IMAGEDESCRIPTION, "");
  const bool uncompressed =
      tiff.tag(TIFFTAG_COMPRESSION, std::uint16_t{COMPRESSION_NONE}) == COMPRESSION_NONE;
  const auto is_page = [&] {
    return (tiff.tag<std::uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0;
  };
  std::vector<TiffPlane> planes;
  do {
    if (!is_page()) continue;
    planes.push_back(tiff.plane());
    planes.back().ordinal = static_cast<int>(planes.size()) - 1;
  } while (tiff.next_directory());
  if (planes.empty()) planes = {Tiff(path).plane()};

  // ImageJ may leave out every directory but the first, and then the planes follow each other.
  const bool by_imagej = description.starts_with("ImageJ=");
  if (const std::size_t count = by_imagej ? count_in(description, "\nimages=") : 1;
      planes.size() == 1 && count > 1) {
    TiffPlane plane = planes[0];
    const std::size_t bytes = plane.size.area() * plane.samples * plane.bits / 8;
    if (!uncompressed || plane.reader != TiffPlane::Reader::libvips || plane.bits < 8 || bytes == 0)
      fail_as_unreadable(_("a packed ImageJ stack with one directory"));
    if (plane.offset > file_bytes || (file_bytes - plane.offset) / bytes < count)
      fail_as_damaged(_("slices of the stack are missing"));
    plane.reader = TiffPlane::Reader::raw;
    for (planes.clear(); planes.size() < count; plane.offset += bytes) planes.push_back(plane);
  }

  const bool by_ome = description.find("<OME") != std::string::npos;
  const std::size_t channels = planes[0].samples > 1 || planes.size() == 1 ? 1
                               : by_imagej ? count_in(description, "\nchannels=")
                               : by_ome    ? count_in(description, " SizeC=\"")
                                           : 1;
  const bool channels_adjacent =
      !by_ome || planes.size() == channels || description.find("DimensionOrder=\"XYC") != std::string::npos;
  if (channels > 3 || (channels > 1 && (!channels_adjacent || planes.size() % channels != 0)))
    fail(format(
        _("The file is a hyperstack of %d channels, which cannot be read as the colors of one picture. "
          "Split it into a file for each channel."),
        static_cast<int>(channels)));
  std::vector<TiffPage> pages(planes.size() / channels);
  for (std::size_t index = 0; index < planes.size(); ++index)
    pages[index / channels].push_back(planes[index]);
  return pages;
}

}  // namespace correlate::command
