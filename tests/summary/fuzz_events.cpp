// A libFuzzer target for the event reader. The files in oracle/ make a good seed corpus.

#include <hookline/summary/detail/record.hpp>
#include <hookline/summary/detail/rewind_finder.hpp>
#include <hookline/summary/summary.hpp>
#include <hookline/support/detail/utf8.hpp>
#include <hookline/support/os/file.hpp>

#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hl = hookline;

namespace {

/// Makes the checksums right, so that mutations reach what lies behind them.
std::string resealed(std::string bytes) {
  std::size_t size = 0;
  while (bytes.size() - size >= hl::detail::record_overhead) {
    const auto length = hl::detail::load<std::uint64_t>(&bytes[size]);
    if (length > bytes.size() - size - hl::detail::record_overhead) break;
    size += length + hl::detail::record_overhead;
  }
  hl::detail::seal_records(std::span{bytes}.first(size));
  return bytes;
}

/// The scalar reader's shortcut must see what the full parser sees, and an imported event must read back.
void read_as_file(std::string_view bytes) {
  static const auto path = fmt::format("/proc/self/fd/{}", ::memfd_create("events", 0));
  hl::detail::file{path, hl::detail::open_mode::overwrite}.write(bytes);

  std::vector<std::int64_t> parsed;
  hl::memory_writer copy;
  for (const auto& event : hl::read_events(path, {.skip_damage = true})) {
    for (const auto& value : event.values) {
      if (value.scalar && !value.tensor) parsed.push_back(event.step);
    }
    try {
      copy.import_event(event);
    } catch (const hl::error&) {
      continue;
    }
  }
  for (const auto& point : copy.scalars()) {
    if (!hl::detail::is_utf8(point.tag)) std::abort();
  }

  auto expected = parsed.begin();  // The scalar reader gives tensors besides.
  for (const auto& point : hl::read_scalars(path, {.skip_damage = true})) {
    if (expected != parsed.end() && point.step == *expected) ++expected;
  }
  if (expected != parsed.end()) std::abort();
  static_cast<void>(hl::detail::rewind_finder{path}.find_all());
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string bytes(data, data + size);
  read_as_file(bytes);
  read_as_file(resealed(bytes));
  return 0;
}
