#pragma once

#include <hookline/checkpoint/tensor_file.hpp>
#include <hookline/debug/detail/debug_prompt.hpp>
#include <hookline/debug/detail/dump_file.hpp>
#include <hookline/support/error.hpp>
#include <hookline/support/os/path.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace hookline::detail {

/// What a dump_browser does: it keeps one dump open, and moves to another as the commands say.
class dump_navigator {
 public:
  explicit dump_navigator(debug_prompt prompt) : prompt_{std::move(prompt)} {}

  [[nodiscard]] debug_prompt& prompt() noexcept { return prompt_; }

  void browse(const std::filesystem::path& path) {
    list(path);
    open(0);
    prompt_.say(situation_ + (seen_.tensors.empty() ? "" : tensor_table(debug_prompt::select(seen_, {}))));
    // The first search covers the dump that happens to be open. A later one starts after the dump in view.
    for (bool is_first = true; const auto run = prompt_.read_commands(seen_, situation_); is_first = false) {
      run->filter ? search(*run, is_first ? 0 : place_ + 1) : move(*run);
    }
  }

 private:
  struct dump {
    std::int64_t step;
    std::filesystem::path path;
  };

  void list(const std::filesystem::path& path) {
    dumps_.clear();
    if (is_file(path)) return dumps_.push_back({0, path});
    for (const auto id : list_dumps(path)) dumps_.push_back({id.step, path / id.file_name()});
    if (dumps_.empty()) fail("there are no dumps, such as step-1.safetensors, in '{}'", path_text(path));
  }

  /// A dump that cannot be read counts as an empty one, and the situation says why.
  bool open(std::size_t place) {
    place_ = place;
    seen_ = {};
    const auto& path = dumps_[place].path;
    situation_ = fmt::format("Dump {} of {}: ", place + 1, dumps_.size());
    try {
      seen_ = read_dump(file_.emplace(path));
    } catch (const error& unreadable) {
      situation_ += fmt::format("{}\n", unreadable.what());
      return false;
    }
    situation_ += fmt::format("step {}, with {} tensors, in {}\n", seen_.step, seen_.tensors.size(), path_text(path));
    if (!seen_.error.empty()) situation_ += fmt::format("An error was thrown: {}\n", seen_.error);
    return true;
  }

  void move(const run_command& run) {
    auto target = place_ + static_cast<std::size_t>(run.steps);
    if (run.until_step) {
      const auto is_earlier = [&](const dump& one) { return one.step < *run.until_step; };
      target = static_cast<std::size_t>(std::count_if(dumps_.begin(), dumps_.end(), is_earlier));
    }
    if (target >= dumps_.size()) prompt_.say("The dumps end before that. This is the last.\n");
    open(std::min(target, dumps_.size() - 1));
    prompt_.say(situation_ + (run.is_debugged ? tensor_table(debug_prompt::select(seen_, {})) : ""));
  }

  void search(const run_command& run, std::size_t first) {
    const auto from = place_;
    for (auto place = first; place < dumps_.size(); ++place) {
      if (!open(place)) prompt_.say(situation_);
      if (const auto found = debug_prompt::findings(run, seen_); !found.empty()) return prompt_.say(situation_ + found);
    }
    open(from);
    prompt_.say(fmt::format("No tensor passes {} from here to the last dump.\n", run.filter->name));
  }

  debug_prompt prompt_;
  std::vector<dump> dumps_;
  std::size_t place_ = 0;
  std::optional<tensor_file> file_;
  step_tensors seen_;  ///< It borrows from the file.
  std::string situation_;
};

}  // namespace hookline::detail
