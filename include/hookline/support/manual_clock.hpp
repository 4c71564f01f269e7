#pragma once

#include <hookline/support/clock.hpp>

#include <functional>
#include <memory>
#include <utility>
#include <vector>

namespace hookline {

/// A clock for tests, on one thread: time passes only in `advance` and `sleep_for`, which ring the alarms there and
/// then.
class manual_clock : public clock {
 public:
  void advance(seconds length) {
    now_ += length;
    for (auto* waiting : alarms_) waiting->ring_if_due();
  }

  [[nodiscard]] seconds now() const override { return now_; }
  [[nodiscard]] seconds wall_time() const override { return now_; }
  void sleep_for(seconds length) override { advance(length); }
  [[nodiscard]] std::unique_ptr<alarm> make_alarm(std::function<void()> ring) override {
    return std::unique_ptr<alarm>{new manual_alarm{*this, std::move(ring)}};
  }

 private:
  class manual_alarm final : public alarm {
   public:
    manual_alarm(manual_clock& owner, std::function<void()> ring) : owner_{owner}, ring_{std::move(ring)} {
      owner_.alarms_.push_back(this);
    }
    manual_alarm(const manual_alarm&) = delete;
    ~manual_alarm() override { std::erase(owner_.alarms_, this); }

    void set(seconds when) override {
      when_ = when;
      ring_if_due();
    }

    void ring_if_due() {
      if (owner_.now_ < when_) return;
      when_ = forever;
      ring_();
    }

   private:
    manual_clock& owner_;
    std::function<void()> ring_;
    seconds when_ = forever;
  };

  seconds now_{0};
  std::vector<manual_alarm*> alarms_;
};

}  // namespace hookline
