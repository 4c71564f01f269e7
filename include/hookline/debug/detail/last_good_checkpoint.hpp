#pragma once

#include <hookline/checkpoint/detail/file_names.hpp>
#include <hookline/checkpoint/directory.hpp>
#include <hookline/checkpoint/tensor_file.hpp>
#include <hookline/state/detail/path.hpp>
#include <hookline/support/error.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/os/path.hpp>
#include <hookline/tensor/scan.hpp>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace hookline::detail {

struct good_checkpoint {
  tensor_file contents;
  std::int64_t step;
  std::vector<std::string> non_finite{};  ///< The model's entries that are not finite even here.
};

/// The newest checkpoint from before a step that is whole and finite. A save refuses NaN but not infinity, and a state
/// may hold one by design, so where none is all finite this is the newest of those with the fewest such entries.
/// It only reads.
[[nodiscard]] inline good_checkpoint last_good_checkpoint(const std::filesystem::path& directory,
                                                          std::int64_t before_step) {
  std::optional<good_checkpoint> best;
  for (auto steps = list_steps(directory); !steps.empty() && !(best && best->non_finite.empty()); steps.pop_back()) {
    const auto step = steps.back();
    if (step >= before_step) continue;
    try {
      good_checkpoint candidate{tensor_file{checkpoint_path(directory, step)}, step};
      candidate.contents.verify();
      for (const auto& entry : candidate.contents.entries()) {
        if (!entry.name.starts_with(reserved_prefix) && first_non_finite(entry)) {
          candidate.non_finite.push_back(entry.name);
        }
      }
      if (!best || candidate.non_finite.size() < best->non_finite.size()) best = std::move(candidate);
    } catch (const error& unreadable) {
      log_warning("{}; looking for an older checkpoint", unreadable.what());
    }
  }
  if (!best) fail("'{}' has no sound checkpoint from before step {} to replay from", path_text(directory), before_step);
  return std::move(*best);
}

}  // namespace hookline::detail
