#pragma once

// Makes Armadillo's dense matrices, cubes, subviews and expressions tensors. Element (i, j) here is element [i, j] in
// Python, and a cube's (i, j, k) is [i, j, k]. A type that is a vector at compile time has one dimension.

#include <hookline/tensor/copy.hpp>
#include <hookline/tensor/traits.hpp>

#include <armadillo>

#include <concepts>
#include <cstddef>
#include <span>

namespace hookline {
namespace detail {

template <class T, class Derived>
T arma_element_of(const arma::Base<T, Derived>&);

/// Any dense matrix or expression, but for the vectors, which are tensors as plain ranges of numbers.
template <class T>
concept arma_matrix = requires(const T& value) {
  { detail::arma_element_of(value) } -> element;
} && !contiguous_numbers<T>;

template <class T>
concept arma_cube = element<typename T::elem_type> && std::derived_from<T, arma::Cube<typename T::elem_type>>;

/// Whether a matrix or a cube has memory of its own, and not that of another or of a fixed size.
[[nodiscard]] bool owns_memory(const auto& array) { return array.mem_state == 0; }

}  // namespace detail

template <detail::arma_matrix T>
struct tensor_traits<T> {
  using number = typename T::elem_type;
  using matrix = arma::Mat<number>;

  static constexpr bool is_vector = T::is_col || T::is_row;
  static constexpr bool is_matrix = std::derived_from<T, matrix>;
  static constexpr bool is_block = std::derived_from<T, arma::subview<number>>;
  static constexpr bool read_only = !is_matrix && !is_block;

  /// An expression has no data until to_host or own evaluates it.
  static tensor_view view(const T& value) {
    const auto size = arma::size(value);
    const auto laid_out = [&](const number* first, arma::uword column_stride) -> tensor_view {
      if (!is_vector) return {dtype_of<number>, {size.n_rows, size.n_cols}, {1, column_stride}, first};
      return {dtype_of<number>, {size.n_rows * size.n_cols}, {T::is_col ? 1 : column_stride}, first};
    };
    if constexpr (is_matrix) {
      return laid_out(value.memptr(), value.n_rows);
    } else if constexpr (is_block) {
      return laid_out(value.is_empty() ? nullptr : value.colptr(0), value.m.n_rows);
    } else {
      return laid_out(nullptr, size.n_rows);
    }
  }

  static auto own(const T& value) {
    using vector = std::conditional_t<T::is_row, arma::Row<number>, arma::Col<number>>;
    return std::conditional_t<is_vector, vector, matrix>(value);
  }

  static void to_host(const T& value, std::span<std::byte> bytes)
    requires read_only
  {
    copy_dense(view_of(own(value)), bytes.data());
  }

  static bool can_resize(const T& value, const tensor_view& like)
    requires is_matrix
  {
    return like.type == dtype_of<number> && like.rank() == 2 && detail::owns_memory(value);
  }

  static void resize(T& value, const tensor_view& like)
    requires is_matrix
  {
    value.set_size(static_cast<arma::uword>(like.shape[0]), static_cast<arma::uword>(like.shape[1]));
  }
};

template <detail::arma_cube T>
struct tensor_traits<T> {
  static constexpr auto type = dtype_of<typename T::elem_type>;

  static tensor_view view(const T& cube) {
    return {
        type, {cube.n_rows, cube.n_cols, cube.n_slices}, {1, cube.n_rows, cube.n_rows * cube.n_cols}, cube.memptr()};
  }

  static bool can_resize(const T& cube, const tensor_view& like) {
    return like.type == type && like.rank() == 3 && detail::owns_memory(cube);
  }

  static void resize(T& cube, const tensor_view& like) {
    const auto length = [&](std::size_t axis) { return static_cast<arma::uword>(like.shape[axis]); };
    cube.set_size(length(0), length(1), length(2));
  }
};

}  // namespace hookline
