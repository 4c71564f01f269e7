#include <hookline/checkpoint/checkpoint.hpp>
#include <hookline/hooks/nan_guard.hpp>
#include <hookline/hooks/stop_at_step.hpp>
#include <hookline/input/shuffled_batches.hpp>
#include <hookline/replicas/replicas.hpp>
#include <hookline/summary/reader.hpp>
#include <hookline/training/monitored_training_session.hpp>

#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "scratch.hpp"
#include "torch_fixtures.hpp"

namespace hl = hookline;
using namespace hl::literals;

namespace {

/// Looks at the watched tensor and at the loss every fifth step.
struct onlooker : hl::watch_sink {
  using fetches = hl::keys<"loss">;
  hl::every_steps cadence{5};
  hl::host_tensor watched;
  torch::Tensor loss;

  [[nodiscard]] bool wants_tensor(std::string_view /*name*/) const override { return true; }
  void watch_tensor(std::string_view /*name*/, const hl::tensor_view& value,
                    const std::source_location& /*where*/) override {
    watched = hl::host_tensor::copy_of(value);
  }
  void after_run(auto& /*step*/, const auto& values) { loss = values["loss"_k]; }
};

/// One session type for all the tests, since each takes seconds to compile.
struct torch_run {
  scratch_directory directory;
  captured_log log;
  onlooker seen;
  std::function<void(std::int64_t, torch::Tensor&)> after_step = [](std::int64_t, torch::Tensor&) {};

  void train(trainer& live, std::int64_t last_step) {
    auto session = hl::monitored_training_session(live.state,
                                                  {.checkpoint_dir = directory.path(),
                                                   .save_checkpoint = hl::every_steps{5},
                                                   .save_summaries = hl::every_steps{5}},
                                                  hl::stop_at_step{last_step}, hl::nan_guard<"loss">{}, std::ref(seen));
    session.train(hl::shuffled_batches{10, 4}, [&](auto& step, const auto& indices) {
      hl::set_learning_rate(*live.optimizer, 0.01 / static_cast<double>(step.number() + indices.front()));
      auto loss = live.step();
      after_step(step.number(), loss);
      step.watch("weight", live.net->first->weight.t());
      step.summary().histogram("weight", live.net->first->weight);
      return step.outputs("loss"_k = loss);
    });
  }
};

constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

}  // namespace

TEST_CASE("with dropout, a schedule and shuffled batches, a run stopped at any step ends the same", "[torch]") {
  const auto run_in_launches = [](std::initializer_list<std::int64_t> stops) {
    torch_run run;
    hl::snapshot end;
    for (const auto stop : stops) {
      torch::manual_seed(1);
      trainer live;
      run.train(live, stop);
      end.assign(live.state);
    }
    return end;
  };
  const auto unbroken = run_in_launches({8});

  for (std::int64_t stop = 0; stop < 8; ++stop) CHECK(difference(run_in_launches({stop, 8}), unbroken).empty());
}

TEST_CASE_METHOD(torch_run, "outputs, summaries and watched tensors hold the values of their step", "[torch]") {
  trainer live;
  train(live, 10);

  const auto weight = live.net->first->weight.detach().cpu().to(torch::kDouble);
  CHECK_FALSE(seen.loss.requires_grad());
  CHECK(difference(seen.watched, live.net->first->weight.t()).empty());
  int found = 0;
  for (const auto& event : hl::read_events(directory.path())) {
    for (const auto& value : event.values) {
      if (event.step == 10 && value.tag == "loss") {
        CHECK(hl::scalar_of(value) == seen.loss.item<float>());
        ++found;
      } else if (event.step == 10 && value.tag == "weight") {
        const auto& histogram = value.histogram.value();
        CHECK(histogram.count == 16);
        CHECK(histogram.min == weight.min().item<double>());
        CHECK(histogram.max == weight.max().item<double>());
        CHECK(histogram.sum == Approx(weight.sum().item<double>()).margin(1e-6));
        ++found;
      }
    }
  }
  CHECK(found == 2);
}

TEST_CASE_METHOD(torch_run, "weights that have just become NaN are not saved, though the loss is finite", "[torch]") {
  trainer live;
  after_step = [&](std::int64_t step, torch::Tensor& /*loss*/) {
    if (step == 10) live.net->second->weight.detach()[1][2] = not_a_number;
  };

  CHECK_THROWS_WITH(train(live, 20), mentions("'model.second.weight' holds a NaN at [1, 2]"));
  CHECK(hl::latest_step(directory.path()) == 5);
}

TEST_CASE_METHOD(torch_run, "a NaN loss is found before the next save, though the next step overwrites it", "[torch]") {
  trainer live;
  auto reused = torch::zeros({}, test_device());
  // The host cannot read a negated view in place, so it takes the path of a GPU's tensor.
  if (GENERATE(false, true)) reused = torch::_neg_view(reused);
  after_step = [&](std::int64_t step, torch::Tensor& loss) { loss = reused.fill_(step == 7 ? not_a_number : 1); };

  CHECK_THROWS_WITH(train(live, 20), "the output 'loss' is not finite at step 7");
  CHECK(hl::latest_step(directory.path()) == 5);
}

TEST_CASE_METHOD(torch_run, "a resume with another number of threads says so", "[torch]") {
  const int usual = at::get_num_threads();
  trainer live;
  at::set_num_threads(1);
  train(live, 2);
  at::set_num_threads(2);
  const int changed = at::get_num_threads();
  train(live, 2);
  at::set_num_threads(usual);

  CHECK_THAT(log.text(), mentions(fmt::format("LibTorch's thread count was 1, and is now {}", changed)));
}

TEST_CASE("evaluating changes neither the training run nor a frozen layer's mode", "[torch]") {
  const auto run = [](bool evaluates) {
    torch::manual_seed(1);
    trainer live;
    live.net->norm->eval();
    live.take_steps(2);
    if (evaluates) {
      const hl::torch_eval_scope evaluating{live.net};
      CHECK_FALSE(live.net->dropout->is_training());
      CHECK_FALSE(live.net->loss().requires_grad());
      torch::rand({3}, test_device());
    }
    CHECK(live.net->dropout->is_training());
    CHECK_FALSE(live.net->norm->is_training());
    return live.take_steps(2);
  };

  CHECK(difference(run(true), run(false)).empty());
}

TEST_CASE("replicas that share each batch train as one process does on the whole of it", "[torch]") {
  const auto inputs = torch::randn({8, 4}).to(test_device());
  const auto train_on = [&](int replicas) {
    torch::manual_seed(1);
    std::vector<torch::nn::Linear> nets;
    for (int rank = 0; rank < replicas; ++rank) nets.emplace_back(4, 2)->to(test_device());
    hl::thread_replicas{replicas}.run([&](hl::replica_group& group) {
      auto& net = nets[group.rank()];
      const auto batch = inputs.chunk(replicas)[group.rank()];
      torch::optim::SGD sgd{net->parameters(), torch::optim::SGDOptions{0.1}.momentum(0.5)};
      hl::torch_state state{net, sgd};
      // [replicas]
      hl::sync_replicas_optimizer averaged{group, [&](const auto& /*mean*/) { sgd.step(); }};
      hl::monitored_session session{state, hl::session_options{.is_chief = group.is_chief()},
                                    averaged.make_session_run_hook(), hl::stop_at_step{5}};
      session.train([&](auto& step) {
        net(batch).square().mean().backward();
        averaged.apply_gradients(step, hl::gradients_of(net));
        sgd.zero_grad();
      });
      // [/replicas]
    });
    return nets;
  };

  const auto alone = train_on(1);
  const auto pair = train_on(2);

  CHECK(difference(pair[0], pair[1]).empty());
  CHECK(pair[0]->weight.allclose(alone[0]->weight, 1e-4, 1e-6));
}
