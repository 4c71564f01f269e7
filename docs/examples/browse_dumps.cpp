// Opens the debugger's prompt on a directory of dumps, or on any one safetensors file.

#include <hookline/debug/dump_browser.hpp>

namespace hl = hookline;

int main(int argc, char** argv) try {
  if (argc != 2) {
    fmt::print(stderr, "usage: browse_dumps DIRECTORY | FILE\n");
    return 2;
  }
  // [browse]
  hl::dump_browser browser;
  browser.browse(argv[1]);
  // [/browse]
} catch (const hl::error& failure) {
  hl::log(hl::log_level::error, "{}", failure.what());
  return 1;
}
