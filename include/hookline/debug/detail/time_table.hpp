#pragma once

#include <hookline/debug/detail/zone_recorder.hpp>
#include <hookline/support/format.hpp>
#include <hookline/support/text.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hookline::detail {

[[nodiscard]] constexpr double in_milliseconds(seconds time) noexcept { return time.count() * 1000; }

/// Adds up zones by name, over any number of steps.
class time_table {
 public:
  /// Further names share one row, so that names made afresh for each step do not fill the memory.
  static constexpr std::size_t max_names = 200;

  struct row {
    std::string name;
    std::int64_t calls = 0;
    seconds total{};  ///< A zone inside another of its own name counts once.
    seconds own{};    ///< The total, less the zones inside.
  };

  /// Takes one step's zones, at least one, in the order that a recorder gives them.
  void add_step(std::span<const timed_zone> zones) {
    struct level {
      const timed_zone* zone;
      std::size_t row;
    };
    std::vector<level> around;
    auto first = zones.front().start;
    auto last = first;
    for (const auto& zone : zones) {
      const auto excludes_it = [&](level outer) {
        return outer.zone->thread != zone.thread || outer.zone->end <= zone.start;
      };
      while (!around.empty() && excludes_it(around.back())) around.pop_back();
      const auto index = row_of(zone.name);
      const auto is_same_name = [&](level outer) { return outer.row == index; };
      ++rows_[index].calls;
      rows_[index].own += zone.end - zone.start;
      if (std::none_of(around.begin(), around.end(), is_same_name)) rows_[index].total += zone.end - zone.start;
      if (!around.empty()) rows_[around.back().row].own -= std::min(zone.end, around.back().zone->end) - zone.start;
      around.push_back({&zone, index});
      first = std::min(first, zone.start);
      last = std::max(last, zone.end);
    }
    ++steps_;
    elapsed_ += last - first;
  }

  [[nodiscard]] std::span<const row> rows() const noexcept { return rows_; }

  /// The means for one step, with the zones that took the most time themselves on top.
  [[nodiscard]] std::string text() const {
    constexpr std::size_t most_lines = 20;
    const auto steps = static_cast<double>(steps_);
    auto table = fmt::format("where the time went in {} traced step{}, of {:.3f} ms on average:\n", steps_,
                             steps_ == 1 ? "" : "s", in_milliseconds(elapsed_) / steps);
    table += "   share     own ms   total ms    calls  zone";
    auto left = rows_;
    for (std::size_t line = 0; line < most_lines && !left.empty(); ++line) {
      const auto top = std::max_element(left.begin(), left.end(), [](auto& a, auto& b) { return a.own < b.own; });
      const auto own = std::max(top->own, seconds{});
      table +=
          fmt::format("\n  {:5.1f}% {:10.3f} {:10.3f} {:8.6g}  {}", elapsed_.count() > 0 ? 100 * own / elapsed_ : 0,
                      in_milliseconds(own) / steps, in_milliseconds(top->total) / steps,
                      static_cast<double>(top->calls) / steps, printable(top->name));
      left.erase(top);
    }
    return left.empty() ? table : fmt::format("{}\n  and {} more", table, left.size());
  }

 private:
  std::size_t row_of(std::string_view name) {
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      if (rows_[i].name == name) return i;
    }
    if (rows_.size() <= max_names) rows_.push_back({std::string{rows_.size() < max_names ? name : "(other zones)"}});
    return rows_.size() - 1;
  }

  std::vector<row> rows_;
  std::int64_t steps_ = 0;
  seconds elapsed_{};
};

}  // namespace hookline::detail
