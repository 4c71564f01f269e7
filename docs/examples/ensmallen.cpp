// A session inside ensmallen's own loop: logistic regression on made-up data, by SGD with momentum.
// Kill it at any moment and run it again: it ends with the same weights.
//
//   ensmallen [DIRECTORY [STEPS]]

#include <hookline/adapters/armadillo.hpp>
#include <hookline/hookline.hpp>

#include <ensmallen.hpp>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <string>

namespace hl = hookline;
using namespace hl::literals;

struct model {
  BOOST_HANA_DEFINE_STRUCT(model, (arma::mat, weights), (arma::mat, velocity));
};

namespace {

constexpr arma::uword features = 20;
constexpr arma::uword examples = 4096;
constexpr arma::uword batch_size = 32;

// [policy]
/// ensmallen's own policies keep their moments private, where no checkpoint can reach. This one uses the state's.
struct momentum {
  arma::mat* velocity;

  template <class Matrix, class Gradient>
  struct Policy {
    arma::mat& velocity;

    Policy(const momentum& parent, std::size_t /*rows*/, std::size_t /*columns*/) : velocity{*parent.velocity} {}
    void Update(Matrix& weights, double rate, const Gradient& gradient) {
      velocity = 0.9 * velocity - rate * gradient;
      weights += velocity;
    }
  };
};
// [/policy]

/// The mean loss of these examples, and its gradient. An example's class is whether its coordinates sum to more than 0.
double logistic_loss(const arma::mat& weights, const arma::mat& points, const hl::shuffled_batches::indices& batch,
                     arma::mat& gradient) {
  double loss = 0;
  gradient.zeros();
  for (const auto index : batch) {
    const auto point = points.col(static_cast<arma::uword>(index));
    const double sign = arma::accu(point) > 0 ? 1 : -1;
    const double margin = sign * arma::dot(weights, point);
    gradient -= sign / (1 + std::exp(margin)) / batch_size * point;
    loss += std::log1p(std::exp(-margin)) / batch_size;
  }
  return loss;
}

/// What ensmallen minimises, and its callback too.
template <class Session>
struct problem {
  Session& session;
  ens::SGD<momentum>& optimizer;
  arma::mat points = arma::randn(features, examples);
  hl::shuffled_batches order{examples, batch_size};
  double loss = 0;

  [[nodiscard]] static std::size_t NumFunctions() { return examples; }
  static void Shuffle() {}

  // [callbacks]
  double EvaluateWithGradient(const arma::mat& weights, std::size_t /*first*/, arma::mat& gradient,
                              std::size_t /*size*/) {
    const auto& step = session.begin_step();
    optimizer.StepSize() = step["rate"_k];
    return loss = logistic_loss(weights, points, order.for_step(step), gradient);
  }

  template <class Optimizer, class Function, class Matrix>
  bool StepTaken(Optimizer& /*optimizer*/, Function& /*function*/, Matrix& /*weights*/) {
    session.end_step(loss);
    return session.should_stop();
  }
  // [/callbacks]
};

// [train]
hl::run_result train(const char* directory, std::int64_t steps) {
  model m{arma::zeros(features, 1), arma::zeros(features, 1)};
  auto session =
      hl::monitored_training_session(m, {.checkpoint_dir = directory, .save_checkpoint = hl::every_steps{250}},
                                     hl::scheduled<"rate">{hl::warm_up(0.1, 100).cosine_to(0.001, 20'000)},
                                     hl::stop_at_step{steps}, hl::stop_on_signal{}, hl::nan_guard<"loss">{});

  // The session decides when to stop, so the optimizer gets no limit and no tolerance.
  ens::SGD<momentum> optimizer{0, batch_size, 0, -1, false, momentum{&m.velocity}};
  problem<decltype(session)> logistic{session, optimizer};
  if (!session.should_stop()) optimizer.Optimize(logistic, m.weights, logistic);
  return session.close();
}
// [/train]

}  // namespace

int main(int argc, char** argv) try {
  arma::arma_rng::set_seed(1);
  return train(argc > 1 ? argv[1] : "runs/ensmallen", argc > 2 ? std::stoll(argv[2]) : 20'000).exit_code();
} catch (const std::exception& failure) {
  fmt::print(stderr, "ensmallen: {}\n", failure.what());
  return 1;
}
