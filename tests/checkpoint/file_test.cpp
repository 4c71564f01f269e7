#include <hookline/support/os/file.hpp>

#include <sys/stat.h>
#include <nlohmann/json.hpp>

#include <complex>
#include <map>
#include <numeric>

#include "catch.hpp"
#include "fixtures.hpp"

namespace {

template <class Number>
using three = std::array<Number, 3>;

struct every_dtype {
  BOOST_HANA_DEFINE_STRUCT(every_dtype, (three<bool>, BOOL), (three<std::uint8_t>, U8), (three<std::int8_t>, I8),
                           (three<std::uint16_t>, U16), (three<std::int16_t>, I16), (three<std::uint32_t>, U32),
                           (three<std::int32_t>, I32), (three<std::uint64_t>, U64), (three<std::int64_t>, I64),
                           (three<hl::float8_e4m3>, F8_E4M3), (three<hl::float8_e5m2>, F8_E5M2),
                           (three<hl::float16>, F16), (three<hl::bfloat16>, BF16), (three<float>, F32),
                           (three<double>, F64), (three<std::complex<float>>, C64));
};

/// 0, 1 and -2 in each type, or the largest value in place of -2 where there is no sign.
every_dtype zero_one_minus_two() {
  return {{false, true, true},
          {0, 1, UINT8_MAX},
          {0, 1, -2},
          {0, 1, UINT16_MAX},
          {0, 1, -2},
          {0, 1, UINT32_MAX},
          {0, 1, -2},
          {0, 1, UINT64_MAX},
          {0, 1, -2},
          {{{0}, {0x38}, {0xC0}}},
          {{{0}, {0x3C}, {0xC0}}},
          {{{0}, {0x3C00}, {0xC000}}},
          {{{0}, {0x3F80}, {0xC000}}},
          {0, 1, -2},
          {0, 1, -2},
          {{{0, 0}, {1, 0}, {-2, 0}}}};
}

using any_tensors = std::map<std::string, hl::host_tensor>;

std::filesystem::path test_file(const std::string& name) { return HOOKLINE_TESTS_DIR "/checkpoint/" + name; }

std::string hex_of(std::span<const std::byte> bytes) {
  std::string hex;
  for (const auto byte : bytes) hex += fmt::format("{:02x}", static_cast<unsigned>(byte));
  return hex;
}

}  // namespace

TEST_CASE("files that Python wrote load as their descriptions say", "[checkpoint]") {
  const std::string name = GENERATE("dtypes", "names_and_metadata", "no_tensors", "shapes", "special_values");
  const auto path = test_file("oracle/" + name + ".safetensors");
  const auto expected = nlohmann::json::parse(read_file(test_file("oracle/" + name + ".json")));
  const hl::tensor_file file{path};
  any_tensors loaded;
  hl::load_state(path, loaded);

  CHECK(file.metadata() ==
        (expected["metadata"].is_null() ? hl::text_map{} : expected["metadata"].get<hl::text_map>()));
  REQUIRE(loaded.size() == expected["tensors"].size());
  auto entry = file.entries().begin();
  for (const auto& tensor : expected["tensors"]) {
    const auto view = loaded.at(tensor["name"].get<std::string>()).view();
    CHECK(entry++->name == tensor["name"].get<std::string>());
    CHECK(hl::name_of(view.type) == tensor["dtype"].get<std::string>());
    CHECK(step_list(view.shape.begin(), view.shape.end()) == tensor["shape"].get<step_list>());
    CHECK(hex_of(view.bytes()) == tensor["hex"].get<std::string>());
    for (std::size_t i = 0; i < view.size() && view.type != hl::dtype::c64; ++i) {
      const auto& value = tensor["values"][i];
      if (value.is_number()) CHECK(hl::element_at(view, i) == value.get<double>());
    }
  }

  const scratch_directory scratch;
  hl::save_state(scratch / "again", loaded, file.metadata());
  CHECK_FALSE(hl::first_difference(hl::tensor_file{scratch / "again"}.entries(), file.entries()));
}

TEST_CASE("each dtype comes back bit for bit, in its own type and aligned", "[checkpoint]") {
  const scratch_directory scratch;
  hl::save_state(scratch / "new/folder/m", zero_one_minus_two());
  every_dtype loaded{};
  hl::load_state(scratch / "new/folder/m", loaded);
  CHECK_FALSE(hl::first_difference(loaded, zero_one_minus_two()));

  const hl::tensor_file file{scratch / "new/folder/m"};
  for (const auto& entry : file.entries()) {
    CHECK(entry.name == hl::name_of(entry.view.type));
    CHECK(reinterpret_cast<std::uintptr_t>(entry.view.data) % hl::size_of(entry.view.type) == 0);
  }
  CHECK_THROWS_WITH(file.find("U8")->assign_from(file.find("I8")->view.bytes()), mentions("cannot be written"));
}

TEST_CASE("tensors that span several blocks are saved exactly, strided or not", "[checkpoint]") {
  const scratch_directory scratch;
  std::vector<float> numbers(1201 * 997UL);
  std::iota(numbers.begin(), numbers.end(), 0.0F);
  const hl::tensor_view transposed{hl::dtype::f32, {997, 1201}, {1, 997}, numbers.data()};
  const auto state = std::tuple{std::string{"odd"}, std::cref(numbers), transposed, 1.0};
  hl::save_state(scratch / "m", state);
  hl::snapshot loaded;
  hl::load_state(scratch / "m", loaded);
  CHECK(hl::first_difference(state, loaded).value_or("none") == "none");
}

TEST_CASE("one flipped bit anywhere is damage, and leaves the state untouched", "[checkpoint]") {
  const scratch_directory scratch;
  save_steps(scratch.path(), {7});
  const auto path = hl::checkpoint_path(scratch.path(), 7);
  const auto good = read_file(path);
  hl::detail::file file{path, hl::detail::open_mode::overwrite};
  auto model = model_at(1);
  for (std::size_t bit = 0; bit < 8 * good.size(); ++bit) {
    auto bytes = good;
    bytes[bit / 8] = static_cast<char>(bytes[bit / 8] ^ (1 << (bit % 8)));
    file.write_at(0, std::as_bytes(std::span{bytes}));
    REQUIRE_THROWS_AS(hl::load_state(path, model), hl::damaged_error);
  }
  CHECK_FALSE(hl::first_difference(model, model_at(1)));
  CHECK_THROWS_WITH(hl::tensor_file{path}.verify(), mentions("checksum") && mentions("ckpt-7"));
}

TEST_CASE("a file cut at any byte, or grown by one, is damaged", "[checkpoint]") {
  const scratch_directory scratch;
  hl::save_state(scratch / "m", model_at(1));
  const auto size = std::filesystem::file_size(scratch / "m");
  std::filesystem::resize_file(scratch / "m", size + 1);
  CHECK_THROWS_AS(hl::tensor_file{scratch / "m"}, hl::damaged_error);
  for (auto left = size; left-- > 0;) {
    std::filesystem::resize_file(scratch / "m", left);
    REQUIRE_THROWS_AS(hl::tensor_file{scratch / "m"}, hl::damaged_error);
  }
}

TEST_CASE("a header that is too large, too deep or inconsistent is refused with the reason", "[checkpoint]") {
  const scratch_directory scratch;
  const auto refusal_of = [&](const std::string& bytes) -> std::string {
    write_file(scratch / "f", bytes);
    try {
      hl::tensor_file{scratch / "f"}.verify();
    } catch (const hl::error& refusal) {
      return refusal.what();
    }
    return "accepted";
  };
  const auto entry = [](const char* name, const char* shape, const char* offsets, const char* type = "U8") {
    return fmt::format(R"("{}":{{"dtype":"{}","shape":[{}],"data_offsets":[{}]}})", name, type, shape, offsets);
  };
  const auto refusal = [&](const std::string& items, std::size_t data_size = 0) {
    return refusal_of(file_with('{' + items + '}', data_size));
  };

  CHECK_THAT(refusal_of(std::string(64, '\xFF')), mentions("the limit is 100000000"));
  CHECK_THAT(refusal_of("PK\3\4 a zip archive"), mentions("not a safetensors file"));
  CHECK_THAT(refusal_of(file_with("[]")), mentions("the header is malformed"));
  CHECK_THAT(refusal_of(file_with("{} x")), mentions("expected the end"));
  CHECK_THAT(refusal(R"("a":{"x":)" + std::string(1'000'000, '[')), mentions("expected less nesting"));
  CHECK_THAT(refusal(entry("a", "2", "0,2") + ',' + entry("b", "2", "1,3"), 3), mentions("overlap at byte 1"));
  CHECK_THAT(refusal(entry("a", "2", "0,2") + ',' + entry("b", "2", "3,5"), 5), mentions("hole at byte 2"));
  CHECK_THAT(refusal(entry("a", "1", "0,1") + ',' + entry("a", "1", "1,2"), 2), mentions("two entries are named"));
  CHECK_THAT(refusal(entry("a", "2", "0,2"), 1), mentions("expected 2 bytes of data, found 1"));
  CHECK_THAT(refusal(entry("a", "3", "0,2"), 2), mentions("'a' is U8[3], and is given bytes 0 to 2"));
  CHECK_THAT(refusal(entry("a", "1", "18446744073709551615,0")), mentions("is given bytes"));
  CHECK_THAT(refusal(entry("a", "4294967296,4294967296", "0,0")), mentions("overflows"));
  CHECK_THAT(refusal(entry("a", "0,18446744073709551615", "0,0")), mentions("overflows"));
  CHECK_THAT(refusal(entry("a", "0,1,1,1,1,1,1,1,1,1,1,1,1", "0,0")), mentions("more than 12 dimensions"));
  CHECK_THAT(refusal(entry("a", "0", "0,0", "F3")), mentions("dtype 'F3'"));
  CHECK_THAT(refusal(entry("a", "3", "0,1", "F4"), 1), mentions("ends inside a byte"));
  CHECK_THAT(refusal_of(file_with('{' + entry("a", "1", "0,1", "BOOL") + '}') + '\2'), mentions("true or false"));
  for (const char* shape : {"-1", "1.5", "[1]", "\"1\"", "null"}) {
    CHECK_THAT(refusal(entry("a", shape, "0,1"), 1), mentions("entry 'a' is malformed"));
  }
  for (const auto& items : {entry("a", "0", "0"), entry("a", "0", "0,0,0"), std::string{R"("a":{})"}}) {
    CHECK_THAT(refusal(items), mentions("entry 'a' is malformed"));
  }
  CHECK_THAT(refusal(R"("__metadata__":{"a":1})"), mentions("the metadata is malformed"));
  CHECK(refusal(R"("__metadata__":null,"a":{"x":[{"y":1}],"shape":[],"data_offsets":[0,1],"dtype":"I8"})", 1) ==
        "accepted");
}

TEST_CASE("a malformed header's error says what was expected, and where", "[checkpoint]") {
  const auto [header, expected] = GENERATE(table<const char*, const char*>({
      {"", "the header is malformed: expected an object"},
      {R"({"a" {}})", "entry 'a' is malformed: expected a colon at byte 6"},
      {R"({"a":{"shape":[1 2]}})", "entry 'a' is malformed: expected a comma at byte 18"},
      {R"({"a":{"shape":[-1]}})", "entry 'a' is malformed: expected a count at byte 17"},
      {R"({"a":{"shape":1}})", "entry 'a' is malformed: expected a list at byte 15"},
      {R"({"a":{"x":}})", "entry 'a' is malformed: expected a value at byte 11"},
      {R"({"a":{"x":[[[[[[[[]]]]]]]]}})", "expected a dtype, a shape and two offsets"},
      {R"({"a":{"x":[[[[[[[[[]]]]]]]]]}})", "expected less nesting (at most 8 levels) at byte 19"},
      {R"({"__metadata__":{"a":"b",}})", "the metadata is malformed: expected a string at byte 26"},
      {R"({"__metadata__":{})", "the header is malformed: expected a comma"},
  }));
  const scratch_directory scratch;
  write_file(scratch / "f", file_with(header));
  CHECK_THROWS_WITH(hl::tensor_file{scratch / "f"}, mentions(expected));
}

TEST_CASE("nothing after the metadata is parsed when only that is wanted", "[checkpoint]") {
  const scratch_directory scratch;
  write_file(scratch / "f", file_with(R"({"__metadata__":{"a":"b"} this is not JSON)"));
  CHECK(hl::detail::read_metadata(scratch / "f") == hl::text_map{{"a", "b"}});
}

TEST_CASE("a newer format is refused as such, and is not damage", "[checkpoint]") {
  const scratch_directory scratch;
  hl::save_state(scratch / "m", model_at(1));
  make_format_3(scratch / "m");
  CHECK_THROWS_WITH(hl::tensor_file{scratch / "m"}, mentions("expected format 2 at most, found format 3"));
}

TEST_CASE("names that a file could not give back are refused, and nothing is written", "[checkpoint]") {
  const scratch_directory scratch;
  using named = std::map<std::string, int>;
  int number = 0;
  CHECK_THROWS_WITH(hl::save_state(scratch / "m", named{{"\xFF", 1}}), mentions("UTF-8"));
  CHECK_THROWS_WITH(hl::save_state(scratch / "m", named{{"__metadata__", 1}}), mentions("cannot name an entry"));
  CHECK_THROWS_WITH(hl::save_state(scratch / "m", hl::state_parts{{"a", number}, {"a", number}}),
                    mentions("two entries"));
  CHECK(files_in(scratch.path()).empty());
}

#ifndef _WIN32
TEST_CASE("only regular files are read or replaced, and a replaced file keeps its permissions", "[checkpoint]") {
  const scratch_directory scratch;
  REQUIRE(::mkfifo((scratch / "pipe").c_str(), 0600) == 0);
  CHECK_THROWS_WITH(hl::tensor_file{scratch / "pipe"}, mentions("not a regular file"));
  CHECK_THROWS_WITH(hl::save_state(scratch / "pipe", 1), mentions("not a regular file"));
  CHECK_THROWS_AS(hl::tensor_file{scratch / "missing"}, hl::io_error);

  write_file(scratch / "private", "");
  std::filesystem::permissions(scratch / "private", std::filesystem::perms::owner_read);
  hl::save_state(scratch / "private", 1);
  CHECK(std::filesystem::status(scratch / "private").permissions() == std::filesystem::perms::owner_read);
}
#endif

TEST_CASE("the kept checkpoint of format 1 still restores", "[checkpoint]") {
  every_dtype numbers{};
  std::string note;
  std::minstd_rand engine;
  std::map<std::string, std::optional<int>> slots;
  int patience = 0;
  const hl::state_parts parts{
      {"", numbers}, {"note", note}, {"engine", engine}, {"slots", slots}, {"hookline/hooks/stopper", patience, true}};

  const auto found = hl::restore_latest(test_file("format-1"), parts, {.replica = {1, 2}});

  REQUIRE(found);
  CHECK(found->step == 1200);
  CHECK(found->metadata.settings.at("batch size") == "64");
  CHECK(hl::best_checkpoint(test_file("format-1"), "accuracy")->value == 0.875);
  CHECK_FALSE(hl::first_difference(numbers, zero_one_minus_two()));
  CHECK(note == "première");
  CHECK(engine == std::minstd_rand{11});
  CHECK(slots == decltype(slots){{"a.b", 1}, {"vacant", std::nullopt}});
  CHECK(patience == 2);
}

TEST_CASE("a checkpoint of format 2 opens, and the same frozen values still have the same file") {
  hl::frozen backbone{std::vector<float>{}};
  std::int32_t head = 0;
  const hl::state_parts parts{{"backbone", backbone}, {"head", head}};

  const auto found = hl::restore_latest(test_file("format-2"), parts);

  REQUIRE(found);
  CHECK(*backbone == std::vector<float>{1, 2, 3});
  CHECK(head == 7);
  const scratch_directory scratch;
  hl::checkpoint_store{scratch.path()}.save(parts, {});
  CHECK(std::filesystem::exists(scratch / found->metadata.frozen_file));
}

// python_test.py runs this in a directory of its own.
TEST_CASE("every dtype is exchanged with Python", "[.python]") {
  every_dtype from_python{};
  hl::load_state("from_python.safetensors", from_python);
  CHECK_FALSE(hl::first_difference(from_python, zero_one_minus_two()));

  auto numbers = zero_one_minus_two();
  const std::array<float, 6> columns{1, 4, 2, 5, 3, 6};
  const hl::tensor_view matrix{hl::dtype::f32, {2, 3}, {1, 2}, columns.data()};
  const std::vector<float> none;
  const int scalar = 7;
  const hl::state_parts parts{{"", numbers}, {"matrix", matrix}, {"none", none}, {"重\"\n", scalar}};
  hl::checkpoint_store store{"run"};
  store.save(parts, {.step = 5, .settings = {{"nöte", "a \"b\"\n"}}});
  store.close();
}
