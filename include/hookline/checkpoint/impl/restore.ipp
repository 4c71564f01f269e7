#pragma once

#include <hookline/checkpoint/detail/open_latest.hpp>
#include <hookline/checkpoint/detail/relaunch.hpp>
#include <hookline/checkpoint/detail/thread_settings.hpp>
#include <hookline/checkpoint/replica_entries.hpp>
#include <hookline/checkpoint/restore.hpp>
#include <hookline/state/detail/path.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/os/path.hpp>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hookline {

namespace detail {

inline constexpr std::string_view hooks_prefix = "hookline/hooks/";
inline constexpr std::string_view session_prefix = "hookline/session/";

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
  const auto file = path_text(found.path);
  if (!contents.has_checksums()) {
    fail<mismatch_error>(
        "'{}': expected a hookline checkpoint, found another tool's file; use load_state or warm_start", file);
  }
  if (found.metadata.step.value_or(found.step) != found.step) {
    fail<mismatch_error>("'{}' was renamed: expected step {}, found step {}", file, found.step, *found.metadata.step);
  }
  if (found.metadata.replicas != options.replica.count && !options.shared_only) {
    fail<mismatch_error>(
        "'{}' was saved by {} replicas, and this run has {}; set shared_only to restore what they share", file,
        found.metadata.replicas, options.replica.count);
  }
}

/// Fills in how the state and the settings differ from the checkpoint's.
inline void note_differences(restored& found, state_ref target, const restore_outcome& outcome,
                             const restore_options& options) {
  auto settings = options.settings;
  std::vector<state_entry> entries;
  if (options.start != nullptr) {
    settings.insert(options.start->settings().begin(), options.start->settings().end());
  } else {
    list_entries(target, entries, &settings);
  }
  add_thread_settings(settings);
  found.changed_settings = changes_between(found.metadata.settings, settings);
  found.fresh_parts = outcome.absent_parts;
  const auto is_reserved = [](const state_entry& entry) { return entry.name.starts_with(reserved_prefix); };
  const bool is_bare = options.start != nullptr
                           ? std::ranges::count(outcome.unused_reserved, "hookline/session/input_position") > 0
                           : std::ranges::none_of(entries, is_reserved);
  if (is_bare) return;  // A bare model has no hooks to miss.
  for (const auto& name : outcome.unused_reserved) {
    const auto hook = name.substr(0, name.find('.'));
    const bool is_new = found.skipped_hooks.empty() || found.skipped_hooks.back() != hook;
    if (is_new && hook.starts_with(hooks_prefix)) found.skipped_hooks.push_back(hook);
  }
}

inline void log_differences(const restored& found, const restore_options& options) {
  for (const auto& damage : found.damaged) log_warning("{}; falling back to step {}", damage, found.step);
  for (const auto& edit : found.edits) log_info("{}", edit);
  for (const auto& part : found.fresh_parts) {
    if (!part.starts_with(session_prefix)) log_info("'{}' is not in the checkpoint, and starts fresh", part);
  }
  for (const auto& hook : found.skipped_hooks) log_info("'{}' is not in this run, and is skipped", hook);
  for (const auto& change : found.changed_settings) log_warning("since step {} was saved: {}", found.step, change);
  if (found.metadata.replicas != options.replica.count) {
    log_info("step {} was saved by {} replicas: only what they share is restored", found.step, found.metadata.replicas);
  }
}

/// Restores the entries that this replica sees, following any edits since the launch that saved them.
[[nodiscard]] inline restore_outcome restore_as_relaunch(restored& found, const tensor_file& contents, state_ref target,
                                                         const restore_options& options) {
  const int rank = found.metadata.replicas == options.replica.count ? options.replica.rank : no_rank;
  const auto own_view =
      found.metadata.replicas == 1 ? std::vector<state_entry>{} : as_seen_by_rank(contents.entries(), rank);
  const auto& saved = found.metadata.replicas == 1 ? contents.entries() : own_view;
  const auto source = fmt::format("'{}'", path_text(found.path));
  restore_rules rules{.resize = options.resize, .keep_per_replica = rank == no_rank};

  const auto* start = options.start != nullptr ? contents.find(launch_start::prefix) : nullptr;
  if (start == nullptr) return restore_entries(saved, target, rules, source);
  const std::string_view earlier{static_cast<const char*>(start->view.data), start->view.size_bytes()};
  if (earlier == options.start->text()) {
    rules.resize = true;
    return restore_entries(saved, target, rules, source);
  }
  const relaunch compared{saved, earlier, *options.start, target};
  found.edits = compared.edits();
  rules.start = &compared.differences();
  return restore_entries(compared.entries(), target, rules, source);
}

[[nodiscard]] inline restored restore_verified(restored found, const tensor_file& contents, state_ref target,
                                               const restore_options& options) {
  require_resumable(found, contents, options);
  note_differences(found, target, restore_as_relaunch(found, contents, target, options), options);
  log_differences(found, options);
  return found;
}

}  // namespace detail

HOOKLINE_INLINE std::optional<restored> restore_latest(const std::filesystem::path& directory, state_argument target,
                                                       const restore_options& options) {
  const auto opened = detail::open_latest(directory);
  if (!opened) return std::nullopt;
  const auto& contents = opened->contents;
  auto found = detail::restore_verified({.step = opened->step,
                                         .path = contents.path(),
                                         .metadata = checkpoint_metadata_of(contents.metadata()),
                                         .damaged = opened->damage},
                                        contents, target, options);
  if (options.set_damaged_aside) {
    for (const auto step : opened->damaged_steps) detail::set_aside(checkpoint_path(directory, step));
  }
  return found;
}

HOOKLINE_INLINE restored restore_checkpoint(const std::filesystem::path& path, state_argument target,
                                            const restore_options& options) {
  const tensor_file contents{path};
  contents.verify();
  const auto metadata = checkpoint_metadata_of(contents.metadata());
  if (!metadata.step)
    detail::fail<mismatch_error>("'{}' holds no step, so it is no checkpoint; use load_state or warm_start",
                                 detail::path_text(path));
  return detail::restore_verified({.step = *metadata.step, .path = path, .metadata = metadata}, contents, target,
                                  options);
}

}  // namespace hookline
