#include <hookline/hookline.hpp>

#include "scratch.hpp"
#include "torch_fixtures.hpp"

namespace {

namespace hl = hookline;

/// Saves after every step, and keeps them all.
auto session_saving_each_step(auto& state, const scratch_directory& directory, std::int64_t last) {
  return hl::monitored_training_session(
      state, {.checkpoint_dir = directory.path(), .save_checkpoint = hl::every_steps{1}, .max_to_keep = 0},
      hl::stop_at_step{last});
}

}  // namespace

TEST_CASE("a fenced LibTorch state saves what an unfenced one does, whatever changes ahead of the update") {
  const captured_log log;
  const auto* kind = GENERATE("Adam", "SGD with momentum");
  const scratch_directory plain_run;
  const scratch_directory fenced_run;
  const auto take_step = [](trainer& run, std::int64_t step, const auto& pass_fence) {
    hl::set_learning_rate(*run.optimizer, 0.01 / static_cast<double>(step));
    run.optimizer->zero_grad(false);
    run.net->loss().backward();
    pass_fence();
    run.optimizer->step();
  };

  torch::manual_seed(1);
  trainer plain{kind, 512};
  session_saving_each_step(plain.state, plain_run, 6).train([&](auto& step) {
    take_step(plain, step.number(), [] {});
  });
  torch::manual_seed(1);
  trainer other{kind, 512};
  hl::fenced state{other.state};
  session_saving_each_step(state, fenced_run, 6).train([&](auto& step) {
    take_step(other, step.number(), [&] { state.edit(); });
  });

  CHECK_THAT(log.text(), !mentions("fenced"));
  for (std::int64_t step = 0; step <= 6; ++step) {
    CHECK(difference(hl::tensor_file{hl::checkpoint_path(plain_run.path(), step)}.entries(),
                     hl::tensor_file{hl::checkpoint_path(fenced_run.path(), step)}.entries())
              .empty());
  }
  for (const auto& entry : hl::entries_of(state)) {
    const bool is_updated =
        entry.name.starts_with("optimizer.state.") ||
        (entry.name.starts_with("model.") && (entry.name.ends_with(".weight") || entry.name.ends_with(".bias")));
    if (is_updated || entry.view.size_bytes() >= 1024) CHECK((entry.fence != nullptr) == is_updated);
  }
}

TEST_CASE("an optimizer that steps with no edit is found, even SGD, which no version counter sees") {
  const captured_log log;
  const scratch_directory directory;
  trainer run{"SGD", 64};
  hl::fenced state{run.state};

  session_saving_each_step(state, directory, 3).train([&] { return run.step(); });

  CHECK_THAT(log.text(), mentions("'model.first.weight' is fenced, and was changed without a call of edit()"));
  CHECK(hl::list_checkpoints(directory.path()).size() == 4);
}

TEST_CASE("part of a module can be frozen, until the optimizer trains it") {
  const captured_log log;
  const scratch_directory directory;
  const auto launch = [&](std::int64_t last) {
    trainer run{"Adam", 256};
    for (auto& parameter : run.net->first->parameters()) parameter.requires_grad_(false);
    hl::fenced state{hl::torch_state{run.net, *run.optimizer, hl::frozen{run.net->first}}};
    session_saving_each_step(state, directory, last).train([&](auto& step) {
      run.net->loss().backward();
      state.edit().optimizer.step();
      run.optimizer->zero_grad();
      if (step.number() == 4) run.net->first->weight.requires_grad_(true);
    });
    return hl::snapshot::of(run.net);
  };
  const auto frozen_in = [&](std::int64_t step) {
    const auto name =
        hl::checkpoint_metadata_of(hl::tensor_file{hl::checkpoint_path(directory.path(), step)}.metadata()).frozen_file;
    std::string names;
    for (const hl::tensor_file file{directory / name}; const auto& entry : file.entries()) (names += entry.name) += ' ';
    return names;
  };

  launch(2);
  const auto weights = launch(6);

  CHECK(frozen_in(3) == "model.first.weight model.first.bias ");
  CHECK(frozen_in(6) == "model.first.bias ");
  CHECK_THAT(log.text(), !mentions("is frozen") && !mentions("is fenced"));
  hl::export_weights(directory.path(), directory / "weights.safetensors", "model");
  small_net loaded{256};
  hl::load_state(directory / "weights.safetensors", loaded);
  CHECK(difference(loaded, weights).empty());
}
