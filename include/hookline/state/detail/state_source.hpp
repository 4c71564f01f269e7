#pragma once

#include <hookline/support/config.hpp>

#include <memory>

namespace hookline {

class state_writer;

namespace detail {

template <class T>
void save_value(const T& value, state_writer& writer);

/// A reference to any state, through which it can only be saved.
struct state_source {
  const void* object = nullptr;
  void (*save)(const void*, state_writer&) = nullptr;

  template <class T>
  [[nodiscard]] static state_source of(const T& value) {
    return {std::addressof(value), &save_as<T>};
  }

  template <class T>
  static void save_as(const void* value, state_writer& writer) {
    save_value(*static_cast<const T*>(value), writer);
  }
};

}  // namespace detail
}  // namespace hookline
