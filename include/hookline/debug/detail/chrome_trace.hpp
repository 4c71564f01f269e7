#pragma once

// The JSON form of the Trace Event Format, which Perfetto and chrome://tracing open.

#include <hookline/debug/detail/zone_recorder.hpp>
#include <hookline/support/detail/json.hpp>
#include <hookline/support/format.hpp>

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>

namespace hookline::detail {

/// One complete event a zone, timed from the first. Takes the zones in the order that a recorder gives them.
[[nodiscard]] inline std::string chrome_trace(std::span<const timed_zone> zones, std::int64_t step) {
  auto origin = nanoseconds::max();
  for (const auto& zone : zones) origin = std::min(origin, zone.start);
  const auto microseconds = [](nanoseconds time) {
    return fmt::format("{}.{:03}", time.count() / 1000, time.count() % 1000);
  };

  std::string json = "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n";
  json += fmt::format(R"({{"ph":"M","pid":1,"name":"process_name","args":{{"name":"step {}"}}}})", step);
  const timed_zone* before = nullptr;
  for (const auto& zone : zones) {
    if (before == nullptr || before->thread != zone.thread) {
      json += ",\n";
      json += fmt::format(R"({{"ph":"M","pid":1,"tid":{},"name":"thread_name","args":{{"name":"{}"}}}})",
                          zone.thread + 1, zone.thread == 0 ? "training" : "helper");
    }
    json += ",\n";
    json += fmt::format(R"({{"ph":"X","pid":1,"tid":{},"ts":{},"dur":{},"cat":"zone","name":{}}})", zone.thread + 1,
                        microseconds(zone.start - origin), microseconds(zone.end - zone.start), json_quoted(zone.name));
    before = &zone;
  }
  return json += "\n]}\n";
}

}  // namespace hookline::detail
