#include <hookline/session/checkpointer.hpp>

#include <latch>

#include "catch.hpp"
#include "scratch.hpp"
#include "toy.hpp"

namespace {

struct checkpointing {
  scratch_directory scratch;
  captured_log log;
  toy model{};

  void save(const std::filesystem::path& directory, std::int64_t step) {
    hl::checkpointer checkpoints{directory};
    checkpoints.open();
    model.weight = static_cast<float>(step);
    checkpoints.begin_save(model, {.step = step});
    checkpoints.close();
  }
};

TEST_CASE_METHOD(checkpointing, "a save holds the state as it was when it began") {
  hl::checkpointer checkpoints{scratch / "run"};
  checkpoints.open();
  model.weight = 1;
  checkpoints.begin_save(model, {.step = 7});
  model.weight = 2;
  CHECK(checkpoints.saved_step() == 7);
  checkpoints.wait();
  CHECK(saved_weight(scratch / "run", 7) == 1);
}

TEST_CASE_METHOD(checkpointing, "a checkpointer restores from another directory only until it has saved") {
  save(scratch / "other", 50);
  hl::checkpointer checkpoints{scratch / "run"};
  checkpoints.open();
  CHECK_FALSE(checkpoints.restore(model));

  CHECK(checkpoints.restore(model, scratch / "other")->step == 50);
  CHECK_FALSE(checkpoints.saved_step());

  model.weight = 3;
  checkpoints.begin_save(model, {.step = 3});
  checkpoints.wait();
  model.weight = 0;
  CHECK(checkpoints.restore(model, scratch / "other")->step == 3);
  CHECK(model.weight == 3);
}

TEST_CASE_METHOD(checkpointing, "a checkpointer that is not open restores, and neither creates nor saves") {
  save(scratch / "other", 5);
  hl::checkpointer checkpoints{scratch / "run"};
  CHECK(checkpoints.restore(model, scratch / "other")->step == 5);
  CHECK_THROWS_WITH(checkpoints.begin_save(model, {.step = 6}), mentions("must be open"));
  CHECK_FALSE(std::filesystem::exists(scratch / "run"));
}

TEST_CASE_METHOD(checkpointing, "a checkpointer serves one run at a time, and forgets it on closing") {
  hl::checkpointer checkpoints{scratch.path()};
  checkpoints.open();
  checkpoints.begin_save(model, {.step = 1});
  CHECK_THROWS_WITH(checkpoints.open(), mentions("another session"));
  checkpoints.close();
  checkpoints.open();
  CHECK_FALSE(checkpoints.saved_step());
}

TEST_CASE_METHOD(checkpointing, "a step that is saved again keeps its scores, and the next step does not") {
  hl::checkpointer checkpoints{scratch.path()};
  checkpoints.open();
  checkpoints.begin_save(model, {.step = 1, .scores = {{"loss", 0.5}, {"error", 9}}});
  checkpoints.begin_save(model, {.step = 1, .scores = {{"error", 2}}});
  checkpoints.begin_save(model, {.step = 2});
  checkpoints.wait();

  CHECK(hl::best_checkpoint(scratch.path(), "loss")->value == 0.5);
  CHECK(hl::best_checkpoint(scratch.path(), "error")->value == 2);
  CHECK(checkpoints.restore(model)->metadata.scores.empty());
}

TEST_CASE_METHOD(checkpointing, "a failed save is announced and thrown once, and closing still frees the directory") {
  std::latch failed{2};
  hl::checkpointer checkpoints{scratch.path(), {.on_failure = [&] { failed.count_down(); }}};
  checkpoints.open([&] { failed.count_down(); });
  checkpoints.begin_save(model, {.step = 1, .before_publish = [] { throw hl::error{"no room"}; }});
  failed.wait();

  CHECK_THROWS_WITH(checkpoints.close(), "no room");
  CHECK_NOTHROW(checkpoints.close());
  save(scratch.path(), 2);
  CHECK(saved_steps(scratch.path()) == step_list{2});
}

TEST_CASE_METHOD(checkpointing, "a checkpointer finds both its directories after the working directory has changed") {
  save(scratch / "other", 50);
  const auto before = std::filesystem::current_path();
  std::filesystem::current_path(scratch.path());
  hl::checkpointer checkpoints{"run"};
  checkpoints.open();
  const auto first = checkpoints.restore(model, "other");
  std::filesystem::current_path(before);

  CHECK(first->path == "other/ckpt-50.safetensors");
  CHECK(checkpoints.restore(model, "other").value().step == 50);
  checkpoints.begin_save(model, {.step = 51});
  CHECK(checkpoints.restore(model, "other").value().step == 51);
}

}  // namespace
