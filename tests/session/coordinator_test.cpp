#include <atomic>
#include <latch>
#include <thread>

#include "catch.hpp"
#include "scratch.hpp"
#include "toy.hpp"

namespace {

TEST_CASE("a coordinator keeps the first error, whenever it comes") {
  hl::coordinator coord;
  CHECK(!coord.wait_for_stop(1ms));
  coord.request_stop();
  coord.request_stop(hl::end_of_input{});
  CHECK_NOTHROW(coord.raise_requested_exception());
  coord.stop_on_exception([] { throw std::runtime_error{"first"}; });
  coord.request_stop(std::runtime_error{"second"});
  CHECK(coord.wait_for_stop());
  CHECK_THROWS_WITH(coord.join(), "first");
  CHECK_THROWS_WITH(coord.request_stop(std::runtime_error{"late"}), "late");

  coord.clear_stop();
  CHECK(!coord.should_stop());
  CHECK_NOTHROW(coord.join());
}

TEST_CASE("one thread's error stops the others, whichever way they were started") {
  hl::coordinator coord;
  std::atomic<int> stopped = 0;
  const auto until_stopped = [&](const hl::stop_token& token) {
    while (!token.stop_requested()) std::this_thread::yield();
    ++stopped;
  };
  coord.start_thread("own", until_stopped);
#ifdef __cpp_lib_jthread
  STATIC_REQUIRE(std::is_same_v<hl::stop_token, std::stop_token>);
  coord.register_thread("jthread", std::jthread{until_stopped});
#else
  coord.start_thread("in place of a jthread", until_stopped);
#endif
  coord.register_thread("thread", std::thread{until_stopped, coord.stop_token()});
  coord.start_thread("failing", [] { throw std::runtime_error{"boom"}; });
  CHECK_THROWS_WITH(coord.join(), "boom");
  CHECK(stopped == 3);
}

TEST_CASE("join waits for threads that end by themselves, and requests no stop") {
  hl::coordinator coord;
  bool ran = false;
  coord.start_thread("short", [&] {
    std::this_thread::sleep_for(10ms);
    ran = true;
  });
  coord.join(0s);
  CHECK(ran);
  CHECK(!coord.should_stop());
}

TEST_CASE("a thread that outlasts the grace period is named") {
  const captured_log log;
  const auto release = std::make_shared<std::latch>(1);
  SECTION("in an error from join") {
    hl::coordinator coord;
    coord.start_thread("stubborn", [release] { release->wait(); });
    coord.request_stop();
    CHECK_THROWS_WITH(coord.join(10ms), mentions("'stubborn'"));
  }
  SECTION("in a session's log") {
    toy model{};
    hl::monitored_session session{model, hl::session_options{.stop_grace_period = 10ms}};
    session.coordinator().start_thread("stubborn", [release] { release->wait(); });
    CHECK(session.close().exit_code() == 0);
    CHECK_THAT(log.text(), mentions("'stubborn'"));
  }
  release->count_down();
}

TEST_CASE("a looper runs until the stop, and its error is reported") {
  hl::coordinator coord;
  int calls = 0;
  coord.loop("looper", GENERATE(0ms, 1ms), [&] {
    if (++calls == 5) throw std::runtime_error{"fifth"};
  });
  CHECK_THROWS_WITH(coord.join(), "fifth");
  CHECK(calls == 5);
}

TEST_CASE("a looper with a long interval runs at once, and stops at once") {
  hl::coordinator coord;
  int calls = 0;
  coord.loop("looper", 1h, [&] {
    ++calls;
    coord.request_stop();
  });
  coord.join();
  CHECK(calls == 1);
}

TEST_CASE("a coordinator that is destroyed stops its threads, and logs an error that nobody collected") {
  const captured_log log;
  {
    hl::coordinator coord;
    coord.start_thread("late", [&] {
      coord.wait_for_stop();
      throw std::runtime_error{"unheard"};
    });
  }
  CHECK_THAT(log.text(), mentions("unheard"));
}

}  // namespace
