#pragma once

#include <hookline/replicas/collectives.hpp>
#include <hookline/session/errors.hpp>
#include <hookline/state/detail/path.hpp>
#include <hookline/support/detail/function_ref.hpp>
#include <hookline/support/text.hpp>
#include <hookline/tensor/scan.hpp>

#include <algorithm>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hookline::detail {

/// Removes the first line from a text, and returns it.
inline std::string_view take_line(std::string_view& text) {
  const auto line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

/// What the replicas made of some trouble. All of them have the same.
struct verdict {
  ballot votes;
  std::string message;
  std::exception_ptr thrown;
};

/// Votes, which end alike on every replica: all go on, or all throw.
template <class IfUsed = void>
class council : public collectives<> {
 public:
  using collectives<>::collectives;

  /// What a replica is doing, a line for each thing that must match. It is called only if something does not.
  using description = function_ref<std::string()>;

  /// Returns the merged ballot. If a replica is in trouble or is doing something else, it throws the verdict.
  [[nodiscard]] ballot vote(const ballot& mine, description activity, const cargo& numbers = {}) {
    if (verdict_) std::rethrow_exception(verdict_->thrown);  // Someone caught it before it reached the session.
    const auto votes = merge_ballots(mine, numbers);
    if (votes.worst_trouble() == trouble::none && votes.has_one_purpose()) [[likely]] {
      return votes;
    }
    verdict_ = votes.worst_trouble() == trouble::none ? explain_mismatch(votes, activity()) : hear_trouble(votes, {});
    std::rethrow_exception(verdict_->thrown);
  }

  /// Joins whichever vote the others enter next. The verdict may be about worse trouble elsewhere.
  [[nodiscard]] verdict report(ballot mine, trouble what, std::string_view message, const std::exception_ptr& cause) {
    mine.report(what, rank());
    return hear_trouble(merge_ballots(mine, {}), non_finite_lines(cause).append(message));
  }

  /// The verdict that `vote` threw last. Until it is taken, no other vote can be held.
  [[nodiscard]] std::optional<verdict> take_verdict() { return std::exchange(verdict_, std::nullopt); }

  /// Whether an aggregator lets the replicas drift apart, so that they cannot count on meeting in a collective.
  bool is_drifting = false;

 private:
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

  [[nodiscard]] verdict hear_trouble(const ballot& votes, std::string own_report) {
    const int culprit = votes.troubled_rank();
    const auto heard = broadcast(culprit, std::move(own_report));
    std::string_view rest = heard;
    const auto step = parse_number<std::int64_t>(take_line(rest));
    const std::string name{take_line(rest)};
    const auto message = fmt::format("rank {}: {}", culprit, rest);

    auto thrown = step ? std::make_exception_ptr(non_finite_error{message, name, *step})
                       : std::make_exception_ptr(replica_error{message, culprit});
    if (votes.worst_trouble() == trouble::recoverable) {
      thrown = std::make_exception_ptr(rollback{thrown});
    } else if (votes.worst_trouble() != trouble::error) {
      thrown = std::make_exception_ptr(run_stopped{});
    }
    return {votes, message, thrown};
  }

  [[nodiscard]] verdict explain_mismatch(ballot votes, std::string activity) {
    const auto heard = broadcast(0, first_mismatch(gather(std::move(activity))));
    std::string_view rest = heard;
    const int culprit = parse_number<int>(take_line(rest)).value_or(0);
    votes.report(trouble::error, culprit);
    const std::string message{rest};
    return {votes, message, std::make_exception_ptr(replica_error{message, culprit})};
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

  std::optional<verdict> verdict_;
};

}  // namespace hookline::detail
