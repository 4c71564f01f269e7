#include <csignal>
#include <latch>
#include <limits>

#include "catch.hpp"
#include "fixtures.hpp"

using namespace std::chrono_literals;

namespace {

constexpr auto a_nan = std::numeric_limits<float>::quiet_NaN();
constexpr auto an_infinity = std::numeric_limits<float>::infinity();

bool can_lock(const std::filesystem::path& directory) {
  try {
    const hl::checkpoint_store store{directory, {.lock_wait = 0s}};
    return true;
  } catch (const hl::error& refusal) {
    CHECK_THAT(refusal.what(), mentions("in use by another trainer"));
    return false;
  }
}

}  // namespace

TEST_CASE("a background save holds the values of the moment that it began", "[store]") {
  const scratch_directory scratch;
  auto model = model_at(10, 3'000'000);
  std::latch overwritten{1};
  hl::checkpoint_store store{scratch.path()};
  store.save(model, {.step = 10, .before_publish = [&] { overwritten.wait(); }});
  std::fill(model.weights.begin(), model.weights.end(), -1.0F);
  store.rethrow_failure();
  CHECK(steps_in(scratch.path()).empty());
  overwritten.count_down();
  store.close();
  CHECK(resumed_step(scratch.path()) == 10);
  CHECK_THROWS_WITH(store.save(model, {.step = 11}), mentions("closed"));
}

TEST_CASE("a NaN is refused by name, and pushes nothing out; infinities and marked NaNs are saved", "[store]") {
  const scratch_directory scratch;
  hl::checkpoint_store store{scratch.path(), {.max_to_keep = 1, .in_background = GENERATE(true, false)}};
  store.save(std::pair{an_infinity, hl::may_hold_nan<float>{a_nan}}, {.step = 1});
  auto model = model_at(2, 5'000'000);
  const auto place = GENERATE(0, 131'077, 4'999'999);
  model.weights[place] = a_nan;
  try {
    store.save(model, {.step = 2});
    FAIL("the NaN was saved");
  } catch (const hl::non_finite_error& refusal) {
    CHECK(refusal.name() == "weights");
    CHECK(refusal.what() == fmt::format("step 2 is not saved: 'weights' holds a NaN at [{}]", place));
  }
  store.close();
  CHECK(files_in(scratch.path()) == "ckpt-1.safetensors");
}

TEST_CASE("a failed background save is heard of once, and is neither listed nor counted", "[store]") {
  const scratch_directory scratch;
  const captured_log log;
  std::latch failed{1};
  std::optional<hl::checkpoint_store> store;
  store.emplace(scratch.path(), hl::store_options{.max_to_keep = 2, .on_failure = [&] { failed.count_down(); }});
  store->save(model_at(1), {.step = 1});
  store->save(model_at(2), {.step = 2, .before_publish = [] { hl::detail::fail("no luck"); }});
  failed.wait();

  SECTION("at the next look") {
    CHECK_THROWS_WITH(store->rethrow_failure(), "no luck");
    store->save(model_at(3), {.step = 3});
    store->close();
    CHECK(steps_in(scratch.path()) == step_list{1, 3});
  }
  SECTION("by the next save") { CHECK_THROWS_WITH(store->save(model_at(3), {.step = 3}), "no luck"); }
  SECTION("by close, which still unlocks") {
    CHECK_THROWS_WITH(store->close(), "no luck");
    CHECK(can_lock(scratch.path()));
  }
  SECTION("in the log, if only the destructor is left") {
    store.reset();
    CHECK_THAT(log.text(), mentions("not saved: no luck"));
  }
  if (store) CHECK_NOTHROW(store->wait());
}

TEST_CASE("the last few are kept across launches, and other files are left alone", "[retention]") {
  const scratch_directory scratch;
  write_file(scratch / "ckpt-best.safetensors", "mine");
  write_file(scratch / ".ckpt-notes.tmp", "mine");
  for (std::int64_t launch = 0; launch < 5; ++launch) save_steps(scratch.path(), {launch * 50, (launch * 50) + 7}, {3});
  CHECK(files_in(scratch.path()) ==
        ".ckpt-notes.tmp ckpt-157.safetensors ckpt-200.safetensors ckpt-207.safetensors ckpt-best.safetensors");
  save_steps(scratch.path(), {1000, 1001}, {.max_to_keep = 0});
  CHECK(steps_in(scratch.path()).size() == 5);
  save_steps(scratch.path(), {1001}, {.max_to_keep = 2});
  CHECK(steps_in(scratch.path()) == step_list{1000, 1001});
}

TEST_CASE("a checkpoint that is damaged, foreign or newer is neither counted nor deleted", "[retention]") {
  const scratch_directory scratch;
  save_steps(scratch.path(), {1, 2, 3, 4, 5});
  cut_short(hl::checkpoint_path(scratch.path(), 3));
  write_file(hl::checkpoint_path(scratch.path(), 4), file_with("{}"));
  make_format_3(hl::checkpoint_path(scratch.path(), 5));
  save_steps(scratch.path(), {6}, {.max_to_keep = 2});
  CHECK(steps_in(scratch.path()) == step_list{2, 3, 4, 5, 6});
}

TEST_CASE("a save of a damaged checkpoint's step keeps the damaged file", "[retention]") {
  const scratch_directory scratch;
  const captured_log log;
  write_file(hl::checkpoint_path(scratch.path(), 1), "torn");
  save_steps(scratch.path(), {1, 1});
  CHECK(files_in(scratch.path()) == "ckpt-1.safetensors ckpt-1.safetensors.damaged");
}

TEST_CASE("a save below the newest step is refused, and deletes nothing", "[retention]") {
  const scratch_directory scratch;
  save_steps(scratch.path(), {500, 600, 700});
  CHECK_THROWS_WITH(save_steps(scratch.path(), {100}, {3}), mentions("step 100") && mentions("holds step 700"));
  CHECK(steps_in(scratch.path()) == step_list{500, 600, 700});
}

TEST_CASE("one checkpoint an hour is kept, as TensorFlow keeps them, with or without restarts", "[retention]") {
  const scratch_directory scratch;
  const bool restarts = GENERATE(false, true);
  std::optional<hl::checkpoint_store> store;
  for (int step = 0; step <= 13; ++step) {
    if (restarts || !store) store.emplace(scratch.path(), hl::store_options{.max_to_keep = 2, .keep_every = 1h});
    store->save(model_at(step), {.step = step, .wall_time = 1.7e9 + (1000 * step)});
  }
  store->close();
  CHECK(steps_in(scratch.path()) == step_list{4, 8, 11, 12, 13});
}

TEST_CASE("the best by each score survive restarts, and launches that give no scores", "[retention]") {
  const scratch_directory scratch;
  const std::array<float, 7> losses{5, 2, a_nan, 1, 2, an_infinity, 4};
  for (int step = 0; step < 7; ++step) {
    const std::vector<hl::score> scores{{"loss", losses[step], false, 2}, {"top 1", step == 5 ? 0.9 : 0.1, true, 1}};
    hl::checkpoint_store{scratch.path(), {.max_to_keep = 1}}.save(model_at(step), {.step = step, .scores = scores});
  }
  save_steps(scratch.path(), {8, 9}, {.max_to_keep = 1});
  CHECK(steps_in(scratch.path()) == step_list{1, 3, 5, 9});
  CHECK(hl::best_checkpoint(scratch.path(), "loss")->step == 3);
  CHECK(hl::best_checkpoint(scratch.path(), "top 1")->value == 0.9);
  CHECK_FALSE(hl::best_checkpoint(scratch.path(), "other"));
}

TEST_CASE("a store refuses options and directories that cannot work", "[store]") {
  const scratch_directory scratch;
  write_file(scratch / "file", "");
  CHECK_THROWS_WITH(save_steps(scratch / "a", {}, {.max_to_keep = -1}), mentions("max_to_keep"));
  CHECK_THROWS_WITH(save_steps(scratch / "a", {}, {.keep_every = -1s}), mentions("keep_every"));
  CHECK_THROWS_WITH(save_steps("", {}), mentions("empty"));
  CHECK_THROWS_WITH(save_steps(scratch / "file/below", {}), mentions("cannot create the directory"));
  CHECK(files_in(scratch.path()) == "file");
}

TEST_CASE("the lock keeps a second trainer out until close, and readers need none", "[lock]") {
  const scratch_directory scratch;
  hl::checkpoint_store store{scratch.path(), {.in_background = false}};
  store.save(model_at(1), {.step = 1});
  CHECK_FALSE(can_lock(scratch.path()));
#ifndef _WIN32
  CHECK(wait_for(start_child([&] { save_steps(scratch.path(), {}, {.lock_wait = 0s}); })) == 1);
#endif
  CHECK(resumed_step(scratch.path()) == 1);
  store.close();
  CHECK(can_lock(scratch.path()));
}

#ifndef _WIN32
TEST_CASE("a forked child cannot save, and does not release its parent's lock", "[lock]") {
  const scratch_directory scratch;
  std::latch forked{1};
  hl::checkpoint_store store{scratch.path()};
  store.save(model_at(1), {.step = 1});
  store.wait();
  CHECK(wait_for(start_child([&] { store.save(model_at(2), {.step = 2}); })) == 1);
  std::latch writing{1};
  const auto hold = [&] {
    writing.count_down();
    forked.wait();
  };
  store.save(model_at(3), {.step = 3, .before_publish = hold});
  writing.wait();
  CHECK(wait_for(start_child([&] { store.close(); })) == 0);
  forked.count_down();
  CHECK_FALSE(can_lock(scratch.path()));
  store.close();
  CHECK(steps_in(scratch.path()) == step_list{1, 3});
}

TEST_CASE("a restart waits for a killed trainer's lock, though that trainer's child lives on", "[lock]") {
  const scratch_directory scratch;
  std::array<int, 2> is_locked{};
  std::array<int, 2> test_is_over{};
  REQUIRE((::pipe(is_locked.data()) == 0 && ::pipe(test_is_over.data()) == 0));
  const auto wait_for_end = [](const std::array<int, 2>& pipe) {
    ::close(pipe[1]);
    char byte = 0;
    return ::read(pipe[0], &byte, 1);
  };
  const auto trainer = start_child([&] {
    const hl::checkpoint_store store{scratch.path()};
    ::close(is_locked[1]);
    start_child([&] { wait_for_end(test_is_over); });
    std::this_thread::sleep_for(100ms);
    std::raise(SIGKILL);
  });
  wait_for_end(is_locked);

  CHECK_NOTHROW(save_steps(scratch.path(), {1}, {.lock_wait = 60s}));
  CHECK(wait_for(trainer) == 128 + SIGKILL);
  for (const int end : {is_locked[0], test_is_over[0], test_is_over[1]}) ::close(end);
}
#endif
