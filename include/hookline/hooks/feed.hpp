#pragma once

#include <hookline/session/keyed_values.hpp>

#include <concepts>
#include <cstdint>
#include <utility>

namespace hookline {

/// Feeds each step the `feeds(...)` that `make()` or `make(step_number)` returns.
template <class Make>
  requires std::invocable<Make&> || std::invocable<Make&, std::int64_t>
class feed {
 public:
  explicit feed(Make make) : make_{std::move(make)} {}

  auto before_run([[maybe_unused]] auto& step) {
    if constexpr (std::invocable<Make&>) {
      return make_();
    } else {
      return make_(step.number());
    }
  }

 private:
  Make make_;
};

}  // namespace hookline
