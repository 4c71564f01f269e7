#pragma once

// The jobs that take a tensor. Each prints "job|input|interface nanoseconds", and "limit" stands for the plainest code
// that handles the same bytes.

#include <hookline/hookline.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <functional>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "measure.hpp"

namespace sweep {

namespace hl = hookline;
using namespace hl::literals;

struct size_class {
  std::string_view name;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t points;
};

inline constexpr std::array<size_class, 2> sizes{{{"small", 37, 53, 1003}, {"large", 1531, 1021, 1'000'003}}};

inline std::filesystem::path scratch;
inline std::string_view only;

/// The arguments are a directory to work in, and optionally some text that a job's name must hold.
inline void start(int argc, char** argv) {
  scratch = std::filesystem::path{argc > 1 ? argv[1] : "."} / "sweep-scratch";
  only = argc > 2 ? argv[2] : "";
  hl::set_log_sink([](hl::log_level, std::string_view) {});
}

/// Makes the compiler believe that the value is read.
inline void keep(const auto& value) { asm volatile("" : : "r"(&value) : "memory"); }

/// Times the turns of any loop, a session's included, in CPU time: by default the caller's, which is what training
/// loses.
class stopwatch {
 public:
  explicit stopwatch(clockid_t clock) : clock_{clock} {}

  /// Call once a turn. Turns are timed in laps that are long beside a reading of the clock.
  [[nodiscard]] bool wants_more() { return --left_ > 0 || end_lap(); }
  [[nodiscard]] double best_nanoseconds() const { return best_; }

 private:
  [[nodiscard]] static double now(clockid_t clock) {
    timespec time{};
    ::clock_gettime(clock, &time);
    return (static_cast<double>(time.tv_sec) * 1e9) + static_cast<double>(time.tv_nsec);
  }

  [[gnu::noinline]] bool end_lap() {
    const double lap = now(clock_) - lap_start_;
    if (lap_start_ == 0) {
      deadline_ = now(CLOCK_MONOTONIC) + 2e7;
    } else if (lap < 5e5) {
      turns_ *= 2;
    } else {
      best_ = std::min(best_, lap / static_cast<double>(turns_));
      ++laps_;
    }
    left_ = turns_;
    lap_start_ = now(clock_);
    return laps_ < 4 || now(CLOCK_MONOTONIC) < deadline_;
  }

  clockid_t clock_;
  std::int64_t turns_ = 1;
  std::int64_t left_ = 0;
  int laps_ = 0;
  double lap_start_ = 0;
  double deadline_ = 0;
  double best_ = 1e18;
};

struct timed_job {
  std::string_view name;
  std::string_view input;
  double items = 1;  ///< The time of a turn is divided by this.
  clockid_t clock = CLOCK_THREAD_CPUTIME_ID;

  /// `loop` takes turns for as long as the stopwatch wants them, and finds the scratch directory empty.
  [[gnu::noinline]] void time(std::string_view interface, const std::function<void(stopwatch&)>& loop) const {
    const auto figure = fmt::format("{}|{}|{}", name, input, interface);
    if (figure.find(only) == std::string::npos) return;
    std::filesystem::create_directories(scratch);
    stopwatch watch{clock};
    loop(watch);
    bench::report(figure, watch.best_nanoseconds() / items);
    std::filesystem::remove_all(scratch);
  }

  void repeat(std::string_view interface, const std::function<void()>& turn) const {
    time(interface, [&](stopwatch& watch) {
      while (watch.wants_more()) turn();
    });
  }

  [[gnu::noinline]] void limit_by_copy(std::size_t bytes) const {
    time("limit", [&](stopwatch& watch) {
      const std::string from(bytes, 1);
      for (std::string to = from; watch.wants_more(); keep(to)) std::memcpy(to.data(), from.data(), bytes);
    });
  }

  [[gnu::noinline]] void limit_by_file(std::size_t bytes, bool reads) const {
    time("limit", [&](stopwatch& watch) {
      std::string data(bytes, 1);
      const auto write = [&] { std::ofstream{scratch / "plain"}.write(data.data(), std::ssize(data)); };
      const auto read = [&] { std::ifstream{scratch / "plain"}.read(data.data(), std::ssize(data)); };
      for (write(); watch.wants_more();) reads ? read() : write();
    });
  }
};

inline constexpr auto endless = std::views::iota(std::int64_t{0});
inline constexpr hl::every_steps each_step{1};

[[nodiscard]] std::size_t bytes_of(const auto& tensor) { return hl::view_of(tensor).size_bytes(); }

using session_writer =
    std::remove_reference_t<decltype(std::declval<hl::training_session<double, hl::event_file_writer>&>().writer())>;
using session_summary = std::function<void(hl::summary_recorder<session_writer>)>;

/// A model that does nothing in a step but write a summary, if it has one.
template <class State>
struct idle_model {
  const State* initial;
  stopwatch* watch = nullptr;
  session_summary summarise = [](auto /*summary*/) {};

  [[nodiscard]] State make() const { return *initial; }
  void train(State& /*model*/, auto& step, std::int64_t /*batch*/) const {
    summarise(step.summary());
    if (!watch->wants_more()) step.request_stop();
  }
  [[nodiscard]] static State predict(const State& model, std::int64_t /*batch*/) { return model; }
};

template <class State>
[[gnu::noinline]] void time_training(const timed_job& work, idle_model<State> model,
                                     const hl::training_options& options) {
  work.time("session", [&](stopwatch& watch) {
    model.watch = &watch;
    auto state = model.make();
    auto in_directory = options;
    in_directory.checkpoint_dir = scratch;
    hl::monitored_training_session(state, in_directory).train([&](auto& step) { model.train(state, step, 0); });
  });
  work.time("estimator", [&](stopwatch& watch) {
    model.watch = &watch;
    hl::estimator{model, scratch, options}.train(endless);
  });
}

/// `write` takes what `writer.at(step)` and `step.summary()` return.
void time_summary(const timed_job& work, std::size_t bytes, const auto& write) {
  work.time("alone", [&](stopwatch& watch) {
    hl::event_file_writer writer{scratch};
    for (std::int64_t step = 0; watch.wants_more(); ++step) write(writer.at(step));
  });
  const double weight = 0;
  time_training<double>(work, {&weight, nullptr, write}, {.save_summaries = each_step});
  work.limit_by_copy(bytes);
}

void time_scalar(std::string_view input, const auto& number) {
  time_summary({"scalar", input}, bytes_of(number), [&](auto to) { to.scalar("x", number); });
}

void time_image(std::string_view input, const auto& pixels) {
  time_summary({"image", input}, bytes_of(pixels), [&](auto to) { to.image("x", pixels); });
}

/// Takes a matrix and a table of three columns, with values from 0 to 1.
void time_summaries(std::string_view input, const auto& matrix, const auto& triples) {
  const auto bytes = bytes_of(matrix);
  time_image(input, matrix);
  time_summary({"histogram", input}, bytes, [&](auto to) { to.histogram("x", matrix); });
  time_summary({"generic", input}, bytes, [&](auto to) { to.generic("x", matrix); });
  time_summary({"pr_curve", input}, 2 * bytes, [&](auto to) { to.pr_curve("x", matrix, matrix); });
  time_summary({"audio", input}, bytes_of(triples), [&](auto to) { to.audio("x", triples, 44'100); });
  time_summary({"mesh", input}, bytes_of(triples), [&](auto to) { to.mesh("x", triples); });

  const timed_job embedding{"embedding", input};
  embedding.time("alone", [&](stopwatch& watch) {
    for (hl::event_file_writer writer{scratch}; watch.wants_more();) writer.embedding("x", matrix, 0);
  });
  embedding.time("limit", [&](stopwatch& watch) {  // The shortest text of each value, in a file.
    const auto dense = hl::host_tensor::dense(matrix);
    std::vector<float> values(dense.view().size());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(hl::element_at(dense.view(), i));
    for (std::string text(16 * values.size(), '\t'); watch.wants_more();) {
      char* next = text.data();
      for (const float value : values) next = std::to_chars(next, next + 15, value).ptr + 1;
      std::ofstream{scratch / "plain"}.write(text.data(), next - text.data());
    }
  });

  const timed_job scan{"first_non_finite", input};
  scan.repeat("alone", [&] { keep(hl::first_non_finite(matrix)); });
  scan.limit_by_copy(bytes);
}

template <class State>
void time_checkpoints(std::string_view input, State state, std::size_t bytes) {
  const timed_job save{"save", input};
  save.repeat("alone", [&] { hl::save_state(scratch / "state", state); });
  save.limit_by_file(bytes, false);

  const timed_job load{"load", input};
  load.time("alone", [&](stopwatch& watch) {
    for (hl::save_state(scratch / "state", state); watch.wants_more();) hl::load_state(scratch / "state", state);
  });
  load.limit_by_file(bytes, true);

  const timed_job stall{"save's stall", input};
  time_training<State>(stall, {&state}, {.save_checkpoint = each_step});
  stall.limit_by_copy(bytes);

  const timed_job best{"early stopping's snapshot", input};
  hl::snapshot copy;
  best.repeat("alone", [&] { copy.assign(state); });
  best.limit_by_copy(bytes);
}

/// Takes two tensors that share no memory.
template <class Tensor>
void time_hooks(std::string_view input, const Tensor& weights, Tensor average) {
  const auto time_hook = [&](const timed_job& work, auto make_hook) {
    work.time("session", [&](stopwatch& watch) {
      hl::monitored_session session{average, make_hook()};
      while (watch.wants_more()) session.run([&](auto& step) { return step.outputs("x"_k = weights); });
    });
  };
  const auto bytes = bytes_of(weights);
  const timed_job guard{"nan_guard", input};
  time_hook(guard, [] { return hl::nan_guard<"x">{}; });
  guard.limit_by_copy(bytes);

  const timed_job mean{"moving_average", input};
  mean.time("session", [&](stopwatch& watch) {
    for (hl::monitored_session session{average, hl::moving_average{average, weights}}; watch.wants_more();)
      session.run([] {});
  });
  mean.limit_by_copy(bytes);

  const timed_job dump{"dumping_debugger", input};
  time_hook(dump, [] { return hl::dumping_debugger{scratch}; });
  dump.limit_by_file(2 * bytes, false);  // The output and the state.

  const auto rows = hl::view_of(weights).shape[0];
  const timed_job predict{"predict, a row", input, static_cast<double>(rows)};
  predict.time("estimator", [&](stopwatch& watch) {
    auto unused = watch;
    const hl::estimator estimator{idle_model<Tensor>{&weights, &unused}, scratch};
    estimator.train(endless, {.max_steps = 1});
    for (std::int64_t seen = 0; const auto& row : estimator.predict(endless)) {
      keep(row);
      if (--seen > 0) continue;
      seen = rows;
      if (!watch.wants_more()) break;
    }
  });
  predict.limit_by_copy(bytes);
}

}  // namespace sweep
