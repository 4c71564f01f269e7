#include <hookline/support/os/process.hpp>
#include "helpers.hpp"
#include "joining_thread.hpp"

#ifndef _WIN32
#include <sys/resource.h>
#include <sys/wait.h>
#endif

#include <atomic>
#include <chrono>
#include <csignal>
#include <functional>
#include <thread>

void log_from_other_library(const char* directory, int step);

namespace {

struct scripted_sink : hl::event_sink {
  std::function<void()> before_write = [] {};
  std::string bytes;
  std::size_t writes = 0;
  std::size_t largest_write = 0;
  int syncs = 0;

  void write(std::span<const std::byte> records) override {
    before_write();
    bytes.append(reinterpret_cast<const char*>(records.data()), records.size());
    largest_write = std::max(largest_write, records.size());
    ++writes;
  }
  void sync() override { ++syncs; }

  [[nodiscard]] step_list steps() const {
    const scratch_directory scratch;
    write_file(scratch / "events", bytes);
    return steps_in(scratch / "events");
  }
};

std::ptrdiff_t entries_in(const std::filesystem::path& directory) {
  return std::distance(std::filesystem::directory_iterator{directory}, {});
}

#ifndef _WIN32
/// Returns whether the work gave true, in a forked child.
bool succeeds_in_child(const std::function<bool()>& work) {
  std::fflush(nullptr);
  const auto child = ::fork();
  if (child == 0) std::_Exit(work() ? 0 : 1);
  int status = -1;
  ::waitpid(child, &status, 0);
  return status == 0;
}
#endif

bool throws_error(const std::function<void()>& work) {
  try {
    work();
    return false;
  } catch (const hl::error&) {
    return true;
  }
}

using sink_pointer = std::shared_ptr<scripted_sink>;
static_assert(std::constructible_from<hl::event_file_writer, sink_pointer>);
static_assert(std::constructible_from<hl::event_file_writer, sink_pointer (*)()>);
static_assert(!std::constructible_from<hl::event_file_writer, int>);
static_assert(!std::constructible_from<hl::event_file_writer, int (*)()>);
static_assert(!std::constructible_from<hl::event_file_writer, sink_pointer (*)(int)>);

TEST_CASE("closing one writer does not cancel another's START") {
  const scratch_directory directory;
  hl::event_file_writer first{directory.path()};
  hl::event_file_writer second{directory.path()};
  first.start_at(1);
  for (int step = 1; step <= 3; ++step) first.scalar("loss", step, step);
  second.start_at(2);
  first.close();
  second.scalar("other", 0, 2);
  second.close();
  std::vector<std::string> tags;
  for (const auto& point : hl::read_scalars(directory.path())) tags.push_back(point.tag);
  CHECK(tags == std::vector<std::string>{"loss", "other"});
}

}  // namespace

TEST_CASE("an unused writer makes no directory, file, thread or error", "[summary]") {
  const scratch_directory scratch;
  write_file(scratch / "file", "");
#ifndef _WIN32
  const auto threads = entries_in("/proc/self/task");
#endif
  for (const auto& directory : {scratch / "missing", scratch / "file/run"}) {
    hl::event_file_writer writer{directory};
    writer.start_at(1);
    writer.sync();
#ifndef _WIN32
    CHECK(entries_in("/proc/self/task") <= threads);
#endif
    writer.close();
    writer.flush();
    writer.reopen();
  }
  CHECK(entries_in(scratch.path()) == 1);

  hl::event_file_writer blocked{scratch / "file/run"};
  CHECK_THROWS_WITH(blocked.scalar("loss", 1, 1), mentions("file/run") && mentions("Not a directory"));
  CHECK_THROWS_AS(blocked.flush(), hl::io_error);
  hl::event_file_writer{scratch / "missing"}.flush();
  CHECK(hl::read_events(scratch / "missing").next()->file_version == "brain.Event:2");
}

TEST_CASE("options that make no sense are refused at once", "[summary]") {
  using seconds = std::chrono::duration<double>;
  CHECK_THROWS_WITH(hl::event_file_writer("x", {.max_queue = 0}), mentions("max_queue"));
  CHECK_THROWS_WITH(hl::event_file_writer("x", {.flush_period = seconds{-1}}), mentions("flush_period"));
  CHECK_THROWS_WITH(hl::event_file_writer("x", {.flush_period = seconds{quiet_nan}}), mentions("flush_period"));
  CHECK_THROWS_WITH(hl::event_file_writer("x", {.filename_suffix = "/../y"}), mentions("filename_suffix"));
  CHECK_THROWS_WITH(hl::event_file_writer(sink_pointer{}), mentions("null sink"));
}

TEST_CASE("points survive leaving the scope, an exception and std::exit", "[summary]") {
  const scratch_directory scratch;
  const auto log_then = [&](const char* run, const std::function<void()>& leave) {
    hl::event_file_writer writer{scratch / run};
    log_steps(writer, 1, 500);
    leave();
    return false;
  };
  log_then("scope", [] {});
  CHECK_THROWS(log_then("exception", [] { throw std::runtime_error{"step failed"}; }));
  for (const char* run : {"scope", "exception"}) CHECK(steps_in(scratch / run) == steps_from(1, 500));
#ifndef _WIN32
  CHECK(succeeds_in_child([&] { return log_then("exit", [] { std::exit(0); }); }));
  CHECK(steps_in(scratch / "exit") == steps_from(1, 500));
#endif
}

TEST_CASE("an idle writer flushes on a timer, and a full queue sooner", "[summary]") {
  const scratch_directory run;
  using namespace std::chrono_literals;
  const auto options =
      GENERATE(hl::writer_options{.flush_period = 20ms}, hl::writer_options{.max_queue = 1, .flush_period = 1h});
  hl::event_file_writer writer{run.path(), options};
  writer.scalar("loss", 1, 1);
  for (int tries = 0; tries < 6000 && steps_in(run.path()).empty(); ++tries) std::this_thread::sleep_for(10ms);
  CHECK(steps_in(run.path()) == step_list{1});
}

TEST_CASE("any tag length, step and value read back as written", "[summary]") {
  const scratch_directory run;
  const step_list steps{0, 1, -1, 127, 128, 0x12345678, 0xABCDEF01234567, std::int64_t{1} << 56, INT64_MAX, INT64_MIN};
  const std::vector values{0.F, 1.5F, quiet_nan, minus_infinity};
  const auto describe = [](const std::string& tag, std::int64_t step, float value) {
    return fmt::format("{} {} {}", tag, step, value);
  };
  hl::event_file_writer writer{run.path()};
  std::vector<std::string> written;
  for (std::string tag = "a"; tag.size() < 300; tag += 'b') {
    for (const auto step : steps) {
      writer.scalar(tag, values[tag.size() % 4], step);
      written.push_back(describe(tag, step, values[tag.size() % 4]));
    }
  }
  writer.close();
  std::vector<std::string> by_shortcut;
  std::vector<std::string> by_parser;
  for (const auto& point : hl::read_scalars(run.path()))
    by_shortcut.push_back(describe(point.tag, point.step, point.value));
  for (const auto& event : hl::read_events(run.path())) {
    for (const auto& value : event.values) by_parser.push_back(describe(value.tag, event.step, *value.scalar));
  }
  CHECK(by_shortcut == written);
  CHECK(by_parser == written);
}

TEST_CASE("all the writers of a directory share one file, however it is spelt", "[summary]") {
  const scratch_directory scratch;
#ifndef _WIN32
  std::filesystem::create_directory_symlink(scratch.path(), scratch / "link");
  const char* other_name = "link/run/";
#else
  std::filesystem::create_directory(scratch / "run");
  const char* other_name = "RUN/";
#endif
  hl::event_file_writer first{scratch / "run"};
  first.start_at(1);
  int step = 0;
  std::vector<hl::event_file_writer> others;
  for (const char* spelling : {other_name, "./run/.", "run/../run", "run//"}) {
    others.emplace_back(scratch / spelling).scalar("loss", 0, ++step);
  }
  first.scalar("loss", 0, ++step);
#ifndef _WIN32
  log_from_other_library((scratch / "run").c_str(), ++step);
#else
  first.scalar("loss", 0, ++step);  // A DLL has its own copy of a header-only library's state.
#endif
  CHECK_THROWS_WITH(others[0].histogram("loss", 1, step), mentions("'loss' is in use for scalars"));
  others.clear();
  first.scalar("loss", 0, ++step);
  first.close();
  CHECK(files_in(scratch / "run").size() == 1);
  CHECK(steps_in(scratch / "run") == steps_from(1, 7));
}

#ifndef _WIN32
TEST_CASE("name scopes and recording conditions reach into a shared library", "[summary]") {
  const scratch_directory run;
  const hl::name_scope scope{"outer"};
  const auto even = hl::record_summaries_every_n_steps(2);
  for (const int step : {1, 2}) log_from_other_library(run.path().string().c_str(), step);
  CHECK(steps_in(run.path()) == step_list{2});
  CHECK(hl::read_scalars(run.path()).next()->tag == "outer/loss");
}
#endif

TEST_CASE("a closed writer refuses events, and reopens lazily into a file that sorts last", "[summary]") {
  const scratch_directory run;
  write_file(run / GENERATE("a.tfevents", "events.out.tfevents.9000000000.zz", "events.out.tfevents.99", "z.tfevents"),
             "");
  hl::event_file_writer writer{run.path(), {.filename_suffix = ".mine"}};
  for (int step = 1; step <= 30; ++step) {
    CHECK(std::ssize(files_in(run.path())) == step);
    writer.scalar("loss", 0, step);
    writer.close();
    CHECK_THROWS_WITH(writer.scalar("loss", 0, 0), mentions("closed"));
    writer.reopen();
    CHECK(steps_in(files_in(run.path()).back()) == step_list{step});
  }
  CHECK(files_in(run.path()).back().extension() == ".mine");
}

TEST_CASE("START is doubled only when TensorBoard might take it for the run's first", "[summary]") {
  const scratch_directory run;
  const bool first_launch_is_marked = GENERATE(true, false);
  hl::event_file_writer first{run.path()};
  if (first_launch_is_marked) first.start_at(1);
  log_steps(first, 1, 150);
  const bool is_another_launch = GENERATE(true, false);
  if (is_another_launch) first.close();
  hl::event_file_writer second{run.path()};
  second.start_at(101);
  log_steps(second, 101, 200);
  second.close();
  CHECK(starts_in(run.path()) == step_list{first_launch_is_marked ? 1 : 101, 101});
  CHECK(steps_in(run.path()) == steps_from(1, 200));
}

TEST_CASE("two thousand tags take one file and one descriptor", "[summary]") {
  const scratch_directory run;
#ifndef _WIN32
  const auto descriptors = entries_in("/proc/self/fd");
#endif
  hl::event_file_writer writer{run.path()};
  writer.hparams({{"rate", 0.1F}}, {{"accuracy", 0.5}}, 1);
  for (int i = 0; i < 2000; ++i) writer.scalar(fmt::format("group{}/tag{}", i % 7, i), i, 1);
  writer.flush();
#ifndef _WIN32
  CHECK(entries_in("/proc/self/fd") == descriptors + 1);
#endif
  CHECK(steps_in(files_in(run.path()).at(0)).size() == 2001);
  for (int i = 0; i < 2000; i += 99)
    CHECK_THROWS_AS(writer.text(fmt::format("group{}/tag{}", i % 7, i), "", 1), hl::error);
}

TEST_CASE("a slow sink gets few writes of bounded size, and loses nothing", "[summary]") {
  const auto sink = std::make_shared<scripted_sink>();
  sink->before_write = [] { std::this_thread::sleep_for(std::chrono::milliseconds{5}); };
  hl::event_file_writer writer{sink, {.max_queue = 4000}};
  log_steps(writer, 1, 100'000);
  writer.sync();
  CHECK(sink->syncs == 1);
  CHECK(sink->writes < 100);
  CHECK(sink->largest_write <= std::size_t{4000} * 48);
  CHECK(sink->steps() == steps_from(1, 100'000));
}

TEST_CASE("threads write, flush and sync at once, and each keeps its order", "[summary]") {
  const scratch_directory run;
  hl::event_file_writer shared{run.path(), {.max_queue = 64}};
  {
    std::vector<joining_thread> threads;
    for (const char* tag : {"0", "1", "2", "3"}) {
      threads.emplace_back([&, tag] {
        for (int step = 1; step <= 5000; ++step) {
          shared.scalar(tag, 0, step);
          if (step % 500 == 0) hl::event_file_writer{run.path()}.text("note", tag, step);
          if (step % 2500 == 0) shared.sync();
        }
      });
    }
  }
  shared.close();
  std::vector<step_list> steps(4);
  for (const auto& point : hl::read_scalars(run.path())) steps.at(std::stoi(point.tag)).push_back(point.step);
  CHECK(steps == std::vector(4, steps_from(1, 5000)));
}

TEST_CASE("a write that races with close is either kept or refused", "[summary]") {
  const scratch_directory run;
  hl::event_file_writer writer{run.path(), {.max_queue = 8}};
  std::atomic<int> accepted = 0;
  std::thread producer{[&] {
    while (!throws_error([&] { writer.scalar("loss", 0, accepted + 1); })) ++accepted;
  }};
  while (accepted < 100) std::this_thread::yield();
  writer.close();
  producer.join();
  CHECK(steps_in(run.path()) == steps_from(1, accepted));
}

TEST_CASE("events follow whichever sink the provider gives, and it is not asked before", "[summary]") {
  const auto first = std::make_shared<scripted_sink>();
  const auto second = std::make_shared<scripted_sink>();
  sink_pointer current;
  hl::event_file_writer writer{[&] { return current; }};
  CHECK_THROWS_WITH(writer.flush(), mentions("no sink"));
  int step = 0;
  for (const auto& sink : {first, second, second, first}) {
    current = sink;
    writer.scalar("loss", 0, ++step);
  }
  writer.close();
  CHECK(first->steps() == step_list{1, 4});
  CHECK(second->steps() == step_list{2, 3});
}

TEST_CASE("a sink's failure wakes a waiting caller, and is thrown or counted", "[summary]") {
  const captured_log log;
  const auto sink = std::make_shared<scripted_sink>();
  sink->before_write = [&writes = sink->writes] {
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
    if (writes > 0) throw std::runtime_error{"the disk is gone"};
  };
  SECTION("by default") {
    {
      hl::event_file_writer writer{sink, {.max_queue = 4}};
      CHECK_THROWS_WITH(log_steps(writer, 1, 1000), "the disk is gone");
      CHECK_THROWS_WITH((log_steps(writer, 1, 1), writer.flush()), "the disk is gone");
      CHECK_THROWS_WITH((log_steps(writer, 1, 1), writer.close()), "the disk is gone");
    }
    sink->writes = 0;
    hl::event_file_writer{sink}.scalar("loss", 0, 1);
  }
  SECTION("when told to go on") {
    hl::event_file_writer writer{sink, {.max_queue = 4, .drop_on_failure = true}};
    log_steps(writer, 1, 100);
    writer.close();
    CHECK(writer.dropped_events() == 100);
  }
  CHECK_THAT(log.text(), mentions("the disk is gone"));
}

#ifndef _WIN32
TEST_CASE("after a failed write the rest of the events go to a new file", "[summary]") {
  const scratch_directory run;
  CHECK(succeeds_in_child([&] {
    const captured_log log;
    std::signal(SIGXFSZ, SIG_IGN);
    const rlimit limit{1000, 1000};
    ::setrlimit(RLIMIT_FSIZE, &limit);
    hl::event_file_writer writer{run.path()};
    log_steps(writer, 1, 100);
    return !throws_error([&] { writer.close(); });
  }));
  const auto files = files_in(run.path());
  CHECK(files.size() > 1);
  for (const auto& file : files) CHECK(hl::read_events(file).next()->file_version == "brain.Event:2");
  CHECK(steps_in(run.path()) == steps_from(1, 100));
}
#endif

#ifndef _WIN32  // There, a directory stays in place while a file in it is open.
TEST_CASE("a START whose write failed goes to the next file", "[summary]") {
  const captured_log log;
  const scratch_directory scratch;
  const auto run = scratch / "run";
  hl::event_file_writer killed{scratch / "killed"};
  log_steps(killed, 1, 9);
  killed.close();

  hl::event_file_writer writer{run};
  writer.flush();
  std::filesystem::remove_all(run);
  std::filesystem::rename(scratch / "killed", run);
  writer.start_at(4);
  log_steps(writer, 4, 4);
  writer.flush();
  log_steps(writer, 5, 6);
  writer.close();
  CHECK(steps_in(run) == steps_from(1, 6));
}

TEST_CASE("a deleted directory is reported, and made again unless another job has taken its name", "[summary]") {
  const captured_log log;
  const scratch_directory scratch;
  hl::event_file_writer writer{scratch / "run"};
  writer.flush();
  std::filesystem::remove_all(scratch / "run");
  auto expected = scratch / "run";
  if (GENERATE(false, true)) {
    std::filesystem::create_directory(scratch / "run");
    write_file(scratch / "run/events.out.tfevents.9000000000.other.1", "");
    expected += fmt::format("-displaced-{}", hl::detail::process_id());
  }
  log_steps(writer, 1, 1);
  writer.flush();
  log_steps(writer, 2, 2);
  writer.close();
  CHECK(steps_in(expected) == step_list{1, 2});
  CHECK_THAT(log.text(), mentions("No such file") && mentions(expected.string()));
}
#endif

TEST_CASE("a failing sink gets what fits in memory once it works again, and the other steps are named", "[summary]") {
  const captured_log log;
  const auto sink = std::make_shared<scripted_sink>();
  std::atomic<bool> is_full = true;
  sink->before_write = [&] {
    if (is_full) throw hl::io_error{"the disk is full", std::make_error_code(std::errc::no_space_on_device)};
  };
  const std::chrono::milliseconds brief{10};
  hl::writer_options options{.max_queue = 10, .max_held_bytes = 4200, .max_stall = brief};
  SECTION("within the limits") {
    hl::event_file_writer writer{sink, options};
    log_steps(writer, 1, 120);
    writer.sync();
    CHECK_THAT(log.text(), mentions("the disk is full") && mentions("steps 1 to 120 for a sink are only in memory"));
    is_full = false;
    writer.close();
    auto expected = steps_from(1, 100);
    for (const auto step : steps_from(111, 120)) expected.push_back(step);
    CHECK(sink->steps() == expected);
    CHECK(writer.dropped_events() == 10);
    CHECK_THAT(log.text(), mentions("10 events of steps 101 to 110"));
  }
  SECTION("it gives up in the end") {
    options.give_up_after = brief;
    hl::event_file_writer writer{sink, options};
    CHECK_THROWS_WITH(log_steps(writer, 1, INT64_MAX - 1), mentions("gave up") && mentions("the disk is full"));
    is_full = false;
  }
  SECTION("and sooner when it closes") {
    options.give_up_at_close = brief;
    hl::event_file_writer writer{sink, options};
    log_steps(writer, 1, 25);
    CHECK_THROWS_AS(writer.close(), hl::io_error);
    CHECK_THAT(log.text(), mentions("25 events of steps 1 to 25"));
  }
}

#ifndef _WIN32
TEST_CASE("a forked child cannot touch its parent's events, and can write its own", "[summary][fork]") {
  const scratch_directory scratch;
  hl::event_file_writer writer{scratch / "parent"};
  log_steps(writer, 1, 10);
  CHECK(succeeds_in_child([]() -> bool { std::exit(0); }));
  CHECK(succeeds_in_child([&] {
    const bool is_refused = throws_error([&] { log_steps(writer, 1, 1000); }) && throws_error([&] { writer.flush(); });
    writer.close();
    writer = hl::event_file_writer{scratch / "child"};
    log_steps(writer, 1, 1000);
    writer.close();
    return is_refused;
  }));
  log_steps(writer, 11, 20);
  writer.close();
  CHECK(steps_in(scratch / "parent") == steps_from(1, 20));
  CHECK(steps_in(scratch / "child") == steps_from(1, 1000));
}
#endif
