#include <hookline/hookline.hpp>

#include <cstdint>
#include <random>
#include <set>
#include <vector>

#include "catch.hpp"
#include "scratch.hpp"

namespace hl = hookline;

namespace {

static_assert(std::uniform_random_bit_generator<hl::batch_engine>);

TEST_CASE("a batch's engine gives SplitMix64's published numbers") {
  hl::batch_engine engine{1234567};
  CHECK(engine() == 6457827717110365317U);
  CHECK(engine() == 3203168211198807973U);
}

TEST_CASE("what a load draws is the same on any number of threads, and after a resume") {
  const captured_log quiet;
  const scratch_directory scratch;
  const auto launch = [&](const char* directory, int threads, std::int64_t last) {
    std::vector<std::uint64_t> drawn;
    const auto load = [](const std::vector<std::int64_t>& /*indices*/, auto& engine) { return engine(); };
    hl::monitored_session{drawn, hl::checkpoint_saver{scratch / directory, hl::never}, hl::stop_at_step{last}}.train(
        hl::prefetcher{hl::shuffled_batches{10, 4}, load, {.threads = threads}},
        [&](auto& /*step*/, std::uint64_t number) { drawn.push_back(number); });
    return drawn;
  };
  const auto unbroken = launch("unbroken", 1, 9);
  launch("broken", 3, 4);
  CHECK(launch("broken", 2, 9) == unbroken);
  CHECK(std::set(unbroken.begin(), unbroken.end()).size() == 9);
}

TEST_CASE("each position, seed and replica has an engine of its own") {
  std::set<std::uint64_t> drawn;
  for (const std::uint64_t seed : {0U, 1U}) {
    const auto load = [](std::int64_t /*position*/, hl::batch_engine& engine) { return engine(); };
    for (const auto number : hl::prefetcher{load, {.batches = 5, .seed = seed}}) drawn.insert(number);
    for (const int rank : {0, 1}) {
      const auto part = hl::shuffled_batches{4, 2, {.seed = seed}}.shard(rank, 2);
      for (int position = 0; position < 5; ++position) drawn.insert(part.engine_at(position)());
    }
  }
  CHECK(drawn.size() == 30);
}

}  // namespace
