#pragma once

#include <hookline/checkpoint/directory.hpp>
#include <hookline/checkpoint/load.hpp>
#include <hookline/checkpoint/record.hpp>
#include <hookline/support/log.hpp>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hookline {

struct restore_options {
  /// Every container takes the saved size, as in a recovery.
  bool resize = false;
  /// Rename the damaged checkpoints that were passed over. Only the holder of the directory's lock may.
  bool set_damaged_aside = false;
  /// Compared with those that the checkpoint records.
  text_map settings{};
  replica_id replica{};
  /// Accept a checkpoint of another number of replicas, and then leave members marked per_replica as they are.
  bool shared_only = false;
};

/// What a restore did. The lists have also been logged.
struct restored {
  std::int64_t step = 0;
  std::filesystem::path path{};
  checkpoint_record record{};
  std::vector<std::string> damaged{};           ///< The errors of newer checkpoints that were passed over.
  std::vector<std::string> fresh_parts{};       ///< Optional parts that the checkpoint lacks.
  std::vector<std::string> skipped_hooks{};     ///< Hooks' state that no part claims.
  std::vector<std::string> changed_settings{};  ///< Such as "batch size was 64, and is now 128".
};

namespace detail {

inline constexpr std::string_view hooks_prefix = "hookline/hooks/";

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
[[nodiscard]] inline std::optional<opened_checkpoint> open_latest(
    const std::filesystem::path& directory) {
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

/// A setting that only one side names is no change: an evaluator names none.
[[nodiscard]] inline std::vector<std::string> changes_between(const text_map& saved, const text_map& present) {
  std::vector<std::string> changes;
  for (const auto& [name, value] : present) {
    const auto before = saved.find(name);
    if (before == saved.end() || before->second == value) continue;
    changes.push_back(fmt::format("{} was {}, and is now {}", name, before->second, value));
  }
  return changes;
}

inline void require_resumable(const restored& found, const tensor_file& contents, const restore_options& options) {
  const auto& file = found.path.native();
  if (!contents.has_checksums()) {
    fail<mismatch_error>(
        "'{}': expected a hookline checkpoint, found another tool's file; use load_state or warm_start", file);
  }
  if (found.record.step.value_or(found.step) != found.step) {
    fail<mismatch_error>("'{}' was renamed: expected step {}, found step {}", file, found.step, *found.record.step);
  }
  if (found.record.replicas != options.replica.count && !options.shared_only) {
    fail<mismatch_error>(
        "'{}' was saved by {} replicas, and this run has {}; set shared_only to restore what they share", file,
        found.record.replicas, options.replica.count);
  }
}

/// Fills in how the state and the settings differ from the checkpoint's.
inline void note_differences(restored& found, state_ref target, const restore_outcome& outcome, text_map settings) {
  std::vector<state_entry> entries;
  list_entries(target, entries, &settings);
  add_thread_settings(settings);
  found.changed_settings = changes_between(found.record.settings, settings);
  found.fresh_parts = outcome.absent_parts;
  const auto is_reserved = [](const state_entry& entry) { return entry.name.starts_with(reserved_prefix); };
  if (std::none_of(entries.begin(), entries.end(), is_reserved)) return;  // A bare model has no hooks to miss.
  for (const auto& name : outcome.unused_reserved) {
    const auto hook = name.substr(0, name.find('.'));
    const bool is_new = found.skipped_hooks.empty() || found.skipped_hooks.back() != hook;
    if (is_new && hook.starts_with(hooks_prefix)) found.skipped_hooks.push_back(hook);
  }
}

inline void log_differences(const restored& found, const restore_options& options) {
  for (const auto& damage : found.damaged) log_warning("{}; falling back to step {}", damage, found.step);
  for (const auto& part : found.fresh_parts) log_info("'{}' is not in the checkpoint, and starts fresh", part);
  for (const auto& hook : found.skipped_hooks) log_info("'{}' is not in this run, and is skipped", hook);
  for (const auto& change : found.changed_settings) log_warning("since step {} was saved: {}", found.step, change);
  if (found.record.replicas != options.replica.count) {
    log_info("step {} was saved by {} replicas: only what they share is restored", found.step, found.record.replicas);
  }
}

}  // namespace detail

/// Restores the newest checkpoint that is not damaged, all or nothing, and returns nothing if there is none at all.
/// Only damage makes it fall back. If all are damaged, it throws a damaged_error and changes nothing.
inline std::optional<restored> restore_latest(const std::filesystem::path& directory,
                                                                state_argument target,
                                                                const restore_options& options = {}) {
  const auto opened = detail::open_latest(directory);
  if (!opened) return std::nullopt;
  const auto& contents = opened->contents;
  restored found{.step = opened->step,
                 .path = contents.path(),
                 .record = record_of(contents.metadata()),
                 .damaged = opened->damage};
  detail::require_resumable(found, contents, options);
  const int rank = found.record.replicas == options.replica.count ? options.replica.rank : detail::no_rank;
  const auto outcome = detail::restore_from(contents, target, options.resize, rank);
  detail::note_differences(found, target, outcome, options.settings);
  detail::log_differences(found, options);
  if (options.set_damaged_aside) {
    for (const auto step : opened->damaged_steps) detail::set_aside(checkpoint_path(directory, step));
  }
  return found;
}

}  // namespace hookline
