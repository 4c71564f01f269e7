#pragma once

#include <hookline/checkpoint/detail/restore_from.hpp>
#include <hookline/checkpoint/load.hpp>

#include <filesystem>

namespace hookline {

HOOKLINE_INLINE void load_state(const std::filesystem::path& path, state_argument target) {
  const tensor_file source{path};
  source.verify();
  detail::restore_from(source, target, false, 0);
}

}  // namespace hookline
