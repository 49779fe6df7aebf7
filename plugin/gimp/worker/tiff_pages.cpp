#include "worker/tiff_pages.h"

#include <lcms2.h>
#include <tiffio.h>

#include <bit>
#include <cstring>
#include <filesystem>

#include "filters/inputs.h"
#include "procedures/text.h"
#include "worker/file_kind.h"

namespace correlate::gimp {
namespace {

// An open file, at one of its directories.
class Tiff {
 public:
  explicit Tiff(const std::string& path) {
    TIFFSetErrorHandler([](const char*, const char* pattern, va_list arguments) {
      trouble = valid_text(taken(g_strdup_vprintf(pattern, arguments)));
    });
    TIFFSetWarningHandler([](const char*, const char* pattern, va_list) {
      undeclared_samples |= std::string_view(pattern).find("ExtraSamples") != std::string_view::npos;
    });
    trouble.clear();
    undeclared_samples = false;
    file_.reset(TIFFOpen(path.c_str(), "rm"));
    require(file_ != nullptr);
  }

  [[nodiscard]] TIFF* get() const { return file_.get(); }
  template <typename Number = std::uint16_t>
  [[nodiscard]] Number tag(ttag_t name, Number otherwise = 0) const {
    TIFFGetField(get(), name, &otherwise);
    return otherwise;
  }
  static void require(bool succeeded) {
    if (!succeeded)
      fail(format(_("The TIFF file is damaged, cut short or of an unknown kind (%s). Copy it again, or save "
                    "it as a plain TIFF."),
                  trouble.c_str()));
  }

  static inline std::string trouble;
  static inline bool undeclared_samples = false;

 private:
  std::unique_ptr<TIFF, void (*)(TIFF*)> file_{nullptr, TIFFClose};
};

// How the pixels of a directory are stored.
struct Storage {
  explicit Storage(const Tiff& tiff)
      : size{static_cast<int>(std::min(tiff.tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH), 1U << 30U)),
             static_cast<int>(std::min(tiff.tag<std::uint32_t>(TIFFTAG_IMAGELENGTH), 1U << 30U))},
        bits(tiff.tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE, 1)),
        samples(tiff.tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1)),
        number(tiff.tag<std::uint16_t>(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT)),
        model(tiff.tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC,
                                      samples >= 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK)),
        planar(tiff.tag(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE) {
    if (model == PHOTOMETRIC_YCBCR && tiff.tag(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG && !planar) {
      TIFFSetField(tiff.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
      model = PHOTOMETRIC_RGB;
    }
    channels = model == PHOTOMETRIC_SEPARATED                              ? 4
               : model == PHOTOMETRIC_RGB || model > PHOTOMETRIC_SEPARATED ? 3
                                                                           : 1;
    std::uint16_t count = 0, *kinds = nullptr;
    if (samples > channels && TIFFGetField(tiff.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds) && count > 0)
      alpha = kinds[0];
    // Some programs write alpha and do not say so. A scanner's infrared channel is declared as something
    // else.
    if (samples == channels + 1 && Tiff::undeclared_samples) alpha = EXTRASAMPLE_UNASSALPHA;
  }

  [[nodiscard]] bool is_float() const { return number == SAMPLEFORMAT_IEEEFP; }
  [[nodiscard]] bool can_be_unpacked() const {
    const bool known = model <= PHOTOMETRIC_PALETTE || model == PHOTOMETRIC_SEPARATED ||
                       model == PHOTOMETRIC_CIELAB || model == PHOTOMETRIC_ICCLAB;
    return known && samples >= channels && number <= SAMPLEFORMAT_VOID &&
           (is_float() ? bits == 16 || bits == 32 || bits == 64
                       : bits > 0 && (bits <= 16 || bits == 24 || bits == 32));
  }
  [[nodiscard]] int alphas() const { return alpha != EXTRASAMPLE_UNSPECIFIED ? 1 : 0; }
  [[nodiscard]] int colours() const { return model <= PHOTOMETRIC_MINISBLACK ? 1 : 3; }
  [[nodiscard]] SampleType type() const {
    return is_float()  ? SampleType::f32
           : bits > 16 ? SampleType::u32
           : bits > 8  ? SampleType::u16
                       : SampleType::u8;
  }

  // From 0 to 1, unless it is a float. A signed number keeps its order.
  [[nodiscard]] double sample(const std::byte* row, std::size_t index, bool is_signed) const {
    const auto whole = [&]<typename Number>(Number value) {
      std::memcpy(&value, row + index * sizeof value, sizeof value);
      return value;
    };
    if (is_float())
      return bits == 16 ? static_cast<double>(whole(Half{})) : bits == 32 ? whole(0.0F) : whole(0.0);
    std::uint32_t stored = 0;
    // libtiff gives whole bytes in the processor's order.
    if (bits % 8 == 0)
      std::memcpy(reinterpret_cast<std::byte*>(&stored) +
                      (std::endian::native == std::endian::big ? 4 - bits / 8 : 0),
                  row + index * (bits / 8), bits / 8);
    for (std::size_t bit = index * bits; bits % 8 != 0 && bit < (index + 1) * bits; ++bit)
      stored = stored << 1U | std::to_integer<unsigned>(row[bit / 8] >> (7 - bit % 8) & std::byte{1});
    return (is_signed ? stored ^ 1U << (bits - 1U) : stored) /
           static_cast<double>((std::uint64_t{1} << bits) - 1);
  }

  Size size;
  int bits, samples, number, model;
  bool planar;
  int channels = 1, alpha = EXTRASAMPLE_UNSPECIFIED;
};

// Turns a row of a file's channels, four to a pixel, into grey or RGB.
class Colours {
 public:
  Colours(const Tiff& tiff, const Storage& storage, const std::vector<std::uint8_t>& profile)
      : storage_(storage) {
    if (storage.model == PHOTOMETRIC_PALETTE)
      Tiff::require(TIFFGetField(tiff.get(), TIFFTAG_COLORMAP, palette_.data(), &palette_[1], &palette_[2]) !=
                    0);
    if (storage.model < PHOTOMETRIC_SEPARATED) return;
    const bool inks = storage.model == PHOTOMETRIC_SEPARATED;
    using Profile = std::unique_ptr<void, cmsBool (*)(cmsHPROFILE)>;
    const Profile own(
        inks ? cmsOpenProfileFromMem(profile.data(), profile.size()) : cmsCreateLab4Profile(nullptr),
        cmsCloseProfile),
        srgb(cmsCreate_sRGBProfile(), cmsCloseProfile);
    if (own)
      transform_.reset(cmsCreateTransform(own.get(), inks ? TYPE_CMYK_DBL : TYPE_Lab_DBL | EXTRA_SH(1U),
                                          srgb.get(), TYPE_RGB_DBL | EXTRA_SH(1U),
                                          INTENT_RELATIVE_COLORIMETRIC, cmsFLAGS_BLACKPOINTCOMPENSATION));
  }

  void convert(std::span<std::array<double, 4>> pixels) const {
    for (std::array<double, 4>& pixel : pixels) {
      const auto [first, second, third, fourth] = pixel;
      if (storage_.model == PHOTOMETRIC_MINISWHITE) pixel[0] = 1 - first;
      for (int c = 0; storage_.model == PHOTOMETRIC_PALETTE && c < 3; ++c)
        pixel[c] = palette_[c][std::lround(first * ((1U << storage_.bits) - 1))] / 65535.0;
      if (storage_.model > PHOTOMETRIC_SEPARATED)
        pixel = {100 * first, 255 * second - 128, 255 * third - 128};
      for (int c = 0; storage_.model == PHOTOMETRIC_SEPARATED && c < 4; ++c)
        pixel[c] = transform_ ? 100 * pixel[c] : (1 - pixel[c]) * (1 - fourth);
    }
    if (transform_) cmsDoTransform(transform_.get(), pixels.data(), pixels.data(), pixels.size());
  }

 private:
  const Storage& storage_;
  std::array<std::uint16_t*, 3> palette_{};
  std::unique_ptr<void, void (*)(cmsHTRANSFORM)> transform_{nullptr, cmsDeleteTransform};
};

template <typename Sample>
void unpack_row(const Storage& storage, const Colours& colours, const std::byte* row, tmsize_t plane_bytes,
                int count, Sample* to) {
  const auto read = [&](std::size_t x, int c) {
    const bool is_signed =
        storage.number == SAMPLEFORMAT_INT || (storage.model == PHOTOMETRIC_CIELAB && (c == 1 || c == 2));
    return storage.planar ? storage.sample(row + c * plane_bytes, x, is_signed)
                          : storage.sample(row, x * storage.samples + c, is_signed);
  };
  const bool premultiplied = storage.alpha == EXTRASAMPLE_ASSOCALPHA && storage.model != PHOTOMETRIC_PALETTE;
  std::vector<std::array<double, 4>> pixels(count);
  for (int x = 0; x < count; ++x) {
    const double share = premultiplied ? read(x, storage.channels) : 1;
    for (int c = 0; c < storage.channels; ++c) pixels[x][c] = read(x, c) / (share > 0 ? share : 1);
  }
  colours.convert(pixels);
  for (int x = 0; x < count; ++x) {
    for (int c = 0; c < storage.colours(); ++c) *to++ = to_sample<Sample>(pixels[x][c]);
    if (storage.alphas() > 0) *to++ = to_sample<Sample>(read(x, storage.channels));
  }
}

// One strip or tile after another, each with all of its planes.
template <typename Sample>
void unpack(const Tiff& tiff, const Storage& storage, const Colours& colours, int components, Sample* to) {
  const bool tiled = TIFFIsTiled(tiff.get()) != 0;
  const auto at_most = [&](ttag_t name, int whole) {
    return static_cast<int>(std::clamp<std::uint32_t>(tiff.tag<std::uint32_t>(name, whole), 1, whole));
  };
  const Rect all{0, 0, storage.size.width, storage.size.height};
  const Size step{tiled ? at_most(TIFFTAG_TILEWIDTH, all.width) : all.width,
                  at_most(tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, all.height)};
  const tmsize_t bytes = tiled ? TIFFTileSize(tiff.get()) : TIFFStripSize(tiff.get()),
                 pitch = tiled ? TIFFTileRowSize(tiff.get()) : TIFFScanlineSize(tiff.get());
  const int used = storage.channels + storage.alphas(), planes = storage.planar ? used : 1;
  Tiff::require(bytes > 0 && bytes >= pitch * step.height);
  check_memory(bytes * planes);
  std::vector<std::byte> stored(bytes * planes);
  for (const Rect& part : cut(all, step)) {
    for (int plane = 0; plane < planes; ++plane)
      Tiff::require((tiled ? TIFFReadTile(tiff.get(), &stored[plane * bytes], part.x, part.y, 0, plane)
                           : TIFFReadEncodedStrip(tiff.get(), TIFFComputeStrip(tiff.get(), part.y, plane),
                                                  &stored[plane * bytes], bytes)) >= pitch * part.height);
    for (int y = 0; y < part.height; ++y)
      unpack_row(storage, colours, &stored[y * pitch], bytes, part.width,
                 to + all.index_of(part.x, part.y + y) * components);
  }
}

std::string change_in(const Storage& storage) {
  if (storage.number == SAMPLEFORMAT_INT)
    return format(_("its signed samples are raised by %.0f"), std::ldexp(1.0, storage.bits - 1));
  if (storage.model == PHOTOMETRIC_SEPARATED || storage.model > PHOTOMETRIC_YCBCR)
    return _("its colors are converted to sRGB");
  if (storage.samples > storage.channels + storage.alphas()) return _("its extra channels are left out");
  if (storage.bits > 8 && storage.bits < 16)
    return format(_("its samples of %d bits are scaled to 16"), storage.bits);
  return "";
}

}  // namespace

TiffContents survey_tiff(const std::string& path) {
  const Tiff tiff(path);
  const Storage first(tiff);
  const std::uint64_t start = TIFFCurrentDirOffset(tiff.get()), length = std::filesystem::file_size(path);
  TiffContents contents;
  contents.plain = TIFFLastDirectory(tiff.get()) != 0 &&
                   tiff.tag(TIFFTAG_ORIENTATION) <= ORIENTATION_TOPLEFT && !first.planar && first.bits >= 8 &&
                   std::has_single_bit(static_cast<unsigned>(first.bits)) && first.can_be_unpacked() &&
                   first.number != SAMPLEFORMAT_INT && change_in(first).empty() &&
                   (first.model == PHOTOMETRIC_MINISBLACK || first.model == PHOTOMETRIC_RGB);
  for (;; Tiff::require(TIFFReadDirectory(tiff.get()) != 0)) {
    if ((tiff.tag<std::uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0)
      contents.pages.push_back(TIFFCurrentDirOffset(tiff.get()));
    const std::uint32_t parts =
        TIFFIsTiled(tiff.get()) ? TIFFNumberOfTiles(tiff.get()) : TIFFNumberOfStrips(tiff.get());
    for (std::uint32_t part = 0; part < parts; ++part)
      if (TIFFGetStrileOffset(tiff.get(), part) + TIFFGetStrileByteCount(tiff.get(), part) > length)
        fail(cut_short_message());
    if (TIFFLastDirectory(tiff.get())) break;
  }
  if (contents.pages.empty()) contents.pages = {start};
  return contents;
}

TiffPage read_tiff_page(const std::string& path, std::uint64_t directory) {
  const Tiff tiff(path);
  Tiff::require(TIFFSetSubDirectory(tiff.get(), directory) != 0);
  const Storage storage(tiff);
  const bool unpacked = storage.can_be_unpacked();
  TiffPage page{{storage.size,
                 unpacked ? storage.colours() + storage.alphas() : 4,
                 {nullptr, unpacked ? storage.type() : SampleType::u8},
                 {},
                 {}},
                tiff.tag<std::uint16_t>(TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT)};
  page.change = change_in(storage);
  std::uint32_t length = 0;
  if (std::uint8_t* bytes = nullptr; TIFFGetField(tiff.get(), TIFFTAG_ICCPROFILE, &length, &bytes))
    page.profile.assign(bytes, bytes + length);
  const int unit = tiff.tag<std::uint16_t>(TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
  const double per_inch = unit == RESUNIT_INCH ? 1 : unit == RESUNIT_CENTIMETER ? 2.54 : 0;
  page.across = per_inch * tiff.tag<float>(TIFFTAG_XRESOLUTION);
  page.down = per_inch * tiff.tag<float>(TIFFTAG_YRESOLUTION);

  Layer& layer = page.pixels;
  check_size(layer.size);
  const std::size_t bytes = layer.size.area() * layer.components * sample_size(layer.pixels.type);
  check_memory(2 * bytes);
  const std::shared_ptr<std::byte> memory = allocate_pages(bytes);
  layer.pixels.data = memory;
  if (!unpacked) {
    // Asked for the orientation that the file has, it leaves the rows as they are.
    auto* words = reinterpret_cast<std::uint32_t*>(memory.get());
    Tiff::require(TIFFReadRGBAImageOriented(tiff.get(), layer.size.width, layer.size.height, words,
                                            page.orientation, 1) != 0);
    for (std::uint32_t& word : std::span(words, layer.size.area())) word = GUINT32_TO_LE(word);
    return page;
  }
  const Colours colours(tiff, storage, page.profile);
  if (storage.model >= PHOTOMETRIC_SEPARATED) page.profile.clear();
  with_sample_type(layer.pixels.type, [&]<typename Sample>(Sample) {
    unpack(tiff, storage, colours, layer.components, reinterpret_cast<Sample*>(memory.get()));
  });
  return page;
}

}  // namespace correlate::gimp
