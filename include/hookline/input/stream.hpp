#pragma once

#include <hookline/session/coordinator.hpp>

#include <cstdint>
#include <iterator>
#include <utility>

namespace hookline {

/// Says that a range is a stream: after a restore, `train` takes batches as they come instead of refusing to resume.
/// Such a run does not repeat bit for bit. It refers to a variable, and holds a temporary.
template <std::ranges::input_range Batches>
class stream {
 public:
  /// Tells a session that a resumed run may differ from an unbroken one.
  static constexpr bool is_stream = true;

  explicit stream(Batches&& batches) : batches_{std::forward<Batches>(batches)} {}

  static void seek(std::int64_t /*position*/, coordinator& /*coord*/) noexcept {}

  [[nodiscard]] auto begin() { return std::ranges::begin(batches_); }
  [[nodiscard]] auto end() { return std::ranges::end(batches_); }

 private:
  Batches batches_;
};

template <class Batches>
stream(Batches&&) -> stream<Batches>;

}  // namespace hookline
