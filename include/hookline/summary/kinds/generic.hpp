#pragma once

#include <hookline/summary/encoded_event.hpp>
#include <hookline/summary/string_tensor.hpp>

#include <optional>
#include <string_view>

namespace hookline {

/// A summary_metadata, a serialised SummaryMetadata, or nothing. It borrows what it is given.
class any_metadata {
 public:
  any_metadata() = default;
  // NOLINTBEGIN(*-explicit-*): each of these is a way to give the argument.
  any_metadata(std::nullopt_t) noexcept {}
  any_metadata(const summary_metadata& given) noexcept : given_{&given} {}
  template <detail::string_like Bytes>
  any_metadata(const Bytes& serialised) : serialised_{serialised} {}
  // NOLINTEND(*-explicit-*)

  /// The metadata to write. TensorBoard hides a tensor that names no plugin, so it is given the plugin "generic".
  [[nodiscard]] summary_metadata resolved() const;

 private:
  const summary_metadata* given_ = nullptr;
  std::string_view serialised_;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/summary/kinds/impl/generic.ipp>
#endif
