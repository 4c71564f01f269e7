// The code that the pages on sessions, hooks and input quote. It fits y = 3x, and fails if a part does not do as told.
//
//     tour DIRECTORY

#include <hookline/hookline.hpp>

#include <cmath>
#include <filesystem>
#include <memory>
#include <vector>

namespace hl = hookline;
using namespace hl::literals;
using namespace std::chrono_literals;

namespace {

struct model {
  BOOST_HANA_DEFINE_STRUCT(model, (float, slope), (std::mt19937, rng));
};

float sgd(model& m, float rate = 0.1F) {
  const float x = std::uniform_real_distribution<float>{-1, 1}(m.rng);
  const float error = (m.slope - 3) * x;
  m.slope -= rate * error * x;
  return error * error;
}

// [alarm]
struct loss_alarm {
  using fetches = hl::keys<"loss">;  // optional: the outputs that it reads
  hl::every_steps cadence{100};      // optional: without one, it runs on every step

  void after_run(auto& step, const auto& values) const {
    if (values["loss"_k] > 9) step.request_stop();
  }
};
// [/alarm]

// [feeding]
struct warm_up {
  auto before_run(auto& step) const {
    return hl::feeds("learning_rate"_k = 0.1F * std::min(1.F, static_cast<float>(step.number()) / 50));
  }
};
// [/feeding]

// [stateful]
/// Stops once the loss has been tiny ten times. The count is checkpointed, so a finished run stays finished.
struct converged {
  using fetches = hl::keys<"loss">;
  hl::every_steps cadence{10};
  int state = 0;

  void after_create_session(auto& session, auto& /*coord*/) const {
    if (state >= 10) session.request_stop();
  }
  void after_run(auto& step, const auto& values) {
    if (values["loss"_k] < 1e-6F && ++state >= 10) step.request_stop();
  }
};
// [/stateful]

// [monitor]
struct stop_below : hl::every_n_monitor {
  explicit stop_below(double loss) : every_n_monitor{10}, target{loss} {}

  std::vector<std::string> every_n_step_begin(std::int64_t /*step*/) override { return {"loss"}; }
  bool every_n_step_end(std::int64_t /*step*/, const hl::monitor_outputs& outputs) override {
    return hl::scalar_value(outputs.at("loss")) < target;
  }

  double target;
};
// [/monitor]

bool has_learnt(const model& m) { return std::abs(m.slope - 3) < 0.1F; }

bool own_hooks(const std::filesystem::path& directory) {
  model m{};
  // [compose]
  hl::monitored_session session{m, loss_alarm{}, warm_up{}, converged{}, hl::checkpoint_saver{directory}};
  session.train([&](auto& step) { return step.outputs("loss"_k = sgd(m, step["learning_rate"_k])); });
  // [/compose]
  return has_learnt(m);
}

bool own_loop(const std::filesystem::path& directory) {
  model m{};
  // [spelt_out]
  using my_session = hl::monitored_session<model, hl::event_file_writer, hl::stop_at_step, hl::nan_guard<"loss">>;
  my_session session{m, hl::event_file_writer{directory}, hl::stop_at_step{500}, hl::nan_guard<"loss">{}};
  // [/spelt_out]
  // [own_loop]
  while (!session.should_stop()) session.run([&] { return sgd(m); });
  const hl::run_result result = session.close();
  // [/own_loop]
  return has_learnt(m) && result.finished();
}

// [hyperparameter]
struct tuned_model {
  BOOST_HANA_DEFINE_STRUCT(tuned_model, (model, net), (hl::hyperparameter<float>, rate));
};
// [/hyperparameter]

bool rolling_back(const std::filesystem::path& directory) {
  // [roll_back]
  tuned_model m{.net = {}, .rate = 100};
  auto session =
      hl::monitored_training_session(m, {.checkpoint_dir = directory}, hl::stop_at_step{500},
                                     hl::nan_guard<"loss">{[&](const hl::non_finite_error&) { m.rate /= 100; }});
  session.train([&] { return sgd(m.net, m.rate); });
  // [/roll_back]
  return has_learnt(m.net);
}

bool resumes_exactly() {
  // [verify]
  const auto verdict = hl::verify_resume([] { return model{}; }, [](model& m, auto& /*step*/) { return sgd(m); }, 100);
  if (!verdict) hl::log(hl::log_level::error, "{}", verdict.difference);
  // [/verify]
  return verdict.is_exact();
}

bool prefetching() {
  model m{};
  const std::vector<float> inputs(1000, 0.5F);
  // [prefetch]
  const hl::shuffled_batches order{inputs.size(), 32, {.seed = 1}};
  const auto load = [&](const std::vector<std::int64_t>& indices) {
    std::vector<float> batch;
    batch.reserve(indices.size());
    for (const auto index : indices) batch.push_back(inputs[index]);
    return batch;
  };

  hl::monitored_session session{m, hl::stop_after_epochs{order, 3}};
  session.train(hl::prefetcher{order, load, {.threads = 2}}, [&](auto& /*step*/, const std::vector<float>& batch) {
    for (const float x : batch) m.slope -= 0.1F * (m.slope - 3) * x * x;
  });
  // [/prefetch]
  return has_learnt(m);
}

bool queueing() {
  model m{};
  // [queue]
  hl::bounded_queue<float> rates{16};
  const auto read_next = [left = 500]() mutable {
    if (left-- == 0) throw hl::end_of_input{};
    return 0.1F;
  };
  hl::monitored_session{m, hl::queue_runner{rates, read_next}}.train([&] { sgd(m, rates.pop()); });
  // [/queue]
  return has_learnt(m);
}

bool monitoring() {
  model m{};
  // [monitors]
  std::vector<std::shared_ptr<hl::monitor>> monitors{std::make_shared<stop_below>(1e-9)};
  hl::monitored_session session{m, hl::monitor_adapter{monitors}};
  // [/monitors]
  session.train([&] { return sgd(m); });
  return has_learnt(m);
}

bool under_test() {
  model m{};
  // [testing]
  hl::manual_clock clock;
  const hl::memory_writer writer;
  hl::monitored_session session{m, hl::session_options{.clock = &clock}, writer, hl::summary_saver{},
                                hl::stop_after{8h}};
  const auto result = session.train([&] {
    clock.advance(1h);
    return sgd(m);
  });
  const bool passes = result.global_step == 8 && writer.scalars().at(0).tag == "loss";
  // [/testing]
  return passes;
}

}  // namespace

int main(int argc, char** argv) {
  const std::filesystem::path directory = argc > 1 ? argv[1] : "runs/tour";
  const bool all_is_well = own_hooks(directory / "hooks") && own_loop(directory / "loop") &&
                           rolling_back(directory / "rollback") && resumes_exactly() && prefetching() && queueing() &&
                           monitoring() && under_test();
  return all_is_well ? 0 : 1;
}
