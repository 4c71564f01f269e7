#pragma once

#include <hookline/session/options.hpp>

#include <initializer_list>

namespace hookline {

HOOKLINE_INLINE run_settings::run_settings() noexcept = default;
HOOKLINE_INLINE run_settings::run_settings(const run_settings&) = default;
HOOKLINE_INLINE run_settings::run_settings(run_settings&&) noexcept = default;
HOOKLINE_INLINE run_settings& run_settings::operator=(const run_settings&) = default;
HOOKLINE_INLINE run_settings& run_settings::operator=(run_settings&&) noexcept = default;
HOOKLINE_INLINE run_settings::~run_settings() = default;

HOOKLINE_INLINE run_settings::run_settings(std::initializer_list<setting> settings) {
  for (const auto& one : settings) add(one);
}

HOOKLINE_INLINE void run_settings::add(const setting& one) { values_.insert_or_assign(one.name, one.value); }

}  // namespace hookline
