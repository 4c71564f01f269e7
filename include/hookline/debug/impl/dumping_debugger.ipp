#pragma once

#include <hookline/debug/detail/dump_file.hpp>
#include <hookline/debug/detail/output_directory.hpp>
#include <hookline/debug/detail/tensor_collector.hpp>
#include <hookline/debug/dumping_debugger.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/os/path.hpp>

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <system_error>
#include <utility>

namespace hookline {

HOOKLINE_INLINE dumping_debugger::dumping_debugger(std::filesystem::path directory, hookline::cadence when,
                                                   dump_options options)
    : cadence{when},
      directory_{std::move(directory)},
      selection_{std::move(options.watch)},
      max_bytes_{options.max_bytes.at_least(0, "the dumps' max_bytes")} {}

HOOKLINE_INLINE dumping_debugger::dumping_debugger(dumping_debugger&& other) noexcept = default;
HOOKLINE_INLINE dumping_debugger& dumping_debugger::operator=(dumping_debugger&& other) noexcept = default;
HOOKLINE_INLINE dumping_debugger::~dumping_debugger() = default;

HOOKLINE_INLINE void dumping_debugger::begin(session_control& /*session*/) {
  if (cadence.is_never()) return;
  directory_ = detail::output_directory(directory_, "the dumping debugger");
  used_bytes_ = 0;
  for (const auto id : detail::list_dumps(directory_)) {
    std::error_code gone;
    const auto size = detail::size_at(directory_ / id.file_name(), gone);
    if (!gone) used_bytes_ += static_cast<std::int64_t>(size);
  }
}

HOOKLINE_INLINE void dumping_debugger::on_error(session_control& session, const failure& thrown) {
  if (step_) dump(session, *step_, thrown.what());
}

HOOKLINE_INLINE bool dumping_debugger::wants_tensor(std::string_view name) const {
  return step_ && selection_.includes(*step_, name);
}

HOOKLINE_INLINE void dumping_debugger::start_step(std::int64_t step) {
  collector().clear();
  step_ = step;
}

HOOKLINE_INLINE void dumping_debugger::dump(const session_control& session, std::int64_t step,
                                            std::string_view thrown) {
  step_ = step;
  auto seen =
      collector().with_state(session.saved_state(), step, [this](std::string_view name) { return wants_tensor(name); });
  seen.error = thrown;
  step_.reset();
  collector().clear();
  if (seen.tensors.empty()) return;
  const detail::dump_contents contents{seen};
  const auto size = contents.file_size();
  if (size > max_bytes_ - used_bytes_) {
    return give_up(seen.step, fmt::format("it needs {} bytes, and the dumps in '{}' have {} of the {} in max_bytes",
                                          size, detail::path_text(directory_), used_bytes_, max_bytes_));
  }
  try {
    contents.write_into(directory_);
    used_bytes_ += size;
  } catch (const io_error& problem) {
    give_up(seen.step, problem.what());
  }
}

HOOKLINE_INLINE void dumping_debugger::give_up(std::int64_t step, std::string_view cause) {
  detail::log_warning("step {} and later ones are not dumped: {}", step, cause);
  cadence = never;
}

}  // namespace hookline
