#pragma once

#include <hookline/session/detail/core.hpp>
#include <hookline/support/error.hpp>

#include <concepts>
#include <cstdint>
#include <iterator>
#include <optional>

namespace hookline::detail {

/// A place in the range that `train` reads, which moves to wherever a restored state had got to.
///
/// A range that has an `order()` is shown to the session, and gives that place by `begin_at(position, origin,
/// coordinator)`. Another is told by `seek(position, coordinator)` where its next `begin()` is to start, or gives the
/// place by `begin_at(position)`. Any other is walked there, if it can be read twice.
template <std::ranges::input_range Batches>
class input_cursor {
 public:
  input_cursor(Batches& batches, core& run) noexcept : batches_{batches}, run_{run} {}

  /// Shows the session the input's order, which may move its cadences, and where it ends. Call it before the first
  /// step.
  void announce() {
    run_.status.batch.is_read_by_train = true;
    if constexpr (has_order) {
      const auto order = batches_.order();
      run_.follow_input(order);
      if (order.part.epochs != no_step) run_.input.announce_last_epoch(order.part.epochs);
    } else if constexpr (has_length) {
      run_.input.announce_length(static_cast<std::int64_t>(std::ranges::size(batches_)));
    }
    if constexpr (is_stream) run_.expect_difference();
  }

  /// Moves to the session's next batch, and returns false if the input has ended.
  [[nodiscard]] bool move_to_next() {
    const auto position = run_.saved.input.position;
    if (run_.starts() != starts_) [[unlikely]] {
      start_at(position);
      starts_ = run_.starts();
      if (position > 0 && *place_ == std::ranges::end(batches_)) run_.input.note_all_was_read();
    } else if (position != position_) {
      ++*place_;
    }
    position_ = position;
    return *place_ != std::ranges::end(batches_);
  }

  /// Tells the replicas what is known of the batch in hand.
  void describe() {
    auto& known = run_.status.batch;
    if constexpr (has_order) {
      run_.input.describe_batch(batches_.order());
      // Whatever loads the batches of an order may end before it does.
      if (!requires { batches_.steps_per_epoch(); } && known.next == next_batch::exists)
        known.next = next_batch::unknown;
    } else if constexpr (has_length) {
      run_.input.describe_batch(static_cast<std::int64_t>(std::ranges::size(batches_)));
    } else if constexpr (std::ranges::forward_range<Batches>) {
      known.next = std::ranges::next(*place_) == std::ranges::end(batches_) ? next_batch::none : next_batch::exists;
    } else {
      known.next = next_batch::unknown;
    }
    // The next batch is read early only if it is needed before the update anyway.
    if constexpr (requires { place_->is_last(); }) {
      if (run_.replicas().needs_more_gradients())
        known.next = place_->is_last() ? next_batch::none : next_batch::exists;
    }
  }

  [[nodiscard]] decltype(auto) batch() { return **place_; }

 private:
  static constexpr bool is_stream = requires { requires Batches::is_stream; };
  static constexpr bool has_length =
      std::ranges::forward_range<Batches> && std::ranges::sized_range<Batches> && !is_stream;
  static constexpr bool has_order = requires(Batches& batches) {
    { batches.order() } -> std::same_as<input_order>;
  };

  void start_at(std::int64_t position) {
    [[maybe_unused]] auto& coord = run_.threads.current();
    if constexpr (has_order) {
      place_.emplace(batches_.begin_at(position, run_.follow_input(batches_.order()), coord));
    } else if constexpr (requires { batches_.seek(position, coord); }) {
      batches_.seek(position, coord);
      place_.emplace(std::ranges::begin(batches_));
    } else if constexpr (requires { place_.emplace(batches_.begin_at(position)); }) {
      place_.emplace(batches_.begin_at(position));
    } else if constexpr (std::ranges::forward_range<Batches>) {
      place_.emplace(std::ranges::begin(batches_));
      if (const auto lacking = std::ranges::advance(*place_, position, std::ranges::end(batches_)); lacking > 0) {
        fail(
            "the run has read {} batches, and this input has only {}, so it is not the same input; pass "
            "hookline::stream(input) to read it from its start",
            position, position - lacking);
      }
      if constexpr (std::ranges::sized_range<Batches>)
        run_.input.note_length(static_cast<std::int64_t>(std::ranges::size(batches_)));
    } else {
      if (position != 0 || place_) {
        fail(
            "the input cannot seek to batch {}, so the run would not resume exactly; take its order from "
            "hookline::shuffled_batches, give it a member seek(position, coordinator), or pass hookline::stream(input) "
            "to take batches as they come",
            position);
      }
      place_.emplace(std::ranges::begin(batches_));
    }
  }

  Batches& batches_;
  core& run_;
  std::optional<std::ranges::iterator_t<Batches>> place_;
  std::int64_t position_ = 0;
  std::int64_t starts_ = -1;
};

}  // namespace hookline::detail
