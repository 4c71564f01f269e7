#pragma once

#include <hookline/support/error.hpp>
#include <hookline/tensor/view.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace hookline {

HOOKLINE_INLINE extents::extents(std::span<const std::int64_t> sizes) {
  for (const auto size : sizes) push_back(size);
}

HOOKLINE_INLINE void extents::push_back(std::int64_t value) {
  if (size_ == max_rank) detail::fail("a tensor may have at most {} dimensions", max_rank);
  values_[size_++] = value;
}

HOOKLINE_INLINE std::string to_string(const extents& values) {
  std::string text;
  for (const auto value : values) text += fmt::format("{}{}", text.empty() ? "" : ", ", value);
  return fmt::format("[{}]", text);
}

HOOKLINE_INLINE std::span<const std::byte> tensor_view::bytes() const noexcept {
  return {static_cast<const std::byte*>(data), size_bytes()};
}

HOOKLINE_INLINE std::string describe(const tensor_view& view) {
  return fmt::format("{}{}", name_of(view.type), to_string(view.shape));
}

}  // namespace hookline
