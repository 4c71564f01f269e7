#include "helpers.hpp"

#include <cstring>
#include <thread>

namespace {

struct counted_device_tensor {
  int* copies;
};

std::vector<std::string> tags_in(const hl::memory_writer& writer) {
  std::vector<std::string> tags;
  for (const auto& point : writer.scalars()) tags.push_back(point.tag);
  return tags;
}

}  // namespace

template <>
struct hookline::tensor_traits<counted_device_tensor> {
  static tensor_view view(const counted_device_tensor&) { return {dtype::f32, {1, 1}, nullptr}; }
  static void to_host(const counted_device_tensor& value, std::span<std::byte> target) {
    ++*value.copies;
    std::memset(target.data(), 0, target.size());
  }
};

TEST_CASE("a tag is its family, its scopes and its name", "[summary]") {
  hl::memory_writer writer;
  {
    const hl::name_scope outer{"outer"};
    const hl::name_scope inner{"inner/"};
    writer.scalar("a b(é)", 1, 1);
    writer.at(1).scalar(hl::in_family("family", "n"), 1);
    std::thread{[&] { writer.scalar("elsewhere", 1, 1); }}.join();
  }
  writer.scalar(std::string{"plain"}, 1, 1);
  CHECK(tags_in(writer) ==
        std::vector<std::string>{"outer/inner/a b(é)", "family/outer/inner/n", "elsewhere", "plain"});
  CHECK_THROWS_WITH(writer.scalar("", 1, 1), mentions("needs a name"));
}

TEST_CASE("a tag that is not UTF-8 is repaired", "[summary]") {
  const captured_log log;
  hl::memory_writer writer;
  for (const char* tag : {"long enough \xC3", "\xC0\x80", "\xED\xA0\x80", "\xF0\x9F\x98\x80"}) writer.scalar(tag, 1, 1);
  CHECK(tags_in(writer) ==
        std::vector<std::string>{"long enough \uFFFD", "\uFFFD\uFFFD", "\uFFFD\uFFFD\uFFFD", "\U0001F600"});
}

TEST_CASE("the innermost recording condition decides", "[summary]") {
  hl::memory_writer writer;
  CHECK(hl::should_record_summaries());
  {
    const auto never = hl::never_record_summaries();
    writer.scalar("never", 1, 1);
    CHECK_FALSE(writer.at(1));
    {
      const auto always = hl::always_record_summaries();
      writer.scalar("always", 1, 1);
    }
    bool is_wanted = false;
    const hl::record_summaries_if wanted{[&] { return is_wanted; }};
    writer.scalar("unwanted", 1, 1);
    is_wanted = true;
    writer.scalar("wanted", 1, 1);
  }
  CHECK(tags_in(writer) == std::vector<std::string>{"always", "wanted"});
  CHECK_THROWS_WITH(hl::record_summaries_every_n_steps(0), mentions("positive"));
}

TEST_CASE("over a million steps, the log and the work follow the recording interval", "[summary]") {
  const scratch_directory run;
  hl::event_file_writer writer{run.path()};
  int computed = 0;
  const auto seldom = hl::record_summaries_every_n_steps(100);
  for (int step = 1; step <= 1'000'000; ++step) {
    writer.scalar("loss", 1, step);
    const auto rarely = hl::record_summaries_every_n_steps(100'000);
    writer.histogram("weights", [&] { return std::vector(1000, ++computed); }, step);
  }
  writer.close();
  CHECK(steps_in(run.path()).size() == 10'000);
  CHECK(computed == 10);
  CHECK(std::filesystem::file_size(files_in(run.path()).at(0)) < 500'000);
}

TEST_CASE("a value is neither computed nor brought to the host unless it is recorded", "[summary]") {
  int uses = 0;
  const counted_device_tensor on_device{&uses};
  const auto record_all = [&](auto recorder) {
    recorder.scalar("scalar", on_device);
    recorder.histogram("histogram", on_device);
    recorder.image("image", on_device, {.normalize = true});
    recorder.audio("audio", on_device, 8000);
    recorder.pr_curve("pr_curve", on_device, on_device);
    recorder.generic("generic", on_device);
    recorder.text("text", [&] { return std::to_string(++uses); });
    recorder.mesh("mesh", [&] { return std::vector(3, ++uses); });
  };
  hl::memory_writer memory;
  hl::null_writer null;
  hl::event_file_writer switched_off{""};
  record_all(hl::summary_recorder<hl::memory_writer>{nullptr, 1});
  record_all(null.at(1));
  record_all(switched_off.at(1));
  {
    const hl::record_summaries_if odd{[](std::int64_t step) { return step % 2 == 1; }};
    record_all(memory.at(2));
  }
  CHECK(uses == 0);
  record_all(memory.at(3));
  CHECK(uses == 9);
  CHECK(memory.events().size() == 8);
  CHECK(memory.events().back().step == 3);
}
