#pragma once

#include <hookline/checkpoint/format.hpp>
#include <hookline/support/json.hpp>
#include <hookline/support/text.hpp>
#include <hookline/tensor/entry.hpp>
#include <hookline/tensor/state_path.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hookline::detail {

struct byte_range {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

struct file_header {
  text_map metadata;
  std::vector<state_entry> entries;  ///< Without their data.
  std::vector<byte_range> ranges;    ///< Where each entry lies, counted from the start of the data.
};

[[noreturn, gnu::noinline]] inline void fail_damaged(std::string_view file, std::string_view reason) {
  fail<damaged_error>("'{}' is damaged, or is not a safetensors file: {}", file, reason);
}

/// Builds a file_header from JSON events, and throws at the first that has no place in one.
class header_parser {
 public:
  static constexpr std::size_t max_depth = 8;

  header_parser(std::string_view file, bool metadata_only) : file_{file}, metadata_only_{metadata_only} {}

  [[nodiscard]] file_header result() && { return std::move(header_); }

  void open(char bracket) {
    const bool is_list = field_ == field::shape || field_ == field::offsets;
    const bool fits =
        depth_ < 2 ? bracket == '{' : field_ == field::unknown || (depth_ == 2 && is_list && bracket == '[');
    if (!fits) unexpected();
    if (++depth_ > max_depth) fail_damaged(file_, fmt::format("its header is nested more than {} deep", max_depth));
  }

  [[nodiscard]] bool close() {
    if (--depth_ != 1) return true;
    if (field_ == field::metadata) return finish_metadata();
    finish_entry();
    return true;
  }

  void key(const std::string& name) {
    if (depth_ == 1) return begin_item(name);
    if (depth_ > 2) return;
    if (field_ == field::metadata) {
      metadata_key_ = name;
      return;
    }
    field_ = name == "dtype"          ? field::type
             : name == "shape"        ? field::shape
             : name == "data_offsets" ? field::offsets
                                      : field::unknown;
    if (field_ != field::unknown && std::exchange(seen_[static_cast<std::size_t>(field_)], true)) unexpected();
  }

  void text(const std::string& value) {
    if (depth_ == 2 && field_ == field::metadata) {
      header_.metadata[metadata_key_] = value;
    } else if (depth_ == 2 && field_ == field::type) {
      entry().view.type = dtype_named(value);
    } else {
      other();
    }
  }

  void count(std::uint64_t number) {
    if (depth_ == 3 && field_ == field::shape) {
      if (entry().view.rank() == max_rank) fail("'{}': {} has more than {} dimensions", file_, item(), max_rank);
      entry().view.shape.push_back(static_cast<std::int64_t>(number));
    } else if (depth_ == 3 && field_ == field::offsets && offsets_ < 2) {
      (offsets_++ == 0 ? header_.ranges.back().begin : header_.ranges.back().end) = number;
    } else {
      other();
    }
  }

  void null() {
    if (depth_ != 1 || field_ != field::metadata) other();
  }
  void other() {
    if (depth_ < 2 || field_ != field::unknown) unexpected();
  }
  [[noreturn]] void malformed(std::size_t at) const {
    fail_damaged(file_, fmt::format("its header is not JSON at byte {}", at));
  }

 private:
  enum class field : std::uint8_t { type, shape, offsets, unknown, metadata };

  [[nodiscard]] state_entry& entry() { return header_.entries.back(); }

  [[nodiscard, gnu::noinline]] std::string item() {
    if (field_ == field::metadata) return "the metadata";
    return header_.entries.empty() ? "the header" : fmt::format("entry '{}'", printable(entry().name.substr(0, 200)));
  }

  [[noreturn, gnu::noinline]] void unexpected() { fail_damaged(file_, item() + " is malformed"); }

  [[nodiscard]] dtype dtype_named(std::string_view name) {
    for (std::size_t i = 0; i < dtypes.size(); ++i) {
      if (dtypes[i].name == name) return static_cast<dtype>(i);
    }
    fail("'{}': {} has the dtype '{}', which hookline does not know", file_, item(), printable(name.substr(0, 40)));
  }

  [[gnu::noinline]] void begin_item(const std::string& name) {
    field_ = name == "__metadata__" ? field::metadata : field::unknown;
    if (field_ == field::metadata) return;
    header_.entries.emplace_back().name = name;
    header_.ranges.emplace_back();
    seen_ = {};
    offsets_ = 0;
  }

  /// The version is looked at here, before a newer file's tensors can be taken for damage.
  [[nodiscard, gnu::noinline]] bool finish_metadata() const {
    const auto version = header_.metadata.find(metadata_key::format);
    if (version != header_.metadata.end() && parse_number<std::int64_t>(version->second) > checkpoint_format) {
      fail("'{}' is from a newer hookline: expected format {} at most, found format {}", file_, checkpoint_format,
           version->second);
    }
    return !metadata_only_;
  }

  [[gnu::noinline]] void finish_entry() {
    if (offsets_ != 2 || seen_ != std::array{true, true, true}) unexpected();
    auto& view = entry().view;
    auto bytes = static_cast<std::int64_t>(size_of(view.type));
    for (const auto size : view.shape) {
      if (size < 0 || __builtin_mul_overflow(bytes, std::max<std::int64_t>(size, 1), &bytes)) {
        fail_damaged(file_, fmt::format("the size of {} overflows", item()));
      }
    }
    view.strides = row_major_strides(view.shape);
    if (const auto [begin, end] = header_.ranges.back(); end < begin || end - begin != view.size_bytes()) {
      fail_damaged(file_, fmt::format("{} is {}, and is given bytes {} to {}", item(), describe(view), begin, end));
    }
  }

  std::string_view file_;
  bool metadata_only_;
  file_header header_;
  std::size_t depth_ = 0;
  field field_ = field::unknown;
  std::string metadata_key_;
  std::array<bool, 3> seen_{};
  std::size_t offsets_ = 0;
};

}  // namespace hookline::detail
