#pragma once

#include <hookline/checkpoint/detail/write_entries.hpp>
#include <hookline/checkpoint/save.hpp>
#include <hookline/support/os/directory.hpp>

#include <filesystem>
#include <span>

namespace hookline {

HOOKLINE_INLINE void save_entries(const std::filesystem::path& path, std::span<const state_entry> entries,
                                  const text_map& metadata) {
  detail::make_durable_directories(detail::directory_of(path));
  detail::atomic_file out{path};
  detail::write_entries(out, entries, metadata);
  out.publish();
}

}  // namespace hookline
