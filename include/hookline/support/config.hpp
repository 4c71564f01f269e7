#pragma once

#include <hookline/support/compiler.hpp>

#ifndef HOOKLINE_CPP20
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
/// Defined when the compiler and the libraries will do, so that a failed check above is the only error.
#define HOOKLINE_CAN_COMPILE
#endif

/// Starts each definition in an `impl` folder. With separate compilation, only implementation.hpp includes those.
#ifdef HOOKLINE_SEPARATE_COMPILATION
#define HOOKLINE_INLINE
#else
#define HOOKLINE_INLINE inline
#endif
