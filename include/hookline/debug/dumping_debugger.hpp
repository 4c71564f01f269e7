#pragma once

#include <hookline/debug/dump_file.hpp>
#include <hookline/debug/name_pattern.hpp>
#include <hookline/debug/output_directory.hpp>
#include <hookline/debug/tensor_observer.hpp>
#include <hookline/session/session.hpp>
#include <hookline/support/count.hpp>
#include <hookline/support/log.hpp>

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace hookline {

/// Picks tensors: all of them, those whose name a regular expression matches from its start, or those for which
/// `pick(name)` or `pick(step, name)` is true. A function may be asked about one tensor several times.
class tensor_selection {
 public:
  tensor_selection() = default;

  template <class Pick>
    requires std::convertible_to<const Pick&, std::string_view> || std::predicate<Pick&, std::string_view> ||
             std::predicate<Pick&, std::int64_t, std::string_view>
  tensor_selection(Pick pick) {  // NOLINT(*-explicit-*): a pattern or a function is a selection.
    if constexpr (std::convertible_to<const Pick&, std::string_view>) {
      pick_ = [pattern = detail::name_pattern<>{pick}](std::int64_t, std::string_view name) {
        return pattern.matches(name);
      };
    } else if constexpr (std::predicate<Pick&, std::string_view>) {
      pick_ = [by_name = std::move(pick)](std::int64_t, std::string_view name) mutable { return by_name(name); };
    } else {
      pick_ = std::move(pick);
    }
  }

  [[nodiscard]] bool includes(std::int64_t step, std::string_view name) const { return !pick_ || pick_(step, name); }

 private:
  std::function<bool(std::int64_t, std::string_view)> pick_;
};

struct dump_options {
  tensor_selection watch{};
  /// For all the dumps in the directory, an earlier run's included. Dumping stops before it would be passed.
  count max_bytes = std::int64_t{1} << 30;
};

namespace detail {

/// Writes the tensors of each step where it is due to `step-<step>.safetensors`, even if the step throws. It never
/// replaces or deletes a file. A full budget or a failing disk ends the dumping, with a warning, and not the run.
template <class IfUsed = void>
class dumping_debugger : public tensor_observer<> {
 public:
  hookline::cadence cadence;

  explicit dumping_debugger(std::filesystem::path directory, hookline::cadence when = every_steps{1},
                            dump_options options = {})
      : cadence{when},
        directory_{std::move(directory)},
        selection_{std::move(options.watch)},
        max_bytes_{options.max_bytes.at_least(0, "the dumps' max_bytes")} {}

  void begin(session_control& /*session*/) {
    if (cadence.is_never()) return;
    directory_ = output_directory(directory_, "the dumping debugger");
    used_bytes_ = 0;
    for (const auto id : list_dumps(directory_)) {
      std::error_code gone;
      const auto size = std::filesystem::file_size(directory_ / id.file_name(), gone);
      if (!gone) used_bytes_ += static_cast<std::int64_t>(size);
    }
  }

  void before_run(auto& step) {
    forget_step();
    step_ = step.number();
  }

  void after_run(auto& step, const auto& values) {
    gather_results(step, values);
    step_ = step.number();
    dump(step.session(), "");
  }

  void on_error(session_control& session, const failure& thrown) {
    if (step_) dump(session, thrown.what());
  }

  [[nodiscard]] bool wants_tensor(std::string_view name) const override {
    return step_ && selection_.includes(*step_, name);
  }

 private:
  void dump(const session_control& session, std::string thrown) {
    auto record = record_with_state(session, *step_);
    record.error = std::move(thrown);
    step_.reset();
    forget_step();
    if (record.tensors.empty()) return;
    const dump_contents<> contents{record};
    const auto size = contents.file_size();
    if (size > max_bytes_ - used_bytes_) {
      return give_up(record.step, fmt::format("it needs {} bytes, and the dumps in '{}' have {} of the {} in max_bytes",
                                            size, directory_.native(), used_bytes_, max_bytes_));
    }
    try {
      contents.write_into(directory_);
      used_bytes_ += size;
    } catch (const io_error& problem) {
      give_up(record.step, problem.what());
    }
  }

  void give_up(std::int64_t step, std::string_view cause) {
    log_warning("step {} and later ones are not dumped: {}", step, cause);
    cadence = never;
  }

  std::filesystem::path directory_;
  tensor_selection selection_;
  std::int64_t max_bytes_;
  std::int64_t used_bytes_ = 0;
  std::optional<std::int64_t> step_;  ///< The one being gathered.
};

}  // namespace detail

using dumping_debugger = detail::dumping_debugger<>;

}  // namespace hookline
