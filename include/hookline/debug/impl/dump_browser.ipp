#pragma once

#include <hookline/debug/detail/dump_navigator.hpp>
#include <hookline/debug/dump_browser.hpp>

#include <filesystem>
#include <memory>
#include <string>
#include <utility>

namespace hookline {

HOOKLINE_INLINE dump_browser::dump_browser()
    : impl_{std::make_unique<detail::dump_navigator>(detail::debug_prompt{})} {}

HOOKLINE_INLINE dump_browser::dump_browser(std::istream& in, std::ostream& out)
    : impl_{std::make_unique<detail::dump_navigator>(detail::debug_prompt{in, out})} {}

HOOKLINE_INLINE dump_browser::dump_browser(dump_browser&& other) noexcept = default;
HOOKLINE_INLINE dump_browser& dump_browser::operator=(dump_browser&& other) noexcept = default;
HOOKLINE_INLINE dump_browser::~dump_browser() = default;

HOOKLINE_INLINE void dump_browser::add_tensor_filter(std::string name, tensor_filter passes) {
  impl_->prompt().add_tensor_filter(std::move(name), std::move(passes));
}

HOOKLINE_INLINE void dump_browser::browse(const std::filesystem::path& path) { impl_->browse(path); }

}  // namespace hookline
