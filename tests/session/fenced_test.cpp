#include <algorithm>
#include <csignal>
#include <limits>
#include <memory>
#include <stdexcept>

#include "catch.hpp"
#include "gated_device.hpp"
#include "scratch.hpp"
#include "toy.hpp"

namespace {

struct gated_net {
  BOOST_HANA_DEFINE_STRUCT(gated_net, (gated_tensor, gate), (std::vector<float>, weights));
};

/// Saves every second step. Step 0 is the launch's first save, and the copy of step 2 is held up until a test lets go.
struct fenced_run {
  static constexpr std::size_t size = 300'000;

  captured_log log;
  const scratch_directory directory;
  gated_device device;
  hl::fenced<gated_net> net{gated_net{{&device}, std::vector<float>(size)}};

  auto session(auto... hooks) {
    return hl::monitored_session{net, hl::session_options{.recovery = {.first_delay = {}}}, std::move(hooks)...,
                                 hl::checkpoint_saver{directory.path(), hl::every_steps{2}, {.max_to_keep = 0}}};
  }

  static void fill(std::vector<float>& weights, std::int64_t step) {
    std::fill(weights.begin(), weights.end(), static_cast<float>(step));
  }

  /// After step n every weight is n. `in_step_3` runs while step 2 is being copied, ahead of the update.
  auto steps(const std::function<void()>& in_step_3) {
    return [this, in_step_3, is_first_time = true](auto& step) mutable {
      if (step.number() == 3 && std::exchange(is_first_time, false)) {
        device.wait_until_holding();
        in_step_3();
      }
      fill(net.edit().weights, step.number());
      if (step.number() == 2 && is_first_time) device.shut();
      return net->weights.back();
    };
  }

  void check_saved(const step_list& expected) {
    REQUIRE(saved_steps(directory.path()) == expected);
    for (const auto step : expected) {
      gated_net saved{{&device}, {}};
      hl::load_state(hl::checkpoint_path(directory.path(), step), saved);
      CHECK(std::ranges::count(saved.weights, static_cast<float>(step)) == size);
    }
  }
};

TEST_CASE_METHOD(fenced_run, "the step goes on while a fenced member is copied, and an edit waits for that") {
  session(hl::stop_at_step{6}).train(steps([&] {
    CHECK(net->weights.front() == 2);
    device.open_soon();
  }));

  check_saved({0, 2, 4, 6});
  CHECK_THAT(log.text(), !mentions("fenced"));
  CHECK(hl::tensor_file{hl::checkpoint_path(directory.path(), 4)}.metadata().at("hookline.format") == "1");
}

TEST_CASE_METHOD(fenced_run, "whatever hookline writes into a fenced member waits for the copy too") {
  const auto other = hl::snapshot::of(net);
  hl::fenced<gated_net> zeros{*net};
  const auto change = GENERATE(0, 1, 2, 3, 4);

  session(hl::stop_at_step{4}).train(steps([&] {
    device.open_soon();
    if (change == 0) other.restore_into(net);
    if (change == 1) hl::entries_of(net).back().assign_from(other.entries().back().view.bytes());
    if (change == 2) hl::state_lerp{}(net, zeros, 0.5);
    if (change == 3) hl::state_lerp{}(net, *zeros, 0.5);
    if (change == 4) net = zeros;
  }));

  check_saved({0, 2, 4});
}

TEST_CASE_METHOD(fenced_run, "a step that always writes round the fence is found before any save relies on it") {
  const std::string taken =
      GENERATE("before the session", "before train", "before run", "after should_stop", "before a recovery");
  auto* kept = &net.edit().weights;
  auto run = session(hl::stop_at_step{6});
  bool must_fail = taken == "before a recovery";
  const auto step = [&](auto& next) {
    if (std::exchange(must_fail, false)) throw hl::recoverable_error{"the link is down"};
    (*kept)[12345] = static_cast<float>(next.number());
  };

  if (taken == "after should_stop") REQUIRE(!run.should_stop());
  if (taken != "before the session" && !must_fail) kept = &net.edit().weights;
  if (taken == "before run" || taken == "after should_stop") run.run(step);
  run.train(step);

  CHECK_THAT(log.text(), mentions("'weights' is fenced, and was changed without a call of edit()"));
  REQUIRE(saved_steps(directory.path()) == step_list{0, 2, 4, 6});
  hl::load_state(hl::checkpoint_path(directory.path(), 4), net);
  CHECK(net->weights[12345] == 4);
}

TEST_CASE_METHOD(fenced_run, "a loop may edit ahead of each run") {
  auto run = session(hl::stop_at_step{8});

  while (!run.should_stop()) {
    auto& weights = net.edit().weights;
    run.run([&](auto& step) { fill(weights, step.number()); });
  }
  run.close();

  check_saved({0, 2, 4, 6, 8});
  CHECK_THAT(log.text(), !mentions("fenced"));
}

TEST_CASE_METHOD(fenced_run, "a write round the fence during a later copy discards that save, and no other") {
  auto& kept = net.edit().weights;

  session(hl::stop_at_step{8}).train(steps([&] {
    fill(kept, 3);
    device.open();
    net.edit();
    device.shut();  // From here on, a copy behind the step would hang.
  }));

  check_saved({0, 4, 6, 8});
  CHECK_THAT(log.text(), mentions("step 2 is not saved, and saves now copy the state at once"));
}

TEST_CASE_METHOD(fenced_run, "a last save that was discarded is made again") {
  auto& kept = net.edit().weights;
  auto run = session();
  auto step = steps({});
  run.run(step);
  run.run(step);

  device.wait_until_holding();
  fill(kept, 7);
  device.open();
  run.close();

  REQUIRE(saved_steps(directory.path()) == step_list{0, 2});
  fill(net.edit().weights, 0);
  hl::load_state(directory.path(), net);
  CHECK(net->weights.front() == 7);
}

TEST_CASE_METHOD(fenced_run, "a store that is used alone reports that its last save was discarded") {
  hl::checkpoint_store store{directory.path()};
  store.save(net, {.step = 0});
  auto& kept = net.edit().weights;
  device.shut();
  store.save(net, {.step = 1});

  device.wait_until_holding();
  fill(kept, 2);
  device.open();

  const bool waits = GENERATE(false, true);
  CHECK_THROWS_WITH(waits ? store.wait() : store.close(), mentions("step 1 is not saved"));
  CHECK_NOTHROW(store.close());
}

TEST_CASE_METHOD(fenced_run, "an error or a signal in the middle of a copy loses no checkpoint") {
  auto run = session(hl::stop_at_step{100});

  SECTION("an error") {
    CHECK_THROWS_WITH(run.train(steps([&] {
      device.open_soon();
      throw std::runtime_error{"out of memory"};
    })),
                      "out of memory");
    check_saved({0, 2});
  }
  SECTION("a signal") {
    CHECK(run.train(steps([&] {
               device.open_soon();
               run.interrupt(SIGTERM);
             }))
              .reason == hl::stop_reason::signal);
    check_saved({0, 2, 3});
  }
  SECTION("a recovery goes back to that very checkpoint") {
    run.train(steps([&] {
      device.open_soon();
      throw hl::recoverable_error{"the link is down"};
    }));
    CHECK_THAT(log.text(), mentions("resuming at step 2"));
  }
}

TEST_CASE_METHOD(fenced_run, "a member that is destroyed or moved in the middle of its copy is still saved") {
  auto own = std::make_unique<hl::fenced<gated_net>>(*net);
  hl::checkpoint_store store{directory.path()};
  store.save(*own, {.step = 0});
  fill(own->edit().weights, 1);
  device.shut();
  store.save(*own, {.step = 1});
  device.wait_until_holding();
  device.open_soon();

  if (GENERATE(false, true)) fill(hl::fenced{std::move(*own)}.edit().weights, 9);
  own.reset();

  store.close();
  check_saved({0, 1});
}

TEST_CASE_METHOD(fenced_run, "a NaN that is found behind the step is reported with its own step, and never saved") {
  const std::int64_t last_step = GENERATE(4, 5);
  const auto place = GENERATE(std::size_t{5}, size - 1);  // The last weight is the next step's loss.
  bool is_poisoned = true;
  const auto step = [&](auto& taken) {
    const float loss = net->weights.back();
    auto& weights = net.edit().weights;
    fill(weights, taken.number());
    if (taken.number() == 4 && is_poisoned) weights[place] = std::numeric_limits<float>::quiet_NaN();
    return loss;
  };
  const auto saves_last = hl::stop_at_step{last_step};

  SECTION("it ends the run") {
    CHECK_THROWS_WITH(session(saves_last, hl::nan_guard<"loss">{}).train(step),
                      fmt::format("step 4 is not saved: 'weights' holds a NaN at [{}]", place));
    check_saved({0, 2});
  }
  SECTION("it is rolled back from") {
    step_list causes;
    const auto cure = [&](const hl::non_finite_error& found) {
      causes.push_back(found.step());
      is_poisoned = false;
    };
    CHECK(session(saves_last, hl::nan_guard<"loss">{cure}).train(step).finished());
    CHECK(causes == step_list{4});
    CHECK_THAT(log.text(), mentions("resuming at step 2"));
    check_saved(last_step == 4 ? step_list{0, 2, 4} : step_list{0, 2, 4, 5});
  }
}

TEST_CASE_METHOD(fenced_run, "several threads may edit at once") {
  session(hl::stop_at_step{8}).train([&](auto& step) {
    const auto fill_half = [&](std::size_t first) {
      std::fill_n(net.edit().weights.data() + first, size / 2, static_cast<float>(step.number()));
    };
    std::thread other{fill_half, size / 2};
    fill_half(0);
    other.join();
  });

  check_saved({0, 2, 4, 6, 8});
}

TEST_CASE_METHOD(fenced_run, "a run can take up the fence, or leave it, between two launches") {
  gated_net plain = *net;
  const auto launch = [&](auto& state, std::int64_t last, auto weights) {
    hl::monitored_training_session(state, {.checkpoint_dir = directory.path()}, hl::stop_at_step{last}).train([&] {
      for (float& weight : weights()) ++weight;
    });
  };

  launch(plain, 2, [&]() -> auto& { return plain.weights; });
  launch(net, 4, [&]() -> auto& { return net.edit().weights; });
  launch(plain, 6, [&]() -> auto& { return plain.weights; });

  check_saved({0, 2, 4, 6});
}

}  // namespace
