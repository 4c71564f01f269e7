#pragma once

// The keys that hooks fetch, watch and report, and the checks that they fit together.

#include <hookline/session/keyed_values.hpp>
#include <hookline/session/keys.hpp>

#include <optional>
#include <span>
#include <string_view>

namespace hookline::detail {

template <class Hook>
struct declared_keys {
  static auto fetches() {
    if constexpr (requires { typename Hook::fetches; }) {
      return typename Hook::fetches{};
    } else {
      return keys<>{};
    }
  }
  static auto watches() {
    if constexpr (requires { typename Hook::watches; }) {
      return typename Hook::watches{};
    } else {
      return keys<>{};
    }
  }
  static auto reports() {
    if constexpr (requires { typename Hook::reports; }) {
      return typename Hook::reports{};
    } else {
      return keys<>{};
    }
  }
};

template <class Hook>
using fetches_of = decltype(declared_keys<Hook>::fetches());
template <class Hook>
using watches_of = decltype(declared_keys<Hook>::watches());
template <class Hook>
using reports_of = decltype(declared_keys<Hook>::reports());

// These two take one key at a time, so that the compiler's note names it.

template <key_name Name, class Outputs>
consteval bool check_fetched_key() {
  static_assert(Outputs::contains(key<Name>{}),
                "hookline: a hook fetches a key that the step does not output; return it in step.outputs(...), or "
                "correct the key");
  return Outputs::contains(key<Name>{});
}

template <key_name Name, bool IsReported>
consteval bool check_watched_key() {
  static_assert(IsReported,
                "hookline: a hook watches a metric that no evaluation reports; return it from one, or correct the key");
  return IsReported;
}

template <class Outputs, key_name... Names>
[[nodiscard]] consteval bool check_fetches(keys<Names...> /*required*/) {
  return (check_fetched_key<Names, Outputs>() && ... && true);
}

template <class Reports, key_name... Names>
inline constexpr bool reports_all = (Reports::template wants<Names> && ...);

/// The number of hooks that report every one of these keys.
template <class Keys, class... Hooks>
inline constexpr int reporters = 0;
template <key_name... Names, class... Hooks>
inline constexpr int reporters<keys<Names...>, Hooks...> = (0 + ... + int{reports_all<reports_of<Hooks>, Names...>});

template <class... Hooks, key_name... Names>
consteval void check_watches(keys<Names...> /*watched*/) {
  if constexpr ((check_watched_key<Names, (reporters<keys<Names.text>, Hooks...> > 0)>() && ...) &&
                sizeof...(Names) > 0) {
    static_assert(reporters<keys<Names.text...>, Hooks...> > 0,
                  "hookline: a hook watches metrics of different evaluations; have one evaluation report them all");
  }
}

struct metric {
  using derivation = double (*)(std::span<const double> metrics);

  std::string_view name;
  double value;
  double weight = 1;            ///< How much it counts in a mean over replicas.
  derivation derive = nullptr;  ///< If it is set, the metric is no mean, but this function of all in its report.
};

using reported_metrics = std::span<const metric>;

/// Null if the report has no such metric.
[[nodiscard]] const metric* find_metric(reported_metrics reported, std::string_view name) noexcept;

/// The metrics that a hook watches, or nothing if this is some other evaluation's report.
template <key_name... Names, class Picked = keyed_values<keyed<Names, double>...>>
[[nodiscard]] std::optional<Picked> pick_metrics(keys<Names...> /*watched*/,
                                                 [[maybe_unused]] reported_metrics reported) {
  if (((find_metric(reported, Names.view()) == nullptr) || ...)) return std::nullopt;
  return Picked{{find_metric(reported, Names.view())->value}...};
}

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/session/detail/impl/hook_keys.ipp>
#endif
