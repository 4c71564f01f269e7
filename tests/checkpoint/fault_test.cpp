// The linker sends the calls named in meson.build through the wrappers here, which list them and make one fail.

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdarg>
#include <cstring>

#include "catch.hpp"
#include "fixtures.hpp"
#include "mocks.hpp"

namespace {

/// While one lives, the call at place `at` among those whose name starts with `only` fails with `cause`. With no
/// cause, the process is killed there.
struct fault {
  static inline fault* active = nullptr;

  int at;
  int cause;
  std::string only;
  std::string struck;
  std::string trace;

  explicit fault(int place, int code = 0, std::string name = "") : at{place}, cause{code}, only{std::move(name)} {
    active = this;
  }
  fault(const fault&) = delete;
  ~fault() { active = nullptr; }

  static bool strikes(const std::string& call) {
    if (outage::strikes(call)) return true;
    if (active == nullptr) return false;
    if (!active->trace.ends_with(call + ' ')) active->trace += call + ' ';
    if (!call.starts_with(active->only) || active->at-- != 0) return false;
    if (active->cause == 0) std::raise(SIGKILL);
    active->struck = call;
    errno = active->cause;
    return true;
  }
};

mode_t mode_argument(int flags, va_list rest) { return (flags & O_CREAT) != 0 ? va_arg(rest, mode_t) : 0; }

/// A full disk takes part of a write before it refuses the rest.
std::size_t short_write(std::size_t size) {
  return fault::active != nullptr ? std::min<std::size_t>(size, 600'000) : size;
}

template <class Function>
Function* next_symbol(const char* name) {
  return reinterpret_cast<Function*>(::dlsym(RTLD_NEXT, name));
}

constexpr std::size_t several_blocks = 600'000;

}  // namespace

extern "C" {
int __real_open64(const char*, int, ...);
ssize_t __real_pwrite64(int, const void*, std::size_t, off_t);
int __real_fsync(int);
int __real_close(int);
int __real_rename(const char*, const char*);
int __real_unlink(const char*);
int __real_flock(int, int);
int __real_madvise(void*, std::size_t, int);
int __real_fcntl64(int, int, ...);
int __real_fstat64(int, void*);
int __real_stat64(const char*, void*);
DIR* __real_opendir(const char*);
dirent* __real_readdir64(DIR*);
int __real_ftruncate64(int, off_t);
int __real_gethostname(char*, std::size_t);
void* __real_mmap64(void*, std::size_t, int, int, int, off_t);
ssize_t __real_pread64(int, void*, std::size_t, off_t);
ssize_t __real_write(int, const void*, std::size_t);

int __wrap_open64(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const auto mode = mode_argument(flags, rest);
  va_end(rest);
  const bool is_read = (flags & (O_CREAT | O_DIRECTORY)) == 0;
  return fault::strikes(is_read                  ? "read"
                        : (flags & O_CREAT) != 0 ? "create"
                                                 : "open")
             ? -1
             : __real_open64(path, flags, mode);
}
ssize_t __wrap_pwrite64(int file, const void* bytes, std::size_t size, off_t offset) {
  if ((::fcntl(file, F_GETFL) & O_DIRECT) != 0 && outage::is_only_for("direct") && outage::strikes("direct")) return -1;
  return fault::strikes("write") ? -1 : __real_pwrite64(file, bytes, short_write(size), offset);
}
int __wrap_close(int file) {
  const bool was_written = (::fcntl(file, F_GETFL) & O_ACCMODE) == O_WRONLY;
  const int result = __real_close(file);
  return was_written && fault::strikes("close") ? -1 : result;
}
int __wrap_fsync(int file) {
  if (fault::strikes("sync")) return -1;
  return outage::is_set() ? 0 : __real_fsync(file);  // Those tests make thousands of saves.
}
int __wrap_rename(const char* from, const char* to) { return fault::strikes("rename") ? -1 : __real_rename(from, to); }
int __wrap_unlink(const char* path) { return fault::strikes("unlink") ? -1 : __real_unlink(path); }
int __wrap_flock(int file, int how) {
  if (fault::strikes("lock") || node::meets_lingering_lock()) return -1;
  return node::shares_flock ? __real_flock(file, how) : 0;
}
int __wrap_madvise(void* start, std::size_t size, int advice) {
  return fault::strikes("page in") ? -1 : __real_madvise(start, size, advice);
}
int __wrap_fcntl64(int file, int command, ...) {
  va_list rest;
  va_start(rest, command);
  auto* argument = va_arg(rest, void*);
  va_end(rest);
  if (command != F_OFD_SETLK) return __real_fcntl64(file, command, argument);
  if (outage::strikes("lock")) return -1;
  return node::shares_fcntl ? __real_fcntl64(file, command, argument) : 0;
}
int __wrap_gethostname(char* name, std::size_t size) {
  return node::name != nullptr ? (std::strncpy(name, node::name, size), 0) : __real_gethostname(name, size);
}
int __wrap_fstat64(int file, void* found) { return outage::strikes("examine") ? -1 : __real_fstat64(file, found); }
int __wrap_stat64(const char* path, void* found) {
  return outage::strikes("examine") ? -1 : __real_stat64(path, found);
}
DIR* __wrap_opendir(const char* path) { return outage::strikes("list") ? nullptr : __real_opendir(path); }
dirent* __wrap_readdir64(DIR* directory) { return outage::strikes("list") ? nullptr : __real_readdir64(directory); }
int __wrap_ftruncate64(int file, off_t size) {
  return outage::strikes("truncate") ? -1 : __real_ftruncate64(file, size);
}
void* __wrap_mmap64(void* start, std::size_t size, int access, int flags, int file, off_t offset) {
  return file >= 0 && outage::strikes("map") ? MAP_FAILED : __real_mmap64(start, size, access, flags, file, offset);
}
ssize_t __wrap_pread64(int file, void* bytes, std::size_t size, off_t offset) {
  return outage::strikes("pread") ? -1 : __real_pread64(file, bytes, size, offset);
}
ssize_t __wrap_write(int file, const void* bytes, std::size_t size) {
  return outage::strikes("append") ? -1 : __real_write(file, bytes, size);
}

// The standard library makes this call, out of the linker's reach, so the wrapper takes the C library's name.
int failing_mkdir(const char* path, mode_t mode) __asm__("mkdir");

int failing_mkdir(const char* path, mode_t mode) {
  return outage::strikes("mkdir") ? -1 : next_symbol<int(const char*, mode_t)>("mkdir")(path, mode);
}
}

TEST_CASE("data is synced before the rename, the directory after it, and pruning comes last", "[faults]") {
  const scratch_directory scratch;
  hl::checkpoint_store store{scratch.path(), {.max_to_keep = 1, .in_background = false}};
  store.save(model_at(1), {.step = 1});
  const fault none{-1};
  store.save(model_at(2), {.step = 2});
  CHECK(none.trace == "create write sync close rename open sync unlink ");
}

TEST_CASE("whichever file operation of a save fails, the caller hears, and the last checkpoint restores", "[faults]") {
  const bool in_background = GENERATE(true, false);
  const int cause = GENERATE(ENOSPC, EIO, EACCES);
  int place = 0;
  for (;; ++place) {
    const scratch_directory scratch;
    const captured_log log;
    hl::checkpoint_store store{scratch.path(), {.max_to_keep = 1, .in_background = in_background}};
    store.save(model_at(1), {.step = 1});
    store.wait();
    bool announced = false;
    std::string heard;
    std::string struck;
    {
      const fault failure{place, cause};
      try {
        store.save(model_at(2, several_blocks), {.step = 2, .after_publish = [&](const auto&) { announced = true; }});
        store.wait();
      } catch (const hl::io_error& thrown) {
        heard = thrown.what();
      }
      struck = failure.struck;
    }
    if (struck.empty()) break;
    INFO(struck << " at " << place);
    const bool is_saved = struck == "unlink";
    CHECK_THAT(is_saved ? log.text() : heard,
               mentions(std::generic_category().message(cause)) && mentions(scratch.path()));
    CHECK(announced == is_saved);
    CHECK(files_in(scratch.path()) == (is_saved ? "ckpt-1.safetensors ckpt-2.safetensors" : "ckpt-1.safetensors"));
    CHECK(resumed_step(scratch.path()) == (is_saved ? 2 : 1));

    store.save(model_at(3), {.step = 3});
    store.close();
    CHECK(files_in(scratch.path()) == "ckpt-3.safetensors");
  }
  CHECK(place > 10);
}

TEST_CASE("a kill at any stage of a save leaves the old state or the new, and blocks nothing", "[faults]") {
  const std::int64_t step = GENERATE(1, 2);  // The first replaces the checkpoint that is there.
  std::vector<std::int64_t> outcomes;
  for (int place = 0;; ++place) {
    const scratch_directory scratch;
    save_steps(scratch.path(), {1});
    const int status = wait_for(start_child([&] {
      hl::checkpoint_store store{scratch.path(), {.max_to_keep = 1}};
      const fault kill{place};
      store.save(model_at(2, several_blocks), {.step = step});
      store.wait();
    }));
    if (status == 0) break;
    REQUIRE(status == 128 + SIGKILL);
    outcomes.push_back(resumed_step(scratch.path()));
    save_steps(scratch.path(), {step}, {.max_to_keep = 1});
    CHECK(files_in(scratch.path()) == fmt::format("ckpt-{}.safetensors", step));
  }
  CHECK(std::is_sorted(outcomes.begin(), outcomes.end()));
  CHECK(outcomes.front() == 1);
  CHECK(outcomes.back() == 2);
}

TEST_CASE("a save that the kernel itself refuses for space keeps the only checkpoint", "[faults]") {
  const scratch_directory scratch;
  save_steps(scratch.path(), {1});
  CHECK(wait_for(start_child([&] {
          const rlimit limit{700'000, 700'000};
          std::signal(SIGXFSZ, SIG_IGN);
          ::setrlimit(RLIMIT_FSIZE, &limit);
          hl::checkpoint_store store{scratch.path(), {.max_to_keep = 1}};
          store.save(model_at(2, several_blocks), {.step = 2});
          store.close();
        })) == 1);
  CHECK(files_in(scratch.path()) == "ckpt-1.safetensors");
  CHECK(resumed_step(scratch.path()) == 1);
}

TEST_CASE("a disk that fails to read is an I/O error, and causes no fallback", "[faults]") {
  const scratch_directory scratch;
  save_steps(scratch.path(), {1, 2});
  const fault failure{GENERATE(0, 1, 2, 3), EIO};
  CHECK_THROWS_AS(resumed_step(scratch.path(), {.set_damaged_aside = true}), hl::io_error);
  CHECK(steps_in(scratch.path()) == step_list{1, 2});
}

TEST_CASE("a file system without locks, or that cannot sync a directory, still works", "[faults]") {
  const scratch_directory scratch;
  const captured_log log;
  {
    const fault no_locks{0, ENOLCK, "lock"};
    save_steps(scratch.path(), {1});
  }
  CHECK_THAT(log.text(), mentions("cannot be locked"));
  const fault no_directory_sync{1, EINVAL, "sync"};
  save_steps(scratch.path(), {2});
  CHECK(no_directory_sync.struck == "sync");
  CHECK(resumed_step(scratch.path()) == 2);
}

TEST_CASE("a reader looks again when a file's handle has gone stale", "[faults]") {
  const scratch_directory scratch;
  save_steps(scratch.path(), {1, 2});
  const outage stale{{.calls = 1, .cause = ESTALE, .only = GENERATE("read", "examine", "map", "list")}};
  CHECK(resumed_step(scratch.path()) == 2);
  CHECK(outage::struck() == 1);
}

TEST_CASE("a mapped read that fails is an error on a kernel that cannot populate a mapping", "[faults]") {
  const scratch_directory scratch;
  hl::save_state(scratch / "file", model_at(1, several_blocks));
  const outage old_kernel{{.cause = EINVAL, .only = "page in"}};
  const hl::tensor_file opened{scratch / "file"};
  CHECK_NOTHROW(opened.verify());
  std::filesystem::resize_file(scratch / "file", 8192);
  CHECK_THROWS_AS(opened.verify(), hl::io_error);
}
