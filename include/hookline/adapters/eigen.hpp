#pragma once

// Makes Eigen's dense matrices, arrays, maps, blocks and expressions tensors. Whatever the storage order, element
// (i, j) here is element [i, j] in Python. A type that is a vector at compile time has one dimension.

#include <hookline/tensor/copy.hpp>
#include <hookline/tensor/traits.hpp>

// Eigen 3.4 marks defaulted functions for the device, where the mark has no effect.
HOOKLINE_NVCC_BEGIN_IGNORING(20012)
#include <Eigen/Core>
HOOKLINE_NVCC_END_IGNORING

#include <concepts>
#include <cstddef>
#include <span>
#include <utility>

namespace hookline {
namespace detail {

template <class Derived>
Derived eigen_type_of(const Eigen::DenseBase<Derived>&);

/// The Eigen type that T is, or derives from.
template <class T>
using eigen_type = decltype(eigen_type_of(std::declval<const T&>()));

template <class T>
concept eigen_dense = element<typename eigen_type<T>::Scalar>;

}  // namespace detail

template <detail::eigen_dense T>
struct tensor_traits<T> {
  using dense = detail::eigen_type<T>;
  using plain = dense::PlainObject;

  static constexpr bool is_vector = dense::IsVectorAtCompileTime;
  static constexpr bool is_in_memory = (dense::Flags & Eigen::DirectAccessBit) != 0;
  static constexpr bool read_only = (dense::Flags & Eigen::LvalueBit) == 0;

  /// An expression has no data until to_host or own evaluates it.
  static tensor_view view(const dense& value) {
    constexpr auto type = dtype_of<typename dense::Scalar>;
    const auto shape = is_vector ? extents{value.size()} : extents{value.rows(), value.cols()};
    if constexpr (!is_in_memory) {
      return {type, shape, nullptr};
    } else if constexpr (is_vector) {
      return {type, shape, {value.innerStride()}, value.data()};
    } else {
      return {type, shape, {value.rowStride(), value.colStride()}, value.data()};
    }
  }

  static plain own(const dense& value) { return value; }

  static void to_host(const dense& value, std::span<std::byte> bytes)
    requires(!is_in_memory)
  {
    const plain evaluated = value;
    copy_dense(view_of(evaluated), bytes.data());
  }

  static bool can_resize(const dense&, const tensor_view& like) {
    const auto fits = [](std::int64_t size, int fixed, int most) {
      return fixed != Eigen::Dynamic ? size == fixed : most == Eigen::Dynamic || size <= most;
    };
    if (like.type != dtype_of<typename dense::Scalar> || like.rank() != (is_vector ? 1 : 2)) return false;
    if (is_vector) return fits(like.shape[0], dense::SizeAtCompileTime, dense::MaxSizeAtCompileTime);
    return fits(like.shape[0], dense::RowsAtCompileTime, dense::MaxRowsAtCompileTime) &&
           fits(like.shape[1], dense::ColsAtCompileTime, dense::MaxColsAtCompileTime);
  }

  static void resize(dense& value, const tensor_view& like)
    requires std::same_as<dense, plain>
  {
    if constexpr (is_vector) {
      value.resize(like.shape[0]);
    } else {
      value.resize(like.shape[0], like.shape[1]);
    }
  }
};

}  // namespace hookline
