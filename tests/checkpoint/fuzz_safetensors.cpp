// A libFuzzer target: any bytes either load or are refused with an hl::error. Seed it with oracle/ and format-1/.

#include <hookline/checkpoint/checkpoint.hpp>
#include <hookline/checkpoint/detail/header_reader.hpp>
#include <hookline/support/os/file.hpp>

#include <sys/mman.h>

#include <cstdlib>
#include <map>

namespace hl = hookline;

namespace {

using counts = std::map<int, std::optional<std::int64_t>>;
using labels = std::map<std::string, std::vector<std::string>>;

struct varied {
  BOOST_HANA_DEFINE_STRUCT(varied, (std::vector<float>, float32), (std::vector<bool>, mask), (counts, slots),
                           (labels, names), (std::minstd_rand, engine), (hl::snapshot, best));
};

void load_in_every_way(const std::filesystem::path& path) {
  const hl::tensor_file file{path};
  static_cast<void>(hl::checkpoint_metadata_of(file.metadata()));
  std::map<std::string, hl::host_tensor> tensors;
  hl::load_state(path, tensors);
  if (hl::first_difference(hl::snapshot::of(file.entries()), file.entries())) std::abort();
  varied state{};
  hl::warm_start(path, state, {.skip_mismatched = true});
  hl::load_state(path, state);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto path = [] {
    hl::set_log_sink([](hl::log_level, std::string_view) {});
    return std::filesystem::path{fmt::format("/proc/self/fd/{}", ::memfd_create("input", 0))};
  }();
  std::string bytes{reinterpret_cast<const char*>(data), size};
  try {
    // Checksums are put right, or no mutation of one of our own files would get past them.
    if (auto head = std::string{hl::detail::head_of(bytes, "input")}; hl::detail::is_sealed(head)) {
      hl::detail::seal(head, hl::detail::crc32c(std::as_bytes(std::span{bytes}).subspan(head.size())));
      bytes.replace(0, head.size(), head);
    }
    hl::detail::file{path, hl::detail::open_mode::overwrite}.write(bytes);
    load_in_every_way(path);
  } catch (const hl::error&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer.
  }
  return 0;
}
