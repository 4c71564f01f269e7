#include "helpers.hpp"

#include <hookline/summary/detail/encoders/scalar.hpp>
#include <hookline/summary/detail/event_encoding.hpp>
#include <hookline/summary/detail/record_batch.hpp>
#include <hookline/summary/detail/record_reader.hpp>

#include <malloc.h>

#include <random>

namespace {

std::string framed(std::string_view payload) {
  hl::detail::record_batch batch;
  batch.add(std::string_view{}, payload);
  const auto sealed = batch.seal();
  return {reinterpret_cast<const char*>(sealed.data()), sealed.size()};
}

/// Scalars for the steps from 1, all of one size.
std::string scalar_records(int count) {
  std::string bytes;
  for (int step = 1; step <= count; ++step) {
    bytes += framed(hl::detail::event_head(step, 1) + hl::detail::scalar_event("loss", 1).body);
  }
  return bytes;
}

step_list drain(auto& reader) {
  step_list steps;
  while (const auto* item = reader.next()) steps.push_back(item->step);
  return steps;
}

void launch(const std::filesystem::path& run, int first, int last, float value) {
  hl::event_file_writer writer{run};
  writer.start_at(first);
  log_steps(writer, first, last, value);
}

}  // namespace

TEST_CASE("the checksum for short records agrees with the general one", "[summary]") {
  CHECK(hl::detail::record_checksum("123456789", 9) == 0xC78AB0E5);
  const auto bytes = scalar_records(10);
  for (std::size_t size = 8; size < 200; ++size) {
    const auto quick = hl::detail::with_short_checksum([&](auto checksum) { return checksum(bytes.data(), size); });
    REQUIRE(quick == hl::detail::record_checksum(bytes.data(), size));
  }
}

TEST_CASE("a file cut anywhere in its last record gives the rest once it is there", "[summary]") {
  const scratch_directory run;
  const auto whole = scalar_records(10);
  const auto last = whole.size() / 10 * 9;
  for (auto cut = last + 1; cut < whole.size(); ++cut) {
    write_file(run / "tfevents", whole.substr(0, cut));
    auto reader = hl::read_scalars(cut % 2 == 0 ? run.path() : run / "tfevents");
    CHECK(drain(reader) == steps_from(1, 9));
    CHECK(reader.status() == hl::read_status::incomplete_tail);
    CHECK(reader.offset() == last);
    hl::detail::file{run / "tfevents", hl::detail::open_mode::append}.write(whole.substr(cut));
    CHECK(drain(reader) == step_list{10});
    CHECK(reader.status() == hl::read_status::complete);
  }
}

TEST_CASE("zeros at the end of a file are a cut, wherever they start, and the run reads on", "[summary]") {
  const scratch_directory run;
  const auto whole = scalar_records(10);
  write_file(run / "tfevents.2", framed(hl::detail::event_head(11, 1) + hl::detail::scalar_event("loss", 1).body));
  auto expected = steps_from(1, 9);
  expected.push_back(11);
  for (auto cut = whole.size() / 10 * 9; cut < whole.size(); ++cut) {
    write_file(run / "tfevents.1", whole.substr(0, cut) + std::string(cut % 2 == 0 ? 200'000 : 100, '\0'));
    CHECK(steps_in(run.path()) == expected);
    auto reader = hl::read_scalars(run / "tfevents.1");
    CHECK(drain(reader).size() == 9);
    CHECK(reader.status() == hl::read_status::incomplete_tail);
  }
  write_file(run / "tfevents.1", whole + std::string(200'000, '\0') + whole);
  CHECK_THROWS_WITH(steps_in(run.path()), mentions("is corrupt"));
}

TEST_CASE("a Git LFS pointer in place of an event file is called one", "[summary]") {
  const scratch_directory run;
  write_file(run / "tfevents", "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n");
  CHECK_THROWS_WITH(steps_in(run.path()), mentions("Git LFS pointer"));
}

TEST_CASE("a changed byte stops a reader at that record, unless it is told to skip", "[summary]") {
  const scratch_directory run;
  const auto size = scalar_records(1).size();
  for (std::size_t place = 4 * size; place < 5 * size; ++place) {
    auto bytes = scalar_records(10);
    bytes[place] ^= 0x10;
    write_file(run / "tfevents", bytes);
    auto reader = hl::read_scalars(run.path());
    CHECK(drain(reader) == steps_from(1, 4));
    CHECK(drain(reader).empty());
    CHECK(reader.status() == hl::read_status::corrupt);
    CHECK(reader.offset() == 4 * size);
    CHECK_THROWS_WITH(steps_in(run.path()), mentions(fmt::format("tfevents' is corrupt at byte {}", 4 * size)));

    auto skipping = hl::read_events(run.path(), {.skip_damage = true});
    CHECK(drain(skipping) == step_list{1, 2, 3, 4, 6, 7, 8, 9, 10});
    CHECK(skipping.skipped() == 1);
  }
}

TEST_CASE("an absurd length with a right checksum allocates nothing", "[summary]") {
  const scratch_directory run;
  const std::uint64_t length = GENERATE(UINT64_MAX, UINT64_MAX - 15, std::uint64_t{1} << 40U, std::uint64_t{1} << 30U);
  std::string header(hl::detail::record_header_size, '\0');
  char* checksum = hl::detail::store(header.data(), length);
  hl::detail::store(checksum, hl::detail::record_checksum(header.data(), sizeof length));
  write_file(run / "tfevents", scalar_records(4) + header + scalar_records(10).substr(header.size()));
  auto reader = hl::read_scalars(run.path());
  CHECK(drain(reader) == steps_from(1, 4));
  CHECK(reader.status() == (length > INT32_MAX ? hl::read_status::corrupt : hl::read_status::incomplete_tail));
}

TEST_CASE("a record that is not an event is damage too", "[summary]") {
  const scratch_directory run;
  write_file(run / "tfevents", scalar_records(2) + framed("\x2A\x7F") + scalar_records(1));
  auto reader = hl::read_events(run.path());
  CHECK(drain(reader) == step_list{1, 2});
  CHECK(drain(reader).empty());
  CHECK(reader.offset() == scalar_records(2).size());
  CHECK_THROWS_WITH(reader.check(), mentions("malformed protobuf"));
  auto skipping = hl::read_scalars(run.path(), {.skip_damage = true});
  CHECK(drain(skipping) == step_list{1, 2, 1});
}

TEST_CASE("mangled events are parsed or refused", "[summary]") {
  std::mt19937 random{5};
  int refused = 0;
  for (const auto& file : files_in(oracle_directory())) {
    hl::detail::record_reader records{file};
    while (const auto payload = records.next()) {
      for (int i = 0; i < 30; ++i) {
        std::string bytes{*payload};
        bytes[random() % bytes.size()] = static_cast<char>(random());
        try {
          hl::memory_writer{}.import_event(bytes);
        } catch (const hl::error&) {
          ++refused;
        }
      }
    }
  }
  CHECK(refused > 100);
}

TEST_CASE("a missing path is an error, and an empty run has no points", "[summary]") {
  const scratch_directory run;
  CHECK_THROWS_WITH(hl::read_scalars(run / "typo"), mentions("typo"));
  write_file(run / "notes.txt", "not events");
  CHECK(steps_in(run.path()).empty());
}

TEST_CASE("a run's directory gives each step once, from the launch that kept it", "[summary]") {
  const scratch_directory run;
  launch(run.path(), 1, 150, 1);
  const auto killed = files_in(run.path()).back();
  std::filesystem::resize_file(killed, std::filesystem::file_size(killed) - 3);
  launch(run.path(), 121, 130, 2);
  launch(run.path(), 101, 200, 3);
  CHECK(steps_in(run.path()) == steps_from(1, 200));
  for (const auto& point : hl::read_scalars(run.path())) REQUIRE(point.value == (point.step <= 100 ? 1 : 3));
  CHECK(steps_in(killed) == steps_from(1, 149));
}

TEST_CASE("a follower is given new points, and is told of each rewind", "[summary]") {
  const scratch_directory run;
  hl::scalar_follower follower{run.path()};
  const auto poll = [&] {
    std::string news;
    follower.poll([&](const hl::scalar_point& point) { news += fmt::format("{} ", point.step); },
                  [&](std::int64_t step) { news += fmt::format("back:{} ", step); });
    return news;
  };
  CHECK(poll().empty());
  hl::event_file_writer writer{run.path()};
  writer.start_at(1);
  log_steps(writer, 1, 2);
  writer.flush();
  CHECK(poll() == "1 2 ");
  log_steps(writer, 3, 4);
  writer.close();
  launch(run.path(), 3, 5, 0);
  CHECK(poll() == "3 4 back:3 3 4 5 ");
  launch(run.path(), 6, 6, 0);
  CHECK(poll() == "6 ");
  CHECK(poll().empty());
}

TEST_CASE("a tensor is a scalar if its tag's first value said so", "[summary]") {
  const scratch_directory run;
  hl::event_file_writer writer{run.path()};
  writer.generic("loss", 1, hl::summary_metadata{.plugin_name = "scalars"}, "", 1);
  hl::event bare;
  bare.step = 2;
  for (const char* tag : {"loss", "unknown"}) {
    auto& value = bare.values.emplace_back();
    value.tag = tag;
    value.tensor = {hl::dtype::f32, {}, std::string(4, '\0')};
  }
  writer.import_event(bare);
  writer.close();
  CHECK(steps_in(run.path()) == step_list{1, 2});
}

TEST_CASE("five million scalars in both forms stream in order and in constant memory", "[summary][large]") {
  constexpr int count = 5'000'000;
  const scratch_directory run;
  hl::event_file_writer writer{run.path()};
  const hl::summary_metadata as_scalar{.plugin_name = "scalars"};
  for (int step = 0; step < count; ++step) {
    if (step % 50 == 0) {
      writer.generic("tensor", step, as_scalar, "", step);
    } else {
      writer.scalar("plain", step, step);
    }
  }
  writer.close();

#ifndef _WIN32
  const auto heap = [] { return ::mallinfo2().uordblks + ::mallinfo2().hblkhd; };
#else
  const auto heap = [] {
    std::size_t used = 0;
    for (_HEAPINFO block{}; ::_heapwalk(&block) == _HEAPOK;) used += block._useflag == _USEDENTRY ? block._size : 0;
    return used;
  };
#endif
  const auto allowed = heap() + (std::size_t{1} << 20U);
  int in_order = 0;
  for (const auto& point : hl::read_scalars(run.path())) {
    if (point.step == in_order && point.value == static_cast<float>(in_order)) ++in_order;
    if (point.step % 500'000 == 0) CHECK(heap() < allowed);
  }
  CHECK(in_order == count);
}

TEST_CASE("an event holds nothing of the one before", "[summary]") {
  const scratch_directory run;
  hl::event_file_writer writer{run.path()};
  for (int step = 1; step <= 100; ++step) {
    step % 3 == 0 ? writer.text("note", "hello", step) : writer.scalar(std::string(step, 'x'), step, step);
  }
  writer.close();
  int step = 0;
  for (const auto& event : hl::read_events(run.path())) {
    REQUIRE(event.step == step);
    REQUIRE(event.file_version.empty() == (step > 0));
    for (const auto& value : event.values) {
      REQUIRE(value.strings.has_value() == (step % 3 == 0));
      REQUIRE(value.tag == (step % 3 == 0 ? "note" : std::string(step, 'x')));
      REQUIRE(value.scalar.value_or(0) == static_cast<float>(step % 3 == 0 ? 0 : step));
    }
    ++step;
  }
  CHECK(step == 101);
}
