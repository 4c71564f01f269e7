#ifdef HOOKLINE_TESTS_HAVE_EIGEN
#include <hookline/adapters/eigen.hpp>
#endif

#include <cstring>
#include <map>
#include <optional>
#include <random>
#include <string>

#include "counters.hpp"

namespace {

/// Stands for a tensor on a GPU: its view has no data.
template <bool HasLerp>
struct device_tensor {
  std::vector<float> memory;
  int lerps = 0;
};

/// Its members are reached only through its state_traits.
struct opaque_module {
  std::vector<float> weights;
  std::vector<std::int64_t> batches_seen;
  std::mt19937 rng;
};

}  // namespace

template <bool HasLerp>
struct hookline::tensor_traits<device_tensor<HasLerp>> {
  using type = device_tensor<HasLerp>;

  static tensor_view view(const type& value) { return {dtype::f32, {value.memory.size()}, nullptr}; }
  static void to_host(const type& value, std::span<std::byte> to) {
    std::memcpy(to.data(), value.memory.data(), to.size());
  }
  static void from_host(type& value, std::span<const std::byte> from) {
    std::memcpy(value.memory.data(), from.data(), from.size());
  }
  static void lerp(type& average, const type& value, double weight)
    requires HasLerp
  {
    ++average.lerps;
    average.memory[0] += static_cast<float>(weight) * (value.memory[0] - average.memory[0]);
  }
};

template <>
struct hookline::state_traits<opaque_module> {
  static void save(const opaque_module& value, state_writer& writer) {
    writer.write(std::tie(value.weights, value.batches_seen, value.rng));
  }
  static void restore(opaque_module& value, state_reader& reader) {
    auto members = std::tie(value.weights, value.batches_seen, value.rng);
    reader.read(members);
  }
};

namespace {

/// The average after one step for each value, which becomes the weights.
template <class Weights>
Weights average_of(const std::vector<Weights>& values, const hl::average_options& options = {},
                   const std::filesystem::path& directory = {}) {
  const captured_log log;
  std::pair model{values[0], values[0]};
  hl::monitored_session session{model, hl::checkpoint_saver{directory},
                                hl::moving_average{model.first, model.second, options},
                                hl::stop_at_step{values.size()}};
  session.train([&](auto& step) { model.second = values[step.number() - 1]; });
  return model.first;
}

using floats = std::vector<float>;

struct mixed_weights {
  BOOST_HANA_DEFINE_STRUCT(mixed_weights, (double, bias), (std::vector<std::vector<double>>, layers),
                           (std::map<std::string, hl::may_hold_nan<floats>>, heads), (std::optional<float>, gain),
                           (std::int64_t, batches_seen), (std::string, note), (device_tensor<false>, copied),
                           (std::pair<device_tensor<true>, opaque_module>, special));

  static mixed_weights all(float x) {
    const auto whole = static_cast<std::int64_t>(x);
    return {
        x, {{x}, {x, x}}, {{"head", floats{x}}}, x, whole, std::to_string(whole), {{x}}, {{{x}}, {{x}, {whole}, {}}}};
  }
};

}  // namespace

TEST_CASE("a moving average is a plain mean at first, and then decays") {
  const hl::average_options options{.decay = 0.75};
  CHECK(average_of<floats>({{9}}, options) == floats{9});
  CHECK(average_of<floats>({{9}, {3}, {0}, {4}}, options) == floats{4});
  CHECK(average_of<floats>({{9}, {3}, {0}, {4}, {8}, {1}}, options) == floats{4});
  CHECK(average_of<floats>({{9}, {2}, {9}, {4}, {9}}, {.every = hl::every_steps{2}}) == floats{3});
}

TEST_CASE("a moving average goes on after a resume as if unbroken") {
  const scratch_directory directory;
  const std::vector<floats> values{{0.1F}, {0.7F}, {0.2F}, {0.9F}, {0.4F}};
  average_of<floats>({values.begin(), values.begin() + 3}, {}, directory.path());
  CHECK(average_of(values, {}, directory.path()) == average_of(values));
}

TEST_CASE("a moving average rounds the product and then the sum, at every length") {
  const auto size = GENERATE(1, 31, 32, 77, (1 << 18) + 5);
  std::mt19937 rng{7};
  std::vector values(2, floats(size));
  for (auto& weights : values) {
    for (float& weight : weights) weight = std::uniform_real_distribution<float>{-1, 1}(rng);
  }
  auto expected = values[0];
  for (int i = 0; i < size; ++i) {
    const volatile float change = static_cast<float>(1 - 0.3) * (values[1][i] - values[0][i]);
    expected[i] += change;
  }
  CHECK(hl::first_difference(average_of(values, {.decay = 0.3}), expected).value_or("").empty());
}

TEST_CASE("a constant infinity stays as it is in the average") {
  const floats mask(40, -std::numeric_limits<float>::infinity());
  CHECK(average_of<floats>({mask, mask}) == mask);
}

TEST_CASE("a moving average reaches every float of a state, and copies the rest") {
  const auto average = average_of<mixed_weights>({mixed_weights::all(2), mixed_weights::all(6)});
  auto expected = mixed_weights::all(4);
  expected.batches_seen = expected.special.second.batches_seen[0] = 6;
  expected.note = "6";
  CHECK(hl::first_difference(average, expected).value_or("").empty());
  CHECK(average.special.first.lerps == 1);
}

#ifdef HOOKLINE_TESTS_HAVE_EIGEN
TEST_CASE("a moving average takes Eigen's matrices in either order, and blocks with gaps") {
  Eigen::MatrixXf values(3, 4);
  values << 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12;
  CHECK(average_of<Eigen::MatrixXf>({values, 3 * values}) == 2 * values);

  Eigen::MatrixXf model = values;
  auto average = model.topRows(1);
  const auto weights = model.bottomRows(1);
  hl::state_lerp{}(average, weights, 0.5);
  values.row(0) = values.row(1);
  CHECK(model == values);
}
#endif

TEST_CASE("a moving average that would be wrong is refused") {
  floats weights{1};
  floats unsaved{1};
  const auto open = [&](floats& average, const hl::average_options& options = {}) {
    const hl::monitored_session session{weights, hl::moving_average{average, weights, options}};
  };
  CHECK_THROWS_WITH(open(unsaved), mentions("lost at a resume"));
  CHECK_THROWS_WITH(open(weights), mentions("shares its memory"));
  CHECK_THROWS_WITH(open(unsaved, {.decay = 1.5}), mentions("decay"));
  CHECK_THROWS_WITH(average_of<floats>({{1}, {1, 2}}), mentions("changed shape"));
  CHECK_THROWS_WITH(average_of(std::vector(2, std::vector<hl::bfloat16>(1))), mentions("BF16"));
}
