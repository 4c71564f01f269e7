// Weights as other tools publish them: in narrow types, in shards, and tied.

#include "catch.hpp"
#include "fixtures.hpp"

#include <map>
#include <numeric>

namespace {

using floats = std::vector<float>;
using name_list = std::vector<std::string>;
using by_name = std::map<std::string, hl::host_tensor>;

struct published {
  BOOST_HANA_DEFINE_STRUCT(published, (floats, embed), (floats, head));
};

const std::vector<hl::bfloat16> halves{{0x3FC0}, {0xC000}, {0x3E80}};
const floats widened{1.5F, -2, 0.25F};

/// Writes a file as Python would, with no checksums.
void write_foreign(const std::filesystem::path& path, const std::map<std::string, hl::tensor_view>& tensors,
                   const std::string& metadata = "") {
  auto header = fmt::format(R"({{"__metadata__":{{{}}})", metadata);
  std::string data;
  for (const auto& [name, view] : tensors) {
    header += fmt::format(R"(,"{}":{{"dtype":"{}","shape":{},"data_offsets":[{},{}]}})", name, hl::name_of(view.type),
                          hl::to_string(view.shape), data.size(), data.size() + view.size_bytes());
    data.append(static_cast<const char*>(view.data), view.size_bytes());
  }
  write_file(path, file_with(header + '}') + data);
}

struct sharded_model {
  scratch_directory folder;
  std::filesystem::path index = folder / "model.safetensors.index.json";
  captured_log log;
  published model{floats(3), floats(3)};

  sharded_model() {
    write_foreign(folder / "a.safetensors", {{"embed", hl::view_of(halves)}});
    write_foreign(folder / "b.safetensors", {{"head", hl::view_of(widened)}});
    list(R"("embed":"a.safetensors","head":"b.safetensors")");
  }

  void list(const std::string& items) const {
    write_file(index, R"({"metadata":{"total_size":18,"weight_map":[1]},"weight_map":{)" + items + "}}");
  }

  /// The error of both ways to load, which must leave the model as it was.
  std::string refusal() {
    CHECK_THROWS_AS(hl::warm_start(folder.path(), model), hl::error);
    try {
      hl::load_state(index, model);
    } catch (const hl::error& failure) {
      CHECK(model.embed == floats(3));
      return failure.what();
    }
    return "accepted";
  }
};

}  // namespace

TEST_CASE("a warm start converts between floating-point types, and says so", "[warm start]") {
  const scratch_directory scratch;
  const captured_log log;
  hl::save_state(scratch / "m", std::map<std::string, std::vector<hl::bfloat16>>{{"embed", halves}, {"head", halves}});
  published model{floats(3), {}};
  CHECK_THROWS_WITH(hl::load_state(scratch / "m", model), mentions("expected F32[3], found BF16[3]"));

  const auto report = hl::warm_start(scratch / "m", model);
  CHECK(model.embed == widened);
  CHECK(model.head == widened);
  CHECK(report.converted == name_list{"embed: BF16 to F32", "head: BF16 to F32"});
  CHECK_THAT(log.text(), mentions("embed: BF16 to F32"));

  std::map<std::string, std::vector<int>> whole{{"embed", {0, 0, 0}}};
  CHECK_THROWS_WITH(hl::warm_start(scratch / "m", whole), mentions("expected I32[3], found BF16[3]"));
}

TEST_CASE("a converted tensor may be large or strided", "[warm start]") {
  const scratch_directory scratch;
  const captured_log log;
  std::vector<double> numbers(600 * 701UL);
  std::iota(numbers.begin(), numbers.end(), 0.0);
  hl::save_state(scratch / "m", hl::tensor_view{numbers.data(), {600, 701}});
  floats loaded(numbers.size());
  hl::warm_start(scratch / "m", hl::tensor_view{loaded.data(), {600, 701}});
  CHECK(std::equal(loaded.begin(), loaded.end(), numbers.begin()));
  hl::warm_start(scratch / "m", hl::tensor_view{hl::dtype::f32, {600, 701}, {1, 600}, loaded.data()});
  CHECK(loaded[(600 * 700) + 2] == (2 * 701) + 700);
}

TEST_CASE("a number that is too large for the state's type is a mismatch, not an infinity", "[warm start]") {
  const scratch_directory scratch;
  const captured_log log;
  hl::save_state(scratch / "m", published{widened, {1, 70'000, 1}});
  std::map<std::string, std::array<hl::float16, 3>> narrow{{"embed", {}}, {"head", {}}};
  CHECK_THROWS_WITH(hl::warm_start(scratch / "m", narrow), mentions("head: its F32 at [1] is too large for F16"));
  CHECK(hl::warm_start(scratch / "m", narrow, {.skip_mismatched = true}).loaded == name_list{"embed"});
  CHECK(static_cast<float>(narrow["embed"][0]) == 1.5F);
  CHECK(narrow["head"][0].bits == 0);
}

TEST_CASE("load_state widens another tool's floats, and never narrows them", "[checkpoint]") {
  const scratch_directory scratch;
  const captured_log log;
  write_foreign(scratch / "m", {{"", hl::view_of(widened)}});
  std::vector<double> wide(3);
  hl::load_state(scratch / "m", wide);
  CHECK(wide == std::vector{1.5, -2., 0.25});
  CHECK_THAT(log.text(), mentions("F32 to F64"));
  CHECK_THROWS_AS(hl::load_state(scratch / "m", std::vector<hl::float16>(3)), hl::mismatch_error);
}

TEST_CASE_METHOD(sharded_model, "a model in shards loads by its folder or its index", "[checkpoint]") {
  const auto source = GENERATE(true, false) ? folder.path() : index;
  SECTION("whole") { hl::load_state(source, model); }
  SECTION("as a warm start") { CHECK(hl::warm_start(source, model).loaded == name_list{"embed", "head"}); }
#ifndef _WIN32
  SECTION("through links, as in Hugging Face's cache") {
    const scratch_directory blobs;
    std::filesystem::rename(folder / "a.safetensors", blobs / "1f3a");
    std::filesystem::create_symlink(blobs / "1f3a", folder / "a.safetensors");
    hl::load_state(source, model);
  }
#endif
  SECTION("with the index deciding between two shards that have one name") {
    write_foreign(folder / "b.safetensors", {{"head", hl::view_of(widened)}, {"embed", hl::view_of(1)}});
    hl::load_state(source, model);
    CHECK_THAT(log.text(), mentions("left out:\n  embed in 'b.safetensors'"));
  }
  CHECK(model.embed == widened);
  CHECK(model.head == widened);
}

TEST_CASE_METHOD(sharded_model, "a bad last shard leaves the state as it was", "[checkpoint]") {
  const auto last = folder / "b.safetensors";
  cut_short(last);
  CHECK_THAT(refusal(), mentions("b.safetensors' is damaged"));
  write_foreign(last, {{"tail", hl::view_of(widened)}});
  CHECK_THAT(refusal(), mentions("it puts 'head' in 'b.safetensors', which lacks it"));
  write_foreign(last, {{"head", hl::view_of(1.F)}});
  CHECK_THAT(refusal(), mentions("head: expected F32[3], found F32[]"));
  std::filesystem::remove(last);
  CHECK_THAT(refusal(), mentions("b.safetensors"));
}

TEST_CASE_METHOD(sharded_model, "an index names its shards only within its own folder", "[checkpoint]") {
  const auto around = "../" + folder.path().filename().string() + "/a.safetensors";
  for (const std::string& name :
       name_list{around, (folder / "a.safetensors").generic_string(), "sub/../../a", "", "sub/", R"(a\u0000)"}) {
    list(R"("head":"b.safetensors","embed":")" + name + '"');
    CHECK_THAT(refusal(), mentions("not a file within its own folder"));
  }
}

TEST_CASE_METHOD(sharded_model, "an index that is malformed or past a limit is refused with the reason",
                 "[checkpoint]") {
  const auto refusal_of = [&](const std::string& text) {
    write_file(index, text);
    return refusal();
  };
  CHECK_THAT(refusal_of("[]"), mentions("expected an object"));
  CHECK_THAT(refusal_of(R"({"model_type":"gpt2"})"), mentions("no weight_map"));
  CHECK_THAT(refusal_of(R"({"weight_map":{"a":"a.safetensors")"), mentions("not JSON"));
  CHECK_THAT(refusal_of(R"({"weight_map":{"a":["b"]}})"), mentions("expected a file's name"));
  CHECK_THAT(refusal_of(R"({"weight_map":{"a":"b","a":"c"}})"), mentions("lists 'a' twice"));
  CHECK_THAT(refusal_of(R"({"x":)" + std::string(100'000, '[')), mentions("more than 8 levels"));
  list(R"("a":")" + std::string(256, 'x') + '"');
  CHECK_THAT(refusal(), mentions("more than 255 bytes"));
  std::string many = R"("a":"b")";
  for (std::size_t i = 0; i < hl::max_shards; ++i) many += fmt::format(R"(,"{0}":"{0}")", i);
  list(many);
  CHECK_THAT(refusal(), mentions("more than 1000 shards"));
  std::filesystem::resize_file(index, hl::max_header_bytes + 1);
  CHECK_THAT(refusal(), mentions("the limit is 100000000"));
}

TEST_CASE_METHOD(sharded_model, "a folder without an index must have one file that is the model", "[checkpoint]") {
  std::filesystem::remove(index);
  CHECK_THROWS_WITH(hl::warm_start(folder.path(), model), mentions("name the file") && mentions("b.safetensors"));
  std::filesystem::remove(folder / "b.safetensors");
  CHECK(hl::warm_start(folder.path(), model).loaded == name_list{"embed"});
  std::filesystem::rename(folder / "a.safetensors", folder / "model-00001-of-00002.safetensors");
  CHECK_THROWS_WITH(hl::warm_start(folder.path(), model), mentions("the index of the shards"));
}

TEST_CASE_METHOD(sharded_model, "a Git LFS pointer is called one, in place of a shard or an index", "[checkpoint]") {
  const auto path = GENERATE(true, false) ? index : folder / "b.safetensors";
  write_file(path, "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n");
  CHECK_THAT(refusal(), mentions("Git LFS pointer") && mentions(path.string()) && !mentions("damaged"));
  CHECK_THROWS_WITH(hl::detail::read_metadata(path), mentions("Git LFS pointer"));
}

TEST_CASE_METHOD(sharded_model, "a file from torch.save is called one", "[checkpoint]") {
  write_file(folder / "b.safetensors", "PK\3\4 and the rest of an archive");
  CHECK_THAT(refusal(), mentions("as torch.save writes"));
}

TEST_CASE("a tied weight is stored once, and comes back under each name", "[checkpoint]") {
  const scratch_directory scratch;
  hl::save_state(scratch / "m", hl::state_parts{{"head", widened}, {"embed", widened}});
  const hl::tensor_file file{scratch / "m"};
  REQUIRE(file.entries().size() == 1);
  CHECK(file.entries().front().name == "head");
  CHECK(file.metadata().at("format") == "pt");
  published untied{};
  hl::load_state(scratch / "m", untied);
  CHECK(untied.embed == widened);
  CHECK(untied.head == widened);

  hl::save_state(scratch / "m", hl::state_parts{{"head", widened}}, file.metadata());
  CHECK_THROWS_WITH(hl::load_state(scratch / "m", untied), mentions("embed: expected F32[3], found nothing"));
}

TEST_CASE("one name of a tied weight is enough, whether the state or the file says that it is tied", "[checkpoint]") {
  const scratch_directory scratch;
  const captured_log log;
  floats shared(3);
  const hl::state_parts tied{{"embed", shared}, {"head", shared}};
  write_foreign(scratch / "m", {{GENERATE("embed", "head"), hl::view_of(widened)}});
  hl::load_state(scratch / "m", tied);
  CHECK(shared == widened);
  CHECK(hl::warm_start(scratch / "m", tied).missing.empty());

  write_foreign(scratch / "m", {{"embed", hl::view_of(widened)}}, R"("head":"embed","favourite":"embed")");
  published untied{};
  hl::load_state(scratch / "m", untied);
  CHECK(untied.head == widened);

  hl::save_state(scratch / "m", published{floats(3, 1), floats(3, 2)});
  CHECK_THROWS_WITH(hl::load_state(scratch / "m", tied), mentions("head: it is tied to 'embed'"));
  CHECK_THROWS_WITH(hl::warm_start(scratch / "m", tied), mentions("head: it is tied to 'embed'"));
  CHECK(shared == widened);
}

TEST_CASE("a file opens whatever dtypes of safetensors it has, and keeps them", "[checkpoint]") {
  const auto [name, bytes] = GENERATE(table<const char*, std::size_t>(
      {{"F8_E8M0", 12}, {"F8_E4M3FNUZ", 12}, {"F8_E5M2FNUZ", 12}, {"F6_E2M3", 9}, {"F6_E3M2", 9}, {"F4", 6}}));
  const scratch_directory scratch;
  const captured_log log;
  const auto header = fmt::format(R"({{"head":{{"dtype":"F32","shape":[1],"data_offsets":[0,4]}},)"
                                  R"("odd":{{"dtype":"{}","shape":[3,4],"data_offsets":[4,{}]}}}})",
                                  name, 4 + bytes);
  write_file(scratch / "m", file_with(header, 4) + std::string(bytes, '\x21'));
  published model{{}, {7}};
  CHECK(hl::warm_start(scratch / "m", model).unused == name_list{"odd"});
  CHECK(model.head == floats{0});

  by_name all;
  hl::load_state(scratch / "m", all);
  CHECK(hl::describe(all.at("odd").view()) == std::string{name} + "[3, 4]");
  CHECK_THROWS_WITH(hl::element_at(all.at("odd").view(), 0), mentions("not computed with"));
  hl::save_state(scratch / "again", all);
  CHECK_FALSE(
      hl::first_difference(hl::tensor_file{scratch / "again"}.entries(), hl::tensor_file{scratch / "m"}.entries()));
}
