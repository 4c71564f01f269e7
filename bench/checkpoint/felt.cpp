// felt arrays|eigen DIRECTORY TENSORS ROUNDS   what a save costs a step, for tensors of 800 x 800 floats
// felt frozen DIRECTORY TENSORS ROUNDS         a save of 20 MB, alone and beside so many frozen tensors
// felt paced DIRECTORY MEGABYTES SAVES         a run under within_overhead{0.01}

#include "felt.hpp"

#include <hookline/adapters/eigen.hpp>

#include <cmath>
#include <map>
#include <string_view>
#include <tuple>

namespace hl = hookline;

namespace {

constexpr std::size_t side = 800;

using arrays = std::vector<std::vector<float>>;

arrays make_arrays(std::size_t tensors, std::size_t floats = side * side) {
  return {tensors, std::vector<float>(floats, 1)};
}

void report_frozen(const std::filesystem::path& directory, std::size_t tensors, int rounds) {
  arrays trained = make_arrays(8);
  const hl::frozen backbone{make_arrays(tensors)};
  hl::checkpoint_store alone{directory / "alone", {.max_to_keep = 1}};
  hl::checkpoint_store beside{directory / "beside", {.max_to_keep = 1}};
  std::map<std::string, std::vector<double>> found;
  const auto save = [&](const std::string& name, hl::checkpoint_store& store, const auto& state, int step) {
    store.save(state, {.step = step});
    store.wait();
    const auto cost = *store.last_cost();
    found[name + " blocked"].push_back(cost.blocked.count());
    found[name + " cpu"].push_back((cost.blocked + cost.cpu).count());
    found[name + " durable"].push_back((cost.blocked + cost.writing).count());
  };
  for (int step = 0; step <= rounds; ++step) {
    save("alone", alone, trained, step);
    save("beside", beside, std::tie(trained, backbone), step);
  }
  bench::report("first durable", found["beside durable"].front());
  for (const auto& [name, all] : found) bench::report(name, bench::median({all.begin() + 1, all.end()}));
}

/// The run is timed from the start of one save to the start of a later one, against its own steps between saves.
void report_paced(const std::filesystem::path& directory, std::size_t megabytes, int saves) {
  hl::fenced state{make_arrays(megabytes, 250'000)};
  const auto entries = hl::entries_of(state);
  auto session = hl::monitored_training_session(
      state, {.checkpoint_dir = directory, .save_checkpoint = hl::within_overhead{0.01}, .max_to_keep = 1});
  const auto take_step = [&] {
    return bench::seconds([&] {
      session.run([&] {
        const float sum = bench::read_all(entries);
        state.edit()[0][0] = std::sin(sum);
      });
    });
  };
  while (!session.last_save_cost()) take_step();
  session.request_save();  // The launch's first save costs more than any other, so it does not set the pace here.

  double total = 0;
  double in_saves = 0;
  double steps = 0;
  double steps_in_saves = 0;
  for (int begun = 0;;) {
    const auto before = session.last_save_cost();
    const double took = take_step();
    const auto after = session.last_save_cost();
    const bool has_begun = before && (!after || after->began != before->began);
    if (has_begun && begun++ == saves) break;
    total += took;
    ++steps;
    if (has_begun || !before) {
      in_saves += took;
      ++steps_in_saves;
    }
  }
  const double quiet_step = (total - in_saves) / (steps - steps_in_saves);
  bench::report("slower", (total / (steps * quiet_step)) - 1);
  bench::report("gap", total / saves);
  bench::report("durable after", in_saves / saves);
  session.fail("the benchmark needs no final save");
}

}  // namespace

int main(int count, char** words) {
  if (count != 5) return 2;
  const std::string_view what = words[1];
  const auto size = std::stoul(words[3]);
  const int rounds = std::stoi(words[4]);
  hl::set_log_sink([](hl::log_level /*level*/, std::string_view /*message*/) {});
  if (what == "arrays") {
    hl::fenced state{make_arrays(size)};
    bench::report_felt<arrays>(state, [](arrays& all) { ++all[0][0]; }, words[2], rounds);
  } else if (what == "eigen") {
    using matrices = std::vector<Eigen::MatrixXf>;
    hl::fenced state{matrices(size, Eigen::MatrixXf::Ones(side, side))};
    bench::report_felt<matrices>(state, [](matrices& all) { ++all[0](0, 0); }, words[2], rounds);
  } else if (what == "frozen") {
    report_frozen(words[2], size, rounds);
  } else {
    report_paced(words[2], size, rounds);
  }
}
