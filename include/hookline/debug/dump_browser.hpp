#pragma once

#include <hookline/checkpoint/tensor_file.hpp>
#include <hookline/debug/debug_prompt.hpp>
#include <hookline/debug/dump_file.hpp>
#include <hookline/support/error.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace hookline {

namespace detail {

/// The debugger's prompt on what a dumping_debugger wrote. `run` moves from dump to dump, and `run -u` also goes back.
template <class IfUsed = void>
class dump_browser : public debug_prompt<> {
 public:
  using debug_prompt<>::debug_prompt;

  /// Opens a directory of dumps at its first, or any one safetensors file, and answers commands until `exit`.
  void browse(const std::filesystem::path& path) {
    list(path);
    open(0);
    say(situation_ + (record_.tensors.empty() ? "" : tensor_table(select(record_, {}))));
    // The first search covers the dump that happens to be open. A later one starts after the dump in view.
    for (bool is_first = true; const auto order = converse(record_, situation_); is_first = false) {
      order->filter ? search(*order, is_first ? 0 : place_ + 1) : move(*order);
    }
  }

 private:
  struct dump {
    std::int64_t step;
    std::filesystem::path path;
  };

  void list(const std::filesystem::path& path) {
    dumps_.clear();
    if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored)) return dumps_.push_back({0, path});
    for (const auto id : list_dumps(path)) dumps_.push_back({id.step, path / id.file_name()});
    if (dumps_.empty()) fail("there are no dumps, such as step-1.safetensors, in '{}'", path.native());
  }

  /// A dump that cannot be read counts as an empty one, and the situation says why.
  bool open(std::size_t place) {
    place_ = place;
    record_ = {};
    const auto& path = dumps_[place].path;
    situation_ = fmt::format("Dump {} of {}: ", place + 1, dumps_.size());
    try {
      record_ = read_dump(file_.emplace(path));
    } catch (const error& unreadable) {
      situation_ += fmt::format("{}\n", unreadable.what());
      return false;
    }
    situation_ += fmt::format("step {}, with {} tensors, in {}\n", record_.step, record_.tensors.size(), path.native());
    if (!record_.error.empty()) situation_ += fmt::format("An error was thrown: {}\n", record_.error);
    return true;
  }

  void move(const run_order& order) {
    auto target = place_ + static_cast<std::size_t>(order.steps);
    if (order.until_step) {
      const auto is_earlier = [&](const dump& one) { return one.step < *order.until_step; };
      target = static_cast<std::size_t>(std::count_if(dumps_.begin(), dumps_.end(), is_earlier));
    }
    if (target >= dumps_.size()) say("The dumps end before that. This is the last.\n");
    open(std::min(target, dumps_.size() - 1));
    say(situation_ + (order.is_debugged ? tensor_table(select(record_, {})) : ""));
  }

  void search(const run_order& order, std::size_t first) {
    const auto from = place_;
    for (auto place = first; place < dumps_.size(); ++place) {
      if (!open(place)) say(situation_);
      if (const auto found = findings(order, record_); !found.empty()) return say(situation_ + found);
    }
    open(from);
    say(fmt::format("No tensor passes {} from here to the last dump.\n", order.filter->name));
  }

  std::vector<dump> dumps_;
  std::size_t place_ = 0;
  std::optional<tensor_file> file_;
  step_record record_;  ///< It borrows from the file.
  std::string situation_;
};

}  // namespace detail

using dump_browser = detail::dump_browser<>;

}  // namespace hookline
