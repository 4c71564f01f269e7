// A session over a C trainer's own variables.

#include <cstdlib>
#include <span>

#include "catch.hpp"
#include "scratch.hpp"
#include "toy.hpp"

namespace {

/// As llm.c does, it allocates its moments when it first needs them.
struct c_trainer {
  std::size_t count;
  float* weights = static_cast<float*>(std::calloc(count, sizeof(float)));
  float* moments = nullptr;
  void* history = nullptr;
  int history_length = 0;
  int allocations = 0;

  explicit c_trainer(std::size_t size = 3) : count{size} {}
  c_trainer(const c_trainer&) = delete;
  ~c_trainer() {
    for (void* memory : {static_cast<void*>(weights), static_cast<void*>(moments), history}) std::free(memory);
  }

  float step() {
    if (moments == nullptr) {
      moments = static_cast<float*>(std::malloc(count * sizeof(float)));
      std::fill_n(moments, count, 1.F);
      ++allocations;
    }
    for (std::size_t i = 0; i < count; ++i) weights[i] += moments[i] *= 2;
    void* const longer = std::realloc(history, static_cast<std::size_t>(++history_length) * sizeof(float));
    history = longer;
    return static_cast<float*>(history)[history_length - 1] = weights[0];
  }

  // [foreign]
  hl::state_parts state{
      {"weights", hl::buffer{weights, count}},
      {"moments", hl::buffer{moments, count, std::malloc, std::free}},
      {"history", hl::buffer<float>{history, history_length, std::malloc, std::free}},
  };
  // [/foreign]

  void train_to(const scratch_directory& directory, int last) {
    hl::monitored_training_session(state, {.checkpoint_dir = directory.path()}, hl::stop_at_step{last}).train([&] {
      return step();
    });
  }
};

TEST_CASE("buffers that are allocated at the first step, or that grow, resume exactly") {
  const captured_log quiet;
  const scratch_directory directory;
  const int first_stop = GENERATE(0, 1, 4);
  c_trainer unbroken;
  for (int i = 0; i < 6; ++i) unbroken.step();

  c_trainer{}.train_to(directory, first_stop);
  c_trainer resumed;
  resumed.train_to(directory, 6);

  CHECK(!hl::first_difference(resumed.state, unbroken.state));
  CHECK(resumed.history_length == 6);
  CHECK(resumed.allocations == (first_stop == 0 ? 1 : 0));
}

TEST_CASE("going back to before a buffer was allocated frees it, so that its owner starts it again") {
  c_trainer trainer;
  const auto fresh = hl::snapshot::of(trainer.state);
  const float first = trainer.step();

  fresh.restore_into(trainer.state);

  CHECK(trainer.moments == nullptr);
  CHECK(trainer.history_length == 0);
  CHECK(trainer.count == 3);
  CHECK(trainer.step() == first);
}

TEST_CASE("another model's checkpoint changes no length of the owner's") {
  const captured_log quiet;
  const scratch_directory directory;
  c_trainer{5}.train_to(directory, 2);
  c_trainer smaller;

  CHECK_THROWS_WITH(smaller.train_to(directory, 4), mentions("moments: expected F32[3], found F32[5]"));
  CHECK(smaller.count == 3);
  CHECK(smaller.moments == nullptr);
}

TEST_CASE("a buffer that nothing could allocate, or whose length is negative, is refused") {
  const captured_log quiet;
  const scratch_directory directory;
  float one = 0;
  float* weights = nullptr;
  hl::state_parts state{{"weights", hl::buffer{weights, 1}}};
  const auto train = [&] {
    hl::monitored_training_session(state, {.checkpoint_dir = directory.path()}, hl::stop_at_step{1}).train([&] {
      weights = nullptr;
    });
  };

  CHECK_THROWS_WITH(train(), mentions("the buffer 'weights' has a null pointer"));
  weights = &one;
  CHECK_THROWS_WITH(train(), mentions("the buffer 'weights' has a null pointer"));
  CHECK(saved_steps(directory.path()) == step_list{0});
  CHECK_THROWS_WITH(hl::view_of(hl::buffer{&one, -1}), mentions("length is -1"));
}

TEST_CASE("a buffer that only its owner's functions reach is restored through them") {
  std::vector<float> hidden;
  hl::buffer<float> moments{[&] { return std::span{hidden}; }, [&](std::size_t count) { hidden.resize(count); }};

  hl::snapshot::of(std::vector{1.F, 2.F}).restore_into(moments);

  CHECK(hidden == std::vector{1.F, 2.F});
}

TEST_CASE("a list of parts keeps a temporary that refers to its values, and takes no other") {
  std::array values{1, 2};
  const hl::state_parts state{{"values", std::span{values}}, {"first", std::ref(values[0])}};

  CHECK(hl::entries_of(state).at(0).view.data == values.data());
  CHECK(hl::entries_of(state).at(1).view.data == values.data());
  STATIC_REQUIRE(!std::convertible_to<std::vector<int>, hl::state_holder>);
  STATIC_REQUIRE(!std::convertible_to<int, hl::state_holder>);
}

}  // namespace
