#pragma once

#include <hookline/checkpoint/detail/file_names.hpp>
#include <hookline/checkpoint/directory.hpp>
#include <hookline/checkpoint/tensor_file.hpp>
#include <hookline/state/state.hpp>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <system_error>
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
      directory.native(), as_lines(damage));
}

/// The newest checkpoint that verifies. If one is pruned while we look, there is a newer one, and we look again.
[[nodiscard]] inline std::optional<opened_checkpoint> open_latest(const std::filesystem::path& directory) {
  const auto steps = list_steps(directory);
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
    } catch (const io_error& failure) {
      if (failure.code() != std::errc::no_such_file_or_directory || list_steps(directory) == steps) throw;
      return open_latest(directory);
    }
  }
  require_no_damage(directory, std::move(damage));
  return std::nullopt;
}

}  // namespace hookline::detail
