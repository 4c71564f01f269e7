// The replicas' consensus by itself, with no session.

#include <hookline/replicas/detail/make_agreement.hpp>

#include <csignal>

#include "checks.hpp"

namespace {

using decision = hl::consensus::decision;

/// One replica's run, which has joined the others and taken the chief's start: a weight of 7 at step 40.
struct bare_replica {
  float weight;
  hl::run_status status;
  hl::session_options options;
  hl::state_parts state{{"", weight}};
  std::shared_ptr<hl::consensus> agreed;

  explicit bare_replica(hl::replica_group& group)
      : weight{group.is_chief() ? 7.F : 0.F},
        options{options_for(group)},
        agreed{hl::detail::make_agreement(group.communicator(), {.timeout = hl::seconds{30}}, 0)} {
    agreed->join({status, options, state});
    status.set_global_step(agreed->share_start({group.is_chief() ? 40 : 0, {}}, false).step);
  }
};

/// What `act(replica, rank)` returns on each of three replicas.
template <class Act>
auto on_three_replicas(const Act& act) {
  std::array<std::invoke_result_t<Act, bare_replica&, int>, 3> results{};
  hl::thread_replicas{3}.run([&](hl::replica_group& group) {
    bare_replica replica{group};
    results[group.rank()] = act(replica, group.rank());
  });
  return results;
}

TEST_CASE("every replica starts with the chief's step and state") {
  const auto starts =
      on_three_replicas([](bare_replica& own, int) { return std::pair{own.status.global_step(), own.weight}; });
  for (const auto& start : starts) CHECK(start == std::pair<std::int64_t, float>{40, 7});
}

TEST_CASE("one replica's wish to save is every replica's, if any can save, and it waits for a barrier") {
  const bool chief_can_save = GENERATE(true, false);
  const auto decisions = on_three_replicas([&](bare_replica& own, int rank) {
    own.status.set_wants_save(rank == 2);
    const auto at_barrier = own.agreed->decide(rank == 0 && chief_can_save);
    return std::pair{at_barrier, own.agreed->decide(true)};
  });
  for (const auto& [at_barrier, afterwards] : decisions) {
    CHECK(at_barrier == (chief_can_save ? decision::save : decision::no_save));
    CHECK(afterwards == decision::postponed);
  }
}

TEST_CASE("one replica's signal stops them all, with its exit code") {
  const auto codes = on_three_replicas([](bare_replica& own, int rank) {
    if (rank == 1) own.status.interrupt(SIGTERM);
    static_cast<void>(own.agreed->decide(false));
    return own.agreed->has_stopped() ? own.status.result().exit_code() : 0;
  });
  CHECK(codes == std::array{143, 143, 143});
}

TEST_CASE("one replica's error reaches the others, and they recover only if all are willing") {
  const int unwilling = GENERATE(-1, 2);
  const auto outcomes = on_three_replicas([&](bare_replica& own, int rank) {
    try {
      if (rank == 1) throw hl::recoverable_error{"the link fell"};
      static_cast<void>(own.agreed->decide(false));
      return std::pair{std::string{}, false};
    } catch (...) {
      auto message = hl::detail::message_of(own.agreed->share_error(std::current_exception()));
      return std::pair{std::move(message), own.agreed->agree_to_recover(rank != unwilling)};
    }
  });
  CHECK(outcomes[0].first == "rank 1: the link fell");
  CHECK(outcomes[1].first == "the link fell");
  CHECK(outcomes[2].first == "rank 1: the link fell");
  for (const auto& outcome : outcomes) CHECK(outcome.second == (unwilling < 0));
}

}  // namespace
