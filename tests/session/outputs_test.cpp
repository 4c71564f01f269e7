#include <memory>
#include <span>

#include "catch.hpp"
#include "scratch.hpp"
#include "toy.hpp"

namespace {

template <hl::key_name Name, class T>
struct collect {
  using fetches = hl::keys<Name>;
  hl::every_steps cadence;
  std::vector<T>* seen;

  void after_run(auto& /*step*/, const auto& values) const {
    STATIC_REQUIRE(!std::remove_cvref_t<decltype(values)>::contains("other"_k));
    seen->push_back(values[hl::key<Name>{}]);
  }
};

TEST_CASE("a lazy output is worked out once, and only when a due hook fetches it") {
  toy model{};
  std::vector<int> by_two;
  std::vector<int> by_four;
  step_list others;
  int calls = 0;
  hl::monitored_session{model, collect<"lazy", int>{hl::every_steps{2}, &by_two},
                        collect<"lazy", int>{hl::every_steps{4}, &by_four}, due_steps{hl::every_steps{1}, &others},
                        hl::stop_at_step{5}}
      .train([&](auto& step) {
        return step.outputs("lazy"_k = [&] { return ++calls; }, "other"_k = [&] { return calls += 100; });
      });
  CHECK(by_two == std::vector{1, 2});
  CHECK(by_four == std::vector{2});
  CHECK(calls == 2);
}

struct no_default {
  explicit no_default(int given) : value{given} {}
  int value;
};

/// Fetches every output, and narrows that to one.
struct picky {
  using fetches = hl::all_outputs;
  std::vector<std::string>* seen;

  [[nodiscard]] static bool fetches_now(std::string_view key) { return key == "wanted"; }
  void after_run(auto& /*step*/, const auto& values) const {
    values.for_each([&](auto key, const auto& /*value*/) { seen->emplace_back(key.name); });
    CHECK(values["wanted"_k].value == 1);
    CHECK_THROWS_WITH(values["number"_k], mentions("'number', which was not worked out"));
  }
};

struct periodic_picky : picky {
  hl::every_steps cadence{1};
};

TEMPLATE_TEST_CASE("a hook never sees a lazy output that was not worked out", "", picky, periodic_picky) {
  toy model{};
  std::vector<std::string> seen;
  TestType hook{};
  hook.seen = &seen;
  hl::monitored_session{model, hook, hl::stop_at_step{1}}.train([](auto& step) {
    return step.outputs(
        "object"_k = [] { return no_default{2}; }, "wanted"_k = [] { return no_default{1}; },
        "number"_k = [] { return 3; });
  });
  CHECK(seen == std::vector<std::string>{"wanted"});
}

TEST_CASE("steps that are run after the coordinator's stop give the due hooks their lazy outputs") {
  toy model{};
  std::vector<int> seen;
  hl::monitored_session session{model, collect<"lazy", int>{hl::every_steps{2}, &seen}};
  for (int number = 1; number <= 4; ++number) {
    if (number == 2) session.coordinator().request_stop();
    CHECK(session.should_stop() == (number >= 2));
    session.run([&](auto& step) { return step.outputs("lazy"_k = [&] { return number; }); });
  }
  CHECK(seen == std::vector{2, 4});
}

TEST_CASE("a key may hold any character") {
  STATIC_REQUIRE(hl::detail::bare_type_name<collect<"a>b", int>> == "collect");
  STATIC_REQUIRE(hl::detail::bare_type_name<collect<"(\"'<;]::\\", int>> == "collect");
  STATIC_REQUIRE(hl::detail::bare_type_name<std::integral_constant<char, '<'>> == "integral_constant");
  toy model{};
  const captured_log log;
  hl::monitored_session{model, hl::log_values<"delta<1.25", "{x}">{hl::every_steps{1}}, hl::stop_at_step{1}}.train(
      [](auto& step) { return step.outputs("delta<1.25"_k = 0.5, "{x}"_k = 2); });
  CHECK_THAT(log.text(), mentions("delta<1.25") && mentions("{x}"));
}

TEST_CASE("outputs own what the step's locals held") {
  toy model{};
  std::vector<hl::host_tensor> spans;
  std::vector<std::string> texts;
  hl::monitored_session{model, collect<"span", hl::host_tensor>{hl::every_steps{1}, &spans},
                        collect<"text", std::string>{hl::every_steps{1}, &texts}, hl::stop_at_step{1}}
      .train([&](auto& step) {
        const std::vector<float> numbers{1, 2, 3};
        const std::string words(40, 'x');
        return step.outputs("span"_k = std::span{numbers}, "text"_k = std::string_view{words});
      });
  CHECK(hl::element_at(spans.at(0).view(), 2) == 3);
  CHECK(texts.at(0) == std::string(40, 'x'));
}

TEST_CASE("a step may return its bare loss") {
  toy model{};
  std::vector<double> losses;
  hl::monitored_session{model, collect<"loss", double>{hl::every_steps{1}, &losses}, hl::stop_at_step{2}}.train(
      [] { return 0.5; });
  CHECK(losses == std::vector{0.5, 0.5});
}

TEST_CASE("the feeds of several hooks reach the step") {
  toy model{};
  hl::monitored_session session{model, hl::feed{[](std::int64_t step) { return hl::feeds("rate"_k = 2 * step); }},
                                hl::feed{[] { return hl::feeds("a"_k = 100, "b"_k = std::make_unique<int>(1000)); }},
                                hl::stop_at_step{2}};
  session.train([&](auto& step) { model.weight += static_cast<float>(step["rate"_k] + step["a"_k] + *step["b"_k]); });
  CHECK(model.weight == 2206);
}

TEST_CASE("a summary is recorded, and worked out, only on the steps where it is due") {
  toy model{};
  const hl::memory_writer writer;
  step_list worked_out;
  hl::monitored_session{model, writer, hl::summary_saver{hl::every_steps{4}}, hl::stop_at_step{9}}.train(
      [&](auto& step) {
        step.summary().scalar("own", [&] {
          worked_out.push_back(step.number());
          return 1;
        });
        step.summary(hl::every_steps{9}).scalar("rare", 2);
        return step.outputs("loss"_k = 3, "vector"_k = [&] { return worked_out = {}; });
      });

  std::map<std::string, step_list> written;
  for (const auto& point : writer.scalars()) written[point.tag].push_back(point.step);
  CHECK(worked_out == step_list{1, 4, 8, 9});
  CHECK(written == std::map<std::string, step_list>{{"own", {1, 4, 8, 9}}, {"loss", {1, 4, 8, 9}}, {"rare", {9}}});
}

TEST_CASE("trace and watch compile to nothing without a hook for them") {
  toy model{};
  hl::monitored_session{model, hl::stop_at_step{1}}.train([&](auto& step) {
    const auto zone = step.trace("zone");
    STATIC_REQUIRE(std::is_empty_v<decltype(zone)>);
    step.watch("never", [&] { return ++model.weight; });
  });
  CHECK(model.weight == 0);
}

}  // namespace
