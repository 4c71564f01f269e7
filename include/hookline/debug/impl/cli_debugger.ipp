#pragma once

#include <hookline/debug/cli_debugger.hpp>
#include <hookline/debug/detail/live_debugger.hpp>

#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace hookline {

HOOKLINE_INLINE cli_debugger::cli_debugger()
    : impl_{std::make_unique<detail::live_debugger>(collector(), detail::debug_prompt{})} {}

HOOKLINE_INLINE cli_debugger::cli_debugger(std::istream& in, std::ostream& out)
    : impl_{std::make_unique<detail::live_debugger>(collector(), detail::debug_prompt{in, out})} {}

HOOKLINE_INLINE cli_debugger::cli_debugger(cli_debugger&& other) noexcept = default;
HOOKLINE_INLINE cli_debugger& cli_debugger::operator=(cli_debugger&& other) noexcept = default;
HOOKLINE_INLINE cli_debugger::~cli_debugger() = default;

HOOKLINE_INLINE void cli_debugger::add_tensor_filter(std::string name, tensor_filter passes) {
  impl_->prompt().add_tensor_filter(std::move(name), std::move(passes));
}

HOOKLINE_INLINE void cli_debugger::begin(session_control& /*session*/) { impl_->begin(); }

HOOKLINE_INLINE void cli_debugger::after_create_session(session_control& session, coordinator& /*coord*/) {
  impl_->after_create_session(session);
}

HOOKLINE_INLINE void cli_debugger::on_error(session_control& session, const failure& thrown) {
  impl_->on_error(session, thrown);
}

HOOKLINE_INLINE void cli_debugger::end(session_control& session) { impl_->end(session); }

HOOKLINE_INLINE bool cli_debugger::wants_tensor(std::string_view /*name*/) const { return is_looking(); }

HOOKLINE_INLINE bool cli_debugger::is_looking() const noexcept { return impl_->is_looking(); }

HOOKLINE_INLINE void cli_debugger::prepare(session_control& session) { impl_->prepare(session); }

HOOKLINE_INLINE void cli_debugger::look(session_control& session) { impl_->look(session); }

}  // namespace hookline
