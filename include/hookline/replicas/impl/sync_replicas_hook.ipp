#pragma once

#include <hookline/replicas/detail/make_agreement.hpp>
#include <hookline/replicas/sync_replicas_hook.hpp>

#include <cstdint>
#include <utility>

namespace hookline {

HOOKLINE_INLINE sync_replicas_hook::sync_replicas_hook(replica_group& group, const replica_options& options,
                                                       count num_tokens)
    : agreement_{detail::make_agreement(group.communicator(), options, num_tokens)} {}

HOOKLINE_INLINE void sync_replicas_hook::begin(session_control& session) {
  has_begun_ = true;
  session.join(*agreement_);
  if (!agreement_->repeats_exactly()) session.expect_difference();
  if (const int rank = agreement_->id().rank; session.is_chief() != (rank == 0)) {
    detail::fail("rank {} has is_chief = {}; pass `.is_chief = group.is_chief()`", rank, session.is_chief());
  }
}

HOOKLINE_INLINE void sync_replicas_hook::on_error(session_control& session, const failure& /*what*/) {
  if (!std::exchange(has_begun_, true)) session.join(*agreement_);
}

HOOKLINE_INLINE bool sync_replicas_hook::serves(const session_control& session) const noexcept {
  return agreement_->serves(session.options());
}

HOOKLINE_INLINE std::int64_t sync_replicas_hook::contribute(detail::contribution& given, std::int64_t number) {
  return agreement_->contribute(given, number);
}

HOOKLINE_INLINE std::int64_t sync_replicas_hook::dropped_gradients() const noexcept {
  return agreement_->dropped_gradients();
}

}  // namespace hookline
