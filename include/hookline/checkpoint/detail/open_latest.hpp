#pragma once

#include <hookline/checkpoint/detail/file_names.hpp>
#include <hookline/checkpoint/directory.hpp>
#include <hookline/checkpoint/tensor_file.hpp>
#include <hookline/state/state.hpp>
#include <hookline/support/detail/retry.hpp>
#include <hookline/support/os/path.hpp>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace hookline::detail {

/// A checkpoint that verifies, with the steps and the errors of the newer ones that did not.
struct opened_checkpoint {
  tensor_file contents;
  std::int64_t step;
  std::vector<std::int64_t> damaged_steps;
  std::vector<std::string> damage;
};

/// With no checkpoint in it, a directory is a fresh start only if none was ever set aside there.
inline void require_no_damage(const std::filesystem::path& directory, std::vector<std::string> damage) {
  for (const auto& name : names_in(directory)) {
    if (is_set_aside(name)) damage.push_back(fmt::format("'{}' was set aside earlier", name));
  }
  if (damage.empty()) return;
  fail<damaged_error>(
      "every checkpoint in '{}' is damaged; to start afresh, move them away or use another directory:{}",
      path_text(directory), as_lines(damage));
}

/// The newest of these checkpoints that verifies.
[[nodiscard]] inline std::optional<opened_checkpoint> open_newest_of(const std::filesystem::path& directory,
                                                                     const std::vector<std::int64_t>& steps) {
  std::vector<std::int64_t> damaged_steps;
  std::vector<std::string> damage;
  for (auto left = steps.size(); left > 0; --left) {
    const auto step = steps[left - 1];
    try {
      tensor_file contents{checkpoint_path(directory, step)};
      contents.verify();
      return opened_checkpoint{std::move(contents), step, std::move(damaged_steps), std::move(damage)};
    } catch (const damaged_error& failure) {
      damaged_steps.push_back(step);
      damage.emplace_back(failure.what());
    }
  }
  require_no_damage(directory, std::move(damage));
  return std::nullopt;
}

/// The newest checkpoint that verifies. If one is pruned while we look, there is a newer one, and we look again. On a
/// network file system the listing may be slow to show that, so a file that is gone gets a few more looks regardless.
[[nodiscard]] inline std::optional<opened_checkpoint> open_latest(const std::filesystem::path& directory) {
  for (int looks_left = 5;;) {
    std::vector<std::int64_t> steps;
    try {
      steps = list_steps(directory);
      return open_newest_of(directory, steps);
    } catch (const io_error& failure) {
      if (!steps.empty() && list_steps(directory) != steps) continue;
      if (!is_gone(failure) || looks_left-- == 0) throw;
      std::this_thread::sleep_for(shortest_pause);
    }
  }
}

}  // namespace hookline::detail
