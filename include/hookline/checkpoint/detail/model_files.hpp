#pragma once

#include <hookline/checkpoint/detail/metadata_keys.hpp>
#include <hookline/checkpoint/detail/open_latest.hpp>
#include <hookline/checkpoint/detail/shard_index.hpp>
#include <hookline/checkpoint/replica_entries.hpp>
#include <hookline/checkpoint/tensor_file.hpp>
#include <hookline/state/state.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/os/directory.hpp>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hookline::detail {

/// The one file or index in a folder that holds a model. The usual names come first, in Hugging Face's order.
[[nodiscard]] inline std::filesystem::path model_in(const std::filesystem::path& folder) {
  auto names = names_in(folder);
  std::sort(names.begin(), names.end());
  for (const char* usual : {"model.safetensors", "model.safetensors.index.json"}) {
    if (std::binary_search(names.begin(), names.end(), usual)) return folder / usual;
  }
  for (const char* ending : {".safetensors.index.json", ".safetensors"}) {
    auto found = names;
    std::erase_if(found, [&](const std::string& name) { return name.starts_with('.') || !name.ends_with(ending); });
    if (found.empty()) continue;
    // A shard is called model-00001-of-00004.safetensors, and is no model by itself.
    if (found.size() == 1 && found.front().find("-of-0") == std::string::npos) return folder / as_path(found.front());
    fail("no one file in '{}' is known to be the model; name the file, or the index of the shards:{}",
         path_text(folder), as_lines(found));
  }
  fail("there is no checkpoint in '{}', and no model in safetensors", path_text(folder));
}

/// The verified files that `load_state` and `warm_start` read: one file, or all the shards that an index names.
class model_files {
 public:
  /// A directory stands for its newest checkpoint, or else for the model in it.
  explicit model_files(std::filesystem::path source) : path_{std::move(source)} {
    if (is_folder(path_)) {
      if (open_checkpoint()) return;
      path_ = model_in(path_);
    }
    if (path_.extension() == ".json") {
      open_shards();
    } else {
      files_.emplace_back(path_).verify();
      entries_ = as_seen_by_rank(files_.back().entries(), 0);
    }
    add_aliases();
  }

  /// The file or the index.
  [[nodiscard]] const std::filesystem::path& path() const noexcept { return path_; }

  /// Whether hookline wrote it as one file, whose types are then those of the state that it is for.
  [[nodiscard]] bool is_ours() const { return !is_sharded_ && files_.front().has_checksums(); }

  /// Hands over the first replica's entries. A tied weight that `save_state` stored once is there under each name.
  [[nodiscard]] std::vector<state_entry> take_entries() noexcept { return std::move(entries_); }

  /// The further names that Python's `save_model` gave to tied weights. Other metadata can look the same, so these
  /// are offered only to a state that has them.
  [[nodiscard]] const std::vector<state_entry>& aliases() const noexcept { return aliases_; }

  /// Frees the memory behind bytes that have been read, so that a load holds little more than the model. Our own file
  /// was read in whole for its checksum, and small entries are not worth a call.
  void release(std::span<const std::byte> bytes) const {
    constexpr std::size_t least = 64 << 10;
    if (bytes.size() < least || is_ours()) return;
    for (const auto& each : files_) each.release(bytes);
  }

 private:
  [[nodiscard]] bool open_checkpoint() {
    auto opened = open_latest(path_);
    if (!opened) return false;
    for (const auto& damage : opened->damage) log_warning("{}; falling back to step {}", damage, opened->step);
    path_ = files_.emplace_back(std::move(opened->contents)).path();
    entries_ = as_seen_by_rank(files_.back().entries(), 0);
    return true;
  }

  /// Every header is checked against the index before any data is read.
  void open_shards() {
    is_sharded_ = true;
    std::vector<std::string> unlisted;
    for (const auto& [shard, names] : read_shard_index(path_)) {
      const auto& contents = files_.emplace_back(directory_of(path_) / as_path(shard));
      for (const auto& name : names) {
        if (contents.find(name) != nullptr) continue;
        fail_index(path_text(path_), "it puts '{:.200}' in '{}', which lacks it", printable(name), printable(shard));
      }
      for (const auto& entry : contents.entries()) {
        if (std::binary_search(names.begin(), names.end(), entry.name)) {
          entries_.push_back(entry);
        } else {
          unlisted.push_back(fmt::format("{} in '{}'", entry.name, shard));
        }
      }
    }
    if (!unlisted.empty())
      log_warning("'{}' does not list these, so they are left out:{}", path_text(path_), as_lines(unlisted));
    for (const auto& each : files_) {
      each.verify();
      each.release();
    }
  }

  void add_aliases() {
    text_map own;
    text_map others;
    for (const auto& each : files_) {
      for (const auto& [key, value] : each.metadata()) {
        if (key.starts_with(metadata_key::tied)) {
          own.emplace(key.substr(metadata_key::tied.size()), value);
        } else if (!each.has_checksums()) {
          others.emplace(key, value);
        }
      }
    }
    const auto tied = entries_under(own);
    entries_.insert(entries_.end(), tied.begin(), tied.end());
    aliases_ = entries_under(others);
  }

  /// Copies of entries under new names, given a map from the new name to the old. Any other item is passed over.
  [[nodiscard]] std::vector<state_entry> entries_under(const text_map& names) const {
    if (names.empty()) return {};
    const auto index = index_by_name(entries_);
    std::vector<state_entry> copies;
    for (const auto& [name, stored] : names) {
      const auto* original = find_in(index, stored);
      if (original != nullptr && find_in(index, name) == nullptr) copies.emplace_back(*original).name = name;
    }
    return copies;
  }

  std::filesystem::path path_;
  std::vector<tensor_file> files_;
  std::vector<state_entry> entries_;
  std::vector<state_entry> aliases_;
  bool is_sharded_ = false;
};

}  // namespace hookline::detail
