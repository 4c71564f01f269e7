#pragma once

#include <hookline/checkpoint/checkpoint.hpp>
#include <hookline/checkpoint/detail/header_reader.hpp>

#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "scratch.hpp"

namespace hl = hookline;

using step_list = std::vector<std::int64_t>;

struct small_model {
  BOOST_HANA_DEFINE_STRUCT(small_model, (std::vector<float>, weights), (std::int64_t, count));
};

/// A model that shows which step it is of.
inline small_model model_at(std::int64_t step, std::size_t size = 3) {
  return {std::vector<float>(size, static_cast<float>(step)), step};
}

/// One launch, which saves these steps.
inline void save_steps(const std::filesystem::path& directory, const step_list& steps, hl::store_options options = {}) {
  hl::checkpoint_store store{directory, std::move(options)};
  for (const auto step : steps) store.save(model_at(step), {.step = step});
  store.close();
}

inline step_list steps_in(const std::filesystem::path& directory) {
  step_list steps;
  for (const auto& checkpoint : hl::list_checkpoints(directory)) steps.push_back(checkpoint.step);
  return steps;
}

/// Every name but the lock's, sorted and joined by spaces.
inline std::string files_in(const std::filesystem::path& directory) {
  std::vector<std::string> names;
  for (const auto& item : std::filesystem::directory_iterator{directory})
    names.push_back(item.path().filename().string());
  std::erase(names, ".hookline.lock");
  std::sort(names.begin(), names.end());
  std::string joined;
  for (const auto& name : names) joined += (joined.empty() ? "" : " ") + name;
  return joined;
}

/// The step of the model that a resume gets, or -1 if that is not the whole of one step's model.
inline std::int64_t resumed_step(const std::filesystem::path& directory, const hl::restore_options& options = {}) {
  small_model model{};
  const bool found = hl::restore_latest(directory, model, options).has_value();
  return found && model.weights == model_at(model.count, model.weights.size()).weights ? model.count : -1;
}

inline void cut_short(const std::filesystem::path& path) {
  std::filesystem::resize_file(path, std::filesystem::file_size(path) - 1);
}

/// A safetensors file with this header and this many bytes of data.
inline std::string file_with(const std::string& header, std::size_t data_size = 0) {
  const std::uint64_t length = header.size();
  return std::string{reinterpret_cast<const char*>(&length), sizeof length} + header + std::string(data_size, '\0');
}

/// Rewrites a file as a later release would have, with sound checksums.
inline void make_format_3(const std::filesystem::path& path) {
  auto bytes = read_file(path);
  bytes.replace(bytes.find(R"(format":"1")"), 11, R"(format":"3")");
  bytes.replace(bytes.find("F32"), 3, "Q99");
  const auto crc = hl::detail::header_crc_of(hl::detail::head_of(bytes, ""));
  write_file(path, bytes.replace(hl::detail::header_crc_at, crc.size(), crc));
}

#ifndef _WIN32
/// Runs the work in a forked process, whose exit status is 0, or 1 if the work throws.
inline pid_t start_child(const std::function<void()>& work) {
  const auto child = ::fork();
  if (child < 0) hl::detail::fail("cannot fork");
  if (child != 0) return child;
  try {
    work();
  } catch (...) {
    ::_exit(1);
  }
  ::_exit(0);
}

/// The exit status, or 128 and the signal.
inline int wait_for(pid_t child) {
  int status = 0;
  ::waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
#endif

/// Does the work in another process, where there is a fork, so that it leaves nothing behind in this one.
inline bool succeeds_apart(const std::function<void()>& work) {
#ifdef _WIN32
  work();
  return true;
#else
  return wait_for(start_child(work)) == 0;
#endif
}
