#include <hookline/hookline.hpp>

#include <functional>

#include "scratch.hpp"
#include "torch_fixtures.hpp"

namespace hl = hookline;

namespace {

/// Two parameters, of which the optimizer starts with the first.
struct two_tables : torch::nn::Module {
  torch::Tensor rows = register_parameter("rows", torch::ones({4, 2}));
  torch::Tensor late = register_parameter("late", torch::ones({3}));
  torch::Tensor counts = register_buffer("counts", torch::empty({0}));
  torch::nn::Dropout part = register_module("part", torch::nn::Dropout{});
};

struct torch_relaunch {
  scratch_directory scratch;
  captured_log log;
  torch::optim::SGDOptions options = torch::optim::SGDOptions{0.25}.momentum(0.5);
  std::function<void(std::int64_t, two_tables&, torch::optim::SGD&)> change = [](auto&&...) {};
  double final_rate = 0;

  hl::snapshot launch(const char* directory, std::int64_t last_step) {
    torch::manual_seed(1);
    two_tables net;
    torch::optim::SGD sgd{{net.rows}, options};
    hl::torch_state state{net, sgd};
    hl::monitored_session{state, hl::session_options{.recovery = {1, {}}},
                          hl::checkpoint_saver{scratch / directory, hl::every_steps{2}}, hl::stop_at_step{last_step}}
        .train([&](auto& step) {
          change(step.number(), net, sgd);
          net.zero_grad();
          (net.rows.square().sum() + net.late.square().sum()).backward();
          sgd.step();
        });
    final_rate = sgd.param_groups()[0].options().get_lr();
    return hl::snapshot::of(state);
  }
};

}  // namespace

TEST_CASE_METHOD(torch_relaunch, "an edited option takes effect, and one that training changed is restored",
                 "[torch]") {
  change = [](std::int64_t step, two_tables&, torch::optim::SGD& sgd) {
    if (step == 2) hl::set_learning_rate(sgd, 0.125);
  };
  launch("run", 3);
  options.momentum(0.75);
  launch("run", 4);
  CHECK(final_rate == 0.125);
  CHECK_THAT(log.text(), mentions("momentum' started at 0.5 and was saved as 0.5; it now starts at 0.75"));

  options.lr(0.01);
  launch("run", 5);
  CHECK(final_rate == 0.01);
  CHECK_THAT(log.text(), mentions("lr' started at 0.25 and was saved as 0.125; it now starts at 0.01"));
}

TEST_CASE_METHOD(torch_relaunch, "a parameter that grows, a late buffer and a late group resume exactly", "[torch]") {
  bool fails_once = false;
  change = [&](std::int64_t step, two_tables& net, torch::optim::SGD& sgd) {
    if (step == 2) {
      net.rows.mutable_grad().reset();
      net.rows.set_data(torch::cat({net.rows.detach(), torch::rand({7, 2})}));
      sgd.state().clear();
    }
    if (step == 3) net.counts.set_data(torch::rand({5}));
    if (step == 5) sgd.add_param_group({{net.late}, std::make_unique<torch::optim::SGDOptions>(options.lr() / 4)});
    if (step == 6 && std::exchange(fails_once, false)) throw hl::recoverable_error{"once"};
  };
  const auto unbroken = launch("unbroken", 8);
  for (std::int64_t last = 1; last < 8; ++last) launch("broken", last);
  CHECK(difference(launch("broken", 8), unbroken).empty());

  fails_once = true;
  CHECK(difference(launch("recovered", 8), unbroken).empty());
}

TEST_CASE_METHOD(torch_relaunch, "the first save of a buffer that was registered late says what to do", "[torch]") {
  change = [](std::int64_t step, two_tables& net, torch::optim::SGD&) {
    if (step == 1) net.register_buffer("extra", torch::ones({1}));
  };
  launch("run", 2);
  CHECK_THAT(log.text(), mentions("add them before the session is constructed:\n  model.extra"));
}

TEST_CASE_METHOD(torch_relaunch, "what training froze stays frozen after a resume", "[torch]") {
  bool was_training = true;
  change = [&](std::int64_t step, two_tables& net, torch::optim::SGD&) {
    was_training = net.part->is_training();
    if (step != 2) return;
    net.rows.requires_grad_(false);
    net.part->eval();
  };
  const auto unbroken = launch("unbroken", 5);
  launch("broken", 3);
  CHECK(difference(launch("broken", 5), unbroken).empty());
  CHECK_FALSE(was_training);
}
