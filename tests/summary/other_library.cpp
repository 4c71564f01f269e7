// A shared library with hidden visibility, -ffast-math, and a protobuf of its own.

#include <hookline/summary/event_file_writer.hpp>

#ifdef _WIN32
#define EXPORTED [[gnu::dllexport]]
#else
#define EXPORTED [[gnu::visibility("default")]]
#endif

namespace google::protobuf {
struct Message {};
}  // namespace google::protobuf

namespace tensorflow {
struct Event : google::protobuf::Message {};
}  // namespace tensorflow

EXPORTED void log_from_other_library(const char* directory, int step) {
  hookline::event_file_writer{directory}.scalar("loss", 0, step);
}

EXPORTED void histogram_in_other_library(const char* directory, std::span<const float> values) {
  hookline::event_file_writer{directory}.histogram("h", values, 1);
}
