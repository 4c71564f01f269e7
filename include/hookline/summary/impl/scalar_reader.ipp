#pragma once

#include <hookline/summary/detail/rewind_finder.hpp>
#include <hookline/summary/detail/scalar_stream.hpp>
#include <hookline/summary/scalar_reader.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <vector>

namespace hookline {

class scalar_reader::source final : public detail::scalar_stream {
 public:
  source(const std::filesystem::path& path, read_options options) : scalar_stream{path, options} {
    if (!is_run()) return;
    limits_ = detail::rewind_finder{path}.find_all();
    std::reverse(limits_.begin(), limits_.end());
    for (std::size_t i = 1; i < limits_.size(); ++i) limits_[i] = std::min(limits_[i], limits_[i - 1]);
  }

  [[nodiscard, HOOKLINE_ALWAYS_INLINE]] const scalar_point* next() {
    while (true) {
      switch (advance()) {
        case item::none: return nullptr;
        case item::rewind:
          if (!limits_.empty()) limits_.pop_back();
          break;
        case item::point:
          if (limits_.empty() || point().step < limits_.back()) return &point();
      }
    }
  }

 private:
  /// For each rewind still to come, the last first: the lowest step that it or a later one goes back to.
  std::vector<std::int64_t> limits_;
};

HOOKLINE_INLINE scalar_reader::scalar_reader(const std::filesystem::path& path, read_options options)
    : run_reader{std::make_unique<source>(path, options)} {}

HOOKLINE_INLINE const scalar_point* scalar_reader::next() { return cursor_as<source>().next(); }

HOOKLINE_INLINE scalar_reader::iterator scalar_reader::begin() { return iterator{*this}; }
HOOKLINE_INLINE scalar_reader::iterator scalar_reader::end() noexcept { return {}; }

HOOKLINE_INLINE scalar_reader read_scalars(const std::filesystem::path& path, read_options options) {
  return scalar_reader{path, options};
}

}  // namespace hookline
