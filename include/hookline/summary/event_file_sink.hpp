#pragma once

#include <hookline/summary/sink.hpp>
#include <hookline/support/os/file.hpp>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hookline {

/// Writes a new event file in a directory, and creates both with the first write.
class HOOKLINE_PROCESS_WIDE event_file_sink final : public event_sink {
 public:
  /// The suffix ends the file's name. Throws if it cannot be part of one.
  explicit event_file_sink(const std::filesystem::path& directory, std::string filename_suffix = {});
  ~event_file_sink() override;

  void write(std::span<const std::byte> records) override;
  void sync() override;
  void close() override;
  [[nodiscard]] std::optional<std::uint64_t> recover(std::uint64_t settled) override;
  [[nodiscard]] bool is_used() const override;
  [[nodiscard]] std::shared_ptr<event_sink> aside(std::string_view name) const override;
  [[nodiscard]] std::filesystem::path directory() const override;
  [[nodiscard]] bool continues_unmarked_run() const override;

 private:
  /// The end of a file whose sync failed. It is cut off once a later file has the same records.
  struct doubtful_end {
    std::filesystem::path path;
    std::uint64_t offset = 0;
    bool is_replaced = false;
  };

  void create();
  [[nodiscard]] bool has_later_job() const;
  void sync_file(detail::file& written);
  void cut_replaced_ends();

  std::filesystem::path directory_;
  std::filesystem::path present_directory_;  // Differs once another job has taken the directory.
  std::string suffix_;
  detail::file file_;
  detail::file failed_file_;         // The current file, once a write to it has failed.
  std::filesystem::path path_;       // Of the current file, which may have failed to close.
  std::filesystem::path lost_path_;  // Of the last file that was deleted or moved away under this sink.
  std::uint64_t first_record_size_ = 0;
  std::vector<doubtful_end> doubtful_ends_;
  bool has_durable_name_ = false;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/summary/impl/event_file_sink.ipp>
#endif
