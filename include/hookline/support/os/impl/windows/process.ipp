#pragma once

#include <hookline/support/os/impl/windows/calls.hpp>
#include <hookline/support/os/process.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <thread>

namespace hookline::detail {

HOOKLINE_INLINE std::int64_t process_id() noexcept { return win32::GetCurrentProcessId(); }

HOOKLINE_INLINE std::int64_t thread_id() noexcept { return win32::GetCurrentThreadId(); }

HOOKLINE_INLINE std::string host_name() {
  constexpr int physical_dns_host_name = 5;
  std::array<wchar_t, 256> name{};
  win32::dword size = 255;
  win32::GetComputerNameExW(physical_dns_host_name, name.data(), &size);
  return win32::narrowed(name.data());
}

/// None is needed, since a process's start is a date here, and not a time since the machine started.
HOOKLINE_INLINE std::string boot_id() { return {}; }

HOOKLINE_INLINE std::string process_namespace() { return {}; }

HOOKLINE_INLINE std::string process_start(std::int64_t process) {
  constexpr win32::dword query_and_wait = 0x1000 | 0x10'0000;
  const win32::unique_handle opened{win32::OpenProcess(query_and_wait, 0, static_cast<win32::dword>(process))};
  // A process that has ended can be opened for as long as anyone has its handle.
  if (!opened || win32::WaitForSingleObject(opened.get(), 0) == 0) return {};
  win32::file_time start;
  win32::file_time unused;
  win32::GetProcessTimes(opened.get(), start.address(), unused.address(), unused.address(), unused.address());
  return std::to_string(start.ticks.whole());
}

HOOKLINE_INLINE std::size_t available_threads() noexcept {
  std::uintptr_t allowed = 0;
  std::uintptr_t all = 0;
  win32::GetProcessAffinityMask(win32::GetCurrentProcess(), &allowed, &all);
  if (allowed != 0) return static_cast<std::size_t>(std::popcount(allowed));
  return std::max(std::thread::hardware_concurrency(), 1U);
}

HOOKLINE_INLINE bool arm_has_crc() noexcept { return false; }

HOOKLINE_INLINE double wall_time_now() noexcept {
  win32::file_time now;
  win32::GetSystemTimeAsFileTime(now.address());
  return win32::unix_seconds(now.ticks);
}

HOOKLINE_INLINE double thread_cpu_time() noexcept {
  win32::file_time unused;
  win32::file_time kernel;
  win32::file_time user;
  win32::GetThreadTimes(win32::GetCurrentThread(), unused.address(), unused.address(), kernel.address(),
                        user.address());
  return static_cast<double>(kernel.ticks.whole() + user.ticks.whole()) * 1e-7;
}

HOOKLINE_INLINE void on_fork(void (* /*before*/)(), void (* /*in_parent*/)(), void (* /*in_child*/)()) noexcept {}

}  // namespace hookline::detail
