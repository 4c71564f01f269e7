#include <map>
#include <optional>

#include "catch.hpp"
#include "scratch.hpp"
#include "toy.hpp"

namespace {

struct relaunching {
  scratch_directory scratch;
  captured_log log;

  template <class State, class... Hooks>
  hl::run_result launch(State& model, std::int64_t last, const std::function<void()>& step, Hooks... hooks) {
    return hl::monitored_session{model, std::move(hooks)..., hl::checkpoint_saver{scratch / "run", hl::every_steps{5}},
                                 hl::stop_at_step{last}}
        .train(step);
  }
};

struct tuned {
  BOOST_HANA_DEFINE_STRUCT(tuned, (float, weight), (hl::hyperparameter<double>, rate));
};

TEST_CASE_METHOD(relaunching, "a hyperparameter is restored, unless the program now starts it at another value") {
  const auto rate_after = [&](double start, std::int64_t last) {
    tuned model{static_cast<float>(last), start};
    launch(model, last, [&] { model.rate /= 2; });
    return model.rate.get();
  };
  CHECK(rate_after(64, 2) == 16);
  CHECK(rate_after(64, 3) == 8);
  CHECK(rate_after(1, 4) == 0.5);
  CHECK_THAT(log.text(), mentions("'rate' started at 64 and was saved as 8; it now starts at 1"));
  CHECK(rate_after(1, 5) == 0.25);
}

TEST_CASE_METHOD(relaunching, "an edited hyperparameter holds through a recovery that comes before the next save") {
  tuned first{0, 8};
  launch(first, 5, [] {});
  tuned model{0, 2};
  bool has_failed = false;
  launch(model, 7, [&] {
    model.rate += 1;
    if (!std::exchange(has_failed, true)) throw hl::recoverable_error{"once"};
  });
  CHECK(model.rate.get() == 4);
}

using tensors = std::map<std::string, std::vector<float>>;

struct layered {
  BOOST_HANA_DEFINE_STRUCT(layered, (tensors, layers), (std::optional<float>, gate), (std::vector<float>, rows));
};

TEST_CASE_METHOD(relaunching, "a relaunch with another model is refused, and its state is left alone") {
  const auto original = [] { return layered{{{"a", {1}}, {"old", {2}}}, {}, {1, 2}}; };
  auto first = original();
  launch(first, 1, [] {});

  auto model = original();
  std::string expected;
  SECTION("another key") {
    model.layers = {{"a", {1}}, {"new", {3}}};
    expected = "layers.new: expected F32[1], found nothing\n  layers.old: expected nothing";
  }
  SECTION("a key fewer") {
    model.layers.erase("old");
    expected = "layers.old: expected nothing";
  }
  SECTION("an optional that is now set") {
    model.gate = 1;
    expected = "gate: expected F32[], found nothing";
  }
  SECTION("another shape") {
    model.rows = {1, 2, 3};
    expected = "rows: expected F32[3], found F32[2]";
  }
  const auto before = hl::snapshot::of(model);
  CHECK_THROWS_WITH(launch(model, 2, [] {}), mentions(expected));
  CHECK_FALSE(hl::first_difference(before, model));
}

TEST_CASE_METHOD(relaunching, "what training grew, added or removed is restored, from any start that agrees") {
  const auto original = [] { return layered{{{"a", {1}}, {"old", {2}}}, 5.F, {1, 2, 3, 4}}; };
  auto trained = original();
  launch(trained, 1, [&] { trained = {{{"a", {1, 1}}, {"new", {3}}}, {}, std::vector<float>(11, 7)}; });

  auto model = original();
  SECTION("the same start") {}
  SECTION("the checkpoint's own names and shapes") {
    model = {{{"a", {0, 0}}, {"new", {0}}}, {}, std::vector<float>(11)};
  }
  SECTION("empty members") { model = {}; }
  SECTION("some of each") { model.layers.clear(); }
  launch(model, 1, [] {});
  CHECK(hl::first_difference(trained, model).value_or("none") == "none");
}

struct built_by_hand {
  explicit built_by_hand(float first) : weight{first} {}
  BOOST_HANA_DEFINE_STRUCT(built_by_hand, (float, weight));
};

TEST_CASE_METHOD(relaunching, "the first save of a part that no restore can make says what to do, once") {
  std::vector<built_by_hand> model{built_by_hand{1}};
  launch(model, 12, [&] {
    if (model.size() == 1) model.emplace_back(2.F);
  });
  const auto text = log.text();
  const std::string advice = "add them before the session is constructed:\n  1.weight\n";
  CHECK_THAT(text, mentions(advice));
  CHECK(text.find(advice) == text.rfind(advice));

  std::vector<built_by_hand> as_advised(2, built_by_hand{0});
  launch(as_advised, 12, [] {});
  CHECK(as_advised[1].weight == 2);
}

struct with_average {
  BOOST_HANA_DEFINE_STRUCT(with_average, (float, weight), (float, average));
};

TEST_CASE_METHOD(relaunching, "a moving average may come and go with its member of the state") {
  toy plain{};
  launch(plain, 20, [&] { ++plain.weight; });

  with_average model{};
  launch(model, 25, [&] { ++model.weight; }, hl::moving_average{model.average, model.weight});
  CHECK(model.average == 23);

  launch(plain, 26, [&] { ++plain.weight; });
  CHECK(plain.weight == 26);
}

TEST_CASE_METHOD(relaunching, "a hook whose arguments have changed starts afresh, and says so") {
  toy model{};
  const auto interrupted = [&](std::int64_t steps, std::int64_t signal_step) {
    return hl::monitored_session{model, hl::checkpoint_saver{scratch / "run"}, hl::stop_after_steps{steps}}.train(
        [&](auto& step) {
          if (step.number() == signal_step) step.session().interrupt(SIGTERM);
        });
  };
  interrupted(100, 4);
  CHECK(interrupted(3, 0).global_step == 7);
  CHECK_THAT(log.text(), mentions("was given 100 steps, and is now given 3 steps"));
}

TEST_CASE_METHOD(relaunching, "a run that goes on from another has its own best, and leaves the other alone") {
  toy model{};
  const auto train = [&](const hl::session_options& options, const char* directory, float offset, std::int64_t last) {
    const auto measure = [offset](const toy& scored, int) { return hl::metrics(1, "loss"_k = offset + scored.weight); };
    hl::monitored_session{model,
                          options,
                          hl::evaluator{hl::every_steps{1}, model, std::array{0}, measure},
                          hl::early_stopping<"loss">{hl::better::lower, {.patience = 9}},
                          hl::keep_best<"loss">{hl::better::lower},
                          hl::checkpoint_saver{scratch / directory, hl::every_steps{1}},
                          hl::stop_at_step{last}}
        .train(add_one(model));
  };
  train({}, "a", 0, 4);

  hl::session_options options;
  float first_own_step = 5;
  SECTION("by checkpoint_dir") { options.checkpoint_dir = scratch / "a"; }
  SECTION("from its directory") { options.start_from = scratch / "a"; }
  SECTION("from one checkpoint, under any name") {
    std::filesystem::copy_file(hl::checkpoint_path(scratch / "a", 2),
                               options.start_from = scratch / "chosen.safetensors");
    first_own_step = 3;
  }
  train(options, "b", 100, 6);
  CHECK(model.weight == first_own_step);
  CHECK(hl::best_checkpoint(scratch / "b", "loss")->value == 100 + first_own_step);

  train(options, "b", 100, 7);
  CHECK(model.weight == first_own_step);
  CHECK(saved_steps(scratch / "a") == step_list{0, 1, 2, 3, 4});
}

TEST_CASE_METHOD(relaunching, "a place to start from that holds no checkpoint is an error") {
  toy model{};
  launch(model, 1, [] {});
  const auto start = [&](const hl::session_options& options) {
    hl::monitored_session{model, options, hl::stop_at_step{1}}.close();
  };
  const auto file = hl::checkpoint_path(scratch / "run", 1);
  CHECK_THROWS_WITH(start({.checkpoint_dir = scratch / "rnu"}), mentions("rnu' does not exist"));
  CHECK_THROWS_WITH(start({.checkpoint_dir = file}), mentions("give it as start_from"));
  CHECK_THROWS_WITH((hl::monitored_session{model, hl::checkpoint_saver{file}}), mentions("give it as start_from"));
  CHECK_THROWS_WITH(start({.start_from = scratch.path()}), mentions("holds no checkpoint"));
  CHECK_THROWS_AS(start({.start_from = scratch / "rnu"}), hl::io_error);
}

TEST_CASE_METHOD(relaunching, "a run says where it starts, and where it saves") {
  toy model{};
  for (const std::int64_t last : {2, 3, 3}) launch(model, last, [] {});
  hl::monitored_session{model, hl::stop_at_step{1}}.close();
  const auto saves = ", and saves to '" + (scratch / "run").string();
  CHECK_THAT(log.text(), mentions("starts afresh at step 0" + saves) && mentions("goes on at step 2" + saves) &&
                             mentions("has already finished at step 3" + saves) &&
                             mentions("and saves no checkpoints"));
}

}  // namespace
