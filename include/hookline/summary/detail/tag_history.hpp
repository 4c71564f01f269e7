#pragma once

#include <hookline/summary/detail/hparams_update.hpp>
#include <hookline/summary/detail/record_batch.hpp>
#include <hookline/summary/detail/record_reader.hpp>
#include <hookline/summary/detail/scalar_record.hpp>
#include <hookline/summary/detail/tag_table.hpp>
#include <hookline/summary/parse_event.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/os/directory.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace hookline::detail {

/// The first use of each tag in a run's directory, over all its launches, which is the use that TensorBoard goes by.
///
/// Reading a large run would delay every relaunch, so such a run gets a hidden list. Its records are the tags, then the
/// event files that it covers, then any later tags. Nothing depends on it: a file that no sound list covers is read.
class tag_history {
 public:
  using uses = std::unordered_map<std::string, tag_use>;

  /// Reads what it can of the run. With an empty path there is no run, and it does nothing from here on.
  explicit tag_history(std::filesystem::path directory) : directory_{std::move(directory)} {
    if (directory_.empty()) return;
    try {
      recall();
    } catch (const error&) {
      is_complete_ = false;  // The write that follows reports a directory that is in trouble.
    }
  }

  [[nodiscard]] const uses& first_uses() const noexcept { return uses_; }

  /// Is called before records of this size are written, with their new tags and all their hyperparameters.
  void note(std::span<const tag_use> added, std::size_t size) {
    if (directory_.empty()) return;
    record_batch news;
    for (const auto& use : added) {
      const auto [known, is_new] = uses_.try_emplace(use.tag, use);
      if (!is_new) {
        update_hparams(known->second, use);
      } else if (list_.is_open()) {
        add_record(news, use);
      }
    }
    unlisted_bytes_ += size;
    try {
      if (list_.is_open()) {
        if (news.size() > 0) list_.write(news.seal());
      } else if (is_complete_ && unlisted_bytes_ > most_unlisted_bytes) {
        write_list();
      }
    } catch (const io_error&) {
      is_complete_ = false;
      remove_list();
    }
  }

 private:
  static constexpr std::uint64_t most_unlisted_bytes = 1 << 20;
  static constexpr std::uint64_t cost_of_opening = 16 << 10;  ///< In bytes that could be read in that time.
  // The fields of the list's records.
  static constexpr std::uint32_t file_field = 1;
  static constexpr std::uint32_t tag_field = 2;
  static constexpr std::uint32_t plugin_field = 3;
  static constexpr std::uint32_t content_field = 4;

  struct listing {
    std::vector<std::string> files;
    std::vector<tag_use> tags;
  };

  [[nodiscard]] std::filesystem::path list_path() const { return directory_ / ".hookline.tags"; }

  [[nodiscard]] std::vector<std::string> event_files() const {
    auto names = names_in(directory_);
    std::erase_if(names, [this](const std::string& name) { return !is_event_file(directory_, name); });
    std::sort(names.begin(), names.end());
    return names;
  }

  void recall() {
    const auto files = event_files();
    auto listed = read_list();
    if (!std::includes(files.begin(), files.end(), listed.files.begin(), listed.files.end())) listed = {};
    for (const auto& name : files) {
      if (!std::binary_search(listed.files.begin(), listed.files.end(), name)) {
        read_events_of(directory_ / as_path(name));
        continue;
      }
      for (const auto& use : std::exchange(listed.tags, {})) uses_.try_emplace(use.tag, use);
    }
  }

  [[nodiscard]] listing read_list() const {
    if (!is_file(list_path())) return {};
    listing listed;
    try {
      record_reader records{list_path()};
      while (const auto record = records.next()) {
        const auto field = [&](std::uint32_t number) { return std::string{bytes_field(*record, number)}; };
        if (auto name = field(file_field); !name.empty()) {
          listed.files.push_back(std::move(name));
        } else {
          listed.tags.push_back({field(tag_field), field(plugin_field), field(content_field)});
        }
      }
      if (records.status() != read_status::complete) return {};
    } catch (const error&) {
      return {};
    }
    std::sort(listed.files.begin(), listed.files.end());
    return listed;
  }

  /// Stops at damage, as TensorBoard does, and passes over an event that hookline cannot parse.
  void read_events_of(const std::filesystem::path& path) {
    record_reader records{path};
    for (scalar_point point;;) {
      if (const auto size = read_short_scalar(records.unread(), point)) {
        records.consume(size);
        if (!uses_.contains(point.tag)) uses_[point.tag] = {point.tag, std::string{scalars_plugin}};
        continue;
      }
      const auto record = records.next();
      if (!record) break;
      try {
        for (const auto& value : parse_event(*record).values) add_first_use(value);
      } catch (const error&) {  // NOLINT(bugprone-empty-catch)
      }
    }
    unlisted_bytes_ += records.offset() + cost_of_opening;
  }

  void add_first_use(const summary_value& value) {
    std::string_view plugin = value.metadata.plugin_name;
    if (value.scalar) plugin = scalars_plugin;
    if (value.histogram) plugin = "histograms";
    if (value.image) plugin = "images";
    if (value.audio) plugin = "audio";
    if (plugin.empty() || uses_.contains(value.tag)) return;
    uses_[value.tag] = {value.tag, std::string{plugin}, plugin == hparams_plugin ? value.metadata.content : ""};
  }

  void update_hparams(tag_use& shown, const tag_use& given) {
    if (given.content.empty()) return;
    try {
      const auto changes = hparams_changes(shown.content, given.content);
      if (changes.empty()) return;
      put_hparams_first(directory_, given);
      log_warning(
          "the hyperparameters of '{}' have changed: {}. A TensorBoard that is running shows the old ones until "
          "it is restarted",
          path_text(directory_), printable(changes));
    } catch (const error& failure) {
      log_warning("TensorBoard will show the earlier hyperparameters of '{}': {}", path_text(directory_),
                  failure.what());
      return;
    }
    shown = given;
  }

  static void add_record(record_batch& records, const tag_use& use) {
    records.add(
        std::string_view{},
        message{}.bytes(tag_field, use.tag).bytes(plugin_field, use.plugin).bytes(content_field, use.content).view());
  }

  void write_list() {
    record_batch records;
    for (const auto& [tag, use] : uses_) add_record(records, use);
    for (const auto& name : event_files()) records.add(std::string_view{}, message{}.bytes(file_field, name).view());
    remove_list();
    list_ = file::create_new(list_path());
    list_.write(records.seal());
  }

  void remove_list() {
    list_ = {};
    discard_file(list_path());
  }

  std::filesystem::path directory_;
  uses uses_;
  file list_;  ///< Open once it covers this launch's event file.
  std::uint64_t unlisted_bytes_ = 0;
  bool is_complete_ = true;  ///< Whether a list of `uses_` would be the whole truth.
};

}  // namespace hookline::detail
