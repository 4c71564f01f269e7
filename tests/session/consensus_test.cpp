#include <hookline/session/detail/lone_consensus.hpp>

#include "catch.hpp"
#include "toy.hpp"

namespace {

struct lone_run {
  hl::run_status status;
  hl::session_options options;
  hl::state_parts state;
  hl::detail::lone_consensus alone;

  lone_run() { alone.join({status, options, state}); }
};

TEST_CASE_METHOD(lone_run, "a lone process saves when it wants to and can, unless it has failed") {
  using enum hl::consensus::decision;
  CHECK(alone.decide(true) == no_save);
  status.set_wants_save(true);
  CHECK(alone.decide(false) == no_save);
  CHECK(alone.decide(true) == save);
  status.interrupt(SIGTERM);
  CHECK(alone.decide(true) == save);
  status.fail("broken");
  CHECK(alone.decide(true) == no_save);
}

TEST_CASE_METHOD(lone_run, "a lone process stops as soon as it asks to, and its errors are its own") {
  CHECK_FALSE(alone.has_stopped());
  status.request_stop();
  CHECK(alone.has_stopped());

  const auto thrown = std::make_exception_ptr(hl::error{"broken"});
  CHECK(alone.share_error(thrown) == thrown);
  CHECK((alone.agree_to_recover(true) && !alone.agree_to_recover(false)));
  CHECK_FALSE(alone.sit_out_until(5));
}

TEST_CASE("the weightiest reason to stop and the first message count, and the coordinator's stop counts least") {
  hl::run_status status;
  status.set_coordinator_stopped(true);
  CHECK((status.reason() == hl::stop_reason::requested && !status.is_stop_final()));
  status.interrupt(SIGTERM);
  CHECK(status.result().exit_code() == 128 + SIGTERM);

  status.fail("first", hl::stop_reason::non_finite);
  status.fail("second");
  status.request_stop(hl::stop_reason::step_limit);
  CHECK(status.reason() == hl::stop_reason::non_finite);
  CHECK(status.message() == "first");
}

}  // namespace
