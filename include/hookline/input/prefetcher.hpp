#pragma once

#include <hookline/input/batch_iterator.hpp>
#include <hookline/input/bounded_queue.hpp>
#include <hookline/input/queue_runner.hpp>
#include <hookline/session/cadence.hpp>
#include <hookline/session/coordinator.hpp>
#include <hookline/support/count.hpp>

#include <atomic>
#include <concepts>
#include <cstdint>
#include <exception>
#include <iterator>
#include <memory>
#include <mutex>
#include <optional>
#include <type_traits>
#include <utility>

namespace hookline {

struct prefetch_options {
  count threads = 1;
  count capacity = 8;       ///< The most batches that wait or are being loaded.
  count batches = no_step;  ///< Where the input ends, unless `load` throws end_of_input sooner.
};

/// A range of `load(0)`, `load(1)`, ..., loaded ahead on threads and given in that order whatever their number.
/// `load` is called from all of them at once. What it throws reaches the reader in place of that batch.
template <class Load>
  requires std::invocable<const Load&, std::int64_t>
class prefetcher {
 public:
  using batch = std::invoke_result_t<const Load&, std::int64_t>;

  explicit prefetcher(Load load, prefetch_options options = {})
      : load_{std::make_shared<const Load>(std::move(load))}, options_{options} {}

  /// Drops what was loaded ahead, and starts from this batch under this coordinator.
  void seek(std::int64_t position, coordinator& coord) {
    if (pipeline_) pipeline_->queue.close();
    pipeline_ = std::make_shared<pipeline>(load_, options_, position);
    queue_runner{pipeline_->queue, [shared = pipeline_] { shared->load_next(); }, options_.threads}.start(coord);
    sought_ = position;
  }

  /// Starts at the batch last sought, or else at the first, on threads of its own.
  [[nodiscard]] auto begin() {
    if (!sought_) {
      own_coordinator_ = std::make_unique<coordinator>();
      seek(0, *own_coordinator_);
    }
    return detail::batch_iterator<pipeline, batch>{*pipeline_, *std::exchange(sought_, {})};
  }
  [[nodiscard]] std::default_sentinel_t end() const noexcept { return {}; }

 private:
  /// A place in the queue, taken in order and filled when its batch is loaded.
  struct reservation {
    std::optional<batch> loaded;
    std::exception_ptr failure;
    std::atomic<bool> is_ready = false;
  };

  struct pipeline {
    pipeline(std::shared_ptr<const Load> loader, const prefetch_options& options, std::int64_t first)
        : load{std::move(loader)}, queue{options.capacity}, end{options.batches}, unreserved{first} {}

    void load_next() {
      const auto place = std::make_shared<reservation>();
      std::unique_lock in_order{ordering};
      const auto position = unreserved++;
      if (position >= end || !queue.push(place)) throw end_of_input{};
      in_order.unlock();
      try {
        place->loaded.emplace((*load)(position));
      } catch (...) {
        place->failure = std::current_exception();
      }
      const bool failed = !place->loaded;
      place->is_ready = true;
      place->is_ready.notify_one();
      if (failed) throw end_of_input{};
    }

    [[nodiscard]] std::optional<batch> next(std::int64_t /*position*/) {
      try {
        const auto place = queue.pop();
        place->is_ready.wait(false);
        if (place->failure) std::rethrow_exception(std::exchange(place->failure, {}));
        return std::move(place->loaded);
      } catch (const end_of_input&) {
        return std::nullopt;
      }
    }

    std::shared_ptr<const Load> load;
    bounded_queue<std::shared_ptr<reservation>> queue;
    std::int64_t end;
    std::mutex ordering;
    std::int64_t unreserved;
  };

  std::shared_ptr<const Load> load_;
  prefetch_options options_;
  std::shared_ptr<pipeline> pipeline_;
  std::optional<std::int64_t> sought_;
  std::unique_ptr<coordinator> own_coordinator_;
};

}  // namespace hookline
