#pragma once

#include <hookline/checkpoint/directory.hpp>
#include <hookline/support/detail/crc32c.hpp>
#include <hookline/support/error.hpp>
#include <hookline/support/os/directory.hpp>
#include <hookline/support/os/file.hpp>

#include <algorithm>
#include <filesystem>
#include <span>
#include <string>

namespace hookline::detail {

/// Keeps two runs that have one summary directory from cutting each other's curves. The first leaves an empty marker
/// file there. A later one that starts afresh gets the name of a folder of its own, and the same name at each resume.
[[nodiscard]] inline std::string claim_summaries(const std::filesystem::path& summaries,
                                                 const std::filesystem::path& checkpoints, bool resumes) {
  const auto own = is_present(checkpoints) ? real_path(checkpoints) : std::filesystem::path{};
  if (summaries.empty() || is_same_place(summaries, own)) return {};
  const auto own_text = path_text(own);
  auto run = fmt::format("{:.64}-{:08x}", path_text(own.filename()), crc32c(std::as_bytes(std::span{own_text})));
  const std::string owner = ".hookline.owner.";
  const std::string guest = ".hookline.guest.";
  try {
    make_directories(summaries);
    const auto names = names_in(summaries);
    if (std::ranges::count(names, owner + run) > 0) return {};
    if (std::ranges::count(names, guest + run) > 0) return run;
    const auto is_marker = [&](const std::string& name) { return name.starts_with(owner); };
    const bool is_taken = !resumes && (std::ranges::any_of(names, is_marker) || latest_step(summaries));
    file::create_new(summaries / as_path((is_taken ? guest : owner) + run)).close();
    return is_taken ? run : "";
  } catch (const io_error&) {
    return {};  // The writer will meet the same failure, and report it.
  }
}

}  // namespace hookline::detail
