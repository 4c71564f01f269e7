#include <atomic>
#include <numeric>
#include <ranges>
#include <sstream>

#include "catch.hpp"
#include "scratch.hpp"
#include "toy.hpp"

namespace {

step_list counting(std::int64_t first, std::int64_t end) {
  step_list numbers(end - first);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

TEST_CASE("a queue runner's threads feed the step, and the end of their input ends the run cleanly") {
  hl::bounded_queue<int> queue{2};
  std::atomic<int> next = 0;
  const auto produce = [&] {
    const int item = ++next;
    if (item > 100) throw hl::end_of_input{};
    return item;
  };
  toy model{};
  const auto result = hl::monitored_session{model, hl::queue_runner{queue, produce, 3}}.train(
      [&] { model.weight += static_cast<float>(queue.pop()); });
  CHECK(result.reason == hl::stop_reason::end_of_input);
  CHECK(model.weight == 5050);
}

TEST_CASE("a stop does not close a queue in the middle of a step") {
  hl::bounded_queue<int> queue{1};
  toy model{};
  hl::monitored_session session{model, hl::queue_runner{queue, [] { return 1; }}};
  const auto result = session.train([&] {
    session.coordinator().request_stop();
    for (int i = 0; i < 50; ++i) model.weight += static_cast<float>(queue.pop());
  });
  CHECK(result.global_step == 1);
  CHECK(model.weight == 50);
}

TEST_CASE("one thread's error wakes another that waits on a queue, and reaches the caller") {
  hl::bounded_queue<int> full{1};
  hl::bounded_queue<int> starved{1};
  toy model{};
  hl::monitored_session session{model, hl::queue_runner{full, [] { return 1; }},
                                hl::queue_runner{starved, []() -> int { throw std::runtime_error{"bad record"}; }}};
  CHECK_THROWS_WITH(session.train([&] { return starved.pop(); }), "bad record");
  CHECK(full.is_closed());
}

TEST_CASE("without a session, a stop wakes a runner that is blocked, and starting twice makes no more threads") {
  hl::bounded_queue<int> queue{1};
  std::atomic<int> made = 0;
  hl::queue_runner runner{queue, [&] { return ++made; }};
  hl::coordinator coord;
  runner.start(coord);
  runner.start(coord);
  while (made < 2) std::this_thread::yield();
  coord.request_stop();
  coord.join();
  CHECK(made == 2);
  CHECK(queue.pop() == 1);
  CHECK_THROWS_AS(queue.pop(), hl::end_of_input);
}

std::int64_t load_unevenly(std::int64_t position) {
  std::this_thread::sleep_for(std::chrono::microseconds{position * 7919 % 300});
  return position;
}

TEST_CASE("a prefetcher gives batches in order with any number of threads") {
  hl::prefetcher batches{load_unevenly, {.threads = GENERATE(1, 2, 7), .capacity = GENERATE(1, 4), .batches = 40}};
  for (int pass = 0; pass < 2; ++pass) {
    step_list seen;
    for (const auto batch : batches) seen.push_back(batch);
    CHECK(seen == counting(0, 40));
  }
}

TEST_CASE("what a loader throws comes in the place of its batch") {
  const bool is_error = GENERATE(false, true);
  const auto load = [=](std::int64_t position) {
    if (position == 10 && is_error) throw std::runtime_error{"bad record"};
    if (position == 10) throw hl::end_of_input{};
    return load_unevenly(position);
  };
  toy model{};
  hl::monitored_session session{model};
  const auto train = [&] { return session.train(hl::prefetcher{load, {.threads = 4}}, [](auto&, auto) {}); };
  if (is_error) {
    CHECK_THROWS_WITH(train(), "bad record");
  } else {
    CHECK(train().exit_code() == 0);
  }
  CHECK(session.global_step() == 10);
}

/// Trains to a step, with one recovery at step 6, and returns the batches that it was given.
step_list batches_seen(const scratch_directory& directory, std::int64_t last, auto&& input) {
  const captured_log log;
  toy model{};
  step_list seen;
  bool failed = false;
  hl::monitored_session{model, hl::session_options{.recovery = {1, 0s}},
                        hl::checkpoint_saver{directory.path(), hl::every_steps{4}}, hl::stop_at_step{last}}
      .train(input, [&](auto& step, std::int64_t batch) {
        seen.push_back(batch);
        if (step.number() == 6 && !std::exchange(failed, true)) throw hl::recoverable_error{"once"};
      });
  return seen;
}

TEST_CASE("a resume and a rollback both seek the input") {
  const scratch_directory directory;
  const auto check = [&](auto&& input) {
    CHECK(batches_seen(directory, 3, input) == step_list{0, 1, 2});
    CHECK(batches_seen(directory, 99, input) == step_list{3, 4, 5, 4, 5, 6, 7});
    CHECK(batches_seen(directory, 99, input).empty());
  };
  SECTION("a prefetcher") { check(hl::prefetcher{load_unevenly, {.threads = 3, .batches = 8}}); }
  SECTION("a container") { check(counting(0, 8)); }
}

TEST_CASE("an input that cannot seek is refused at a resume, unless it is a stream") {
  const scratch_directory directory;
  std::istringstream text{"10 11 12 13 14"};
  std::ranges::basic_istream_view<std::int64_t, char, std::char_traits<char>> numbers{text};
  CHECK(batches_seen(directory, 2, numbers) == step_list{10, 11});
  CHECK_THROWS_WITH(batches_seen(directory, 4, numbers), mentions("cannot seek to batch 2"));
  CHECK(batches_seen(directory, 4, hl::stream{numbers}) == step_list{12, 13});
}

TEST_CASE("a second pass over a prefetcher leaves training's alone") {
  hl::prefetcher batches{load_unevenly, {.threads = 2, .batches = 6}};
  toy model{};
  step_list seen;
  hl::monitored_session{model}.train(batches, [&](auto& /*step*/, std::int64_t batch) {
    seen.push_back(batch);
    CHECK(*batches.begin() == 0);
  });
  CHECK(seen == counting(0, 6));
}

TEST_CASE("a runner whose thread outlasted the stop refuses to start again") {
  hl::bounded_queue<int> queue{1};
  std::atomic<int> phase = 0;
  hl::queue_runner runner{queue, [&] {
                            for (phase = 1; phase == 1;) std::this_thread::yield();
                            return 0;
                          }};
  hl::coordinator first;
  hl::coordinator second;
  runner.start(first);
  while (phase == 0) std::this_thread::yield();
  first.request_stop();
  CHECK_THROWS_WITH(runner.start(second), mentions("cannot start again"));
  phase = 2;
}

}  // namespace
