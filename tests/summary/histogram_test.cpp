#include "helpers.hpp"

#include <hookline/tensor/scan.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

void histogram_in_other_library(const char* directory, std::span<const float> values);

namespace {

hl::histogram_data histogram_of(const auto& values) {
  hl::memory_writer writer;
  writer.histogram("h", values, 1);
  return last_value(writer).histogram.value();
}

double total_of(const hl::histogram_data& histogram) {
  return std::accumulate(histogram.counts.begin(), histogram.counts.end(), 0.0);
}

std::vector<double> tensorflow_limits() {
  std::vector<double> limits{0};
  double edge = 1e-12;
  for (; edge < 1e20; edge *= 1.1) limits.insert(limits.end(), {edge, -edge});
  limits.insert(limits.end(), {std::numeric_limits<double>::max(), std::numeric_limits<double>::lowest()});
  std::sort(limits.begin(), limits.end());
  return limits;
}

/// Compares with a binary search for each value.
template <class T>
void check_buckets(const std::vector<T>& values) {
  const auto limits = tensorflow_limits();
  std::vector<double> counts(limits.size());
  for (const auto value : values) {
    ++counts[std::upper_bound(limits.begin(), limits.end() - 1, static_cast<double>(value)) - limits.begin()];
  }
  hl::histogram_data expected;
  for (std::size_t i = 0; i < limits.size(); ++i) {
    if (counts[i] == 0 && i + 1 < limits.size() && counts[i + 1] == 0) continue;
    expected.limits.push_back(limits[i]);
    expected.counts.push_back(counts[i]);
  }
  const auto found = histogram_of(values);
  CHECK(found.limits == expected.limits);
  CHECK(found.counts == expected.counts);
}

template <class Real>
std::vector<Real> around_every_edge() {
  using limits = std::numeric_limits<Real>;
  std::vector<Real> values{-Real{0}, limits::max(), limits::lowest(), limits::min(), -limits::denorm_min()};
  for (const double limit : tensorflow_limits()) {
    if (std::abs(limit) > 1e30) continue;
    const auto edge = static_cast<Real>(limit);
    values.insert(values.end(), {edge, std::nextafter(edge, limits::max()), std::nextafter(edge, limits::lowest())});
  }
  return values;
}

template <class Narrow>
std::vector<Narrow> every_finite() {
  std::vector<Narrow> values;
  for (unsigned bits = 0; bits < 1U << (8 * sizeof(Narrow)); ++bits) {
    const Narrow value{static_cast<decltype(Narrow::bits)>(bits)};
    if (hl::is_finite(static_cast<float>(value))) values.push_back(value);
  }
  return values;
}

}  // namespace

TEST_CASE("values on and beside every edge fall in TensorFlow's buckets", "[summary]") {
  check_buckets(around_every_edge<float>());
  check_buckets(around_every_edge<double>());
  check_buckets(every_finite<hl::bfloat16>());
  check_buckets(every_finite<hl::float16>());
  check_buckets(every_finite<hl::float8_e4m3>());
  check_buckets(std::vector<std::int64_t>{0, -1, 7, std::numeric_limits<std::int64_t>::min()});
  check_buckets(std::vector<std::uint8_t>{0, 1, 255});
}

TEST_CASE("sparse histograms of any length match a binary search, with their moments", "[summary]") {
  std::mt19937 random{3};
  for (const int size : {1, 2, 7, 8, 9, 100, 1023, 1024, 1025, 3001}) {
    std::vector<float> values(size);
    for (auto& value : values)
      value = std::normal_distribution<float>{}(random)*std::pow(10.F, static_cast<float>(random() % 30) - 14);
    check_buckets(values);
    const auto found = histogram_of(values);
    const std::vector<double> wide(values.begin(), values.end());
    CHECK(found.min == *std::min_element(wide.begin(), wide.end()));
    CHECK(found.max == *std::max_element(wide.begin(), wide.end()));
    CHECK(found.count == size);
    CHECK(found.sum == Approx(std::accumulate(wide.begin(), wide.end(), 0.0)));
    CHECK(found.sum_squares == Approx(std::inner_product(wide.begin(), wide.end(), wide.begin(), 0.0)));
  }
}

TEST_CASE("a histogram of nothing has no buckets and no bounds, even if TensorFlow wrote it", "[summary]") {
  const captured_log log;
  auto reader = hl::read_events(oracle_directory() / "tf1_kinds.tfevents");
  hl::event recorded;
  recorded.values = {std::next(reader.begin())->values.at(2)};
  hl::memory_writer copy;
  copy.import_event(recorded);
  for (const auto& found : {histogram_of(std::vector<float>{}), histogram_of(std::vector{quiet_nan, plus_infinity}),
                            last_value(copy).histogram.value()}) {
    CHECK(found.min == 0);
    CHECK(found.max == 0);
    CHECK(found.limits.empty());
  }
}

TEST_CASE("a histogram leaves out what is not finite, and reports it with the tag", "[summary]") {
  const captured_log log;
  CHECK(total_of(histogram_of(std::vector{quiet_nan, -quiet_nan})) == 0);
  const auto mixed = histogram_of(std::vector{1.F, quiet_nan, plus_infinity, minus_infinity});
  CHECK(total_of(mixed) == 1);
  CHECK(std::vector{mixed.min, mixed.max, mixed.count, mixed.sum} == std::vector{1., 1., 1., 1.});
  CHECK_THAT(log.text(), mentions("'h' leaves out 3 of 4"));
  CHECK(total_of(histogram_of(std::vector<double>{quiet_nan, 2, plus_infinity})) == 1);
  CHECK(total_of(histogram_of(std::vector<hl::bfloat16>{{0x7FC0}, {0xFF80}, {0x3F80}})) == 1);
}

TEST_CASE("a histogram built with -ffast-math still leaves out what is not finite", "[summary]") {
  const captured_log log;
  const scratch_directory run;
  histogram_in_other_library(run.path().string().c_str(),
                             std::vector{1.F, quiet_nan, plus_infinity, minus_infinity, -0.F});
  auto reader = hl::read_events(run.path());
  const auto found = std::next(reader.begin())->values.at(0).histogram.value();
  CHECK(std::vector{total_of(found), found.min, found.max, found.sum} == std::vector{2., 0., 1., 1.});
#ifndef _WIN32  // Each DLL has a log sink of its own.
  CHECK_THAT(log.text(), mentions("'h' leaves out 3 of 5"));
#endif
}

TEST_CASE("twenty million equal values are counted exactly", "[summary]") {
  const auto found = histogram_of(std::vector(20'000'000, 0.5F));
  CHECK(found.counts == std::vector<double>{0, 20'000'000, 0});
  CHECK(found.count == 20'000'000);
}

TEST_CASE("a histogram takes transposed, sliced and reversed views", "[summary]") {
  const std::vector<float> values{1, 2, 3, 4, 5, 6};
  CHECK(histogram_of(hl::tensor_view{hl::dtype::f32, {3, 2}, {1, 3}, values.data()}).sum == 21);
  CHECK(histogram_of(hl::tensor_view{hl::dtype::f32, {3}, {2}, values.data()}).sum == 9);
  CHECK(histogram_of(hl::tensor_view{hl::dtype::f32, {2}, {-1}, &values[5]}).sum == 11);
  CHECK_THROWS_WITH(histogram_of(hl::tensor_view{hl::dtype::c64, {3}, values.data()}), mentions("real numbers"));
}
