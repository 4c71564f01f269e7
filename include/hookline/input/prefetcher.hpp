#pragma once

#include <hookline/input/batch_engine.hpp>
#include <hookline/input/bounded_queue.hpp>
#include <hookline/input/detail/batch_iterator.hpp>
#include <hookline/input/queue_runner.hpp>
#include <hookline/input/shuffled_batches.hpp>
#include <hookline/session/cadence.hpp>
#include <hookline/session/coordinator.hpp>
#include <hookline/support/count.hpp>

#include <concepts>
#include <condition_variable>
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
  std::uint64_t seed = 0;   ///< With the order's own seed, it decides each batch's random engine.
};

/// A function `load(which)` or `load(which, engine)` that returns a batch.
template <class Load, class Which>
concept batch_loader = std::invocable<const Load&, Which> || std::invocable<const Load&, Which, batch_engine&>;

namespace detail {

template <class Which, batch_loader<Which> Load>
auto load_batch(const Load& load, Which&& which, [[maybe_unused]] batch_engine& engine) {
  if constexpr (std::invocable<const Load&, Which>) {
    return load(std::forward<Which>(which));
  } else {
    return load(std::forward<Which>(which), engine);
  }
}

/// Loads the batches of an order by their indices.
template <class Load>
struct ordered_load {
  shuffled_batches batches;
  std::shared_ptr<const Load> load;

  auto operator()(std::int64_t position, batch_engine& engine) const {
    const auto indices = batches.next(position);
    if (!indices) throw end_of_input{};
    return detail::load_batch(*load, *indices, engine);
  }
};

template <class Load>
concept loads_an_order = requires(const Load& load) { load.batches.order(); };

}  // namespace detail

/// A range of `load(0)`, `load(1)`, ..., loaded ahead on threads and given in that order whatever their number.
/// `load` is called from all of them at once. What it throws reaches the reader in place of that batch.
/// It may take a `batch_engine&` as well, which is that batch's own.
template <batch_loader<std::int64_t> Load>
class prefetcher {
 public:
  using batch =
      decltype(detail::load_batch(std::declval<const Load&>(), std::int64_t{}, std::declval<batch_engine&>()));

  explicit prefetcher(Load load, prefetch_options options = {})
      : load_{std::make_shared<const Load>(std::move(load))}, options_{options} {}

  /// A range of `load(indices)` for each of these batches. A session sees their order, and follows the examples.
  template <batch_loader<const shuffled_batches::indices&> LoadIndices>
  prefetcher(const shuffled_batches& batches, LoadIndices load, prefetch_options options = {})
      : prefetcher{Load{batches, std::make_shared<const LoadIndices>(std::move(load))}, options} {}

  /// The order of the batches, if it was given one.
  [[nodiscard]] input_order order() const noexcept
    requires detail::loads_an_order<Load>
  {
    return load_->batches.order();
  }

  /// Drops what was loaded ahead, and starts at this batch of a run with that origin.
  [[nodiscard]] auto begin_at(std::int64_t position, const input_origin& origin, coordinator& coord)
    requires detail::loads_an_order<Load>
  {
    restart(sought_pass_, std::make_shared<const Load>(Load{load_->batches.from(origin), load_->load}), position,
            coord);
    return iterator{sought_pass_.get(), 0};
  }

  /// Drops what was loaded ahead, and starts from this batch under this coordinator.
  void seek(std::int64_t position, coordinator& coord) {
    restart(sought_pass_, load_, position, coord);
    is_sought_ = true;
  }

  /// Starts at the batch just sought. Otherwise it starts at the first, on threads of its own, and leaves a pass that
  /// was sought going: an evaluation may read what training is reading.
  [[nodiscard]] auto begin() {
    if (std::exchange(is_sought_, false)) return iterator{sought_pass_.get(), 0};
    own_coordinator_ = std::make_unique<coordinator>();
    restart(own_pass_, load_, 0, *own_coordinator_);
    return iterator{own_pass_.get(), 0};
  }
  [[nodiscard]] std::default_sentinel_t end() const noexcept { return {}; }

 private:
  /// A place in the queue, taken in order and filled when its batch is loaded.
  struct reservation {
    std::optional<batch> loaded;
    std::exception_ptr failure;
    std::mutex mutex;
    std::condition_variable became_ready;
    bool is_ready = false;

    void announce() {
      const std::lock_guard lock{mutex};
      is_ready = true;
      became_ready.notify_one();
    }

    void await() {
      std::unique_lock lock{mutex};
      became_ready.wait(lock, [this] { return is_ready; });
    }
  };

  struct pipeline {
    pipeline(std::shared_ptr<const Load> loader, const prefetch_options& options, std::int64_t first)
        : load{std::move(loader)},
          queue{options.capacity},
          end{options.batches},
          seed{options.seed},
          unreserved{first} {}

    [[nodiscard]] batch_engine engine_at(std::int64_t position) const {
      if constexpr (detail::loads_an_order<Load>) {
        return load->batches.engine_at(position).split(seed);
      } else {
        return batch_engine{seed}.split(static_cast<std::uint64_t>(position));
      }
    }

    void load_next() {
      const auto place = std::make_shared<reservation>();
      std::unique_lock in_order{ordering};
      const auto position = unreserved++;
      if (position >= end || !queue.push(place)) throw end_of_input{};
      in_order.unlock();
      try {
        auto engine = engine_at(position);
        detail::default_generator.replace_during(engine.split(default_seed), [&] {
          place->loaded.emplace(detail::load_batch(*load, std::int64_t{position}, engine));
        });
      } catch (...) {
        place->failure = std::current_exception();
      }
      const bool failed = !place->loaded;
      place->announce();
      if (failed) throw end_of_input{};
    }

    [[nodiscard]] std::optional<batch> next(std::int64_t /*position*/) {
      try {
        const auto place = queue.pop();
        place->await();
        if (place->failure) std::rethrow_exception(std::exchange(place->failure, {}));
        return std::move(place->loaded);
      } catch (const end_of_input&) {
        return std::nullopt;
      }
    }

    std::shared_ptr<const Load> load;
    bounded_queue<std::shared_ptr<reservation>> queue;
    std::int64_t end;
    std::uint64_t seed;
    std::uint64_t default_seed = detail::default_generator.seed();
    std::mutex ordering;
    std::int64_t unreserved;
  };

  using iterator = detail::batch_iterator<pipeline, batch>;

  void restart(std::shared_ptr<pipeline>& pass, std::shared_ptr<const Load> load, std::int64_t position,
               coordinator& coord) {
    if (pass) pass->queue.close();
    pass = std::make_shared<pipeline>(std::move(load), options_, position);
    queue_runner{pass->queue, [shared = pass] { shared->load_next(); }, options_.threads}.start(coord);
  }

  std::shared_ptr<const Load> load_;
  prefetch_options options_;
  std::shared_ptr<pipeline> sought_pass_;
  std::shared_ptr<pipeline> own_pass_;
  bool is_sought_ = false;
  std::unique_ptr<coordinator> own_coordinator_;
};

template <class LoadIndices>
prefetcher(const shuffled_batches&, LoadIndices, prefetch_options = {})
    -> prefetcher<detail::ordered_load<LoadIndices>>;

}  // namespace hookline
