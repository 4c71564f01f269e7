#pragma once

#include <hookline/support/config.hpp>

#include <utility>

namespace hookline::detail {

template <class Signature>
class function_ref;

/// A parameter that borrows a closure for the length of the call. Beside std::function, it never allocates.
template <class Result, class... Arguments>
class function_ref<Result(Arguments...)> {
 public:
  template <class Closure>
  function_ref(const Closure& closure) noexcept  // NOLINT(*-explicit-*)
      : closure_{&closure}, call_{[](const void* held, Arguments... arguments) -> Result {
          return (*static_cast<const Closure*>(held))(std::forward<Arguments>(arguments)...);
        }} {}

  Result operator()(Arguments... arguments) const { return call_(closure_, std::forward<Arguments>(arguments)...); }

 private:
  const void* closure_;
  Result (*call_)(const void*, Arguments...);
};

}  // namespace hookline::detail
