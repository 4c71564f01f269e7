// Replays recordings of TensorFlow 2.19's hooks. tensorflow-differences.json holds our result wherever it differs, with
// the reason.

#include <functional>
#include <set>

#include "catch.hpp"
#include "scenario.hpp"

namespace scenario {
namespace {

// Each of these makes one of our hooks from TensorFlow's arguments.

auto make_probe(world& in, const json& hook) { return probe<>{in, hook}; }
auto make_loss_probe(world& in, const json& hook) { return probe<"loss">{in, hook}; }
auto make_chief_probe(world& in, const json& hook) { return hl::chief_only{probe<>{in, hook}}; }
auto make_listener(world& in, const json& hook) { return listener{in, hook}; }
auto make_stop(world& /*in*/, const json& hook) { return hl::stop_at_step{hook["last_step"].get<int>()}; }
auto make_count(world& /*in*/, const json& hook) { return hl::stop_after_steps{hook["num_steps"].get<int>()}; }
auto make_waiter(world& /*in*/, const json& hook) { return hl::global_step_waiter{hook["wait_until_step"].get<int>()}; }
auto make_summaries(world& in, const json& hook) {
  return hl::summary_saver{in.cadence(hook, "save_steps", "save_secs", 1)};
}
auto make_counter(world& in, const json& hook) {
  return hl::step_counter{in.cadence(hook, "every_n_steps", "every_n_secs", 1)};
}
auto make_profiler(world& in, const json& hook) {
  return hl::profiler{in.root / "logs", in.cadence(hook, "save_steps", "save_secs", 0)};
}
auto make_guard(world& /*in*/, const json& hook) {
  return hl::nan_guard<"loss">{hook.value("fail_on_nan_loss", true) ? hl::on_non_finite::raise
                                                                    : hl::on_non_finite::stop};
}
auto make_feed(world& /*in*/, const json& hook) {
  return hl::feed{[x = hook["feed"]["x"].get<float>()] { return hl::feeds("x"_k = x); }};
}
auto make_saver(world& in, const json& hook) {
  const auto saver = in.config.value("saver", json::object());
  return hl::checkpoint_saver{in.root / "ckpt",
                              in.cadence(hook, "save_steps", "save_secs", 0),
                              {saver.value("max_to_keep", 5), 1h * saver.value("keep_checkpoint_every_n_hours", 0)}};
}
auto make_final_values(world& in, const json& hook) {
  return hl::final_values{[&in, names = hook["values"]] {
    for (const std::string name : names)
      in.seen["final_ops"][name] = in.seen[name == "weight" ? "final_weight" : "final_step"];
    return names.size();
  }};
}
template <hl::key_name Name>
auto logging_to(world& in) {
  return [&in](std::int64_t step, const auto& values) {
    in.seen["logged"].push_back({step, {{Name.view(), values[hl::key<Name>{}]}}});
    return std::string{};
  };
}
auto make_log(world& in, const json& hook) {
  return hl::log_values<"loss">{in.cadence(hook, "every_n_iter", "every_n_secs", 1), logging_to<"loss">(in)};
}
auto make_last_log(world& in, const json& /*hook*/) { return hl::log_last_values<"weight">{logging_to<"weight">(in)}; }

/// The scenario's hooks in order, each saver followed by its listeners.
json hooks_of(const json& config) {
  json hooks = config.value("chief_only_hooks", json::array());
  for (const auto& hook : config["hooks"]) {
    hooks.push_back(hook);
    for (const auto& one : hook.value("listeners", json::array())) hooks.push_back(one);
  }
  return hooks;
}

template <bool IsTraining, auto... Makers>
void play(world& in) {
  const auto hooks = hooks_of(in.config);
  REQUIRE(hooks.size() == sizeof...(Makers));
  auto hook = hooks.begin();
  std::tuple made{Makers(in, *hook++)...};
  if constexpr (IsTraining) {
    std::apply([&](auto&... each) { run_training(in, std::ref(each)...); }, made);
  } else {
    std::apply([&](auto&... each) { run_monitored(in, std::ref(each)...); }, made);
  }
}

template <auto... Makers>
constexpr auto monitored = play<false, Makers...>;
template <auto... Makers>
constexpr auto training = play<true, Makers...>;

/// A tuple of hooks is a type, so each scenario's is spelt out.
const std::map<std::string, void (*)(world&)> players{
    {"lifecycle_order", monitored<make_loss_probe, make_probe, make_stop>},
    {"stop_in_before_run", monitored<make_probe, make_probe>},
    {"run_after_stop", monitored<make_probe, make_stop>},
    {"out_of_range_is_clean", monitored<make_probe, make_saver, make_final_values>},
    {"error_skips_end", monitored<make_probe, make_saver, make_final_values>},
    {"error_in_after_run", monitored<make_probe, make_probe>},
    {"error_in_end", monitored<make_probe, make_saver, make_probe, make_stop>},
    {"feeds_merge", monitored<make_feed, make_loss_probe, make_stop>},
    {"recover_from_aborted", monitored<make_probe, make_saver, make_count>},
    {"recover_without_checkpoint", monitored<make_probe, make_stop>},
    {"singular_does_not_recover", monitored<make_probe, make_saver, make_stop>},
    {"recovery_and_summaries", training<make_stop>},
    {"coordinator_stop", monitored<make_probe, make_saver>},
    {"coordinator_error", monitored<make_probe, make_saver>},
    {"coordinator_error_after_stop", monitored<make_probe>},
    {"num_steps_after_restore", monitored<make_saver, make_count>},
    {"last_step_already_reached", monitored<make_saver, make_stop>},
    {"checkpoint_steps_retention", monitored<make_saver, make_stop>},
    {"checkpoint_secs", monitored<make_saver, make_stop>},
    {"checkpoint_keep_every_n_hours", monitored<make_saver, make_stop>},
    {"checkpoint_listeners", monitored<make_saver, make_listener, make_listener, make_stop>},
    {"listener_stop_at_first_save", monitored<make_saver, make_listener, make_stop>},
    {"max_to_keep_lowered", monitored<make_saver, make_count>},
    {"latest_checkpoint_truncated", monitored<make_saver, make_stop>},
    {"state_file_garbled", monitored<make_saver, make_stop>},
    {"nan_raises", training<make_guard, make_stop>},
    {"nan_on_save_step", training<make_guard, make_stop>},
    {"nan_stop_is_saved", monitored<make_guard, make_saver, make_stop>},
    {"inf_not_detected", monitored<make_guard, make_stop>},
    {"summaries_and_counter_by_steps", monitored<make_summaries, make_counter, make_stop>},
    {"summaries_and_counter_by_secs", monitored<make_summaries, make_counter, make_stop>},
    {"logging_tensor", monitored<make_log, make_last_log, make_count>},
    {"global_step_waiter", monitored<make_probe, make_waiter, make_probe, make_stop>},
    {"profiler", monitored<make_profiler, make_stop>},
    {"training_defaults", training<make_stop>},
    {"training_summary_dir", training<make_chief_probe, make_probe, make_stop>},
    {"training_worker", training<make_chief_probe, make_probe, make_count>},
};

/// A step always advances by one, and the other two do not compile: see compile_errors.
const std::set<std::string> not_played{"stop_with_increment", "timers_with_increment", "feed_conflict_between_hooks",
                                       "training_both_periods"};

/// What TensorFlow did, with its event files taken together, as ours are, and without its index file, which we lack.
json as_observed(json observed) {
  observed.update({{"scalars", json::object()}, {"starts", json::array()}, {"checkpoint_records", json::array()}});
  for (const auto& directory : observed["events"]) {
    observed["scalars"].update(directory["scalars"]);
    for (const auto& record : directory["session_log"]) {
      observed[record[0] == "START" ? "starts" : "checkpoint_records"].push_back(record[1]);
    }
  }
  observed.erase("events");
  observed.erase("state_file");
  return observed;
}

json read_json(const char* name) {
  return json::parse(read_file(std::filesystem::path{HOOKLINE_TESTS_DIR} / "hooks" / name));
}

TEST_CASE("hooks behave as TensorFlow's do, except where we mean them not to") {
  const auto differences = read_json("tensorflow-differences.json");
  const auto traces = read_json("tensorflow-traces.json");
  REQUIRE(traces["scenarios"].size() == players.size() + not_played.size());

  for (const auto& recorded : traces["scenarios"]) {
    const std::string name = recorded["name"];
    if (not_played.contains(name)) continue;
    const captured_log log;
    world in{recorded["config"]};
    players.at(name)(in);

    const auto observed = as_observed(recorded["observed"]);
    const auto ours = differences.value(name, json::object());
    INFO(name);
    CHECK((ours.empty() || ours.contains("why")));
    for (const auto& [field, theirs] : observed.items()) {
      INFO(field);
      CHECK(in.seen[field] == ours.value(field, theirs));
      if (ours.contains(field)) CHECK(ours[field] != theirs);
    }
  }
}

}  // namespace
}  // namespace scenario
