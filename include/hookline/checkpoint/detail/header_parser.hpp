#pragma once

#include <hookline/checkpoint/detail/header.hpp>
#include <hookline/checkpoint/detail/metadata_keys.hpp>
#include <hookline/support/detail/json_parser.hpp>
#include <hookline/support/detail/parse_number.hpp>
#include <hookline/support/text.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace hookline::detail {

/// Reads a header's JSON a token at a time, and throws at the first thing that has no place in one.
class header_parser {
 public:
  /// How far a field that we do not know, and pass over, may nest.
  static constexpr int max_depth = 8;

  /// `file` is named in errors. With `metadata_only`, nothing after the metadata is read.
  header_parser(std::string_view file, bool metadata_only) : file_{file}, metadata_only_{metadata_only} {}

  [[nodiscard]] file_header parse(std::string_view json) && {
    constexpr std::size_t most_reserved = 1 << 17;  // A length alone is no proof of entries.
    if (!metadata_only_) header_.entries.reserve(std::min(json.size() / shortest_entry, most_reserved));
    parse_json(json, [this](const json_token& token) {
      if (token.is == kind::malformed && !token.text.empty() && next_ != expecting::end) refuse(token.text, token);
      next_ = take(token);
      return next_ != expecting::nothing;
    });
    return std::move(header_);
  }

 private:
  using kind = json_token::kind;

  /// What the next token is a part of. Where that is a key or a count, the closing bracket may come instead.
  enum class expecting : std::uint8_t {
    header,
    name,
    end,
    metadata,
    metadata_key,
    metadata_value,
    entry,
    field_name,
    dtype_name,
    counts,
    count,
    unknown_field,
    nothing,
  };

  [[nodiscard]] expecting take(const json_token& token) {
    switch (next_) {
      case expecting::header: require(token, kind::open_object, "an object"); return expecting::name;
      case expecting::name: return token.is == kind::close_object ? expecting::end : begin_item(key_in(token));
      case expecting::metadata:
        if (token.is == kind::null) return after_metadata();
        require(token, kind::open_object, "an object");
        return expecting::metadata_key;
      case expecting::metadata_key:
        if (token.is == kind::close_object) return after_metadata();
        key_ = key_in(token);
        return expecting::metadata_value;
      case expecting::metadata_value: add_metadata(string_in(token)); return expecting::metadata_key;
      case expecting::entry: require(token, kind::open_object, "an object"); return expecting::field_name;
      case expecting::field_name: return token.is == kind::close_object ? end_entry(token) : begin_field(key_in(token));
      case expecting::dtype_name: type_ = dtype_named(string_in(token)); return expecting::field_name;
      case expecting::counts: require(token, kind::open_list, "a list"); return expecting::count;
      case expecting::count: return token.is == kind::close_list ? expecting::field_name : add_count(token);
      case expecting::unknown_field: return pass_over(token);
      default: refuse("the end", token);
    }
  }

  [[nodiscard]] expecting begin_item(std::string_view name) {
    if (name == "__metadata__") return expecting::metadata;
    header_.entries.emplace_back().name = name;
    type_.reset();
    shape_.reset();
    offsets_.reset();
    return expecting::entry;
  }

  /// The version is looked at here, before a newer file's entries can be taken for damage.
  void add_metadata(std::string_view value) {
    header_.metadata[key_] = value;
    if (key_ == metadata_key::format && parse_number<std::int64_t>(value) > checkpoint_format) {
      fail("'{}' is from a newer hookline: expected format {} at most, found format {}", file_, checkpoint_format,
           value);
    }
    if (key_ == metadata_key::features && value != metadata_key::frozen_feature) {
      fail("'{}' is from a newer hookline: it needs '{:.100}'", file_, printable(value));
    }
  }

  [[nodiscard]] expecting after_metadata() const { return metadata_only_ ? expecting::nothing : expecting::name; }

  [[nodiscard]] expecting begin_field(std::string_view name) {
    if (name == "dtype") return expecting::dtype_name;
    if (name != "shape" && name != "data_offsets") return expecting::unknown_field;
    counts_ = &(name == "shape" ? shape_ : offsets_).emplace(extents{});
    return expecting::counts;
  }

  [[nodiscard]] expecting add_count(const json_token& token) {
    if (counts_->size() == max_rank) fail("'{}': {} has more than {} dimensions", file_, item(), max_rank);
    require(token, kind::count, "a count");
    counts_->push_back(static_cast<std::int64_t>(token.count));
    return expecting::count;
  }

  [[nodiscard]] expecting pass_over(const json_token& token) {
    if (token.is == kind::malformed) refuse("a value", token);
    if (token.is == kind::close_object || token.is == kind::close_list) --depth_;
    if ((token.is == kind::open_object || token.is == kind::open_list) && ++depth_ > max_depth) {
      refuse(fmt::format("less nesting (at most {} levels)", max_depth), token);
    }
    return depth_ == 0 ? expecting::field_name : expecting::unknown_field;
  }

  [[nodiscard]] expecting end_entry(const json_token& token) {
    if (!type_ || !shape_ || !offsets_ || offsets_->size() != 2) refuse("a dtype, a shape and two offsets", token);
    require_no_overflow(*type_, *shape_);
    auto& view = header_.entries.back().view;
    view = {*type_, *shape_, nullptr};
    if (view.size() % 8 * bits_in(view.type) % 8 != 0) {
      fail_damaged(file_, "{} is {}, which ends inside a byte", item(), describe(view));
    }
    const byte_range range{static_cast<std::uint64_t>((*offsets_)[0]), static_cast<std::uint64_t>((*offsets_)[1])};
    if (range.end < range.begin || range.end - range.begin != view.size_bytes()) {
      fail_damaged(file_, "{} is {}, and is given bytes {} to {}", item(), describe(view), range.begin, range.end);
    }
    header_.ranges.push_back(range);
    return expecting::name;
  }

  [[nodiscard]] dtype dtype_named(std::string_view name) const {
    if (name == name_of(dtype::f32)) return dtype::f32;
    for (std::size_t i = 0; i < dtypes.size(); ++i) {
      if (dtypes[i].name == name) return static_cast<dtype>(i);
    }
    fail("'{}': {} has the dtype '{:.40}', which hookline does not know", file_, item(), printable(name));
  }

  /// A dimension of 0 does not excuse the others, which still make up the strides.
  void require_no_overflow(dtype type, const extents& shape) const {
    auto bytes = static_cast<std::int64_t>(size_of(type));
    for (const auto size : shape) {
      if (size < 0 || size > std::numeric_limits<std::int64_t>::max() / bytes) {
        fail_damaged(file_, "the size of {} overflows", item());
      }
      bytes *= std::max<std::int64_t>(size, 1);
    }
  }

  [[nodiscard]] std::string_view key_in(const json_token& token) const {
    require(token, kind::key, "a string");
    return token.text;
  }

  [[nodiscard]] std::string_view string_in(const json_token& token) const {
    require(token, kind::string, "a string");
    return token.text;
  }

  void require(const json_token& token, kind wanted, const char* description) const {
    if (token.is != wanted) refuse(description, token);
  }

  [[noreturn]] void refuse(std::string_view expected, const json_token& token) const {
    fail_damaged(file_, "{} is malformed: expected {} at byte {}", item(), expected, token.end);
  }

  /// What is being read, as an error names it.
  [[nodiscard]] std::string item() const {
    if (next_ < expecting::metadata) return "the header";
    if (next_ < expecting::entry) return "the metadata";
    return fmt::format("entry '{:.200}'", printable(header_.entries.back().name));
  }

  std::string_view file_;
  bool metadata_only_;
  file_header header_;
  expecting next_ = expecting::header;
  std::string key_;  ///< The metadata's key whose value comes next.

  // The fields of the entry that is being read.
  std::optional<dtype> type_;
  std::optional<extents> shape_;
  std::optional<extents> offsets_;
  extents* counts_ = nullptr;  ///< The shape or the offsets, while their list is open.
  int depth_ = 0;              ///< The brackets that are open in an unknown field.
};

}  // namespace hookline::detail
