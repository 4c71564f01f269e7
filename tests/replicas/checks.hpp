#pragma once

#include <hookline/checkpoint/checkpoint.hpp>
#include <hookline/checkpoint/detail/file_names.hpp>

#include <atomic>
#include <chrono>
#include <filesystem>
#include <limits>
#include <thread>
#include <vector>

#include "catch.hpp"
#include "job.hpp"
#include "scratch.hpp"

inline constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

inline hl::session_options options_for(const hl::replica_group& group) { return {.is_chief = group.is_chief()}; }

inline void check_all_end(const std::vector<outcome>& outcomes, std::int64_t step, hl::stop_reason why) {
  for (const auto& seen : outcomes) {
    INFO(seen.error);
    CHECK_FALSE(seen.thrown);
    CHECK(seen.result.global_step == step);
    CHECK(seen.result.reason == why);
    CHECK(seen.state.updates == step);
    CHECK(seen.state.weights == outcomes[0].state.weights);
  }
}

inline void check_all_fail(const std::vector<outcome>& outcomes, const std::string& part) {
  for (const auto& seen : outcomes) CHECK_THAT(seen.error, mentions(part));
}

inline void check_same_states(const std::vector<outcome>& first, const std::vector<outcome>& second) {
  for (std::size_t rank = 0; rank < first.size(); ++rank) {
    CHECK(hl::first_difference(first[rank].state, second[rank].state).value_or("none") == "none");
  }
}

inline std::vector<std::int64_t> saved_steps(const std::filesystem::path& directory) {
  return hl::detail::list_steps(directory);
}

/// Holds a replica back without a guess at how long the others take. It gives up after half a minute.
inline void hold_until(const std::function<bool()>& is_released) {
  for (int i = 0; i < 30'000 && !is_released(); ++i) std::this_thread::sleep_for(std::chrono::milliseconds{1});
}
