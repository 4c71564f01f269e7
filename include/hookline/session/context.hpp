#pragma once

#include <hookline/session/guarded_writer.hpp>
#include <hookline/session/lifecycle.hpp>
#include <hookline/summary/null_writer.hpp>
#include <hookline/summary/recorder.hpp>

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <type_traits>
#include <utility>

namespace hookline {

/// A state. Any other type is refused with a sentence on what a state may be.
template <class T>
concept session_state = detail::check_state<T>();

/// The `session` that hooks receive: session_control, with the state and the writer. It does not know the hooks' types,
/// so one hook is compiled once for all the sessions that share these two.
template <class State, class Writer>
class session_context : public detail::lifecycle {
  static constexpr bool is_silent = std::same_as<Writer, null_writer>;

 public:
  using state_type = State;
  using writer_type = std::conditional_t<is_silent, null_writer, detail::guarded_writer<Writer>>;

  [[nodiscard]] State& state() const noexcept { return state_; }
  [[nodiscard]] writer_type& writer() noexcept { return writer_; }

  /// Records at the global step.
  [[nodiscard]] summary_recorder<writer_type> summary() noexcept { return summary_if(true, global_step()); }
  [[nodiscard]] summary_recorder<writer_type> summary_if(bool records, std::int64_t step) noexcept {
    return {records ? &writer_ : nullptr, step};
  }

 protected:
  session_context(State& model, session_options&& options, Writer writer)
      : lifecycle{std::move(options)}, state_{model}, writer_{guard(std::move(writer))} {}
  ~session_context() = default;

 private:
  [[nodiscard]] writer_type guard(Writer writer) {
    if constexpr (is_silent) {
      return writer;
    } else {
      return {std::move(writer), *this};
    }
  }

  void start_summaries_at(std::int64_t step) final { writer_.start_at(step); }
  void sync_summaries() final { writer_.sync(); }
  void close_summaries() final { writer_.close(); }
  void log_checkpoint(const std::filesystem::path& path, std::int64_t step) final {
    writer_.log_checkpoint(path.native(), step);
  }

  State& state_;
  writer_type writer_;
};

}  // namespace hookline
