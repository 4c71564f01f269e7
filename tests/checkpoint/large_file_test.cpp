// Large files go past the system's cache.

#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>

#include <hookline/support/os/mapped_file.hpp>

#include <numeric>

#include "catch.hpp"
#include "fixtures.hpp"
#include "mocks.hpp"

namespace {

/// Several blocks, with an entry across the border of two and an end that is not on a page.
std::vector<std::vector<std::int32_t>> large_state() {
  std::vector state(3, std::vector<std::int32_t>(2'900'003));
  for (std::int32_t first = 0; auto& values : state) std::iota(values.begin(), values.end(), first += 7);
  return state;
}

double cached_share(const std::filesystem::path& path) {
  const hl::detail::mapped_file mapped{path};
  const auto bytes = mapped.bytes();
  std::vector<unsigned char> pages((bytes.size() / static_cast<std::size_t>(::getpagesize())) + 1);
  REQUIRE(::mincore(const_cast<char*>(bytes.data()), bytes.size(), pages.data()) == 0);
  const auto cached = std::ranges::count_if(pages, [](unsigned char page) { return (page & 1U) != 0; });
  return static_cast<double>(cached) / static_cast<double>(pages.size());
}

bool is_in_memory(const std::filesystem::path& directory) {
  struct statfs found{};
  return ::statfs(directory.c_str(), &found) == 0 && (found.f_type == TMPFS_MAGIC || found.f_type == RAMFS_MAGIC);
}

}  // namespace

TEST_CASE("a large checkpoint leaves the cache alone, and is whole even where direct writes are refused") {
  const scratch_directory scratch;
  const auto state = large_state();
  const bool in_background = GENERATE(true, false);
  const int refused_at = GENERATE(0, 1, INT_MAX);
  hl::checkpoint_store store{scratch.path(), {.in_background = in_background}};

  {
    const outage refusal{{.at = refused_at, .calls = 1, .cause = EINVAL, .only = "direct"}};
    store.save(state, {});
    store.wait();
    CHECK(outage::struck() == (refused_at == INT_MAX ? 0 : 1));
  }

  if (refused_at == INT_MAX && !is_in_memory(scratch.path()))
    CHECK(cached_share(hl::checkpoint_path(scratch.path(), 0)) < 0.01);
  std::vector<std::vector<std::int32_t>> loaded;
  hl::load_state(scratch.path(), loaded);
  CHECK(loaded == state);
}
