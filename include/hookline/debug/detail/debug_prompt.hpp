#pragma once

#include <hookline/debug/detail/command_line.hpp>
#include <hookline/debug/detail/inspection.hpp>
#include <hookline/debug/detail/name_pattern.hpp>
#include <hookline/debug/detail/step_tensors.hpp>
#include <hookline/debug/detail/terminal.hpp>
#include <hookline/support/error.hpp>

#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hookline::detail {

struct named_filter {
  std::string name;
  tensor_filter passes;
};

/// What a `run` command asks for.
struct run_command {
  std::int64_t steps = 1;
  std::optional<std::int64_t> until_step{};
  bool is_debugged = true;
  std::optional<named_filter> filter{};
  std::optional<name_pattern> excluded{};
};

inline constexpr std::string_view prompt_help = R"(run, r                    take one step, and look at it
  -t N                    take N steps, and look at the last
  -u STEP                 go on until this step, and look at it
  -n                      take one step without looking at it
  -f FILTER [-e PATTERN]  go on until a tensor passes the filter; -e leaves out names that match
list_tensors, lt          list the tensors, in the order in which they came about
  PATTERN                 only names that this regular expression matches from their start
  -f FILTER               only those that pass the filter
  -a                      all of a long list
print_tensor, pt NAME     print a tensor and its statistics; NAME may end in a slice, such as [0, 2:5, ::2]
  -s                      only the statistics
  -a                      all elements of a large one
print_feed, pf [NAME]     print a value that a hook fed, or list them
run_info, ri              say where the run stands, and name the filters
help, h                   print this
exit, quit, q             stop; so does the end of the input
)";

/// The debugger's command line, for a live run or for dumps. It uses standard input and output, or these streams.
class debug_prompt {
 public:
  debug_prompt() = default;
  debug_prompt(std::istream& in, std::ostream& out) : terminal_{in, out} {}

  /// Replaces any filter of that name. `has_inf_or_nan` is there from the start.
  void add_tensor_filter(std::string name, tensor_filter passes) {
    if (name.empty() || !passes) fail("a tensor filter needs a name and a function");
    std::erase_if(filters_, [&](const named_filter& known) { return known.name == name; });
    filters_.push_back({std::move(name), std::move(passes)});
  }

  void say(std::string_view text) const { terminal_.write(text); }

  /// Answers commands about a step until one says to run. Returns nothing if it is time to stop.
  [[nodiscard]] std::optional<run_command> read_commands(const step_tensors& seen, const std::string& situation) const {
    while (const auto text = terminal_.ask("hookline> ")) {
      try {
        command_line line{*text};
        const auto command = line.take_word();
        if (command == "run" || command == "r") return run_command_from(line);
        if (command == "exit" || command == "quit" || command == "q") break;
        if (command) say(answer(*command, line, seen, situation));
        line.require_done();
      } catch (...) {
        say(message_of(std::current_exception()) + '\n');
      }
    }
    return std::nullopt;
  }

  /// What to tell the user if the command's filter stops at this step, and otherwise nothing. A filter that throws
  /// stops there too.
  [[nodiscard]] static std::string findings(const run_command& run, const step_tensors& seen) {
    if (!run.filter) return "";
    try {
      const auto passed = select(seen, [&](const debug_tensor& tensor) {
        return !(run.excluded && run.excluded->matches(tensor.name)) && run.filter->passes(tensor);
      });
      if (passed.empty()) return "";
      return fmt::format("These pass {}, earliest first:\n{}", run.filter->name, tensor_table(passed));
    } catch (...) {
      return fmt::format("The filter {} threw: {}\n", run.filter->name, message_of(std::current_exception()));
    }
  }

  /// With no filter, all of them.
  [[nodiscard]] static tensor_list select(const step_tensors& seen, const tensor_filter& passes) {
    tensor_list passed;
    for (const auto& tensor : seen.tensors) {
      if (!passes || passes(tensor)) passed.push_back(&tensor);
    }
    return passed;
  }

 private:
  [[nodiscard]] std::string answer(std::string_view command, command_line& line, const step_tensors& seen,
                                   const std::string& situation) const {
    if (command == "list_tensors" || command == "lt") return list_tensors(line, seen);
    if (command == "print_tensor" || command == "pt") return print(line, select(seen, {}), false);
    if (command == "print_feed" || command == "pf") {
      const auto is_feed = [](const debug_tensor& tensor) { return tensor.name.starts_with(feeds_group); };
      return print(line, select(seen, is_feed), true);
    }
    if (command == "run_info" || command == "ri") return fmt::format("{}Filters: {}\n", situation, filter_names());
    if (command != "help" && command != "h" && command != "?") {
      fail("'{}' is not a command; `help` lists them", excerpt(command));
    }
    static_cast<void>(line.take_word());  // One page covers every topic.
    return std::string{prompt_help};
  }

  [[nodiscard]] run_command run_command_from(command_line& line) const {
    const auto steps = line.take_count({"-t", "--times"});
    run_command run{.steps = steps.value_or(1), .until_step = line.take_count({"-u", "--until"})};
    run.filter = filter_from(line, {"-f", "--till_filter_pass"});
    if (const auto pattern = line.take_value({"-e", "-fenn", "--exclude"})) run.excluded.emplace(*pattern);
    run.is_debugged = !line.take_flag({"-n", "--no_debug"});
    line.require_done();
    if (steps.has_value() + run.until_step.has_value() + run.filter.has_value() + !run.is_debugged > 1) {
      fail("run takes only one of -t, -u, -n and -f");
    }
    if (run.excluded && !run.filter) fail("-e goes with -f");
    return run;
  }

  [[nodiscard]] std::string list_tensors(command_line& line, const step_tensors& seen) const {
    const auto filter = filter_from(line, {"-f", "--tensor_filter"});
    const bool shows_all = line.take_flag({"-a", "--all"});
    auto names = line.take_value({"-n", "--node_name_filter"});
    const name_pattern pattern{names ? *names : line.take_word().value_or(".*")};
    line.require_done();
    const auto listed = select(seen, [&](const debug_tensor& tensor) {
      return pattern.matches(tensor.name) && (!filter || filter->passes(tensor));
    });
    if (listed.empty()) return fmt::format("none of the {} tensors here\n", seen.tensors.size());
    return tensor_table(listed, shows_all);
  }

  [[nodiscard]] static std::string print(command_line& line, const tensor_list& tensors, bool are_feeds) {
    auto level = line.take_flag({"-a", "--all"}) ? verbosity::everything : verbosity::usual;
    if (line.take_flag({"-s", "--numeric_summary"})) level = verbosity::statistics;
    auto wanted = line.take_word();
    while (const auto more = line.take_word()) *wanted += more->starts_with('[') ? *more : ' ' + *more;
    line.require_done();
    if (are_feeds && tensors.empty()) return "there are no feeds here; they show once a debugged step has finished\n";
    if (are_feeds && !wanted) return tensor_table(tensors);
    if (!wanted) fail("print_tensor needs a name; `list_tensors` shows them");
    return tensor_printout(tensors, *wanted, level);
  }

  [[nodiscard]] std::optional<named_filter> filter_from(command_line& line, command_line::spellings option) const {
    const auto name = line.take_value(option);
    if (!name) return std::nullopt;
    for (const auto& filter : filters_) {
      if (filter.name == *name) return filter;
    }
    fail("there is no filter '{}'; the filters are: {}", excerpt(*name), filter_names());
  }

  [[nodiscard]] std::string filter_names() const {
    std::string names;
    for (const auto& filter : filters_) names += (names.empty() ? "" : ", ") + filter.name;
    return names;
  }

  terminal terminal_;
  std::vector<named_filter> filters_{{"has_inf_or_nan", has_inf_or_nan}};
};

}  // namespace hookline::detail
