#include "counters.hpp"

namespace {

std::vector<double> first_values(const hl::schedule& values, int steps) {
  std::vector<double> taken;
  for (int step = 1; step <= steps; ++step) taken.push_back(values(step));
  return taken;
}

}  // namespace

TEST_CASE("a warm-up moves on its first step, and peaks on its last") {
  CHECK(first_values(hl::warm_up(8, 4), 6) == std::vector<double>{2, 4, 6, 8, 8, 8});
  CHECK(first_values(hl::warm_up(8, 0), 2) == std::vector<double>{8, 8});
}

TEST_CASE("a cosine follows half a wave, and lands on its target exactly") {
  const auto values = hl::schedule{1}.cosine_to(0.1, 6);
  CHECK(values(2) == Approx(0.1 + (0.9 * 0.75)));
  CHECK(values(3) == Approx(0.55));
  CHECK(values(4) == Approx(0.1 + (0.9 * 0.25)));
  CHECK(values(6) == 0.1);
  CHECK(values(hl::no_step) == 0.1);
}

TEST_CASE("a step decay falls after each whole period") {
  CHECK(first_values(hl::schedule{8}.step_decay(0.5, 2), 7) == std::vector<double>{8, 8, 4, 4, 2, 2, 1});
  CHECK(first_values(hl::schedule{8}.step_decay(0.5, 2, 2), 7) == std::vector<double>{8, 8, 4, 4, 2, 2, 2});
  CHECK(hl::warm_up(1, 5).step_decay(0.5, 1)(hl::no_step) == 0);
}

TEST_CASE("each stretch of a chain starts where the one before ended") {
  // [chain]
  const auto cycle = hl::warm_up(4, 2).hold(1).linear_to(1, 3);  // 2, 4, 4, 3, 2, 1
  const auto twice = cycle.then(cycle).then(0.5);
  // [/chain]
  CHECK(first_values(twice, 14) == std::vector<double>{2, 4, 4, 3, 2, 1, 2, 4, 4, 3, 2, 1, 0.5, 0.5});
}

TEST_CASE("a schedule that makes no sense is refused") {
  CHECK_THROWS_WITH(hl::warm_up(not_a_number, 1), mentions("finite"));
  CHECK_THROWS_WITH(hl::warm_up(1, -1), mentions("number of steps"));
  CHECK_THROWS_WITH(hl::schedule{1}.step_decay(2, 1), mentions("factor"));
  CHECK_THROWS_WITH(hl::schedule{1}.step_decay(0.5, 0), mentions("period"));
  CHECK_THROWS_WITH(hl::schedule{1}.step_decay(0.5, 10).hold(1), mentions("never ends"));
}

TEST_CASE("a scheduled feed follows the global step") {
  counters model{};
  std::vector<double> rates;
  hl::monitored_session session{model, hl::session_options{.initial_step = 2}, hl::scheduled<"rate">{hl::warm_up(8, 4)},
                                hl::stop_at_step{5}};
  session.train([&](auto& step) { rates.push_back(step["rate"_k]); });
  CHECK(rates == std::vector<double>{6, 8, 8});
}
