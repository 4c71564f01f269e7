#include <atomic>
#include <map>
#include <numeric>
#include <thread>

#include "catch.hpp"
#include "fixtures.hpp"
#include "joining_thread.hpp"

namespace {

/// Shuffles its data each epoch, and adds noise from a distribution that draws two values at a time.
struct noisy_learner {
  BOOST_HANA_DEFINE_STRUCT(noisy_learner, (std::mt19937, engine), (std::normal_distribution<double>, noise),
                           (std::vector<int>, order), (std::size_t, position), (double, weight),
                           (std::vector<int>, seen));

  void step() {
    if (position == order.size()) {
      order = {0, 1, 2, 3, 4};
      std::shuffle(order.begin(), order.end(), engine);
      position = 0;
    }
    seen.push_back(order[position++]);
    weight += (0.1 * (seen.back() - weight)) + noise(engine);
  }
};

using moments_by_name = std::map<std::string, std::vector<float>>;

struct lazy_optimizer {
  BOOST_HANA_DEFINE_STRUCT(lazy_optimizer, (double, rate), (moments_by_name, moments), (std::vector<float>, velocity));
};

struct replica_model {
  BOOST_HANA_DEFINE_STRUCT(replica_model, (float, weight), (hl::per_replica<int>, position));
};

}  // namespace

TEST_CASE("a directory that is missing or empty is a fresh start", "[restore]") {
  const scratch_directory scratch;
  for (const char* name :
       {"ckpt-007.safetensors", "ckpt-.safetensors", "ckpt-1.safetensors.bak", "ckpt-+1.safetensors"}) {
    write_file(scratch / name, "not ours");
  }
  auto model = model_at(1);
  CHECK_FALSE(hl::restore_latest(scratch / "missing", model));
  CHECK_FALSE(hl::restore_latest(scratch.path(), model));
  CHECK_FALSE(hl::latest_step(scratch / "missing"));
  CHECK_THROWS_AS(hl::restore_latest(scratch / "ckpt-.safetensors", model), hl::io_error);
}

TEST_CASE("a damaged newest checkpoint falls back, and is set aside only by the lock's holder", "[restore]") {
  const scratch_directory scratch;
  const captured_log log;
  save_steps(scratch.path(), {100, 200});
  cut_short(hl::checkpoint_path(scratch.path(), 200));

  CHECK(resumed_step(scratch.path()) == 100);
  CHECK_THAT(log.text(), mentions("ckpt-200.safetensors' is damaged") && mentions("falling back to step 100"));
  CHECK(steps_in(scratch.path()) == step_list{100, 200});

  for (int launch = 0; launch < 2; ++launch) {
    CHECK(resumed_step(scratch.path(), {.set_damaged_aside = true}) == 100);
    write_file(hl::checkpoint_path(scratch.path(), 200), "");
  }
  save_steps(scratch.path(), {150, 300}, {.max_to_keep = 1});
  CHECK(files_in(scratch.path()) ==
        "ckpt-200.safetensors.damaged ckpt-200.safetensors.damaged.2 ckpt-200.safetensors.damaged.3 "
        "ckpt-300.safetensors");

  std::filesystem::remove(hl::checkpoint_path(scratch.path(), 300));
  CHECK_THROWS_WITH(resumed_step(scratch.path()), mentions("was set aside earlier"));
}

TEST_CASE("when every checkpoint is damaged, every launch fails", "[restore]") {
  const scratch_directory scratch;
  save_steps(scratch.path(), {100, 200});
  for (const auto& checkpoint : hl::list_checkpoints(scratch.path())) cut_short(checkpoint.path);
  for (int launch = 0; launch < 2; ++launch) {
    const hl::checkpoint_store store{scratch.path()};
    CHECK_THROWS_WITH(resumed_step(scratch.path(), {.set_damaged_aside = true}),
                      mentions("every checkpoint") && mentions("ckpt-100") && mentions("ckpt-200"));
  }
  CHECK(steps_in(scratch.path()) == step_list{100, 200});
}

TEST_CASE("what is not damage causes no fallback", "[restore]") {
  const scratch_directory scratch;
  save_steps(scratch.path(), {100, 200});
  const auto newest = hl::checkpoint_path(scratch.path(), 200);
  std::string reason;
  SECTION("a mismatch") {
    hl::save_state(newest, std::map<std::string, float>{{"count", 1}, {"extra", 2}});
    reason =
        "weights: expected F32[3], found nothing\n  count: expected I64[], found F32[]\n"
        "  extra: expected nothing, found F32[]";
  }
  SECTION("another shape") {
    hl::save_state(newest, model_at(200, 4));
    reason = "weights: expected F32[3], found F32[4]";
  }
  SECTION("a newer format") {
    make_format_3(newest);
    reason = "newer hookline";
  }
  SECTION("another tool's file") {
    write_file(newest, file_with("{}"));
    reason = "expected a hookline checkpoint";
  }
  SECTION("a renamed checkpoint") {
    write_file(newest, read_file(hl::checkpoint_path(scratch.path(), 100)));
    reason = "expected step 200, found step 100";
  }
#ifndef _WIN32
  SECTION("a file that cannot be opened") {
    std::filesystem::remove(newest);
    std::filesystem::create_symlink("nowhere", newest);
    reason = "cannot open";
  }
#endif
  auto model = model_at(1);
  CHECK_THROWS_WITH(hl::restore_latest(scratch.path(), model, {.set_damaged_aside = true}),
                    mentions(reason) && mentions("ckpt-200"));
  CHECK_FALSE(hl::first_difference(model, model_at(1)));
  CHECK(steps_in(scratch.path()) == step_list{100, 200});
}

TEST_CASE("stopping at any step and resuming gives the unbroken run's batches and bits", "[restore]") {
  noisy_learner unbroken{};
  for (int step = 0; step < 20; ++step) unbroken.step();

  for (int stop = 0; stop <= 20; ++stop) {
    const scratch_directory scratch;
    const auto first_launch = [&] {
      noisy_learner first{};
      for (int step = 0; step < stop; ++step) first.step();
      hl::checkpoint_store{scratch.path()}.save(first, {.step = stop});
    };
    REQUIRE(succeeds_apart(first_launch));
    noisy_learner resumed{};
    for (auto step = hl::restore_latest(scratch.path(), resumed).value().step; step < 20; ++step) resumed.step();
    REQUIRE(hl::first_difference(unbroken, resumed).value_or("none") == "none");
  }
}

TEST_CASE("buffers that do not exist yet get their values, and a second restore replaces them", "[restore]") {
  const scratch_directory scratch;
  const lazy_optimizer trained{0.01, {{"a.weight", {1, 2}}, {"b.weight", {3}}}, {4, 5}};
  hl::save_state(scratch / "m", trained);
  lazy_optimizer built{0.1, {}, {}};
  for (int time = 0; time < 2; ++time) {
    hl::load_state(scratch / "m", built);
    CHECK_FALSE(hl::first_difference(built, trained));
    built.moments["a.weight"][0] = 9;
    built.moments["stale"] = {6};
  }
}

TEST_CASE("a recovery resizes what a resume would refuse", "[restore]") {
  const scratch_directory scratch;
  save_steps(scratch.path(), {1});
  auto grown = model_at(2, 10);
  CHECK_THROWS_AS(hl::restore_latest(scratch.path(), grown), hl::mismatch_error);
  hl::restore_latest(scratch.path(), grown, {.resize = true});
  CHECK(grown.weights.size() == 3);
}

TEST_CASE("added hooks start fresh and removed ones are skipped, each with a notice", "[restore]") {
  const scratch_directory scratch;
  const captured_log log;
  auto model = model_at(1);
  auto removed = model_at(2);
  int added = 3;
  hl::checkpoint_store{scratch.path()}.save(hl::state_parts{{"", model}, {"hookline/hooks/old", removed, true}}, {});

  std::map<std::string, hl::host_tensor> bare;
  hl::load_state(hl::checkpoint_path(scratch.path(), 0), bare);
  CHECK(bare.size() == 2);
  CHECK(hl::restore_latest(scratch.path(), model)->skipped_hooks.empty());

  const auto found =
      hl::restore_latest(scratch.path(), hl::state_parts{{"", model}, {"hookline/hooks/new", added, true}});
  CHECK(found->skipped_hooks == std::vector<std::string>{"hookline/hooks/old"});
  CHECK(added == 3);
  CHECK(log.text() ==
        "'hookline/hooks/new' is not in the checkpoint, and starts fresh\n"
        "'hookline/hooks/old' is not in this run, and is skipped\n");
}

TEST_CASE("a resume reports the settings and the thread count that changed", "[restore]") {
  const scratch_directory scratch;
  const captured_log log;
  auto model = model_at(1);
  REQUIRE(succeeds_apart([&] {
    static std::string with = "OMP_NUM_THREADS=77";
    static std::string without = "OMP_NUM_THREADS=";
    ::putenv(with.data());
    hl::checkpoint_store{scratch.path()}.save(model, {.step = 1, .settings = {{"batch", "64"}, {"seed", "1"}}});
    ::putenv(without.data());
  }));

  const auto found = hl::restore_latest(scratch.path(), model, {.settings = {{"batch", "128"}, {"seed", "1"}}});

  CHECK(found->changed_settings.size() == 2);
  CHECK(found->metadata.settings.contains("hardware threads"));
  CHECK_THAT(log.text(), mentions("batch was 64, and is now 128") && mentions("OMP_NUM_THREADS was 77"));
}

TEST_CASE("each replica gets its own state back, and another count needs shared_only", "[restore]") {
  const scratch_directory scratch;
  const captured_log log;
  replica_model chief{0.5F, 10};
  std::map<std::string, int> gathered{{"position", 11}};
  hl::checkpoint_store{scratch.path()}.save(hl::state_parts{{"", chief}, {hl::replica_prefix(1), gathered}}, {});
  CHECK(hl::tensor_file{hl::checkpoint_path(scratch.path(), 0)}.find("hookline/replicas/0/position") != nullptr);

  for (const int rank : {0, 1}) {
    replica_model replica{};
    hl::restore_latest(scratch.path(), replica, {.replica = {rank, 2}});
    CHECK(replica.position == 10 + rank);
  }
  for (const int count : {1, 3}) {
    replica_model replica{0, -1};
    CHECK_THROWS_WITH(hl::restore_latest(scratch.path(), replica, {.replica = {0, count}}), mentions("by 2 replicas"));
    hl::restore_latest(scratch.path(), replica, {.replica = {0, count}, .shared_only = true});
    CHECK(replica.weight == 0.5F);
    CHECK(replica.position == -1);
  }
}

TEST_CASE("a reader always finds a whole checkpoint while a trainer saves and prunes", "[restore]") {
  const scratch_directory scratch;
  save_steps(scratch.path(), {0});
  const hl::tensor_file opened_early{hl::checkpoint_path(scratch.path(), 0)};
  step_list steps(40);
  std::iota(steps.begin(), steps.end(), 1);
  const joining_thread trainer{[&] { save_steps(scratch.path(), steps, {.max_to_keep = 1}); }};
  for (std::int64_t seen = 0; seen < steps.back();) {
    const auto step = resumed_step(scratch.path());
    if (step < seen) FAIL("went from step " << seen << " to " << step);
    seen = step;
  }
  CHECK_NOTHROW(opened_early.verify());
}

TEST_CASE("a warm start takes part of a file under other names, and reports the rest", "[warm start]") {
  const scratch_directory scratch;
  const captured_log log;
  using names = std::vector<std::string>;
  using models = std::map<std::string, small_model>;
  hl::checkpoint_store{scratch.path()}.save(
      models{{"encoder", model_at(1)}, {"encoder2", model_at(2)}, {"head", model_at(3, 10)}}, {});
  models target{{"body", model_at(0)}, {"head", model_at(0)}};
  const auto before = target;
  hl::warm_start_options options{.skip = {"encoder2"}, .rename = {{"encoder", "body"}}};

  CHECK_THROWS_WITH(hl::warm_start(scratch.path(), target, options), mentions("head.weights: expected F32[3]"));
  CHECK_FALSE(hl::first_difference(target, before));

  SECTION("passing over what does not fit") {
    options.skip_mismatched = true;
    const auto report = hl::warm_start(scratch.path(), target, options);
    CHECK(report.loaded == names{"body.count", "body.weights", "head.count"});
    CHECK(report.mismatched == names{"head.weights: expected F32[3], found F32[10]"});
  }
  SECTION("taking only what is named") {
    options.only = {"encoder"};
    const auto report = hl::warm_start(hl::checkpoint_path(scratch.path(), 0), target, options);
    CHECK(report.missing == names{"head.weights", "head.count"});
    CHECK(report.unused == names{"encoder2.weights", "encoder2.count", "head.weights", "head.count"});
  }
  CHECK(target.at("body").weights == model_at(1).weights);
  CHECK(target.at("head").weights == model_at(0).weights);
  CHECK_THAT(log.text(), mentions("not used:\n  encoder2.weights"));
}

TEST_CASE("a warm start that would load nothing, or one name twice, is an error", "[warm start]") {
  const scratch_directory scratch;
  auto model = model_at(1);
  CHECK_THROWS_WITH(hl::warm_start(scratch.path(), model), mentions("no checkpoint"));
  hl::save_state(scratch / "m", model);
  CHECK_THROWS_WITH(hl::warm_start(scratch / "m", model, {.rename = {{"", "module"}}}), mentions("nothing in"));
  CHECK_THROWS_WITH(hl::warm_start(scratch / "m", model, {.rename = {{"count", "weights"}}}), mentions("two entries"));
}
