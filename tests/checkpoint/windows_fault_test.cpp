// The linker sends the calls named in meson.build through the wrappers here, which fail them as mocks.hpp says.

#include <hookline/support/os/impl/windows/api.hpp>

#include "catch.hpp"
#include "fixtures.hpp"
#include "mocks.hpp"

namespace {

namespace win32 = hl::detail::win32;
using win32::dword;
using win32::handle;

std::string* calls_made = nullptr;

bool strikes(const std::string& call) {
  if (calls_made != nullptr && !calls_made->ends_with(call + ' ')) *calls_made += call + ' ';
  if (!outage::strikes(call)) return false;
  constexpr win32::error device_failed{1117};
  using enum win32::error;
  win32::SetLastError(static_cast<dword>(errno == ENOSPC  ? disk_full
                                         : errno == EBUSY ? sharing_violation
                                                          : device_failed));
  return true;
}

const auto invalid_handle = reinterpret_cast<handle>(-1);

}  // namespace

/// A program calls kernel32 through pointers, which is what the linker replaces.
#define WRAP(name, ...)                                                \
  extern "C" decltype(&win32::name) __real___imp_##name;               \
  decltype(&win32::name) __wrap___imp_##name = [](auto... arguments) { \
    return (__VA_ARGS__)(__real___imp_##name, arguments...);           \
  }

#define WRAP_SIMPLY(name, call, failure) \
  WRAP(name, [](auto real, auto... given) { return strikes(call) ? failure : real(given...); })

WRAP_SIMPLY(CreateDirectoryW, "mkdir", 0);
WRAP_SIMPLY(FindFirstFileW, "list", invalid_handle);
WRAP_SIMPLY(MapViewOfFile, "map", nullptr);
WRAP(CreateFileW,
     [](auto real, const wchar_t* path, dword access, dword share, auto security, dword how, auto... rest) {
       const char* call = access == win32::delete_access  ? "unlink"
                          : how != win32::open_existing   ? "create"
                          : access == win32::generic_read ? "read"
                                                          : nullptr;
       return call != nullptr && strikes(call) ? invalid_handle : real(path, access, share, security, how, rest...);
     });
WRAP(FlushFileBuffers, [](auto real, handle file) { return strikes("sync") ? 0 : outage::is_set() ? 1 : real(file); });
WRAP(GetFileInformationByHandle,
     [](auto real, auto... given) { return calls_made == nullptr && strikes("examine") ? 0 : real(given...); });
WRAP(LockFileEx, [](auto real, auto... given) {
  if (!node::meets_lingering_lock()) return strikes("lock") ? 0 : real(given...);
  win32::SetLastError(static_cast<dword>(win32::error::lock_violation));
  return 0;
});
WRAP_SIMPLY(MoveFileExW, "rename", 0);
WRAP(WriteFile, [](auto real, handle file, const void* bytes, dword size, dword* put, _OVERLAPPED* place) {
  const bool appends = place == nullptr || reinterpret_cast<win32::file_position*>(place)->offset.high == ~dword{0};
  return strikes(appends ? "append" : "write") ? 0 : real(file, bytes, size, put, place);
});

TEST_CASE("data is synced before the rename, the directory after it, and pruning comes last", "[faults]") {
  const scratch_directory scratch;
  hl::checkpoint_store store{scratch.path(), {.max_to_keep = 1, .in_background = false}};
  store.save(model_at(1), {.step = 1});
  std::string calls;
  calls_made = &calls;
  store.save(model_at(2), {.step = 2});
  calls_made = nullptr;
  CHECK_THAT(calls, mentions("create write sync rename sync ") && Catch::Matchers::EndsWith("unlink rename unlink "));
}
