// Runs the test job on the ranks of MPI, in each way that the arguments name: mpi_jobs DIRECTORY SCENARIO...
// Each rank prints a line for each.

#include <hookline/adapters/mpi.hpp>
#include <hookline/support/detail/crc32c.hpp>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <limits>
#include <string_view>
#include <thread>

#include "job.hpp"

namespace {

void sleep_ms(int length) { std::this_thread::sleep_for(std::chrono::milliseconds{length}); }

job job_for(std::string_view scenario, const std::filesystem::path& directory) {
  job plan{.size = 300'000, .training = {.checkpoint_dir = directory / scenario}};
  const auto on_rank_2 = [&](void (*interfere)(turn&)) {
    plan.before_apply = [interfere](turn& now) { now.is(2, 4) ? interfere(now) : void(); };
  };
  if (scenario == "small") plan.size = 5;
  if (scenario == "uneven") plan.batches = {{1, 7}};
  if (scenario == "signal") on_rank_2([](turn& now) { now.session.interrupt(SIGTERM); });
  if (scenario == "error") on_rank_2([](turn&) { throw hl::error{"a bad record"}; });
  if (scenario == "shape") on_rank_2([](turn& now) { now.gradients.pop_back(); });
  if (scenario == "nan") on_rank_2([](turn& now) { now.gradients.back() = std::numeric_limits<float>::quiet_NaN(); });
  if (scenario == "stall") {
    plan.size = 10'000;  // It travels with the header, and is too much for MPI to send before it is asked for.
    plan.options.timeout = hl::seconds{1};
    on_rank_2([](turn&) { sleep_ms(600'000); });
  }
  if (scenario == "exit") on_rank_2([](turn&) { std::exit(1); });
  if (scenario == "absent") plan.training.max_wait = hl::seconds{1};
  if (scenario == "spare" || scenario == "waiter") plan.options.replicas_to_aggregate = 2;
  if (scenario == "spare") plan.before_apply = [](turn& now) { sleep_ms(now.rank == 0 ? 30 : 0); };
  if (scenario == "waiter") plan.waiters = {{1, 6}};
  if (scenario == "tokens") plan.tokens = 2;
  return plan;
}

}  // namespace

/// MPI's profiling interface lets a program see the calls that are made to it.
int MPI_Request_free(MPI_Request* request) {  // NOLINT(readability-identifier-naming)
  int is_complete = 0;
  MPI_Request_get_status(*request, &is_complete, MPI_STATUS_IGNORE);
  if (is_complete == 0) fmt::print(stderr, "misuse: an active request is freed\n");
  return PMPI_Request_free(request);
}

int main(int argc, char** argv) {
  hl::mpi_replicas group{MPI_COMM_WORLD};
  int level = 0;
  MPI_Query_thread(&level);
  if (level == MPI_THREAD_MULTIPLE) fmt::print(stderr, "misuse: MPI_THREAD_MULTIPLE is asked for\n");
  for (const std::string_view scenario : std::span{argv, argv + argc}.subspan(2)) {
    if (scenario == "absent" && group.is_chief()) sleep_ms(600'000);
    if (scenario == "return" && group.rank() == 2) return 1;
    auto plan = job_for(scenario, argv[1]);
    const auto seen = run_replica(group, plan);
    plan.replicas = group.size();
    plan.training.checkpoint_dir.clear();
    const bool matches_threads =
        (scenario == "small" || scenario == "large") && run_on_threads(plan)[0].state.weights == seen.state.weights;
    const auto weights = hl::detail::crc32c(std::as_bytes(std::span{seen.state.weights}));
    fmt::print("{}|{}|{}|{}|{}|{}|{}|{}\n", scenario, group.rank(), seen.state.updates, seen.first_step,
               seen.result.exit_code(), weights, matches_threads, seen.error);
    static_cast<void>(std::fflush(stdout));
  }
}
