#pragma once

#include <hookline/summary/read_options.hpp>

#include <cstdint>
#include <filesystem>
#include <memory>

namespace hookline {

namespace detail {

class run_cursor;

}  // namespace detail

/// What every reader can say about its place in one event file, or in the files of one run.
class run_reader {
 public:
  /// Why the reader last had nothing more to give.
  [[nodiscard]] read_status status() const noexcept;
  /// The file being read.
  [[nodiscard]] std::filesystem::path file() const;
  /// The offset in that file of the record that is next, incomplete or corrupt.
  [[nodiscard]] std::uint64_t offset() const noexcept;
  /// The number of damaged stretches that skip_damage has passed over.
  [[nodiscard]] std::int64_t skipped() const noexcept;
  /// Throws an error that names the file and the offset, if the reader has stopped at damage.
  void check() const;

 protected:
  explicit run_reader(std::unique_ptr<detail::run_cursor> cursor) noexcept;
  run_reader(run_reader&& other) noexcept;
  run_reader& operator=(run_reader&& other) noexcept;
  ~run_reader();

  /// The cursor that the constructor was given, as the type that it was made with.
  template <class Cursor>
  [[nodiscard]] Cursor& cursor_as() noexcept {
    return static_cast<Cursor&>(cursor());
  }

 private:
  [[nodiscard]] detail::run_cursor& cursor() noexcept;

  std::unique_ptr<detail::run_cursor> cursor_;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/summary/impl/run_reader.ipp>
#endif
