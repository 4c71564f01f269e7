#pragma once

#include <hookline/summary/sink.hpp>
#include <hookline/support/os/file.hpp>

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>

namespace hookline {

/// Writes a new event file in a directory, and creates both with the first write.
class HOOKLINE_PROCESS_WIDE event_file_sink final : public event_sink {
 public:
  /// The suffix ends the file's name. Throws if it cannot be part of one.
  explicit event_file_sink(const std::filesystem::path& directory, std::string filename_suffix = {});

  void write(std::span<const std::byte> records) override;
  void sync() override;
  void close() override;
  [[nodiscard]] std::filesystem::path directory() const override;
  [[nodiscard]] bool continues_unmarked_run() const override;

 private:
  void create();

  std::filesystem::path directory_;
  std::string suffix_;
  detail::file file_;
  bool has_durable_name_ = false;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/summary/impl/event_file_sink.ipp>
#endif
