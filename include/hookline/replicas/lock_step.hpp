#pragma once

#include <hookline/replicas/agreement.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>

namespace hookline::detail {

/// Every replica counts, and one all-reduce makes each update. Where an update takes more gradients than there are
/// replicas, each has a fixed share, so that a run still repeats bit for bit.
template <class IfUsed = void>
class lock_step final : public agreement<> {
 public:
  lock_step(council<>& group, std::int64_t terms, seconds timeout, std::string rules)
      : agreement<>{group, timeout, std::move(rules)},
        share_{(terms + group.size() - 1 - group.rank()) / group.size()},
        scale_{1 / static_cast<double>(terms)} {}

  [[nodiscard]] bool sit_out_until(std::int64_t step) override {
    fail("rank {} cannot wait for step {}: every update needs it; lower replicas_to_aggregate", council_.rank(), step);
  }
  [[nodiscard]] bool is_sitting_out() const noexcept override { return false; }

 private:
  void restart() override { given_ = 0; }

  [[nodiscard]] std::int64_t aggregate(contribution<>& given) override {
    if (share_ > 1 && !completes_share(given)) return step_;
    if (!average(given)) {
      call_meeting();
      return ++step_;
    }
    given.apply(step_ + 1);
    return ++step_;
  }

  /// Adds to this replica's share. Once that is whole, it takes the place of the contribution.
  [[nodiscard]] bool completes_share(const contribution<>& given) {
    const auto purpose = given.purpose().value();
    if (std::exchange(share_purpose_, purpose) != purpose && given_ > 0) {
      fail("the gradients changed shape within step {}", step_ + 1);
    }
    auto& room = given_ == 0 ? share_sums_ : bucket_;
    room.reserve(packed_numbers<>::bytes_for(given));
    const packed_numbers<> terms{room.data(), given};
    const packed_numbers<> sums{share_sums_.data(), given};
    terms.copy_from(given);
    if (given_ > 0) sums.add(terms);
    given_ = (given_ + 1) % share_;
    if (given_ == 0) sums.copy_to(given);
    return given_ == 0;
  }

  /// Returns false, on every replica, if a gradient on any is not finite. The metrics are averaged even so.
  [[nodiscard]] bool average(const contribution<>& given) {
    const bool are_few = packed_numbers<>::bytes_for(given) <= collectives<>::cargo_bytes;
    const auto& gradients = given.gradients;
    const auto numbers = council_.make_cargo(given.metrics.size() + (are_few ? gradients.doubles.size : 0),
                                             are_few ? gradients.floats.size : 0, scale_);
    const auto doubles = numbers.doubles.subspan(given.metrics.size());
    std::copy(given.metrics.begin(), given.metrics.end(), numbers.doubles.begin());
    ballot mine{given.purpose().add(step_)};
    mine.set(ballot::wants_meeting, run_->status.has_boundary_after(step_ + 1) || holds_request());
    if (are_few) {
      gradients.doubles.copy_to(doubles.data());
      gradients.floats.copy_to(numbers.floats.data());
      if (!can_be_summed(doubles, council_.size()) || !can_be_summed(numbers.floats, council_.size())) {
        refuse_gradient(given);
        mine.set(ballot::bad_gradient);
      }
    }

    const auto activity = [&] { return fmt::format("{}is in step {}", given.description(), step_ + 1); };
    const auto votes = council_.vote(mine, activity, numbers);
    if (votes.has(ballot::wants_meeting)) call_meeting();
    std::copy_n(numbers.doubles.begin(), given.metrics.size(), given.metrics.begin());
    if (votes.has(ballot::bad_gradient)) return false;
    if (!are_few) return average_in_segments(gradients.doubles, given) && average_in_segments(gradients.floats, given);
    gradients.doubles.copy_from(doubles.data());
    gradients.floats.copy_from(numbers.floats.data());
    return true;
  }

  template <class T>
  [[nodiscard]] bool average_in_segments(const tensor_runs<T>& tensors, const contribution<>& given) {
    const auto segment = council_.segment_bytes() / sizeof(T);
    const auto average_segment = [&](std::span<T> values) {
      const auto culprit = council_.all_reduce(values, scale_);
      if (culprit == council_.rank()) refuse_gradient(given);
      return !culprit;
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

  std::int64_t share_;
  double scale_;
  std::int64_t given_ = 0;
  std::uint32_t share_purpose_ = 0;
  byte_buffer share_sums_;
  byte_buffer bucket_;
};

}  // namespace hookline::detail
