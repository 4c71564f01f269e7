#pragma once

#include <hookline/checkpoint/format.hpp>
#include <hookline/support/detail/json.hpp>
#include <hookline/support/text.hpp>
#include <hookline/state/entry.hpp>
#include <hookline/state/detail/path.hpp>
#include <hookline/state/reader.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hookline::detail {

inline constexpr std::size_t shortest_entry = 50;  ///< In a header, besides its name.

struct byte_range {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

struct file_header {
  text_map metadata;
  std::vector<state_entry> entries;  ///< Without their data.
  std::vector<byte_range> ranges;    ///< Where each entry lies, counted from the start of the data.
  std::vector<saved_entry> index;    ///< The entries by name.
};

template <class... Arguments>
[[noreturn]] void fail_damaged(std::string_view file, fmt::format_string<const Arguments&...> reason, const Arguments&... arguments) {
  fail<damaged_error>("'{}' is damaged, or is not a safetensors file: {}", file, fmt::format(reason, arguments...));
}

/// Reads a header's JSON, and throws at the first thing that has no place in one.
class header_parser {
 public:
  /// How far a field that we do not know, and pass over, may nest.
  static constexpr int max_depth = 8;

  header_parser(std::string_view json, std::string_view file)
      : json_{json}, size_{json.size()}, file_{file} {}

  [[nodiscard]] file_header parse(bool metadata_only) && {
    try {
      constexpr std::size_t most_reserved = 1 << 17;  // A length alone is no proof of entries.
      if (!metadata_only) header_.entries.reserve(std::min(size_ / shortest_entry, most_reserved));
      for (json_.open('{'); json_.has_next('}'); item_ = "the header") {
        if (auto name = json_.key(); name != "__metadata__") {
          read_entry(std::move(name));
        } else if (read_metadata(); metadata_only) {
          return std::move(header_);
        }
      }
      json_.finish();
      return std::move(header_);
    } catch (const json_error& fault) {
      fail_damaged(file_, "{} is malformed: {}", item(), fault.what());
    }
  }

 private:
  [[nodiscard]] std::string item() const {
    return item_ != nullptr ? item_ : fmt::format("entry '{:.200}'", printable(header_.entries.back().name));
  }

  /// The version is looked at here, before a newer file's entries can be taken for damage.
  void read_metadata() {
    item_ = "the metadata";
    if (json_.skip_null()) return;
    for (json_.open('{'); json_.has_next('}');) {
      const auto key = json_.key();
      const auto value = json_.text();
      set_text(header_.metadata, key, value);
      if (key == metadata_key::format && parse_number<std::int64_t>(value) > checkpoint_format) {
        fail("'{}' is from a newer hookline: expected format {} at most, found format {}", file_, checkpoint_format,
             value);
      }
    }
  }

  void read_entry(std::string name) {
    auto& entry = header_.entries.emplace_back();
    entry.name = std::move(name);
    item_ = nullptr;
    std::optional<dtype> type;
    std::optional<extents> shape;
    std::optional<extents> offsets;
    for (json_.open('{'); json_.has_next('}');) {
      const auto key = json_.key();
      if (const std::string_view field = key; field == "dtype") {
        type = dtype_named(json_.text());
      } else if (field == "shape") {
        shape = read_counts();
      } else if (field == "data_offsets") {
        offsets = read_counts();
      } else {
        json_.skip(max_depth);
      }
    }
    if (!type || !shape || !offsets || offsets->size() != 2) json_.refuse("a dtype, a shape and two offsets");
    require_no_overflow(*type, *shape);
    entry.view = {*type, *shape, nullptr};
    const byte_range range{static_cast<std::uint64_t>((*offsets)[0]), static_cast<std::uint64_t>((*offsets)[1])};
    if (range.end < range.begin || range.end - range.begin != entry.view.size_bytes()) {
      fail_damaged(file_, "{} is {}, and is given bytes {} to {}", item(), describe(entry.view), range.begin,
                   range.end);
    }
    header_.ranges.push_back(range);
  }

  [[nodiscard]] extents read_counts() {
    extents counts;
    for (json_.open('['); json_.has_next(']');) {
      if (counts.size() == max_rank) fail("'{}': {} has more than {} dimensions", file_, item(), max_rank);
      counts.push_back(static_cast<std::int64_t>(json_.count()));
    }
    return counts;
  }

  [[nodiscard]] dtype dtype_named(std::string_view name) const {
    for (std::size_t i = dtypes.size(); i-- > 0;) {
      if (dtypes[i].name == name) return static_cast<dtype>(i);
    }
    fail("'{}': {} has the dtype '{:.40}', which hookline does not know", file_, item(), printable(name));
  }

  /// A dimension of 0 does not excuse the others, which still make up the strides.
  void require_no_overflow(dtype type, const extents& shape) const {
    auto bytes = static_cast<std::int64_t>(size_of(type));
    for (const auto size : shape) {
      if (size < 0 || __builtin_mul_overflow(bytes, std::max<std::int64_t>(size, 1), &bytes)) {
        fail_damaged(file_, "the size of {} overflows", item());
      }
    }
  }

  json_reader json_;
  std::size_t size_;
  std::string_view file_;
  file_header header_;
  const char* item_ = "the header";  ///< What is being read, or null for the last entry.
};

}  // namespace hookline::detail
