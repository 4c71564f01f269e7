#pragma once

#include <hookline/input/bounded_queue.hpp>
#include <hookline/input/detail/batch_iterator.hpp>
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

/// How far ahead a prefetcher loads, and on how many threads.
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
    restart(sought_pass_, position, coord);
    is_sought_ = true;
  }

  /// Starts at the batch just sought. Otherwise it starts at the first, on threads of its own, and leaves a pass that
  /// was sought going: an evaluation may read what training is reading.
  [[nodiscard]] auto begin() {
    if (std::exchange(is_sought_, false)) return iterator{*sought_pass_, 0};
    own_coordinator_ = std::make_unique<coordinator>();
    restart(own_pass_, 0, *own_coordinator_);
    return iterator{*own_pass_, 0};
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

  using iterator = detail::batch_iterator<pipeline, batch>;

  void restart(std::shared_ptr<pipeline>& pass, std::int64_t position, coordinator& coord) {
    if (pass) pass->queue.close();
    pass = std::make_shared<pipeline>(load_, options_, position);
    queue_runner{pass->queue, [shared = pass] { shared->load_next(); }, options_.threads}.start(coord);
  }

  std::shared_ptr<const Load> load_;
  prefetch_options options_;
  std::shared_ptr<pipeline> sought_pass_;
  std::shared_ptr<pipeline> own_pass_;
  bool is_sought_ = false;
  std::unique_ptr<coordinator> own_coordinator_;
};

}  // namespace hookline
