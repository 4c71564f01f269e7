#pragma once

#include <hookline/support/error.hpp>

#include <cstdint>
#include <exception>
#include <optional>
#include <system_error>

namespace hookline::detail {

enum class failure_kind : std::uint8_t {
  passing,   ///< The disk or the network may come back.
  bad_path,  ///< If nothing was ever written there, nothing ever will be.
  refusal,   ///< It is no failure of the system's, so trying again would not help.
};

/// The system's reason for a failure, if it has one.
[[nodiscard]] inline std::optional<std::error_code> code_of(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const io_error& failure) {
    return failure.code();
  } catch (const std::system_error& failure) {
    return failure.code();
  } catch (...) {
    return std::nullopt;
  }
}

[[nodiscard]] inline failure_kind kind_of_failure(const std::exception_ptr& thrown) {
  const auto code = code_of(thrown);
  if (!code) return failure_kind::refusal;
  using enum std::errc;
  for (const auto cause : {not_a_directory, is_a_directory, file_exists, no_such_file_or_directory, permission_denied,
                           operation_not_permitted, read_only_file_system, filename_too_long,
                           too_many_symbolic_link_levels, invalid_argument}) {
    if (*code == cause) return failure_kind::bad_path;
  }
  return failure_kind::passing;
}

}  // namespace hookline::detail
