#pragma once

#include <hookline/replicas/council.hpp>
#include <hookline/replicas/transport.hpp>

#include <memory>
#include <utility>

namespace hookline {

/// One replica's place among the others. `thread_replicas` hands one to each thread, and `mpi_replicas` is one.
class replica_group {
 public:
  replica_group(std::unique_ptr<detail::transport> wire, int own_rank, int ranks)
      : council_{std::move(wire), own_rank, ranks} {}
  replica_group(const replica_group&) = delete;

  [[nodiscard]] int rank() const noexcept { return council_.rank(); }
  [[nodiscard]] int size() const noexcept { return council_.size(); }
  [[nodiscard]] bool is_chief() const noexcept { return rank() == 0; }

  /// The mean of a value over the replicas, such as a score on each one's part of a test set, weighted by the size of
  /// that part. Every replica must call it at the same point.
  template <class IfUsed = void>
  [[nodiscard]] double mean(double value, double weight = 1) {
    if (council_.is_drifting) {
      detail::fail(
          "with spare replicas or tokens, mean cannot be called during the run; pass metrics to apply_gradients");
    }
    const auto numbers = council_.make_cargo(2, 0, 1);
    numbers.doubles[0] = weight == 0 ? 0 : value * weight;
    numbers.doubles[1] = weight;
    const detail::ballot mine{detail::purpose_of(detail::occasion::mean)};
    static_cast<void>(council_.vote(mine, [] { return "is taking a mean"; }, numbers));
    return numbers.doubles[0] / numbers.doubles[1];
  }

  /// For the library's own use.
  [[nodiscard]] detail::council<>& council() noexcept { return council_; }

 private:
  detail::council<> council_;
};

}  // namespace hookline
