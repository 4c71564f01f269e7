#pragma once

#include <hookline/replicas/detail/communicator.hpp>
#include <hookline/replicas/detail/packed_numbers.hpp>
#include <hookline/replicas/detail/reducer.hpp>
#include <hookline/replicas/detail/tree_all_reduce.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

namespace hookline::detail {

/// Every replica counts, and one all-reduce makes each update. Where an update takes more gradients than there are
/// replicas, each has a fixed share, so that a run still repeats bit for bit.
class lock_step_reducer final : public reducer {
 public:
  lock_step_reducer(communicator& group, std::int64_t terms)
      : communicator_{group},
        segments_{group},
        share_{(terms + group.size() - 1 - group.rank()) / group.size()},
        scale_{1 / static_cast<double>(terms)} {}

  [[nodiscard]] std::int64_t reduce(contribution& given) override {
    if (share_ > 1 && !completes_share(given)) return step();
    if (average(given)) {
      given.apply(step() + 1);
    } else {
      schedule_barrier();
    }
    set_step(step() + 1);
    return step();
  }

  void sit_out_until(std::int64_t last) override {
    fail("rank {} cannot wait for step {}: every update needs it; lower replicas_to_aggregate", communicator_.rank(),
         last);
  }

 private:
  void restart() override { given_ = 0; }

  /// Adds to this replica's share. Once that is whole, it takes the place of the contribution.
  [[nodiscard]] bool completes_share(const contribution& given) {
    const auto signature = given.signature().value();
    if (std::exchange(share_signature_, signature) != signature && given_ > 0) {
      fail("the gradients changed shape within step {}", step() + 1);
    }
    auto& room = given_ == 0 ? share_sums_ : bucket_;
    room.reserve(packed_numbers::bytes_for(given));
    const packed_numbers terms{room.data(), given};
    const packed_numbers sums{share_sums_.data(), given};
    terms.copy_from(given);
    if (given_ > 0) sums.add(terms);
    given_ = (given_ + 1) % share_;
    if (given_ == 0) sums.copy_to(given);
    return given_ == 0;
  }

  /// Returns false, on every replica, if a gradient on any is not finite. The metrics are averaged even so.
  [[nodiscard]] bool average(const contribution& given) {
    const bool are_few = packed_numbers::bytes_for(given) <= communicator::payload_bytes;
    const auto& gradients = given.gradients;
    const auto numbers = communicator_.make_payload(given.metrics.size() + (are_few ? gradients.doubles.size : 0),
                                                    are_few ? gradients.floats.size : 0, scale_);
    const auto doubles = numbers.doubles.subspan(given.metrics.size());
    std::copy(given.metrics.begin(), given.metrics.end(), numbers.doubles.begin());
    collective_header mine{given.signature().add(step())};
    mine.set(collective_header::wants_barrier, run().status.has_boundary_after(step() + 1) || has_request());
    if (are_few) {
      gradients.doubles.copy_to(doubles.data());
      gradients.floats.copy_to(numbers.floats.data());
      if (!can_be_summed(doubles, communicator_.size()) || !can_be_summed(numbers.floats, communicator_.size())) {
        refuse_gradient(given, communicator_.rank());
        mine.set(collective_header::bad_gradient);
      }
    }

    const auto activity = [&] { return fmt::format("{}is in step {}", given.description(), step() + 1); };
    const auto merged = communicator_.all_reduce(mine, activity, numbers);
    if (merged.has(collective_header::wants_barrier)) schedule_barrier();
    std::copy_n(numbers.doubles.begin(), given.metrics.size(), given.metrics.begin());
    if (merged.has(collective_header::bad_gradient)) return false;
    if (!are_few) return average_in_segments(gradients.doubles, given) && average_in_segments(gradients.floats, given);
    gradients.doubles.copy_from(doubles.data());
    gradients.floats.copy_from(numbers.floats.data());
    return true;
  }

  template <class T>
  [[nodiscard]] bool average_in_segments(const tensor_runs<T>& tensors, const contribution& given) {
    const auto segment = segments_.segment_bytes() / sizeof(T);
    const auto average_segment = [&](std::span<T> values) {
      const auto faulty_rank = segments_.sum(values, scale_);
      if (faulty_rank == communicator_.rank()) refuse_gradient(given, communicator_.rank());
      return !faulty_rank;
    };
    for (runs<T> rest = tensors.small; !rest.empty();) {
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
    for (const auto run : tensors.large) {
      for (std::size_t at = 0; at < run.size(); at += segment) {
        if (!average_segment(run.subspan(at, std::min(segment, run.size() - at)))) return false;
      }
    }
    return true;
  }

  communicator& communicator_;
  tree_all_reduce segments_;
  std::int64_t share_;
  double scale_;
  std::int64_t given_ = 0;
  std::uint32_t share_signature_ = 0;
  byte_buffer share_sums_;
  byte_buffer bucket_;
};

}  // namespace hookline::detail
