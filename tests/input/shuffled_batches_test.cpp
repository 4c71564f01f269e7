#include <algorithm>
#include <map>
#include <numeric>

#include "catch.hpp"
#include "toy.hpp"

namespace {

step_list epoch_of(const hl::shuffled_batches& batches, std::int64_t epoch) {
  step_list order;
  for (std::int64_t i = 0; i < batches.steps_per_epoch(); ++i) {
    for (const auto index : batches[(epoch * batches.steps_per_epoch()) + i]) order.push_back(index);
  }
  return order;
}

TEST_CASE("each epoch holds every example once") {
  const int size = GENERATE(1, 2, 7, 256, 257, 5000);
  step_list all(size);
  std::iota(all.begin(), all.end(), 0);
  for (const int epoch : {0, 1, 1'000'000}) {
    auto order = epoch_of({size, 3}, epoch);
    std::sort(order.begin(), order.end());
    CHECK(order == all);
  }
}

TEST_CASE("the order depends on the seed and the epoch, and on nothing else") {
  CHECK(epoch_of({100, 10, {1}}, 0) == epoch_of({100, 7, {1}}, 0));
  CHECK(epoch_of({100, 10, {1}}, 0) != epoch_of({100, 10, {2}}, 0));
  CHECK(epoch_of({100, 10, {1}}, 0) != epoch_of({100, 10, {1}}, 1));
  // A checkpoint stores only the position, so a release that changed the order would break exact resumes.
  CHECK(hl::shuffled_batches{60'000, 4, {7}}.for_step(20'000) == step_list{7664, 36318, 40183, 27363});
}

TEST_CASE("every order of a small data set is about as likely") {
  const hl::shuffled_batches batches{4, 4};
  std::map<step_list, int> counts;
  for (int epoch = 0; epoch < 4800; ++epoch) ++counts[batches[epoch]];
  REQUIRE(counts.size() == 24);
  for (const auto& [order, count] : counts) CHECK(count == Approx(200).margin(60));
}

TEST_CASE("the short batch is kept unless it is dropped, and shards make up the whole") {
  CHECK(hl::shuffled_batches{10, 4}[2].size() == 2);
  CHECK(hl::shuffled_batches{10, 4, {.drop_last = true}}.steps_per_epoch() == 2);
  const hl::shuffled_batches whole{100, 10};
  step_list joined;
  for (int rank = 0; rank < 3; ++rank) {
    for (const auto index : whole.shard(rank, 3)[4]) joined.push_back(index);
  }
  CHECK(joined == whole[4]);
}

TEST_CASE("sizes that make no batches are refused") {
  CHECK_THROWS_WITH((hl::shuffled_batches{0, 4}), mentions("number of examples"));
  CHECK_THROWS_WITH((hl::shuffled_batches{4, -1}), mentions("batch size"));
  CHECK_THROWS_WITH((hl::shuffled_batches{3, 4, {.drop_last = true}}), mentions("do not fill"));
  CHECK_THROWS_WITH((hl::shuffled_batches{8, 4}.shard(2, 2)), mentions("rank 2"));
}

TEST_CASE("cadences and limits count in epochs") {
  toy model{};
  step_list seen;
  hl::shuffled_batches batches{10, 4, {.epochs = 5}};
  const auto train = [&](int epochs) {
    return hl::monitored_session{model, due_steps{batches.every_epochs(2), &seen},
                                 hl::stop_at_step{batches.steps_in_epochs(epochs)}}
        .train(batches, [](auto&, auto&) {});
  };
  CHECK(train(4).global_step == 12);
  CHECK(seen == step_list{6, 12});
  CHECK(train(9).global_step == 15);
}

TEST_CASE("a const order is a range, and resumes where it had got to") {
  const scratch_directory run;
  const hl::shuffled_batches order{10, 2};
  std::vector<step_list> seen;
  for (const int last_step : {2, 4}) {
    toy model{};
    hl::monitored_training_session(model, {.checkpoint_dir = run.path()}, hl::stop_at_step{last_step})
        .train(order, [&](auto&, const step_list& batch) { seen.push_back(batch); });
  }
  CHECK(seen == std::vector{order[0], order[1], order[2], order[3]});
  CHECK(*order.begin() == order[0]);
}

}  // namespace
