#pragma once

#include <hookline/session/keys.hpp>
#include <hookline/session/owned.hpp>
#include <hookline/tensor/host_tensor.hpp>

#include <concepts>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>

namespace hookline {
namespace detail {

/// An output that is worked out only on the steps where a hook that fetches it is due. No other hook can read it, so it
/// need not know whether it was. It is a plain member since g++ keeps a std::optional in memory.
template <class T>
struct sometimes {
  T stored{};
};

/// The same for an output that a due hook may decline through `fetches_now`, or that has no default to stand in for it.
template <class T>
struct if_computed {
  std::conditional_t<std::is_default_constructible_v<T>, T, std::optional<T>> stored{};
  bool is_computed = false;
};

[[noreturn]] void refuse_uncomputed(std::string_view output);

template <key_name Name, class T>
[[nodiscard]] constexpr const T& find_field(const keyed<Name, T>& field) noexcept {
  return field.value;
}

template <key_name Name, class T>
[[nodiscard]] constexpr const T& find_field(const keyed<Name, sometimes<T>>& field) noexcept {
  return field.value.stored;
}

template <key_name Name, class T>
[[nodiscard]] constexpr const T& find_field(const keyed<Name, if_computed<T>>& field) {
  if (!field.value.is_computed) refuse_uncomputed(Name.view());
  if constexpr (std::is_default_constructible_v<T>) {
    return field.value.stored;
  } else {
    return *field.value.stored;
  }
}

template <class T>
[[nodiscard]] constexpr bool is_computed(const T& /*stored*/) noexcept {
  return true;
}

template <class T>
[[nodiscard]] constexpr bool is_computed(const if_computed<T>& stored) noexcept {
  return stored.is_computed;
}

/// Stands in for a value after a static_assert has failed, so that ours is the only error.
inline constexpr double placeholder = 0;

template <class Text>
[[nodiscard]] constexpr auto refuse_plain_key(const Text& /*name*/) noexcept {
  static_assert(std::is_void_v<Text>, R"(hookline: a key is not a string; write "name"_k, from hookline::literals)");
  return placeholder;
}

}  // namespace detail

/// Values under keys that are known while compiling: a step's outputs, its feeds, an evaluation's metrics.
template <class... Fields>
struct keyed_values;

template <key_name... Names, class... Ts>
struct keyed_values<keyed<Names, Ts>...> : keyed<Names, Ts>... {
  using key_set = keys<Names.text...>;

  /// Whether there is a value under this key.
  template <key_name Name>
  [[nodiscard]] static constexpr bool contains(key<Name> /*key*/) noexcept {
    return key_set::template wants<Name>;
  }

  /// The value under this key. Any other key does not compile.
  template <key_name Name>
  [[nodiscard]] constexpr const auto& operator[](key<Name> /*key*/) const {
    if constexpr (contains(key<Name>{})) {
      return detail::find_field<Name>(*this);
    } else {
      static_assert(contains(key<Name>{}), "hookline: there is no value under this key; check its spelling");
      return detail::placeholder;
    }
  }

  constexpr auto operator[](const std::convertible_to<std::string_view> auto& name) const {
    return detail::refuse_plain_key(name);
  }

  /// Calls `visit(key, value)` for each value, in order. `key.name` is its text.
  template <class Visitor>
  constexpr void for_each([[maybe_unused]] Visitor&& visit) const {
    ((detail::is_computed(static_cast<const keyed<Names, Ts>&>(*this).value)
          ? void(visit(key<Names>{}, detail::find_field<Names>(*this)))
          : void()),
     ...);
  }
};

/// What `before_run` returns to feed the step, as in `feeds("learning_rate"_k = 0.1)`.
template <key_name... Names, class... Ts>
[[nodiscard]] constexpr auto feeds(keyed<Names, Ts>... values) {
  if constexpr (keys<Names.text...>::are_distinct()) {
    return keyed_values<keyed<Names, owned<Ts>>...>{{to_owned(std::forward<Ts>(values.value))}...};
  } else {
    static_assert(keys<Names.text...>::are_distinct(),
                  "hookline: a key is fed twice; remove one feed, or rename its key");
    return keyed_values<>{};
  }
}

namespace detail {

template <class T>
inline constexpr bool is_keyed_values = false;
template <class... Fields>
inline constexpr bool is_keyed_values<keyed_values<Fields...>> = true;

template <key_name... Names, class... Ts, key_name... MoreNames, class... MoreTs>
[[nodiscard]] constexpr auto join_feeds([[maybe_unused]] keyed_values<keyed<Names, Ts>...>&& fed,
                                        [[maybe_unused]] keyed_values<keyed<MoreNames, MoreTs>...>&& more) {
  return feeds(static_cast<keyed<Names, Ts>&&>(fed)..., static_cast<keyed<MoreNames, MoreTs>&&>(more)...);
}

/// What to hand to out-of-line code. Given the address of the original, it would force that into memory on every step.
template <class T>
[[nodiscard, HOOKLINE_ALWAYS_INLINE]] inline decltype(auto) copy_if_plain(const T& value) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    return T{value};
  } else {
    return value;
  }
}

/// Field by field: g++ would pack a whole small set of values into one register on every step.
template <key_name... Names, class... Ts>
  requires(std::is_trivially_copyable_v<Ts> && ...)
[[nodiscard, HOOKLINE_ALWAYS_INLINE]] inline auto copy_if_plain(
    [[maybe_unused]] const keyed_values<keyed<Names, Ts>...>& values) {
  return keyed_values<keyed<Names, Ts>...>{{static_cast<const keyed<Names, Ts>&>(values).value}...};
}

}  // namespace detail

/// The part of a step's outputs that one hook fetches.
template <class Fetches, class Outputs>
class fetched_values {
 public:
  explicit constexpr fetched_values(const Outputs& outputs) noexcept : outputs_{outputs} {}

  /// Whether there is a value under this key.
  template <key_name Name>
  [[nodiscard]] static constexpr bool contains(key<Name> /*key*/) noexcept {
    if constexpr (Outputs::contains(key<Name>{})) {
      return Fetches::template wants<Name, std::remove_cvref_t<decltype(std::declval<Outputs>()[key<Name>{}])>>;
    } else {
      return false;
    }
  }

  /// The value under this key. Any other key does not compile. It throws for a lazy output that was not worked out,
  /// because the hook's `fetches_now` declined it.
  template <key_name Name>
  [[nodiscard]] constexpr const auto& operator[](key<Name> wanted) const {
    if constexpr (contains(key<Name>{})) {
      return outputs_[wanted];
    } else {
      static_assert(contains(key<Name>{}),
                    "hookline: this hook reads a key that it does not fetch; add the key to its `fetches`");
      return detail::placeholder;
    }
  }

  constexpr auto operator[](const std::convertible_to<std::string_view> auto& name) const {
    return detail::refuse_plain_key(name);
  }

  /// Calls `visit(key, value)` for each fetched value that was worked out, in the step's order.
  template <class Visitor>
  constexpr void for_each(Visitor&& visit) const {
    outputs_.for_each([&]<class Key>(Key name, const auto& value) {
      if constexpr (contains(Key{})) visit(name, value);
    });
  }

 private:
  const Outputs& outputs_;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/session/impl/keyed_values.ipp>
#endif
