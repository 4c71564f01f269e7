#include <cstdint>
#include <functional>
#include <random>
#include <utility>
#include <vector>

#include "catch.hpp"
#include "scratch.hpp"
#include "toy.hpp"

namespace {

struct drawing_model {
  BOOST_HANA_DEFINE_STRUCT(drawing_model, (std::mt19937, engine), (std::vector<std::uint64_t>, drawn));
};

struct drawing_launches {
  scratch_directory scratch;
  captured_log log;
  std::mt19937::result_type seed = 1;
  std::int64_t fails_once_at = 0;

  auto open(drawing_model& model, const char* directory, std::int64_t last) {
    return hl::monitored_session{model, hl::session_options{.recovery = {1, {}}},
                                 hl::checkpoint_saver{scratch / directory, hl::every_steps{3}}, hl::stop_at_step{last}};
  }

  /// Returns the number that the setup drew, followed by those of the steps, and one that is drawn afterwards.
  std::vector<std::uint64_t> launch(const char* directory, std::int64_t last) {
    drawing_model model{std::mt19937{seed}, {}};
    auto session = open(model, directory, last);
    const std::uint64_t fixed = model.engine();
    session.train([&](auto& step) {
      model.drawn.push_back(model.engine());
      if (step.number() == fails_once_at && std::exchange(fails_once_at, 0) != 0) throw hl::recoverable_error{"once"};
    });
    model.drawn.insert(model.drawn.begin(), fixed);
    model.drawn.push_back(model.engine());
    return model.drawn;
  }

  static std::vector<std::uint64_t> first_numbers(std::size_t count) {
    std::vector<std::uint64_t> numbers;
    for (std::mt19937 engine{1}; numbers.size() < count;) numbers.push_back(engine());
    return numbers;
  }
};

TEST_CASE_METHOD(drawing_launches, "the code ahead of the loop draws the same numbers in every launch") {
  for (const std::int64_t last : {0, 1, 4, 4, 7}) {
    CAPTURE(last);
    CHECK(launch("run", last) == first_numbers(last + 2));
    ++seed;
  }
}

TEST_CASE_METHOD(drawing_launches, "a recovery goes on after the numbers that were drawn ahead of the loop") {
  fails_once_at = GENERATE(2, 5);
  CHECK(launch("run", 6) == first_numbers(8));
  CHECK(launch("run", 7) == first_numbers(9));
}

TEST_CASE_METHOD(drawing_launches, "a loop that draws for each step ahead of its run resumes exactly") {
  const bool asks_first = GENERATE(false, true);
  drawing_model model;
  for (const std::int64_t last : {2, 5}) {
    model = {std::mt19937{1}, {}};
    auto session = open(model, "run", last);
    while (asks_first ? !session.should_stop() : session.global_step() < last) {
      const auto number = model.engine();
      session.run([&] { model.drawn.push_back(number); });
    }
  }
  CHECK(model.drawn == first_numbers(5));
}

}  // namespace
