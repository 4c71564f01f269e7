// Times hookline from open to close: summaries scalars|histograms|images DIRECTORY. Its files stay for the peers.

#include "count_allocations.hpp"
#include "inputs.hpp"
#include "measure.hpp"

#include <hookline/adapters/png.hpp>
#include <hookline/summary/summary.hpp>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

namespace hl = hookline;
namespace fs = std::filesystem;

namespace {

/// The best of several runs, each into an empty directory.
double writing_seconds(const fs::path& run, int tries, auto write) {
  return bench::best_seconds_into(run, tries, [&] {
    hl::event_file_writer writer{run};
    write(writer);
    writer.close();
  });
}

void write_scalars(hl::event_file_writer& writer, const std::vector<std::string>& tags, std::size_t count) {
  bench::for_each_scalar(tags, count, [&](const auto&... point) { writer.scalar(point...); });
}

void time_reading(std::string_view name, const fs::path& path) {
  const double seconds = bench::best_seconds(25, [&] {
    std::size_t count = 0;
    for (const auto& point : hl::read_scalars(path)) count += point.value > 0 && !point.tag.empty() ? 1 : 0;
    if (count != bench::scalar_count) throw hl::error{"points are missing"};
  });
  bench::report(name, seconds * 1e9 / bench::scalar_count);
}

void time_scalars(const fs::path& directory) {
  const auto report = [&](const std::string& name, auto write) {
    bench::report(name, writing_seconds(directory / name, 15, write) * 1e9 / bench::scalar_count);
  };
  for (const auto count : bench::tag_counts) {
    const auto tags = bench::make_tags(count);
    report(fmt::format("write-{}", count), [&](auto& writer) { write_scalars(writer, tags, bench::scalar_count); });
  }
  const auto tags = bench::make_tags(10);
  report("write-threads", [&](auto& writer) {
    const std::jthread other{[&] { write_scalars(writer, tags, bench::scalar_count / 2); }};
    write_scalars(writer, tags, bench::scalar_count / 2);
  });
  time_reading("read-file", bench::event_file_in(directory / "write-10"));
  time_reading("read-run", directory / "write-10");

  hl::event_file_writer writer{directory / "allocations"};
  write_scalars(writer, tags, bench::scalar_count);
  allocations = 0;
  write_scalars(writer, tags, bench::scalar_count);
  bench::report("allocations", static_cast<double>(allocations));
}

void time_histograms(const fs::path& directory) {
  bench::for_each_histogram([&](const std::string& name, const auto& tensors, std::size_t repeats) {
    const double seconds = writing_seconds(directory / name, repeats == 1 ? 5 : 15, [&](auto& writer) {
      for (std::size_t i = 0; i < repeats; ++i)
        writer.histogram("weights", tensors[i % tensors.size()], static_cast<std::int64_t>(i));
    });
    bench::report(name, seconds * 1e9 / static_cast<double>(repeats * tensors[0].size()));
  });
}

/// Takes the 512 x 512 images that python_peers.py left in the directory.
void time_images(const fs::path& directory) {
  constexpr int repeats = 10;
  for (const auto& entry : fs::directory_iterator{directory / "images"}) {
    const auto name = entry.path().filename().string();
    std::vector<char> bytes(entry.file_size());
    std::ifstream{entry.path(), std::ios::binary}.read(bytes.data(), std::ssize(bytes));
    const hl::tensor_view pixels{hl::dtype::u8, {512, 512, bytes.size() / 512 / 512}, bytes.data()};
    const double seconds = writing_seconds(directory / name, 3, [&](auto& writer) {
      for (int step = 0; step < repeats; ++step) writer.image("image", pixels, step);
    });
    bench::report(name, seconds * 1e3 / repeats);
    bench::report(name + "-bytes",
                  static_cast<double>(fs::file_size(bench::event_file_in(directory / name))) / repeats);
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const std::string_view mode = argv[1];
  (mode == "scalars" ? time_scalars : mode == "histograms" ? time_histograms : time_images)(argv[2]);
}
