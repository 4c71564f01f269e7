#pragma once

#include <hookline/debug/detail/tensor_collector.hpp>
#include <hookline/debug/detail/tensor_observer.hpp>
#include <hookline/support/format.hpp>

#include <memory>
#include <source_location>
#include <string_view>
#include <utility>

namespace hookline::detail {

HOOKLINE_INLINE tensor_observer::tensor_observer() : collector_{std::make_unique<tensor_collector>()} {}
HOOKLINE_INLINE tensor_observer::tensor_observer(tensor_observer&& other) noexcept = default;
HOOKLINE_INLINE tensor_observer& tensor_observer::operator=(tensor_observer&& other) noexcept = default;
HOOKLINE_INLINE tensor_observer::~tensor_observer() = default;

HOOKLINE_INLINE tensor_collector& tensor_observer::collector() const noexcept { return *collector_; }

HOOKLINE_INLINE bool tensor_observer::fetches_now(std::string_view output) const {
  return wants_tensor(in_group(outputs_group, output));
}

HOOKLINE_INLINE void tensor_observer::watch_tensor(std::string_view name, const tensor_view& value,
                                                   const std::source_location& where) {
  collector_->add(name, host_tensor::copy_of(value), fmt::format("{}:{}", where.file_name(), where.line()));
}

HOOKLINE_INLINE bool tensor_observer::wants_feed(std::string_view key) const {
  return wants_tensor(in_group(feeds_group, key));
}

HOOKLINE_INLINE void tensor_observer::add_feed(std::string_view key, host_tensor&& value) {
  collector_->add_feed(in_group(feeds_group, key), std::move(value));
}

HOOKLINE_INLINE void tensor_observer::add_output(std::string_view key, host_tensor&& value) {
  collector_->add(in_group(outputs_group, key), std::move(value));
}

}  // namespace hookline::detail
