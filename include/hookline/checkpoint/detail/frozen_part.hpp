#pragma once

#include <hookline/checkpoint/detail/change_check.hpp>
#include <hookline/checkpoint/detail/frozen_files.hpp>
#include <hookline/support/detail/function_ref.hpp>
#include <hookline/support/log.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace hookline::detail {

/// A launch's frozen entries: the file that holds them, and the checks that they have not changed since.
class frozen_part {
 public:
  /// Runs work on a directory that the store holds, while no save is using it. It tries again after an I/O error.
  using directory_access = function_ref<void(function_ref<void(const std::filesystem::path&)>)>;

  /// Takes the frozen entries out of the list, and returns their file, which it writes unless the directory has it. It
  /// returns null if there are none, or if they have been seen to change, and then leaves them in the list.
  [[nodiscard]] std::shared_ptr<const tensor_file> take_from(std::vector<state_entry>& entries, std::int64_t step,
                                                             directory_access with_directory) {
    const auto frozen = split_off(entries);
    if (frozen.empty()) {
      file_.reset();
    } else if (is_known(frozen) && is_file_untouched()) {
      note_change(frozen, find_change_quickly(frozen));
    } else {
      auto all = entries;
      all.insert(all.end(), frozen.begin(), frozen.end());
      require_distinct_names(all);
      store(frozen, step, with_directory);
    }
    if (!file_) entries.insert(entries.end(), frozen.begin(), frozen.end());
    return file_;
  }

  /// Whether the last save refers to a frozen file.
  [[nodiscard]] bool is_in_use() const noexcept { return file_ != nullptr; }

  /// Reads all of the frozen entries, and returns whether that file still has their values.
  [[nodiscard]] bool check_whole(std::vector<state_entry>& entries) {
    const auto frozen = split_off(entries);
    if (is_known(frozen)) return !note_change(frozen, checksums_.find_change(frozen)) && is_file_untouched();
    return layout_ == hash_of_layout(frozen) && !checksums_.find_change(frozen) && is_file_untouched();
  }

  /// If this file is lost or damaged, and the program has started with the very same values, writes it again.
  void mend(const std::filesystem::path& path, std::vector<state_entry>& entries) {
    const auto frozen = split_off(entries);
    if (frozen.empty()) return;
    if (!is_intact(path)) {
      if (path.filename() != name_of(frozen, entry_checksums{frozen})) return;
      write_frozen(path, frozen, std::nullopt);
      log_warning("'{}' was lost or damaged, and has been written again from the program's own values",
                  path_text(path));
    }
    intact_ = stamp_of(path);
  }

 private:
  /// So much is read at each save, besides the samples.
  static constexpr std::size_t slice_size = 2 << 20;

  /// Moves the frozen entries to a list of their own. Both lists keep their order.
  [[nodiscard]] std::vector<state_entry> split_off(std::vector<state_entry>& entries) const {
    const auto is_frozen = [this](const state_entry& entry) { return entry.frozen_version != 0 && !has_changed_; };
    std::vector<state_entry> frozen;
    const auto count = std::ranges::count_if(entries, is_frozen);
    if (count == 0) return frozen;
    frozen.reserve(static_cast<std::size_t>(count));
    std::copy_if(entries.begin(), entries.end(), std::back_inserter(frozen), is_frozen);
    std::erase_if(entries, is_frozen);
    return frozen;
  }

  [[nodiscard]] static std::uint64_t version_of(std::span<const state_entry> frozen) noexcept {
    std::uint64_t version = 0;
    for (const auto& entry : frozen) version = mix_bits(version + entry.frozen_version);
    return version;
  }

  [[nodiscard]] static std::string name_of(std::span<const state_entry> frozen, const entry_checksums& checksums) {
    return frozen_name(mix_bits(hash_of_layout(frozen)) ^ checksums.combined());
  }

  /// Whether these are the entries that the file was written from, and no restore has touched them since.
  [[nodiscard]] bool is_known(std::span<const state_entry> frozen) const noexcept {
    return file_ && version_ == version_of(frozen) && layout_ == hash_of_layout(frozen);
  }

  /// A disk that fails says nothing against the file.
  [[nodiscard]] bool is_file_untouched() const try {
    return stamp_of(file_->path()) == intact_;
  } catch (const io_error&) {
    return true;
  }

  void store(std::span<const state_entry> frozen, std::int64_t step, directory_access with_directory) {
    file_.reset();
    checksums_ = entry_checksums{frozen};
    samples_.clear();
    for (const auto& entry : frozen) samples_.push_back(sample_of(entry, samples_.size()));
    version_ = version_of(frozen);
    layout_ = hash_of_layout(frozen);
    const auto name = name_of(frozen, checksums_);
    with_directory([&](const std::filesystem::path& directory) {
      const auto path = directory / name;
      if ((!intact_ || intact_ != stamp_of(path)) && !is_intact(path)) write_frozen(path, frozen, step);
      intact_ = stamp_of(path);
      file_ = std::make_shared<const tensor_file>(path);
    });
  }

  [[nodiscard]] std::optional<std::size_t> find_change_quickly(std::span<const state_entry> frozen) {
    for (std::size_t i = 0; i < frozen.size(); ++i) {
      if (sample_of(frozen[i], i) != samples_[i]) return i;
    }
    return checksums_.find_change_in_slice(frozen, slice_size);
  }

  bool note_change(std::span<const state_entry> frozen, std::optional<std::size_t> place) {
    if (!place) return false;
    log_warning(
        "'{}' is frozen, and has changed; earlier checkpoints have its first values, and later ones will hold "
        "all of the state",
        printable(frozen[*place].name));
    has_changed_ = true;
    file_.reset();
    return true;
  }

  /// It stays open, so that it can be written again if its directory is deleted.
  std::shared_ptr<const tensor_file> file_;
  std::optional<file_stamp> intact_;  ///< Of the file that was last written or verified.
  std::uint64_t version_ = 0;
  std::uint64_t layout_ = 0;
  entry_checksums checksums_;
  std::vector<std::uint64_t> samples_;
  bool has_changed_ = false;
};

}  // namespace hookline::detail
