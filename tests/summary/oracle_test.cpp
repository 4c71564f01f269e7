#include "helpers.hpp"

#include <nlohmann/json.hpp>

#include <array>
#include <cmath>
#include <map>

namespace {

using nlohmann::json;

std::string base64(std::string_view bytes) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t i = 0; i < bytes.size(); i += 3) {
    unsigned group = 0;
    for (std::size_t j = i; j < i + 3; ++j)
      group = (group << 8U) | (j < bytes.size() ? static_cast<unsigned char>(bytes[j]) : 0);
    for (std::size_t j = 0; j < 4; ++j) text += i + j <= bytes.size() ? digits[(group >> (18 - (6 * j))) & 63U] : '=';
  }
  return text;
}

/// A float32 as text, from a number or from either file's spelling of one that is not finite.
std::string float_text(const json& number) {
  return fmt::format("{}", number.is_string() ? std::stof(number.get<std::string>()) : number.get<float>());
}

/// Drops what protobuf's JSON form leaves out, and what is compared through `series` instead.
json canonical(const json& given) {
  if (!given.is_structured()) return given;
  json kept = given.is_array() ? json::array() : json::object();
  for (const auto& [key, value] : given.items()) {
    const auto inner = key == "simple_value" ? json(float_text(value)) : canonical(value);
    if (given.is_array()) {
      kept.push_back(inner);
    } else if (key != "tensor" && !inner.empty() && inner != json("") && inner != 0 &&
               (inner != "0" || key == "simple_value")) {
      kept[key] = inner;
    }
  }
  return kept;
}

json json_of(const hl::summary_value& value) {
  const std::array classes{"", "DATA_CLASS_SCALAR", "DATA_CLASS_TENSOR", "DATA_CLASS_BLOB_SEQUENCE"};
  json made{{"tag", value.tag}};
  auto& metadata = made["metadata"];
  metadata["plugin_data"] = {{"plugin_name", value.metadata.plugin_name}, {"content", base64(value.metadata.content)}};
  metadata["display_name"] = value.metadata.display_name;
  metadata["summary_description"] = value.metadata.description;
  metadata["data_class"] = classes.at(static_cast<std::size_t>(value.metadata.storage));
  if (value.scalar) made["simple_value"] = *value.scalar;
  if (const auto& h = value.histogram) {
    made["histo"] = {{"min", h->min},
                     {"max", h->max},
                     {"num", h->count},
                     {"sum", h->sum},
                     {"sum_squares", h->sum_squares},
                     {"bucket_limit", h->limits},
                     {"bucket", h->counts}};
  }
  if (const auto& i = value.image) {
    made["image"] = {{"height", i->height},
                     {"width", i->width},
                     {"colorspace", i->channels},
                     {"encoded_image_string", base64(i->encoded)}};
  }
  if (const auto& a = value.audio) {
    made["audio"] = {{"sample_rate", a->sample_rate},
                     {"num_channels", std::to_string(a->channels)},
                     {"length_frames", std::to_string(a->frames)},
                     {"encoded_audio_string", base64(a->encoded)},
                     {"content_type", a->content_type}};
  }
  return made;
}

json json_of(const hl::event& event) {
  json made{{"wall_time", event.wall_time}, {"step", std::to_string(event.step)}, {"file_version", event.file_version}};
  made["source_metadata"]["writer"] = event.source;
  made["graph_def"] = base64(event.graph_def);
  made["meta_graph_def"] = base64(event.meta_graph_def);
  made["tagged_run_metadata"] = {{"tag", event.run_metadata_tag}, {"run_metadata", base64(event.run_metadata)}};
  for (const auto& value : event.values) made["summary"]["value"].push_back(json_of(value));
  if (const auto& entry = event.session) {
    const std::array statuses{"", "START", "STOP", "CHECKPOINT"};
    made["session_log"] = {{"status", statuses.at(static_cast<std::size_t>(entry->status))},
                           {"checkpoint_path", entry->checkpoint_path},
                           {"msg", entry->message}};
  }
  return made;
}

void check_tensor(const hl::summary_value& value, const json& stored, const json& point) {
  const auto shape = value.tensor ? value.tensor->shape : value.strings.value().shape;
  if (value.metadata.plugin_name == "audio") {  // The loader strips the labels, so `series` is not what was stored.
    CHECK(base64(value.strings->strings.at(0)) == stored["string_val"][0].get<std::string>());
    return;
  }
  CHECK(json(step_list(shape.begin(), shape.end())) == point["shape"]);
  for (std::size_t i = 0; i < point["values"].size(); ++i) {
    if (value.strings) {
      CHECK(base64(value.strings->strings.at(i)) == stored["string_val"].at(i).get<std::string>());
    } else {
      const auto& expected = point["values"][i];
      const double number = expected.is_boolean()  ? expected.get<bool>()
                            : expected.is_string() ? std::stod(expected.get<std::string>())
                                                   : expected.get<double>();
      CHECK(fmt::format("{}", hl::element_at(hl::view_of(*value.tensor), i)) == fmt::format("{}", number));
    }
  }
  if (!value.tensor) return;
  const std::map<std::string, hl::dtype> types{{"DT_FLOAT", hl::dtype::f32}, {"DT_DOUBLE", hl::dtype::f64},
                                               {"DT_HALF", hl::dtype::f16},  {"DT_BFLOAT16", hl::dtype::bf16},
                                               {"DT_INT32", hl::dtype::i32}, {"DT_INT64", hl::dtype::i64},
                                               {"DT_UINT8", hl::dtype::u8},  {"DT_BOOL", hl::dtype::boolean}};
  CHECK(value.tensor->type == types.at(point["dtype"]));
}

json oracle_of(std::filesystem::path file) { return json::parse(read_file(file.replace_extension(".json"))); }

}  // namespace

TEST_CASE("files from TensorFlow, PyTorch and tensorboardX read as TensorBoard reads them", "[summary]") {
  const auto files = files_in(oracle_directory());
  REQUIRE(files.size() == 11);
  for (const auto& file : files) {
    INFO(file);
    const auto oracle = oracle_of(file);
    std::map<std::string, json> unread_points;
    for (const auto& series : oracle["series"]) unread_points[series["tag"]] = series["points"];

    auto reader = hl::read_events(file);
    for (const auto& record : oracle["records"]) {
      CHECK(reader.offset() == record["offset"].get<std::uint64_t>());
      const auto* event = reader.next();
      REQUIRE(event != nullptr);
      CHECK(canonical(json_of(*event)).dump() == canonical(record["event"]).dump());
      for (std::size_t i = 0; i < event->values.size(); ++i) {
        const auto& stored = record["event"]["summary"]["value"][i];
        auto& points = unread_points.at(event->values[i].tag);
        if (stored.contains("tensor")) check_tensor(event->values[i], stored["tensor"], points.at(0));
        points.erase(0);
      }
    }
    CHECK(reader.next() == nullptr);
    CHECK(reader.status() == hl::read_status::complete);
  }
}

TEST_CASE("read_scalars gives the series of TensorBoard's scalars dashboard", "[summary]") {
  for (const auto& file : files_in(oracle_directory())) {
    INFO(file);
    const auto oracle = oracle_of(file);
    json expected;
    for (const auto& series : oracle["series"]) {
      if (series["plugin"] != "scalars") continue;
      for (const auto& point : series["points"]) {
        expected[series["tag"].get<std::string>()].push_back({point["step"], float_text(point["values"][0])});
      }
    }
    json found;
    for (const auto& point : hl::read_scalars(file)) found[point.tag].push_back({point.step, float_text(point.value)});
    CHECK(found == expected);
  }
}

TEST_CASE("import_event keeps the time, step and values of other writers' events", "[summary]") {
  for (const auto& file : files_in(oracle_directory())) {
    INFO(file);
    const auto flattened = [](auto&& events) {
      json parts = json::array();
      for (const hl::event& event : events) {
        if (event.values.empty() && event.file_version.empty()) parts.push_back(json_of(event));
        for (const auto& value : event.values) {
          auto part = json_of(value);
          const bool is_tensor = (value.tensor || value.strings) && !value.audio;
          if (!is_tensor && value.metadata.plugin_name != "hparams") part.erase("metadata");
          if (value.histogram && value.histogram->count == 0) part.erase("histo");  // An empty one loses its bounds.
          const auto number = hl::scalar_of(value);  // A double is narrowed, for the fast loader's sake.
          const auto tensor = number ? float_text(*number) : base64(value.tensor ? value.tensor->bytes : "");
          parts.push_back({event.wall_time, event.step, canonical(part), tensor});
        }
      }
      return parts.dump();
    };
    hl::memory_writer copy;
    for (const auto& event : hl::read_events(file)) copy.import_event(event);
    CHECK(flattened(copy.events()) == flattened(hl::read_events(file)));
  }
}
