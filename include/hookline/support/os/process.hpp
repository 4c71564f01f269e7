#pragma once

#include <hookline/support/config.hpp>

#include <cstddef>
#include <cstdint>
#include <string>

namespace hookline::detail {

[[nodiscard]] std::int64_t process_id() noexcept;

/// The calling thread's number, which no other live thread of this machine has.
[[nodiscard]] std::int64_t thread_id() noexcept;

[[nodiscard]] std::string host_name();

/// A word that is the same for all processes since this machine last started, or nothing if there is none.
[[nodiscard]] std::string boot_id();

/// A word that is the same for all processes that see the same process numbers, or nothing if there is none.
[[nodiscard]] std::string process_namespace();

/// A word that tells a process from others that have had its number, or nothing if it has ended.
[[nodiscard]] std::string process_start(std::int64_t process);

/// The hardware threads that this process may run on.
[[nodiscard]] std::size_t available_threads() noexcept;

/// Whether this is an ARM processor that has the CRC-32C instruction. Only the kernel may ask it.
[[nodiscard]] bool arm_has_crc() noexcept;

/// Unix seconds, to within the kernel's tick. The exact clock would cost as much as the rest of a scalar summary.
[[nodiscard]] double wall_time_now() noexcept;

/// The seconds of processor time that the calling thread has used, in the kernel too.
[[nodiscard]] double thread_cpu_time() noexcept;

/// Has these functions called around each later fork. Any of them may be null.
void on_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) noexcept;

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/support/os/impl/process.ipp>
#endif
