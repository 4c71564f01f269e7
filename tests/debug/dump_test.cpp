#include <hookline/hooks/feed.hpp>

#include <limits>
#include <sstream>
#include <thread>

#include "fixtures.hpp"
#include "joining_thread.hpp"

namespace {

names tensors_in(const std::filesystem::path& path) {
  names found;
  const hl::tensor_file dump{path};
  for (const auto& entry : dump.entries()) found.push_back(entry.name);
  return found;
}

double number_in(const std::filesystem::path& path, std::string_view name, std::size_t flat = 0) {
  const hl::tensor_file dump{path};
  REQUIRE(dump.find(name) != nullptr);
  return hl::element_at(dump.find(name)->view, flat);
}

/// Step n watches "hidden" as {n, 10 n}, but the step `bad` has a NaN there.
void dump_steps(hl::dumping_debugger debugger, int steps, int bad = 0) {
  auto model = make_toy();
  hl::monitored_session session{model, std::move(debugger), hl::feed{[] { return hl::feeds("rate"_k = 0.5); }},
                                hl::stop_at_step{steps}};
  session.train([&](auto& step) {
    const auto number = static_cast<float>(step.number());
    std::vector<float> hidden{number, step.number() == bad ? std::numeric_limits<float>::quiet_NaN() : 10 * number};
    step.watch("hidden", hidden);
    hidden[0] = -1;
    ++model.steps;
    return step.outputs("loss"_k = 1 / number, "note"_k = "text");
  });
}

void dump_one_step(hl::dumping_debugger debugger, const auto& take_step) {
  std::int64_t model = 0;
  hl::monitored_session{model, std::move(debugger), hl::stop_at_step{1}}.train(take_step);
}

std::string browse(const std::filesystem::path& path, const std::string& commands) {
  std::istringstream in{commands};
  std::ostringstream out;
  hl::dump_browser{in, out}.browse(path);
  return out.str();
}

std::uintmax_t bytes_in(const std::filesystem::path& directory) {
  std::uintmax_t total = 0;
  for (const auto& item : std::filesystem::directory_iterator{directory}) total += item.file_size();
  return total;
}

}  // namespace

TEST_CASE("a dump holds the feeds, the watched tensors as they were, the outputs and the state", "[dump]") {
  const scratch_directory scratch;
  dump_steps(hl::dumping_debugger{scratch.path(), hl::every_steps{2}}, 5);
  REQUIRE(files_in(scratch.path()) == names{"step-2.safetensors", "step-4.safetensors"});
  const auto dump = scratch / "step-4.safetensors";
  CHECK(tensors_in(dump) == names{"feeds/rate", "hidden", "outputs/loss", "state/weights", "state/steps"});
  CHECK(number_in(dump, "feeds/rate") == 0.5);
  CHECK(number_in(dump, "hidden") == 4);
  CHECK(number_in(dump, "outputs/loss") == 0.25);
  CHECK(number_in(dump, "state/steps") == 4);
  check_says(hl::tensor_file{dump}.metadata().at("hookline.source.hidden"), "dump_test.cpp:");
}

TEST_CASE("a pattern or a function picks what is dumped", "[dump]") {
  const auto dumped = [](hl::tensor_selection watch) {
    const scratch_directory scratch;
    dump_steps(hl::dumping_debugger{scratch.path(), hl::every_steps{1}, {.watch = std::move(watch)}}, 2);
    return files_in(scratch.path()).empty() ? names{} : tensors_in(scratch / files_in(scratch.path()).front());
  };
  CHECK(dumped("hid|weights") == names{"hidden", "state/weights"});
  CHECK(dumped("state/") == names{"state/weights", "state/steps"});
  CHECK(dumped("idden").empty());
  CHECK(dumped([](std::string_view name) { return name.ends_with("loss"); }) == names{"outputs/loss"});
  CHECK(dumped([](std::int64_t step, std::string_view name) { return step == 2 && name == "hidden"; }) ==
        names{"hidden"});
  check_says(error_of([&] { dumped("a("); }), "'a(' is not a pattern");
}

TEST_CASE("what is not dumped is not worked out", "[dump]") {
  const scratch_directory scratch;
  auto model = make_toy();
  names evaluated;
  hl::monitored_session session{model, hl::dumping_debugger{scratch.path(), hl::every_steps{3}, {.watch = "wanted"}},
                                hl::stop_at_step{4}};
  session.train([&](auto& step) {
    const auto lazily = [&](const char* name) { return [&, name] { return evaluated.emplace_back(name).size(); }; };
    step.watch("wanted", lazily("a"));
    step.watch("other", lazily("b"));
    return step.outputs("wanted_too"_k = lazily("c"), "unwanted"_k = lazily("d"));
  });
  CHECK(evaluated == names{"a", "c"});
}

TEST_CASE("a second run leaves the first one's dumps as they were", "[dump]") {
  const scratch_directory scratch;
  dump_steps(hl::dumping_debugger{scratch.path()}, 1);
  const auto first = read_file(scratch / "step-1.safetensors");
  dump_steps(hl::dumping_debugger{scratch.path()}, 2, 1);
  CHECK(files_in(scratch.path()) == names{"step-1.2.safetensors", "step-1.safetensors", "step-2.safetensors"});
  CHECK(read_file(scratch / "step-1.safetensors") == first);
}

TEST_CASE("dumping stops within its budget, which counts earlier runs, and the run goes on", "[dump]") {
  const scratch_directory scratch;
  const captured_log log;
  dump_steps(hl::dumping_debugger{scratch.path()}, 1);
  const auto budget = 3 * bytes_in(scratch.path());
  dump_steps(hl::dumping_debugger{scratch.path(), hl::every_steps{1}, {.max_bytes = budget}}, 9);
  CHECK(bytes_in(scratch.path()) == budget);
  check_says(log.text(), "step 3 and later ones are not dumped");
  check_omits(log.text(), "step 4");
}

TEST_CASE("a dump that cannot be written does not end the run", "[dump]") {
  const scratch_directory scratch;
  const captured_log log;
  dump_one_step(hl::dumping_debugger{scratch / "dumps"}, [&] { std::filesystem::remove(scratch / "dumps"); });
  check_says(log.text(), "not dumped: cannot create");
}

TEST_CASE("a tensor's name never becomes a path, and never hides another tensor", "[dump]") {
  const scratch_directory scratch;
  dump_one_step(hl::dumping_debugger{scratch / "dumps", hl::every_steps{1}, {.watch = "[^s]"}}, [](auto& step) {
    for (const char* name : {"../../x", "a\"\n", "__metadata__", "caf\xe9", "x", "x#2", "x", "outputs/loss"}) {
      step.watch(name, 1);
    }
    return 2.F;
  });
  CHECK(files_in(scratch.path()) == names{"dumps"});
  CHECK(tensors_in(scratch / "dumps/step-1.safetensors") == names{"../../x", "a\"\n", "__metadata__#2",
                                                                  "caf\xef\xbf\xbd", "x", "x#2", "x#2#2",
                                                                  "outputs/loss", "outputs/loss#2"});
}

TEST_CASE("strided tensors, and tensors from several threads, are dumped whole", "[dump]") {
  const scratch_directory scratch;
  dump_one_step(hl::dumping_debugger{scratch.path()}, [](auto& step) {
    const std::array<float, 6> values{0, 1, 2, 3, 4, 5};
    step.watch("transposed", hl::tensor_view{hl::dtype::f32, {3, 2}, {1, 3}, values.data()});
    const auto work = [&] {
      for (int i = 0; i < 100; ++i) step.watch("part", i);
    };
    const joining_thread other{work};
    work();
  });
  CHECK(number_in(scratch / "step-1.safetensors", "transposed", 1) == 3);
  CHECK(tensors_in(scratch / "step-1.safetensors").size() == 202);
}

TEST_CASE("a step that throws is dumped as far as it got, with its error", "[dump]") {
  const scratch_directory scratch;
  const auto fail_half_way = [](auto& step) {
    step.watch("early", 7);
    throw hl::error{"out of memory"};
  };
  CHECK(error_of([&] { dump_one_step(hl::dumping_debugger{scratch.path()}, fail_half_way); }) == "out of memory");
  CHECK(number_in(scratch / "step-1.safetensors", "early") == 7);
  check_says(browse(scratch.path(), ""), "An error was thrown: out of memory");
}

TEST_CASE("the prompt moves through a directory of dumps in the order of their steps", "[dump]") {
  const scratch_directory scratch;
  dump_steps(hl::dumping_debugger{scratch.path()}, 12, 10);
  write_file(scratch / "step-007.safetensors", "somebody else's");
  const auto last_answer = [&](const std::string& commands) {
    const auto text = browse(scratch.path(), commands);
    return text.substr(text.rfind("hookline> ", text.rfind("hookline> ") - 1));
  };
  check_says(browse(scratch.path(), ""), "Dump 1 of 12: step 1, with 5 tensors");
  check_says(last_answer("run\npt hidden"), "[2, 20]");
  check_says(last_answer("run -t 8\npt hidden"), "[9, 90]");
  check_says(last_answer("run -u 11\nrun -u 3\npt hidden"), "[3, 30]");
  check_says(last_answer("run -t 9223372036854775807"), "This is the last.\nDump 12 of 12");
  check_says(last_answer("run -f has_inf_or_nan"), "step 10,");
  check_says(last_answer("run -f has_inf_or_nan"), "hidden  F32[2]  nan at [1]");
  check_says(last_answer("run -f has_inf_or_nan\nrun -f has_inf_or_nan"), "No tensor passes has_inf_or_nan");
  check_says(last_answer("pf rate"), "0.5");
}

TEST_CASE("the prompt passes over a damaged dump, opens a single file, and refuses a place with none", "[dump]") {
  const scratch_directory scratch;
  dump_steps(hl::dumping_debugger{scratch.path()}, 3, 3);
  std::filesystem::resize_file(scratch / "step-2.safetensors", 20);
  const auto text = browse(scratch.path(), "run -f has_inf_or_nan");
  check_says(text, "Dump 2 of 3: '" + (scratch / "step-2.safetensors").string());
  check_says(text, "Dump 3 of 3: step 3");
  check_says(browse(scratch / "step-3.safetensors", "run -f has_inf_or_nan"), "These pass");
  check_says(error_of([&] { browse(scratch / "missing", ""); }), "there are no dumps");
}

TEST_CASE("state that may hold NaN does not pass has_inf_or_nan, even from a dump", "[dump]") {
  const scratch_directory scratch;
  hl::may_hold_nan<float> model = std::numeric_limits<float>::quiet_NaN();
  hl::monitored_session{model, hl::dumping_debugger{scratch.path()}, hl::stop_at_step{1}}.train([] {});
  const auto text = browse(scratch.path(), "run -f has_inf_or_nan");
  check_says(text, "F32[]  nan");
  check_says(text, "No tensor passes");
}
