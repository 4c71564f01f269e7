#include <numeric>

#include "catch.hpp"
#include "scratch.hpp"
#include "toy.hpp"

namespace {

enum class reading : std::uint8_t { as_a_range, prefetched, by_step };

struct changing_order {
  scratch_directory scratch;
  captured_log log;
  reading how = reading::as_a_range;
  std::int64_t initial_step = 0;
  step_list examples;

  /// Reads until a hook stops the run, the input ends, or a signal comes in this step.
  hl::run_result launch(const hl::shuffled_batches& order, std::int64_t signal_step, auto... hooks) {
    toy model{};
    hl::monitored_session session{model, hl::session_options{.initial_step = initial_step}, hooks...,
                                  hl::checkpoint_saver{scratch.path()}};
    const auto read = [&](auto& step, const step_list& batch) {
      examples.insert(examples.end(), batch.begin(), batch.end());
      if (step.number() == initial_step + signal_step) step.session().interrupt(SIGTERM);
    };
    if (how == reading::as_a_range) return session.train(order, read);
    if (how == reading::prefetched)
      return session.train(hl::prefetcher{order, [](const step_list& batch) { return batch; }}, read);
    return session.train([&](auto& step) { read(step, order.for_step(step)); });
  }
};

step_list examples_of(const hl::shuffled_batches& order) {
  step_list all;
  for (const auto& batch : order) all.insert(all.end(), batch.begin(), batch.end());
  return all;
}

TEST_CASE_METHOD(changing_order, "every example is read once an epoch, however the batch size changes") {
  how = GENERATE(reading::as_a_range, reading::prefetched, reading::by_step);
  initial_step = GENERATE(0, 1005);
  step_list epoch_ends;
  const auto note_end = [&] { epoch_ends.push_back(std::ssize(examples)); };
  for (const auto& [size, signal_step] : {std::pair{10, 5}, {20, 7}, {7, 20}, {3, 22}, {64, 0}}) {
    const hl::shuffled_batches order{100, size};
    const auto result =
        launch(order, signal_step, hl::stop_after_epochs{order, 3}, hl::periodic{order.every_epochs(1), note_end});
    CHECK(result.finished() == (signal_step == 0));
  }
  CHECK(examples == examples_of({100, 1, {.epochs = 3}}));
  CHECK(epoch_ends == step_list{100, 200, 300});
  CHECK_THAT(log.text(),
             mentions("the batch size was 10, and is now 20; epoch 1 goes on after 50 of its 100 examples"));
}

TEST_CASE_METHOD(changing_order, "a range's own end and a cadence in epochs follow the examples with no other hook") {
  step_list epoch_ends;
  const auto note_end = [&] { epoch_ends.push_back(std::ssize(examples)); };
  for (const auto& [size, signal_step] : {std::pair{10, 5}, {20, 0}}) {
    const hl::shuffled_batches order{100, size, {.epochs = 2}};
    launch(order, signal_step, hl::periodic{order.every_epochs(1), note_end});
  }
  CHECK(examples == examples_of({100, 1, {.epochs = 2}}));
  CHECK(epoch_ends == step_list{100, 200});
}

TEST_CASE_METHOD(changing_order, "a schedule in epochs goes on from the same point of the epoch") {
  toy model{};
  std::vector<double> fed;
  for (const auto& [size, last] : {std::pair{10, 4}, {20, 7}}) {
    const hl::shuffled_batches order{100, size};
    hl::monitored_session{model, hl::scheduled<"done">{hl::warm_up(100, order.steps_in_epochs(1)), order},
                          hl::checkpoint_saver{scratch.path()}, hl::stop_at_step{last}}
        .train(order, [&](auto& step, auto& /*batch*/) { fed.push_back(std::round(step["done"_k])); });
  }
  CHECK(fed == std::vector<double>{10, 20, 30, 40, 60, 80, 100});
}

TEST_CASE_METHOD(changing_order, "a limit in steps that no longer means whole epochs is reported") {
  how = GENERATE(reading::as_a_range, reading::prefetched, reading::by_step);
  for (const auto& [size, signal_step] : {std::pair{10, 50}, {20, 0}}) {
    const hl::shuffled_batches order{1000, size};
    launch(order, signal_step, hl::stop_at_step{order.steps_in_epochs(1)});
  }
  CHECK_THAT(log.text(), mentions("has already finished at step 50, with 500 of the 1000 examples of epoch 1 read"));
  if (how == reading::by_step) return;  // No step was taken, so the session has not seen the new order.
  CHECK_THAT(log.text(), mentions("after 0.5 epochs and not 1") && mentions("stop_after_epochs"));
}

TEST_CASE_METHOD(changing_order, "another seed or another number of examples starts a new epoch, and says so") {
  launch({100, 10}, 5);
  examples.clear();
  const auto changed =
      GENERATE(hl::shuffled_batches{100, 10, {.seed = 1, .epochs = 2}}, hl::shuffled_batches{37, 10, {.epochs = 2}});
  launch(changed, 0);

  step_list each(changed.order().examples);
  std::iota(each.begin(), each.end(), 0);
  std::sort(examples.begin(), examples.end());
  CHECK(examples == each);
  CHECK_THAT(log.text(), mentions("it starts a new epoch"));
}

TEST_CASE_METHOD(changing_order, "other batches in place of those that were read never pass in silence") {
  toy model{};
  const auto train = [&](auto&& batches) {
    return hl::monitored_session{model, hl::checkpoint_saver{scratch.path()}}.train(batches, [](auto&, int) {});
  };
  train(std::vector<int>(100));
  CHECK_THROWS_WITH(train(std::vector<int>(80)), mentions("has only 80") && mentions("hookline::stream"));
  train(std::vector<int>(100));
  CHECK_THAT(log.text(), mentions("has read all of this input already"));
  CHECK(train(std::vector<int>(120)).global_step == 120);
  CHECK_THAT(log.text(), mentions("had 100 batches, and now has 120"));
  CHECK(train(hl::stream{std::vector<int>(80)}).global_step == 200);
}

}  // namespace
