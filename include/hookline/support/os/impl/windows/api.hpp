#pragma once

// The part of kernel32 that hookline calls. Including <windows.h> would give its macros to every program, and would
// decide for that program which parts of it are left out. These declarations agree with it, before it or after.

#include <hookline/support/config.hpp>

#include <array>
#include <cstdint>

static_assert(sizeof(void*) == 8, "hookline needs 64-bit Windows");

struct _BY_HANDLE_FILE_INFORMATION;
struct _CONSOLE_SCREEN_BUFFER_INFO;
struct _FILETIME;
struct _OVERLAPPED;
struct _SECURITY_ATTRIBUTES;
struct _WIN32_FIND_DATAW;
struct HINSTANCE__;

namespace hookline::detail::win32 {

using dword = unsigned long;
using handle = void*;
using procedure = long long (*)();

inline constexpr dword generic_read = 0x8000'0000;
inline constexpr dword generic_write = 0x4000'0000;
inline constexpr dword delete_access = 0x1'0000;
inline constexpr dword add_file_access = 0x2;
inline constexpr dword share_all = 0x7;

inline constexpr dword create_new = 1;
inline constexpr dword create_always = 2;
inline constexpr dword open_existing = 3;
inline constexpr dword open_always = 4;

inline constexpr dword attribute_read_only = 0x1;
inline constexpr dword attribute_directory = 0x10;
inline constexpr dword flag_open_link = 0x20'0000;
inline constexpr dword flag_allow_directory = 0x200'0000;
inline constexpr dword flag_delete_on_close = 0x400'0000;
inline constexpr dword flag_no_buffering = 0x2000'0000;

enum class error : dword {
  invalid_function = 1,
  file_not_found = 2,
  path_not_found = 3,
  access_denied = 5,
  not_same_device = 17,
  no_more_files = 18,
  write_protect = 19,
  sharing_violation = 32,
  lock_violation = 33,
  end_of_file = 38,
  handle_disk_full = 39,
  not_supported = 50,
  file_exists = 80,
  invalid_parameter = 87,
  disk_full = 112,
  invalid_name = 123,
  bad_path = 161,
  already_exists = 183,
  name_too_long = 206,
  not_a_directory = 267,
  delete_pending = 303,
  operation_aborted = 995,
};

/// A number that the system keeps as two halves, with the alignment of one.
struct halves {
  dword low;
  dword high;

  [[nodiscard]] static halves of(std::uint64_t whole) noexcept {
    return {static_cast<dword>(whole), static_cast<dword>(whole >> 32U)};
  }
  [[nodiscard]] std::uint64_t whole() const noexcept { return (std::uint64_t{high} << 32U) | low; }
};

/// The base of a structure that has the layout of the system's `Own`.
template <class Own>
struct laid_out_as {
  [[nodiscard]] Own* address() noexcept { return reinterpret_cast<Own*>(this); }
};

struct file_time : laid_out_as<_FILETIME> {
  halves ticks{};
};

struct file_position : laid_out_as<_OVERLAPPED> {
  explicit file_position(std::uint64_t place) noexcept : offset{halves::of(place)} {}

  std::array<std::uintptr_t, 2> internal{};
  halves offset;
  handle event = nullptr;
};

struct file_information : laid_out_as<_BY_HANDLE_FILE_INFORMATION> {
  dword attributes;
  halves created, accessed, written;
  dword volume, size_high, size_low, links, index_high, index_low;

  [[nodiscard]] std::uint64_t size() const noexcept { return halves{size_low, size_high}.whole(); }
  [[nodiscard]] std::uint64_t index() const noexcept { return halves{index_low, index_high}.whole(); }
  [[nodiscard]] bool is_same_file(const file_information& other) const noexcept {
    return volume == other.volume && index() == other.index();
  }
};

struct found_file : laid_out_as<_WIN32_FIND_DATAW> {
  std::array<dword, 11> facts;
  std::array<wchar_t, 260> name;
  std::array<wchar_t, 14> short_name;
};

struct screen_information : laid_out_as<_CONSOLE_SCREEN_BUFFER_INFO> {
  std::array<short, 5> size_cursor_and_colours;
  short left, top, right, bottom;
  std::array<short, 2> largest_size;
};

extern "C" {
HOOKLINE_DLL_IMPORT int CloseHandle(handle);
HOOKLINE_DLL_IMPORT int CreateDirectoryW(const wchar_t*, _SECURITY_ATTRIBUTES*);
HOOKLINE_DLL_IMPORT handle CreateFileMappingW(handle, _SECURITY_ATTRIBUTES*, dword, dword, dword, const wchar_t*);
HOOKLINE_DLL_IMPORT handle CreateFileW(const wchar_t*, dword, dword, _SECURITY_ATTRIBUTES*, dword, dword, handle);
HOOKLINE_DLL_IMPORT int FindClose(handle);
HOOKLINE_DLL_IMPORT handle FindFirstFileW(const wchar_t*, _WIN32_FIND_DATAW*);
HOOKLINE_DLL_IMPORT int FindNextFileW(handle, _WIN32_FIND_DATAW*);
HOOKLINE_DLL_IMPORT int FlushFileBuffers(handle);
HOOKLINE_DLL_IMPORT int GetConsoleMode(handle, dword*);
HOOKLINE_DLL_IMPORT int GetConsoleScreenBufferInfo(handle, _CONSOLE_SCREEN_BUFFER_INFO*);
HOOKLINE_DLL_IMPORT handle GetCurrentProcess();
HOOKLINE_DLL_IMPORT dword GetCurrentProcessId();
HOOKLINE_DLL_IMPORT handle GetCurrentThread();
HOOKLINE_DLL_IMPORT dword GetCurrentThreadId();
HOOKLINE_DLL_IMPORT int GetFileInformationByHandle(handle, _BY_HANDLE_FILE_INFORMATION*);
HOOKLINE_DLL_IMPORT dword GetFileType(handle);
HOOKLINE_DLL_IMPORT dword GetFinalPathNameByHandleW(handle, wchar_t*, dword, dword);
HOOKLINE_DLL_IMPORT dword GetFullPathNameW(const wchar_t*, dword, wchar_t*, wchar_t**);
HOOKLINE_DLL_IMPORT dword GetLastError();
HOOKLINE_DLL_IMPORT HINSTANCE__* GetModuleHandleW(const wchar_t*);
HOOKLINE_DLL_IMPORT procedure GetProcAddress(HINSTANCE__*, const char*);
HOOKLINE_DLL_IMPORT int GetProcessAffinityMask(handle, std::uintptr_t*, std::uintptr_t*);
HOOKLINE_DLL_IMPORT int GetProcessTimes(handle, _FILETIME*, _FILETIME*, _FILETIME*, _FILETIME*);
HOOKLINE_DLL_IMPORT handle GetStdHandle(dword);
HOOKLINE_DLL_IMPORT void GetSystemTimeAsFileTime(_FILETIME*);
HOOKLINE_DLL_IMPORT int GetThreadTimes(handle, _FILETIME*, _FILETIME*, _FILETIME*, _FILETIME*);
HOOKLINE_DLL_IMPORT int LockFileEx(handle, dword, dword, dword, dword, _OVERLAPPED*);
HOOKLINE_DLL_IMPORT void* MapViewOfFile(handle, dword, dword, dword, std::uintptr_t);
HOOKLINE_DLL_IMPORT int MoveFileExW(const wchar_t*, const wchar_t*, dword);
HOOKLINE_DLL_IMPORT int MultiByteToWideChar(unsigned, dword, const char*, int, wchar_t*, int);
HOOKLINE_DLL_IMPORT handle OpenProcess(dword, int, dword);
HOOKLINE_DLL_IMPORT int ReadFile(handle, void*, dword, dword*, _OVERLAPPED*);
HOOKLINE_DLL_IMPORT int SetConsoleCtrlHandler(int (*)(dword), int);
HOOKLINE_DLL_IMPORT int SetConsoleMode(handle, dword);
HOOKLINE_DLL_IMPORT int SetFileTime(handle, const _FILETIME*, const _FILETIME*, const _FILETIME*);
HOOKLINE_DLL_IMPORT void SetLastError(dword);
HOOKLINE_DLL_IMPORT void Sleep(dword);
HOOKLINE_DLL_IMPORT int TerminateProcess(handle, unsigned);
HOOKLINE_DLL_IMPORT int UnlockFileEx(handle, dword, dword, dword, _OVERLAPPED*);
HOOKLINE_DLL_IMPORT int UnmapViewOfFile(const void*);
HOOKLINE_DLL_IMPORT int VirtualUnlock(void*, std::uintptr_t);
HOOKLINE_DLL_IMPORT dword WaitForSingleObject(handle, dword);
HOOKLINE_DLL_IMPORT int WideCharToMultiByte(unsigned, dword, const wchar_t*, int, char*, int, const char*, int*);
HOOKLINE_DLL_IMPORT int WriteConsoleW(handle, const void*, dword, dword*, void*);
HOOKLINE_DLL_IMPORT int WriteFile(handle, const void*, dword, dword*, _OVERLAPPED*);
}

// The rest have a parameter whose type only <windows.h> can declare, so they are looked up by name.

template <class Function>
[[nodiscard]] Function* find_in_kernel(const char* name) noexcept {
  return reinterpret_cast<Function*>(reinterpret_cast<void (*)()>(GetProcAddress(GetModuleHandleW(L"kernel32"), name)));
}

enum class fact : int { standard = 1, end_of_file = 6, rename = 22 };

inline int GetFileInformationByHandleEx(handle file, fact which, void* into, dword size) noexcept {
  static auto* const call = find_in_kernel<int(handle, fact, void*, dword)>("GetFileInformationByHandleEx");
  return call(file, which, into, size);
}

inline int SetFileInformationByHandle(handle file, fact which, void* from, dword size) noexcept {
  static auto* const call = find_in_kernel<int(handle, fact, void*, dword)>("SetFileInformationByHandle");
  return call(file, which, from, size);
}

inline int GetComputerNameExW(int format, wchar_t* into, dword* size) noexcept {
  return find_in_kernel<int(int, wchar_t*, dword*)>("GetComputerNameExW")(format, into, size);
}

inline int ReadConsoleW(handle console, wchar_t* into, dword size, dword* got) noexcept {
  static auto* const call = find_in_kernel<int(handle, void*, dword, dword*, void*)>("ReadConsoleW");
  return call(console, into, size, got, nullptr);
}

}  // namespace hookline::detail::win32
