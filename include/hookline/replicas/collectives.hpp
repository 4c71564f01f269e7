#pragma once

// Sums follow one binary tree over the ranks, whatever the transport, the size and the timing, so every replica gets
// the same bits, run after run. The ranks beyond the largest power of two first hand their terms to a rank within it.

#include <hookline/replicas/ballot.hpp>
#include <hookline/replicas/detail/arithmetic.hpp>
#include <hookline/replicas/messenger.hpp>
#include <hookline/state/detail/packing.hpp>
#include <hookline/state/detail/path.hpp>
#include <hookline/support/detail/parse_number.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstring>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace hookline::detail {

/// The numbers that travel with a ballot.
struct cargo {
  std::span<double> doubles{};
  std::span<float> floats{};
  double scale = 1;  ///< What their sums are multiplied by.
};

template <class IfUsed = void>
class collectives : public messenger<> {
 public:
  static constexpr std::size_t cargo_bytes = 64 << 10;

  collectives(std::unique_ptr<transport> wire, int own_rank, int ranks)
      : messenger<>{std::move(wire), own_rank, ranks}, core_{static_cast<int>(std::bit_floor(unsigned(ranks)))} {
    outgoing_.reserve(sizeof(ballot) + cargo_bytes);
    incoming_.reserve(segment_bytes());
  }

  /// Room for the next ballot's numbers, of at most cargo_bytes in all.
  [[nodiscard]] cargo make_cargo(std::size_t doubles, std::size_t floats, double scale) const noexcept {
    auto* first = outgoing_.data() + sizeof(ballot);
    return {numbers_at<double>(first, doubles), numbers_at<float>(first + (doubles * sizeof(double)), floats), scale};
  }

  /// Merges the ballots and sums the cargoes, in log2(size) exchanges. The sums mean nothing if the purposes differ.
  [[nodiscard]] ballot merge_ballots(ballot votes, const cargo& numbers) {
    begin_collective();
    const std::span room{incoming_.data(), sizeof votes + cargo_bytes};
    const auto message = [&] {
      std::memcpy(outgoing_.data(), &votes, sizeof votes);
      return std::span{outgoing_.data(), sizeof votes + numbers.doubles.size_bytes() + numbers.floats.size_bytes()};
    };
    const auto absorb = [&](double scale) {
      ballot theirs;
      std::memcpy(&theirs, room.data(), sizeof theirs);
      votes.merge(theirs);
      if (!votes.has_one_purpose()) return;
      const auto* terms = room.data() + sizeof theirs;
      add_and_scale(numbers.doubles, reinterpret_cast<const double*>(terms), scale);
      add_and_scale(numbers.floats, reinterpret_cast<const float*>(terms + numbers.doubles.size_bytes()), scale);
    };

    if (rank() >= core_) {
      send(rank() - core_, message());
      receive(rank() - core_, {outgoing_.data(), room.size()});
      std::memcpy(&votes, outgoing_.data(), sizeof votes);
      return votes;
    }
    if (has_guest()) {
      receive(rank() + core_, room);
      absorb(1);
    }
    for (int distance = 1; distance < core_; distance *= 2) {
      exchange(rank() ^ distance, message(), room);
      absorb(2 * distance == core_ ? numbers.scale : 1);
    }
    if (has_guest()) send(rank() + core_, message());
    if (size() == 1) {
      scale_alone(numbers.doubles, numbers.scale);
      scale_alone(numbers.floats, numbers.scale);
    }
    return votes;
  }

  // The rest may follow a ballot of one purpose, and nothing else.

  /// The most that `all_reduce` takes: what stays in a core's cache, until more ranks make round trips dearer.
  [[nodiscard]] std::size_t segment_bytes() const noexcept { return std::size_t{512 << 10} * std::clamp(core_, 2, 32); }

  /// Sums and scales in place. Each replica sends and receives less than twice the values, however many there are.
  /// If a sum is not finite, every replica learns which rank's term is to blame.
  template <class T>
  [[nodiscard]] std::optional<int> all_reduce(std::span<T> values, double scale) {
    const auto bytes = std::as_writable_bytes(values);
    suspicion_ = no_suspicion;
    bool are_finite = true;
    if (size() == 1) {
      scale_alone(values, scale);
      return first_non_finite(values) ? std::optional{0} : std::nullopt;
    }
    if (rank() >= core_) {
      send(rank() - core_, bytes);
      receive(rank() - core_, bytes);
      are_finite = is_unmarked(values);
    } else {
      if (has_guest()) {
        receive(rank() + core_, {incoming_.data(), bytes.size()});
        add_incoming(values, 1, rank() + core_, 0);
      }
      are_finite = mark(values, halve_and_double(values, scale, 1));
      if (has_guest()) send(rank() + core_, bytes);
    }
    return are_finite ? std::nullopt : std::optional{first_suspect()};
  }

  void send_text(int to, std::string_view text) {
    auto length = text.size();
    send(to, bytes_of(length));
    for (std::size_t at = 0; at < length; at += longest_message) {
      send(to, std::as_bytes(std::span{text.substr(at, longest_message)}));
    }
  }

  [[nodiscard]] std::string receive_text(int from) {
    std::size_t length = 0;
    receive(from, bytes_of(length));
    std::string text(length, '\0');
    for (std::size_t at = 0; at < length; at += longest_message) {
      receive(from, std::as_writable_bytes(std::span{text}.subspan(at, std::min(length - at, longest_message))));
    }
    return text;
  }

  /// The root's text, passed down a binomial tree.
  [[nodiscard]] std::string broadcast(int root, std::string text) {
    const int place = (rank() - root + size()) % size();
    for (int distance = 1; distance < size(); distance *= 2) {
      if (place < distance && place + distance < size()) send_text((rank() + distance) % size(), text);
      if (place >= distance && place < 2 * distance) text = receive_text((rank() - distance + size()) % size());
    }
    return text;
  }

  /// Every rank's text on rank 0, and nothing on the others.
  [[nodiscard]] std::vector<std::string> gather(std::string text) {
    std::vector<std::string> texts;
    if (rank() != 0) {
      send_text(0, text);
      return texts;
    }
    texts.push_back(std::move(text));
    for (int from = 1; from < size(); ++from) texts.push_back(receive_text(from));
    return texts;
  }

 private:
  static constexpr std::size_t longest_message = 1 << 30;

  [[nodiscard]] bool has_guest() const noexcept { return rank() + core_ < size(); }

  template <class T>
  static void scale_alone(std::span<T> values, double scale) {
    if (scale == 1) return;
    for (T& value : values) value *= static_cast<T>(scale);
  }

  /// Each of two partners sums one half, has the farther ranks finish that half, and hands it to the other. Returns
  /// whether all the sums are finite.
  template <class T>
  [[nodiscard]] bool halve_and_double(std::span<T> values, double scale, int distance) {
    const int partner = rank() ^ distance;
    const bool is_last = 2 * distance == core_;
    auto kept = values.first(values.size() / 2);
    auto given = values.subspan(kept.size());
    if (partner < rank()) std::swap(kept, given);
    exchange(partner, std::as_bytes(given), {incoming_.data(), kept.size_bytes()});
    const bool added_well = add_incoming(kept, is_last ? scale : 1, partner, distance);
    const bool are_finite = mark(kept, is_last ? added_well : halve_and_double(kept, scale, 2 * distance));
    exchange(partner, std::as_bytes(kept), std::as_writable_bytes(given));
    return are_finite && is_unmarked(given);
  }

  template <class T>
  bool add_incoming(std::span<T> sums, double scale, int sender, int distance) {
    const auto terms = numbers_at<T>(incoming_.data(), sums.size());
    if (add_and_scale(sums, terms.data(), scale)) return true;
    suspicion_ = std::min(suspicion_, (std::int64_t{distance} * size()) + (first_non_finite(terms) ? sender : rank()));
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

  /// A bad term spoils every later sum, so the suspicion that counts is the one nearest to the tree's leaves.
  [[nodiscard]] int first_suspect() {
    const auto number_in = [](const std::string& text) { return parse_number<std::int64_t>(text).value_or(0); };
    auto first = no_suspicion;
    for (const auto& each : gather(std::to_string(suspicion_))) first = std::min(first, number_in(each));
    return static_cast<int>(number_in(broadcast(0, std::to_string(first))) % size());
  }

  static constexpr auto no_suspicion = std::numeric_limits<std::int64_t>::max();

  std::int64_t suspicion_ = no_suspicion;
  int core_;  ///< The largest power of two among the ranks' number.
  byte_buffer outgoing_;
  byte_buffer incoming_;
};

}  // namespace hookline::detail
