#pragma once

#include <hookline/checkpoint/detail/model_files.hpp>
#include <hookline/checkpoint/detail/ties.hpp>
#include <hookline/checkpoint/load.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/os/path.hpp>
#include <hookline/tensor/detail/convert.hpp>

#include <cstddef>
#include <filesystem>
#include <span>

namespace hookline {

HOOKLINE_INLINE void load_state(const std::filesystem::path& path, state_argument target) {
  detail::load_into(path, target, false);
}

HOOKLINE_INLINE void detail::load_into(const std::filesystem::path& path, state_ref target, bool resize) {
  detail::model_files files{path};
  const auto source = fmt::format("'{}'", detail::path_text(files.path()));
  auto saved = files.take_entries();
  std::vector<state_entry> live;
  live.reserve(saved.size());
  list_entries(target, live);
  if (!files.aliases().empty()) {
    const auto index = detail::index_by_name(live);
    for (const auto& alias : files.aliases()) {
      if (detail::find_in(index, alias.name) != nullptr) saved.push_back(alias);
    }
  }
  if (const auto conflicts = detail::complete_ties(saved, live); !conflicts.empty()) {
    detail::fail<mismatch_error>("{} does not fit the state:{}", source, detail::as_lines(conflicts));
  }
  const auto release = [&](std::span<const std::byte> bytes) { files.release(bytes); };
  const detail::release_function on_read{release};
  const detail::conversions exact{detail::converts_exactly, detail::first_overflow, detail::convert_floats};
  const auto* converts = files.is_ours() ? nullptr : &exact;
  const auto outcome =
      detail::restore_entries(saved, target, {.resize = resize, .converts = converts, .release = &on_read}, source);
  if (!outcome.converted.empty()) detail::log_info("widened from {}:{}", source, detail::as_lines(outcome.converted));
}

}  // namespace hookline
