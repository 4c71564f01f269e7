#pragma once

#include <hookline/replicas/detail/communicator.hpp>
#include <hookline/replicas/detail/transport.hpp>
#include <hookline/replicas/replica_group.hpp>

#include <memory>
#include <utility>

namespace hookline {

HOOKLINE_INLINE replica_group::replica_group(std::unique_ptr<detail::transport> link, int own_rank, int ranks)
    : communicator_{std::make_shared<detail::communicator>(std::move(link), own_rank, ranks)} {}

HOOKLINE_INLINE replica_group::~replica_group() = default;

HOOKLINE_INLINE int replica_group::rank() const noexcept { return communicator_->rank(); }

HOOKLINE_INLINE int replica_group::size() const noexcept { return communicator_->size(); }

HOOKLINE_INLINE bool replica_group::is_chief() const noexcept { return rank() == 0; }

HOOKLINE_INLINE double replica_group::mean(double value, double weight) {
  if (communicator_->is_drifting) {
    detail::fail(
        "with spare replicas or tokens, mean cannot be called during the run; pass metrics to apply_gradients");
  }
  const auto numbers = communicator_->make_payload(2, 0, 1);
  numbers.doubles[0] = weight == 0 ? 0 : value * weight;
  numbers.doubles[1] = weight;
  const detail::collective_header mine{detail::signature_of(detail::operation::mean)};
  static_cast<void>(communicator_->all_reduce(mine, [] { return "is taking a mean"; }, numbers));
  return numbers.doubles[0] / numbers.doubles[1];
}

}  // namespace hookline
