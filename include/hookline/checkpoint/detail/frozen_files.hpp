#pragma once

// A directory's files of frozen entries. Each is named by its contents, so all checkpoints with those share it.

#include <hookline/checkpoint/detail/file_names.hpp>
#include <hookline/checkpoint/detail/write_entries.hpp>
#include <hookline/checkpoint/metadata.hpp>
#include <hookline/checkpoint/tensor_file.hpp>
#include <hookline/support/detail/atomic_file.hpp>
#include <hookline/support/detail/retry.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/os/directory.hpp>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace hookline::detail {

/// Whether the file is there, and is as it was written.
[[nodiscard]] inline bool is_intact(const std::filesystem::path& path) {
  try {
    const tensor_file contents{path};
    contents.verify();
    return contents.has_checksums();
  } catch (const io_error& failure) {
    if (!is_gone(failure)) throw;
    return false;
  } catch (const damaged_error&) {
    return false;
  }
}

/// What shows, without reading a file, that something has written to it.
struct file_stamp {
  std::filesystem::path path;
  std::uint64_t size;
  double modified_time;

  bool operator==(const file_stamp&) const = default;
};

/// There is none for a file that is missing.
[[nodiscard]] inline std::optional<file_stamp> stamp_of(const std::filesystem::path& path) {
  if (is_missing(path)) return std::nullopt;
  const auto opened = file::open_to_read(path);
  return file_stamp{path, opened.size(), opened.modified_time()};
}

/// Given a step, it refuses a NaN as a save of that step does.
inline void write_frozen(const std::filesystem::path& path, std::span<const state_entry> entries,
                         std::optional<std::int64_t> checked_step) {
  atomic_file out{path};
  write_entries(out, entries, {}, checked_step);
  out.publish();
}

/// The frozen files that no checkpoint refers to, even one that was set aside. `known` need not be read again. While
/// some checkpoint cannot be read, there are none.
[[nodiscard]] inline std::vector<std::string> unused_frozen_files(const std::filesystem::path& directory,
                                                                  std::span<const checkpoint_metadata> known) {
  const auto names = names_in(directory);
  auto unused = names;
  std::erase_if(unused, [](const std::string& name) { return !is_frozen_name(name); });
  for (const auto& checkpoint : known) std::erase(unused, checkpoint.frozen_file);
  for (const auto& name : names) {
    if (unused.empty() || !name.starts_with(checkpoint_start)) continue;
    try {
      std::erase(unused, checkpoint_metadata_of(read_metadata(directory / as_path(name))).frozen_file);
    } catch (const error&) {
      return {};
    }
  }
  return unused;
}

}  // namespace hookline::detail
