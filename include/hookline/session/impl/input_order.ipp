#pragma once

#include <hookline/session/input_order.hpp>

#include <algorithm>
#include <cstdint>

namespace hookline {

HOOKLINE_INLINE std::int64_t input_order::batches_from(std::int64_t example) const noexcept {
  const auto left = examples - example;
  return drops_last || left == 0 ? left / batch_size : ((left - 1) / batch_size) + 1;
}

HOOKLINE_INLINE std::int64_t input_order::size_from(std::int64_t example) const noexcept {
  return std::min(batch_size, examples - example);
}

HOOKLINE_INLINE bool input_order::operator==(const input_order& other) const noexcept {
  return examples == other.examples && batch_size == other.batch_size && seed == other.seed &&
         drops_last == other.drops_last;
}

HOOKLINE_INLINE std::int64_t input_part::begin_in(std::int64_t size) const noexcept {
  return size < replicas ? std::min(rank, size) : size * rank / replicas;
}

HOOKLINE_INLINE std::int64_t input_part::end_in(std::int64_t size) const noexcept {
  return input_part{rank + 1, replicas}.begin_in(size);
}

HOOKLINE_INLINE batch_place place_of(const input_order& order, const input_origin& origin,
                                     std::int64_t position) noexcept {
  const auto per_epoch = order.batches_from(0);
  const auto epoch = (position - origin.shift) / per_epoch;
  const auto batch = (position - origin.shift) % per_epoch;
  if (epoch != origin.epoch) return {epoch, batch * order.batch_size};
  return {epoch, origin.example + ((batch - per_epoch + order.batches_from(origin.example)) * order.batch_size)};
}

HOOKLINE_INLINE input_origin change_order(const input_order& before, const input_origin& origin, std::int64_t position,
                                          const input_order& now) noexcept {
  auto [epoch, example] = place_of(before, origin, position);
  if (example > 0 && (before.examples != now.examples || before.seed != now.seed)) {
    ++epoch;
    example = 0;
  }
  return {position - (((epoch + 1) * now.batches_from(0)) - now.batches_from(example)), epoch, example};
}

}  // namespace hookline
