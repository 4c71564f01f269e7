// A libFuzzer target: any bytes either load or are refused with an hl::error, as a file and as an index of shards.
// Seed it with oracle/, format-1/, format-2/ and fuzz_seeds/.

#include <hookline/checkpoint/checkpoint.hpp>
#include <hookline/checkpoint/detail/header_reader.hpp>
#include <hookline/checkpoint/detail/shard_index.hpp>
#include <hookline/support/detail/temporary_directory.hpp>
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

/// Loads the bytes as the index of a folder that has the shards "a" and "b". No shard may lie outside that folder.
void load_as_index(std::string_view bytes) {
  static const hl::detail::temporary_directory folder;
  [[maybe_unused]] static const bool has_shards = [] {
    hl::save_state(folder / "a", std::map<std::string, std::vector<hl::bfloat16>>{{"float32", {{1}, {2}}}});
    hl::save_state(folder / "b", std::map<std::string, int>{{"slots.1", 1}, {"slots.2", 2}});
    return true;
  }();
  for (const auto& [shard, names] : hl::detail::index_parser{"input"}.parse(bytes)) {
    if (!(folder / shard).lexically_normal().string().starts_with(folder.path().lexically_normal().string()))
      std::abort();
  }
  hl::detail::file{folder / "model.safetensors.index.json", hl::detail::open_mode::overwrite}.write(bytes);
  varied state{};
  hl::warm_start(folder.path(), state, {.skip_mismatched = true});
  std::map<std::string, hl::host_tensor> tensors;
  hl::load_state(folder.path(), tensors);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto path = [] {
    hl::set_log_sink([](hl::log_level, std::string_view) {});
    return std::filesystem::path{fmt::format("/proc/self/fd/{}", ::memfd_create("input", 0))};
  }();
  std::string bytes{reinterpret_cast<const char*>(data), size};
  try {
    load_as_index(bytes);
  } catch (const hl::error&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer.
  }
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
