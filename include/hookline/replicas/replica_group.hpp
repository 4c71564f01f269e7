#pragma once

#include <hookline/support/config.hpp>

#include <memory>
#include <span>

namespace hookline {
namespace detail {
class communicator;
class transport;
}  // namespace detail

/// One replica's place among the others. `thread_replicas` hands one to each thread, and `mpi_replicas` is one.
class replica_group {
 public:
  replica_group(std::unique_ptr<detail::transport> link, int own_rank, int ranks);
  replica_group(const replica_group&) = delete;
  ~replica_group();

  /// This replica's number, from 0.
  [[nodiscard]] int rank() const noexcept;

  /// The number of replicas.
  [[nodiscard]] int size() const noexcept;

  /// Whether this is rank 0, which writes checkpoints and summaries.
  [[nodiscard]] bool is_chief() const noexcept;

  /// Replaces each number by its sum over the replicas. Every replica must call it at the same point.
  void sum(std::span<double> numbers);

  /// The mean of a value over the replicas, such as a score on each one's part of a test set, weighted by the size of
  /// that part. Every replica must call it at the same point.
  [[nodiscard]] double mean(double value, double weight = 1);

  /// For the library's own use.
  [[nodiscard]] detail::communicator& communicator() noexcept { return *communicator_; }

 protected:
  [[nodiscard]] const std::shared_ptr<detail::communicator>& shared_communicator() const noexcept {
    return communicator_;
  }

 private:
  std::shared_ptr<detail::communicator> communicator_;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/replicas/impl/replica_group.ipp>
#endif
