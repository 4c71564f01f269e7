#pragma once

#include <hookline/session/probes.hpp>
#include <hookline/support/config.hpp>

#include <atomic>
#include <cstddef>
#include <string_view>
#include <thread>

namespace hookline::detail {

/// Stands between zones and a profiler, since a zone on another thread may close after the session has gone.
class zone_gate final : public zone_sink {
 public:
  /// A gate is never destroyed. It is a few words, and only a session that has a profiler makes one.
  HOOKLINE_PROCESS_WIDE static zone_gate& make(zone_sink& sink) {
    static std::atomic<zone_gate*> newest = nullptr;
    auto* gate = new zone_gate{sink};
    gate->older_ = newest.exchange(gate);
    return *gate;
  }

  [[nodiscard]] std::size_t open_zone(std::string_view name) override {
    return sink_.load(std::memory_order_relaxed)->open_zone(name);
  }

  void close_zone(std::size_t zone) noexcept override {
    ++closing_;
    if (auto* sink = sink_.load()) sink->close_zone(zone);
    closing_.fetch_sub(1, std::memory_order_release);
  }

  /// Zones that close after this touch nothing.
  void shut() noexcept {
    sink_ = nullptr;
    while (closing_ > 0) std::this_thread::yield();
  }

 private:
  explicit zone_gate(zone_sink& sink) noexcept : sink_{&sink} {}

  std::atomic<zone_sink*> sink_;
  std::atomic<int> closing_ = 0;
  zone_gate* older_ = nullptr;  ///< Keeps every gate within reach, so that no tool takes one for a leak.
};

}  // namespace hookline::detail
