#pragma once

#include <hookline/checkpoint/restore.hpp>

#include <algorithm>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace hookline {

/// Replaces the start of a name, in whole steps: "encoder" covers "encoder.w" and not "encoder2.w". An empty `from`
/// adds a prefix to every name, and an empty `to` drops one.
struct renaming {
  std::string from;
  std::string to;
};

struct warm_start_options {
  /// Paths in the file to take. With none given, all are.
  std::vector<std::string> only{};
  /// Paths in the file to leave out.
  std::vector<std::string> skip{};
  /// From the file's names to the state's. The first that applies is used.
  std::vector<renaming> rename{};
  /// Pass over an entry of another shape or dtype, where the default is an error.
  bool skip_mismatched = false;
};

struct warm_start_report {
  std::vector<std::string> loaded{};      ///< By their names in the state.
  std::vector<std::string> missing{};     ///< In the state, and given nothing.
  std::vector<std::string> unused{};      ///< In the file, and left out or not in the state.
  std::vector<std::string> mismatched{};  ///< A sentence for each that was passed over.
};

namespace detail {

[[nodiscard]] inline bool is_within_any(std::string_view name, const std::vector<std::string>& paths) {
  return std::any_of(paths.begin(), paths.end(), [&](const std::string& path) { return is_within(name, path); });
}

[[nodiscard]] inline std::string renamed(std::string_view name, const std::vector<renaming>& rules) {
  for (const auto& [from, to] : rules) {
    if (!is_within(name, from)) continue;
    name.remove_prefix(from.size());
    if (name.starts_with('.')) name.remove_prefix(1);
    return formatted("{}{}{}", to, to.empty() || name.empty() ? "" : ".", name);
  }
  return std::string{name};
}

template <class IfUsed = void>
[[nodiscard]] tensor_file open_file_or_latest(const std::filesystem::path& path) {
  if (std::error_code ignored; !std::filesystem::is_directory(path, ignored)) {
    tensor_file contents{path};
    contents.verify();
    return contents;
  }
  auto opened = open_latest(path);
  if (!opened) fail("there is no checkpoint in '{}' to start from", path.native());
  for (const auto& damage : opened->damage) log_warning("{}; falling back to step {}", damage, opened->step);
  return std::move(opened->contents);
}

inline void log_report(const warm_start_report& report, std::string_view file) {
  log_info("warm start from '{}': loaded {} entries", file, report.loaded.size());
  if (!report.missing.empty()) log_info("left as they were:{}", as_lines(report.missing));
  if (!report.unused.empty()) log_info("in the file, and not used:{}", as_lines(report.unused));
  if (!report.mismatched.empty()) log_warning("passed over:{}", as_lines(report.mismatched));
}

}  // namespace detail

/// Loads what a file, or a directory's newest checkpoint, has in common with the state, and logs and returns what it
/// did. It is an error if they have nothing in common, and after any error the state is unchanged.
template <class IfUsed = void>
[[gnu::noinline]] warm_start_report warm_start(const std::filesystem::path& source, state_argument target,
                                                      const warm_start_options& options = {}) {
  const auto contents = detail::open_file_or_latest(source);
  const auto& file = contents.path().native();
  warm_start_report report;
  std::vector<state_entry> offered;
  std::vector<std::string> names_in_file;
  for (auto& entry : detail::as_seen_by_rank(contents.entries(), 0)) {
    const bool is_named = detail::is_within_any(entry.name, options.only);
    if (!is_named && entry.name.starts_with(detail::reserved_prefix)) continue;
    if ((!is_named && !options.only.empty()) || detail::is_within_any(entry.name, options.skip)) {
      report.unused.push_back(entry.name);
    } else {
      names_in_file.push_back(std::exchange(entry.name, detail::renamed(entry.name, options.rename)));
      offered.push_back(std::move(entry));
    }
  }
  if (const auto* twin = detail::find_duplicate(offered)) {
    detail::fail("two entries of '{}' are renamed to '{}'", file, detail::printable(twin->name));
  }

  state_reader reader{offered, {.partial = true}};
  reader.read(state_ref{target});
  report.missing = reader.findings().missing;
  report.mismatched = reader.findings().problems;
  for (const auto& [name, entry, is_taken, is_refused] : reader.index()) {
    if (is_refused || detail::is_placeholder(name, entry->view)) continue;
    is_taken ? report.loaded.push_back(entry->name) : report.unused.push_back(names_in_file[entry - offered.data()]);
  }
  if (!report.mismatched.empty() && !options.skip_mismatched) {
    detail::fail<mismatch_error>("'{}' does not fit the state; skip these, or set skip_mismatched:{}", file,
                                 detail::as_lines(report.mismatched));
  }
  if (report.loaded.empty()) {
    detail::fail<mismatch_error>("nothing in '{}' fits the state. The state lacks:{}\nThe file lacks:{}", file,
                                 detail::as_lines(report.unused), detail::as_lines(report.missing));
  }
  reader.begin_commit();
  reader.read(state_ref{target});
  detail::log_report(report, file);
  return report;
}

}  // namespace hookline
