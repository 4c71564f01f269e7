#pragma once

// A hook that derives from one of these classes gets what the step gives `trace`, `watch` or `summary` on the steps
// where the hook is due. With no such hook in the session, those calls record nothing.

#include <hookline/tensor/view.hpp>

#include <cstddef>
#include <source_location>
#include <string_view>

namespace hookline {

/// Receives `step.trace` zones, and the session's own: each hook, the step, the wait for input and the save.
/// It is listening from the end of the boundary before a due step to the end of the boundary after it.
class zone_sink {
 public:
  virtual ~zone_sink() = default;

  /// Called from any thread. Returns what `close_zone` gets, on the same thread. `name` may not outlive the call.
  [[nodiscard]] virtual std::size_t open_zone(std::string_view name) = 0;
  virtual void close_zone(std::size_t zone) noexcept = 0;
};

/// Receives `step.watch` tensors.
class watch_sink {
 public:
  virtual ~watch_sink() = default;

  /// Asked first, so that a tensor that nobody wants is neither worked out nor brought to the host.
  [[nodiscard]] virtual bool wants_tensor(std::string_view name) const = 0;
  /// `value` is on the host, may be strided, and is valid only during the call.
  virtual void watch_tensor(std::string_view name, const tensor_view& value, const std::source_location& where) = 0;
};

/// Makes `step.summary()` record.
struct summary_trigger {};

/// Times the scope that holds it, if a sink is listening.
class [[nodiscard]] trace_zone {
 public:
  [[HOOKLINE_ALWAYS_INLINE]] trace_zone(zone_sink* sink, std::string_view name) : sink_{sink} {
    if (sink_ != nullptr) [[unlikely]] {
      zone_ = open(*sink_, name);
    }
  }
  trace_zone(const trace_zone&) = delete;
  [[HOOKLINE_ALWAYS_INLINE]] ~trace_zone() {
    if (sink_ != nullptr) [[unlikely]] {
      close(*sink_, zone_);
    }
  }

 private:
  // Out of line and given copies, so that the zone stays in registers, and a compiler can fold its two tests into one.
  [[HOOKLINE_NOINLINE]] static std::size_t open(zone_sink& sink, std::string_view name) { return sink.open_zone(name); }
  [[HOOKLINE_NOINLINE]] static void close(zone_sink& sink, std::size_t zone) noexcept { sink.close_zone(zone); }

  zone_sink* sink_;
  std::size_t zone_ = 0;
};

}  // namespace hookline
