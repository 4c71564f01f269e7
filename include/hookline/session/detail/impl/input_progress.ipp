#pragma once

#include <hookline/session/detail/input_progress.hpp>
#include <hookline/support/log.hpp>

#include <cstdint>
#include <string>
#include <utility>

namespace hookline::detail {

HOOKLINE_INLINE bool has_batches(const input_order& order) noexcept {
  return order.examples > 0 && order.batch_size > 0 && order.batches_from(0) > 0;
}

HOOKLINE_INLINE bool input_progress::follow(const input_order& now, std::int64_t batches) {
  if (now == order) return false;
  const auto before = std::exchange(order, now);
  if (!has_batches(before)) return false;
  origin = change_order(before, origin, batches, now);
  if (before.examples == now.examples && before.seed == now.seed) {
    const auto edit = before.batch_size == now.batch_size
                          ? fmt::format("drop_last is now {}", now.drops_last)
                          : fmt::format("the batch size was {}, and is now {}", before.batch_size, now.batch_size);
    log_info("{}; epoch {} goes on after {} of its {} examples", edit, origin.epoch + 1, origin.example, now.examples);
  } else {
    log_warning("the input had {} examples and the seed {}, and now has {} and {}; it starts a new epoch, number {}",
                before.examples, before.seed, now.examples, now.seed, origin.epoch + 1);
  }
  return true;
}

HOOKLINE_INLINE std::string input_progress::unfinished_epoch(std::int64_t batches) const {
  if (!has_batches(order)) return {};
  const auto [epoch, read] = place_of(order, origin, batches);
  return read == 0 ? "" : fmt::format(", with {} of the {} examples of epoch {} read", read, order.examples, epoch + 1);
}

HOOKLINE_INLINE state_parts input_progress::parts() {
  return {{"length", length},      {"examples", order.examples},     {"batch_size", order.batch_size},
          {"seed", order.seed},    {"drops_last", order.drops_last}, {"shift", origin.shift},
          {"epoch", origin.epoch}, {"example", origin.example},      {"first_step", first_step}};
}

}  // namespace hookline::detail
