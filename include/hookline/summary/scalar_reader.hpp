#pragma once

#include <hookline/summary/detail/reader_iterator.hpp>
#include <hookline/summary/event.hpp>
#include <hookline/summary/read_options.hpp>
#include <hookline/summary/run_reader.hpp>

#include <filesystem>

namespace hookline {

/// Streams scalars in the order written, in both the plain and the tensor form.
class scalar_reader : public run_reader {
 public:
  using iterator = detail::reader_iterator<scalar_reader, scalar_point>;

  /// Takes one event file or one run's directory. Throws an io_error if there is no such path.
  explicit scalar_reader(const std::filesystem::path& path, read_options options = {});

  /// The next point, which lasts until the next call. After a null, a later call gives what has been written since.
  [[nodiscard]] const scalar_point* next();

  /// Iterates from the reader's place. Unlike next(), an iterator throws at damage.
  [[nodiscard]] iterator begin();
  [[nodiscard]] static iterator end() noexcept;

 private:
  class source;
};

/// Reads the scalars of one file as they are stored, or of one run's directory without the steps that a resume
/// abandoned.
[[nodiscard]] scalar_reader read_scalars(const std::filesystem::path& path, read_options options = {});

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/summary/impl/scalar_reader.ipp>
#endif
