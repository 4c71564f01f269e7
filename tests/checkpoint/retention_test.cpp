#include <hookline/checkpoint/detail/write_entries.hpp>

#include "catch.hpp"
#include "fixtures.hpp"

using namespace std::chrono_literals;

namespace {

constexpr double first_save_time = 1.7e9;

/// Saves these steps, a minute to each, as one launch.
void save_by_the_minute(const std::filesystem::path& directory, const step_list& steps,
                        const hl::store_options& options) {
  hl::checkpoint_store store{directory, options};
  for (const auto step : steps) {
    store.save(model_at(step), {.step = step, .wall_time = first_save_time + (60.0 * static_cast<double>(step))});
  }
  store.close();
}

/// Writes these steps, a minute to each, with only the keys that release 0.1.1 has.
void save_unmarked(const std::filesystem::path& directory, const step_list& steps) {
  for (const auto step : steps) {
    auto texts = hl::detail::as_text_map({step, first_save_time + (60.0 * static_cast<double>(step)), first_save_time});
    texts.erase("hookline.age");
    const auto model = hl::snapshot::of(model_at(step));
    hl::detail::atomic_file out{hl::checkpoint_path(directory, step)};
    hl::detail::write_entries(out, model.entries(), texts);
    out.publish();
  }
}

}  // namespace

TEST_CASE("what was saved to be kept stays, whatever a later launch's options", "[retention]") {
  const scratch_directory scratch;
  SECTION("milestones") {
    save_by_the_minute(scratch.path(), {0, 40, 80, 120, 160, 170}, {.max_to_keep = 1, .keep_every = 1h});
    save_by_the_minute(scratch.path(), {171, 172}, {.max_to_keep = 1});
    CHECK(steps_in(scratch.path()) == step_list{80, 160, 172});
  }
  SECTION("everything, and a step that is saved again") {
    save_steps(scratch.path(), {1, 2, 3}, {.max_to_keep = 0});
    save_steps(scratch.path(), {3, 4, 5}, {.max_to_keep = 1});
    CHECK(steps_in(scratch.path()) == step_list{1, 2, 3, 5});
  }
}

TEST_CASE("milestones go on after the wall clock has jumped", "[retention]") {
  const scratch_directory scratch;
  const bool has_steady_time = GENERATE(true, false);
  const double jump = GENERATE(86'400, -86'400);
  hl::checkpoint_store store{scratch.path(), {.max_to_keep = 1, .keep_every = 2h}};
  for (int step = 0; step <= 26; ++step) {
    const double time = 1800.0 * step;
    hl::save_request request{.step = step, .wall_time = first_save_time + time + (step == 6 || step == 7 ? jump : 0)};
    if (has_steady_time) request.steady_time = hl::seconds{time};
    store.save(model_at(step), request);
  }
  store.close();
  if (has_steady_time) CHECK(steps_in(scratch.path()) == step_list{5, 9, 13, 17, 21, 25, 26});
  CHECK(steps_in(scratch.path()).size() >= 7);
  CHECK(steps_in(scratch.path()).size() <= 8);
}

TEST_CASE("checkpoints of release 0.1.1 are pruned only where it shows that they were ordinary", "[retention]") {
  const auto [found, period, kept] = GENERATE(table<step_list, int, step_list>({
      {{60, 70, 80, 90, 95}, 0, {}},
      {{0, 10, 20, 30, 40}, 0, {0, 10, 20, 30, 40}},
      {{70, 130, 190, 250, 260}, 0, {70, 130, 190, 250, 260}},
      {{70, 130, 140, 150, 160}, 0, {70, 130, 140, 150, 160}},
      {{70, 130, 150, 160}, 60, {70, 130}},
      {{70, 130, 150, 160}, 120, {70, 130, 150, 160}},
  }));
  const scratch_directory scratch;
  const captured_log log;
  save_unmarked(scratch.path(), found);
  const auto next = found.back() + 1;
  save_by_the_minute(scratch.path(), {next, next + 1, next + 2}, {.max_to_keep = 2, .keep_every = period * 1min});
  auto expected = kept;
  expected.insert(expected.end(), {next + 1, next + 2});
  CHECK(steps_in(scratch.path()) == expected);
}

TEST_CASE("a roll-back finds its checkpoints, and what it sets aside is never deleted", "[retention]") {
  const scratch_directory scratch;
  hl::checkpoint_store store{scratch.path(), {.max_to_keep = 1}};
  const auto save = [&](std::int64_t step, bool is_extra = false) {
    store.save(model_at(step), {.step = step, .is_extra = is_extra, .rollback_depth = 3});
    store.wait();
  };
  for (const auto step : {10, 20, 30, 33, 40, 44}) save(step, step % 10 != 0);
  CHECK(steps_in(scratch.path()) == step_list{20, 30, 40, 44});

  for (const auto step : {30, 40, 44}) {
    const auto path = hl::checkpoint_path(scratch.path(), step);
    std::filesystem::rename(path, path.string() + ".abandoned");
  }
  save(30);
  CHECK(steps_in(scratch.path()) == step_list{20, 30});
  for (const auto step : {40, 50}) save(step);
  CHECK(files_in(scratch.path()) ==
        "ckpt-30.safetensors ckpt-30.safetensors.abandoned ckpt-40.safetensors ckpt-40.safetensors.abandoned "
        "ckpt-44.safetensors.abandoned ckpt-50.safetensors");
}
