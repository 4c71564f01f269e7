#pragma once

#include <hookline/support/clock.hpp>

#include <functional>
#include <memory>
#include <vector>

namespace hookline {

/// A clock for tests, on one thread: time passes only in `advance` and `sleep_for`, which ring the alarms there and
/// then.
class manual_clock : public clock {
 public:
  void advance(seconds length);

  [[nodiscard]] seconds now() const override { return now_; }
  [[nodiscard]] seconds wall_time() const override { return now_; }
  void sleep_for(seconds length) override;
  [[nodiscard]] std::unique_ptr<alarm> make_alarm(std::function<void()> ring) override;

 private:
  class manual_alarm final : public alarm {
   public:
    manual_alarm(manual_clock& owner, std::function<void()> ring);
    manual_alarm(const manual_alarm&) = delete;
    ~manual_alarm() override;

    void set(seconds when) override;

    void ring_if_due();

   private:
    manual_clock& owner_;
    std::function<void()> ring_;
    seconds when_ = forever;
  };

  seconds now_{0};
  std::vector<manual_alarm*> alarms_;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/support/impl/manual_clock.ipp>
#endif
