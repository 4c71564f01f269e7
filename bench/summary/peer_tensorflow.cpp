// Times TensorFlow's own C++ on the same work: peer_tensorflow scalars|histograms DIRECTORY, after hookline has run.
// It also shows that hookline links beside real protobuf.

#include "inputs.hpp"
#include "measure.hpp"

#include <hookline/summary/reader.hpp>

#include <tensorflow/core/framework/summary.pb.h>
#include <tensorflow/core/lib/histogram/histogram.h>
#include <tensorflow/core/lib/io/record_reader.h>
#include <tensorflow/core/platform/env.h>
#include <tensorflow/core/util/event.pb.h>
#include <tensorflow/core/util/events_writer.h>

#include <algorithm>
#include <filesystem>

namespace fs = std::filesystem;
namespace tf = tensorflow;

namespace {

/// The best of several runs. One Event is reused throughout, which is the writer's fastest use.
double writing_seconds(const fs::path& run, int tries, auto write) {
  return bench::best_seconds_into(run, tries, [&] {
    fs::create_directories(run);
    tf::EventsWriter writer{run / "events"};
    tf::Event event;
    write(*event.mutable_summary()->add_value(), [&](std::int64_t step) {
      event.set_wall_time(static_cast<double>(tf::Env::Default()->NowMicros()) / 1e6);
      event.set_step(step);
      writer.WriteEvent(event);
    });
    TF_CHECK_OK(writer.Close());
  });
}

void time_scalars(const fs::path& directory) {
  for (const auto count : bench::tag_counts) {
    const auto tags = bench::make_tags(count);
    const double seconds = writing_seconds(directory / "peer", 5, [&](tf::Summary::Value& value, auto write) {
      bench::for_each_scalar(tags, bench::scalar_count, [&](const std::string& tag, float number, std::int64_t step) {
        value.set_tag(tag);
        value.set_simple_value(number);
        write(step);
      });
    });
    bench::report(fmt::format("write-{}", count), seconds * 1e9 / bench::scalar_count);
  }

  const double seconds = bench::best_seconds(5, [&] {
    std::unique_ptr<tf::RandomAccessFile> file;
    TF_CHECK_OK(tf::Env::Default()->NewRandomAccessFile(bench::event_file_in(directory / "write-10"), &file));
    tf::io::RecordReaderOptions options;
    options.buffer_size = 1 << 20;
    tf::io::SequentialRecordReader reader{file.get(), options};
    tf::tstring record;
    tf::Event event;
    std::size_t count = 0;
    while (reader.ReadRecord(&record).ok() && event.ParseFromArray(record.data(), static_cast<int>(record.size()))) {
      for (const auto& value : event.summary().value()) count += value.simple_value() > 0 ? 1 : 0;
    }
    CHECK_EQ(count, bench::scalar_count);
  });
  bench::report("read", seconds * 1e9 / bench::scalar_count);
}

void time_histograms(const fs::path& directory) {
  bench::for_each_histogram([&](const std::string& name, const auto& tensors, std::size_t repeats) {
    tf::HistogramProto last;
    const double seconds =
        writing_seconds(directory / "peer", repeats == 1 ? 2 : 5, [&](tf::Summary::Value& value, auto write) {
          value.set_tag("weights");
          tf::histogram::Histogram histogram;
          for (std::size_t i = 0; i < repeats; ++i) {
            histogram.Clear();
            for (const auto element : tensors[i % tensors.size()]) histogram.Add(static_cast<double>(element));
            histogram.EncodeToProto(value.mutable_histo(), false);
            write(static_cast<std::int64_t>(i));
          }
          last = value.histo();
        });
    bench::report(name, seconds * 1e9 / static_cast<double>(repeats * tensors[0].size()));

    hookline::histogram_data ours;
    for (const auto& event : hookline::read_events(directory / name)) {
      if (!event.values.empty()) ours = event.values[0].histogram.value();
    }
    bench::report(name + "-differs", !std::ranges::equal(ours.limits, last.bucket_limit()) ||
                                         !std::ranges::equal(ours.counts, last.bucket()));
  });
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  (std::string_view{argv[1]} == "scalars" ? time_scalars : time_histograms)(argv[2]);
}
