#include <hookline/support/log.hpp>
#include <hookline/support/text.hpp>

#include <stdexcept>

#include "catch.hpp"
#include "scratch.hpp"

namespace hl = hookline;

TEST_CASE("messages go to the sink, and one that throws harms nothing", "[support]") {
  const captured_log log;
  const auto capture = hl::set_log_sink([](hl::log_level, std::string_view) { throw std::runtime_error{"broken"}; });
  hl::log(hl::log_level::info, "lost");
  hl::set_log_sink(capture);
  hl::log(hl::log_level::warning, "step {}", 7);
  CHECK(log.text() == "step 7\n");
}

TEST_CASE("control characters cannot reach a terminal", "[support]") {
  CHECK(hl::printable("a\x1b[2J\xC2\x9B\né", "\n") == "a\\x1b[2J\\x9b\né");
}
