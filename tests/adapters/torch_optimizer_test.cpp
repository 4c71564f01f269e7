#include <hookline/hookline.hpp>

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <tuple>
#include <utility>
#include <vector>

#include "scratch.hpp"
#include "torch_fixtures.hpp"

namespace hl = hookline;

namespace {

/// It takes a step on every third call.
template <int Tag>
struct patient_sgd : torch::optim::SGD {
  using SGD::SGD;
  int calls = 0;

  torch::Tensor step(LossClosure closure = nullptr) override {
    return ++calls % 3 == 0 ? SGD::step(closure) : torch::Tensor{};
  }
};

struct lion_options : torch::optim::OptimizerCloneableOptions<lion_options> {
  double rate = 0.01;
};

struct lion_state : torch::optim::OptimizerCloneableParamState<lion_state> {
  torch::Tensor moment;
  torch::Tensor largest;
};

struct lion : torch::optim::Optimizer {
  std::int64_t steps = 0;

  explicit lion(const std::vector<torch::Tensor>& weights)
      : Optimizer{{torch::optim::OptimizerParamGroup{weights}}, std::make_unique<lion_options>()} {}

  torch::Tensor step(LossClosure /*closure*/ = nullptr) override {
    const torch::NoGradGuard no_grad;
    const auto rate = static_cast<lion_options&>(param_groups()[0].options()).rate / static_cast<double>(++steps);
    for (auto& weight : param_groups()[0].params()) {
      if (!weight.grad().defined()) continue;
      auto& kept = state()[hl::detail::state_key(state(), weight)];
      if (!kept) kept = std::make_unique<lion_state>();
      auto& own = static_cast<lion_state&>(*kept);
      own.moment = own.moment.defined() ? own.moment.lerp(weight.grad(), 0.1) : weight.grad().clone();
      own.largest = own.largest.defined() ? own.largest.maximum(own.moment.norm()) : own.moment.norm();
      weight -= rate * own.largest * own.moment.sign();
    }
    return {};
  }
};

}  // namespace

// [traits]
template <>
struct hookline::optimizer_traits<lion> {
  static optimizer_fields members(lion& of) { return {{"steps", of.steps}}; }
  static optimizer_fields options(lion_options& of) { return {{"rate", of.rate}}; }
  static optimizer_fields parameter_state(lion_state& of) { return {{"moment", of.moment}, {"largest", of.largest}}; }
};
// [/traits]

template <>
struct hookline::optimizer_traits<patient_sgd<0>> {
  static optimizer_fields members(patient_sgd<0>& of) { return {{"calls", of.calls}}; }
};

template <>
struct hookline::optimizer_traits<patient_sgd<1>> {
  static optimizer_fields members(patient_sgd<1>& of) { return {{"calls", of.calls}}; }
};

namespace {

struct two_heads : torch::nn::Module {
  torch::Tensor table = register_parameter("table", torch::randn({6, 3}, test_device()));
  torch::Tensor left = register_parameter("left", torch::randn({3}, test_device()));
  torch::Tensor right = register_parameter("right", torch::randn({3}, test_device()));

  void backward(bool is_left = true, bool is_sparse = false) const {
    const auto rows = torch::embedding(table, torch::randint(6, {9}).to(test_device()), -1, false, is_sparse);
    rows.matmul(is_left ? left : right).sin().sum().backward();
  }
};

struct optimizer_runs {
  scratch_directory scratch;
  captured_log log;

  void train(hl::state_ref state, const char* directory, std::int64_t last_step,
             const std::function<void(std::int64_t)>& take_step) const {
    hl::monitored_session{state, hl::checkpoint_saver{scratch / directory, hl::never}, hl::stop_at_step{last_step}}
        .train([&](auto& step) { take_step(step.number()); });
  }

  /// `launch(net, train)` makes a state around the net, and passes it to `train` with the step.
  void check_resumes_from_each_step(const auto& launch) const {
    const auto run = [&](const char* directory, std::int64_t last_step) {
      torch::manual_seed(1);
      two_heads net;
      launch(net, [&](hl::state_argument state, const std::function<void(std::int64_t)>& take_step) {
        train(state, directory, last_step, take_step);
      });
      return hl::snapshot::of(net);
    };
    for (std::int64_t last = 1; last < 7; ++last) run("broken", last);
    const auto unbroken = run("unbroken", 7);
    CHECK(difference(run("broken", 7), unbroken).empty());
    CHECK_FALSE(difference(run("untrained", 0), unbroken).empty());
  }
};

torch::optim::SGD in_two_groups(const two_heads& net, double table_rate, double head_rate) {
  const auto group = [](const torch::Tensor& weight, double rate) {
    return torch::optim::OptimizerParamGroup{{weight}, std::make_unique<torch::optim::SGDOptions>(rate)};
  };
  return torch::optim::SGD{{group(net.table, table_rate), group(net.left, head_rate)}, 1e-3};
}

std::pair<double, double> rates_of(const torch::optim::SGD& sgd) {
  return {sgd.param_groups()[0].options().get_lr(), sgd.param_groups()[1].options().get_lr()};
}

}  // namespace

TEST_CASE("setting the learning rate keeps the groups' ratio, even through a rate of 0", "[torch]") {
  const two_heads net;
  auto sgd = in_two_groups(net, 1e-5, 1e-3);
  const auto rate = hl::warm_up(1e-3, 10).cosine_to(0, 5000).hold(3).linear_to(5e-4, 5000);
  for (std::int64_t step = 1; step < 10'100; ++step) hl::set_learning_rate(sgd, rate(step));
  CHECK(rates_of(sgd).first == Approx(5e-6).epsilon(1e-12));
  CHECK(rates_of(sgd).second == 5e-4);

  hl::set_learning_rate(sgd, 0);
  const auto before = hl::snapshot::of(net);
  net.backward();
  sgd.step();
  CHECK(difference(net, before).empty());

  sgd.add_param_group({{torch::ones({1}, torch::requires_grad())}, std::make_unique<torch::optim::SGDOptions>(0.5)});
  hl::set_learning_rate(sgd, 0.25);
  CHECK(rates_of(sgd).second == 0.25);
  CHECK(sgd.param_groups()[2].options().get_lr() == 0.25);
}

TEST_CASE_METHOD(optimizer_runs, "a scheduled run follows an edit of one group's rate with the new ratio", "[torch]") {
  const bool is_scheduled = GENERATE(true, false);
  const auto launch = [&](double table_rate, double head_rate, std::int64_t last_step) {
    const two_heads net;
    auto sgd = in_two_groups(net, table_rate, head_rate);
    hl::torch_state state{net, sgd};
    train(state, "run", last_step, [&](std::int64_t step) {
      if (is_scheduled) hl::set_learning_rate(sgd, 0.125);
      if (!is_scheduled && step == 1) sgd.param_groups()[1].options().set_lr(0.125);
    });
    return rates_of(sgd);
  };
  CHECK(launch(0.0625, 0.5, 1) == std::pair{is_scheduled ? 0.125 / 8 : 0.0625, 0.125});
  CHECK(launch(0.25, 0.5, 2) == std::pair{is_scheduled ? 0.125 / 2 : 0.25, 0.125});
  if (is_scheduled) CHECK(launch(0.25, 1, 3) == std::pair{0.125 / 4, 0.125});
}

TEST_CASE_METHOD(optimizer_runs, "gradients that outlive a step resume exactly", "[torch]") {
  const std::string habit = GENERATE("accumulating", "alternating heads", "sparse", "sparse and accumulating");
  const bool is_by_itself = GENERATE(false, true);
  CAPTURE(habit, is_by_itself);
  check_resumes_from_each_step([&](two_heads& net, const auto& run) {
    torch::optim::SGD sgd{net.parameters(), torch::optim::SGDOptions{0.1}.momentum(0.9)};
    const auto take_step = [&](std::int64_t step) {
      const bool alternates = habit == "alternating heads";
      net.backward(!alternates || step % 2 == 0, habit.starts_with("sparse"));
      if (habit.ends_with("accumulating") && step % 3 != 0) return;
      sgd.step();
      net.zero_grad(!alternates);
    };
    hl::torch_generators generators;
    is_by_itself ? run(std::tie(sgd, net, generators), take_step) : run(hl::torch_state{net, sgd}, take_step);
  });
}

TEST_CASE_METHOD(optimizer_runs, "gradients resume exactly in a step that has no optimizer", "[torch]") {
  check_resumes_from_each_step([](two_heads& net, const auto& run) {
    run(hl::torch_state{net}, [&](std::int64_t /*step*/) {
      net.backward();
      net.left.detach().sub_(net.left.grad(), 0.1);
    });
  });
}

TEST_CASE_METHOD(optimizer_runs, "a NaN that is left in a gradient does not stop a save", "[torch]") {
  const two_heads net;
  hl::torch_state state{net};
  train(state, "run", 1,
        [&](std::int64_t /*step*/) { (net.left * std::numeric_limits<float>::quiet_NaN()).sum().backward(); });
  CHECK(hl::latest_step(scratch / "run") == 1);
}

TEST_CASE_METHOD(optimizer_runs, "a sparse gradient whose index lies outside its shape is refused", "[torch]") {
  const two_heads net;
  net.backward(true, true);
  std::map<std::string, torch::Tensor> entries;
  hl::snapshot::of(hl::torch_state{net}).restore_into(entries);
  entries.at("gradients.table.indices")[0][0] = 6;
  CHECK_THROWS_WITH(hl::snapshot::of(entries).restore_into(hl::torch_state{net}), mentions("gradients.table"));
}

TEST_CASE_METHOD(optimizer_runs, "an optimizer of one's own resumes exactly by its traits", "[torch]") {
  const auto check = [&](const auto& make) {
    check_resumes_from_each_step([&](two_heads& net, const auto& run) {
      const auto optimizer = make(net.parameters());
      run(hl::torch_state{net, *optimizer}, [&](std::int64_t /*step*/) {
        optimizer->zero_grad();
        net.backward();
        optimizer->step();
      });
    });
  };
  const auto options = torch::optim::SGDOptions{0.1}.momentum(0.5);
  SECTION("a subclass of SGD") {
    check([&](const auto& weights) { return std::make_unique<patient_sgd<0>>(weights, options); });
  }
  SECTION("one with its own options and state") {
    check([](const auto& weights) { return std::make_unique<lion>(weights); });
  }
  SECTION("one that is chosen at run time") {
    hl::register_optimizer<patient_sgd<1>>();
    check([&](const auto& weights) -> std::unique_ptr<torch::optim::Optimizer> {
      return std::make_unique<patient_sgd<1>>(weights, options);
    });
  }
}

TEST_CASE_METHOD(optimizer_runs, "a subclass with no traits is refused before the first step", "[torch]") {
  const two_heads net;
  patient_sgd<2> sgd{net.parameters(), 0.1};
  hl::torch_state state{net, sgd};
  CHECK_THROWS_WITH(train(state, "run", 1, [](std::int64_t /*step*/) { FAIL(); }),
                    mentions("hookline::optimizer_traits<") && mentions("patient_sgd<2>"));
}

TEST_CASE_METHOD(optimizer_runs, "a subclass that was saved as its base is restored, with a warning", "[torch]") {
  const two_heads net;
  hl::torch_state live{net, patient_sgd<0>{net.parameters(), 0.1}};
  hl::snapshot::of(hl::torch_state{net, torch::optim::SGD{net.parameters(), 0.5}}).restore_into(live);
  CHECK(live.optimizer.param_groups()[0].options().get_lr() == 0.5);
  CHECK_THAT(log.text(), mentions("'optimizer' was saved without its own members"));
}

TEST_CASE_METHOD(optimizer_runs, "the first save of a group that was added to a lone optimizer says what to do",
                 "[torch]") {
  const two_heads net;
  torch::optim::SGD sgd{{net.left}, 0.1};
  train(sgd, "run", 1, [&](std::int64_t /*step*/) { sgd.add_param_group({{net.right}}); });
  CHECK_THAT(log.text(), mentions("add them before the session is constructed:\n  groups.1.lr"));
}
