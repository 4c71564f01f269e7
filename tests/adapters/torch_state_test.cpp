#include <hookline/checkpoint/checkpoint.hpp>
#include <hookline/state/lerp.hpp>

#include <sys/resource.h>
#include <torch/optim/lbfgs.h>

#include <csignal>
#include <filesystem>
#include <limits>
#include <string>
#include <vector>

#include "scratch.hpp"
#include "torch_fixtures.hpp"

namespace hl = hookline;

namespace {

struct state_file {
  scratch_directory directory;
  std::filesystem::path path = directory.path() / "state.safetensors";
};

struct tied_net : torch::nn::Module {
  torch::Tensor embedding = register_parameter("embedding", torch::randn({3, 2}));
  torch::Tensor decoder = register_parameter("decoder", embedding);
  torch::Tensor filters =
      register_parameter("filters", torch::randn({2, 3, 4, 4}).contiguous(at::MemoryFormat::ChannelsLast));
  torch::Tensor counter = register_buffer("counter", torch::randint(1LL << 60, {}, torch::kLong));
  torch::Tensor absent = register_buffer("absent", {});
};

using tensors_by_name = std::map<std::string, torch::Tensor>;

}  // namespace

TEST_CASE_METHOD(state_file, "a damaged file, or one of another shape, leaves the model untouched", "[torch]") {
  trainer saved;
  saved.take_steps(2);
  hl::save_state(path, saved.state);

  SECTION("a flipped bit") {
    auto bytes = read_file(path);
    bytes[bytes.size() - 6000] ^= 0x40;
    write_file(path, bytes);
    trainer live;
    const auto before = hl::snapshot::of(live.state);
    CHECK_THROWS_WITH(hl::load_state(path, live.state), mentions("checksum"));
    CHECK(difference(live.state, before).empty());
  }
  SECTION("4 x 4 into 8 x 8") {
    trainer live{"Adam", 8};
    const auto before = hl::snapshot::of(live.state);
    CHECK_THROWS_WITH(hl::load_state(path, live.state),
                      mentions("model.first.weight: expected F32[8, 8], found F32[4, 4]"));
    CHECK(difference(live.state, before).empty());
  }
  SECTION("another optimizer with the same fields") {
    trainer live{"AdamW"};
    const auto before = hl::snapshot::of(live.state);
    CHECK_THROWS_WITH(hl::load_state(path, live.state), mentions("optimizer: expected AdamW, found Adam"));
    CHECK(difference(live.state, before).empty());
  }
  SECTION("a generator's state of the wrong size, or a moment that is missing") {
    tensors_by_name entries;
    hl::load_state(path, entries);
    entries["generators.cpu"] = entries["generators.cpu"].slice(0, 0, 100);
    entries.erase("optimizer.state.first.bias.exp_avg");
    hl::save_state(path, entries);
    trainer live;
    const auto before = hl::snapshot::of(live.state);
    CHECK_THROWS_WITH(hl::load_state(path, live.state), mentions("generators.cpu") && mentions("first.bias.exp_avg"));
    CHECK(difference(live.state, before).empty());
  }
}

TEST_CASE_METHOD(state_file, "a new optimizer goes on as the saved one does, in any order of layers", "[torch]") {
  const std::string kind =
      GENERATE("SGD", "SGD with momentum", "Adam", "AMSGrad", "AdamW", "RMSprop", "centred RMSprop", "Adagrad");
  const bool is_reversed = GENERATE(false, true);
  CAPTURE(kind, is_reversed);
  trainer unbroken{kind};
  unbroken.take_steps(3);
  hl::set_learning_rate(*unbroken.optimizer, 0.0123);
  hl::save_state(path, unbroken.state);
  const auto expected = unbroken.take_steps(3);

  trainer resumed{kind, 4, is_reversed};
  for (int restores = 0; restores < 2; ++restores) {
    hl::load_state(path, resumed.state);
    CHECK(resumed.optimizer->param_groups()[0].options().get_lr() == 0.0123);
    CHECK(difference(resumed.take_steps(3), expected).empty());
  }
}

TEST_CASE_METHOD(state_file, "each parameter has its own step count, or no entry if it never moved", "[torch]") {
  trainer saved;
  saved.net->first->weight.set_requires_grad(false);
  saved.net->first->bias.set_requires_grad(false);
  saved.take_steps(2);
  saved.net->first->bias.set_requires_grad(true);
  saved.take_steps(1);
  hl::save_state(path, saved.state);

  trainer live;
  live.take_steps(5);
  hl::load_state(path, live.state);

  tensors_by_name entries;
  hl::snapshot::of(live.state).restore_into(entries);
  CHECK(entries.at("optimizer.state.first.bias.step").item<int>() == 1);
  CHECK(entries.at("optimizer.state.second.bias.step").item<int>() == 3);
  CHECK(live.optimizer->state().size() == live.net->parameters().size() - 1);
}

TEST_CASE_METHOD(state_file, "each group gets its own options back, in any order of groups", "[torch]") {
  const small_net net;
  const auto group = [](const torch::nn::Linear& layer, double rate) {
    return torch::optim::OptimizerParamGroup{layer->parameters(), std::make_unique<torch::optim::SGDOptions>(rate)};
  };
  hl::save_state(path, hl::torch_state{net, torch::optim::SGD{{group(net.first, 0.1), group(net.second, 0.2)}, 1}});
  hl::torch_state live{net, torch::optim::SGD{{group(net.second, 3), group(net.first, 4)}, 1}};

  hl::load_state(path, live);

  CHECK(live.optimizer.param_groups()[0].options().get_lr() == 0.2);
  CHECK(live.optimizer.param_groups()[1].options().get_lr() == 0.1);
}

TEST_CASE("an optimizer that cannot be saved by name is refused", "[torch]") {
  const small_net net;

  CHECK_THROWS_WITH(hl::snapshot::of(hl::torch_state{net.first, torch::optim::Adam{net.parameters()}}),
                    mentions("not in the module"));
  CHECK_THROWS_WITH(hl::snapshot::of(hl::torch_state{net, torch::optim::LBFGS{net.parameters()}}), mentions("LBFGS"));
  CHECK_THROWS_WITH(hl::snapshot::of(torch::nn::Linear{nullptr}), mentions("holder is empty"));
}

TEST_CASE_METHOD(state_file, "a save that runs out of room throws, and leaves no file", "[torch]") {
  const trainer live;
  rlimit usual{};
  ::getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{1000, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  std::error_code cause;

  ::setrlimit(RLIMIT_FSIZE, &tight);
  try {
    hl::save_state(path, live.state);
  } catch (const hl::io_error& failure) {
    cause = failure.code();
  }
  ::setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);

  CHECK(cause == std::errc::file_too_large);
  CHECK(std::filesystem::is_empty(directory.path()));
}

TEST_CASE_METHOD(state_file, "a parameter is restored in place, and still takes gradients", "[torch]") {
  const small_net saved;
  hl::save_state(path, saved);
  small_net live;
  const auto kept = live.first->weight;
  const void* storage = kept.data_ptr();

  hl::load_state(path, live);

  CHECK(live.first->weight.data_ptr() == storage);
  CHECK(kept.equal(saved.first->weight));
  CHECK_FALSE(kept.grad().defined());
  live.loss().backward();
  CHECK(kept.grad().defined());
}

TEST_CASE_METHOD(state_file, "the default generators, and one's own, go on from where they were saved", "[torch]") {
  auto own = at::detail::createCPUGenerator(7);
  hl::torch_generators defaults;
  const auto draw = [&] {
    return torch::cat({torch::randn({3}), torch::randn({3}, test_device()).cpu(), torch::randn({3}, own)});
  };
  draw();  // An odd count leaves a normal number cached.
  hl::save_state(path, std::tie(own, defaults));
  const auto expected = draw();

  hl::load_state(path, std::tie(own, defaults));

  CHECK(draw().equal(expected));
  CHECK(hl::entries_of(defaults).front().placement == hl::placement::per_replica);
}

TEST_CASE_METHOD(state_file, "the generator of a GPU that this machine lacks is passed over", "[torch]") {
  tensors_by_name entries;
  hl::snapshot::of(hl::torch_generators{}).restore_into(entries);
  entries["cuda.99"] = torch::zeros({16}, torch::kByte);
  hl::save_state(path, entries);

  CHECK_NOTHROW(hl::load_state(path, hl::torch_generators{}));
}

TEST_CASE_METHOD(state_file, "buffers, tied weights and channels-last weights come back", "[torch]") {
  const tied_net saved;
  hl::save_state(path, saved);
  tensors_by_name entries;
  hl::load_state(path, entries);
  REQUIRE(entries.size() == 4);
  tied_net live;

  SECTION("from a file with both names of the tied weight, or with either") {
    entries.erase(GENERATE("neither", "embedding", "decoder"));
    hl::save_state(path, entries);
    hl::load_state(path, live);
    CHECK(difference(live, saved).empty());
    CHECK(live.decoder.is_same(live.embedding));
    CHECK(live.filters.is_contiguous(at::MemoryFormat::ChannelsLast));
  }
  SECTION("but not from one in which they were untied") {
    entries["decoder"] += 1;
    hl::save_state(path, entries);
    CHECK_THROWS_WITH(hl::load_state(path, live), mentions("decoder: it is tied to 'embedding'"));
  }
}

TEST_CASE_METHOD(state_file, "a module with a tied weight loads by itself from a whole state", "[torch]") {
  const tied_net saved;
  hl::save_state(path, hl::torch_state{saved, torch::optim::Adam{{saved.embedding}}});
  const tied_net live;

  hl::load_state(path, live);

  CHECK(difference(live, saved).empty());
}

TEST_CASE_METHOD(state_file, "a warm start takes a model from a checkpoint, and leaves the optimizer", "[torch]") {
  const captured_log quiet;
  trainer saved;
  saved.take_steps(2);
  hl::save_state(path, saved.state);
  trainer live;
  live.take_steps(1);

  hl::warm_start(path, live.state, {.only = {"model"}});

  CHECK(difference(live.net, saved.net).empty());
  CHECK(live.optimizer->state().size() == live.net->parameters().size());
}

TEST_CASE("gradients are a state of handles, with zeros where the step left none", "[torch]") {
  small_net net;
  net.norm->bias.set_requires_grad(false);
  net.first(torch::ones({1, 4}, test_device())).sum().backward();

  auto gradients = hl::gradients_of(net);
  CHECK(gradients.size() == net.parameters().size() - 1);
  CHECK(gradients.at("second.bias").eq(0).all().item<bool>());

  const std::vector<float> mean{1, 2, 3, 4};
  hl::entries_of(gradients).front().assign_from(std::as_bytes(std::span{mean}));
  CHECK(difference(net.first->bias.grad(), mean).empty());

  const small_net other;
  hl::set_gradients(other, gradients);
  CHECK(difference(other.first->bias.grad(), mean).empty());
  CHECK_THROWS_WITH(hl::set_gradients(other.norm, gradients), mentions("first.bias"));
}

TEST_CASE("a moving average moves a tied weight once, copies counters and keeps a mask's infinities", "[torch]") {
  tied_net average;
  tied_net live;
  const auto mask = torch::tensor({-std::numeric_limits<float>::infinity(), 1.F});
  const auto averaged_mask = average.register_buffer("mask", mask * 5);
  live.register_buffer("mask", mask);
  const auto expected = (0.75 * average.embedding) + (0.25 * live.embedding);

  hl::state_lerp{}(average, live, 0.25);

  CHECK(average.decoder.allclose(expected, 1e-5, 1e-6));
  CHECK(average.counter.equal(live.counter));
  CHECK(averaged_mask.equal(mask * 4));
  CHECK(hl::gradients_of(live).size() == 2);
}
