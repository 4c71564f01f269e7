#pragma once

#include <hookline/checkpoint/detail/header.hpp>
#include <hookline/checkpoint/detail/open_latest.hpp>
#include <hookline/checkpoint/replica_entries.hpp>
#include <hookline/checkpoint/warm_start.hpp>
#include <hookline/state/detail/path.hpp>
#include <hookline/support/log.hpp>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

namespace hookline {

namespace detail {

/// Finds the first of a list of paths that a name is within, without trying each. It borrows the paths.
class path_list {
 public:
  void add(std::string_view path) { places_.emplace(path, size_++); }

  [[nodiscard]] std::optional<std::size_t> first_around(std::string_view name) const {
    auto first = size_;
    for (std::size_t length = 0; size_ != 0 && length <= name.size(); ++length) {
      const auto path = name.substr(0, length);
      const auto found = is_within(name, path) ? places_.find(path) : places_.end();
      if (found != places_.end()) first = std::min(first, found->second);
    }
    return first != size_ ? std::optional{first} : std::nullopt;
  }

 private:
  std::map<std::string_view, std::size_t> places_;
  std::size_t size_ = 0;
};

[[nodiscard]] inline std::string renamed(std::string_view name, const renaming& rule) {
  name.remove_prefix(rule.from.size());
  if (name.starts_with('.')) name.remove_prefix(1);
  return fmt::format("{}{}{}", rule.to, rule.to.empty() || name.empty() ? "" : ".", name);
}

[[nodiscard]] inline tensor_file open_file_or_latest(const std::filesystem::path& path) {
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

HOOKLINE_INLINE warm_start_report warm_start(const std::filesystem::path& source, state_argument target,
                                             const warm_start_options& options) {
  const auto contents = detail::open_file_or_latest(source);
  const auto& file = contents.path().native();
  warm_start_report report;
  std::vector<state_entry> offered;
  std::vector<std::string> names_in_file;
  detail::path_list only;
  detail::path_list skip;
  detail::path_list rename;
  for (const auto& path : options.only) only.add(path);
  for (const auto& path : options.skip) skip.add(path);
  for (const auto& rule : options.rename) rename.add(rule.from);
  for (auto& entry : detail::as_seen_by_rank(contents.entries(), 0)) {
    const bool is_named = only.first_around(entry.name).has_value();
    if (!is_named && entry.name.starts_with(detail::reserved_prefix)) continue;
    if ((!is_named && !options.only.empty()) || skip.first_around(entry.name)) {
      report.unused.push_back(entry.name);
    } else {
      names_in_file.push_back(entry.name);
      if (const auto rule = rename.first_around(entry.name)) {
        entry.name = detail::renamed(entry.name, options.rename[*rule]);
      }
      offered.push_back(std::move(entry));
    }
  }
  if (const auto* twin = detail::find_duplicate(detail::index_by_name(offered))) {
    detail::fail("two entries of '{}' are renamed to '{}'", file, printable(twin->name));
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
