#include <hookline/adapters/eigen.hpp>
#include <hookline/replicas/detail/thread_transport.hpp>
#include <hookline/session/monitored_session.hpp>
#include <hookline/tensor/detail/narrowing.hpp>

#include <array>
#include <complex>
#include <deque>
#include <numeric>
#include <optional>

#include "checks.hpp"

namespace {

struct nothing {};

/// What each replica's function is given, after one step with the gradients that `make(rank)` returns.
template <class Make>
auto means_of(int replicas, const Make& make) {
  using gradients = decltype(make(0));
  std::vector<gradients> means(replicas);
  hl::thread_replicas{replicas}.run([&](hl::replica_group& group) {
    nothing state;
    hl::sync_replicas_optimizer optimizer{group, [&](const gradients& mean) { means[group.rank()] = mean; }};
    hl::monitored_session session{state, options_for(group), optimizer.make_session_run_hook()};
    session.run([&](auto& step) { optimizer.apply_gradients(step, make(group.rank())); });
    session.close();
  });
  return means;
}

using tensor_list = std::vector<std::vector<float>>;
using list_maker = std::function<tensor_list(int)>;

struct every_gradient {
  BOOST_HANA_DEFINE_STRUCT(every_gradient, (float, single), (std::vector<double>, doubles), (std::vector<double>, many),
                           (Eigen::MatrixXf, by_columns), (std::deque<float>, scattered),
                           (std::map<std::string, std::vector<float>>, named), (std::optional<float>, absent),
                           (std::vector<hl::float16>, halves), (std::array<hl::bfloat16, 1>, brain),
                           (std::complex<float>, complex));
};

every_gradient gradient_of_each_kind(float x, std::size_t many) {
  Eigen::MatrixXf matrix(2, 3);
  matrix << x, 2 * x, 3 * x, 4 * x, 5 * x, 6 * x;
  return {x,
          {x, -x},
          std::vector<double>(many, x),
          matrix,
          {x, 3 * x},
          {{"a", {x}}, {"b", {}}},
          {},
          {{hl::detail::narrowed<10>(x)}, {hl::detail::narrowed<10>(x * 0x1p-24F)}},
          {{{hl::detail::narrowed<7>(x)}}},
          {x, -x}};
}

}  // namespace

TEST_CASE("every replica gets the same bits, which are the mean, for any sizes and any number of replicas") {
  const int replicas = GENERATE(1, 2, 3, 4, 7, 8);
  std::vector<std::size_t> sizes{1, 0, 7, 65'535, 65'536, 300'001, 5};
  sizes.resize(GENERATE(3, 12), 60'001);
  const list_maker make = [&](int rank) {
    std::minstd_rand rng(rank + 1);
    tensor_list tensors;
    for (const auto size : sizes) {
      for (float& value : tensors.emplace_back(size)) value = static_cast<float>(rng() % 2001) / 1000 - 1;
    }
    return tensors;
  };

  const auto means = means_of(replicas, make);

  auto residue = means[0];
  for (int rank = 0; rank < replicas; ++rank) {
    CHECK((means[rank] == means[0]));
    const auto terms = make(rank);
    for (std::size_t i = 0; i < terms.size(); ++i) {
      for (std::size_t j = 0; j < sizes[i]; ++j) residue[i][j] -= terms[i][j] / static_cast<float>(replicas);
    }
  }
  float worst = 0;
  for (const auto& tensor : residue) {
    for (const float value : tensor) worst = std::max(worst, std::abs(value));
  }
  CHECK(worst < 1e-6F);
}

TEST_CASE("gradients may be any nesting of floating-point tensors") {
  const std::size_t many = GENERATE(9, 140'000);

  const auto means = means_of(2, [&](int rank) { return gradient_of_each_kind(rank == 0 ? 1 : 5, many); });

  for (const auto& mean : means)
    CHECK(hl::first_difference(mean, gradient_of_each_kind(3, many)).value_or("none") == "none");
}

TEST_CASE("const gradients and expressions are left alone, and a block is averaged in place") {
  std::array<Eigen::MatrixXf, 2> matrices{Eigen::MatrixXf::Constant(3, 3, 1), Eigen::MatrixXf::Constant(3, 3, 3)};
  std::array<std::vector<float>, 2> sums;
  hl::thread_replicas{2}.run([&](hl::replica_group& group) {
    nothing state;
    auto& matrix = matrices[group.rank()];
    hl::sync_replicas_optimizer optimizer{group, [&](const auto& mean) { sums[group.rank()].push_back(mean.sum()); }};
    hl::monitored_session session{state, options_for(group), optimizer.make_session_run_hook()};
    session.train([&](auto& step) {
      if (step.number() == 1) return optimizer.apply_gradients(step, std::as_const(matrix));
      if (step.number() == 2) return optimizer.apply_gradients(step, 2 * matrix);
      step.request_stop();
      optimizer.apply_gradients(step, matrix.topLeftCorner(2, 2));
    });
  });

  CHECK(sums[1] == std::vector<float>{18, 36, 8});
  CHECK(matrices[0].sum() == 13);
  CHECK(matrices[1].sum() == 23);
}

TEST_CASE("integers are refused as gradients") {
  CHECK_THROWS_WITH(means_of(2, [](int rank) { return std::array{rank}; }), mentions("a gradient is I32[1]"));
}

TEST_CASE("gradients that differ in shape fail on every replica, naming the rank and the tensor") {
  const std::size_t size = GENERATE(3, 100'000);
  const list_maker make = [&](int rank) { return tensor_list{{1}, std::vector<float>(rank == 2 ? size + 1 : size)}; };

  CHECK_THROWS_WITH(means_of(3, make), mentions(fmt::format("rank 2 has the gradient '1' as F32[{}], where rank 0 has "
                                                            "the gradient '1' as F32[{}]",
                                                            size + 1, size)));
}

TEST_CASE("metrics are averaged with the gradients, or by weight on their own") {
  for (const auto& seen : run_on_threads({.replicas = 4})) CHECK(seen.last_loss == 1.5F);

  const auto weighted = [](hl::replica_group& group) {
    return group.mean(std::array<double, 3>{1, 5, not_a_number}[group.rank()], std::array{3, 1, 0}[group.rank()]);
  };
  CHECK(hl::thread_replicas{3}.run(weighted) == 2);
}

TEST_CASE("a quiet step of two replicas is one message each way") {
  struct counting_transport : hl::detail::transport {
    hl::detail::thread_transport inner;
    int& sent;

    counting_transport(std::span<hl::detail::message_queue> boxes, int rank, int& total)
        : inner{boxes, rank}, sent{total} {}
    void start(hl::detail::message_end& message) override {
      sent += message.is_outgoing ? 1 : 0;
      inner.start(message);
    }
    void advance(hl::detail::message_end& message) override { inner.advance(message); }
    void cancel(hl::detail::message_end& message) noexcept override { inner.cancel(message); }
    std::optional<hl::detail::message_status> probe(hl::detail::channel tag) override { return inner.probe(tag); }
  };
  const auto messages_in = [](std::int64_t steps) {
    std::vector<hl::detail::message_queue> boxes(2 * hl::detail::channel_count);
    std::array<int, 2> sent{};
    const auto replica = [&](int rank) {
      hl::replica_group group{std::make_unique<counting_transport>(boxes, rank, sent[rank]), rank, 2};
      run_replica(group, {.last_step = steps, .size = 1000});
    };
    std::thread worker{replica, 1};
    replica(0);
    worker.join();
    return sent[0] + sent[1];
  };

  CHECK(messages_in(70) - messages_in(20) == 2 * 50);
}

TEST_CASE("with more gradients to aggregate than replicas, each contributes its share") {
  job plan{.last_step = 1, .size = 1, .options = {.replicas_to_aggregate = 5}};
  plan.before_apply = [](turn& now) { now.gradients = {now.rank == 0 ? 2.F : 7.F}; };

  const auto outcomes = run_on_threads(plan);

  check_all_end(outcomes, 1, hl::stop_reason::step_limit);
  CHECK(outcomes[0].runs == 3);
  CHECK(outcomes[1].runs == 2);
  CHECK(outcomes[0].state.weights[0] == Approx(1 - (4.0 / 2)));
  CHECK(outcomes[0].last_loss == Approx(0.4));
}

TEST_CASE("options that cannot work are refused") {
  CHECK_THROWS_WITH(hl::thread_replicas{0}, mentions("at least 1"));
  CHECK_THROWS_WITH(hl::thread_replicas{1LL << 40}, mentions("the limit is 4096"));
  check_all_fail(run_on_threads({.options = {.replicas_to_aggregate = 0}}), "replicas_to_aggregate must be at least 1");
  check_all_fail(run_on_threads({.options = {.timeout = hl::seconds{0}}}), "timeout must be more than 0");
  check_all_fail(run_on_threads({.options = {.replicas_to_aggregate = 5}, .tokens = 2}), "0, or at least 3");
  check_all_fail(run_on_threads({.prepare = [](int, auto& training, auto&) { training.is_chief = true; }}),
                 "rank 1 has is_chief = true");
}

TEST_CASE("a step must call apply_gradients once, in a session that has the hook") {
  const auto train = [](int calls, bool has_hook) {
    hl::thread_replicas{2}.run([&](hl::replica_group& group) {
      nothing state;
      hl::sync_replicas_optimizer optimizer{group, [](float) {}};
      hl::sync_replicas_optimizer other{group, [](float) {}};
      hl::monitored_session session{state, options_for(group),
                                    has_hook ? optimizer.make_session_run_hook() : other.make_session_run_hook()};
      session.train([&](auto& step) {
        for (int i = 0; i < calls; ++i) optimizer.apply_gradients(step, 1.F);
        step.request_stop();
      });
    });
  };

  CHECK_THROWS_WITH(train(0, true), mentions("every step must call apply_gradients once"));
  CHECK_THROWS_WITH(train(2, true), mentions("every step must call apply_gradients once"));
  CHECK_THROWS_WITH(train(1, false), mentions("make_session_run_hook"));
}
