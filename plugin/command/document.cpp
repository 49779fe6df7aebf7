#include "command/document.h"

#include "command/file_names.h"
#include "command/headless_gimp.h"
#include "command/seal.h"
#include "jobs/limits.h"

namespace correlate::command {
namespace {

// Empty if GIMP is to read the file. libvips has more loaders, but not all are fit for strangers' files.
std::string loader_for(const Bytes& bytes, const std::string& path) {
  // Most cameras' raw files start as TIFFs do.
  if (has_extension(path, "3fr|arw|cr2|cr3|dcr|dng|erf|iiq|kdc|mef|mos|nef|nrw|pef|sr2|srf|srw")) return "";
  const std::string start(bytes.view().substr(0, 4));
  if (g_regex_match_simple(R"(^(BM|P[1-6]\s))", start.c_str(), G_REGEX_RAW, {}))
    return has_loader("magickload_buffer") ? "magickload_buffer" : "";
  if (start.starts_with("II*") || start.starts_with("II+") || start.starts_with(std::string("MM\0", 3)))
    return "tiffload_buffer";
  const char* type = vips_foreign_find_load_buffer(bytes.data.get(), bytes.size);
  vips_error_clear();
  std::string name = type != nullptr ? vips_nickname_find(g_type_from_name(type)) : "";
  if (g_regex_match_simple("^(jpeg|png|webp|gif|heif|jxl|jp2k|pdf|rad)load", name.c_str(), {}, {}))
    return name;
  // GIMP would make one picture of the pages.
  for (const char* kind : {"gif", "pdf", "webp"})
    if (has_extension(path, kind) && !has_loader(format("%sload_buffer", kind)))
      fail(format(_("This build of the command cannot read .%s files. Export the pages as PNG or TIFF."),
                  kind));
  if (bytes.size == 0 || has_extension(path, "bmp|gif|jpe?g|pdf|png|tiff?|webp"))
    fail(
        _("The command cannot open the file, since it does not start as a picture does. Copy or download it "
          "again."));
  return "";
}

// ImageMagick refuses a BMP that misstates its length, as many do, and GIMP takes one that lacks rows.
void settle_bmp_length(const Bytes& file) {
  constexpr std::size_t header_bytes = 34, pixels_at = 10, version_at = 14, width_at = 18, height_at = 22,
                        bits_at = 28, compression_at = 30;
  if (file.size < header_bytes) return;
  const auto number = [&](std::size_t at) {
    std::int32_t word = 0;
    std::memcpy(&word, file.data.get() + at, sizeof word);
    return std::int64_t{GINT32_FROM_LE(word)};
  };
  const double row_bytes =
      4 * std::ceil(static_cast<double>(number(width_at) * (number(bits_at) & 0xffff)) / 32);
  const bool plain_rows =
      number(version_at) >= 40 && (number(compression_at) == 0 || number(compression_at) == 3);
  // The last row need not be padded.
  if (plain_rows && row_bytes * static_cast<double>(std::abs(number(height_at))) >
                        static_cast<double>(std::ssize(file.view()) - number(pixels_at) + 3))
    fail_as_damaged("BMP");
  const std::uint32_t length = GUINT32_TO_LE(file.size);
  std::memcpy(file.data.get() + 2, &length, sizeof length);
}

bool has_pages(const std::string& loader) {
  return loader.starts_with("gif") || loader.starts_with("pdf") || loader.starts_with("webp");
}

VImage loaded(const std::string& loader, const Bytes& bytes, int page = 0) {
  VImage image;
  const std::unique_ptr<VipsArea, void (*)(VipsArea*)> blob(
      VIPS_AREA(vips_blob_new(nullptr, bytes.data.get(), bytes.size)), vips_area_unref);
  vips::VOption* options = VImage::option()
                               ->set("buffer", reinterpret_cast<VipsBlob*>(blob.get()))
                               ->set("out", &image)
                               ->set("access", VIPS_ACCESS_SEQUENTIAL)
                               ->set("fail_on", VIPS_FAIL_ON_TRUNCATED);
  if (page > 0) options->set("page", page);
  if (loader.starts_with("pdf")) options->set("dpi", 300.0);
  VImage::call(loader.c_str(), options);
  check_size({image.width(), image.height()});
  return image;
}

std::vector<std::uint8_t> profile_in(const VImage& image) {
  std::size_t length = 0;
  const auto* bytes = static_cast<const std::uint8_t*>(
      image.get_typeof(VIPS_META_ICC_NAME) != 0 ? image.get_blob(VIPS_META_ICC_NAME, &length) : nullptr);
  return {bytes, bytes + length};
}

// Of inks or Lab. `colours` counts the bands before alpha, and `type` is that of the result.
VImage in_srgb(const VImage& image, int colours, SampleType type, const std::vector<std::uint8_t>& profile) {
  VImage shares = image.linear(1 / full_scale(sample_type_of(image)), 0);
  // Little CMS takes inks in percent.
  const VImage floats =
      (colours == 4 ? shares.extract_band(0, VImage::option()->set("n", 4)) * 100
                    : image.extract_band(0, VImage::option()->set("n", 3)).cast(VIPS_FORMAT_FLOAT))
          .copy_memory();
  auto* pixels = static_cast<float*>(const_cast<void*>(floats.data()));
  const Size size{image.width(), image.height()};
  VImage rgb = floats.extract_band(0, VImage::option()->set("n", 3));
  if (colours == 3) {
    lab_to_srgb(pixels, size, 3);
  } else if (!inks_to_srgb(pixels, size, 4, profile)) {
    rgb = (1 - rgb / 100) * (1 - floats[3] / 100);
  }
  return scaled_to(image.bands() > colours ? rgb.bandjoin(shares[colours]) : rgb, type);
}

SampleType sample_type_for(const TiffPlane& plane) {
  return plane.is_float ? SampleType::f32 : plane.bits > 8 ? SampleType::u16 : SampleType::u8;
}

// As floats: lightness up to 100, a and b about 0, and alpha up to 1.
VImage lab_floats(const VImage& image) {
  if (image.coding() == VIPS_CODING_LABQ) return image.LabQ2Lab();
  if (image.format() == VIPS_FORMAT_FLOAT) return image;
  const bool is_signed = image.format() == VIPS_FORMAT_SHORT;
  const double full = is_signed ? 32767 : full_scale(sample_type_of(image)),
               steps = is_signed || image.format() == VIPS_FORMAT_USHORT ? 256 : 1,
               middle = is_signed ? 0 : 128;
  std::vector<double> factors{100 / full, 1 / steps, 1 / steps, 1 / full}, offsets{0, -middle, -middle, 0};
  factors.resize(image.bands());
  offsets.resize(image.bands());
  return image.linear(factors, offsets);
}

// Unsigned or float samples in which 0 is black, with nothing after alpha.
VImage plain_samples(VImage image, const TiffPlane& plane, std::string& change) {
  const auto note = [&](const std::string& text) { change = change.empty() ? text : change; };
  if (plane.is_signed && !plane.lab && plane.reader != TiffPlane::Reader::magick) {
    const double half = std::ldexp(1.0, plane.bits - 1);
    image = (image.cast(VIPS_FORMAT_DOUBLE) + half)
                .cast(plane.bits == 8    ? VIPS_FORMAT_UCHAR
                      : plane.bits == 16 ? VIPS_FORMAT_USHORT
                                         : VIPS_FORMAT_UINT);
    note(format(_("its signed samples are raised by %.0f"), half));
  }
  const int colours = plane.inks ? 4 : image.bands() - plane.extras > 1 ? 3 : 1;
  if (const int bands = colours + (plane.has_alpha ? 1 : 0);
      image.bands() > bands && image.coding() == VIPS_CODING_NONE) {
    image = image.extract_band(0, VImage::option()->set("n", bands));
    if (plane.extras > (plane.has_alpha ? 1 : 0)) note(_("its extra channels are left out"));
  }
  // The loaders see to the integers.
  if (plane.white_is_zero && plane.reader != TiffPlane::Reader::gimp &&
      (plane.is_float || plane.reader == TiffPlane::Reader::raw ||
       plane.reader == TiffPlane::Reader::libtiff)) {
    const VImage grey = plane.is_float ? 1 - image[0] : image[0].invert();
    image = plane.has_alpha ? grey.bandjoin(image[1]) : grey;
  }
  if (plane.bits > 8 && plane.bits < 16)
    note(format(_("its samples of %d bits are scaled to 16"), plane.bits));
  return image;
}

VImage upright(const VImage& stored, int orientation) {
  // Turning needs the rows in another order than the decoder's.
  VImage image = stored.copy_memory().copy();
  image.set(VIPS_META_ORIENTATION, orientation);
  return image.autorot();
}

}  // namespace

Document::Document(std::string path, HeadlessGimp& gimp, KeptMetadata kept) try
    : path_(std::move(path)), gimp_(gimp), kept_(kept) {
  if (g_file_test(path_.c_str(), G_FILE_TEST_IS_DIR))
    fail(_("The folder has no pictures. Give the files themselves, or the folder that they are in."));
  if (!g_file_test(path_.c_str(), G_FILE_TEST_EXISTS)) fail(_("There is no such file."));
  bytes_ = bytes_of_file(path_);
  hash_ = Lazy<std::uint64_t>([bytes = bytes_] { return hash_of(bytes.view()); });
  loader_ = loader_for(bytes_, path_);
  if (bytes_.view().starts_with("BM")) settle_bmp_length(bytes_);
  if (loader_.starts_with("tiff")) {
    tiff_ = tiff_pages_of(path_, bytes_.size);
    pages_ = static_cast<int>(tiff_.size());
  } else if (has_pages(loader_)) {
    pages_ = vips_image_get_n_pages(loaded(loader_, bytes_).get_image());
  }
} catch (const vips::VError&) {
  fail_as_damaged(libvips_trouble());
}

std::uint64_t Document::identity(int page) const {
  return hash_of(resolved(path_).string() + '\0' + std::to_string(*hash_) + ' ' + std::to_string(page));
}

Document::Coded Document::load(int page) const {
  return loader_.empty() ? load_by_gimp(-1) : Coded{loaded(loader_, bytes_, page), {bytes_}};
}

Document::Coded Document::load_by_gimp(int layer) const {
  const Bytes exported = gimp_.as_tiff(path_, layer);
  return {loaded("tiffload_buffer", exported), {exported}};
}

Document::Coded Document::load(const TiffPlane& plane) const {
  using enum TiffPlane::Reader;
  if (plane.reader == gimp) return load_by_gimp(plane.ordinal);
  if (plane.reader == libtiff) {
    const Layer rows = widened_rows(path_, plane);
    return {view_of(rows), {{{rows.pixels.data, const_cast<char*>(rows.pixels.as<char>())}}}};
  }
  const VImage image =
      loaded(plane.reader == magick ? "magickload_buffer" : "tiffload_buffer", bytes_, plane.directory);
  if (plane.reader != raw) return {image, {bytes_}};
  const VImage samples = VImage::new_from_memory(bytes_.data.get() + plane.offset, bytes_.size - plane.offset,
                                                 image.width(), image.height(), plane.samples,
                                                 plane.bits == 8 ? VIPS_FORMAT_UCHAR : image.format());
  return {plane.byte_swapped ? samples.byteswap() : samples, {bytes_}};
}

Picture Document::read(int page, Allocator allocator) const try {
  Picture picture;
  const TiffPlane* plane = tiff_.empty() ? nullptr : tiff_[page].data();
  Coded coded = plane != nullptr ? load(*plane) : load(page);
  VImage image = coded.image;
  picture.pixels_per_mm = plane != nullptr ? plane->pixels_per_mm : std::array{image.xres(), image.yres()};
  picture.space.profile = plane != nullptr ? plane->profile : profile_in(image);
  if (image.coding() == VIPS_CODING_RAD) image = image.rad2float();
  if (plane != nullptr) image = plain_samples(image, *plane, picture.change);
  if (plane != nullptr && tiff_[page].size() > 1) {
    std::vector channels{image[0], image[0], image[0].new_from_image(0)};
    for (std::size_t index = 1; index < tiff_[page].size(); ++index) {
      const Coded channel = load(tiff_[page][index]);
      channels[index] = plain_samples(channel.image, tiff_[page][index], picture.change)[0];
      coded.sources.push_back(channel.sources[0]);
    }
    image = VImage::bandjoin(channels);
    picture.change = _("its channels become red, green and blue");
  }

  const bool lab = plane != nullptr && plane->lab,
             inks = plane != nullptr ? plane->inks : image.interpretation() == VIPS_INTERPRETATION_CMYK;
  if (lab || inks) {
    const SampleType type = lab ? sample_type_for(*plane) : sample_type_of(image);
    if (image.bands() > 3) image = image.copy_memory();
    image = in_srgb(lab ? lab_floats(image) : image, lab ? 3 : 4, type, picture.space.profile);
    picture.space.profile.clear();
    picture.change = _("its colors are converted to sRGB");
  } else {
    // Floats are light, unless a profile says otherwise. GIMP leaves the profile out only for sRGB.
    picture.space.linear = !loader_.empty() && sample_type_of(image) == SampleType::f32;
  }
  if (image.bands() > 4) fail(format(_("The file has %d channels. Save it as gray or RGB."), image.bands()));
  // GIMP has turned what it has read.
  const bool by_gimp = loader_.empty() || (plane != nullptr && plane->reader == TiffPlane::Reader::gimp);
  const int orientation =
      plane != nullptr ? plane->orientation : vips_image_get_orientation(coded.image.get_image());
  if (orientation > 1 && !by_gimp) {
    image = upright(image, orientation);
    if (orientation > 4) std::swap(picture.pixels_per_mm[0], picture.pixels_per_mm[1]);
  }
  picture.layer = layer_of(image, allocator);
  if (pages_ == 1)
    picture.metadata = metadata_in((loader_.empty() ? coded.sources[0] : bytes_).view(), kept_);
  return picture;
} catch (const vips::VError&) {
  fail_as_damaged(libvips_trouble());
}

}  // namespace correlate::command
