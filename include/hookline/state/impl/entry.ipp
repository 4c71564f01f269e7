#pragma once

#include <hookline/state/detail/fence.hpp>
#include <hookline/state/entry.hpp>
#include <hookline/support/error.hpp>
#include <hookline/tensor/copy.hpp>

#include <cstddef>
#include <span>

namespace hookline {
namespace detail {

HOOKLINE_INLINE bool tensor_access::can_assign(const tensor_view& view) const noexcept {
  return !read_only && (view.is_on_host() || from_host != nullptr);
}

HOOKLINE_INLINE void tensor_access::assign(const tensor_view& view, std::span<const std::byte> bytes) const {
  if (view.is_on_host()) {
    copy_elements({view.type, view.shape, bytes.data()}, const_cast<void*>(view.data), view.strides);
  } else {
    from_host(const_cast<void*>(object), bytes);
  }
}

}  // namespace detail

HOOKLINE_INLINE void state_entry::copy_to(std::span<std::byte> target) const {
  require_size(target.size());
  if (view.is_on_host()) return copy_dense(view, target.data());
  if (access.to_host == nullptr) detail::fail("'{}' is not on the host, and its tensor_traits have no to_host", name);
  access.to_host(access.object, target);
}

HOOKLINE_INLINE void state_entry::assign_from(std::span<const std::byte> source) const {
  require_size(source.size());
  if (!access.can_assign(view)) detail::fail("'{}' cannot be written in place", name);
  prepare_to_change();
  access.assign(view, source);
}

HOOKLINE_INLINE void state_entry::prepare_to_change() const noexcept {
  if (fence != nullptr) fence->open();
}

HOOKLINE_INLINE void state_entry::require_size(std::size_t bytes) const {
  if (bytes != view.size_bytes()) detail::fail("'{}' has {} bytes, and was given {}", name, view.size_bytes(), bytes);
}

}  // namespace hookline
