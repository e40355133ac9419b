// NumPy's .npy format, versions 1 to 3.
#include <fmt/core.h>

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <utility>

#include "read/table.hpp"

namespace funnel::analytics {
namespace {

struct ArrayHeader {
  char kind = 0;
  std::size_t item_bytes = 0;
  bool is_big_endian = false;
  bool is_fortran = false;
  std::size_t rows = 0;
  std::size_t columns = 1;
};

InputError damaged_header(std::string_view key) {
  return InputError{fmt::format("the .npy header has no valid '{}'; save the array again", key)};
}

/// The text of the header's dictionary from the key's value on.
std::string_view value_of(std::string_view dictionary, std::string_view key) {
  const std::size_t colon = dictionary.find(':', dictionary.find(key));
  const std::size_t begin =
      colon == std::string_view::npos ? colon : dictionary.find_first_not_of(' ', colon + 1);
  if (begin == std::string_view::npos) throw damaged_header(key);
  return dictionary.substr(begin);
}

void parse_type(std::string_view value, ArrayHeader& header) {
  if (value.front() == '[') {
    throw InputError{
        "holds records with named fields; save a plain array, as "
        "numpy.lib.recfunctions.structured_to_unstructured makes"};
  }
  std::string_view type = value.substr(1, value.find(value.front(), 1) - 1);
  const std::string_view whole = type;
  header.is_big_endian = type.starts_with('>');
  if (type.find_first_of("<>|=") == 0) type.remove_prefix(1);
  constexpr std::array<std::string_view, 12> kKnown{"f2", "f4", "f8", "i1", "i2", "i4",
                                                    "i8", "u1", "u2", "u4", "u8", "b1"};
  if (std::ranges::find(kKnown, type) == kKnown.end()) {
    throw InputError{
        fmt::format("holds values of type '{}', and only integers and floats of up to 64 bits can "
                    "be read; save array.astype('float64')",
                    whole.substr(0, 20))};
  }
  header.kind = type[0];
  header.item_bytes = static_cast<std::size_t>(type[1] - '0');
}

void parse_shape(std::string_view value, ArrayHeader& header) {
  const std::size_t close = value.find(')');
  if (value.front() != '(' || close == std::string_view::npos) throw damaged_header("shape");
  std::vector<std::size_t> extents;
  for (std::size_t at = 1; (at = value.find_first_not_of(", L", at)) < close;) {
    const auto [end, error] = std::from_chars(&value[at], &value[close], extents.emplace_back());
    if (error != std::errc{}) throw damaged_header("shape");
    at = static_cast<std::size_t>(end - value.data());
  }
  const std::string_view shape = value.substr(0, close + 1);
  if (extents.empty() || extents.size() > 2) {
    throw InputError{fmt::format(
        "has the shape {}; save one row for each item, as array.reshape(len(array), -1) gives",
        shape)};
  }
  header.rows = extents.front();
  header.columns = extents.size() == 2 ? extents.back() : 1;
  if (header.rows == 0 || header.columns == 0) {
    throw InputError{fmt::format("has the shape {}, and so no values", shape)};
  }
}

std::uint64_t unsigned_at(const char* place, std::size_t size, bool is_big_endian) {
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < size; ++i) {
    bits = bits << 8U | static_cast<unsigned char>(place[is_big_endian ? i : size - 1 - i]);
  }
  return bits;
}

/// Takes the header off `bytes`, and checks that the values are what is left.
ArrayHeader take_header(std::string_view& bytes) {
  const auto take = [&](std::size_t size) {
    if (size > bytes.size()) {
      throw InputError{"is truncated inside its .npy header; copy or save it again"};
    }
    return std::exchange(bytes, bytes.substr(size)).substr(0, size);
  };
  const int version = static_cast<unsigned char>(take(8)[6]);
  if (version < 1 || version > 3) {
    throw InputError{
        fmt::format("is in version {} of the .npy format; save it in version 1, 2 or 3", version)};
  }
  const std::string_view length = take(version == 1 ? 2 : 4);
  const std::string_view dictionary = take(unsigned_at(length.data(), length.size(), false));

  ArrayHeader header;
  parse_type(value_of(dictionary, "descr"), header);
  parse_shape(value_of(dictionary, "shape"), header);
  const std::string_view order = value_of(dictionary, "fortran_order");
  header.is_fortran = order.starts_with("True");
  if (!header.is_fortran && !order.starts_with("False")) throw damaged_header("fortran_order");

  const std::size_t values = bytes.size() / header.item_bytes;
  if (values / header.columns < header.rows) {
    throw InputError{fmt::format(
        "is truncated in {} {}: its header promises {} x {} values, and it holds {}; copy or save "
        "it again",
        header.is_fortran ? "column" : "row",
        values / (header.is_fortran ? header.rows : header.columns) + 1, header.rows,
        header.columns, values)};
  }
  if (const std::size_t extra = bytes.size() - header.rows * header.columns * header.item_bytes) {
    throw InputError{fmt::format(
        "has {} more bytes after its {} x {} values; save one array to a file, and only once",
        extra, header.rows, header.columns)};
  }
  return header;
}

double number_at(const char* place, const ArrayHeader& header) {
  const std::uint64_t bits = unsigned_at(place, header.item_bytes, header.is_big_endian);
  if (header.kind == 'i') {
    const std::size_t unused = 64 - 8 * header.item_bytes;
    return static_cast<double>(static_cast<std::int64_t>(bits << unused) >> unused);
  }
  if (header.kind != 'f') return static_cast<double>(bits);
  if (header.item_bytes == 2) {
    return static_cast<float>(
        Eigen::numext::bit_cast<Eigen::half>(static_cast<std::uint16_t>(bits)));
  }
  if (header.item_bytes == 4) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  return std::bit_cast<double>(bits);
}

template <typename T>
void fill(Table& table, const char* values, const ArrayHeader& header,
          const std::vector<std::size_t>& columns, Ranks::Share share) {
  const bool is_plain = header.kind == 'f' && header.item_bytes == sizeof(T) &&
                        !header.is_big_endian && !header.is_fortran &&
                        columns.size() == header.columns &&
                        reinterpret_cast<std::uintptr_t>(values) % alignof(T) == 0;
  if (is_plain) {
    table.rows = Rows{reinterpret_cast<const T*>(values), header.rows, header.columns}.part(
        share.begin, share.size());
    return;
  }
  std::vector<T> copy(share.size() * columns.size());
#pragma omp parallel for
  for (std::size_t row = share.begin; row < share.end; ++row) {
    T* to = &copy[(row - share.begin) * columns.size()];
    for (const std::size_t column : columns) {
      const std::size_t index =
          header.is_fortran ? column * header.rows + row : row * header.columns + column;
      *to++ = static_cast<T>(number_at(values + index * header.item_bytes, header));
    }
  }
  table.own(std::move(copy), share.begin);
}

}  // namespace

Table read_npy(std::string_view bytes, std::shared_ptr<const void> owner,
               const ReadOptions& options, const Ranks& ranks) {
  const ArrayHeader header = take_header(bytes);
  std::vector<std::string> names(header.columns);
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = std::to_string(i + 1);
  const std::vector<bool> wanted = wanted_columns(names, options);

  Table table;
  table.total_rows = header.rows;
  table.storage = std::move(owner);
  std::vector<std::size_t> columns;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!wanted[i]) continue;
    columns.push_back(i);
    table.names.push_back(names[i]);
  }
  if (columns.empty()) throw InputError{"has no column left; ignore fewer of them"};
  const bool is_single = header.kind == 'f' && header.item_bytes <= 4;
  (is_single ? fill<float> : fill<double>)(table, bytes.data(), header, columns,
                                           ranks.share(header.rows));
  return table;
}

}  // namespace funnel::analytics
