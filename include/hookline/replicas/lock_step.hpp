#pragma once

#include <hookline/replicas/agreement.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <utility>

namespace hookline::detail {

/// Every replica counts, and one all-reduce makes each update. Where an update takes more gradients than there are
/// replicas, each has a fixed share, so that a run still repeats bit for bit.
class lock_step final : public agreement {
 public:
  lock_step(council& group, std::int64_t terms, seconds timeout, std::string rules)
      : agreement{group, timeout, std::move(rules)},
        share_{(terms + group.size() - 1 - group.rank()) / group.size()},
        scale_{1 / static_cast<double>(terms)} {}

  void sit_out_until(std::int64_t step) override {
    fail("rank {} cannot wait for step {}: every update needs it; lower replicas_to_aggregate", council_.rank(), step);
  }
  [[nodiscard]] bool is_sitting_out() const noexcept override { return false; }

 private:
  void restart() override { given_ = 0; }

  [[nodiscard]] std::int64_t aggregate(contribution& given) override {
    if (share_ > 1 && !completes_share(given)) return step_;
    if (!average(given)) {
      call_meeting();
      return ++step_;
    }
    given.apply(step_ + 1);
    return ++step_;
  }

  /// Adds to this replica's share. Once that is whole, it takes the place of the contribution.
  [[nodiscard]] bool completes_share(const contribution& given) {
    const auto purpose = given.purpose().value();
    if (std::exchange(share_purpose_, purpose) != purpose && given_ > 0) {
      fail("the gradients changed shape within step {}", step_ + 1);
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
    runs<double> doubles = given.gradients.doubles.small;
    runs<float> floats = given.gradients.floats.small;
    auto room = collectives::cargo_bytes - given.metrics.size_bytes();
    const auto [first_doubles, double_count] = take_runs(doubles, room);
    const auto [first_floats, float_count] = take_runs(floats, room);
    const auto numbers = council_.make_cargo(given.metrics.size() + double_count, float_count, scale_);
    const auto packed_doubles = numbers.doubles.last(double_count);
    std::copy(given.metrics.begin(), given.metrics.end(), numbers.doubles.begin());
    pack(first_doubles, packed_doubles.data());
    pack(first_floats, numbers.floats.data());

    ballot mine{given.purpose().add(step_)};
    mine.set(ballot::wants_meeting, has_boundary_after(*session_, step_ + 1) || holds_request());
    mine.set(ballot::bad_gradient, !accepts(packed_doubles, given) || !accepts(numbers.floats, given));
    const auto activity = [&] { return fmt::format("{}is in step {}", given.description(), step_ + 1); };
    const auto votes = council_.vote(mine, activity, numbers);
    if (votes.has(ballot::wants_meeting)) call_meeting();
    std::copy_n(numbers.doubles.begin(), given.metrics.size(), given.metrics.begin());
    if (votes.has(ballot::bad_gradient)) return false;

    unpack(packed_doubles.data(), first_doubles);
    unpack(numbers.floats.data(), first_floats);
    return average_rest<double>(doubles, given.gradients.doubles.large, given) &&
           average_rest<float>(floats, given.gradients.floats.large, given);
  }

  /// Takes the leading runs that fit, and returns them with their number of elements.
  template <class T>
  [[nodiscard]] static std::pair<runs<T>, std::size_t> take_runs(runs<T>& rest, std::size_t& room) noexcept {
    std::size_t taken = 0;
    std::size_t bytes = 0;
    while (taken < rest.size() && bytes + rest[taken].size_bytes() <= room) bytes += rest[taken++].size_bytes();
    room -= bytes;
    return {std::exchange(rest, rest.subspan(taken)).first(taken), bytes / sizeof(T)};
  }

  template <class T>
  [[nodiscard]] bool average_rest(runs<T> small, runs<T> large, const contribution& given) {
    while (!small.empty()) {
      auto room = council_.segment_bytes();
      bucket_.reserve(room);
      const auto [taken, size] = take_runs(small, room);
      const auto packed = numbers_at<T>(bucket_.data(), size);
      pack(taken, packed.data());
      if (!average_segment(packed, given)) return false;
      unpack(packed.data(), taken);
    }
    const auto segment = council_.segment_bytes() / sizeof(T);
    for (const auto run : large) {
      for (std::size_t at = 0; at < run.size(); at += segment) {
        if (!average_segment(run.subspan(at, std::min(segment, run.size() - at)), given)) return false;
      }
    }
    return true;
  }

  /// The ballot has gone by now, so a replica tells of a bad value with a NaN in the first sum, which all of them get.
  template <class T>
  [[nodiscard]] bool average_segment(std::span<T> values, const contribution& given) {
    if (!accepts(values, given)) std::memset(values.data(), 0xFF, sizeof(T));
    council_.all_reduce(values, scale_);
    return !first_non_finite(values.first(1));
  }

  template <class T>
  [[nodiscard]] bool accepts(std::span<T> values, const contribution& given) {
    if (can_be_summed(values, council_.size())) [[likely]] {
      return true;
    }
    refuse_gradient(given);
    return false;
  }

  std::int64_t share_;
  double scale_;
  std::int64_t given_ = 0;
  std::uint32_t share_purpose_ = 0;
  byte_buffer share_sums_;
  byte_buffer bucket_;
};

}  // namespace hookline::detail
