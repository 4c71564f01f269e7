#include <hookline/support/os/directory.hpp>
#include <hookline/support/os/file.hpp>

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
