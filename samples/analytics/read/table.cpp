#include "read/table.hpp"

#include <fmt/core.h>
#include <unicode/ucnv.h>

#include <algorithm>
#include <array>
#include <boost/interprocess/file_mapping.hpp>
#include <boost/interprocess/mapped_region.hpp>
#include <cerrno>
#include <filesystem>
#include <fstream>

// ICU converts between Unicode's encodings without its 30 MiB of tables. This takes their place.
extern "C" alignas(16) const std::array<char, 64> U_ICUDATA_ENTRY_POINT{};

namespace funnel::analytics {
namespace {

struct Contents {
  std::string_view bytes;
  std::shared_ptr<const void> owner;
};

/// Maps a file, and reads a pipe.
Contents contents_of(const std::string& path) try {
  namespace ipc = boost::interprocess;
  if (std::filesystem::is_regular_file(path) && !std::filesystem::is_empty(path)) {
    const auto region = std::make_shared<ipc::mapped_region>(
        ipc::file_mapping{path.c_str(), ipc::read_only}, ipc::read_private);
    return {{static_cast<const char*>(region->get_address()), region->get_size()}, region};
  }
  std::ifstream file{path, std::ios::binary};
  if (!file) throw std::system_error{errno, std::generic_category()};
  const auto text = std::make_shared<std::string>(std::istreambuf_iterator{file},
                                                  std::istreambuf_iterator<char>{});
  return {*text, text};
} catch (const boost::interprocess::interprocess_exception& error) {
  throw InputError{fmt::format("cannot be read: {}", error.what())};
} catch (const std::system_error& error) {
  throw InputError{fmt::format("cannot be read: {}", error.code().message())};
}

/// The bytes are UTF-8, or in the encoding that their byte order mark names. Any that do not decode
/// become U+FFFD, which is harmless in a label, and is refused in a number.
std::string decoded(std::string_view bytes) {
  // ICU counts in 32 bits, so it gets a large file in pieces. A byte grows to at most three.
  constexpr std::size_t kPiece = 1U << 16U;
  UErrorCode error = U_ZERO_ERROR;
  std::int32_t mark = 0;
  const auto start = static_cast<std::int32_t>(std::min(bytes.size(), kPiece));
  const icu::LocalUConverterPointer from{
      ucnv_open(ucnv_detectUnicodeSignature(bytes.begin(), start, &mark, &error), &error)};
  const icu::LocalUConverterPointer to{ucnv_open("UTF-8", &error)};

  std::string text, piece(4 * kPiece, '\0');
  text.reserve(bytes.size());
  std::array<UChar, 1024> pivot{};
  UChar *pivot_read = pivot.data(), *pivot_written = pivot.data();
  for (const char* read = bytes.begin() + mark; read != bytes.end();) {
    const char* const end = read + std::min<std::ptrdiff_t>(bytes.end() - read, kPiece);
    char* written = piece.data();
    ucnv_convertEx(to.getAlias(), from.getAlias(), &written, written + piece.size(), &read, end,
                   pivot.data(), &pivot_read, &pivot_written, pivot.data() + pivot.size(), 0,
                   end == bytes.end() ? 1 : 0, &error);
    if (error > U_ZERO_ERROR)
      throw InputError{fmt::format("cannot be decoded: {}", u_errorName(error))};
    text.append(piece.data(), written);
  }
  if (const int unit = +ucnv_getMinCharSize(from.getAlias()); std::ssize(bytes) % unit != 0) {
    throw InputError{fmt::format("byte {}: the UTF-{} text is cut off; copy the file again",
                                 bytes.size(), 8 * unit)};
  }
  return text;
}

Table read_share(const std::string& path, const ReadOptions& options, const Ranks& ranks) {
  constexpr std::string_view kNpyMagic = "\x93NUMPY";
  auto [bytes, owner] = contents_of(path);
  if (bytes.empty()) throw InputError{"is empty"};
  if (bytes.starts_with(kNpyMagic) || kNpyMagic.starts_with(bytes)) {
    return read_npy(bytes, std::move(owner), options, ranks);
  }
  if (bytes.starts_with("PK\3\4") || bytes.starts_with("\x1f\x8b")) {
    throw InputError{"is an archive (.npz, .xlsx, .zip or .gz); unpack it, or save it as CSV"};
  }
  const std::string text = decoded(bytes);
  owner.reset();
  if (const std::size_t zero = text.find('\0'); zero != std::string::npos) {
    throw InputError{
        fmt::format("byte {} is zero, so this is neither text nor .npy; save it as CSV in UTF-8, "
                    "or with numpy.save",
                    zero + 1)};
  }
  return read_csv(text, options, ranks);
}

}  // namespace

Table read_table(const std::string& path, const ReadOptions& options, const Ranks& ranks) {
  Table table;
  std::string fault;
  try {
    table = read_share(path, options, ranks);
  } catch (const InputError& error) {
    fault = error.what() + std::string(1, '\0');
  }
  const std::vector<char> faults = ranks.all_gather(fault);
  if (!faults.empty()) throw InputError{faults.data()};

  const std::array shape{table.total_rows, table.names.size(), table.rows.index()};
  const auto shapes = ranks.all_gather(std::span{&shape, 1});
  if (std::ranges::count(shapes, shape) != std::ssize(shapes)) {
    throw InputError{"differs from rank to rank; give every rank the same file"};
  }
  return table;
}

std::vector<bool> wanted_columns(const std::vector<std::string>& names,
                                 const ReadOptions& options) {
  std::vector<bool> wanted(names.size(), true);
  for (const std::string& ignored : options.ignored_columns) {
    const bool is_name = std::ranges::find(names, ignored) != names.end();
    bool is_found = false;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (ignored != (is_name ? names[i] : std::to_string(i + 1))) continue;
      wanted[i] = false;
      is_found = true;
    }
    if (is_found) continue;
    std::string known;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (i == 8 && names.size() > 12) known += ", ...";
      if (i < 8 || i + 4 >= names.size()) known += (i == 0 ? "'" : ", '") + names[i] + "'";
    }
    throw InputError{
        fmt::format("has no column '{}' to ignore; give a number from 1 to {}, or one of {}",
                    ignored, names.size(), known)};
  }
  return wanted;
}

}  // namespace funnel::analytics
