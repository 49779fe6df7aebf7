#include "command/metadata.h"

#include <exiv2/exiv2.hpp>
#include <mutex>

namespace correlate::command {

struct Metadata {
  Exiv2::ExifData exif;
  Exiv2::IptcData iptc;
  Exiv2::XmpData xmp;
};

namespace {

// Regular expressions for Exiv2's keys. The first directory of a TIFF also says how its pixels are stored, so
// only known tags of it are carried over.
constexpr const char* about_the_pixels =
    R"(^Exif\.(Thumbnail|SubImage|SubThumb|Image\d|MpfInfo)|Preview|Pixel[XY]Dimension|)"
    R"(^Exif\.Image\.(?!Make$|Model$|DateTime|Artist$|Copyright$|ImageDescription$|DocumentName$|Software$|)"
    R"(Rating|XP|CameraSerialNumber$|ExposureTime$|FNumber$|ISOSpeedRatings$|FocalLength$)|)"
    R"(^Xmp\.(tiff\.(Orientation|Image(Width|Length))|xmp\.Thumbnails|xmpNote|GImage|GDepth|GCamera|G?Container|hdrgm))";
// Makers keep serial numbers and names in parts of their notes that nobody else can read.
constexpr const char* personal =
    R"(GPS|Latitude|Longt?itude|Altitude|Location|([.:]|Adr)City|State$|Country|ContactInfo|Serial|Owner|)"
    R"(MakerNote|^Exif\.(?!Image\.|Photo\.|Iop\.))";

// Exiv2's XMP parser is for one thread at a time.
std::unique_lock<std::mutex> exiv2_alone() {
  static std::mutex mutex;
  static std::once_flag started;
  std::unique_lock lock(mutex);
  std::call_once(started, [] {
    Exiv2::LogMsg::setLevel(Exiv2::LogMsg::mute);
    Exiv2::XmpProperties::registerNs("urn:gimp-correlate:output/", "correlate");
#if !EXIV2_TEST_VERSION(0, 28, 0)
    Exiv2::enableBMFF();
#endif
  });
  return lock;
}

auto image_in(std::string_view file) {
  auto image = Exiv2::ImageFactory::open(reinterpret_cast<const Exiv2::byte*>(file.data()), file.size());
  image->readMetadata();
  return image;
}

}  // namespace

std::shared_ptr<const Metadata> metadata_in(std::string_view file, KeptMetadata kept) try {
  if (kept == KeptMetadata::none) return nullptr;
  const auto lock = exiv2_alone();
  const auto image = image_in(file);
  const std::string unwanted =
      about_the_pixels + (kept == KeptMetadata::all ? "" : std::string("|") + personal);
  g_autoptr(GRegex) keys = g_regex_new(unwanted.c_str(), G_REGEX_CASELESS, {}, nullptr);
  const auto copy_wanted = [&](const auto& from, auto& to) {
    for (const auto& datum : from) {
      // Microscopes' programs describe a whole stack there, and would misread one picture by it.
      const bool describes_stack =
          datum.tagName() == "ImageDescription" &&
          g_regex_match_simple(R"(^(ImageJ=|<\?xml|\{"shape"))", datum.toString().c_str(), G_REGEX_RAW, {});
      if (!describes_stack && !g_regex_match(keys, datum.key().c_str(), {}, nullptr)) to.add(datum);
    }
  };
  const auto metadata = std::make_shared<Metadata>();
  copy_wanted(image->exifData(), metadata->exif);
  copy_wanted(image->iptcData(), metadata->iptc);
  copy_wanted(image->xmpData(), metadata->xmp);
  return metadata->exif.empty() && metadata->iptc.empty() && metadata->xmp.empty() ? nullptr : metadata;
} catch (const std::exception&) {
  return nullptr;
}

std::optional<double> exposure_in(std::string_view file) try {
  const auto lock = exiv2_alone();
  const auto image = image_in(file);
  const Exiv2::ExifData& exif = image->exifData();
  const auto number = [&](Exiv2::ExifData::const_iterator found) -> std::optional<double> {
    return found != exif.end() && found->count() > 0 && found->toFloat() > 0 ? std::optional(found->toFloat())
                                                                             : std::nullopt;
  };
  const std::optional<double> seconds = number(Exiv2::exposureTime(exif));
  if (!seconds) return std::nullopt;
  return *seconds * number(Exiv2::isoSpeed(exif)).value_or(100) /
         std::pow(number(Exiv2::fNumber(exif)).value_or(1), 2);
} catch (const std::exception&) {
  return std::nullopt;
}

std::shared_ptr<const Metadata> with_properties(const Metadata* metadata,
                                                const std::map<std::string, std::string>& properties) {
  const auto lock = exiv2_alone();
  const auto result =
      metadata != nullptr ? std::make_shared<Metadata>(*metadata) : std::make_shared<Metadata>();
  for (const auto& [key, text] : properties) result->xmp[key] = text;
  return result;
}

std::string xmp_packet(const Metadata* metadata, const std::string& seal) {
  const auto lock = exiv2_alone();
  Exiv2::XmpData xmp = metadata != nullptr ? metadata->xmp : Exiv2::XmpData();
  if (!seal.empty()) xmp["Xmp.correlate.Seal"] = seal;
  std::string packet;
  if (Exiv2::XmpParser::encode(packet, xmp) != 0) throw std::runtime_error("XMP");
  return packet;
}

Bytes with_metadata(const Bytes& file, const Metadata* metadata, const std::string& xmp) {
  const auto lock = exiv2_alone();
  const std::shared_ptr<Exiv2::Image> image = image_in(file.view());
  if (metadata != nullptr) {
    Exiv2::ExifData& exif = image->exifData();
    for (const Exiv2::Exifdatum& datum : metadata->exif)
      if (const auto old = exif.findKey(Exiv2::ExifKey(datum.key())); old != exif.end()) exif.erase(old);
    for (const Exiv2::Exifdatum& datum : metadata->exif) exif.add(datum);
    image->setIptcData(metadata->iptc);
  }
  image->setXmpPacket(xmp);
  image->writeMetadata();
  return {{image, reinterpret_cast<char*>(image->io().mmap(true))},
          static_cast<std::size_t>(image->io().size())};
}

}  // namespace correlate::command
