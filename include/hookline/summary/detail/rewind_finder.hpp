#pragma once

#include <hookline/summary/detail/parse_parts.hpp>
#include <hookline/summary/detail/run_cursor.hpp>
#include <hookline/summary/detail/scalar_record.hpp>

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

namespace hookline::detail {

/// Finds the steps of a run's START records, passing quickly over the rest.
class rewind_finder : public run_cursor {
 public:
  explicit rewind_finder(const std::filesystem::path& path) : run_cursor{path, {.skip_damage = true}} {}

  [[nodiscard]] std::vector<std::int64_t> find_all() {
    std::vector<std::int64_t> steps;
    const auto examine = [&steps](std::string_view payload) {
      if (const auto step = start_step_of(payload)) steps.push_back(*step);
    };
    while (parse_next(examine)) records().consume(leading_summaries(records().unread()));
    return steps;
  }
};

}  // namespace hookline::detail
