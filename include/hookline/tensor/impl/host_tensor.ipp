#pragma once

#include <hookline/support/error.hpp>
#include <hookline/tensor/copy.hpp>
#include <hookline/tensor/host_tensor.hpp>

#include <cstddef>
#include <cstring>
#include <memory>
#include <span>
#include <utility>

namespace hookline {
namespace detail {

HOOKLINE_INLINE void copy_out(const erased_tensor& source, std::span<std::byte> target) {
  if (source.view.is_on_host()) return copy_dense(source.view, target.data());
  if (source.to_host == nullptr) {
    fail("a {} tensor has no data on the host, and its tensor_traits have no to_host", describe(source.view));
  }
  source.to_host(source.object, target);
}

HOOKLINE_INLINE double only_element(const erased_tensor& source) {
  if (source.view.size() != 1) fail("expected a single number, and found {}", describe(source.view));
  return element_at(host_tensor::dense(source).view(), 0);
}

}  // namespace detail

HOOKLINE_INLINE host_tensor::host_tensor() noexcept : view_{dtype::f32, {0}, nullptr} {}
HOOKLINE_INLINE host_tensor::host_tensor(const host_tensor& other) noexcept = default;
HOOKLINE_INLINE host_tensor::host_tensor(host_tensor&& other) noexcept = default;
HOOKLINE_INLINE host_tensor& host_tensor::operator=(const host_tensor& other) noexcept = default;
HOOKLINE_INLINE host_tensor& host_tensor::operator=(host_tensor&& other) noexcept = default;
HOOKLINE_INLINE host_tensor::~host_tensor() = default;

HOOKLINE_INLINE host_tensor::host_tensor(const tensor_view& elements, std::shared_ptr<const void> storage) noexcept
    : view_{elements}, storage_{std::move(storage)} {}

HOOKLINE_INLINE host_tensor host_tensor::of(const detail::erased_tensor& source) {
  return source.view.is_on_host() ? host_tensor{source.view, nullptr} : copy_of(source);
}

HOOKLINE_INLINE host_tensor host_tensor::dense(const detail::erased_tensor& source) {
  return source.view.is_on_host() && source.view.is_dense() ? host_tensor{source.view, nullptr} : copy_of(source);
}

HOOKLINE_INLINE host_tensor host_tensor::copy_of(const detail::erased_tensor& source) {
  const auto size = source.view.size_bytes();
  const std::shared_ptr<std::byte[]> storage{new std::byte[size]};
  detail::copy_out(source, {storage.get(), size});
  return {{source.view.type, source.view.shape, storage.get()}, storage};
}

HOOKLINE_INLINE host_tensor host_tensor::part(const tensor_view& elements) const noexcept {
  return {elements, storage_};
}

HOOKLINE_INLINE double element_at(const tensor_view& view, std::size_t flat) {
  return visit_real(view.type, [&](auto number) {
    std::memcpy(&number, view.bytes().data() + (flat * sizeof number), sizeof number);
    return static_cast<double>(number);
  });
}

}  // namespace hookline
