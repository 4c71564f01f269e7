#pragma once

#include <hookline/support/compiler.hpp>

#ifdef HOOKLINE_OLD_COMPILER
#error "hookline needs a newer compiler: g++ 11, clang 16 or nvcc 12.6, or later"
#elif !defined(HOOKLINE_CPP20)
#error "hookline needs C++20: compile with -std=c++20 or later"
#elif !__has_include(<fmt/format.h>)
#error "hookline needs fmt: install libfmt-dev (Debian, Ubuntu) or fmt (conda-forge)"
#elif !__has_include(<boost/hana/tuple.hpp>)
#error "hookline needs Boost.Hana: install libboost-dev (Debian, Ubuntu) or libboost-headers (conda-forge)"
#elif !__has_include(<protozero/varint.hpp>)
#error "hookline needs protozero: install libprotozero-dev (Debian, Ubuntu) or protozero (conda-forge)"
#elif !__has_include(<nlohmann/json.hpp>)
#error "hookline needs nlohmann/json: install nlohmann-json3-dev (Debian, Ubuntu) or nlohmann_json (conda-forge)"
#else

// Under nvcc, older versions of fmt check formats while compiling, yet take `constexpr` off the code that does so.
#if defined(HOOKLINE_NVCC) && !defined(FMT_USE_CONSTEXPR)
#define FMT_USE_CONSTEXPR 1
#endif

#include <fmt/core.h>
// Hana and CRC also come apart from the rest of Boost, as they do from FetchContent.
#if __has_include(<boost/version.hpp>)
#include <boost/version.hpp>
#endif

// The versions of protozero and nlohmann/json are checked where they are included, which a user's file may never do.
#if FMT_VERSION < 80101
#error "hookline needs fmt 8.1.1 or later"
#elif defined(BOOST_VERSION) && BOOST_VERSION < 107400
#error "hookline needs Boost 1.74 or later"
#elif defined(HOOKLINE_NVCC) && !FMT_USE_CONSTEXPR
#error "hookline needs to be included before this version of fmt, which nvcc cannot compile otherwise"
#else
/// Defined when the compiler and the libraries will do, so that a failed check above is the only error.
#define HOOKLINE_CAN_COMPILE
#endif
#endif

/// Starts each definition in an `impl` folder. With separate compilation, only implementation.hpp includes those.
#ifdef HOOKLINE_SEPARATE_COMPILATION
#define HOOKLINE_INLINE
#else
#define HOOKLINE_INLINE inline
#endif
