#pragma once

#include <hookline/summary/writer.hpp>

#include <cstdint>
#include <filesystem>
#include <string_view>

namespace hookline {

/// The writer policy that compiles to nothing.
class null_writer : public summary_kinds<null_writer> {
 public:
  [[nodiscard]] static constexpr bool is_on() noexcept { return false; }
  static void add_scalar(std::string_view /*tag*/, float /*value*/, std::int64_t /*step*/, double /*time*/) noexcept {}
  static void add_event(const encoded_event& /*event*/, std::int64_t /*step*/, double /*time*/) noexcept {}
  static void start_at(std::int64_t /*step*/) noexcept {}
  static void flush() noexcept {}
  static void sync() noexcept {}
  static void close() noexcept {}
  [[nodiscard]] static std::filesystem::path directory() noexcept { return {}; }
};

}  // namespace hookline
