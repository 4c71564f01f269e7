#pragma once

#include <hookline/checkpoint/detail/ties.hpp>
#include <hookline/checkpoint/detail/write_entries.hpp>
#include <hookline/checkpoint/save.hpp>
#include <hookline/support/os/directory.hpp>

#include <cstddef>
#include <filesystem>
#include <span>
#include <vector>

namespace hookline {

HOOKLINE_INLINE void save_entries(const std::filesystem::path& path, std::span<const state_entry> entries,
                                  const text_map& metadata) {
  detail::make_durable_directories(detail::directory_of(path));
  detail::atomic_file out{path};
  detail::write_entries(out, entries, metadata);
  out.publish();
}

HOOKLINE_INLINE void detail::save_each_tensor_once(const std::filesystem::path& path,
                                                   std::span<const state_entry> entries, text_map metadata) {
  std::erase_if(metadata, [](const auto& item) { return item.first.starts_with(metadata_key::tied); });
  const auto ties = find_ties(entries);
  if (ties.empty()) return save_entries(path, entries, metadata);
  require_distinct_names(entries);
  std::vector<bool> is_left_out(entries.size());
  for (const auto& group : ties) {
    for (const auto place : std::span{group}.subspan(1)) {
      metadata[fmt::format("{}{}", metadata_key::tied, entries[place].name)] = entries[group.front()].name;
      is_left_out[place] = true;
    }
  }
  std::vector<state_entry> stored;
  for (std::size_t place = 0; place < entries.size(); ++place) {
    if (!is_left_out[place]) stored.push_back(entries[place]);
  }
  save_entries(path, stored, metadata);
}

}  // namespace hookline
