// The linker sends the calls named in meson.build through the wrappers here, which fail those on a run's summaries.

#include "helpers.hpp"
#include "toy.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdlib>
#include <map>
#include <mutex>
#include <set>

namespace {

/// While one lives, `length` calls on the files in `directory` fail, from the one at place `at` on. Only calls whose
/// name starts with `only` count.
struct outage {
  static inline std::mutex mutex;
  static inline outage* active = nullptr;

  std::string directory;
  int at;
  int length;
  bool loses_unsynced_data;
  std::string only;
  std::set<std::string> struck;
  std::map<std::string, std::uintmax_t> synced_sizes;

  outage(const std::filesystem::path& where, int place, int calls, bool is_lossy, std::string name = "")
      : directory{std::filesystem::weakly_canonical(where)},
        at{place},
        length{calls},
        loses_unsynced_data{is_lossy},
        only{std::move(name)} {
    const std::lock_guard lock{mutex};
    active = this;
  }
  outage(const outage&) = delete;
  ~outage() {
    const std::lock_guard lock{mutex};
    active = nullptr;
  }

  static bool strikes(const std::string& call, const std::string& path) {
    const std::lock_guard lock{mutex};
    if (active == nullptr || !path.starts_with(active->directory)) return false;
    const bool fails = call.starts_with(active->only) && active->at-- <= 0 && active->length-- > 0;
    if (path.find("tfevents") != std::string::npos && std::filesystem::exists(path)) {
      auto& synced = active->synced_sizes[path];
      if (call == "sync" && !fails) synced = std::filesystem::file_size(path);
      if ((call == "sync" || call == "close") && fails && active->loses_unsynced_data) {
        std::filesystem::resize_file(path, std::min(synced, std::filesystem::file_size(path)));
      }
    }
    if (fails) active->struck.insert(call);
    if (fails) errno = call == "write" || call == "open" ? ENOSPC : EIO;
    return fails;
  }

  static std::string path_of(int file) {
    if (const std::lock_guard lock{mutex}; active == nullptr) return {};
    std::error_code closed;
    return std::filesystem::read_symlink(fmt::format("/proc/self/fd/{}", file), closed);
  }
};

/// Two launches, of which the second repeats two steps of the first.
template <class Writer>
void train_through_outage(const std::filesystem::path& checkpoints, const std::filesystem::path& logs) {
  const auto place = std::same_as<Writer, hl::csv_writer> ? logs / "" : logs;
  for (const int last_step : {6, 12}) {
    toy model{};
    hl::monitored_session session{model, Writer{place}, hl::summary_saver{hl::every_steps{1}},
                                  hl::checkpoint_saver{checkpoints, hl::every_steps{4}, {.in_background = false}},
                                  hl::stop_at_step{last_step}};
    const auto result = session.train([&](auto& step) {
      if (step.number() % 4 == 2) session.writer().flush();
      return ++model.weight;
    });
    CHECK(result.finished());
    std::filesystem::remove(hl::checkpoint_path(checkpoints, 6));
  }
}

step_list steps_in_table(const std::filesystem::path& path) {
  step_list steps;
  const auto text = read_file(path);
  for (auto end = text.find('\n'); end + 1 < text.size(); end = text.find('\n', end + 1)) {
    steps.push_back(std::stoll(text.substr(end + 1)));
  }
  return steps;
}

}  // namespace

extern "C" {
int __real_open64(const char*, int, ...);
ssize_t __real_write(int, const void*, std::size_t);
int __real_fsync(int);
int __real_close(int);
int __real_unlink(const char*);
int __real_ftruncate64(int, off_t);

int __wrap_open64(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = (flags & O_CREAT) != 0 ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return outage::strikes("open", path) ? -1 : __real_open64(path, flags, mode);
}
/// A full disk takes part of a write before it refuses the rest.
ssize_t __wrap_write(int file, const void* bytes, std::size_t size) {
  const auto path = outage::path_of(file);
  if (outage::strikes("write", path)) return -1;
  return __real_write(file, bytes, path.empty() ? size : std::min<std::size_t>(size, 130));
}
int __wrap_fsync(int file) { return outage::strikes("sync", outage::path_of(file)) ? -1 : __real_fsync(file); }
int __wrap_close(int file) {
  const auto path = (::fcntl(file, F_GETFL) & O_ACCMODE) == O_WRONLY ? outage::path_of(file) : "";
  const int result = __real_close(file);
  return outage::strikes("close", path) ? -1 : result;
}
int __wrap_unlink(const char* path) { return outage::strikes("unlink", path) ? -1 : __real_unlink(path); }
int __wrap_ftruncate64(int file, off_t size) {
  return outage::strikes("truncate", outage::path_of(file)) ? -1 : __real_ftruncate64(file, size);
}
}

TEST_CASE("whichever call on the summaries fails, once or for a while, the run goes on and has each step once",
          "[summary][faults]") {
  const int length = GENERATE(1, 4);
  const auto [is_table, is_lossy] = GENERATE(std::pair{false, false}, std::pair{false, true}, std::pair{true, false});
  std::set<std::string> struck;
  for (int place = 0;; ++place) {
    CAPTURE(length, is_table, is_lossy, place);
    const scratch_directory scratch;
    const captured_log log;
    {
      const outage failing{scratch / "logs", place, length, is_lossy};
      const auto train = is_table ? train_through_outage<hl::csv_writer> : train_through_outage<hl::event_file_writer>;
      train(scratch / "run", failing.directory);
      if (failing.struck.empty()) break;
      struck.insert(failing.struck.begin(), failing.struck.end());
    }
    CAPTURE(log.text());
    REQUIRE((is_table ? steps_in_table(scratch / "logs/scalars.csv") : steps_in(scratch / "logs")) ==
            steps_from(1, 12));
  }
  for (const char* call : {"open", "write", "sync"}) CHECK(struck.contains(call));
}

TEST_CASE("what a failed sync put in doubt moves to a new file", "[summary][faults]") {
  const scratch_directory scratch;
  const captured_log log;
  const auto run = std::filesystem::weakly_canonical(scratch / "run");
  hl::event_file_writer writer{run};
  log_steps(writer, 1, 3);
  writer.sync();
  const outage failing{run, 0, 1, false, "sync"};
  log_steps(writer, 4, 6);
  writer.sync();
  const auto files = files_in(run);
  REQUIRE(files.size() == 2);
  CHECK(steps_in(files[0]) == steps_from(1, 3));
  CHECK(steps_in(files[1]) == steps_from(4, 6));
}

TEST_CASE("write runs that met a failing disk", "[.awkward]") {
  const char* logs = std::getenv("HOOKLINE_LOGS");
  REQUIRE(logs != nullptr);
  for (const std::string call : {"write", "sync"}) {
    const scratch_directory checkpoints;
    const outage failing{std::filesystem::path{logs} / ("failed-" + call), call == "write" ? 5 : 2, 3, false, call};
    train_through_outage<hl::event_file_writer>(checkpoints.path(), failing.directory);
    CHECK(!failing.struck.empty());
  }
}
