#pragma once

#include <hookline/support/manual_clock.hpp>

#include <functional>
#include <memory>
#include <utility>

namespace hookline {

HOOKLINE_INLINE void manual_clock::advance(seconds length) {
  now_ += length;
  for (auto* waiting : alarms_) waiting->ring_if_due();
}

HOOKLINE_INLINE void manual_clock::sleep_for(seconds length) { advance(length); }

HOOKLINE_INLINE std::unique_ptr<alarm> manual_clock::make_alarm(std::function<void()> ring) {
  return std::unique_ptr<alarm>{new manual_alarm{*this, std::move(ring)}};
}

HOOKLINE_INLINE manual_clock::manual_alarm::manual_alarm(manual_clock& owner, std::function<void()> ring)
    : owner_{owner}, ring_{std::move(ring)} {
  owner_.alarms_.push_back(this);
}

HOOKLINE_INLINE manual_clock::manual_alarm::~manual_alarm() { std::erase(owner_.alarms_, this); }

HOOKLINE_INLINE void manual_clock::manual_alarm::set(seconds when) {
  when_ = when;
  ring_if_due();
}

HOOKLINE_INLINE void manual_clock::manual_alarm::ring_if_due() {
  if (owner_.now_ < when_) return;
  when_ = forever;
  ring_();
}

}  // namespace hookline
