// How time and memory grow with the size of a job.
//
//   scaling                      lists the jobs, each with its usual size
//   scaling JOB SIZE DIRECTORY   does one, and prints its CPU time and its peak memory

#include <hookline/checkpoint/checkpoint.hpp>
#include <hookline/debug/dumping_debugger.hpp>
#include <hookline/debug/profiler.hpp>
#include <hookline/hooks/stop_at_step.hpp>
#include <hookline/replicas/thread_replicas.hpp>
#include <hookline/session/monitored_session.hpp>
#include <hookline/summary/csv_writer.hpp>
#include <hookline/summary/reader.hpp>
#include <hookline/summary/scalar_reader.hpp>

#include <algorithm>
#include <cstdint>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "measure.hpp"

namespace hl = hookline;

namespace {

using std::filesystem::path;
using tensors = std::map<std::string, std::vector<float>>;

/// Over all threads.
double cpu_seconds(auto work) {
  const auto start = std::clock();
  work();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

double peak_bytes() {
  std::ifstream status{"/proc/self/status"};
  for (std::string word; status >> word && word != "VmHWM:";) continue;
  double kibibytes = 0;
  status >> kibibytes;
  return kibibytes * 1024;
}

void require(bool is_right) {
  if (!is_right) throw std::logic_error{"the job gave a wrong result"};
}

std::string name_of(int item) { return fmt::format("encoder.layer{}.weight", item); }

tensors small_tensors(int count) {
  tensors made;
  for (int i = 0; i < count; ++i) made[name_of(i)].resize(16);
  return made;
}

template <class State>
double save_and_load(const State& saved, const path& directory) {
  State loaded;
  const auto time = cpu_seconds([&] {
    hl::save_state(directory / "state", saved);
    hl::load_state(directory / "state", loaded);
  });
  require(loaded == saved);
  return time;
}

double floats_saved(int count, const path& directory) {
  return save_and_load(tensors{{"weights", std::vector<float>(count)}}, directory);
}

double tensors_saved(int count, const path& directory) { return save_and_load(small_tensors(count), directory); }

double nested_keys_saved(int count, const path& directory) {
  std::map<int, std::vector<std::string>> nested;
  for (int i = 0; i < count; ++i) nested[i] = {"first", "second"};
  return save_and_load(nested, directory);
}

double tensors_found(int count, const path& directory) {
  const auto saved = small_tensors(count);
  hl::save_state(directory / "state", saved);
  return cpu_seconds([&] {
    const hl::tensor_file file{directory / "state"};
    for (const auto& item : saved) require(file.find(item.first) != nullptr);
  });
}

double tensors_renamed(int count, const path& directory) {
  hl::save_state(directory / "state", small_tensors(count));
  hl::warm_start_options options;
  for (int i = 0; i < count; ++i) options.rename.push_back({name_of(i), name_of(i + count)});
  tensors loaded;
  return cpu_seconds(
      [&] { require(std::ssize(hl::warm_start(directory / "state", loaded, options).loaded) == count); });
}

/// Twice as many are saved as are kept, so that half of the saves prune.
double checkpoints_kept(int count, bool by_score, const path& directory) {
  hl::checkpoint_store store{directory, {.max_to_keep = by_score ? 1 : count, .in_background = false}};
  const auto model = small_tensors(100);
  return cpu_seconds([&] {
    for (int step = 1; step <= 2 * count; ++step) {
      hl::save_request request{.step = step};
      if (by_score) request.scores = {{"loss", 1.0 / step, false, static_cast<std::size_t>(count)}};
      store.save(model, request);
    }
  });
}

/// Each launch goes on where the last one stopped.
template <class Writer>
void write_run(const path& target, int launches, int steps, int tags) {
  std::vector<std::string> names(tags);
  for (int i = 0; i < tags; ++i) names[i] = name_of(i);
  for (std::int64_t launch = 0; launch < launches; ++launch) {
    Writer writer{target};
    writer.start_at(launch * steps);
    for (auto step = launch * steps; step < (launch + 1) * steps; ++step) {
      for (const auto& name : names) writer.scalar(name, 0.5F, step);
    }
  }
}

double write_and_read_run(const path& directory, int launches, int steps, int tags) {
  return cpu_seconds([&] {
    write_run<hl::event_file_writer>(directory, launches, steps, tags);
    auto points = hl::read_scalars(directory);
    require(std::distance(points.begin(), points.end()) == std::int64_t{launches} * steps * tags);
  });
}

double write_table(const path& directory, int launches, int steps) {
  return cpu_seconds([&] { write_run<hl::csv_writer>(directory / "table.csv", launches, steps, 10); });
}

/// A power cut can leave a file's last blocks as zeros.
double torn_table_bytes(int count, const path& directory) {
  std::ofstream{directory / "table.csv"} << hl::csv_header;
  std::filesystem::resize_file(directory / "table.csv", count);
  return write_table(directory, 1, 1);
}

double skip_damage(const path& file, std::string_view unit, std::size_t bytes) {
  std::ofstream out{file};
  for (std::size_t done = 0; done < bytes; done += unit.size()) out << unit;
  out.close();
  return cpu_seconds([&] { require(hl::read_events(file, {.skip_damage = true}).next() == nullptr); });
}

/// The worst damage: a sound header of a long record, over and over.
double false_record_bytes(int count, const path& directory) {
  hl::event_file_writer{directory}.text("long", std::string(count / 2, 'x'), 1);
  auto events = hl::read_events(directory);
  require(events.next() != nullptr);
  std::string header(12, '\0');
  std::ifstream{events.file()}.seekg(static_cast<std::streamoff>(events.offset())).read(header.data(), 12);
  return skip_damage(directory / "damaged", header, count);
}

double write_embeddings(const path& directory, int embeddings, int points) {
  const std::vector<float> values(static_cast<std::size_t>(points) * 32, 0.25F);
  hl::event_file_writer writer{directory};
  return cpu_seconds([&] {
    for (int step = 0; step < embeddings; ++step) {
      writer.embedding("points", hl::tensor_view{values.data(), {points, 32}}, step);
    }
  });
}

double graph_nodes(int count, const path& directory) {
  std::vector<hl::graph_node> nodes{{name_of(0), "Input"}};
  for (int i = 1; i < count; ++i) nodes.push_back({name_of(i), "Linear", {name_of(i - 1)}});
  return cpu_seconds([&] { hl::event_file_writer{directory}.graph(nodes); });
}

/// Each layer is a zone, with a watched tensor.
double probe_layers(int count, auto hook) {
  std::vector<float> weights(16);
  return cpu_seconds([&] {
    hl::monitored_session{weights, std::move(hook), hl::stop_at_step{3}}.train([&](auto& step) {
      for (int i = 0; i < count; ++i) {
        const auto zone = step.trace("layer");
        step.watch("weights", weights);
      }
    });
  });
}

double replicas_started(int count, const path& /*directory*/) {
  return cpu_seconds([&] { hl::thread_replicas{count}.run([](hl::replica_group&) {}); });
}

struct job {
  std::string_view items;
  int usual;
  double (*run)(int count, const path& directory);  ///< Returns the CPU time, without that of preparing.
};

constexpr job jobs[] = {
    {"floats saved and loaded", 2'000'000, floats_saved},
    {"tensors saved and loaded", 5000, tensors_saved},
    {"keys of a nested map saved and loaded", 5000, nested_keys_saved},
    {"tensors found by name", 1000, tensors_found},
    {"tensors renamed one by one", 300, tensors_renamed},
    {"newest checkpoints kept", 10, [](int count, const path& at) { return checkpoints_kept(count, false, at); }},
    {"best checkpoints kept", 10, [](int count, const path& at) { return checkpoints_kept(count, true, at); }},
    {"steps written and read", 50'000, [](int count, const path& at) { return write_and_read_run(at, 1, count, 10); }},
    {"tags written and read", 1000, [](int count, const path& at) { return write_and_read_run(at, 1, 100, count); }},
    {"event files written and read", 20,
     [](int count, const path& at) { return write_and_read_run(at, count, 1000, 10); }},
    {"steps of a CSV table", 2000, [](int count, const path& at) { return write_table(at, 2, count); }},
    {"restarts of a CSV table", 10, [](int count, const path& at) { return write_table(at, count, 500); }},
    {"torn bytes of a CSV table", 3'000'000, torn_table_bytes},
    {"damaged bytes skipped", 2'000'000,
     [](int count, const path& at) { return skip_damage(at / "damaged", "no record here", count); }},
    {"bytes of false records skipped", 50'000, false_record_bytes},
    {"points of an embedding", 5000, [](int count, const path& at) { return write_embeddings(at, 1, count); }},
    {"embeddings", 50, [](int count, const path& at) { return write_embeddings(at, count, 100); }},
    {"nodes of a graph", 3000, graph_nodes},
    {"tensors dumped", 1000, [](int count, const path& at) { return probe_layers(count, hl::dumping_debugger{at}); }},
    {"zones profiled", 10'000,
     [](int count, const path& at) { return probe_layers(count, hl::profiler{at, hl::every_steps{1}}); }},
    {"replicas started and ended", 8, replicas_started}};

path created(const path& directory) {
  std::filesystem::create_directories(directory);
  return directory;
}

}  // namespace

int main(int count, char** arguments) {
  hl::set_log_sink([](hl::log_level, std::string_view) {});
  for (const auto& [items, usual, run] : jobs) {
    if (count != 4) bench::report(items, usual);
    if (count != 4 || items != arguments[1]) continue;
    const path directory = arguments[3];
    run(std::max(usual / 100, 2), created(directory / "warm-up"));  // So that the code's own pages are not counted.
    const auto before = peak_bytes();
    bench::report("seconds", run(std::stoi(arguments[2]), created(directory / "measured")));
    bench::report("bytes", peak_bytes() - before);
  }
}
