#pragma once

#include <hookline/checkpoint/detail/header.hpp>
#include <hookline/checkpoint/detail/model_files.hpp>
#include <hookline/checkpoint/detail/ties.hpp>
#include <hookline/checkpoint/warm_start.hpp>
#include <hookline/state/detail/path.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/os/path.hpp>
#include <hookline/tensor/detail/convert.hpp>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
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

inline void log_report(const warm_start_report& report, std::string_view file) {
  log_info("warm start from '{}': loaded {} entries", file, report.loaded.size());
  if (!report.converted.empty()) log_info("converted:{}", as_lines(report.converted));
  if (!report.missing.empty()) log_info("left as they were:{}", as_lines(report.missing));
  if (!report.unused.empty()) log_info("in the file, and not used:{}", as_lines(report.unused));
  if (!report.mismatched.empty()) log_warning("passed over:{}", as_lines(report.mismatched));
}

}  // namespace detail

HOOKLINE_INLINE warm_start_report warm_start(const std::filesystem::path& source, state_argument target,
                                             const warm_start_options& options) {
  detail::model_files files{source};
  const auto file = detail::path_text(files.path());
  auto saved = files.take_entries();
  saved.insert(saved.end(), files.aliases().begin(), files.aliases().end());
  warm_start_report report;
  std::vector<state_entry> offered;
  std::vector<std::string> names_in_file;
  detail::path_list only;
  detail::path_list skip;
  detail::path_list rename;
  for (const auto& path : options.only) only.add(path);
  for (const auto& path : options.skip) skip.add(path);
  for (const auto& rule : options.rename) rename.add(rule.from);
  for (auto& entry : saved) {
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
  report.mismatched = detail::complete_ties(offered, entries_of(state_ref{target}));

  const auto release = [&](std::span<const std::byte> bytes) { files.release(bytes); };
  const detail::release_function on_read{release};
  const detail::conversions any{detail::is_convertible, detail::first_overflow, detail::convert_floats};
  state_reader reader{offered, {.partial = true, .converts = &any, .release = &on_read}};
  reader.read(state_ref{target});
  report.missing = reader.findings().missing;
  report.converted = reader.findings().converted;
  for (const auto& problem : reader.findings().problems) report.mismatched.push_back(problem);
  for (const auto& [name, entry, is_taken, is_refused] : reader.index()) {
    if (is_refused || detail::is_placeholder(name, entry->view)) continue;
    if (is_taken) {
      report.loaded.push_back(entry->name);
    } else if (const auto place = static_cast<std::size_t>(entry - offered.data()); place < names_in_file.size()) {
      report.unused.push_back(names_in_file[place]);
    }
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
