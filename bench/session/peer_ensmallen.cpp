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

// ensmallen finds a callback by its exact signature, and silently skips any other. `calls` shows that these are found.
std::size_t calls = 0;

struct nan_check {
  template <class Optimizer, class Function, class Matrix>
  bool Evaluate(Optimizer& /*optimizer*/, Function& /*function*/, const Matrix& /*x*/, const double loss) {
    return !std::isfinite(loss);
  }
};

struct every_n {
  std::size_t next;

  template <class Optimizer, class Function, class Matrix>
  bool StepTaken(Optimizer& /*optimizer*/, Function& /*function*/, Matrix& /*x*/) {
    return ++calls == next;
  }
};

struct time_limit {
  std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::now() + std::chrono::hours{1};

  template <class Optimizer, class Function, class Matrix>
  bool StepTaken(Optimizer& /*optimizer*/, Function& /*function*/, Matrix& /*x*/) {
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
  return calls > 0 ? 0 : 1;
}
