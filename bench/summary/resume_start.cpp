// Times a resume with and without resume_check, beside an event file of 1 GB: resume_start DIRECTORY.

#include "measure.hpp"

#include <hookline/hookline.hpp>

#include <filesystem>
#include <string>

namespace hl = hookline;
namespace fs = std::filesystem;

namespace {

/// Each step logs the loss, and a text of this size if it is not 0. Returns the number of steps.
std::int64_t write_gigabyte(const fs::path& run, std::size_t text_size) {
  const auto steps = static_cast<std::int64_t>(1'000'000'000 / (text_size + 44));
  const std::string text(text_size, 'x');
  hl::event_file_writer writer{run};
  writer.start_at(1);
  for (std::int64_t step = 1; step <= steps; ++step) {
    writer.scalar("loss", 1, step);
    if (text_size > 0) writer.text("sample", text, step);
  }
  writer.sync();
  return steps;
}

double start_seconds(const fs::path& run, const fs::path& checkpoints, auto... check) {
  return bench::best_seconds(15, [&] {
    double model = 0;
    const hl::monitored_session session{model, hl::event_file_writer{run}, hl::checkpoint_saver{checkpoints}, check...};
  });
}

}  // namespace

int main(int /*count*/, char** arguments) {
  hl::set_log_sink([](hl::log_level /*level*/, std::string_view /*message*/) {});
  const auto run = fs::path{arguments[1]} / "run";
  const auto checkpoints = fs::path{arguments[1]} / "checkpoints";
  for (const auto& [name, text_size] :
       {std::pair{"scalars", 0}, {"events-of-50-kB", 50'000}, {"events-of-1-MB", 1'000'000}}) {
    const auto steps = write_gigabyte(run, text_size);
    double slowest = 0;
    for (const auto step : {steps / 100, steps / 3, steps - 10}) {
      fs::remove_all(checkpoints);
      hl::checkpoint_store{checkpoints}.save(0.0, {.step = step});
      slowest =
          std::max(slowest, start_seconds(run, checkpoints, hl::resume_check{}) - start_seconds(run, checkpoints));
    }
    bench::report(name, slowest * 1e3);
    fs::remove_all(run);
  }
}
