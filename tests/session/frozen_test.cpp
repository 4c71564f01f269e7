#include <algorithm>
#include <limits>
#include <map>
#include <numeric>

#include "catch.hpp"
#include "scratch.hpp"
#include "toy.hpp"

namespace {

using floats = std::vector<float>;

floats counting_from(float first) {
  floats values(1'200'000);  // More than two of a save's slices.
  std::iota(values.begin(), values.end(), first);
  return values;
}

struct frozen_model {
  BOOST_HANA_DEFINE_STRUCT(frozen_model, (hl::frozen<floats>, backbone), (float, head));
};

struct thawed_model {
  BOOST_HANA_DEFINE_STRUCT(thawed_model, (floats, backbone), (float, head));
};

struct frozen_run {
  captured_log log;
  const scratch_directory scratch;
  const std::filesystem::path directory = scratch / "run";
  frozen_model model{counting_from(0), 0};

  hl::run_result train(auto& state, std::int64_t last, const std::function<void(std::int64_t)>& also = {}) {
    return hl::monitored_session{state, hl::stop_at_step{last},
                                 hl::checkpoint_saver{directory, hl::every_steps{2}, {.max_to_keep = 2}}}
        .train([&](auto& step) {
          ++state.head;
          if (also) also(step.number());
        });
  }

  [[nodiscard]] std::vector<std::filesystem::path> frozen_files() const {
    std::vector<std::filesystem::path> found;
    for (const auto& item : std::filesystem::directory_iterator{directory}) {
      if (item.path().filename().string().starts_with("frozen-")) found.push_back(item.path());
    }
    return found;
  }

  [[nodiscard]] thawed_model newest() const {
    thawed_model found{};
    hl::load_state(directory, found);
    return found;
  }

  [[nodiscard]] std::string format_of(std::int64_t step) const {
    return hl::tensor_file{hl::checkpoint_path(directory, step)}.metadata().at("hookline.format");
  }

  /// As a program does that has a shallow const.
  floats& backbone() { return const_cast<floats&>(*model.backbone); }
};

TEST_CASE_METHOD(frozen_run, "frozen weights are written once, and every checkpoint has them") {
  train(model, 4);
  REQUIRE(frozen_files().size() == 1);
  const auto written = std::filesystem::last_write_time(frozen_files().front());

  frozen_model resumed{floats(model.backbone->size()), 0};
  train(resumed, 10);

  CHECK(*resumed.backbone == counting_from(0));
  CHECK(resumed.head == 10);
  REQUIRE(frozen_files().size() == 1);
  CHECK(std::filesystem::last_write_time(frozen_files().front()) == written);
  CHECK(std::filesystem::file_size(hl::checkpoint_path(directory, 10)) < 4096);
  CHECK(format_of(10) == "2");
  CHECK(newest().backbone == counting_from(0));
  CHECK_THAT(log.text(), !mentions("is frozen"));
}

TEST_CASE_METHOD(frozen_run, "a run can freeze weights and thaw them, and their file goes with its last checkpoint") {
  thawed_model plain{counting_from(0), 0};
  train(plain, 2);
  train(model, 4);
  train(plain, 6);
  CHECK(format_of(4) == "2");
  CHECK(format_of(6) == "1");
  CHECK(frozen_files().size() == 1);

  SECTION("that is pruned") {
    train(plain, 8);
    CHECK(frozen_files().empty());
  }
  SECTION("one that was set aside keeps it") {
    const auto path = hl::checkpoint_path(directory, 4);
    std::filesystem::rename(path, path.string() + ".abandoned");
    train(plain, 12);
    CHECK(frozen_files().size() == 1);
  }
}

TEST_CASE_METHOD(frozen_run, "a change to frozen weights is found, and the last checkpoint has it") {
  SECTION("one that touches all of them, at the next save") {
    train(model, 8, [&](std::int64_t step) {
      if (step == 3) backbone() = counting_from(1);
      if (step == 5) CHECK_THAT(log.text(), mentions("is frozen"));
    });
  }
  SECTION("a single number, once the slices reach it") {
    train(model, 12, [&](std::int64_t step) {
      if (step == 1) backbone()[1'100'001] = -1;
      if (step == 7) CHECK_THAT(log.text(), mentions("is frozen"));
    });
  }
  SECTION("a single number just before a save that ends the run") {
    train(model, 2, [&](std::int64_t /*step*/) { backbone()[1'100'001] = -1; });
  }

  CHECK_THAT(log.text(), mentions("'backbone' is frozen, and has changed"));
  CHECK(newest().backbone == *model.backbone);
}

TEST_CASE_METHOD(frozen_run, "frozen weights that are loaded or assigned in mid-run get a new file, with no warning") {
  auto other = counting_from(0);
  other[1'100'001] = -1;
  const bool is_loaded = GENERATE(false, true);

  train(model, 4, [&](std::int64_t step) {
    if (step == 3) is_loaded ? hl::snapshot::of(other).restore_into(model.backbone) : void(model.backbone = other);
  });

  CHECK(newest().backbone == other);
  CHECK(frozen_files().size() == 2);
  CHECK_THAT(log.text(), !mentions("is frozen"));
}

TEST_CASE_METHOD(frozen_run, "a frozen file that is lost or damaged costs a program that has its values nothing") {
  train(model, 4);
  const auto path = frozen_files().front();
  if (GENERATE(false, true)) {
    std::filesystem::remove(path);
  } else {
    auto bytes = read_file(path);
    bytes.back() ^= 1;
    write_file(path, bytes);
  }

  frozen_model another{counting_from(5), 0};
  CHECK_THROWS_WITH(train(another, 6), mentions(path.filename().string()));
  CHECK(saved_steps(directory) == step_list{2, 4});

  frozen_model same{counting_from(0), 0};
  train(same, 6);
  CHECK(same.head == 6);
  CHECK_THAT(log.text(), mentions("has been written again") && mentions("resuming at step 4"));
}

TEST_CASE_METHOD(frozen_run, "a frozen file that is deleted or overwritten under a live run is written again") {
  const std::string harm = GENERATE("deleted", "deleted before a recovery", "appended to");
  bool is_harmed = false;

  train(model, 4, [&](std::int64_t step) {
    if (step != 3 || std::exchange(is_harmed, true)) return;
    const auto path = frozen_files().front();
    if (harm == "appended to") return hl::detail::file{path, hl::detail::open_mode::append}.write("?");
    delete_open_file(path);
    if (harm != "deleted") throw hl::recoverable_error{"the link is down"};
  });

  CHECK(newest().backbone == counting_from(0));
}

TEST_CASE_METHOD(frozen_run, "a branch's directory has a frozen file of its own") {
  train(model, 4);
  const auto branch = scratch / "branch";
  hl::monitored_training_session(model, {.checkpoint_dir = branch, .start_from = directory}, hl::stop_at_step{5})
      .train([] {});
  std::filesystem::remove_all(directory);

  thawed_model found{};
  hl::load_state(branch, found);
  CHECK(found.backbone == counting_from(0));
}

TEST_CASE_METHOD(frozen_run, "the weights can be exported as one file") {
  train(model, 4);
  const auto whole = scratch / "whole.safetensors";
  const auto part = scratch / "part.safetensors";
  const auto copy = scratch / "copy.safetensors";

  hl::export_weights(directory, whole);
  hl::export_weights(hl::checkpoint_path(directory, 2), part, "backbone");
  {
    const hl::tensor_file checkpoint{hl::checkpoint_path(directory, 4)};
    hl::save_entries(copy, checkpoint.entries(), checkpoint.metadata());
  }
  CHECK_THROWS_WITH(hl::export_weights(directory, hl::checkpoint_path(directory, 4)), mentions("to itself"));
  CHECK_THROWS_WITH(hl::export_weights(directory, part, "back"), mentions("no entry at or below 'back'"));
  std::filesystem::remove_all(directory);

  CHECK(hl::tensor_file{whole}.entries().size() == 2);
  for (const auto& path : {whole, copy}) {
    frozen_model found{};
    hl::load_state(path, found);
    CHECK(!hl::first_difference(found, model));
  }
  floats alone;
  hl::load_state(part, alone);
  CHECK(alone == counting_from(0));
}

TEST_CASE_METHOD(frozen_run, "a NaN in frozen weights is refused at the first save") {
  backbone()[7] = std::numeric_limits<float>::quiet_NaN();

  CHECK_THROWS_WITH(train(model, 4), "step 0 is not saved: 'backbone' holds a NaN at [7]");
  CHECK(frozen_files().empty());
}

}  // namespace
