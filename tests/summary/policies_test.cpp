#include "helpers.hpp"

#include <type_traits>

static_assert(hl::summary_writer<hl::event_file_writer> && hl::summary_writer<hl::csv_writer>);
static_assert(hl::summary_writer<hl::memory_writer> && hl::summary_writer<hl::null_writer>);
static_assert(hl::summary_writer<hl::tee_writer<hl::null_writer, hl::csv_writer>>);
static_assert(!hl::summary_writer<std::string> && std::is_empty_v<hl::null_writer>);

namespace {

/// A CSV file without its column of times.
std::string timeless_rows(const std::filesystem::path& path) {
  auto text = read_file(path);
  for (auto end = text.find('\n'); end != std::string::npos;) {
    const auto comma = text.rfind(',', end);
    end = text.erase(comma, end - comma).find('\n', comma + 1);
  }
  return text;
}

}  // namespace

TEST_CASE("START waits for an event, and lets a session log of an earlier step go first", "[summary]") {
  const hl::memory_writer kept;
  auto writer = kept;
  writer.start_at(11);
  CHECK(kept.events().empty());
  writer.log_checkpoint("ckpt-10", 10);
  log_steps(writer, 12, 13);
  const auto events = kept.events();
  REQUIRE(events.size() == 4);
  CHECK(events[0].session->checkpoint_path == "ckpt-10");
  CHECK(events[1].session->status == hl::session_status::start);
  CHECK(events[1].step == 11);
}

TEST_CASE("a tee computes a value once, and reaches every writer though one fails", "[summary]") {
  const scratch_directory scratch;
  write_file(scratch / "file", "");
  const hl::memory_writer first;
  const hl::memory_writer last;
  hl::tee_writer tee{first, hl::event_file_writer{scratch / "file/run"}, last};
  int computed = 0;
  CHECK_THROWS_AS(tee.scalar("loss", [&] { return ++computed; }, 1), hl::io_error);
  CHECK(computed == 1);
  CHECK(first.scalars().size() == 1);
  CHECK(last.scalars().size() == 1);
  CHECK(tee.directory() == scratch / "file/run");
}

TEST_CASE("a CSV file has each step once after a resume", "[summary]") {
  const scratch_directory scratch;
  const auto path = scratch / "out/scalars.csv";
  hl::csv_writer first{path};
  first.start_at(1);
  first.sync();
  CHECK_FALSE(std::filesystem::exists(scratch / "out"));
  log_steps(first, 1, 4, 0.1F);
  first.histogram("left out", 1, 4);
  first.close();
  write_file(path, read_file(path) + "1,\"cut short by a ki");

  hl::csv_writer second{path};
  second.start_at(3);
  log_steps(second, 3, 5, 2);
  second.start_at(5);
  log_steps(second, 5, 5, 3);
  second.close();
  CHECK(timeless_rows(path) ==
        "step,tag,value\n1,\"loss\",0.1\n2,\"loss\",0.1\n3,\"loss\",2\n4,\"loss\",2\n5,\"loss\",3\n");
}

TEST_CASE("a tag stays text in a spreadsheet", "[summary]") {
  const auto cell = [](const char* tag) {
    const auto row = hl::csv_row({tag, 1, 2, 3});
    return row.substr(2, row.size() - std::string_view{"1,,2,3.000\n"}.size());
  };
  CHECK(cell("a,\"b\"\n") == R"("a,""b""\x0a")");
  for (const char* tag : {"=1+1", "+1", "-1", "@sum", " =1", "1/2", "1e5", "TRUE", "'a"}) {
    CHECK(cell(tag) == fmt::format("\"'{}\"", tag));
  }
}

TEST_CASE("a CSV writer leaves someone else's file alone", "[summary]") {
  const scratch_directory scratch;
  write_file(scratch / "data.csv", "name,age\n");
  hl::csv_writer writer{scratch / "data.csv"};
  CHECK_THROWS_WITH(writer.scalar("loss", 1, 1), mentions("data.csv"));
  CHECK(read_file(scratch / "data.csv") == "name,age\n");
}
