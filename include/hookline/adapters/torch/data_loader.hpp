#pragma once

// Makes every DataLoader a standard range, and lets shuffled_batches be its sampler.

#include <hookline/adapters/torch/batch_generator.hpp>
#include <hookline/input/detail/batch_iterator.hpp>
#include <hookline/input/shuffled_batches.hpp>
#include <hookline/support/error.hpp>

#include <torch/data/dataloader.h>
#include <torch/data/example.h>
#include <torch/data/samplers/base.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <iterator>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

namespace hookline::detail {

template <class Dataset, class Batch, class Request>
auto& loader_base(torch::data::DataLoaderBase<Dataset, Batch, Request>& loader) {
  return loader;
}

template <class T>
concept data_loader = requires(T& loader) { detail::loader_base(loader); };

/// Drives a loader by the members that it gives its subclasses. Its own `begin` refuses to abandon a pass, which a
/// recovery has to do.
template <class Loader>
class loader_pass {
 public:
  using batch = Loader::BatchType;

  explicit loader_pass(Loader& loader) : loader_{&loader} { (loader.*&subclass::reset)(); }

  /// What the data set threw keeps its type.
  [[nodiscard]] std::optional<batch> next(std::int64_t /*position*/) const {
    try {
      // NOLINTNEXTLINE(bugprone-optional-value-conversion): LibTorch 1.13 has an optional of its own.
      if (auto loaded = (loader_->*&subclass::next)()) return std::move(*loaded);
      return std::nullopt;
    } catch (const torch::data::WorkerException& failure) {
      std::rethrow_exception(failure.original_exception);
    }
  }

 private:
  struct subclass : Loader {
    using Loader::next;
    using Loader::reset;
  };

  Loader* loader_;
};

template <class Pass>
using pass_iterator = batch_iterator<Pass, typename Pass::batch, std::shared_ptr<Pass>>;

struct batch_request {
  std::vector<std::size_t> indices;
  batch_engine engine;
};

[[nodiscard]] inline at::Tensor without_rows(const at::Tensor& stacked) { return stacked.slice(0, 0, 0); }

template <class Target>
  requires std::same_as<Target, at::Tensor> || std::same_as<Target, torch::data::example::NoTarget>
[[nodiscard]] torch::data::Example<at::Tensor, Target> without_rows(torch::data::Example<at::Tensor, Target> stacked) {
  stacked.data = without_rows(stacked.data);
  if constexpr (std::same_as<Target, at::Tensor>) stacked.target = without_rows(stacked.target);
  return stacked;
}

/// A data set whose random operations draw from the engine of the batch that it is loading.
template <class Dataset>
struct seeded_dataset {
  Dataset dataset;

  Dataset::BatchType get_batch(const batch_request& request) {
    const batch_generators own{request.engine};
    if constexpr (requires(Dataset::BatchType batch) { detail::without_rows(batch); }) {
      // A replica's part of a short batch may be empty, and LibTorch cannot stack no tensors.
      if (request.indices.empty()) return detail::without_rows(dataset.get_batch(std::vector<std::size_t>{0}));
    }
    return dataset.get_batch(request.indices);
  }
};

template <class Dataset>
using seeded_loader = torch::data::DataLoaderBase<seeded_dataset<Dataset>, typename Dataset::BatchType, batch_request>;

}  // namespace hookline::detail

namespace torch::data {

// LibTorch's iterators predate C++20, so std::ranges passes over a loader's members and finds these.

template <hookline::detail::data_loader Loader>
[[nodiscard]] auto begin(Loader& loader) {
  auto& base = hookline::detail::loader_base(loader);
  using pass = hookline::detail::loader_pass<std::remove_reference_t<decltype(base)>>;
  return hookline::detail::pass_iterator<pass>{std::make_shared<pass>(base), 0};
}

template <hookline::detail::data_loader Loader>
[[nodiscard]] std::default_sentinel_t end(Loader& /*loader*/) noexcept {
  return {};
}

/// What `make_data_loader(dataset, order, options)` returns for a shuffled_batches. It gives that order's batches,
/// epoch after epoch. A session sees the order, and resumes exactly with any number of workers.
template <class Dataset>
class StatelessDataLoader<Dataset, hookline::shuffled_batches> : public hookline::detail::seeded_loader<Dataset> {
  using base = hookline::detail::seeded_loader<Dataset>;

  /// Passes may take turns, as when an evaluation reads what training is reading.
  struct pass {
    using batch = Dataset::BatchType;

    StatelessDataLoader* loader;
    hookline::shuffled_batches batches;
    std::uint64_t seed = hookline::detail::torch_seed();
    std::int64_t number = ++loader->passes_;

    [[nodiscard]] std::optional<batch> next(std::int64_t position) const {
      if (!loader->reading_ || loader->reading_->number != number) {
        loader->reading_ = *this;
        loader->unrequested_ = position;
        loader->loaded_.emplace(*loader);
      }
      return loader->loaded_->next(position);
    }
  };

 public:
  using iterator = hookline::detail::pass_iterator<pass>;

  /// It throws if the options ask for other batches than the order's, or if the data set lacks some of its examples.
  StatelessDataLoader(Dataset dataset, const hookline::shuffled_batches& batches, DataLoaderOptions options)
      : base{completed(options, batches.order(), dataset)}, batches_{batches} {
    hookline::detail::seeded_dataset<Dataset> seeded{std::move(dataset)};
    for (std::size_t i = 0; i < options.workers(); ++i) {
      this->workers_.emplace_back([this, seeded]() mutable { this->worker_thread(seeded); });
    }
    if (options.workers() == 0) this->main_thread_dataset_ = std::make_unique<decltype(seeded)>(std::move(seeded));
  }

  /// The order of the batches.
  [[nodiscard]] hookline::input_order order() const noexcept { return batches_.order(); }

  /// Starts at the first batch.
  [[nodiscard]] iterator begin() { return {std::make_shared<pass>(pass{this, batches_}), 0}; }

  /// Starts at this batch of a run with that origin.
  [[nodiscard]] iterator begin_at(std::int64_t position, const hookline::input_origin& origin,
                                  hookline::coordinator& /*coord*/) {
    return {std::make_shared<pass>(pass{this, batches_.from(origin)}), position};
  }

  [[nodiscard]] static std::default_sentinel_t end() noexcept { return {}; }

 private:
  /// LibTorch 1.13 has an optional of its own.
  using optional_request = decltype(std::declval<samplers::Sampler<hookline::detail::batch_request>&>().next(0));

  [[nodiscard]] static DataLoaderOptions completed(DataLoaderOptions options, const hookline::input_order& order,
                                                   const Dataset& dataset) {
    using hookline::detail::fail;
    const auto batch_size = static_cast<std::size_t>(order.batch_size);
    if (options.batch_size() != DataLoaderOptions{}.batch_size() && options.batch_size() != batch_size) {
      fail("the loader's batch_size is {}, and its order's is {}; give it to the order alone", options.batch_size(),
           batch_size);
    }
    if (options.drop_last() && !order.drops_last)
      fail("the loader has drop_last, and its order does not; give it to the order");
    if (const auto size = dataset.size(); size && std::cmp_less(*size, order.examples)) {
      fail("the loader's order has {} examples, and its data set has only {}", order.examples, *size);
    }
    return options.batch_size(batch_size).drop_last(order.drops_last).enforce_ordering(true);
  }

  optional_request get_batch_request() override {
    const auto indices = reading_ ? reading_->batches.next(unrequested_) : std::nullopt;
    if (!indices) return {};
    return hookline::detail::batch_request{{indices->begin(), indices->end()},
                                           reading_->batches.engine_at(unrequested_++).split(reading_->seed)};
  }

  hookline::shuffled_batches batches_;
  std::int64_t passes_ = 0;
  std::optional<pass> reading_;  ///< The pass that the workers are loading for.
  std::optional<hookline::detail::loader_pass<base>> loaded_;
  std::int64_t unrequested_ = 0;
};

}  // namespace torch::data
