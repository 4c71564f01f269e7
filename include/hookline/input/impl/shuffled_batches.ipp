#pragma once

#include <hookline/input/shuffled_batches.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

namespace hookline {

HOOKLINE_INLINE shuffled_batches::shuffled_batches(count examples, count batch_size, batch_options options)
    : examples_{examples.at_least(1, "the number of examples")},
      batch_size_{batch_size.at_least(1, "the batch size")},
      per_epoch_{options.drop_last ? examples_ / batch_size_ : ((examples_ - 1) / batch_size_) + 1},
      epochs_{options.epochs.at_least(0, "the number of epochs")},
      seed_{options.seed},
      drops_last_{options.drop_last} {
  if (per_epoch_ == 0) detail::fail("{} examples do not fill one batch of {}", examples_, batch_size_);
}

HOOKLINE_INLINE shuffled_batches shuffled_batches::shard(count rank, count replicas) const {
  if (rank.at_least(0, "a rank") >= replicas) {
    detail::fail("rank {} is not one of {} replicas", std::int64_t{rank}, std::int64_t{replicas});
  }
  auto part = *this;
  part.rank_ = rank;
  part.replicas_ = replicas;
  return part;
}

HOOKLINE_INLINE std::int64_t shuffled_batches::steps_in_epochs(count epochs) const noexcept {
  return epochs > no_step / per_epoch_ ? no_step : epochs * per_epoch_;
}

HOOKLINE_INLINE every_steps shuffled_batches::every_epochs(count epochs) const {
  return every_steps{steps_in_epochs(epochs)}.following_examples();
}

HOOKLINE_INLINE shuffled_batches::indices shuffled_batches::operator[](std::int64_t position) const {
  const auto [epoch, first] = place_of(order(), origin_, count{position}.at_least(0, "a batch's position"));
  const auto size = order().size_from(first);
  const auto part = order().part;
  const auto key = mix(mix(seed_) + static_cast<std::uint64_t>(epoch));
  indices batch;
  batch.reserve(static_cast<std::size_t>((size / replicas_) + 1));
  for (auto i = part.begin_in(size), end = part.end_in(size); i < end; ++i) batch.push_back(permute(first + i, key));
  return batch;
}

HOOKLINE_INLINE batch_engine shuffled_batches::engine_at(std::int64_t position) const {
  const auto [epoch, first] = place_of(order(), origin_, count{position}.at_least(0, "a batch's position"));
  batch_engine engine{seed_};
  for (const auto key : {epoch, first, rank_}) engine = engine.split(static_cast<std::uint64_t>(key));
  return engine;
}

HOOKLINE_INLINE shuffled_batches::indices shuffled_batches::for_step(std::int64_t step) const {
  return (*this)[step - 1];
}

HOOKLINE_INLINE std::optional<shuffled_batches::indices> shuffled_batches::next(std::int64_t position) const {
  return position - origin_.shift < steps_in_epochs(epochs_) ? std::optional{(*this)[position]} : std::nullopt;
}

HOOKLINE_INLINE shuffled_batches::iterator shuffled_batches::begin() { return begin_at(std::exchange(sought_, 0)); }

HOOKLINE_INLINE shuffled_batches::iterator shuffled_batches::begin() const { return begin_at(0); }

HOOKLINE_INLINE std::int64_t shuffled_batches::permute(std::int64_t index, std::uint64_t key) const noexcept {
  const auto limit = static_cast<std::uint64_t>(examples_);
  const auto bits = std::max(8U, static_cast<unsigned>(std::bit_width(limit - 1)));
  const auto low_bits = bits / 2;
  const std::uint64_t low_mask = (1ULL << low_bits) - 1;
  const std::uint64_t high_mask = (1ULL << (bits - low_bits)) - 1;
  auto place = static_cast<std::uint64_t>(index);
  do {
    auto low = place & low_mask;
    auto high = place >> low_bits;
    for (std::uint64_t round = 0; round < 6; round += 2) {
      high = (high + mix(key ^ (round << 32U) ^ low)) & high_mask;
      low = (low + mix(key ^ ((round + 1) << 32U) ^ high)) & low_mask;
    }
    place = (high << low_bits) | low;
  } while (place >= limit);
  return static_cast<std::int64_t>(place);
}

HOOKLINE_INLINE input_order shuffled_batches::order() const noexcept {
  return {examples_, batch_size_, seed_, drops_last_, {rank_, replicas_, epochs_}};
}

HOOKLINE_INLINE shuffled_batches shuffled_batches::from(const input_origin& origin) const noexcept {
  auto moved = *this;
  moved.origin_ = origin;
  return moved;
}

HOOKLINE_INLINE shuffled_batches::iterator shuffled_batches::begin_at(std::int64_t position) const {
  return {std::make_shared<const shuffled_batches>(*this), position};
}

HOOKLINE_INLINE shuffled_batches::iterator shuffled_batches::begin_at(std::int64_t position, const input_origin& origin,
                                                                      coordinator& /*coord*/) const {
  return from(origin).begin_at(position);
}

}  // namespace hookline
