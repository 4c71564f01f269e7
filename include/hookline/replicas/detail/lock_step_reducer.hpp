#pragma once

#include <hookline/replicas/detail/communicator.hpp>
#include <hookline/replicas/detail/packed_numbers.hpp>
#include <hookline/replicas/detail/reducer.hpp>
#include <hookline/replicas/detail/tree_all_reduce.hpp>
#include <hookline/session/update_shares.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

namespace hookline::detail {

/// Every replica counts, and one all-reduce makes each update. Where an update takes more gradients than there are
/// replicas, each one's share depends only on its place in the input, so that a run still repeats bit for bit.
class lock_step_reducer final : public reducer {
 public:
  lock_step_reducer(communicator& group, std::int64_t terms)
      : communicator_{group}, segments_{group}, shares_{terms, {group.rank(), group.size()}} {}

  [[nodiscard]] std::int64_t reduce(contribution& given) override {
    const bool is_last = !needs_more_gradients() || run().status.batch.next == next_batch::none;
    if (!is_last || given_ > 0) add_to_share(given, is_last);
    if (!is_last) return step();
    if (average(given)) {
      given.apply(step() + 1);
    } else {
      schedule_barrier();
    }
    set_step(step() + 1);
    return step();
  }

  [[nodiscard]] bool take_roll_call() noexcept override { return std::exchange(roll_call_is_due_, false); }

  [[nodiscard]] bool needs_more_gradients() const noexcept override {
    if (!shares_.accumulates()) return false;
    const auto& batch = run().status.batch;
    if (batch.epoch_length == 0) return given_ + 1 < shares_.share_of(step());
    return !shares_.ends_update(batch.index, batch.epoch_length);
  }

  [[nodiscard]] std::int64_t unused_gradients() const noexcept override { return given_; }

  void sit_out_until(std::int64_t last) override {
    fail("rank {} cannot wait for step {}: every update needs it; lower replicas_to_aggregate", communicator_.rank(),
         last);
  }

 private:
  void restart() override {
    given_ = 0;
    roll_call_is_due_ = true;
  }

  /// The whole share takes the place of its last contribution.
  void add_to_share(contribution& given, bool is_last) {
    const auto signature = given.signature().value();
    if (std::exchange(share_signature_, signature) != signature && given_ > 0) {
      fail("the gradients changed shape within step {}", step() + 1);
    }
    auto& room = given_ == 0 ? share_sums_ : bucket_;
    room.reserve(packed_numbers::bytes_for(given));
    const packed_numbers terms{room.data(), given};
    const packed_numbers sums{share_sums_.data(), given};
    terms.copy_from(given);
    if (given_++ == 0) {
      share_weight_ = given.weight;
    } else {
      sums.add(terms, share_weight_.merge(given.weight));
    }
    if (!is_last) return;
    sums.copy_to(given);
    given.weight = share_weight_;
    given_ = 0;
  }

  [[nodiscard]] collective_header header_for(const contribution& given) {
    const auto& status = run().status;
    collective_header mine{given.signature().add(step())};
    mine.weight = given.weight;
    mine.state_checksum = take_checksum();
    mine.set(collective_header::wants_barrier, status.has_boundary_after(step() + 1) || has_request());
    mine.set(collective_header::wants_roll_call,
             status.batch.is_read_by_train && status.batch.next != next_batch::exists);
    return mine;
  }

  /// Returns false, on every replica, if a gradient on any is not finite. The metrics are averaged even so.
  [[nodiscard]] bool average(const contribution& given) {
    const bool are_few = packed_numbers::bytes_for(given) <= communicator::payload_bytes;
    const auto& gradients = given.gradients;
    const auto numbers = communicator_.make_payload(given.metrics.size() + (are_few ? gradients.doubles.size : 0),
                                                    are_few ? gradients.floats.size : 0);
    const auto doubles = numbers.doubles.subspan(given.metrics.size());
    const auto pack_numbers = [&] {
      if (are_few) return numbers.copy_from(given);
      std::copy(given.metrics.begin(), given.metrics.end(), numbers.doubles.begin());
    };
    pack_numbers();
    auto mine = header_for(given);
    if (!can_be_summed(doubles, communicator_.size()) || !can_be_summed(numbers.floats, communicator_.size())) {
      refuse_gradient(given, communicator_.rank());
      mine.set(collective_header::bad_gradient);
    }

    const auto activity = [&] { return fmt::format("{}is in step {}", given.description(), step() + 1); };
    const auto merged = communicator_.all_reduce(mine, activity, numbers, pack_numbers);
    merged.weight.require_comparable();
    if (merged.has(collective_header::wants_barrier)) schedule_barrier();
    if (merged.has(collective_header::states_differ)) suspect_drift();
    roll_call_is_due_ = merged.has(collective_header::wants_roll_call);
    std::copy_n(numbers.doubles.begin(), given.metrics.size(), given.metrics.begin());
    if (merged.has(collective_header::bad_gradient)) return false;
    if (are_few) {
      numbers.copy_to(given);
      return true;
    }
    given.multiply_gradients(given.weight.factor_in(merged.weight));
    const double scale = merged.weight.scale();
    return average_in_segments(gradients.doubles, scale, given) && average_in_segments(gradients.floats, scale, given);
  }

  template <class T>
  [[nodiscard]] bool average_in_segments(const tensor_runs<T>& tensors, double scale, const contribution& given) {
    const auto segment = segments_.segment_bytes() / sizeof(T);
    const auto average_segment = [&](std::span<T> values) {
      const auto faulty_rank = segments_.sum(values, scale);
      if (faulty_rank == communicator_.rank()) refuse_gradient(given, communicator_.rank());
      return !faulty_rank;
    };
    for (runs<T> rest = tensors.small_runs; !rest.empty();) {
      std::size_t taken = 0;
      std::size_t size = 0;
      while (taken < rest.size() && size + rest[taken].size() <= segment) size += rest[taken++].size();
      bucket_.reserve(size * sizeof(T));
      const auto packed = numbers_at<T>(bucket_.data(), size);
      pack(rest.first(taken), packed.data());
      if (!average_segment(packed)) return false;
      unpack(packed.data(), rest.first(taken));
      rest = rest.subspan(taken);
    }
    for (const auto run : tensors.large_runs) {
      for (std::size_t at = 0; at < run.size(); at += segment) {
        if (!average_segment(run.subspan(at, std::min(segment, run.size() - at)))) return false;
      }
    }
    return true;
  }

  communicator& communicator_;
  tree_all_reduce segments_;
  update_shares shares_;
  bool roll_call_is_due_ = false;
  std::int64_t given_ = 0;
  part_weight share_weight_;
  std::uint32_t share_signature_ = 0;
  byte_buffer share_sums_;
  byte_buffer bucket_;
};

}  // namespace hookline::detail
