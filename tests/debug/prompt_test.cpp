#include <hookline/debug/detail/debug_prompt.hpp>

#include <limits>
#include <numeric>
#include <sstream>

#include "fixtures.hpp"

namespace {

/// The prompt on a few fixed tensors.
class showcase : hl::detail::debug_prompt {
 public:
  showcase() : debug_prompt{in_, out_} {
    constexpr float infinity = std::numeric_limits<float>::infinity();
    std::vector<std::int32_t> counting(1'000'000);
    std::iota(counting.begin(), counting.end(), 0);
    add("grid", hl::tensor_view{counting.data(), {3, 4}});
    add("row", hl::tensor_view{counting.data(), {5}});
    add("huge", hl::tensor_view{counting.data(), {1000, 1000}});
    add("deep", hl::tensor_view{counting.data(), {5, 5, 5, 5, 5, 5, 5, 5}});
    add("empty", hl::tensor_view{counting.data(), {4, 0}});
    add("mixed", std::array{1.F, std::numeric_limits<float>::quiet_NaN(), -infinity, 0.F, 5.F, infinity});
    add("halves", std::array{hl::float16{0x3E00}, hl::float16{0xFC00}});
    add("state/big", std::int64_t{9'007'199'254'740'993});
    add("offset", std::array{1e9 + 1, 1e9 + 3});
    add("layer [2]\x1b[2J", 1.5);
    add("two words", std::array{7, 8});
  }

  void add(std::string name, const auto& value) {
    seen_.tensors.push_back({std::move(name), hl::host_tensor::copy_of(value)});
  }

  /// The answer alone, once the prompt has come back.
  std::string operator()(const std::string& command) {
    in_ = std::istringstream{command + '\n'};
    out_.str("");
    REQUIRE_FALSE(read_commands(seen_, "").has_value());
    const auto text = out_.str();
    REQUIRE(text.ends_with("hookline> \n"));
    return text.substr(10, text.size() - 21);
  }

 private:
  static inline std::istringstream in_;
  static inline std::ostringstream out_;
  hl::detail::step_tensors seen_;
};

}  // namespace

TEST_CASE("print_tensor shows the elements and their statistics", "[prompt]") {
  showcase answer;
  CHECK(answer("print_tensor grid") ==
        "grid: I32[3, 4]\n[[0, 1, 2, 3],\n [4, 5, 6, 7],\n [8, 9, 10, 11]]\n"
        "min 0 at [0, 0], max 11 at [2, 3], mean 5.5, std 3.45205, zeros 1\n");
  CHECK(answer("pt mixed") ==
        "mixed: F32[6]\n[1, nan, -inf, 0, 5, inf]\nmin 0 at [3], max 5 at [4], mean 2, std 2.16025, zeros 1\n"
        "1 NaN and 2 infinite of 6; the first is nan at [1]\n");
  CHECK(answer("pt big") == "state/big: I64[]\n9007199254740993\n");
  CHECK(answer("pt empty") == "empty: I32[4, 0]\n[]\n");
  check_says(answer("pt halves"), "[1.5, -inf]");
  check_says(answer("pt -s offset"), "std 1,");
  check_omits(answer("pt -s grid"), "[[");
}

TEST_CASE("slices mean what they do in NumPy", "[prompt]") {
  showcase answer;
  const std::pair<const char*, const char*> cases[]{{"grid[1]", "[4, 5, 6, 7]"},
                                                    {"grid[-1, -2]", "10"},
                                                    {"grid [:, 1]", "[1, 5, 9]"},
                                                    {"grid[1:, ::2]", "[[4, 6],\n [8, 10]]"},
                                                    {"grid[..., 0]", "[0, 4, 8]"},
                                                    {"row[::-1]", "[4, 3, 2, 1, 0]"},
                                                    {"row[3:0:-2]", "[3, 1]"},
                                                    {"row[-99:99]", "[0, 1, 2, 3, 4]"},
                                                    {"row[99:-99:-3]", "[4, 1]"},
                                                    {"row[4:2]", "[]"},
                                                    {"row[::9223372036854775807]", "[0]"},
                                                    {"row[::-9223372036854775808]", "[4]"},
                                                    {"empty[2]", "[]"},
                                                    {"two words[1]", "8"}};
  for (const auto& [slice, elements] : cases) {
    check_says(answer(std::string{"pt "} + slice), fmt::format("\n{}\n", elements));
  }
}

TEST_CASE("a huge tensor or a long list gets a short answer", "[prompt]") {
  showcase answer;
  check_says(answer("pt huge"), "[[0, 1, 2, ..., 997, 998, 999],\n");
  CHECK(answer("pt huge").size() < 1000);
  CHECK(answer("pt deep").size() < 3000);
  check_says(answer("pt -a huge"), "take a slice");
  check_omits(answer("pt -a huge[7]"), "...");
  for (int i = 0; i < 100; ++i) answer.add(fmt::format("many.{}", i), i);
  check_says(answer("lt many"), "and 50 more");
  check_says(answer("lt -a many"), "many.99");
}

TEST_CASE("list_tensors narrows by pattern and by filter", "[prompt]") {
  showcase answer;
  CHECK(answer("lt -f has_inf_or_nan") == "  mixed   F32[6]  nan at [1]\n  halves  F16[2]  -inf at [1]\n");
  CHECK(answer("list_tensors -f has_inf_or_nan -n h") == "  halves  F16[2]  -inf at [1]\n");
  CHECK(answer("lt big|ro") == "  row        I32[5]\n  state/big  I64[]   9007199254740993\n");
  CHECK(answer("lt zzz") == "none of the 11 tensors here\n");
}

TEST_CASE("a name cannot steer the terminal, and can be typed as it is listed", "[prompt]") {
  showcase answer;
  check_omits(answer("lt"), "\x1b");
  check_omits(answer("\x1b[2J\x9b"), "\x1b");
  check_says(answer(R"(pt "layer [2]\x1b[2J")"), "\n1.5\n");
}

TEST_CASE("bad input gets one helpful line and the prompt again", "[prompt]") {
  showcase answer;
  const std::pair<std::string, const char*> cases[]{
      {"frobnicate", "'frobnicate' is not a command; `help` lists them"},
      {"-x", "'-x' makes no sense here"},
      {"pt", "needs a name"},
      {"pt gridd", "did you mean grid?"},
      {"pt zzz", "`list_tensors` shows what there is"},
      {"pt grid[3]", "index 3 is outside an axis of length 3"},
      {"pt grid[0,0,0]", "the slice has 3 axes, and I32[3, 4] has 2"},
      {"pt grid[a]", "'a' is not an index or a range"},
      {"pt grid[]", "'' is not an index or a range"},
      {"pt grid[1:2:3:4]", "is not an index or a range"},
      {"pt grid[99999999999999999999]", "is not an index or a range"},
      {"pt grid[::0]", "must not be 0"},
      {"pt grid[0", "a slice ends with ]"},
      {"pt \"grid", "not closed"},
      {"pt grid -z", "'-z' makes no sense here"},
      {"pf rate", "there are no feeds here"},
      {"lt -f nope", "there is no filter 'nope'; the filters are: has_inf_or_nan"},
      {"lt (", "is not a pattern"},
      {"lt *bias", "such as hidden|.*bias"},
      {"lt a{9999}{9999}", "counted repeats"},
      {R"(lt layer\d)", "[0-9]"},
      {"lt a" + std::string(40, '+'), "more than 12 repeats"},
      {"run -f nope", "there is no filter"},
      {"run -f", "-f needs a value"},
      {"run -t 0", "-t needs a whole number above 0"},
      {"run -t many", "got 'many'"},
      {"run -t 2 -n", "only one of"},
      {"run -e mask", "-e goes with -f"},
      {"run 5", "'5' makes no sense here"},
      {std::string(100'000, 'x'), "at most 4096 characters"}};
  for (const auto& [command, expected] : cases) {
    const auto text = answer(command);
    check_says(text, expected);
    CHECK(text.find('\n') == text.size() - 1);
    CHECK(text.size() < 200);
  }
  CHECK(answer(" \t\r").empty());
}

TEST_CASE("help names every command", "[prompt]") {
  showcase answer;
  for (const char* command :
       {"run, r", "list_tensors, lt", "print_tensor, pt", "print_feed, pf", "run_info, ri", "exit"}) {
    check_says(answer("help run"), command);
  }
}
