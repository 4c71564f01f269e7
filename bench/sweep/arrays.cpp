// Every feature on plain arrays and on Eigen's, and the features that take no tensor.

#include <hookline/adapters/eigen.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "jobs.hpp"

namespace {

using namespace sweep;

template <class T>
std::vector<T> noise(std::int64_t size, T (*of_bits)(std::uint32_t)) {
  std::minstd_rand random{static_cast<std::uint32_t>(size)};
  std::vector<T> values(size);
  for (auto& value : values) value = of_bits(static_cast<std::uint32_t>(random()));
  return values;
}

void time_tensors(const size_class& size) {
  const auto input = [&](std::string_view kind) { return fmt::format("{} {}", size.name, kind); };
  const auto [name, rows, columns, points] = size;
  const auto most = 3 * std::max(points, rows * columns);
  const auto floats = noise<float>(most, [](auto bits) { return static_cast<float>(bits) / 0x1p31F; });
  const auto halves = noise<hl::float16>(
      most, [](auto bits) { return hl::float16{static_cast<std::uint16_t>(0x2000 + (bits % 0x1C00))}; });
  const auto bytes = noise<std::uint8_t>(most, [](auto bits) { return static_cast<std::uint8_t>(bits); });
  using view = hl::tensor_view;
  time_summaries(input("array"), view{floats.data(), {rows, columns}}, view{floats.data(), {points, 3}});
  time_summaries(input("f16 array"), view{halves.data(), {rows, columns}}, view{halves.data(), {points, 3}});
  time_image(input("u8 HWC array"), view{bytes.data(), {rows, columns, 3}});
  time_image(input("CHW array"), view{floats.data(), {3, rows, columns}});
  const std::vector<float> vector(floats.begin(), floats.begin() + (rows * columns));
  time_checkpoints(input("array"), vector, bytes_of(vector));
  time_hooks(input("array"), vector, vector);

  const Eigen::MatrixXf matrix = Eigen::MatrixXf::Map(floats.data(), rows, columns);
  const Eigen::MatrixXf triples = Eigen::MatrixXf::Map(floats.data(), points, 3);
  time_summaries(input("Eigen"), matrix, triples);
  time_summaries(input("Eigen block"), matrix.block(1, 1, rows - 2, columns - 2), triples.block(1, 0, points - 2, 3));
  time_checkpoints(input("Eigen"), matrix, bytes_of(matrix));
  time_hooks(input("Eigen"), matrix, matrix);

  std::string text;
  while (std::ssize(text) < points) text += "Step 12 took 3 µs, and the loss fell. ";
  time_summary({"text", name}, text.size(), [&](auto to) { to.text("x", text); });
}

void time_scalar_files() {
  const timed_job csv{"csv_writer, both threads", "scalar", 1000, CLOCK_PROCESS_CPUTIME_ID};
  csv.time("alone", [](stopwatch& watch) {
    for (hl::csv_writer writer{scratch / "table"}; watch.wants_more(); writer.flush()) {
      for (int step = 1; step <= 1000; ++step) writer.scalar("train/loss", 1.F / static_cast<float>(step), step);
    }
  });
  csv.time("limit", [](stopwatch& watch) {
    for (std::string rows(50'000, ','); watch.wants_more(); keep(rows)) {
      char* next = rows.data();
      for (int step = 1; step <= 1000; ++step) {
        next = std::to_chars(next, next + 9, step).ptr + 14;
        next = std::to_chars(next, next + 15, 1.F / static_cast<float>(step)).ptr + 1;
        next = std::to_chars(next, next + 15, 1'700'000'000'000 + step).ptr + 2;
      }
    }
  });

  constexpr int events = 100'003;
  const auto time_reading = [](const timed_job& work, auto read) {
    work.time("alone", [&](stopwatch& watch) {
      hl::event_file_writer writer{scratch};
      for (int step = 0; step < events; ++step) writer.scalar("train/loss", step, step);
      for (writer.close(); watch.wants_more();) {
        for (const auto& each : read(scratch, hl::read_options{})) keep(each);
      }
    });
    work.limit_by_file(std::size_t{50} * events, true);
  };
  time_reading({"read_events", "scalar", events}, hl::read_events);
  time_reading({"read_scalars of a run", "scalar", events}, hl::read_scalars);
}

void time_input() {
  for (const std::int64_t examples : {1003, 3'000'017}) {
    const auto input = fmt::format("53 of {}", examples);
    const hl::shuffled_batches batches{examples, 53};
    std::int64_t position = 0;
    timed_job{"shuffled_batches", input}.repeat("alone", [&] { keep(batches[position++]); });
    std::vector<std::int64_t> order(examples);
    std::mt19937_64 random{static_cast<std::uint64_t>(examples)};
    timed_job{"shuffled_batches", input, static_cast<double>(examples) / 53}.repeat(
        "limit", [&] { std::shuffle(order.begin(), order.end(), random); });
  }

  const auto load = [](std::int64_t position) { return std::vector<std::int64_t>(53, position); };
  const timed_job prefetch{"prefetcher, both threads", "batch", 1, CLOCK_PROCESS_CPUTIME_ID};
  prefetch.time("alone", [&](stopwatch& watch) {
    hl::prefetcher batches{load};
    for (auto batch = batches.begin(); watch.wants_more(); ++batch) keep(*batch);
  });
  prefetch.repeat("limit", [&] { keep(load(0)); });
}

void time_reporting() {
  double weight = 1;
  const auto measure = [](const double& model, double batch) { return hl::metrics(53, "error"_k = model * batch); };
  const std::vector<double> held_out(1003, 0.5);
  const timed_job evaluation{"evaluate", "batch", 1003};
  evaluation.repeat("alone", [&] { keep(hl::evaluate(weight, held_out, measure)); });
  evaluation.repeat("limit", [&] { keep(std::accumulate(held_out.begin(), held_out.end(), weight)); });

  const timed_job all{"a step with every report due", "scalar"};
  all.time("session", [&](stopwatch& watch) {
    hl::monitored_training_session(
        weight, {.checkpoint_dir = scratch, .save_summaries = each_step, .log_step_count = each_step},
        hl::log_values<"loss">{each_step}, hl::progress_bar<"loss">{each_step},
        hl::evaluator{each_step, weight, std::array{0.5}, measure})
        .train([&](auto& step) {
          if (!watch.wants_more()) step.request_stop();
          return weight += 0.001;
        });
  });
  all.repeat("limit", [&] {  // Its four lines.
    std::array<char, 80> line{};
    for (int i = 0; i < 4; ++i) keep(std::snprintf(line.data(), line.size(), "step %d: loss = %g", i, weight += 0.001));
  });
}

}  // namespace

int main(int argc, char** argv) {
  start(argc, argv);
  time_scalar("double", 0.5);
  time_scalar("Eigen", Eigen::MatrixXf::Ones(1, 1).eval());
  for (const auto& size : sizes) time_tensors(size);
  for (const std::size_t count : {10'007, 100'003}) {
    time_checkpoints(fmt::format("{} arrays", count), std::vector(count, std::vector<float>(53)), count * 53 * 4);
  }
  time_scalar_files();
  time_input();
  time_reporting();
}
