#pragma once

#include <hookline/replicas/detail/arithmetic.hpp>
#include <hookline/replicas/detail/collective_header.hpp>
#include <hookline/replicas/detail/collectives.hpp>
#include <hookline/replicas/detail/packed_numbers.hpp>
#include <hookline/replicas/detail/rank_tree.hpp>
#include <hookline/session/errors.hpp>
#include <hookline/support/detail/byte_buffer.hpp>
#include <hookline/support/detail/function_ref.hpp>
#include <hookline/support/detail/parse_number.hpp>
#include <hookline/support/text.hpp>
#include <hookline/tensor/scan.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hookline::detail {

/// A fault, once every replica has been told of it. All of them have the same.
struct shared_fault {
  collective_header merged;
  std::string message;
  std::exception_ptr thrown;
};

/// One replica's end of a group. Its all-reduce ends alike on every replica: all go on, or all throw.
class communicator : public point_to_point {
 public:
  static constexpr std::size_t payload_bytes = 64 << 10;

  communicator(std::unique_ptr<transport> link, int own_rank, int ranks)
      : point_to_point{std::move(link), own_rank, ranks}, tree_{*this} {
    outgoing_->reserve(sizeof(collective_header) + payload_bytes);
    incoming_.reserve(sizeof(collective_header) + payload_bytes);
  }

  /// Room for the numbers that travel with the next all-reduce's header, of at most payload_bytes in all.
  [[nodiscard]] packed_numbers make_payload(std::size_t doubles, std::size_t floats) const noexcept {
    return {outgoing_->data() + sizeof(collective_header), doubles, floats};
  }

  /// What a replica is doing, a line for each thing that must match. It is called only if something does not.
  using description = function_ref<std::string()>;

  /// Merges the headers. It throws if a replica has a fault or is doing something else.
  [[nodiscard]] collective_header all_reduce(const collective_header& mine, description activity) {
    return all_reduce(mine, activity, make_payload(0, 0), [] {});
  }

  /// Also sums the payloads, or averages them if the headers have weights. If another replica only offers its metrics,
  /// this starts again, and calls `refill` to write its payload anew.
  [[nodiscard]] collective_header all_reduce(collective_header mine, description activity,
                                             const packed_numbers& numbers, function_ref<void()> refill) {
    if (fault_) std::rethrow_exception(fault_->thrown);  // Someone caught it before it reached the session.
    const bool is_busy = !mine.has(collective_header::is_between_steps);
    mine.set(collective_header::is_busy, is_busy);
    auto merged = merge_headers(mine, numbers);
    while (is_busy && merged.has(collective_header::offers_metrics) && merged.worst_fault() == fault::none) {
      refill();
      merged = merge_headers(mine, numbers);
    }
    if (merged.worst_fault() == fault::none && merged.is_compatible()) [[likely]] {
      return merged;
    }
    fault_ = merged.worst_fault() == fault::none ? explain_mismatch(merged, activity()) : broadcast_fault(merged, {});
    std::rethrow_exception(fault_->thrown);
  }

  /// Replaces each number by its sum over the replicas.
  void sum(std::span<double> numbers) {
    const collective_header mine{signature_of(operation::sum).add(numbers.size())};
    const auto activity = [length = numbers.size()] { return fmt::format("is summing {} numbers", length); };
    do {
      const auto sums = make_payload(std::min(numbers.size(), payload_bytes / sizeof(double)), 0);
      const auto fill = [&] { std::copy_n(numbers.begin(), sums.doubles.size(), sums.doubles.begin()); };
      fill();
      static_cast<void>(all_reduce(mine, activity, sums, fill));
      std::copy(sums.doubles.begin(), sums.doubles.end(), numbers.begin());
      numbers = numbers.subspan(sums.doubles.size());
    } while (!numbers.empty());
  }

  /// Reports a fault in whichever all-reduce the others enter next. The result may be about a worse fault elsewhere.
  [[nodiscard]] shared_fault report(collective_header mine, fault what, std::string_view message,
                                    const std::exception_ptr& cause) {
    mine.report(what, rank());
    return broadcast_fault(merge_headers(mine, make_payload(0, 0)), non_finite_lines(cause).append(message));
  }

  /// The fault that `all_reduce` threw last. Until it is taken, every other all-reduce throws it again.
  [[nodiscard]] std::optional<shared_fault> take_fault() { return std::exchange(fault_, std::nullopt); }

  /// Whether an aggregator lets the replicas drift apart, so that they cannot count on reaching a collective together.
  bool is_drifting = false;

 private:
  /// Merges the headers and sums the payloads, in log2(size) exchanges. The sums mean nothing if the signatures differ.
  [[nodiscard]] collective_header merge_headers(collective_header merged, const packed_numbers& numbers) {
    begin_collective();
    const std::span room{incoming_.data(), sizeof merged + payload_bytes};
    const auto message = [&] {
      std::memcpy(outgoing_->data(), &merged, sizeof merged);
      const auto size = sizeof merged + numbers.doubles.size_bytes() + numbers.floats.size_bytes();
      return outgoing_bytes{{outgoing_->data(), size}, outgoing_};
    };
    const auto final_scale = [&] { return merged.weight.total > 0 ? merged.weight.scale() : 1; };
    const auto absorb = [&](bool is_last) {
      collective_header theirs;
      std::memcpy(&theirs, room.data(), sizeof theirs);
      const auto factors = merged.merge(theirs);
      if (!merged.has_one_signature()) return;
      const packed_numbers terms{room.data() + sizeof theirs, numbers.doubles.size(), numbers.floats.size()};
      numbers.add(terms, factors, is_last ? final_scale() : 1);
    };

    if (tree_.is_extra) {
      send(tree_.partner, message());
      receive(tree_.partner, {outgoing_->data(), room.size()});
      std::memcpy(&merged, outgoing_->data(), sizeof merged);
      return merged;
    }
    if (tree_.has_extra) {
      receive(tree_.partner, room);
      absorb(false);
    }
    for (int distance = 1; distance < tree_.size; distance *= 2) {
      send_receive(rank() ^ distance, message(), room);
      absorb(2 * distance == tree_.size);
    }
    if (tree_.has_extra) send(tree_.partner, message());
    if (size() == 1) {
      multiply(numbers.doubles, final_scale());
      multiply(numbers.floats, final_scale());
    }
    return merged;
  }

  /// The step and the name of a non_finite_error, or two empty lines.
  [[nodiscard]] static std::string non_finite_lines(const std::exception_ptr& cause) {
    try {
      if (cause) std::rethrow_exception(cause);
    } catch (const rollback& wrapped) {
      return non_finite_lines(wrapped.cause());
    } catch (const non_finite_error& found) {
      return fmt::format("{}\n{}\n", found.step(), printable(found.name()));
    } catch (...) {  // NOLINT(bugprone-empty-catch): any other error travels as its message alone.
    }
    return "\n\n";
  }

  [[nodiscard]] shared_fault broadcast_fault(const collective_header& merged, std::string own_report) {
    const int faulty_rank = merged.faulty_rank();
    const auto received = broadcast(*this, faulty_rank, std::move(own_report));
    std::string_view rest = received;
    const auto step = parse_number<std::int64_t>(take_line(rest));
    const std::string name{take_line(rest)};
    const auto message = fmt::format("rank {}: {}", faulty_rank, rest);

    auto thrown = step ? std::make_exception_ptr(non_finite_error{message, name, *step})
                       : std::make_exception_ptr(replica_error{message, faulty_rank});
    if (merged.worst_fault() == fault::recoverable) {
      thrown = std::make_exception_ptr(rollback{thrown});
    } else if (merged.worst_fault() != fault::error) {
      thrown = std::make_exception_ptr(run_stopped{});
    }
    return {merged, message, thrown};
  }

  [[nodiscard]] shared_fault explain_mismatch(collective_header merged, std::string activity) {
    const auto received = broadcast(*this, 0, first_mismatch(gather(*this, std::move(activity))));
    std::string_view rest = received;
    const int faulty_rank = parse_number<int>(take_line(rest)).value_or(0);
    merged.report(fault::error, faulty_rank);
    const std::string message{rest};
    return {merged, message, std::make_exception_ptr(replica_error{message, faulty_rank})};
  }

  /// A rank that differs from the chief, and on the next line how.
  [[nodiscard]] static std::string first_mismatch(const std::vector<std::string>& activities) {
    for (std::size_t other = 1; other < activities.size(); ++other) {
      for (std::string_view chiefs = activities[0], theirs = activities[other]; !chiefs.empty() || !theirs.empty();) {
        const auto expected = chiefs.empty() ? "has nothing more" : take_line(chiefs);
        const auto found = theirs.empty() ? "has nothing more" : take_line(theirs);
        if (found == expected) continue;
        return fmt::format("{0}\nthe replicas differ: rank {0} {1}, where rank 0 {2}", other, found, expected);
      }
    }
    return "0\nthe replicas differ in how their gradients are nested, or laid out in memory";
  }

  rank_tree tree_;
  std::shared_ptr<byte_buffer> outgoing_ = std::make_shared<byte_buffer>();
  byte_buffer incoming_;
  std::optional<shared_fault> fault_;
};

}  // namespace hookline::detail
