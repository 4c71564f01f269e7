#pragma once

#include <hookline/session/coordinator.hpp>
#include <hookline/support/error.hpp>

#include <cstdint>
#include <iterator>
#include <optional>

namespace hookline::detail {

/// A place in the range that `train` reads, which moves to wherever a restored state had got to.
///
/// A range is told by `seek(position, coordinator)` where its next `begin()` is to start, or gives that place by
/// `begin_at(position)`. Any other is walked there, if it can be read twice.
template <std::ranges::input_range Batches>
class input_cursor {
 public:
  explicit input_cursor(Batches& batches) noexcept : batches_{batches} {}

  /// Moves to a batch, and returns false if the input has ended. `restores` changes whenever the state is replaced.
  [[nodiscard]] bool move_to(std::int64_t position, std::int64_t restores, coordinator& coord) {
    if (restores != restores_) [[unlikely]] {
      start_at(position, coord);
      restores_ = restores;
    } else if (position != position_) {
      ++*place_;
    }
    position_ = position;
    return *place_ != std::ranges::end(batches_);
  }

  [[nodiscard]] decltype(auto) batch() { return **place_; }

 private:
  void start_at(std::int64_t position, [[maybe_unused]] coordinator& coord) {
    if constexpr (requires { batches_.seek(position, coord); }) {
      batches_.seek(position, coord);
      place_.emplace(std::ranges::begin(batches_));
    } else if constexpr (requires { place_.emplace(batches_.begin_at(position)); }) {
      place_.emplace(batches_.begin_at(position));
    } else if constexpr (std::ranges::forward_range<Batches>) {
      place_.emplace(std::ranges::begin(batches_));
      std::ranges::advance(*place_, position, std::ranges::end(batches_));
    } else {
      if (position != 0 || place_) {
        fail(
            "the input cannot seek to batch {}, so the run would not resume exactly; give it a member "
            "seek(position, coordinator), or pass hookline::stream(input) to take batches as they come",
            position);
      }
      place_.emplace(std::ranges::begin(batches_));
    }
  }

  Batches& batches_;
  std::optional<std::ranges::iterator_t<Batches>> place_;
  std::int64_t position_ = 0;
  std::int64_t restores_ = -1;
};

}  // namespace hookline::detail
