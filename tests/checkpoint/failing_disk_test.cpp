#include <hookline/hooks/checkpoint_saver.hpp>
#include <hookline/session/checkpointer.hpp>
#include <hookline/session/monitored_session.hpp>

#include <set>
#include <thread>

#include "catch.hpp"
#include "fixtures.hpp"
#include "mocks.hpp"

using namespace std::chrono_literals;

namespace {

/// One launch of a session that saves after every step, and calls `in_step` with each step's number.
void train_until(std::int64_t last, const std::filesystem::path& directory, const hl::store_options& options,
                 const std::function<void(hl::session_control&, std::int64_t)>& in_step = {}) {
  auto model = model_at(0);
  hl::monitored_session session{model, hl::checkpoint_saver{directory, hl::every_steps{1}, options}};
  session.train([&](auto& step) {
    model = model_at(model.count + 1);
    if (in_step) in_step(step.session(), step.number());
    if (step.number() == last) step.request_stop();
  });
}

}  // namespace

TEST_CASE("no passing failure of any file-system call ends a run", "[faults]") {
  const auto [in_background, calls, cause] =
      GENERATE(table<bool, int, int>({{true, 1, EIO}, {true, 4, ENOSPC}, {false, 1, passing_cause}, {false, 4, EIO}}));
  const hl::store_options options{.max_to_keep = 1, .in_background = in_background, .lock_lease = 200ms};
  std::set<std::string> kinds;
  for (int place = 0;; ++place) {
    const scratch_directory scratch;
    const captured_log log;
    {
      const outage failure{{.at = place, .calls = calls, .cause = cause}};
      try {
        train_until(1, scratch / "run", options);
        train_until(2, scratch / "run", options);
      } catch (const std::exception& thrown) {
        FAIL(outage::names() << "at " << place << ": " << thrown.what());
      }
    }
    if (outage::struck() == 0) break;
    kinds.insert(outage::names().substr(0, outage::names().find(' ')));
    INFO(outage::names() << "at " << place << '\n' << log.text());
    REQUIRE(resumed_step(scratch / "run") == 2);
    REQUIRE(files_in(scratch.path()) == "run");
    REQUIRE_THAT(log.text(), mentions("resuming at step 1"));
  }
  for (const auto* kind :
       {"mkdir", "list", "create", "lock", "append", "read", "examine", "map", "write", "sync", "rename", "unlink"}) {
    CHECK(kinds.contains(kind));
  }
#ifndef _WIN32
  for (const auto* kind : {"close", "truncate"}) CHECK(kinds.contains(kind));
#endif
}

TEST_CASE("training goes on while the disk is full, and the saves that matter reach it afterwards", "[faults]") {
  const scratch_directory scratch;
  const captured_log log;
  save_steps(scratch.path(), {0});
  std::optional<outage> full{std::in_place, outage_plan{.cause = ENOSPC, .only = "write"}};
  const hl::store_options options{.max_to_keep = 10, .in_background = GENERATE(true, false)};
  train_until(8, scratch.path(), options, [&](hl::session_control& session, std::int64_t step) {
    if (step == 3) session.request_save({"loss", 0.5});
    if (step != 8) return;
    CHECK(steps_in(scratch.path()) == step_list{0});
    // Two more failures mean that the writer has looked at its queue since the last save joined it.
    for (const int seen = outage::struck(); outage::struck() < seen + 2;) std::this_thread::yield();
    full.reset();
  });
  auto steps = steps_in(scratch.path());
  std::erase(steps, 7);
  CHECK(steps == step_list{0, 3, 8});
  CHECK(hl::best_checkpoint(scratch.path(), "loss").value().step == 3);
  CHECK_THAT(log.text(), mentions("step 1 is not saved yet") && mentions("No space") && mentions("is saved, after"));
}

TEST_CASE("a milestone that meets a full disk is written later, and nothing is pruned meanwhile", "[faults]") {
  const scratch_directory scratch;
  const captured_log log;
  hl::checkpointer checkpoints{scratch.path(), {.max_to_keep = 1, .keep_every = 25s}};
  checkpoints.open();
  const auto save = [&](std::int64_t step) {
    auto model = model_at(step);
    checkpoints.begin_save(model, {.step = step, .wall_time = 10.0 * static_cast<double>(step)});
  };
  save(0);
  checkpoints.wait();
  {
    const outage full{{.cause = ENOSPC, .only = "write"}};
    for (int step = 1; step <= 7; ++step) save(step);
    CHECK(steps_in(scratch.path()) == step_list{0});
  }
  checkpoints.close();
  CHECK(steps_in(scratch.path()) == step_list{3, 6, 7});
}

TEST_CASE("a session gives up on a disk that keeps failing, and sooner for its final save", "[faults]") {
  const scratch_directory scratch;
  const captured_log log;
  save_steps(scratch.path(), {0});
  const outage full{{.cause = ENOSPC, .only = "write"}};
  hl::store_options options{.in_background = GENERATE(true, false)};
  const bool is_final = GENERATE(true, false);
  (is_final ? options.retry_final_for : options.retry_for) = 10ms;
  CHECK_THROWS_WITH(train_until(is_final ? 2 : -1, scratch.path(), options),
                    mentions("is not saved, after") && mentions("No space"));
  CHECK(files_in(scratch.path()) == "ckpt-0.safetensors");
}

TEST_CASE("what cannot pass is not waited for", "[faults]") {
  const scratch_directory scratch;
  const captured_log log;
  write_file(scratch / "file", "");
  CHECK_THROWS_AS(train_until(1, scratch / "file/run", {}), hl::io_error);

  hl::checkpointer checkpoints{scratch / "run"};
  checkpoints.open();
  const outage full{{.cause = ENOSPC, .only = "write"}};
  float weight = 1;
  checkpoints.begin_save(weight, {.step = 1});
  weight = std::numeric_limits<float>::quiet_NaN();
  CHECK_THROWS_AS(checkpoints.begin_save(weight, {.step = 2}), hl::non_finite_error);
  const outage over{{.calls = 0}};
  checkpoints.close();
  CHECK(steps_in(scratch / "run") == step_list{1});
}

#ifndef _WIN32  // There, a directory stays in place while a file in it is open.
TEST_CASE("a session whose directory passes to another job recovers and saves its own state", "[lock]") {
  const scratch_directory scratch;
  const captured_log log;
  hl::checkpointer checkpoints{scratch / "run"};
  checkpoints.open();
  auto model = model_at(5);
  checkpoints.begin_save(model, {.step = 5});
  checkpoints.wait();

  SECTION("a recovery follows a directory that was moved") {
    std::filesystem::rename(scratch / "run", scratch / "moved");
    save_steps(scratch / "run", {70});
    CHECK(checkpoints.restore(model, scratch / "run").value().step == 5);
  }
  SECTION("a recovery never takes the other job's weights") {
    std::filesystem::remove_all(scratch / "run");
    save_steps(scratch / "run", {70});
    CHECK_FALSE(checkpoints.restore(model, scratch / "run"));
  }
  SECTION("the last save is made again if it went with the directory") {
    std::filesystem::remove_all(scratch / "run");
    checkpoints.finish();
    CHECK(resumed_step(scratch / "run.rescued") == 5);
  }
}
#endif
