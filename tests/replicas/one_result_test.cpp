// Replicas act on one result, and find out if they have drifted apart.

#include <array>

#include "on_each.hpp"

namespace {

/// A hook that watches the loss, and notes each step and value.
struct loss_listener {
  using watches = hl::keys<"loss">;

  std::vector<std::pair<std::int64_t, double>>* heard;

  void after_evaluation(hl::session_control& session, const auto& means) const {
    heard->emplace_back(session.global_step(), means["loss"_k]);
  }
};

/// Reports one more than the rank, whenever it is due, and only where it is told to.
struct rank_reporter {
  using reports = hl::keys<"loss">;

  hl::cadence cadence;
  int rank;
  bool takes_part = true;

  void between_runs(hl::session_control& session) const {
    if (takes_part) session.report(hl::metrics(1 + (2 * rank), "loss"_k = rank + 1));
  }
};

struct reporter_after_save {
  using reports = hl::keys<"loss">;

  static void after_save(hl::session_control& session) { session.report(hl::metrics(1, "loss"_k = 5)); }
};

using heard_losses = std::vector<std::pair<std::int64_t, double>>;

/// What one replica's listener hears in six steps. `in_step` is called after the gradients.
template <class... Hooks>
heard_losses listen(hl::replica_group& group, hl::replica_options options,
                    const std::function<void(hl::session_control&, std::int64_t)>& in_step, Hooks... hooks) {
  heard_losses heard;
  double weight = 0;
  hl::sync_replicas_optimizer optimizer{group, [&](double mean) { weight += mean; }, options};
  hl::monitored_session session{weight,
                                options_for(group),
                                optimizer.make_session_run_hook(),
                                std::move(hooks)...,
                                loss_listener{&heard},
                                hl::stop_at_step{6}};
  session.train([&](auto& step) {
    optimizer.apply_gradients(step, 1.0);
    if (in_step) in_step(step.session(), step.number());
  });
  if (weight != 6) heard.emplace_back(-1, weight);
  return heard;
}

/// Gradients that only their traits can reach, and only by value.
class sealed_gradients {
 public:
  explicit sealed_gradients(float value) : values_{value} {}
  [[nodiscard]] std::vector<float> get() const { return values_; }
  void set(std::vector<float> values) { values_ = std::move(values); }

 private:
  std::vector<float> values_;
};

struct unrestorable_gradients {
  float value;
};

struct two_part_model {
  BOOST_HANA_DEFINE_STRUCT(two_part_model, (double, weight), (std::vector<double>, statistics));
};

}  // namespace

template <>
struct hookline::state_traits<sealed_gradients> {
  static void save(const sealed_gradients& from, state_writer& writer) { writer.write("values", from.get()); }
  static void restore(sealed_gradients& into, state_reader& reader) {
    auto values = reader.read_now("values", into.get());
    if (reader.is_committing()) into.set(std::move(values));
  }
};

template <>
struct hookline::state_traits<unrestorable_gradients> {
  static void save(const unrestorable_gradients& from, state_writer& writer) {
    writer.write("value", float{from.value});
  }
  static void restore(unrestorable_gradients& /*into*/, state_reader& /*reader*/) {}
};

TEST_CASE("an evaluator gives every replica the mean over all their examples, and so one rate, in every mode") {
  const captured_log quiet;
  const scratch_directory directory;
  const std::string_view mode = GENERATE("lock-step", "accumulating", "spare", "tokens", "sitting out", "chief out");
  const std::int64_t gradients = mode == "accumulating" ? 7 : mode == "lock-step" || mode == "tokens" ? 4 : 2;
  const int waiter = mode == "sitting out" ? 2 : mode == "chief out" ? 0 : -1;
  const std::array<std::vector<double>, 4> shards{{{}, {1, 2, 3}, {}, {10}}};

  struct result {
    heard_losses heard;
    double weight;
  };
  const auto all = on_each(4, [&](hl::replica_group& group) {
    result seen{};
    double rate = 0;
    hl::sync_replicas_optimizer optimizer{
        group, [&](double mean) { seen.weight += rate * mean; }, {.replicas_to_aggregate = gradients}};
    // Rank 1's loss keeps falling and rank 3's keeps rising, while their mean stays at 4.
    const auto measure = [&, steps = std::int64_t{0}](double /*weight*/, double value) mutable {
      const auto earlier = steps++ / std::ssize(shards[group.rank()]);
      const auto evaluation = static_cast<double>(earlier);
      return hl::metrics(1, "loss"_k = value + (group.rank() == 1 ? -evaluation : 3 * evaluation));
    };
    auto session = hl::monitored_training_session(
        seen.weight,
        {.is_chief = group.is_chief(), .checkpoint_dir = directory.path(), .save_checkpoint = hl::every_steps{10}},
        optimizer.make_session_run_hook(mode == "tokens" ? 2 : 0),
        hl::global_step_waiter{group.rank() == waiter ? 12 : 0},
        hl::evaluator{hl::every_steps{5}, seen.weight, shards[group.rank()], measure},
        hl::reduce_on_plateau<"rate", "loss">{1.0, hl::better::lower, {.factor = 0.5, .patience = 1}},
        loss_listener{&seen.heard}, hl::stop_at_step{22});
    session.train([&](auto& step) {
      if (group.rank() == 3) std::this_thread::sleep_for(std::chrono::milliseconds{1});
      rate = step["rate"_k];
      optimizer.apply_gradients(step, 1.0);
    });
    return seen;
  });

  for (int rank = 0; rank < 4; ++rank) {
    INFO(mode << ", rank " << rank);
    CHECK(all[rank].weight == Approx(10 + (5 * 0.5) + (5 * 0.25) + (2 * 0.125)));
    CHECK(all[rank].weight == all[0].weight);
    if (rank != waiter) CHECK(all[rank].heard == heard_losses{{5, 4}, {10, 4}, {15, 4}, {20, 4}, {22, 4}});
  }
}

TEST_CASE("a measure that throws on one replica ends them all") {
  const captured_log quiet;
  const std::int64_t gradients = GENERATE(2, 3);
  const auto train = [&](hl::replica_group& group) {
    const auto measure = [&](int /*model*/, int /*batch*/) {
      if (group.rank() == 2) throw hl::error{"a bad record"};
      return hl::metrics(1, "loss"_k = 1);
    };
    int model = 0;
    return listen(group, {.replicas_to_aggregate = gradients}, {},
                  hl::evaluator{hl::every_steps{3}, model, std::array{0}, measure});
  };
  CHECK_THROWS_WITH(on_each(3, train), "a bad record");
}

TEST_CASE("a test set with fewer examples than replicas is scored by those that have some") {
  const auto all = on_each(3, [](hl::replica_group& group) {
    const std::vector<double> own(group.rank() == 1 ? 2 : 0, 3);
    const auto means = hl::evaluate(group, 0, own, [](int /*model*/, double value) {
      return hl::metrics(1, "loss"_k = value, "twice"_k = [](const auto& found) { return 2 * found["loss"_k]; });
    });
    return std::array{means["loss"_k], means["twice"_k], static_cast<double>(means.examples)};
  });
  for (const auto& means : all) CHECK(means == std::array{3.0, 6.0, 2.0});
}

TEST_CASE("every replica hears one value for a program's own report, whoever makes it") {
  const captured_log quiet;
  const scratch_directory directory;
  const hl::replica_options options{.replicas_to_aggregate = GENERATE(1, 2)};
  const auto check_heard = [](const heard_losses& expected, const auto& train) {
    for (const auto& heard : on_each(2, train)) CHECK(heard == expected);
  };
  const auto reporter = [](const hl::replica_group& group, bool takes_part = true) {
    return rank_reporter{hl::every_steps{3}, group.rank(), takes_part};
  };

  SECTION("every replica's hook, by its examples") {
    check_heard({{3, 1.75}, {6, 1.75}}, [&](auto& group) { return listen(group, options, {}, reporter(group)); });
  }
  SECTION("one replica's") {
    check_heard({{3, 2}, {6, 2}},
                [&](auto& group) { return listen(group, options, {}, reporter(group, group.rank() == 1)); });
  }
  SECTION("a hook that is chief_only") {
    check_heard({{3, 1}, {6, 1}},
                [&](auto& group) { return listen(group, options, {}, hl::chief_only{reporter(group)}); });
  }
  SECTION("after_save, which runs on the chief alone") {
    check_heard({{0, 5}, {6, 5}}, [&](auto& group) {
      return listen(group, options, {}, hl::checkpoint_saver{directory.path(), hl::every_steps{6}},
                    reporter_after_save{});
    });
  }
  SECTION("a timer, which counts on the chief alone") {
    const auto all = on_each(2, [&](hl::replica_group& group) {
      return listen(
          group, options, [](auto&, std::int64_t) { std::this_thread::sleep_for(std::chrono::milliseconds{2}); },
          rank_reporter{hl::every{hl::seconds{0.001}}, group.rank()});
    });
    CHECK_FALSE(all[0].empty());
    CHECK(all[1] == all[0]);
  }
}

TEST_CASE("a report from within a step is heard by all, at once if all make it, and otherwise at their next meeting") {
  const bool is_on_all = GENERATE(true, false);
  const auto all = on_each(3, [&](hl::replica_group& group) {
    const auto report = [&](hl::session_control& session, std::int64_t step) {
      if (step == 2 && (is_on_all || group.is_chief())) session.report(hl::metrics(1, "loss"_k = group.rank() + 1));
    };
    return listen(group, {}, report, rank_reporter{hl::never, 0});
  });
  for (const auto& heard : all) CHECK(heard == (is_on_all ? heard_losses{{1, 2}} : heard_losses{{3, 1}}));
}

TEST_CASE("shared state that drifts apart is an error that names it, at once or by the next save") {
  const scratch_directory directory;
  const std::int64_t gradients = GENERATE(2, 3);
  const std::int64_t first_drift = GENERATE(1, 40);
  const bool saves = GENERATE(true, false);
  std::atomic<std::int64_t> furthest = 0;
  const auto train = [&](hl::replica_group& group) {
    two_part_model m{0, {0, 0}};
    const auto apply = [&](double mean, std::int64_t step) {
      m.weight += mean;
      if (step >= first_drift) m.statistics[1] = group.rank();
      furthest = std::max(furthest.load(), step);
    };
    hl::sync_replicas_optimizer optimizer{group, apply, {.replicas_to_aggregate = gradients, .max_lag = 2}};
    auto session =
        hl::monitored_training_session(m,
                                       {.is_chief = group.is_chief(),
                                        .checkpoint_dir = saves ? directory.path() : "",
                                        .save_checkpoint = saves ? hl::cadence{hl::every_steps{50}} : hl::never},
                                       optimizer.make_session_run_hook(), hl::stop_at_step{80});
    return session.train([&](auto& step) { optimizer.apply_gradients(step, 1.0); }).global_step;
  };
  const captured_log quiet;

  CHECK_THROWS_WITH(on_each(3, train),
                    mentions("'statistics' differs between rank 0 and rank 1") && mentions("per_replica"));
  CHECK(furthest <= (first_drift == 1 ? 20 : saves ? 55 : 80));
  if (saves) CHECK(saved_steps(directory.path()) == std::vector<std::int64_t>{0});
}

TEST_CASE("early stopping's copy of a replica's own state stays its own through a resume") {
  const captured_log quiet;
  const auto train = [](const std::filesystem::path& directory, std::int64_t last_step) {
    return on_each(2, [&](hl::replica_group& group) {
      std::pair<double, hl::per_replica<double>> m{0, 0};
      hl::sync_replicas_optimizer optimizer{group, [&](double mean) { m.first += mean; }};
      const auto measure = [](double weight, int /*batch*/) { return hl::metrics(1, "loss"_k = weight); };
      hl::monitored_session session{m,
                                    options_for(group),
                                    optimizer.make_session_run_hook(),
                                    hl::checkpoint_saver{directory, hl::every_steps{2}},
                                    hl::evaluator{hl::every_steps{2}, m.first, std::array{0}, measure},
                                    hl::early_stopping<"loss">{hl::better::lower, {.patience = 99}},
                                    hl::stop_at_step{last_step}};
      session.train([&](auto& step) {
        m.second += group.rank() + 1;
        optimizer.apply_gradients(step, 1.0);
      });
      return m.second.get();
    });
  };
  const scratch_directory directory;
  for (const std::int64_t last_step : {4, 6, 8}) CHECK(train(directory.path(), last_step) == std::vector{2.0, 4.0});
}

TEST_CASE("a replica that has fallen behind applies each update with that step's own feeds") {
  const int tokens = GENERATE(0, 1);
  std::atomic<std::int64_t> furthest = 0;
  const auto weights = on_each(2, [&](hl::replica_group& group) {
    double weight = 0;
    double rate = 0;
    hl::sync_replicas_optimizer optimizer{
        group, [&](double mean) { weight += rate * mean; }, {.replicas_to_aggregate = 1 + tokens}};
    hl::monitored_session session{weight, options_for(group), optimizer.make_session_run_hook(tokens),
                                  hl::scheduled<"rate">{hl::warm_up(16, 16)}, hl::stop_at_step{16}};
    session.train([&](auto& step) {
      if (!group.is_chief()) hold_until([&] { return furthest >= 9; });
      rate = step["rate"_k];
      optimizer.apply_gradients(step, 1.0);
      if (group.is_chief()) furthest = step.number();
    });
    return weight;
  });
  CHECK(weights == std::vector{136.0, 136.0});
}

TEST_CASE("gradients whose traits give copies are averaged through those traits, or refused") {
  const auto mean_with = [](const auto& make, const auto& read) {
    return on_each(2, [&](hl::replica_group& group) {
      float weight = 0;
      hl::sync_replicas_optimizer optimizer{group, [&](const auto& mean) { weight = read(mean); }};
      hl::monitored_session session{weight, options_for(group), optimizer.make_session_run_hook(), hl::stop_at_step{1}};
      session.train([&](auto& step) { optimizer.apply_gradients(step, make(group.is_chief() ? 1.F : 3.F)); });
      return weight;
    });
  };

  CHECK(mean_with([](float x) { return std::optional{sealed_gradients{x}}; },
                  [](const auto& mean) { return mean->get()[0]; }) == std::vector{2.F, 2.F});
  CHECK_THROWS_WITH(
      mean_with([](float x) { return unrestorable_gradients{x}; }, [](const auto& mean) { return mean.value; }),
      mentions("the mean gradient does not fit") && mentions("value"));
}

TEST_CASE("every replica changes course after a roll-back from a NaN that one of them saw") {
  const captured_log quiet;
  const scratch_directory directory;
  const auto rates = on_each(2, [&](hl::replica_group& group) {
    double rate = 1;
    hl::sync_replicas_optimizer optimizer{group, [](double) {}};
    hl::monitored_session session{rate,
                                  hl::session_options{.is_chief = group.is_chief(), .recovery = {.first_delay = {}}},
                                  optimizer.make_session_run_hook(),
                                  hl::checkpoint_saver{directory.path(), hl::every_steps{2}},
                                  hl::nan_guard<"loss">{[&](const hl::non_finite_error&) { rate /= 2; }},
                                  hl::stop_at_step{6}};
    session.train([&](auto& step) {
      optimizer.apply_gradients(step, 1.0);
      return group.rank() == 1 && step.number() == 5 && rate == 1 ? not_a_number : 0;
    });
    return rate;
  });
  CHECK(rates == std::vector{0.5, 0.5});
}

TEST_CASE("the chief alone logs values") {
  const captured_log log;
  on_each(2, [](hl::replica_group& group) {
    int state = 0;
    hl::sync_replicas_optimizer optimizer{group, [](double) {}};
    hl::monitored_session session{state,
                                  options_for(group),
                                  optimizer.make_session_run_hook(),
                                  hl::stop_at_step{1},
                                  hl::log_values<"loss">{},
                                  hl::log_last_values<"loss">{}};
    return session
        .train([&](auto& step) {
          optimizer.apply_gradients(step, 1.0);
          return 70 + group.rank();
        })
        .global_step;
  });
  CHECK_THAT(log.text(), mentions("loss = 70") && !mentions("loss = 71"));
}
