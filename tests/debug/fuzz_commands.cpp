// A libFuzzer target: whatever is typed, the debugger answers in printable text and the run ends cleanly.

#include <hookline/debug/cli_debugger.hpp>
#include <hookline/hooks/feed.hpp>
#include <hookline/hooks/stop_at_step.hpp>
#include <hookline/session/monitored_session.hpp>
#include <hookline/support/detail/utf8.hpp>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>
#include <sstream>

namespace hl = hookline;
using namespace hl::literals;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  std::istringstream in{std::string{bytes, bytes + size}};
  std::ostringstream out;
  std::array<float, 240> model{};
  hl::monitored_session session{model, hl::cli_debugger{in, out}, hl::feed{[] { return hl::feeds("f"_k = 0.5); }},
                                hl::stop_at_step{8}};
  const auto result = session.train([&](auto& step) {
    if (step.number() == 4) model[7] = std::numeric_limits<float>::infinity();
    step.watch("a", hl::tensor_view{model.data(), {2, 15, 8}});
    step.watch("b", hl::tensor_view{hl::dtype::c64, {3, 2}, model.data()});
    step.watch("c", hl::tensor_view{hl::dtype::bf16, {4, 0, 2}, nullptr});
    step.watch("d [\x1b", std::array{true, false});
    return 1.0;
  });
  const auto text = out.str();
  const auto is_control = [](unsigned char letter) { return letter < ' ' && letter != '\n'; };
  if (!result.finished() || !hl::detail::is_utf8(text) || std::any_of(text.begin(), text.end(), is_control)) {
    std::abort();
  }
  return 0;
}
