// What only Windows has: other programs' sharing modes, the console and its events, and the macros of <windows.h>.

#include <windows.h>

// libstdc++ would hide these two, and MSVC's library does not.
#include <cstddef>
#define min(a, b) (((a) < (b)) ? (a) : (b))
#define max(a, b) (((a) > (b)) ? (a) : (b))
#define small char

#include <hookline/hookline.hpp>

static_assert(min(1, 2) == 1 && max(1, 2) == 2, "the program keeps its macros");
#undef min
#undef max
#undef small

#include <hookline/support/os/impl/windows/console_events.hpp>

#include <csignal>
#include <thread>

#include "catch.hpp"
#include "scratch.hpp"
#include "toy.hpp"

namespace {

/// This program, running one of its hidden tests, with a console of its own.
class child_process {
 public:
  child_process(const std::wstring& test, const std::filesystem::path& directory) {
    std::wstring program(MAX_PATH, L'\0');
    GetModuleFileNameW(nullptr, program.data(), MAX_PATH);
    auto command = L"child \"" + test + L'"';
    STARTUPINFOW start{};
    start.cb = sizeof start;
    REQUIRE(CreateProcessW(program.c_str(), command.data(), nullptr, nullptr, FALSE, CREATE_NO_WINDOW, nullptr,
                           directory.c_str(), &start, &process_));
  }
  child_process(const child_process&) = delete;
  ~child_process() {
    kill();
    CloseHandle(process_.hThread);
    CloseHandle(process_.hProcess);
  }

  [[nodiscard]] DWORD id() const { return process_.dwProcessId; }

  int wait() {
    WaitForSingleObject(process_.hProcess, 60'000);
    DWORD code = 0;
    GetExitCodeProcess(process_.hProcess, &code);
    return static_cast<int>(code);
  }

  void kill() {
    TerminateProcess(process_.hProcess, 1);
    wait();
  }

 private:
  PROCESS_INFORMATION process_{};
};

/// Opens a file as most programs do, which lets nobody rename or delete it.
HANDLE hold_open(const std::filesystem::path& path) {
  auto* const held = CreateFileW(path.c_str(), GENERIC_READ, FILE_SHARE_READ, nullptr, OPEN_EXISTING, 0, nullptr);
  REQUIRE(held != INVALID_HANDLE_VALUE);
  return held;
}

/// Trains in the working directory, has the event happen in step 3, and exits as a program would.
[[noreturn]] void train_until(void (*event)()) {
  toy model{};
  hl::monitored_session session{model, hl::checkpoint_saver{".", hl::never}, hl::stop_on_signal{}};
  const auto result = session.train([&](auto& step) {
    if (step.number() != 3) return;
    event();
    while (step.session().reason() == hl::stop_reason::none) Sleep(1);
  });
  ExitProcess(static_cast<UINT>(result.exit_code()));
}

}  // namespace

TEST_CASE("child: Ctrl-C", "[.]") {
  SetConsoleCtrlHandler(nullptr, FALSE);  // A background job inherits an ignored one.
  train_until([] { GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0); });
}

TEST_CASE("child: Ctrl-Break", "[.]") {
  train_until([] { std::raise(SIGBREAK); });
}

// No call sends this event, so it is handed over as Windows would, which ends the process when the handler returns.
TEST_CASE("child: closing", "[.]") {
  train_until([] {
    std::thread{[] {
      hl::detail::win32::pass_on_console_event(CTRL_CLOSE_EVENT);
      TerminateProcess(GetCurrentProcess(), 1);
    }}.detach();
  });
}

TEST_CASE("Ctrl-C, Ctrl-Break and closing the console each save and stop the run") {
  const auto [test, signal] = GENERATE(std::pair{+L"child: Ctrl-C", SIGINT}, std::pair{+L"child: Ctrl-Break", SIGBREAK},
                                       std::pair{+L"child: closing", SIGTERM});
  const scratch_directory scratch;
  CHECK(child_process{test, scratch.path()}.wait() == 128 + signal);
  CHECK(saved_steps(scratch.path()) == step_list{0, 3});
}

TEST_CASE("child: holds the lock", "[.]") {
  hl::checkpoint_store store{".", {.lock_lease = 1h}};
  store.save(toy{}, {.step = 1});
  Sleep(INFINITE);
}

TEST_CASE("another process's lock keeps a trainer out, and ends with that process") {
  const scratch_directory scratch;
  const captured_log log;
  child_process holder{L"child: holds the lock", scratch.path()};
  for (int i = 0; i < 6000 && !hl::latest_step(scratch.path()); ++i) Sleep(10);
  CHECK_THROWS_WITH((hl::checkpoint_store{scratch.path(), {.lock_wait = 0s}}),
                    mentions(fmt::format("process {} on", holder.id())));
  holder.kill();
  CHECK_NOTHROW(hl::checkpoint_store{scratch.path(), {.lock_wait = 0s}});
  CHECK(log.text().empty());
}

TEST_CASE("child: exits", "[.]") {
  hl::event_file_writer writer{"."};
  writer.scalar("loss", 1, 7);
  std::exit(0);
}

TEST_CASE("summaries survive std::exit") {
  const scratch_directory scratch;
  CHECK(child_process{L"child: exits", scratch.path()}.wait() == 0);
  CHECK(hl::read_scalars(scratch.path()).next()->step == 7);
}

TEST_CASE("child: console", "[.]") {
  auto* const screen =
      CreateFileW(L"CONOUT$", GENERIC_READ | GENERIC_WRITE, FILE_SHARE_WRITE, nullptr, OPEN_EXISTING, 0, nullptr);
  SetStdHandle(STD_ERROR_HANDLE, screen);
  SetConsoleCursorPosition(screen, {0, 0});
  hl::log(hl::log_level::info, "L\xC3\xA4ufe \xCE\xBB");
  std::wstring shown(17, L'\0');
  DWORD count = 0;
  ReadConsoleOutputCharacterW(screen, shown.data(), 17, {0, 0}, &count);
  CHECK(shown == L"hookline: Läufe λ");
  CHECK(hl::terminal_width() > 0U);
  DWORD mode = 0;
  GetConsoleMode(screen, &mode);
  CHECK((mode & ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0);
}

TEST_CASE("a console shows UTF-8 whatever its code page, and is set to obey escape sequences") {
  const scratch_directory scratch;
  CHECK(child_process{L"child: console", scratch.path()}.wait() == 0);
}

TEST_CASE("a program that holds a checkpoint for a moment is waited for") {
  const scratch_directory scratch;
  const captured_log log;
  hl::checkpoint_store store{scratch.path(), {.max_to_keep = 1, .in_background = false}};
  store.save(toy{}, {.step = 1});
  const std::int64_t step = GENERATE(1, 2);  // The first replaces it, and the second prunes it.
  const std::jthread scanner{[held = hold_open(hl::checkpoint_path(scratch.path(), 1))] {
    Sleep(100);
    CloseHandle(held);
  }};
  store.save(toy{}, {.step = step});
  CHECK(saved_steps(scratch.path()) == step_list{step});
  CHECK(log.text().empty());
}

TEST_CASE("a checkpoint that a program holds for long is pruned later, and the run goes on") {
  const scratch_directory scratch;
  const captured_log log;
  hl::checkpoint_store store{scratch.path(), {.max_to_keep = 1, .in_background = false}};
  store.save(toy{}, {.step = 1});
  auto* const held = hold_open(hl::checkpoint_path(scratch.path(), 1));
  store.save(toy{}, {.step = 2});
  CHECK(saved_steps(scratch.path()) == step_list{1, 2});
  CHECK_THAT(log.text(), mentions("cannot delete"));
  CloseHandle(held);
  store.save(toy{}, {.step = 3});
  CHECK(saved_steps(scratch.path()) == step_list{3});
}

TEST_CASE("a name that Windows does not allow, or would take for a hidden stream, is refused") {
  const scratch_directory scratch;
  CHECK_THROWS_WITH(hl::save_state(scratch / "12:30", 1), mentions("may not contain ':'"));
  CHECK_THROWS_WITH(hl::checkpoint_store{scratch / "why?"}, mentions("may not contain '?'"));
  CHECK_THROWS_WITH((hl::event_file_writer{scratch.path(), {.filename_suffix = ".12:30"}}),
                    mentions("may not contain ':'"));
  CHECK(std::filesystem::is_empty(scratch.path()));
}
