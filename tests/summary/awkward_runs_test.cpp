// Writes the runs that tensorboard_test.py shows to real TensorBoard. It is hidden from an ordinary run of the tests.

#include "helpers.hpp"

#include <cstdlib>

TEST_CASE("write awkward runs", "[.awkward]") {
  const char* given = std::getenv("HOOKLINE_LOGS");
  REQUIRE(given != nullptr);
  const std::filesystem::path logs = given;

  for (const std::string run : {"resumed", "resumed-unmarked", "recovered"}) {
    hl::event_file_writer writer{logs / run};
    writer.hparams({{"run", run}});
    if (run != "resumed-unmarked") writer.start_at(1);
    log_steps(writer, 1, 150, 1);
    if (run != "recovered") writer.close();
    writer.reopen();
    writer.start_at(101);
    log_steps(writer, 101, 200, 2);
  }

  for (const int launch : {1, 2, 3}) {
    hl::event_file_writer edited{logs / "edited"};
    edited.start_at(launch);
    edited.hparams({{"rate", launch}}, {{"loss", 1.0 * launch}}, launch);
  }

  hl::event_file_writer wide{logs / "wide"};
  wide.hparams({{"rate", 0.1F}, {"limit", plus_infinity}, {"bad\xFF", "bad\xFF"}}, {{"accuracy", 0.25}}, 1);
  for (int i = 0; i < 2000; ++i) wide.scalar(fmt::format("group{}/tag{}", i % 7, i), i, 1);
  wide.scalar("accuracy", 0.5, 2);

  hl::event_file_writer bad{logs / "bad"};
  bad.scalar("caf\xE9", 1, 1);
  bad.text("text", "caf\xE9", 1);
  bad.generic("double", std::vector{0.5}, hl::summary_metadata{.plugin_name = "scalars", .description = "\xFF"});
  bad.histogram("empty", std::vector<float>{}, 1);
  bad.histogram("no finite value", std::vector{quiet_nan, plus_infinity}, 1);
  bad.histogram("mixed", std::vector{1.F, quiet_nan, plus_infinity}, 1);
  bad.histogram("equal", std::vector(5, 2.F), 1);
  bad.log_checkpoint("\xFF", 1);
  CHECK_THROWS_AS(bad.histogram("double", 1, 2), hl::error);
  for (std::size_t type = 0; type <= static_cast<std::size_t>(hl::dtype::c64); ++type) {
    bad.generic(hl::detail::dtypes[type].name, hl::tensor_view{static_cast<hl::dtype>(type), {1}, "\0\0\0\0\0\0\0"});
  }
  std::vector<std::uint8_t> pixels(std::size_t{200} * 100 * 4);
  for (std::size_t i = 0; i < pixels.size(); ++i) pixels[i] = static_cast<std::uint8_t>(i % 251);
  for (const int channels : {1, 2, 3, 4}) {
    bad.image(std::to_string(channels), hl::tensor_view{pixels.data(), {200, 100, channels}}, 1,
              {.layout = hl::image_layout::hwc});
  }
  bad.scalar("last", 1, 1);

  hl::event_file_writer columns{logs.parent_path() / "columns"};
  columns.hparams_columns({{"rate", 0.0}}, {"accuracy"});
  columns.hparams({{"rate", 0.5}, {"hidden", 1}}, {{"accuracy", 0.25}, {"other", 1}}, 1);
}
