#pragma once

#include <hookline/replicas/detail/arithmetic.hpp>
#include <hookline/replicas/detail/collectives.hpp>
#include <hookline/replicas/detail/rank_tree.hpp>
#include <hookline/support/detail/byte_buffer.hpp>
#include <hookline/support/detail/parse_number.hpp>
#include <hookline/tensor/scan.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <utility>

namespace hookline::detail {

/// The all-reduce for large data, by recursive halving and doubling. It must follow an all-reduce of one signature.
class tree_all_reduce {
 public:
  explicit tree_all_reduce(point_to_point& group) : group_{group}, tree_{group} { incoming_.reserve(segment_bytes()); }

  /// The most that `sum` takes: what stays in a core's cache, until more ranks make round trips dearer.
  [[nodiscard]] std::size_t segment_bytes() const noexcept {
    return std::size_t{512 << 10} * static_cast<std::size_t>(std::clamp(tree_.size, 2, 32));
  }

  /// Sums and scales in place. Each replica sends and receives less than twice the values, however many there are.
  /// If a sum is not finite, every replica learns which rank's term is to blame.
  template <class T>
  [[nodiscard]] std::optional<int> sum(std::span<T> values, double scale) {
    const auto bytes = std::as_writable_bytes(values);
    first_bad_term_ = no_bad_term;
    bool are_finite = true;
    if (group_.size() == 1) {
      multiply(values, scale);
      return first_non_finite(values) ? std::optional{0} : std::nullopt;
    }
    if (tree_.is_extra) {
      group_.send(tree_.partner, {bytes});
      group_.receive(tree_.partner, bytes);
      are_finite = is_unmarked(values);
    } else {
      if (tree_.has_extra) {
        group_.receive(tree_.partner, {incoming_.data(), bytes.size()});
        add_incoming(values, 1, tree_.partner, 0);
      }
      are_finite = mark(values, halve_and_double(values, scale, 1));
      if (tree_.has_extra) group_.send(tree_.partner, {bytes});
    }
    return are_finite ? std::nullopt : std::optional{rank_of_first_bad_term()};
  }

 private:
  /// Each of two partners sums one half, has the farther ranks finish that half, and hands it to the other. Returns
  /// whether all the sums are finite.
  template <class T>
  [[nodiscard]] bool halve_and_double(std::span<T> values, double scale, int distance) {
    const int partner = group_.rank() ^ distance;
    const bool is_last = 2 * distance == tree_.size;
    auto kept = values.first(values.size() / 2);
    auto given = values.subspan(kept.size());
    if (partner < group_.rank()) std::swap(kept, given);
    group_.send_receive(partner, {std::as_bytes(given)}, {incoming_.data(), kept.size_bytes()});
    const bool added_well = add_incoming(kept, is_last ? scale : 1, partner, distance);
    const bool are_finite = mark(kept, is_last ? added_well : halve_and_double(kept, scale, 2 * distance));
    group_.send_receive(partner, {std::as_bytes(kept)}, std::as_writable_bytes(given));
    return are_finite && is_unmarked(given);
  }

  template <class T>
  bool add_incoming(std::span<T> sums, double scale, int sender, int distance) {
    const auto terms = numbers_at<T>(incoming_.data(), sums.size());
    if (add_and_scale(sums, terms.data(), scale)) return true;
    first_bad_term_ = std::min(
        first_bad_term_, (std::int64_t{distance} * group_.size()) + (first_non_finite(terms) ? sender : group_.rank()));
    return false;
  }

  /// Sums that are not all finite are passed on with a NaN in front, so that no receiver has to read them all.
  template <class T>
  static bool mark(std::span<T> sums, bool are_finite) noexcept {
    if (!are_finite) std::memset(sums.data(), 0xFF, sizeof(T));
    return are_finite;
  }
  template <class T>
  [[nodiscard]] static bool is_unmarked(std::span<T> sums) noexcept {
    return sums.empty() || is_finite(sums.front());
  }

  /// A bad term spoils every later sum, so the one that counts is the one nearest to the tree's leaves.
  [[nodiscard]] int rank_of_first_bad_term() {
    const auto number_in = [](const std::string& text) { return parse_number<std::int64_t>(text).value_or(0); };
    auto first = no_bad_term;
    for (const auto& each : gather(group_, std::to_string(first_bad_term_))) first = std::min(first, number_in(each));
    return static_cast<int>(number_in(broadcast(group_, 0, std::to_string(first))) % group_.size());
  }

  static constexpr auto no_bad_term = std::numeric_limits<std::int64_t>::max();

  point_to_point& group_;
  rank_tree tree_;
  byte_buffer incoming_;
  std::int64_t first_bad_term_ = no_bad_term;  ///< Its level in the tree times the group's size, plus its rank.
};

}  // namespace hookline::detail
