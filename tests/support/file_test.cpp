#include <hookline/support/os/directory.hpp>
#include <hookline/support/os/file.hpp>
#include <hookline/support/os/mapped_file.hpp>

#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

#include "catch.hpp"
#include "scratch.hpp"

namespace hl = hookline;

TEST_CASE("a file reads back what was written, in place or at the end", "[support]") {
  const scratch_directory scratch;
  auto file = hl::detail::file::create_new(scratch / "f");
  file.write("hello world");
  file.write_at(6, std::as_bytes(std::span{std::string_view{"there!"}}));
  file.close();
  CHECK(read_file(scratch / "f") == "hello there!");
}

TEST_CASE("a failed file operation names the action, the path and the cause", "[support]") {
  const scratch_directory scratch;
  write_file(scratch / "f", "");
  CHECK_THROWS_WITH(hl::detail::file::open_to_read(scratch / "gone"),
                    mentions("cannot open") && mentions("gone") && mentions("No such file"));
  CHECK_THROWS_WITH(hl::detail::file::create_new(scratch / "f"), mentions("File exists"));
  CHECK_THROWS_AS(hl::detail::file::open_to_read(scratch / "f").write("x"), hl::io_error);
  CHECK_THROWS_WITH(hl::detail::make_directories(scratch / "f/below"), mentions("f/below"));
}

#ifndef _WIN32
TEST_CASE("no file takes the place of a standard descriptor that is closed", "[support]") {
  const scratch_directory scratch;
  write_file(scratch / "old", "");
  const auto child = ::fork();
  if (child == 0) {
    for (const int standard : {0, 1, 2}) ::close(standard);
    const auto read = hl::detail::file::open_to_read(scratch / "old");
    const auto written = hl::detail::file::create_new(scratch / "new");
    ::_exit(read.descriptor() > 2 && written.descriptor() > 2 && ::write(2, "log", 3) < 0 ? 0 : 1);
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  CHECK(status == 0);
  CHECK(read_file(scratch / "new").empty());
}
#endif

TEST_CASE("a file that is open or mapped can be replaced and deleted, and its reader keeps the old bytes",
          "[support]") {
  const scratch_directory scratch;
  write_file(scratch / "f", "old");
  write_file(scratch / "g", "new");
  {
    const hl::detail::mapped_file first{scratch / "f"};
    CHECK_FALSE(hl::detail::rename_file(scratch / "g", scratch / "f"));
    const hl::detail::mapped_file second{scratch / "f"};
    CHECK_FALSE(hl::detail::remove_file(scratch / "f"));
    CHECK(hl::detail::is_missing(scratch / "f"));
    hl::detail::file::create_new(scratch / "f").write("third");
    CHECK(first.bytes() == "old");
    CHECK(second.bytes() == "new");
  }
  CHECK(hl::detail::names_in(scratch.path()) == std::vector<std::string>{"f"});
  CHECK(read_file(scratch / "f") == "third");
}

TEST_CASE("offsets and sizes may pass 32 bits", "[support]") {
  const scratch_directory scratch;
  constexpr std::uint64_t offset = (std::uint64_t{1} << 32U) + 5;
  const std::array written{std::byte{7}};
  hl::detail::file::create_new(scratch / "f").write_at(offset, written);
  const auto file = hl::detail::file::open_to_read(scratch / "f");
  std::array<std::byte, 2> read{};
  CHECK(file.size() == offset + 1);
  CHECK(file.read_at(offset, read) == 1);
  CHECK(read[0] == written[0]);
}

TEST_CASE("a path that a shell should have expanded is refused", "[support]") {
  const auto names_the_cause = mentions("'~/hookline-run' starts with '~', which only a shell expands");
  CHECK_THROWS_WITH(hl::detail::pinned("~/hookline-run"), names_the_cause);
  CHECK_THROWS_WITH(hl::detail::make_directories("~/hookline-run"), names_the_cause);
  CHECK_THROWS_WITH(hl::detail::make_durable_directories("~/hookline-run"), names_the_cause);
  CHECK_THROWS_WITH(hl::detail::names_in("~/hookline-run"), names_the_cause);
  CHECK_THROWS_WITH(hl::detail::file::open_to_read("~/hookline-run"), names_the_cause);
  CHECK_NOTHROW(hl::detail::pinned("./~/hookline-run"));
  CHECK_NOTHROW(hl::detail::pinned("~draft"));
}
