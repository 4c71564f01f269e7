#pragma once

#include <hookline/checkpoint/detail/model_files.hpp>
#include <hookline/checkpoint/export.hpp>
#include <hookline/checkpoint/save.hpp>
#include <hookline/state/detail/path.hpp>
#include <hookline/support/os/path.hpp>

#include <algorithm>
#include <filesystem>
#include <string_view>
#include <vector>

namespace hookline {

HOOKLINE_INLINE void export_weights(const std::filesystem::path& source, const std::filesystem::path& target,
                                    std::string_view member) {
  detail::model_files files{source};
  if (detail::is_same_place(files.path(), target)) {
    detail::fail("cannot export '{}' to itself: a run could no longer resume from it", detail::path_text(target));
  }
  auto entries = files.take_entries();
  std::erase_if(entries, [member](const state_entry& entry) {
    return entry.name.starts_with(detail::reserved_prefix) ||
           !(member.empty() || detail::is_within(entry.name, member));
  });
  if (entries.empty()) {
    detail::fail("'{}' has no entry at or below '{}'", detail::path_text(files.path()), printable(member));
  }
  if (!member.empty()) {
    for (auto& entry : entries) entry.name.erase(0, std::min(member.size() + 1, entry.name.size()));
  }
  save_entries(target, entries);
}

}  // namespace hookline
