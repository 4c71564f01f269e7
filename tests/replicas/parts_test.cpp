// Parts of other sizes, updates of several batches, and inputs that end.

#include <set>

#include "on_each.hpp"

namespace {

/// The mean gradient and the mean metric of each update, where example i gives i squared.
struct updates {
  std::vector<double> gradients;
  std::vector<double> metrics;
  std::vector<std::int64_t> examples;
  std::int64_t steps = 0;
};

template <class Batches, class... Hooks>
updates train_on_squares(hl::replica_group& group, Batches&& batches, hl::replica_options options, std::size_t size,
                         Hooks... hooks) {
  updates seen;
  int state = 0;
  hl::sync_replicas_optimizer optimizer{
      group, [&](const std::vector<double>& mean) { seen.gradients.push_back(mean.back()); }, options};
  hl::monitored_session session{state, options_for(group), optimizer.make_session_run_hook(), hl::nan_guard<"own">{},
                                std::move(hooks)...};
  const auto take_step = [&](auto& step, const std::vector<std::int64_t>& indices) {
    seen.examples.insert(seen.examples.end(), indices.begin(), indices.end());
    double metric = mean_square(indices);
    optimizer.apply_gradients(step, std::vector<double>(size, metric), metric);
    if (seen.metrics.size() < seen.gradients.size()) seen.metrics.push_back(metric);
    return step.outputs("own"_k = mean_square(indices));
  };
  seen.steps = session.train(batches, take_step).global_step;
  return seen;
}

hl::shuffled_batches part_of(const hl::replica_group& group, const hl::shuffled_batches& order) {
  return order.shard(group.rank(), group.size());
}

std::multiset<std::int64_t> examples_of(const std::vector<updates>& all) {
  std::multiset<std::int64_t> read;
  for (const auto& seen : all) read.insert(seen.examples.begin(), seen.examples.end());
  return read;
}

struct step_recorder {
  std::vector<std::string>* calls;

  void before_run(auto& step) const { calls->push_back(fmt::format("before {}", step.number())); }
  void after_run(auto& step, const auto& /*values*/) const { calls->push_back(fmt::format("after {}", step.number())); }
  void between_runs(hl::session_control& session) const {
    calls->push_back(fmt::format("between {}", session.global_step()));
  }
};

struct drawing_model {
  BOOST_HANA_DEFINE_STRUCT(drawing_model, (double, weight), (hl::per_replica<std::mt19937>, rng),
                           (std::minstd_rand, shared_rng), (hl::per_replica<std::vector<double>>, draws));
};

}  // namespace

TEST_CASE("parts count by their sizes, and an empty one for nothing") {
  const int replicas = GENERATE(3, 4, 13);
  const std::size_t size = GENERATE(1, 40'000);
  const bool is_prefetched = GENERATE(false, true);

  const auto all = on_each(replicas, [&](hl::replica_group& group) {
    const auto part = part_of(group, {10, 10, {.epochs = 1}});
    if (!is_prefetched) return train_on_squares(group, part, {}, size);
    return train_on_squares(group, hl::prefetcher{part, [](const auto& indices) { return indices; }}, {}, size);
  });

  for (const auto& seen : all) {
    CHECK(seen.gradients == all[0].gradients);
    CHECK(seen.gradients.at(0) == Approx(28.5).epsilon(1e-14));
    CHECK(seen.metrics.at(0) == Approx(28.5).epsilon(1e-14));
  }
  CHECK_FALSE(all[0].examples.empty());
}

TEST_CASE("for_step tells the part's size, and a step may give it by hand") {
  const bool is_by_hand = GENERATE(false, true);
  const auto means = on_each(4, [&](hl::replica_group& group) {
    double weight = 0;
    const auto part = part_of(group, {10, 10});
    hl::sync_replicas_optimizer optimizer{group, [&](double mean) { weight = mean; }};
    hl::monitored_session session{weight, options_for(group), optimizer.make_session_run_hook(), hl::stop_at_step{1}};
    session.train([&](auto& step) {
      const auto indices = is_by_hand ? part[0] : part.for_step(step);
      if (is_by_hand) step.set_part_size(indices.size());
      optimizer.apply_gradients(step, mean_square(indices));
    });
    return weight;
  });
  for (const double mean : means) CHECK(mean == Approx(28.5));
}

TEST_CASE("with spare replicas, the gradients that count do so by their sizes") {
  std::atomic<bool> has_updated = false;
  const auto means = on_each(3, [&](hl::replica_group& group) {
    double weight = 0;
    hl::sync_replicas_optimizer optimizer{group, [&](double mean) { weight = mean; }, {.replicas_to_aggregate = 2}};
    hl::monitored_session session{weight, options_for(group), optimizer.make_session_run_hook(), hl::stop_at_step{1}};
    session.train([&](auto& step) {
      if (group.rank() == 2) hold_until([&] { return has_updated.load(); });
      step.set_part_size(group.is_chief() ? 1 : 3);
      optimizer.apply_gradients(step, group.is_chief() ? 4.0 : 8.0);
      has_updated = true;
    });
    return weight;
  });
  for (const double mean : means) CHECK(mean == Approx(7));
}

TEST_CASE("a size that only some replicas give is refused, unless it is 0") {
  std::int64_t size = 5;
  const auto train = [&](hl::replica_group& group) {
    double weight = 0;
    hl::sync_replicas_optimizer optimizer{group, [&](double mean) { weight = mean; }};
    hl::monitored_session session{weight, options_for(group), optimizer.make_session_run_hook(), hl::stop_at_step{1}};
    session.train([&](auto& step) {
      if (group.is_chief()) step.set_part_size(size);
      optimizer.apply_gradients(step, group.is_chief() ? 1.0 : 3.0);
    });
    return weight;
  };

  CHECK_THROWS_WITH(on_each(2, train), mentions("call step.set_part_size on every replica"));
  size = 0;
  CHECK(on_each(2, train) == std::vector{3.0, 3.0});
}

TEST_CASE("where an update takes several batches, an epoch is an epoch, and every batch reaches an update") {
  const int replicas = GENERATE(1, 2, 3);
  const std::int64_t gradients = replicas + GENERATE(1, 2, 9, 40);
  const hl::shuffled_batches order{50, 6};
  const bool ends_by_itself = GENERATE(false, true);

  const auto all = on_each(replicas, [&](hl::replica_group& group) {
    const auto part = part_of(group, ends_by_itself ? hl::shuffled_batches{50, 6, {.epochs = 3}} : order);
    return train_on_squares(group, part, {.replicas_to_aggregate = gradients}, 1,
                            hl::stop_after_epochs{order, ends_by_itself ? 99 : 3});
  });

  const auto read = examples_of(all);
  CHECK(read.size() == 150);
  for (std::int64_t example = 0; example < 50; ++example) CHECK(read.count(example) == 3);
  const auto per_epoch = (std::int64_t{8} * replicas / gradients) + 1;
  for (const auto& seen : all) CHECK(seen.steps == 3 * per_epoch);
  if (per_epoch == 1) CHECK(all[0].gradients.back() == Approx(49.0 * 99 / 6));
}

TEST_CASE("the last batches of a list or of a prefetcher make a smaller update") {
  const bool is_prefetched = GENERATE(false, true);
  const auto all = on_each(2, [&](hl::replica_group& group) {
    const auto load = [](std::int64_t position) { return std::vector{position}; };
    const hl::replica_options options{.replicas_to_aggregate = 6};
    if (is_prefetched) return train_on_squares(group, hl::prefetcher{load, {.batches = 5}}, options, 1);
    return train_on_squares(group, std::vector{load(0), load(1), load(2), load(3), load(4)}, options, 1);
  });
  for (const auto& seen : all) CHECK_THAT(seen.gradients, Catch::Matchers::Approx(std::vector{5.0 / 3, 12.5}));
}

TEST_CASE("hooks see each update as one step, and cadences and schedules in epochs follow the epochs") {
  const hl::shuffled_batches order{48, 6};
  const auto all = on_each(2, [&](hl::replica_group& group) {
    std::vector<std::string> calls;
    int state = 0;
    hl::sync_replicas_optimizer optimizer{group, [](double) {}, {.replicas_to_aggregate = 9}};
    const auto note_epoch = [&](hl::session_control& /*session*/) { calls.emplace_back("epoch"); };
    hl::monitored_session session{state,
                                  options_for(group),
                                  step_recorder{&calls},
                                  optimizer.make_session_run_hook(),
                                  hl::periodic{order.every_epochs(), note_epoch},
                                  hl::scheduled<"rate">{hl::warm_up(8, order.steps_in_epochs(1)), order},
                                  hl::stop_after_epochs{order, 1}};
    std::set<double> rates;
    session.train(part_of(group, order), [&](auto& step, const auto& /*indices*/) {
      step.session().request_save();  // It would take the loop to a boundary.
      rates.insert(step["rate"_k]);
      optimizer.apply_gradients(step, 1.0);
    });
    calls.push_back(fmt::format("{} to {}", *rates.begin(), *rates.rbegin()));
    return calls;
  });
  for (const auto& calls : all) {
    CHECK(calls == std::vector<std::string>{"before 1", "after 1", "between 1", "before 2", "after 2", "between 2",
                                            "epoch", "4 to 8"});
  }
}

TEST_CASE("a step of several calls writes each summary once") {
  const auto written = on_each(1, [](hl::replica_group& group) {
    int state = 0;
    hl::memory_writer summaries;
    hl::sync_replicas_optimizer optimizer{group, [](double) {}, {.replicas_to_aggregate = 3}};
    hl::monitored_session session{state, summaries, optimizer.make_session_run_hook(), hl::stop_at_step{2}};
    session.train([&](auto& step) {
      step.summary(hl::every_steps{1}).scalar("before", 1);
      optimizer.apply_gradients(step, 1.0);
      step.summary(hl::every_steps{1}).scalar("after", 1);
    });
    std::vector<std::int64_t> steps;
    for (const auto& point : summaries.scalars()) steps.push_back(point.step);
    return steps;
  });
  CHECK(written[0] == std::vector<std::int64_t>{1, 1, 2, 2});
}

TEST_CASE("a run that ended because one replica had no more data goes on as an unbroken one") {
  const captured_log quiet;
  const std::string_view loop =
      GENERATE("a list", "a prefetcher", "a prefetched order", "a step that throws", "a close");
  const auto train = [&](const std::filesystem::path& directory, std::int64_t batches_of_rank_1) {
    return on_each(3, [&](hl::replica_group& group) {
      const std::int64_t batches = group.rank() == 1 ? batches_of_rank_1 : 12;
      drawing_model m{0, std::mt19937(group.rank()), {}, {}};
      hl::sync_replicas_optimizer optimizer{group, [&](double mean) { m.weight += mean; }};
      hl::monitored_session session{m, options_for(group), optimizer.make_session_run_hook(),
                                    hl::checkpoint_saver{directory, hl::every_steps{100}}};
      const auto take_step = [&](auto& step, auto&... /*batch*/) {
        if (step.number() > batches) throw hl::end_of_input{};
        m.draws.push_back(static_cast<double>(m.rng() + m.shared_rng()));
        optimizer.apply_gradients(step, double{m.draws.back()});
      };
      if (loop == "a list") {
        session.train(std::vector<char>(batches), take_step);
      } else if (loop == "a prefetcher") {
        session.train(hl::prefetcher{[](std::int64_t position) { return position; }, {.batches = batches}}, take_step);
      } else if (loop == "a prefetched order") {
        const auto load = [](const std::vector<std::int64_t>& indices) { return indices; };
        session.train(hl::prefetcher{hl::shuffled_batches{20, 4}, load, {.batches = batches}}, take_step);
      } else {
        while (!session.should_stop() && (loop != "a close" || session.global_step() < batches)) session.run(take_step);
        session.close();
      }
      return m;
    });
  };
  const scratch_directory scratch;

  const auto unbroken = train(scratch / "unbroken", 12);
  CHECK(train(scratch / "broken", 7)[0].draws.size() == 7);
  const auto continued = train(scratch / "broken", 12);

  CHECK(hl::first_difference(continued, unbroken).value_or("none") == "none");
}
