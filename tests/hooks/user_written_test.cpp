// A saver, an evaluator and a signal hook as a user would write them. docs/writing-hooks.md quotes them.

#include "counters.hpp"

namespace {

// [saver]
struct hourly_saver {
  hl::every cadence{1h};

  void begin(auto& session) const { session.save_with(std::make_shared<hl::checkpointer>("run")); }
  void between_runs(auto& session) const { session.request_save(); }
};
// [/saver]

// [evaluator]
struct held_out_loss {
  using reports = hl::keys<"loss">;
  hl::every_steps cadence{100};
  hl::session_writer* writer = nullptr;

  void begin(auto& session) { writer = &session.add_writer(hl::event_file_writer{"run/eval"}); }
  void between_runs(auto& session) const {
    const auto means = hl::metrics(1, "loss"_k = loss_of(session.state()));
    writer->scalar("loss", means["loss"_k], session.global_step());
    session.report(means);
  }
};
// [/evaluator]

#ifdef _WIN32
constexpr int SIGHUP = SIGBREAK;
#endif

// [signal]
struct stop_on_hang_up {
  void begin(auto& session) const {
    auto watch = std::make_shared<hl::signal_watch>(SIGHUP, [&session] { session.interrupt(SIGHUP); });
    session.on_close([watch] {});  // keeps the watch until the run ends
  }
};
// [/signal]

struct valley {
  BOOST_HANA_DEFINE_STRUCT(valley, (double, place));

  friend double loss_of(const valley& model) { return std::abs(model.place - 200); }
};

/// Works in a new, empty directory for as long as it lives.
struct working_directory {
  std::filesystem::path before = std::filesystem::current_path();
  scratch_directory scratch;

  working_directory() { std::filesystem::current_path(scratch.path()); }
  ~working_directory() { std::filesystem::current_path(before); }
};

TEST_CASE("a user can write a saver, an evaluator and a signal hook from the public API") {
  const working_directory here;
  const captured_log log;
  const auto launch = [](std::int64_t hang_up_step) {
    hl::manual_clock clock;
    valley model{};
    return hl::monitored_session{model,
                                 hl::session_options{.clock = &clock},
                                 hourly_saver{},
                                 held_out_loss{},
                                 stop_on_hang_up{},
                                 hl::keep_best<"loss">{hl::better::lower},
                                 hl::stop_at_step{400}}
        .train([&](auto& step) {
          ++model.place;
          clock.advance(20s);
          if (step.number() == hang_up_step) static_cast<void>(std::raise(SIGHUP));
        });
  };

  CHECK(launch(250).exit_code() == 128 + SIGHUP);
  CHECK(saved_steps("run") == step_list{0, 100, 180, 200, 250});

  CHECK(launch(0).finished());
  CHECK(curve_of("run/eval", "loss") == curve{{100, 100}, {200, 0}, {300, 100}, {400, 200}});
  CHECK(hl::best_checkpoint("run", "loss")->step == 200);
}

}  // namespace
