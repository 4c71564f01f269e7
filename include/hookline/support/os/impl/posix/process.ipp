#pragma once

#include <hookline/support/detail/words.hpp>
#include <hookline/support/os/file.hpp>
#include <hookline/support/os/process.hpp>

#include <pthread.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

#ifdef __APPLE__
#include <sys/sysctl.h>
#elif defined(__linux__)
#include <sys/auxv.h>
#endif

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <thread>

namespace hookline::detail {

/// The text of a file in /proc, or nothing if it cannot be read.
[[nodiscard]] inline std::string kernel_text(const char* path) {
  try {
    return file::open_to_read(path).read_all();
  } catch (const io_error&) {
    return {};
  }
}

HOOKLINE_INLINE std::int64_t process_id() noexcept { return ::getpid(); }

HOOKLINE_INLINE std::string host_name() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

#ifdef __APPLE__
HOOKLINE_INLINE std::int64_t thread_id() noexcept {
  std::uint64_t number = 0;
  ::pthread_threadid_np(nullptr, &number);
  return static_cast<std::int64_t>(number);
}

HOOKLINE_INLINE std::string boot_id() {
  std::array<char, 64> id{};
  auto size = id.size() - 1;
  ::sysctlbyname("kern.bootsessionuuid", id.data(), &size, nullptr, 0);
  return id.data();
}

HOOKLINE_INLINE std::string process_start(std::int64_t process) {
  std::array<int, 4> question{CTL_KERN, KERN_PROC, KERN_PROC_PID, static_cast<int>(process)};
  kinfo_proc found{};
  auto size = sizeof found;
  if (::sysctl(question.data(), 4, &found, &size, nullptr, 0) != 0 || size == 0 || found.kp_proc.p_stat == SZOMB)
    return {};
  return fmt::format("{}.{}", found.kp_proc.p_starttime.tv_sec, found.kp_proc.p_starttime.tv_usec);
}
#else
HOOKLINE_INLINE std::int64_t thread_id() noexcept { return ::gettid(); }

HOOKLINE_INLINE std::string boot_id() { return kernel_text("/proc/sys/kernel/random/boot_id").substr(0, 36); }

HOOKLINE_INLINE std::string process_start(std::int64_t process) {
  const auto text = kernel_text(fmt::format("/proc/{}/stat", process).c_str());
  // After the program's name, which may hold anything, the first field is the state and the twentieth is the start.
  const auto fields = words_of(std::string_view{text}.substr(text.rfind(')') + 1));
  return fields.size() < 20 || fields[0] == "Z" || fields[0] == "X" ? std::string{} : std::string{fields[19]};
}
#endif

HOOKLINE_INLINE std::string process_namespace() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/ns/pid", ignored);
}

HOOKLINE_INLINE std::size_t available_threads() noexcept {
#ifdef __linux__
  if (cpu_set_t allowed; ::sched_getaffinity(0, sizeof allowed, &allowed) == 0)
    return static_cast<std::size_t>(CPU_COUNT(&allowed));
#endif
  return std::max(std::thread::hardware_concurrency(), 1U);
}

HOOKLINE_INLINE bool arm_has_crc() noexcept {
#if defined(HOOKLINE_ARM_64) && defined(__linux__)
  return (::getauxval(AT_HWCAP) & HWCAP_CRC32) != 0;
#elif defined(HOOKLINE_ARM_64)
  return true;  // All of Apple's have it.
#else
  return false;
#endif
}

HOOKLINE_INLINE double wall_time_now() noexcept {
  timespec now{};
#ifdef CLOCK_REALTIME_COARSE
  ::clock_gettime(CLOCK_REALTIME_COARSE, &now);
#else
  ::clock_gettime(CLOCK_REALTIME, &now);
#endif
  return static_cast<double>(now.tv_sec) + (static_cast<double>(now.tv_nsec) * 1e-9);
}

HOOKLINE_INLINE double thread_cpu_time() noexcept {
  timespec used{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return static_cast<double>(used.tv_sec) + (static_cast<double>(used.tv_nsec) * 1e-9);
}

HOOKLINE_INLINE void on_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) noexcept {
  ::pthread_atfork(before, in_parent, in_child);
}

}  // namespace hookline::detail
