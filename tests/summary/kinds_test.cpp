#include "helpers.hpp"

#include <hookline/summary/detail/event_encoding.hpp>
#include <hookline/summary/detail/protobuf.hpp>
#include <hookline/tensor/scan.hpp>

#include <array>

namespace {

/// Has every image stored as its bare pixels, for as long as it lives.
struct bare_pixels {
  hl::png_encoder before = hl::set_png_encoder([](const hl::bitmap& image) { return image.bytes; });
  ~bare_pixels() { hl::set_png_encoder(before); }
};

/// The height, the width, the channels, and then each level.
std::vector<int> picture_of(const auto& pixels, const hl::image_options& options = {}) {
  const bare_pixels bare;
  hl::memory_writer writer;
  writer.image("picture", pixels, 1, options);
  const auto image = last_value(writer).image.value();
  std::vector picture{static_cast<int>(image.height), static_cast<int>(image.width), static_cast<int>(image.channels)};
  for (const char level : image.encoded) picture.push_back(static_cast<unsigned char>(level));
  return picture;
}

}  // namespace

TEST_CASE("a scalar is a float32, and a generic tensor keeps a double", "[summary]") {
  hl::memory_writer writer;
  writer.scalar("narrow", 1 + 1e-12, 1);
  CHECK(last_value(writer).scalar == 1.F);
  writer.generic("wide", 1 + 1e-12);
  CHECK(elements_of<double>(*last_value(writer).tensor) == std::vector{1 + 1e-12});
  writer.scalar("one", std::vector{7}, 1);
  CHECK(last_value(writer).scalar == 7.F);
  CHECK_THROWS_WITH(writer.scalar("two", std::vector{1, 2}, 1), mentions("'two'") && mentions("I32[2]"));
}

TEST_CASE("an image may have its channels first, last or not at all", "[summary]") {
  const std::vector<std::uint8_t> bytes{1, 2, 3, 4, 5, 6, 7, 8};
  const auto shaped = [&](hl::extents shape) { return hl::tensor_view{bytes.data(), shape}; };
  CHECK(picture_of(shaped({2, 3})) == std::vector{2, 3, 1, 1, 2, 3, 4, 5, 6});
  CHECK(picture_of(shaped({1, 2, 3})) == std::vector{1, 2, 3, 1, 2, 3, 4, 5, 6});
  CHECK(picture_of(shaped({3, 1, 2})) == std::vector{1, 2, 3, 1, 3, 5, 2, 4, 6});
  CHECK(picture_of(shaped({2, 1, 4})) == std::vector{2, 1, 4, 1, 2, 3, 4, 5, 6, 7, 8});
  CHECK(picture_of(shaped({1, 2, 3}), {.layout = hl::image_layout::chw}) == std::vector{2, 3, 1, 1, 2, 3, 4, 5, 6});
  CHECK(picture_of(shaped({1, 2, 3}), {.is_bgr = true}) == std::vector{1, 2, 3, 3, 2, 1, 6, 5, 4});
  CHECK(picture_of(hl::tensor_view{hl::dtype::u8, {2, 2}, {1, 4}, bytes.data()}) == std::vector{2, 2, 1, 1, 5, 2, 6});
  CHECK_THROWS_WITH(picture_of(bytes), mentions("'picture'") && mentions("U8[8]"));
  CHECK_THROWS_WITH(picture_of(shaped({0, 3})), mentions("U8[0, 3]"));
  CHECK_THROWS_WITH(picture_of(shaped({1, 1, 8}), {.layout = hl::image_layout::hwc}), mentions("four channels"));
}

TEST_CASE("a batch of images becomes a grid", "[summary]") {
  const std::vector<std::uint8_t> bytes{1, 2, 3, 4, 5, 6};
  const hl::tensor_view batch{bytes.data(), {3, 2, 1, 1}};
  CHECK(picture_of(batch) == std::vector{4, 2, 1, 1, 3, 2, 4, 5, 0, 6, 0});
  CHECK(picture_of(batch, {.columns = 9}) == std::vector{2, 3, 1, 1, 3, 5, 2, 4, 6});
  CHECK_THROWS_WITH(picture_of(batch, {.columns = -1}), mentions("-1 columns"));
}

TEST_CASE("float pixels are clamped or stretched, and those that are not finite are reported", "[summary]") {
  const captured_log log;
  const std::vector<float> values{-1, 0.5, 1, 3, quiet_nan, plus_infinity};
  const hl::tensor_view row{values.data(), {1, 6}};
  CHECK(picture_of(row) == std::vector{1, 6, 1, 0, 128, 255, 255, 0, 0});
  CHECK(picture_of(row, {.normalize = true}) == std::vector{1, 6, 1, 0, 96, 128, 255, 0, 0});
  CHECK_THAT(log.text(), mentions("'picture' leaves out 2 of 6"));
  CHECK(picture_of(hl::tensor_view{values.data(), {1, 1}}, {.normalize = true}) == std::vector{1, 1, 1, 0});
  const std::array<int, 2> integers{7, 300};
  CHECK(picture_of(hl::tensor_view{integers.data(), {1, 2}}) == std::vector{1, 2, 1, 7, 255});
}

TEST_CASE("audio is clamped to 16 bits and interleaved", "[summary]") {
  const captured_log log;
  hl::memory_writer writer;
  const auto samples = [&] {
    return elements_of<std::int16_t>({hl::dtype::i16, {}, last_value(writer).audio->encoded.substr(44)});
  };
  writer.audio("a", std::vector{0.5F, -2.F, quiet_nan}, 8000, 1);
  CHECK(samples() == std::vector<std::int16_t>{16384, -32767, 0});
  CHECK_THAT(log.text(), mentions("'a' leaves out 1 of 3"));

  std::vector<std::int16_t> stereo(20);
  std::iota(stereo.begin(), stereo.end(), std::int16_t{0});
  writer.audio("a", hl::tensor_view{stereo.data(), {10, 2}}, 8000, 2);
  CHECK(samples() == stereo);
  writer.audio("a", hl::tensor_view{stereo.data(), {2, 10}}, 8000, 3);
  CHECK(samples().at(1) == 10);
  const auto last = last_value(writer);
  CHECK(last.audio->frames == 10);
  CHECK(last.strings.value().strings == std::vector<std::string>{last.audio->encoded, ""});
  CHECK(last.metadata == hl::summary_metadata{.plugin_name = "audio", .content = "\x10\x0B"});
  CHECK_THROWS_WITH(writer.audio("a", stereo, 0, 4), mentions("sample rate"));
  CHECK_THROWS_WITH(writer.audio("a", std::vector{1}, 8000, 4), mentions("I32[1]"));
}

TEST_CASE("text is a string, a list or a table, and always UTF-8", "[summary]") {
  hl::memory_writer writer;
  writer.text("t", "caf\xE9", 1);
  CHECK(last_value(writer).strings->strings == std::vector<std::string>{"caf\uFFFD"});
  writer.text("t", std::array{"a", "b"}, 2);
  CHECK(last_value(writer).strings->shape == hl::extents{2});
  using table = std::vector<std::vector<std::string>>;
  writer.text("t", table{{"a", "b", "c"}, {"d", "", "f"}}, 3);
  CHECK(last_value(writer).strings->shape == hl::extents{2, 3});
  CHECK_THROWS_WITH(writer.text("t", table{{"a"}, {}}, 4), mentions("equally long"));
  CHECK_THROWS_WITH(writer.text("t", hl::string_tensor{{"a"}, {1, 1, 1}}, 4), mentions("two axes"));
  CHECK_THROWS_WITH(writer.text("t", hl::string_tensor{{"a"}, {2}}, 4), mentions("do not fill"));
}

TEST_CASE("a PR curve counts the scores at or above each threshold", "[summary]") {
  const captured_log log;
  hl::memory_writer writer;
  const std::vector labels{1, 0, 1, 0, 1};
  writer.pr_curve("pr", labels, std::vector{1.F, 0.5F, 0.25F, 0.F, quiet_nan}, 1, 3);
  CHECK(elements_of<float>(*last_value(writer).tensor) ==
        std::vector<float>{2, 1, 1, 2, 1, 0, 0, 1, 2, 0, 1, 1, 0.5, 0.5, 1, 1, 0.5, 0.5});
  CHECK_THAT(log.text(), mentions("'pr' leaves out 1 of 5"));
  CHECK_THROWS_WITH(writer.pr_curve("pr", labels, std::vector{1.F}, 2), mentions("5 labels for 1 scores"));
  CHECK_THROWS_WITH(writer.pr_curve("pr", 1, 2.5, 2), mentions("from 0 to 1"));
  CHECK_THROWS_WITH(writer.pr_curve("pr", 1, 0.5, 2, 1), mentions("thresholds"));
}

TEST_CASE("a mesh has one value for each part, or none if a part is wrong", "[summary]") {
  hl::memory_writer writer;
  const std::vector<double> vertices{0, 0, 0, 1, 0, 0, 0, 1, 0};
  CHECK_THROWS_WITH(writer.mesh("m", vertices, 1, {.faces = std::vector{0, 1, 3}}), mentions("outside 0 to 2"));
  CHECK_THROWS_WITH(writer.mesh("m", vertices, 1, {.colors = std::vector{0, 1, 3}}), mentions("each vertex"));
  CHECK_THROWS_WITH(writer.mesh("m", std::vector{1.F}, 1), mentions("in threes"));
  CHECK(writer.events().empty());
  writer.at(1).mesh("m", vertices, {.faces = [] { return std::vector{0, 1, 2}; }});
  CHECK(writer.events().at(0).values.at(0).tag == "m_VERTEX");
  CHECK(last_value(writer).tensor->shape == hl::extents{1, 1, 3});
  CHECK(elements_of<int>(*last_value(writer).tensor) == std::vector{0, 1, 2});
}

TEST_CASE("an embedding has PyTorch's files, and one entry for each tag and step", "[summary]") {
  const scratch_directory run;
  hl::event_file_writer writer{run.path()};
  const std::vector<float> values{0, 1.5, 2, -3, 4, 0.25};
  const hl::tensor_view points{values.data(), {3, 2}};
  const auto only = [&](std::string_view ending) {
    for (const auto& entry : std::filesystem::directory_iterator{run / "embeddings"}) {
      if (entry.path().string().ends_with(ending)) return read_file(entry.path());
    }
    return std::string{};
  };
  writer.embedding("../\"tfevents", points, 2, {.labels = {"a\tb", " ", "c"}, .columns = {{"size", {"1", "2", "3"}}}});
  CHECK(only("labels.tsv") == "label\tsize\na\\x09b\t1\n(blank)\t2\nc\t3\n");
  writer.embedding("../\"tfevents", points, 2, {.labels = {"a", "b", "é"}});
  CHECK(only("labels.tsv") == read_file(oracle_directory() / "projector/00002/emb/metadata.tsv"));
  CHECK(only("-2.tsv") == "0\t1.5\n2\t-3\n4\t0.25\n");
  writer.at(3).embedding("other", points);
  const auto config = read_file(run / "projector_config.pbtxt");
  CHECK(std::count(config.begin(), config.end(), '\n') == 2);
  CHECK_THAT(config, mentions(R"("../\042tfevents:00002")"));
  CHECK_THROWS_WITH(writer.embedding("e", points, 1, {.labels = {"a"}}), mentions("1 labels for 3 points"));
  CHECK_THROWS_WITH(writer.embedding("e", points, 1, {.sprites = points}), mentions("1 sprites for 3 points"));
  CHECK_THROWS_WITH(writer.embedding("e", values, 1), mentions("a row for each point"));
}

TEST_CASE("a graph or a layout that cannot be drawn is refused", "[summary]") {
  hl::memory_writer writer;
  CHECK_THROWS_WITH(writer.graph({{"a", "Op"}, {"a", "Op"}}), mentions("two nodes"));
  CHECK_THROWS_WITH(writer.graph({{"a", "Op", {"b"}}}), mentions("'b', which is not in the graph"));
  CHECK_THROWS_WITH(writer.custom_scalars({{"all", {{.title = "bare"}}}}), mentions("'bare'"));
  writer.graph({{"a", "Op"}, {"b", "Op", {"a:1", "^a"}}});
  CHECK(writer.events().size() == 1);
}

TEST_CASE("generic takes any tensor, with its metadata absent, as a struct or serialised", "[summary]") {
  hl::memory_writer writer;
  const std::vector<std::int64_t> values{1, 2, 3, 4};
  writer.generic("transposed", hl::tensor_view{hl::dtype::i64, {2, 2}, {1, 2}, values.data()});
  CHECK(elements_of<std::int64_t>(*last_value(writer).tensor) == std::vector<std::int64_t>{1, 3, 2, 4});
  CHECK(last_value(writer).metadata ==
        hl::summary_metadata{.plugin_name = "generic", .storage = hl::data_class::tensor});

  const hl::summary_metadata metadata{"mine", "\xFF", "Name", "About", hl::data_class::blob_sequence};
  const std::vector<std::string> blobs{"\xFF", ""};
  writer.generic("blobs", blobs, metadata, "family", 7);
  CHECK(last_value(writer).tag == "family/blobs");
  CHECK(last_value(writer).strings->strings == blobs);
  CHECK(last_value(writer).metadata == metadata);
  writer.at(8).generic("again", blobs, hl::detail::encode(metadata).view());
  CHECK(last_value(writer).metadata == metadata);
  writer.at(8).generic("later", "text", std::nullopt, "", 9);
  CHECK(writer.events().at(1).step == 7);
  CHECK(writer.events().at(2).step == 8);
  CHECK(writer.events().at(3).step == 9);

  for (std::size_t type = 0; type <= static_cast<std::size_t>(hl::dtype::c64); ++type) {
    const hl::tensor_view view{static_cast<hl::dtype>(type), {1, 2}, values.data()};
    writer.generic("any", view);
    CHECK(hl::describe(hl::view_of(*last_value(writer).tensor)) == hl::describe(view));
  }
}

TEST_CASE("generic writes nothing that a loader would drop or fail on", "[summary]") {
  hl::memory_writer writer;
  const auto plugin = [](const char* name) { return hl::summary_metadata{.plugin_name = name}; };
  writer.generic("s", std::vector{0.5}, plugin("scalars"));
  CHECK(hl::describe(hl::view_of(*last_value(writer).tensor)) == "F32[]");
  CHECK_THROWS_WITH(writer.generic("s", std::vector{1, 2}, plugin("scalars")), mentions("cannot show 's'"));
  CHECK_THROWS_WITH(writer.generic("t", 1, plugin("text")), mentions("cannot show 't'"));
  CHECK_THROWS_WITH(writer.generic("h", std::vector{1, 2}, plugin("histograms")), mentions("cannot show"));
  CHECK_THROWS_WITH(writer.generic("t", "x", hl::summary_metadata{"text", "\xFF"}), mentions("malformed"));
  CHECK_THROWS_WITH(writer.generic("g", 1, "\xFF"), mentions("malformed"));
  CHECK_THROWS_WITH(writer.generic("huge", hl::tensor_view{hl::dtype::f64, {1 << 30}, {0}, &writer}),
                    mentions("2 GiB"));
  CHECK(writer.events().size() == 1);
}

TEST_CASE("import_event repairs a tag and a time, and refuses bytes that are not an event", "[summary]") {
  hl::memory_writer writer;
  const auto value = hl::detail::message{}.bytes(1, "\xFF").float32(2, 3).take();
  writer.import_event(hl::detail::event_head(4, quiet_nan) +
                      hl::detail::message{}.nested(5, hl::detail::message{}.bytes(1, value)).take());
  const auto point = writer.scalars().at(0);
  CHECK(point.tag == "\uFFFD");
  CHECK(point.step == 4);
  CHECK(hl::is_finite(point.wall_time));
  CHECK_THROWS_AS(writer.import_event("not an event"), hl::error);
}

TEST_CASE("every element of a long tensor is converted once, and in its place", "[summary]") {
  const captured_log log;
  hl::memory_writer writer;
  std::vector<double> samples(771);
  std::vector<std::int16_t> levels(samples.size());
  std::iota(levels.begin(), levels.end(), std::int16_t{-300});
  for (std::size_t i = 0; i < samples.size(); ++i) samples[i] = levels[i] / 32767.0;
  for (const std::size_t place : {0, 255, 256, 700, 770}) {
    samples[place] = quiet_nan;
    levels[place] = 0;
  }
  writer.audio("a", samples, 8000, 1);
  CHECK(elements_of<std::int16_t>({hl::dtype::i16, {}, last_value(writer).audio->encoded.substr(44)}) == levels);
  writer.mesh("m", samples, 1);
  CHECK(elements_of<float>(*last_value(writer).tensor).at(769) == static_cast<float>(samples[769]));
  CHECK_THAT(log.text(), mentions("'a' leaves out 5 of 771") && mentions("'m' leaves out 5 of 771"));
}
