#pragma once

// The index of a model in shards is JSON, whose `weight_map` gives the file of each tensor.

#include <hookline/checkpoint/format.hpp>
#include <hookline/support/detail/git_lfs.hpp>
#include <hookline/support/detail/json_parser.hpp>
#include <hookline/support/os/file.hpp>
#include <hookline/support/text.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hookline::detail {

/// For each shard, by its path from the index's folder, the sorted names of its tensors.
using shard_index = std::map<std::string, std::vector<std::string>>;

template <class... Arguments>
[[noreturn]] void fail_index(std::string_view file, fmt::format_string<const Arguments&...> reason,
                             const Arguments&... arguments) {
  fail<damaged_error>("'{}' is damaged, or is not an index of shards: {}", file, fmt::format(reason, arguments...));
}

/// Reads an index a token at a time, and passes over all but its `weight_map`.
class index_parser {
 public:
  static constexpr int max_depth = 8;
  static constexpr std::size_t max_path = 255;

  /// `file` is named in errors.
  explicit index_parser(std::string_view file) : file_{file} {}

  [[nodiscard]] shard_index parse(std::string_view json) && {
    refuse_lfs_pointer(json, file_);
    parse_json(json, [this](const json_token& token) {
      take(token);
      return true;
    });
    if (index_.empty()) fail_index(file_, "it has no weight_map, or an empty one");
    std::vector<std::string_view> all;
    for (auto& [shard, names] : index_) {
      std::sort(names.begin(), names.end());
      all.insert(all.end(), names.begin(), names.end());
    }
    std::sort(all.begin(), all.end());
    if (const auto twin = std::adjacent_find(all.begin(), all.end()); twin != all.end()) {
      fail_index(file_, "it lists '{:.200}' twice", printable(*twin));
    }
    return std::move(index_);
  }

 private:
  using kind = json_token::kind;

  void take(const json_token& token) {
    if (token.is == kind::malformed) fail_index(file_, "it is not JSON at byte {}", token.end);
    if (token.is == kind::key) {
      if (depth_ == 1) is_in_map_ = token.text == "weight_map";
      key_ = token.text;
    } else if (token.is == kind::close_object || token.is == kind::close_list) {
      --depth_;
    } else if (is_in_map_ && depth_ == 2) {
      if (token.is != kind::string) fail_index(file_, "expected a file's name at byte {}", token.end);
      names_in_shard(token.text).push_back(key_);
    } else if ((depth_ == 0 || is_in_map_) && token.is != kind::open_object) {
      fail_index(file_, "expected an object at byte {}", token.end);
    } else if ((token.is == kind::open_object || token.is == kind::open_list) && ++depth_ > max_depth) {
      fail_index(file_, "it nests more than {} levels deep", max_depth);
    }
  }

  [[nodiscard]] std::vector<std::string>& names_in_shard(std::string_view given) {
    if (const auto known = index_.find(std::string{given}); known != index_.end()) return known->second;
    if (given.size() > max_path) fail_index(file_, "a shard's name has more than {} bytes", max_path);
    const auto path = as_path(given);
    if (!path.has_filename() || path.has_root_path() || given.find('\0') != std::string_view::npos ||
        std::find(path.begin(), path.end(), "..") != path.end()) {
      fail_index(file_, "it names the shard '{}', which is not a file within its own folder", printable(given));
    }
    auto& names = index_[path_text(path.lexically_normal())];
    if (index_.size() > max_shards) fail_index(file_, "it names more than {} shards", max_shards);
    return names;
  }

  std::string_view file_;
  shard_index index_;
  std::string key_;
  int depth_ = 0;
  bool is_in_map_ = false;
};

[[nodiscard]] inline shard_index read_shard_index(const std::filesystem::path& path) {
  const auto source = file::open_to_read(path);
  if (!source.is_regular()) fail("cannot read '{}': it is not a regular file", path_text(path));
  const auto size = source.size();
  if (size > max_header_bytes)
    fail_index(path_text(path), "it has {} bytes, and the limit is {}", size, max_header_bytes);
  std::string json(size, '\0');
  json.resize(source.read_at(0, std::as_writable_bytes(std::span{json})));
  return index_parser{path_text(path)}.parse(json);
}

}  // namespace hookline::detail
