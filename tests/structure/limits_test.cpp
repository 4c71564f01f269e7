// Each limit of docs/limits.md is passed under a cap on memory, so a refusal that first allocates what the input asks
// for ends in a std::bad_alloc. bench/limits/run.py times these cases.

#include "catch.hpp"
#include "scratch.hpp"

#include <hookline/checkpoint/checkpoint.hpp>
#include <hookline/debug/dump_browser.hpp>
#include <hookline/debug/dumping_debugger.hpp>
#include <hookline/input/prefetcher.hpp>
#include <hookline/replicas/thread_replicas.hpp>
#include <hookline/summary/event_file_writer.hpp>
#include <hookline/summary/reader.hpp>
#include <hookline/summary/scalar_reader.hpp>

#include <sys/resource.h>
#include <boost/crc.hpp>
#include <boost/hana/define_struct.hpp>
#include <protozero/pbf_writer.hpp>

#include <bit>
#include <cstdint>
#include <filesystem>
#include <map>
#include <new>
#include <random>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace hl = hookline;

namespace {

constexpr std::size_t cap = 256 << 20;
constexpr std::int64_t huge = std::int64_t{1} << 40;

struct tree {
  BOOST_HANA_DEFINE_STRUCT(tree, (std::vector<tree>, twigs));
};

/// The cap counts the heap and threads' stacks, and not a file that is mapped for reading.
struct capped {
  capped() {
    const rlimit limit{cap, cap};
    REQUIRE(::setrlimit(RLIMIT_DATA, &limit) == 0);
  }

  /// Writes the start of the file, and leaves the rest a hole.
  void write_sparse(std::string_view start, std::uintmax_t size) const {
    write_file(file, start);
    std::filesystem::resize_file(file, size);
  }

  scratch_directory scratch;
  std::filesystem::path file = scratch.path() / "input";
  hl::event_file_writer writer{scratch.path() / "logs"};
};

/// The message of the hl::error that is thrown. Any other exception fails the test.
std::string refusal(auto attempt) {
  try {
    attempt();
  } catch (const hl::error& refused) {
    return refused.what();
  }
  return "nothing was refused";
}

std::string repeated(std::string_view part, std::size_t times) {
  std::string whole;
  while (times-- > 0) whole += part;
  return whole;
}

/// Zeros of any shape, in no memory to speak of.
hl::tensor_view zeros(const hl::extents& shape, hl::dtype type = hl::dtype::f32) {
  static constexpr double zero = 0;
  hl::extents strides;
  while (strides.size() < shape.size()) strides.push_back(0);
  return {type, shape, strides, &zero};
}

std::string bytes_of(auto number) { return {reinterpret_cast<const char*>(&number), sizeof number}; }

std::string safetensors(const std::string& header) { return bytes_of(std::uint64_t{header.size()}) + header; }

std::string empty_entry(std::string_view name, std::string_view shape = "0") {
  return safetensors(fmt::format(R"({{"{}":{{"dtype":"U8","shape":[{}],"data_offsets":[0,0]}}}})", name, shape));
}

std::string checksummed(const std::string& bytes) {
  boost::crc_optimal<32, 0x1EDC6F41, 0xFFFFFFFF, 0xFFFFFFFF, true, true> crc32c;
  crc32c.process_bytes(bytes.data(), bytes.size());
  return bytes + bytes_of(std::rotr(static_cast<std::uint32_t>(crc32c.checksum()), 15) + 0xA282EAD8U);
}

std::string field(std::uint32_t number, const std::string& bytes) {
  std::string encoded;
  protozero::pbf_writer{encoded}.add_bytes(number, bytes);
  return encoded;
}

std::string field(std::uint32_t number, std::int64_t value) {
  std::string encoded;
  protozero::pbf_writer{encoded}.add_int64(number, value);
  return encoded;
}

/// An event file of one summary, which has these values.
std::string event_file(const std::string& values) {
  const auto event = field(5, values);
  return checksummed(bytes_of(std::uint64_t{event.size()})) + checksummed(event);
}

/// A summary's value that lists one byte, and means it to fill this shape.
std::string filled_tensor(const std::vector<std::int64_t>& shape) {
  constexpr std::int64_t tensorflow_uint8 = 4;
  std::string dimensions;
  for (const auto size : shape) dimensions += field(2, field(1, size));
  return field(1, field(1, "filled") + field(8, field(1, tensorflow_uint8) + field(2, dimensions) + field(7, 1)));
}

/// Both readers must refuse the file in the same words.
std::string refusal_to_read(const std::filesystem::path& file) {
  auto message = refusal([&] { static_cast<void>(hl::read_events(file).begin()); });
  CHECK(refusal([&] { static_cast<void>(hl::read_scalars(file).begin()); }) == message);
  return message;
}

std::string refusal_to_open(const std::filesystem::path& file) {
  return refusal([&] { return hl::tensor_file{file}; });
}

}  // namespace

TEST_CASE_METHOD(capped, "the cap is in force", "[limits]") {
  CHECK_THROWS_AS(::operator delete(::operator new(cap)), std::bad_alloc);
}

TEST_CASE_METHOD(capped, "a header of more than 100 MB is not read", "[limits][refusal]") {
  write_sparse(bytes_of(std::uint64_t{1} << 32U), std::uintmax_t{1} << 33U);
  CHECK_THAT(refusal_to_open(file), mentions("the limit is 100000000"));
}

TEST_CASE_METHOD(capped, "a header of 100 MB that is not JSON is refused at its start", "[limits][refusal]") {
  write_sparse(bytes_of(std::uint64_t{hl::max_header_bytes}), hl::max_header_bytes + 8);
  CHECK_THAT(refusal_to_open(file), mentions("expected an object"));
}

TEST_CASE_METHOD(capped, "a header of more than 100 MB is not written", "[limits][refusal]") {
  std::vector<hl::state_entry> entries(101);
  for (int i = 0; auto& entry : entries) entry = {fmt::format("{:1000000}", i++), zeros({0})};
  CHECK_THAT(refusal([&] { hl::save_entries(file, entries); }), mentions("the limit is 100000000"));
  CHECK(!std::filesystem::exists(file));
}

TEST_CASE_METHOD(capped, "a file with 60 MB of metadata opens", "[limits]") {
  write_file(file, safetensors(R"({"__metadata__":{)" + repeated('"' + std::string(995, 'k') + R"(":"v",)", 60'000) +
                               R"("last":"v"}})"));
  CHECK(hl::tensor_file{file}.metadata().contains("last"));
}

TEST_CASE_METHOD(capped, "a header's field may nest 8 deep", "[limits][refusal]") {
  write_file(file, safetensors(R"({"a":{"x":)" + std::string(1'000'000, '[')));
  CHECK_THAT(refusal_to_open(file), mentions("at most 8 levels"));
}

TEST_CASE_METHOD(capped, "a tensor may have 12 dimensions", "[limits][refusal]") {
  const std::vector<std::int64_t> shape(13, 1);
  CHECK_THAT(refusal([&] { return hl::extents{shape}; }), mentions("12 dimensions"));
  write_file(file, empty_entry("a", "0" + repeated(",1", 1'000'000)));
  CHECK_THAT(refusal_to_open(file), mentions("12 dimensions"));
  write_file(file, event_file(filled_tensor(shape)));
  CHECK_THAT(refusal_to_read(file), mentions("12 dimensions"));
}

TEST_CASE_METHOD(capped, "a place in a name is no count of elements", "[limits][refusal]") {
  write_file(file, empty_entry(std::to_string(huge)));
  std::vector<std::string> texts;
  CHECK_THAT(refusal([&] { hl::load_state(file, texts); }), mentions("does not fit"));
}

TEST_CASE_METHOD(capped, "a distribution's text cannot claim more weights than it lists", "[limits][refusal]") {
  using texts = std::map<std::string, std::string>;
  hl::save_state(file, texts{{"pick", GENERATE("1000000000000 0.5", "18446744073709551615 0.5")}});
  std::map<std::string, std::discrete_distribution<int>> target;
  CHECK_THAT(refusal([&] { hl::load_state(file, target); }), mentions("another engine or distribution"));
}

TEST_CASE_METHOD(capped, "an event of 2 GiB is not written", "[limits][refusal]") {
  CHECK_THAT(refusal([&] { writer.generic("tensor", zeros({huge})); }), mentions("2 GiB"));
  CHECK_THAT(refusal([&] { writer.image("image", zeros({1 << 20, 1 << 20}), 1); }), mentions("2 GiB"));
  CHECK_THAT(refusal([&] { writer.audio("audio", zeros({huge}), 44'100, 1); }), mentions("2 GiB"));
  CHECK_THAT(refusal([&] { writer.mesh("mesh", zeros({huge, 3}), 1); }), mentions("2 GiB"));
}

TEST_CASE_METHOD(capped, "an event of 2 GiB is not read", "[limits][refusal]") {
  write_sparse(checksummed(bytes_of(std::uint64_t{1} << 32U)), std::uintmax_t{1} << 33U);
  CHECK_THAT(refusal_to_read(file), mentions("2 GiB"));
  write_file(file, event_file(filled_tensor({huge})));
  CHECK_THAT(refusal_to_read(file), mentions("2 GiB"));
}

TEST_CASE_METHOD(capped, "an event may have 65536 values", "[limits][refusal]") {
  write_file(file, event_file(repeated(field(1, ""), 1'000'000)));
  CHECK_THAT(refusal_to_read(file), mentions("65536 values"));
}

TEST_CASE_METHOD(capped, "repeated values may fill 16 MiB of an event", "[limits][refusal]") {
  write_file(file, event_file(filled_tensor({1 << 30})));
  CHECK_THAT(refusal_to_read(file), mentions("16 MiB"));
  write_file(file, event_file(repeated(filled_tensor({1 << 24}), 1000)));
  CHECK_THAT(refusal_to_read(file), mentions("16 MiB"));
}

TEST_CASE_METHOD(capped, "an event that is just within its limits is read", "[limits]") {
  write_file(file, event_file(filled_tensor({1 << 24}) + repeated(field(1, ""), 65'535)));
  auto events = hl::read_events(file);
  const auto& values = events.begin()->values;
  REQUIRE(values.size() == 65'536);
  CHECK(values[0].tensor->bytes.size() == 1 << 24);
  CHECK(values[0].tensor->bytes.find_first_not_of('\1') == std::string::npos);
}

TEST_CASE_METHOD(capped, "audio may have 8 channels and 768000 frames a second", "[limits][refusal]") {
  CHECK_THAT(refusal([&] { writer.audio("audio", zeros({100'000'000, 9}), 44'100, 1); }), mentions("8 channels"));
  CHECK_THAT(refusal([&] { writer.audio("audio", zeros({100'000'000}), 768'001, 1); }), mentions("768000"));
}

TEST_CASE_METHOD(capped, "a PR curve may have 100000 thresholds", "[limits][refusal]") {
  CHECK_THAT(refusal([&] { writer.pr_curve("curve", zeros({1}), zeros({1}), 1, huge); }), mentions("100000"));
}

TEST_CASE_METHOD(capped, "a sheet of sprites may have 8192 pixels a side", "[limits][refusal]") {
  const auto sprites = zeros({100'000, 28, 28}, hl::dtype::u8);
  CHECK_THAT(refusal([&] { writer.embedding("digits", zeros({100'000, 768}), 1, {.sprites = sprites}); }),
             mentions("8192 pixels"));
}

TEST_CASE_METHOD(capped, "a pattern may have 1000 characters and 12 operators", "[limits][refusal]") {
  CHECK_THAT(refusal([] { return hl::tensor_selection{std::string(1'000'000, 'a').c_str()}; }),
             mentions("1000 characters"));
  CHECK_THAT(refusal([] { return hl::tensor_selection{repeated("a+", 500).c_str()}; }), mentions("more than 12"));
}

TEST_CASE_METHOD(capped, "the prompt takes 4096 characters and prints 100000 elements", "[limits][refusal]") {
  hl::save_state(file, std::map<std::string, std::vector<float>>{{"weights", std::vector<float>(100'001)}});
  std::istringstream in{std::string(1'000'000, 'x') + "\npt weights -a\n"};
  std::ostringstream out;
  hl::dump_browser{in, out}.browse(file);
  CHECK_THAT(out.str(), mentions("at most 4096 characters") && mentions("at most 100000"));
}

TEST_CASE_METHOD(capped, "there may be 4096 replicas on threads", "[limits][refusal]") {
  CHECK_THAT(refusal([] { return hl::thread_replicas{4097}; }), mentions("the limit is 4096"));
}

TEST_CASE_METHOD(capped, "a loader's thread that the system cannot start is an error", "[limits][refusal]") {
  hl::prefetcher batches{[](std::int64_t position) { return position; }, {.threads = huge}};
  CHECK_THAT(refusal([&] { static_cast<void>(batches.begin()); }), mentions("cannot start the thread"));
}

TEST_CASE_METHOD(capped, "a state that nests more than 4000 deep is not saved", "[limits][refusal]") {
  tree root;
  auto* tip = &root;
  for (int level = 0; level < 1999; ++level) tip = &tip->twigs.emplace_back();
  hl::save_state(file, root);
  tree loaded;
  hl::load_state(file, loaded);
  CHECK(!hl::first_difference(root, loaded));
  tip->twigs.emplace_back().twigs.emplace_back();
  CHECK_THAT(refusal([&] { hl::save_state(file, root); }), mentions("4000 deep"));
}

TEST_CASE_METHOD(capped, "a state that nests more than 4000 deep is not loaded", "[limits][refusal]") {
  write_file(file, empty_entry(repeated("twigs.0.", 100'000) + "#empty"));
  tree root;
  CHECK_THAT(refusal([&] { hl::load_state(file, root); }), mentions("4000 deep"));
  CHECK(root.twigs.empty());
}
