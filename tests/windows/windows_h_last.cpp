// hookline leaves no macro of <windows.h> behind, and leaves all of it to a later include.

#include <hookline/hookline.hpp>
#include <hookline/support/os/impl/windows/api.hpp>

#if defined(ERROR) || defined(near) || defined(CreateFile) || defined(WIN32_LEAN_AND_MEAN)
#error "hookline has included a part of <windows.h>"
#endif

#include <windows.h>

#include <cstddef>

namespace win32 = hookline::detail::win32;

static_assert(sizeof(win32::file_time) == sizeof(FILETIME));
static_assert(sizeof(win32::file_position) == sizeof(OVERLAPPED));
static_assert(offsetof(win32::file_position, offset) == offsetof(OVERLAPPED, Offset));
static_assert(sizeof(win32::file_information) == sizeof(BY_HANDLE_FILE_INFORMATION));
static_assert(sizeof(win32::found_file) == sizeof(WIN32_FIND_DATAW));
static_assert(offsetof(win32::found_file, name) == offsetof(WIN32_FIND_DATAW, cFileName));
static_assert(sizeof(win32::screen_information) == sizeof(CONSOLE_SCREEN_BUFFER_INFO));
static_assert(offsetof(win32::screen_information, left) == offsetof(CONSOLE_SCREEN_BUFFER_INFO, srWindow));
