// What stands in for the parts of C++20 that some standard libraries lack.

#include <hookline/support/detail/own_stop_token.hpp>
#include <hookline/support/detail/parse_number.hpp>
#include <hookline/support/format.hpp>

#include <atomic>
#include <chrono>
#include <cmath>
#include <functional>
#include <limits>
#include <optional>
#include <thread>

#include "catch.hpp"
#include "joining_thread.hpp"

namespace {

namespace own = hookline::detail::own;
using any_stop_callback = own::stop_callback<std::function<void()>>;

TEST_CASE("a stop calls each callback that is alive once, and a later one at once", "[support]") {
  own::stop_source source;
  int calls = 0;
  const any_stop_callback kept{source.get_token(), [&] { calls += 1; }};
  static_cast<void>(any_stop_callback{source.get_token(), [&] { calls += 10; }});
  CHECK(!source.get_token().stop_requested());
  CHECK(source.request_stop());
  CHECK(!source.request_stop());
  CHECK(source.get_token().stop_requested());
  CHECK(calls == 1);
  const any_stop_callback late{source.get_token(), [&] { calls += 100; }};
  CHECK(calls == 101);
}

TEST_CASE("a stop callback's destructor waits for another thread's call of it", "[support]") {
  own::stop_source source;
  std::atomic<int> stage = 0;
  std::optional<any_stop_callback> callback{std::in_place, source.get_token(), [&] {
                                              stage = 1;
                                              std::this_thread::sleep_for(std::chrono::milliseconds{20});
                                              stage = 2;
                                            }};
  const joining_thread stopper{[&] { source.request_stop(); }};
  while (stage == 0) std::this_thread::yield();
  callback.reset();
  CHECK(stage == 2);
}

TEST_CASE("every double is read back from its text, and other text is refused", "[support]") {
  using hookline::detail::parse_number;
  using limits = std::numeric_limits<double>;
  for (const double value : {0.0, 0.1, -1.5e300, limits::max(), limits::denorm_min(), -limits::infinity()}) {
    CHECK(parse_number<double>(fmt::format("{}", value)) == value);
  }
  CHECK(std::isnan(parse_number<double>("nan").value_or(0)));
  for (const char* text : {"", "-", "+1", " 1", "1 ", "1,5", "0x10", "1e", "1e999", "--1", "1-2"}) {
    CHECK(!parse_number<double>(text));
  }
}

}  // namespace
