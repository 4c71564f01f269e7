#pragma once

// Plays one scenario of tensorflow-traces.json on the real hooks, and reports what it saw in that file's form.

#include <nlohmann/json.hpp>

#include <limits>
#include <map>
#include <optional>
#include <string>

#include "scratch.hpp"
#include "toy.hpp"

namespace scenario {

using json = nlohmann::json;

struct user_error : std::runtime_error {
  user_error() : runtime_error{"UserError"} {}
};

inline std::exception_ptr error_named(const std::string& name) {
  if (name == "OutOfRange") return std::make_exception_ptr(hl::end_of_input{});
  if (name == "UserError") return std::make_exception_ptr(user_error{});
  return std::make_exception_ptr(hl::recoverable_error{name});
}

inline std::string name_of(const std::exception_ptr& thrown) {
  if (hl::detail::holds<hl::non_finite_error>(thrown)) return "NanLoss";
  const auto message = hl::detail::message_of(thrown);
  return message.starts_with("a step was begun after") ? "RunAfterStop" : message;
}

inline json number(float value) {
  if (hl::is_finite(value)) return value;
  return hl::first_nan(value) ? "nan" : "inf";
}

/// The model, the clock, the directories and all that has been seen.
class world : public hl::manual_clock {
 public:
  explicit world(json scenario_config) : config(std::move(scenario_config)) {
    const auto existing = config.value("existing_checkpoints", json::object());
    for (const std::int64_t step : existing.value("steps", json::array()))
      save_as_a_peer(step, static_cast<float>(step));
    if (existing.value("damage", "") == "latest_truncated") {
      std::filesystem::resize_file(hl::checkpoint_path(root / "ckpt", start_step()), 40);
    }
    if (existing.value("damage", "") == "state_file_garbled") write_file(root / "ckpt/checkpoint", "garbled");
    if (is_worker()) save_as_a_peer(start_step(), 0);
  }

  /// The waiter's scenario has other workers, which here are a chief that saves.
  void sleep_for(hl::seconds length) override {
    if (!config.contains("peer_steps_per_sleep")) return;
    note("sleep {}", length.count());
    save_as_a_peer(*hl::latest_step(root / "ckpt") + config["peer_steps_per_sleep"].get<int>(), 0);
  }

  [[nodiscard]] json session() const { return config.value("session", json::object()); }
  [[nodiscard]] bool is_worker() const {
    return !session().value("is_chief", true) || config.contains("peer_steps_per_sleep");
  }
  [[nodiscard]] std::int64_t start_step() const {
    return config.contains("existing_checkpoints") ? config["existing_checkpoints"]["steps"].back().get<int>()
                                                   : config.value("initial_step", 0);
  }

  /// TensorFlow counts a period from where the run starts, which an offset reproduces.
  [[nodiscard]] hl::cadence cadence(const json& hook, const char* in_steps, const char* in_secs, int lead) const {
    if (hook.contains(in_secs)) return hl::every(hl::seconds{hook[in_secs].get<double>()});
    return hl::every_steps{hook[in_steps].get<int>(), start_step() + lead};
  }

  template <class... Arguments>
  void note(fmt::format_string<const Arguments&...> format, const Arguments&... arguments) {
    seen["trace"].push_back(fmt::format(format, arguments...));
  }

  void take_step(std::int64_t number, float fed) {
    ++attempts_;
    float added = 1 + fed + config.value("feed", json::object()).value("y", 0.F);
    double secs = config.value("secs_per_run", 1.0);
    for (const auto& event : config.value("events", json::array())) {
      if (event.value("at_run", -1) != attempts_ && event.value("at_step", -1) != number) continue;
      if (event["do"] == "raise") {
        note("step raises {}", event["error"].get<std::string>());
        std::rethrow_exception(error_named(event["error"]));
      }
      if (event["do"] == "nan") added = std::numeric_limits<float>::quiet_NaN();
      if (event["do"] == "inf") added = std::numeric_limits<float>::infinity();
      secs = event.value("secs", secs);
    }
    model.weight += added;
    advance(hl::seconds{secs});
    note("step {}->{}", number - 1, number);
  }

  json config;
  scratch_directory root;
  toy model{};
  json seen{{"trace", json::array()},    {"saves", json::array()},  {"logged", json::array()},
            {"final_ops", nullptr},      {"runs_completed", 0},     {"final_step", nullptr},
            {"final_weight", nullptr},   {"exception", nullptr},    {"timelines", json::array()},
            {"scalars", json::object()}, {"starts", json::array()}, {"checkpoint_records", json::array()}};

 private:
  void save_as_a_peer(std::int64_t step, float weight) {
    hl::checkpoint_store{root / "ckpt", {.max_to_keep = 100}}.save(toy{weight}, {.step = step, .wall_time = 0});
  }

  int attempts_ = 0;
};

/// Notes restores and saves.
struct recorder {
  world* seen_by;

  void after_create_session(hl::session_control& session, hl::coordinator& /*coord*/) const {
    if (session.was_restored() && session.is_chief()) seen_by->note("restore {}", session.global_step());
  }
  void after_save(hl::session_control& session) const {
    seen_by->note("save {}", session.global_step());
    seen_by->seen["saves"].push_back({session.global_step(), number(seen_by->model.weight)});
  }
};

/// Notes a callback, and does what the scenario's script says for that call.
class scripted {
 public:
  scripted(world& in, json config) : world_{&in}, config_(std::move(config)) {}

  void begin(hl::session_control& session) { play(session, "begin", ""); }
  void end(hl::session_control& session) { play_at_step(session, "end"); }

 protected:
  void play_at_step(hl::session_control& session, const std::string& callback) {
    play(session, callback, fmt::format(" {}", session.global_step()));
  }

  void play(hl::session_control& session, const std::string& callback, const std::string& detail) {
    const auto quiet = config_.value("quiet", json::array());
    if (std::find(quiet.begin(), quiet.end(), callback) == quiet.end()) {
      world_->note("{}.{}{}", config_["name"].get<std::string>(), callback, detail);
    }
    const int call = ++calls_[callback];
    for (const auto& line : config_.value("script", json::array())) {
      if (line["on"] != callback || line["call"] != call) continue;
      const auto error = line.contains("error") ? error_named(line["error"]) : nullptr;
      if (line["do"] == "request_stop") session.request_stop();
      if (line["do"] == "coord_stop") session.coordinator().request_stop(error);
      if (line["do"] == "raise") std::rethrow_exception(error);
    }
  }

 private:
  world* world_;
  json config_;
  std::map<std::string, int> calls_;
};

template <hl::key_name... Fetched>
struct probe : scripted {
  using scripted::scripted;
  using fetches = hl::keys<Fetched...>;

  void after_create_session(hl::session_control& session, hl::coordinator& /*coord*/) {
    play_at_step(session, "after_create_session");
  }
  void before_run(auto& step) { play(step.session(), "before_run", ""); }
  void after_run(auto& step, const auto& values) {
    std::string shown;
    values.for_each([&](auto key, float value) { shown += fmt::format(" {}={}", key.name, value); });
    play(step.session(), "after_run", shown);
  }
};

struct listener : scripted {
  using scripted::scripted;

  void before_save(hl::session_control& session) { play_at_step(session, "before_save"); }
  void after_save(hl::session_control& session) { play_at_step(session, "after_save"); }
};

inline void read_directories(world& in) {
  in.seen["checkpoints_on_disk"] = in.is_worker() ? step_list{} : saved_steps(in.root / "ckpt");
  for (const auto& entry : std::filesystem::recursive_directory_iterator{in.root.path()}) {
    const auto name = entry.path().filename().string();
    if (name.starts_with("timeline-")) in.seen["timelines"].push_back(std::stoi(name.substr(9)));
    if (!name.starts_with("events.")) continue;
    for (const auto& event : hl::read_events(entry.path())) {
      for (const auto& value : event.values) {
        if (!value.tag.starts_with("profile")) in.seen["scalars"][value.tag].push_back({event.step, *value.scalar});
      }
      if (!event.session) continue;
      const bool is_start = event.session->status == hl::session_status::start;
      auto& records = in.seen[is_start ? "starts" : "checkpoint_records"];
      if (!is_start || records.empty() || records.back() != event.step) records.push_back(event.step);
    }
  }
  std::sort(in.seen["timelines"].begin(), in.seen["timelines"].end());
  if (in.seen["scalars"].empty()) in.seen["starts"].clear();  // TensorFlow writes START only from its summary saver.
}

/// Opens the session, runs it until it should stop, and closes it.
template <class Open>
void drive(world& in, const Open& open) {
  const char* phase = "create";
  try {
    auto session = open();
    const auto note_state = [&] {
      in.seen["final_step"] = session.global_step();
      in.seen["final_weight"] = number(in.model.weight);
    };
    phase = "loop";
    try {
      for (int runs = 1; in.config.value("ignore_should_stop", false) || !session.should_stop(); ++runs) {
        session.run([&](auto& step) {
          float fed = 0;
          step.feeds().for_each([&](auto /*key*/, float value) { fed += value; });
          in.take_step(step.number(), fed);
          return step.outputs("loss"_k = in.model.weight, "weight"_k = [&] { return std::array{in.model.weight}; });
        });
        if (session.reason() != hl::stop_reason::end_of_input) in.seen["runs_completed"] = runs;
      }
    } catch (...) {
      note_state();
      throw;
    }
    note_state();
    phase = "close";
    session.close();
  } catch (...) {
    in.seen["exception"] = {{"type", name_of(std::current_exception())}, {"phase", phase}};
  }
  read_directories(in);
}

template <class... Hooks>
void run_monitored(world& in, Hooks... hooks) {
  const auto kind = in.session();
  hl::session_options options{
      .is_chief = !in.is_worker(), .initial_step = in.config.value("initial_step", 0), .clock = &in};
  if (kind.contains("checkpoint_dir") || in.is_worker()) options.checkpoint_dir = in.root / "ckpt";
  if (kind.value("kind", "") == "singular") options.recovery = hl::no_recovery;
  options.initialise = [&in] {
    in.note("init");
    in.model = {};
  };
  drive(in, [&] {
    return hl::monitored_session{in.model, options, hl::event_file_writer{in.root / "logs"}, recorder{&in}, hooks...};
  });
}

template <class... Hooks>
void run_training(world& in, Hooks... hooks) {
  const auto given = in.session();
  hl::training_options options{.is_chief = !in.is_worker(), .checkpoint_dir = in.root / "ckpt", .clock = &in};
  if (given.contains("summary_dir")) options.summary_dir = in.root / "logs";
  const auto set = [&](hl::cadence& cadence, const char* name, int lead) {
    if (given.contains(name)) cadence = in.cadence(given, name, "", lead);
  };
  set(options.save_checkpoint, "save_checkpoint_steps", 0);
  set(options.save_summaries, "save_summaries_steps", 1);
  set(options.log_step_count, "log_step_count_steps", 1);
  options.initialise = [&in] { in.note("init"); };
  drive(in, [&] { return hl::monitored_training_session(in.model, options, recorder{&in}, hooks...); });
}

}  // namespace scenario
