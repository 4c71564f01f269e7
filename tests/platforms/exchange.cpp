// A run that every toolchain must take alike, in whole numbers. It works in the current directory.
//
//     exchange train STEPS   trains or resumes up to this step, and prints a digest of all that it drew
//     exchange save | load   a distribution that each standard library keeps in its own way

#include <hookline/hookline.hpp>

#include <bit>
#include <cstdint>
#include <exception>
#include <random>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <utility>

namespace hl = hookline;
using namespace hl::literals;

namespace {

using every_engine = std::tuple<std::minstd_rand0, std::minstd_rand, std::mt19937, std::mt19937_64, std::ranlux24_base,
                                std::ranlux48_base, std::ranlux24, std::ranlux48, std::knuth_b,
                                std::independent_bits_engine<std::mt19937, 40, std::uint64_t>,
                                std::shuffle_order_engine<std::discard_block_engine<std::mt19937, 5, 3>, 7>>;
using counts = std::unordered_map<std::string, std::int64_t>;

struct model {
  BOOST_HANA_DEFINE_STRUCT(model, (every_engine, engines), (std::mt19937, unused), (std::mt19937, rarely_used),
                           (std::normal_distribution<double>, noise), (counts, seen), (char, letter),
                           (std::uint64_t, digest));

  void mix(std::uint64_t number) { digest = (std::rotl(digest, 7) ^ number) * 0x9E3779B97F4A7C15; }
};

/// Its state is saved under the name of its type, which each compiler must spell alike.
template <hl::key_name Name>
struct tally {
  using fetches = hl::keys<Name.text>;
  std::int64_t state = 0;

  auto before_run(auto& /*step*/) { return hl::feeds("tally"_k = state); }
  void after_run(auto& /*step*/, const auto& values) { state += values[hl::key<Name>{}]; }
};

void train(std::int64_t steps) {
  model m{};
  auto session = hl::monitored_training_session(m, {.checkpoint_dir = "run"}, hl::stop_at_step{steps}, tally<"loss">{});
  session.train(hl::shuffled_batches{1000, 7, {.seed = 5}}, [&](auto& step, const auto& batch) {
    std::apply([&](auto&... engine) { (m.mix(engine()), ...); }, m.engines);
    if (step.number() % 700 == 0) m.mix(m.rarely_used());
    if (step.number() == 1) m.noise = std::normal_distribution<double>{1.0 / 3, 1.0 / 7};
    for (const auto example : batch) m.mix(static_cast<std::uint64_t>(example));
    m.mix(static_cast<std::uint64_t>(++m.seen[std::to_string(m.digest % 20)] + step["tally"_k]));
    m.mix(static_cast<unsigned char>(std::exchange(m.letter, static_cast<char>(m.digest))));
    return step.outputs("loss"_k = static_cast<int>(m.digest % 100));
  });
  fmt::print("{} {} {} {}\n", m.digest, m.unused(), m.noise.mean(), m.noise.stddev());
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string_view command = argc > 1 ? argv[1] : "";
  const std::discrete_distribution<int> weighted{1, 2, 4};
  if (command == "train" && argc == 3) {
    train(std::stoll(argv[2]));
  } else if (command == "save") {
    hl::save_state("weighted.safetensors", std::tuple{weighted});
  } else {
    std::tuple<std::discrete_distribution<int>> loaded;
    hl::load_state("weighted.safetensors", loaded);
    return std::get<0>(loaded) == weighted ? 0 : 2;
  }
  return 0;
} catch (const std::exception& failure) {
  fmt::print(stderr, "exchange: {}\n", failure.what());
  return 1;
}
