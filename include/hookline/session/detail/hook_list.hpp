#pragma once

#include <hookline/session/detail/hook_slot.hpp>
#include <hookline/session/detail/scheduler.hpp>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hookline::detail {

/// A session's hooks, in order, and the calls into them that are off the quiet path.
class hook_list {
 public:
  /// Marks a hook as the one that is running, and times it for the profiler, for as long as this lives.
  class [[nodiscard]] call_scope {
   public:
    call_scope(hook_list& hooks, std::size_t place);
    call_scope(const call_scope&) = delete;
    ~call_scope();

   private:
    hook_list& hooks_;
    std::optional<std::size_t> outer_;
    trace_zone zone_;
  };

  explicit hook_list(const scheduler& schedule) noexcept;

  /// `session` is what the slots' callbacks expect.
  void assign(std::span<const hook_slot> slots, void* session);

  [[nodiscard]] void* session() const noexcept { return session_; }
  [[nodiscard]] std::size_t size() const noexcept;

  /// The place of the hook whose callback is running, unless the loop called it directly.
  [[nodiscard]] const std::optional<std::size_t>& running() const noexcept { return running_; }

  /// Whether the hook that is running runs on the chief alone.
  [[nodiscard]] bool is_running_chief_only() const noexcept;

  // The hooks whose `between_runs` is due, and has not returned yet.

  void add_pending(std::size_t place);
  [[nodiscard]] bool is_pending(std::size_t place) const noexcept;
  [[nodiscard]] std::optional<std::size_t> first_pending() const noexcept;
  void drop_first_pending() noexcept;

  /// A line for each, by which a later launch can find it even if other hooks have come or gone.
  [[nodiscard]] std::string pending_names() const;
  void set_pending(std::string_view names);

  template <class Callback>
  [[nodiscard]] bool any_has() const noexcept {
    const auto has_it = [](const hook_slot& slot) { return slot.calls[callbacks::index_of<Callback>()] != nullptr; };
    return std::any_of(slots_.begin(), slots_.end(), has_it);
  }

  /// Calls one hook, if it has the callback.
  template <class Callback>
  void call(std::size_t place) {
    call_erased(place, callbacks::index_of<Callback>(), nullptr);
  }

  template <class Callback>
  void call(std::size_t place, const typename Callback::argument& argument) {
    call_erased(place, callbacks::index_of<Callback>(), static_cast<const void*>(&argument));
  }

  template <class Callback>
  void call_each(const auto&... argument) {
    for (std::size_t place = 0; place < size(); ++place) call<Callback>(place, argument...);
  }

 private:
  void call_erased(std::size_t place, std::size_t which, const void* argument);

  /// The hook's type, and how many earlier hooks have that type.
  [[nodiscard]] std::string line_of(std::size_t place) const;

  const scheduler& schedule_;
  std::vector<hook_slot> slots_;
  void* session_ = nullptr;
  std::optional<std::size_t> running_;
  std::vector<std::size_t> pending_;
};

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/session/detail/impl/hook_list.ipp>
#endif
