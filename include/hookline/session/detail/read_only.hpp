#pragma once

#include <hookline/session/detail/random_engines.hpp>
#include <hookline/support/detail/crc32c.hpp>
#include <hookline/support/detail/function_ref.hpp>
#include <hookline/support/log.hpp>
#include <hookline/tensor/host_tensor.hpp>

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace hookline::detail {

/// Each entry's name and checksum.
[[nodiscard]] inline std::vector<std::pair<std::string, std::uint32_t>> checksums_of(state_ref model) {
  std::vector<std::pair<std::string, std::uint32_t>> checksums;
  for (const auto& entry : entries_of(model)) {
    checksums.emplace_back(entry.name, crc32c(host_tensor::dense(entry).view().bytes()));
  }
  return checksums;
}

/// Sets only the engines that have moved, since setting one of cuDNN's reseeds its dropout.
inline void put_back_engines(state_ref model, const snapshot& before) {
  if (before.empty()) return;
  const auto now = engines_of(model);
  auto moved = before.entries();
  std::erase_if(moved, [&](const state_entry& old) {
    return std::ranges::any_of(now, [&](const state_entry& live) {
      return live.name == old.name && std::ranges::equal(live.view.bytes(), old.view.bytes());
    });
  });
  if (!moved.empty()) set_engines(model, snapshot::of(moved));
}

/// Runs work that must not steer training. `checks_rest` has it warn if anything but a random engine has changed.
inline void run_read_only(state_ref model, function_ref<void()> work, bool checks_rest) {
  const auto engines = snapshot::of(engines_of(model));
  const auto before = checksums_of(checks_rest ? model : state_ref{});
  try {
    work();
  } catch (...) {
    put_back_engines(model, engines);
    throw;
  }
  put_back_engines(model, engines);
  const auto after = checksums_of(checks_rest ? model : state_ref{});
  const auto [was, is] = std::ranges::mismatch(before, after);
  if (was == before.end() && is == after.end()) return;
  log_warning(
      "an evaluation has changed '{}' in the state, so evaluating steers this run; with LibTorch, make a "
      "torch_eval_scope at the top of the measure",
      printable(is != after.end() ? is->first : was->first));
}

}  // namespace hookline::detail
