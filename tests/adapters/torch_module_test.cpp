#include <hookline/hookline.hpp>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <tuple>
#include <utility>

#include "scratch.hpp"
#include "torch_fixtures.hpp"

namespace hl = hookline;

namespace {

struct module_files {
  scratch_directory scratch;
  captured_log log;

  /// Trains up to this step, and returns the checkpoint.
  std::filesystem::path train(
      hl::state_argument whole, const char* directory, std::int64_t last_step,
      const std::function<void()>& take_step = [] {}) const {
    hl::state_ref state = whole;
    hl::monitored_session{state, hl::checkpoint_saver{scratch / directory, hl::never}, hl::stop_at_step{last_step}}
        .train(take_step);
    return hl::checkpoint_path(scratch / directory, last_step);
  }
};

/// Its `forward` changes a buffer and two attributes.
torch::jit::Module make_script() {
  torch::jit::Module inner{"inner"};
  inner.register_parameter("weight", torch::randn({4}, test_device()).requires_grad_(), false);
  inner.register_attribute("training", c10::BoolType::get(), true);
  torch::jit::Module outer{"outer"};
  outer.register_module("inner", inner);
  outer.register_buffer("total", torch::zeros({4}, test_device()));
  outer.register_attribute("training", c10::BoolType::get(), true);
  outer.register_attribute("calls", c10::IntType::get(), 0);
  outer.register_attribute("last", c10::OptionalType::ofTensor(), c10::IValue{});
  outer.define(R"(
def forward(self, x):
    self.calls += 1
    self.total += x
    last = self.last
    self.last = x
    if last is not None:
        x = x + last
    y = torch.dropout(x + self.total, 0.5, self.training) * self.inner.weight
    return (torch.sigmoid(y) * torch.tanh(y) / (1 + y * y)).sum() / self.calls
)");
  return outer;
}

#if TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR >= 204
/// Counts the calls on which a CUDA generator has cuDNN reseed its dropout.
struct counting_generator : c10::GeneratorImpl {
  std::shared_ptr<std::uint64_t> offset;
  int reseeds = 0;

  explicit counting_generator(std::shared_ptr<std::uint64_t> shared)
      : GeneratorImpl{{c10::kCUDA, 0}, c10::DispatchKeySet{c10::DispatchKey::CUDA}}, offset{std::move(shared)} {}

  void set_current_seed(std::uint64_t /*seed*/) override { set_offset(0); }
  void set_offset(std::uint64_t value) override {
    *offset = value;
    ++reseeds;
  }
  void set_state(const c10::TensorImpl& bytes) override { set_offset(*static_cast<const std::uint8_t*>(bytes.data())); }
  [[nodiscard]] std::uint64_t get_offset() const override { return *offset; }
  [[nodiscard]] std::uint64_t current_seed() const override { return 0; }
  std::uint64_t seed() override { return 0; }
  [[nodiscard]] c10::intrusive_ptr<c10::TensorImpl> get_state() const override {
    return torch::full({1}, static_cast<std::int64_t>(*offset), torch::kByte).getIntrusivePtr();
  }
  void graphsafe_set_state(const c10::intrusive_ptr<GeneratorImpl>& other) override {
    offset = static_cast<counting_generator&>(*other).offset;
  }
  [[nodiscard]] c10::intrusive_ptr<GeneratorImpl> graphsafe_get_state() const override {
    return c10::make_intrusive<counting_generator>(offset);
  }
  [[nodiscard]] GeneratorImpl* clone_impl() const override {
    return new counting_generator{std::make_shared<std::uint64_t>(*offset)};
  }
};

TEST_CASE("evaluating puts a CUDA generator back with no call that reseeds cuDNN's dropout", "[torch]") {
  const auto generator = at::make_generator<counting_generator>(std::make_shared<std::uint64_t>(8));
  auto& counted = *generator.get<counting_generator>();
  {
    const hl::detail::generator_scope evaluating{generator};
    CHECK(*counted.offset == 8);
    *counted.offset += GENERATE(0, 4);
  }
  CHECK(*counted.offset == 8);
  CHECK(counted.reseeds == 0);
}
#endif

}  // namespace

TEST_CASE_METHOD(module_files, "a module loads by itself from a checkpoint", "[torch]") {
  trainer saved;
  trainer wide{"SGD", 8};
  const auto take_step = [&] { saved.step(); };
  small_net live;

  SECTION("of its torch_state") { hl::load_state(train(saved.state, "run", 2, take_step), live); }
  SECTION("as a warm start") { hl::warm_start(train(saved.state, "run", 2, take_step), live); }
  SECTION("of two networks") { hl::load_state(train(std::tie(wide.state, saved.state), "run", 2, take_step), live); }
  SECTION("of a state of one's own") {
    hl::load_state(train(std::tie(*saved.optimizer, saved.net), "run", 2, take_step), live);
  }

  CHECK(difference(live, saved.net).empty());
}

TEST_CASE_METHOD(module_files, "a checkpoint's model is not taken by a guess, nor by a run that would lose the rest",
                 "[torch]") {
  trainer first;
  trainer second;
  small_net live;
  CHECK_THROWS_WITH(hl::load_state(train(std::tie(first.state, second.state), "two", 0), live),
                    mentions("'0.model' and '1.model' both fit"));

  const auto path = train(first.state, "one", 0);
  CHECK_THROWS_WITH(hl::load_state(path, small_net{8}), mentions("model.first.weight: expected F32[8, 8]"));
  CHECK_THROWS_AS(train(live, "one", 1), hl::mismatch_error);
}

TEST_CASE_METHOD(module_files, "a TorchScript module is evaluated, resumed and loaded like any other", "[torch]") {
  const auto launch = [&](const char* directory, std::int64_t last_step, bool evaluates) {
    torch::manual_seed(1);
    torch::jit::setGraphExecutorOptimize(true);  // As in a new process.
    auto script = make_script();
    torch::optim::Adam adam{{*script.parameters().begin()}, 0.1};
    train(hl::torch_state{script, adam}, directory, last_step, [&] {
      if (evaluates) {
        const hl::torch_eval_scope evaluating{script};
        CHECK_FALSE(script.attr("inner").toModule().is_training());
      }
      adam.zero_grad();
      script.forward({torch::randn({4}).to(test_device())}).toTensor().backward();
      adam.step();
    });
    CHECK(script.attr("calls").toInt() == last_step);
    return script;
  };
  const auto unbroken = launch("unbroken", 6, false);
  launch("broken", 4, true);
  CHECK(difference(launch("broken", 6, true), unbroken).empty());

  const auto fresh = make_script();
  hl::load_state(hl::checkpoint_path(scratch / "unbroken", 6), fresh);
  CHECK(difference(fresh, unbroken).empty());
  CHECK(hl::gradients_of(fresh).contains("inner.weight"));
  CHECK(hl::entries_of(fresh).front().name == "inner.weight");
}

TEST_CASE("a float32 module is the moving average of a bfloat16 one, and not the reverse", "[torch]") {
  small_net average;
  small_net live;
  live.to(torch::kBFloat16);
  const auto expected = average.first->weight.lerp(live.first->weight.to(torch::kFloat), 0.001);

  hl::state_lerp{}(average, live, 0.001);

  CHECK(average.first->weight.equal(expected));
  CHECK_THROWS_WITH(hl::state_lerp{}(live, average, 0.001), mentions("keep the average in float32"));
}
