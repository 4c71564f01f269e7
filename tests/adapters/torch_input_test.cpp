#include <hookline/hookline.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <vector>

#include "scratch.hpp"
#include "torch_fixtures.hpp"

namespace hl = hookline;

namespace {

/// Each example is its index, plus a random fraction.
struct noisy_indices : torch::data::Dataset<noisy_indices, double> {
  std::shared_ptr<std::atomic<bool>> fails_once = std::make_shared<std::atomic<bool>>(false);

  double get(std::size_t index) override {
    if (index == 7 && fails_once->exchange(false)) throw hl::recoverable_error{"once"};
    return static_cast<double>(index) + torch::rand({}).item<double>();
  }
  [[nodiscard]] torch::optional<std::size_t> size() const override { return 10; }
};

/// Its batches are 0, 1 and 2.
struct counting_stream : torch::data::datasets::StatefulDataset<counting_stream, std::vector<double>> {
  double next = 0;

  BatchType get_batch(std::size_t /*size*/) override { return next < 3 ? BatchType{std::vector{next++}} : BatchType{}; }
  void reset() override { next = 0; }
  [[nodiscard]] torch::optional<std::size_t> size() const override { return {}; }
  void save(torch::serialize::OutputArchive& /*archive*/) const override {}
  void load(torch::serialize::InputArchive& /*archive*/) override {}
};

struct drawn_numbers {
  BOOST_HANA_DEFINE_STRUCT(drawn_numbers, (std::vector<double>, read), (std::vector<double>, drawn),
                           (hl::torch_generators, generators));
};

struct loader_runs {
  scratch_directory scratch;
  captured_log log;
  noisy_indices data;
  std::function<void()> in_step = [] {};

  /// The first number that it draws stands for a GAN's sample noise.
  drawn_numbers launch(const char* directory, auto&& batches, std::int64_t last_step, std::uint64_t seed = 1) {
    torch::manual_seed(seed);
    drawn_numbers seen;
    hl::monitored_session session{seen, hl::session_options{.recovery = {1, {}}},
                                  hl::checkpoint_saver{scratch / directory, hl::every_steps{2}},
                                  hl::stop_at_step{last_step}};
    const auto fixed = torch::randn({}).item<double>();
    session.train(batches, [&](auto& /*step*/, const std::vector<double>& batch) {
      in_step();
      seen.read.insert(seen.read.end(), batch.begin(), batch.end());
      seen.drawn.push_back(torch::randn({}).item<double>());
    });
    seen.drawn.push_back(fixed);
    return seen;
  }

  [[nodiscard]] auto ordered(std::size_t workers, int batch_size = 4) const {
    return torch::data::make_data_loader(data, hl::shuffled_batches{10, batch_size},
                                         torch::data::DataLoaderOptions{}.workers(workers));
  }

  [[nodiscard]] auto sequential(std::size_t workers) const {
    return torch::data::make_data_loader<torch::data::samplers::SequentialSampler>(
        data, torch::data::DataLoaderOptions{2}.workers(workers));
  }
};

std::vector<std::int64_t> whole_parts(const std::vector<double>& numbers) {
  std::vector<std::int64_t> parts;
  parts.reserve(numbers.size());
  for (const auto number : numbers) parts.push_back(static_cast<std::int64_t>(number));
  return parts;
}

}  // namespace

TEST_CASE_METHOD(loader_runs, "a DataLoader over shuffled batches resumes exactly, with any number of workers",
                 "[torch]") {
  const auto unbroken = launch("unbroken", *ordered(0), 8);
  CHECK(std::set(unbroken.read.begin(), unbroken.read.end()).size() == 28);
  CHECK(whole_parts({unbroken.read.begin(), unbroken.read.begin() + 4}) == hl::shuffled_batches{10, 4}[0]);

  SECTION("after launches with other seeds") {
    for (const int last : {0, 1, 4, 5}) launch("broken", *ordered(last % 3), last, 1 + last);
  }
  SECTION("after a worker's recoverable error") { *data.fails_once = true; }
  const auto resumed = launch("broken", *ordered(3), 8);

  CHECK(resumed.read == unbroken.read);
  CHECK(resumed.drawn == unbroken.drawn);
}

TEST_CASE_METHOD(loader_runs, "reading a DataLoader in a step leaves training where it was", "[torch]") {
  const auto loader = ordered(2);
  const auto undisturbed = launch("undisturbed", *loader, 5);
  in_step = [&] { CHECK((*loader->begin()).size() == 4); };

  CHECK(launch("disturbed", *loader, 5).read == undisturbed.read);
}

TEST_CASE_METHOD(loader_runs, "a DataLoader goes on with the next example at another batch size", "[torch]") {
  launch("run", *ordered(1, 4), 1);
  const auto read = whole_parts(launch("run", *ordered(1, 2), 4).read);

  CHECK(read == hl::shuffled_batches{10, 10}[0]);
}

TEST_CASE("a replica's empty part of a batch is stacked as no rows", "[torch]") {
  std::multiset<std::int64_t> rows;
  for (const int rank : {0, 1}) {
    auto data = torch::data::datasets::TensorDataset{torch::ones({3, 5})}.map(
        torch::data::transforms::Stack<torch::data::TensorExample>{});
    const auto loader =
        torch::data::make_data_loader(std::move(data), hl::shuffled_batches{3, 2, {.epochs = 1}}.shard(rank, 2), 2);
    for (const auto& batch : *loader) {
      CHECK(batch.data.size(1) == 5);
      rows.insert(batch.data.size(0));
    }
  }
  CHECK(rows == std::multiset<std::int64_t>{0, 1, 1, 1});
}

TEST_CASE_METHOD(loader_runs, "a DataLoader whose options or data contradict its order is refused", "[torch]") {
  using torch::data::make_data_loader;
  const hl::shuffled_batches order{10, 4};
  CHECK_NOTHROW(make_data_loader(data, order, 4));
  CHECK_THROWS_WITH(make_data_loader(data, order, 5), mentions("batch_size is 5, and its order's is 4"));
  CHECK_THROWS_WITH(make_data_loader(data, order, torch::data::DataLoaderOptions{}.drop_last(true)),
                    mentions("drop_last"));
  CHECK_THROWS_WITH(make_data_loader(data, hl::shuffled_batches{11, 4}, 4), mentions("has only 10"));
}

TEST_CASE_METHOD(loader_runs, "a DataLoader with one of LibTorch's samplers is one epoch, and resumes as a stream",
                 "[torch]") {
  const auto loader = sequential(GENERATE(0, 2));
  CHECK(whole_parts(launch("run", *loader, 2).read) == std::vector<std::int64_t>{0, 1, 2, 3});
  CHECK_THROWS_WITH(launch("run", *loader, 9), mentions("hookline::shuffled_batches"));
  CHECK(launch("run", hl::stream{*loader}, 9).read.size() == 14);
}

TEST_CASE_METHOD(loader_runs, "any DataLoader can be evaluated, also after a pass that ended early", "[torch]") {
  using namespace hl::literals;
  const auto measure = [](int /*model*/, const std::vector<double>& batch) {
    return hl::metrics(1, "first"_k = whole_parts(batch).front());
  };
  const auto loader = sequential(2);
  CHECK(hl::evaluate(0, *loader, measure, 2)["first"_k] == 1);
  CHECK(hl::evaluate(0, *loader, measure)["first"_k] == 4);
  CHECK(hl::evaluate(0, *torch::data::make_data_loader(counting_stream{}), measure)["first"_k] == 1);
}

TEST_CASE_METHOD(loader_runs, "LibTorch's random numbers in a prefetcher's load are that batch's own", "[torch]") {
  const auto load = [](std::int64_t /*position*/) {
    const auto numbers = torch::cat({torch::rand({2}), torch::randn({2}), torch::randperm(5), torch::randint(9, {2}),
                                     torch::dropout(torch::ones({4}), 0.5, true), torch::ones({9}).multinomial(1),
                                     torch::rand({1}, at::detail::createCPUGenerator(7))})
                             .to(torch::kDouble);
    return std::vector<double>(numbers.data_ptr<double>(), numbers.data_ptr<double>() + numbers.numel());
  };
  const auto unbroken = launch("unbroken", hl::prefetcher{load}, 6);
  launch("broken", hl::prefetcher{load, {.threads = 3}}, 3);
  const auto resumed = launch("broken", hl::prefetcher{load, {.threads = 2}}, 6);

  CHECK(resumed.read == unbroken.read);
  CHECK(resumed.drawn == unbroken.drawn);
  CHECK(unbroken.read[0] != unbroken.read[17]);
  CHECK(unbroken.read[16] == torch::rand({}, at::detail::createCPUGenerator(7)).item<double>());
  CHECK(launch("reseeded", hl::prefetcher{load}, 1, 2).read[0] != unbroken.read[0]);
}
