// Under mpirun: `replicas steps` times a synchronised step beside MPI_Allreduce, and `replicas stragglers` the rate of
// steps that are sleeps. `replicas threads` does both on threads.

#include <hookline/adapters/mpi.hpp>
#include <hookline/hooks/stop_at_step.hpp>
#include <hookline/session/monitored_session.hpp>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <string_view>
#include <thread>
#include <vector>

#include "measure.hpp"

namespace hl = hookline;

namespace {

using tensors = std::vector<std::vector<float>>;

/// The least that a program without the library does: it does not even divide the sums.
void all_reduce_by_hand(tensors& gradients, std::vector<float>& packed) {
  const auto sum = [](std::vector<float>& values) {
    MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  };
  if (gradients.size() == 1) return sum(gradients[0]);
  float* at = packed.data();
  for (const auto& tensor : gradients) at = std::copy(tensor.begin(), tensor.end(), at);
  sum(packed);
  at = packed.data();
  for (auto& tensor : gradients) {
    std::copy_n(at, tensor.size(), tensor.begin());
    at += tensor.size();
  }
}

void time_steps(hl::replica_group& group, std::size_t bytes, std::size_t count, bool has_mpi) {
  tensors gradients(count, std::vector<float>(bytes / count / sizeof(float)));
  std::vector<float> packed(bytes / sizeof(float));
  float model = 0;
  hl::sync_replicas_optimizer optimizer{group, [&](const tensors& mean) { model += mean[0][0]; }};
  hl::monitored_session session{model, hl::session_options{.is_chief = group.is_chief()},
                                optimizer.make_session_run_hook()};

  // The best of many short turns, since other load on either core slows both ranks.
  const auto repeats = std::clamp<std::size_t>(3'000'000 / bytes, 1, 50);
  const auto turns = std::clamp<std::size_t>(1'500'000'000 / bytes, 1, 400);
  const auto time_each = [&](const auto& work) {
    static_cast<void>(group.mean(0));
    const auto repeated = [&] {
      for (std::size_t i = 0; i < repeats; ++i) work();
    };
    return group.mean(bench::seconds(repeated)) / static_cast<double>(repeats);
  };
  const auto take_step = [&](auto& step) { optimizer.apply_gradients(step, gradients); };
  double ours = 1e9;
  double by_hand = 1e9;
  for (std::size_t turn = 0; turn < turns; ++turn) {
    ours = std::min(ours, time_each([&] { session.run(take_step); }));
    if (has_mpi) by_hand = std::min(by_hand, time_each([&] { all_reduce_by_hand(gradients, packed); }));
  }
  if (!group.is_chief()) return;
  bench::report(fmt::format("hookline {} {}", bytes, count), ours);
  if (has_mpi) bench::report(fmt::format("MPI {} {}", bytes, count), by_hand);
}

void time_all_steps(hl::replica_group& group, bool has_mpi) {
  for (const std::size_t bytes : {4'000, 1'000'000, 100'000'000}) {
    for (const std::size_t count : {1, 200}) time_steps(group, bytes, count, has_mpi);
  }
}

void time_stragglers(hl::replica_group& group) {
  constexpr int steps = 200;
  for (const int slow_rank : {-1, 3, 0}) {
    tensors gradients(1, std::vector<float>(1000));
    float model = 0;
    hl::sync_replicas_optimizer optimizer{
        group, [&](const tensors& mean) { model += mean[0][0]; }, {.replicas_to_aggregate = 3}};
    hl::monitored_session session{model, hl::session_options{.is_chief = group.is_chief()},
                                  optimizer.make_session_run_hook(), hl::stop_at_step{steps}};
    const auto take_step = [&](auto& step) {
      std::this_thread::sleep_for(std::chrono::milliseconds{group.rank() == slow_rank ? 50 : 10});
      optimizer.apply_gradients(step, gradients);
    };
    const double taken = bench::seconds([&] { session.train(take_step); });
    if (group.is_chief()) bench::report(fmt::format("rate {}", slow_rank), steps / taken);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view mode = argc > 1 ? argv[1] : "threads";
  if (mode == "threads") {
    hl::thread_replicas{2}.run([](hl::replica_group& group) { time_all_steps(group, false); });
    hl::thread_replicas{4}.run([](hl::replica_group& group) { time_stragglers(group); });
    return 0;
  }
  hl::mpi_replicas group{MPI_COMM_WORLD};
  mode == "steps" ? time_all_steps(group, true) : time_stragglers(group);
}
