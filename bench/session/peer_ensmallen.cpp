// What ensmallen's callbacks add to a step of its SGD, with and without one that reads a clock on each step.

#include <ensmallen.hpp>

#include "measure.hpp"

namespace {

struct bowl {
  [[nodiscard]] static std::size_t NumFunctions() { return 1'000'000; }
  static void Shuffle() {}
  static double Evaluate(const arma::mat& x, std::size_t /*first*/, std::size_t /*size*/) { return x[0] * x[0]; }
  static double EvaluateWithGradient(const arma::mat& x, std::size_t /*first*/, arma::mat& slope,
                                     std::size_t /*size*/) {
    slope[0] = 2 * (x[0] - 1);
    return x[0] * x[0];
  }
};

struct nan_check {
  bool Evaluate(auto& /*optimizer*/, auto& /*function*/, const arma::mat& /*x*/, double loss) {
    return !std::isfinite(loss);
  }
};

struct every_n {
  std::size_t next;
  std::size_t step = 0;
  bool StepTaken(auto& /*optimizer*/, auto& /*function*/, arma::mat& /*x*/) { return ++step == next; }
};

struct time_limit {
  std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::now() + std::chrono::hours{1};
  bool StepTaken(auto& /*optimizer*/, auto& /*function*/, arma::mat& /*x*/) const {
    return std::chrono::steady_clock::now() > deadline;
  }
};

double nanoseconds_a_step(auto... callbacks) {
  constexpr std::size_t steps = 5'000'000;
  return 1e9 / steps * bench::best_seconds(5, [&] {
           bowl function;
           arma::mat x(1, 1, arma::fill::zeros);
           ens::StandardSGD{1e-3, 1, steps, -1, false}.Optimize(function, x, callbacks...);
         });
}

}  // namespace

int main(int argc, char** /*argv*/) {
  const every_n rarely{1'000'000'000UL * static_cast<std::size_t>(argc)};
  const double bare = nanoseconds_a_step();
  bench::report("callbacks", nanoseconds_a_step(nan_check{}, rarely, rarely, rarely, rarely, rarely) - bare);
  bench::report("with_clock", nanoseconds_a_step(nan_check{}, rarely, rarely, rarely, rarely, time_limit{}) - bare);
}
