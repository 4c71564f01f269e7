#pragma once

// The standard's stop tokens, which libc++ has by default only from version 20.

#include <version>

#ifdef __cpp_lib_jthread

#include <stop_token>
#include <thread>

namespace hookline {

using std::stop_callback;
using std::stop_source;
using std::stop_token;

namespace detail {
template <class Thread>
inline constexpr bool is_jthread = std::is_same_v<Thread, std::jthread>;
}

}  // namespace hookline

#else

#include <hookline/support/detail/own_stop_token.hpp>

namespace hookline {

using detail::own::stop_callback;
using detail::own::stop_source;
using detail::own::stop_token;

namespace detail {
template <class Thread>
inline constexpr bool is_jthread = false;
}

}  // namespace hookline

#endif
