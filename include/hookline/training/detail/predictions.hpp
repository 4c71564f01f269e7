#pragma once

#include <hookline/input/detail/batch_iterator.hpp>
#include <hookline/session/keyed_values.hpp>
#include <hookline/tensor/host_tensor.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

namespace hookline::detail {

/// A tensor's slices along its first axis. They share its one copy.
[[nodiscard]] std::vector<host_tensor> rows_of(const host_tensor& copy);

/// Splits a batch's prediction into one for each example.
template <class Prediction>
[[nodiscard]] auto examples_in(const Prediction& batch) {
  if constexpr (std::ranges::input_range<const Prediction>) {
    std::vector<std::ranges::range_value_t<const Prediction>> examples;
    if constexpr (std::ranges::sized_range<const Prediction>) examples.reserve(std::ranges::size(batch));
    std::ranges::copy(batch, std::back_inserter(examples));
    return examples;
  } else {
    static_assert(tensor<Prediction>,
                  "hookline: predict must return a range or a tensor with one element or row for each example; "
                  "otherwise call predict_batches");
    return rows_of(host_tensor::copy_of(batch));
  }
}

/// The elements of the vectors that `predict(batch)` returns, as one range. A batch is read when its turn comes.
template <std::ranges::input_range Batches, class Predict>
class predictions {
  using group = std::invoke_result_t<Predict&, std::ranges::range_reference_t<Batches>&>;
  using prediction = group::value_type;

 public:
  predictions(Batches&& batches, Predict predict)
      : batches_(std::forward<Batches>(batches)), predict_{std::move(predict)} {}

  [[nodiscard]] batch_iterator<predictions, prediction> begin() {
    place_.reset();
    ready_.clear();
    taken_ = 0;
    return {this, 0};
  }
  [[nodiscard]] static std::default_sentinel_t end() noexcept { return {}; }

 private:
  friend batch_iterator<predictions, prediction>;

  [[nodiscard]] std::optional<prediction> next(std::int64_t /*position*/) {
    while (taken_ == ready_.size()) {
      place_ ? void(++*place_) : void(place_.emplace(std::ranges::begin(batches_)));
      if (*place_ == std::ranges::end(batches_)) return std::nullopt;
      auto&& batch = **place_;
      ready_ = predict_(batch);
      taken_ = 0;
    }
    return std::move(ready_[taken_++]);
  }

  Batches batches_;
  Predict predict_;
  std::optional<std::ranges::iterator_t<Batches>> place_;
  group ready_;
  std::size_t taken_ = 0;
};

template <class Batches, class Predict>
predictions(Batches&&, Predict) -> predictions<Batches, Predict>;

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/training/detail/impl/predictions.ipp>
#endif
