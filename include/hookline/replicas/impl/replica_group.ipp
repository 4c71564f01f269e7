#pragma once

#include <hookline/replicas/detail/communicator.hpp>
#include <hookline/replicas/detail/transport.hpp>
#include <hookline/replicas/replica_group.hpp>

#include <array>
#include <memory>
#include <span>
#include <utility>

namespace hookline {

HOOKLINE_INLINE replica_group::replica_group(std::unique_ptr<detail::transport> link, int own_rank, int ranks)
    : communicator_{std::make_shared<detail::communicator>(std::move(link), own_rank, ranks)} {}

HOOKLINE_INLINE replica_group::~replica_group() = default;

HOOKLINE_INLINE int replica_group::rank() const noexcept { return communicator_->rank(); }

HOOKLINE_INLINE int replica_group::size() const noexcept { return communicator_->size(); }

HOOKLINE_INLINE bool replica_group::is_chief() const noexcept { return rank() == 0; }

HOOKLINE_INLINE void replica_group::sum(std::span<double> numbers) {
  if (communicator_->is_drifting) {
    detail::fail(
        "with spare replicas or tokens, the group cannot take a sum or a mean during the run; pass metrics to "
        "apply_gradients, or use an evaluator");
  }
  communicator_->sum(numbers);
}

HOOKLINE_INLINE double replica_group::mean(double value, double weight) {
  std::array sums{weight == 0 ? 0 : value * weight, weight};
  sum(sums);
  return sums[0] / sums[1];
}

}  // namespace hookline
