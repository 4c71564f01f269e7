#pragma once

#include <hookline/replicas/detail/arithmetic.hpp>
#include <hookline/replicas/detail/collective_header.hpp>
#include <hookline/replicas/detail/collectives.hpp>
#include <hookline/replicas/detail/rank_tree.hpp>
#include <hookline/session/errors.hpp>
#include <hookline/support/detail/byte_buffer.hpp>
#include <hookline/support/detail/function_ref.hpp>
#include <hookline/support/detail/parse_number.hpp>
#include <hookline/support/text.hpp>
#include <hookline/tensor/scan.hpp>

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

/// The numbers that travel with a collective's header.
struct payload {
  std::span<double> doubles{};
  std::span<float> floats{};
  double scale = 1;  ///< What their sums are multiplied by.
};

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
    outgoing_.reserve(sizeof(collective_header) + payload_bytes);
    incoming_.reserve(sizeof(collective_header) + payload_bytes);
  }

  /// Room for the next all-reduce's numbers, of at most payload_bytes in all.
  [[nodiscard]] payload make_payload(std::size_t doubles, std::size_t floats, double scale) const noexcept {
    auto* first = outgoing_.data() + sizeof(collective_header);
    return {numbers_at<double>(first, doubles), numbers_at<float>(first + (doubles * sizeof(double)), floats), scale};
  }

  /// What a replica is doing, a line for each thing that must match. It is called only if something does not.
  using description = function_ref<std::string()>;

  /// Sums the payloads, and returns the merged header. It throws if a replica has a fault or is doing something else.
  [[nodiscard]] collective_header all_reduce(const collective_header& mine, description activity,
                                             const payload& numbers = {}) {
    if (fault_) std::rethrow_exception(fault_->thrown);  // Someone caught it before it reached the session.
    const auto merged = merge_headers(mine, numbers);
    if (merged.worst_fault() == fault::none && merged.has_one_signature()) [[likely]] {
      return merged;
    }
    fault_ = merged.worst_fault() == fault::none ? explain_mismatch(merged, activity()) : broadcast_fault(merged, {});
    std::rethrow_exception(fault_->thrown);
  }

  /// Reports a fault in whichever all-reduce the others enter next. The result may be about a worse fault elsewhere.
  [[nodiscard]] shared_fault report(collective_header mine, fault what, std::string_view message,
                                    const std::exception_ptr& cause) {
    mine.report(what, rank());
    return broadcast_fault(merge_headers(mine, {}), non_finite_lines(cause).append(message));
  }

  /// The fault that `all_reduce` threw last. Until it is taken, every other all-reduce throws it again.
  [[nodiscard]] std::optional<shared_fault> take_fault() { return std::exchange(fault_, std::nullopt); }

  /// Whether an aggregator lets the replicas drift apart, so that they cannot count on reaching a collective together.
  bool is_drifting = false;

 private:
  /// Merges the headers and sums the payloads, in log2(size) exchanges. The sums mean nothing if the signatures differ.
  [[nodiscard]] collective_header merge_headers(collective_header merged, const payload& numbers) {
    begin_collective();
    const std::span room{incoming_.data(), sizeof merged + payload_bytes};
    const auto message = [&] {
      std::memcpy(outgoing_.data(), &merged, sizeof merged);
      return std::span{outgoing_.data(), sizeof merged + numbers.doubles.size_bytes() + numbers.floats.size_bytes()};
    };
    const auto absorb = [&](double scale) {
      collective_header theirs;
      std::memcpy(&theirs, room.data(), sizeof theirs);
      merged.merge(theirs);
      if (!merged.has_one_signature()) return;
      const auto* terms = room.data() + sizeof theirs;
      add_and_scale(numbers.doubles, reinterpret_cast<const double*>(terms), scale);
      add_and_scale(numbers.floats, reinterpret_cast<const float*>(terms + numbers.doubles.size_bytes()), scale);
    };

    if (tree_.is_extra) {
      send(tree_.partner, message());
      receive(tree_.partner, {outgoing_.data(), room.size()});
      std::memcpy(&merged, outgoing_.data(), sizeof merged);
      return merged;
    }
    if (tree_.has_extra) {
      receive(tree_.partner, room);
      absorb(1);
    }
    for (int distance = 1; distance < tree_.size; distance *= 2) {
      send_receive(rank() ^ distance, message(), room);
      absorb(2 * distance == tree_.size ? numbers.scale : 1);
    }
    if (tree_.has_extra) send(tree_.partner, message());
    if (size() == 1) {
      scale_alone(numbers.doubles, numbers.scale);
      scale_alone(numbers.floats, numbers.scale);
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
  byte_buffer outgoing_;
  byte_buffer incoming_;
  std::optional<shared_fault> fault_;
};

}  // namespace hookline::detail
