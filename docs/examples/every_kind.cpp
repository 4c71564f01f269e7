// Writes every kind of summary. Run `every_kind logs`, then `tensorboard --logdir logs`.

#include <hookline/summary/summary.hpp>

#include <cmath>
#include <cstdint>
#include <numbers>
#include <random>
#include <string>
#include <vector>

namespace hl = hookline;

namespace {

constexpr int last_step = 50;

std::vector<float> normal_values(std::size_t count, float mean, std::mt19937& random) {
  std::normal_distribution<float> normal{mean, 1};
  std::vector<float> values(count);
  for (auto& value : values) value = normal(random);
  return values;
}

/// A batch of square RGB images of rings, as [count, side, side, 3].
std::vector<float> rings(int count, int side) {
  std::vector<float> pixels;
  for (int image = 0; image < count; ++image) {
    for (int place = 0; place < side * side; ++place) {
      const int row = place / side;
      const double radius = std::hypot(row - (side / 2.0), (place % side) - (side / 2.0)) * 12 / side;
      for (int channel = 0; channel < 3; ++channel) {
        pixels.push_back(static_cast<float>((1 + std::sin(radius + image + (2 * channel))) / 2));
      }
    }
  }
  return pixels;
}

void write_curves(hl::event_file_writer& writer, double rate, std::mt19937& random) {
  for (int step = 1; step <= last_step; ++step) {
    const double loss = std::exp(-rate * step);
    const auto weights = normal_values(1000, static_cast<float>(step) / 10, random);
    // [tags]
    writer.scalar("loss", loss, step);
    const hl::name_scope layer{"encoder"};
    writer.histogram("weights", weights, step);                       // encoder/weights
    writer.scalar(hl::in_family("bounds", "low"), 0.8 * loss, step);  // bounds/encoder/low
    // [/tags]
    writer.scalar(hl::in_family("bounds", "high"), 1.2 * loss, step);
  }
  // [layout]
  writer.custom_scalars({{"Losses",
                          {{.title = "Bounds", .lines = {"bounds/.*"}},
                           {.title = "Band", .margins = {{"loss", "bounds/encoder/low", "bounds/encoder/high"}}}}}});
  // [/layout]
}

void write_media(hl::event_file_writer& writer) {
  const auto pixels = rings(6, 64);
  std::vector<float> tone(8000);
  for (std::size_t i = 0; i < tone.size(); ++i) {
    tone[i] = static_cast<float>(std::sin(2 * std::numbers::pi * 440 * static_cast<double>(i) / 8000) / 2);
  }
  const std::vector<float> corners{0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1};
  const std::vector<int> triangles{0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3};
  const std::vector<int> colors{255, 0, 0, 0, 255, 0, 0, 0, 255, 255, 255, 0};
  const std::vector<std::vector<std::string>> table{{"**class**", "**accuracy**"}, {"shirt", "0.71"}};
  const int step = last_step;

  // [media]
  writer.image("rings", hl::tensor_view{pixels.data(), {6, 64, 64, 3}}, step, {.columns = 3});
  writer.audio("tone", tone, 8000, step);
  writer.text("note", "The warm-up is *over*.", step);
  writer.text("classes", table, step);
  writer.mesh("pyramid", corners, step, {.faces = triangles, .colors = colors});
  // [/media]
}

void write_analysis(hl::event_file_writer& writer, std::mt19937& random) {
  std::vector<int> labels;
  std::vector<float> scores;
  std::vector<float> points;
  std::vector<std::string> names;
  for (int i = 0; i < 200; ++i) {
    const auto point = normal_values(8, i % 2 == 0 ? -0.8F : 0.8F, random);
    points.insert(points.end(), point.begin(), point.end());
    labels.push_back(i % 2);
    scores.push_back(1 / (1 + std::exp(-point[0])));
    names.emplace_back(i % 2 == 0 ? "cat" : "dog");
  }
  const auto thumbnails = rings(200, 16);
  const int step = last_step;

  // [analysis]
  writer.pr_curve("dogs", labels, scores, step);
  writer.embedding("features", hl::tensor_view{points.data(), {200, 8}}, step,
                   {.labels = names, .sprites = hl::tensor_view{thumbnails.data(), {200, 16, 16, 3}}});
  writer.graph({{.name = "images", .op = "Input", .shape = hl::extents{-1, 784}},
                {.name = "encoder/dense", .op = "Dense", .inputs = {"images"}, .attributes = {{"units", "256"}}},
                {.name = "encoder/relu", .op = "Relu", .inputs = {"encoder/dense"}},
                {.name = "logits", .op = "Dense", .inputs = {"encoder/relu"}, .shape = hl::extents{-1, 10}}});
  writer.generic("labels", labels, hl::summary_metadata{.description = "The true classes"}, "data", step);
  // [/analysis]
}

}  // namespace

int main(int argc, char** argv) {
  const std::filesystem::path logs = argc > 1 ? argv[1] : "logs";
  std::mt19937 random{1};

  // [hparams]
  hl::event_file_writer writer{logs / "fast"};
  writer.hparams({{"rate", 0.1}, {"optimizer", "adam"}, {"dropout", true}});
  // [/hparams]
  writer.start_at(1);
  write_curves(writer, 0.1, random);
  write_media(writer);
  write_analysis(writer, random);
  writer.log_session({.status = hl::session_status::stop}, last_step);
  writer.close();

  // [tee]
  hl::tee_writer both{hl::event_file_writer{logs / "copy"}, hl::csv_writer{logs / "copy.csv"}};
  for (const hl::event& event : hl::read_events(logs / "fast")) both.import_event(event);
  both.close();
  // [/tee]

  hl::event_file_writer other{logs / "slow"};
  other.start_at(1);
  write_curves(other, 0.03, random);
  other.hparams({{"rate", 0.03}, {"depth", 3}}, {{"accuracy", 0.75}}, last_step);
  other.close();
}
