#pragma once

#include <hookline/tensor/view.hpp>

#include <cstddef>
#include <span>

namespace hookline {

/// Copies a host tensor's elements to memory of the same shape and dtype that is laid out with these strides.
void copy_elements(const tensor_view& source, void* target, const extents& target_strides);

/// Copies a host tensor's elements out in row-major order.
void copy_dense(const tensor_view& source, void* target);

namespace detail {

/// The same elements with the axes in the order of memory, so that a transposed tensor needs no copy.
[[nodiscard]] tensor_view in_memory_order(tensor_view view) noexcept;

/// Fills `target` with a host tensor's bytes in row-major order, from `offset` on. Both are whole numbers of elements.
void copy_range(const tensor_view& source, std::size_t offset, std::span<std::byte> target);

}  // namespace detail
}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/tensor/impl/copy.ipp>
#endif
