#include <hookline/support/detail/words.hpp>

#ifndef _WIN32
#include <fcntl.h>
#include <sys/file.h>
#endif

#include <csignal>

#include "catch.hpp"
#include "fixtures.hpp"
#include "mocks.hpp"

using namespace std::chrono_literals;

#ifndef _WIN32
namespace {

/// Leaves the lock file as a trainer that was killed does.
void kill_a_holder(const std::filesystem::path& directory, hl::seconds lease) {
  REQUIRE(wait_for(start_child([&] {
            const hl::checkpoint_store store{directory, {.lock_lease = lease}};
            std::raise(SIGKILL);
          })) == 128 + SIGKILL);
}

}  // namespace
#endif

#ifndef _WIN32  // There, a directory stays in place while a file in it is open.
TEST_CASE("a store never writes into a directory that has passed to another job", "[lock]") {
  const scratch_directory scratch;
  const captured_log log;
  const bool is_moved = GENERATE(true, false);
  const bool is_during_save = GENERATE(true, false);
  bool is_replaced = false;
  const auto replace = [&] {
    if (std::exchange(is_replaced, true)) return;
    if (is_moved) std::filesystem::rename(scratch / "run", scratch / "moved");
    std::filesystem::remove_all(scratch / "run");
    save_steps(scratch / "run", {1, 2});
  };
  hl::checkpoint_store store{scratch / "run/", {.max_to_keep = 1}};
  store.save(model_at(10), {.step = 10});
  store.wait();
  if (!is_during_save) replace();
  store.save(model_at(20), {.step = 20, .before_publish = replace});
  store.close();

  const auto own = scratch / (is_moved ? "moved" : "run.rescued");
  CHECK(files_in(scratch / "run") == "ckpt-1.safetensors ckpt-2.safetensors");
  CHECK(files_in(own) == "ckpt-20.safetensors");
  CHECK(std::filesystem::equivalent(store.directory(), own));
  CHECK_THAT(log.text(), mentions(own.filename().string() + "', not in"));
}
#endif

TEST_CASE("a store whose lock file alone was deleted stays where it is, and locks it again", "[lock]") {
  const scratch_directory scratch;
  const captured_log log;
  hl::checkpoint_store store{scratch / "run", {.in_background = false}};
  store.save(model_at(1), {.step = 1});
  std::filesystem::remove(scratch / "run/.hookline.lock");
  store.save(model_at(2), {.step = 2});
  CHECK(steps_in(scratch / "run") == step_list{1, 2});
  CHECK_THROWS_WITH(save_steps(scratch / "run", {}, {.lock_wait = 0s}), mentions("in use"));
}

#ifndef _WIN32
TEST_CASE("a trainer on another node is refused by name, whichever locks the nodes share", "[lock]") {
  const scratch_directory scratch;
  const captured_log log;
  const auto [shares_flock, shares_fcntl] = GENERATE(table<bool, bool>({{true, true}, {false, true}, {false, false}}));
  const node first{"node-a", shares_flock, shares_fcntl};
  hl::checkpoint_store holder{scratch.path(), {.lock_lease = 1s}};
  node::name = GENERATE("node-a", "node-b");
  CHECK_THROWS_WITH(save_steps(scratch.path(), {1}, {.lock_wait = 0s}),
                    mentions(fmt::format("process {} on node-a", ::getpid())));
  holder.close();
  CHECK_NOTHROW(save_steps(scratch.path(), {1}, {.lock_wait = 0s}));
}

TEST_CASE("a dead node is waited out, and so is the lock that the server keeps for it", "[lock]") {
  const scratch_directory scratch;
  const captured_log log;
  const node first{"node-a"};
  kill_a_holder(scratch.path(), 20ms);
  node::name = "node-b";
  node::lingering = GENERATE(0, 20);
  save_steps(scratch.path(), {1}, {.lock_wait = 0s});
  CHECK_THAT(log.text(), mentions("on node-a, which shows no sign of life"));
}
#endif

TEST_CASE("a lock that never lapses is given up on", "[lock]") {
  const scratch_directory scratch;
  const captured_log log;
  const node first{"node-a"};
  node::lingering = INT_MAX;
  CHECK_THROWS_WITH(save_steps(scratch.path(), {1}, {.lock_wait = 0s, .lock_lease = 1ms}), mentions("in use"));
}

#ifndef _WIN32
TEST_CASE("neither a killed trainer of this machine nor a copy of a live one's lock is waited for", "[lock]") {
  const scratch_directory scratch;
  const captured_log log;
  kill_a_holder(scratch / "run", 1h);
  const hl::checkpoint_store store{scratch / "run", {.lock_wait = 0s, .lock_lease = 1h}};
  std::filesystem::copy(scratch / "run", scratch / "copy");
  save_steps(scratch / "copy", {1}, {.lock_wait = 0s});
  CHECK(log.text().empty());
}
#endif

TEST_CASE("a trainer that was taken for dead leaves the directory to its successor", "[lock]") {
  const scratch_directory scratch;
  const captured_log log;
  hl::checkpoint_store stalled{scratch / "run", {.in_background = false}};
  const auto claim = read_file(scratch / "run/.hookline.lock");
  const auto id = hl::detail::words_of(claim).at(2);
  write_file(scratch / "run/.hookline.lock", fmt::format("{}\nnode-b 7 next {} - - - 1 10 ;", claim, id));
  stalled.save(model_at(1), {.step = 1});
  stalled.close();
  CHECK(files_in(scratch / "run").empty());
  CHECK(resumed_step(scratch / "run.rescued") == 1);
  CHECK_THAT(read_file(scratch / "run/.hookline.lock"), mentions("node-b"));
}

#ifndef _WIN32
TEST_CASE("a store and a trainer of release 0.1, which has only an flock, keep each other out", "[lock]") {
  const scratch_directory scratch;
  hl::checkpoint_store store{scratch.path()};
  const hl::detail::file released{scratch / ".hookline.lock", hl::detail::open_mode::append};
  CHECK(::flock(released.descriptor(), LOCK_EX | LOCK_NB) != 0);
  store.close();
  CHECK(::flock(released.descriptor(), LOCK_EX | LOCK_NB) == 0);
  CHECK_THROWS_WITH(save_steps(scratch.path(), {1}, {.lock_wait = 0s}),
                    mentions(fmt::format("process {} on", ::getpid())));
}
#endif
