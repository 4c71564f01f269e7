// The code that docs/checkpoints.md quotes.

#include "catch.hpp"
#include "fixtures.hpp"

namespace manual {

// [state]
struct layer {
  BOOST_HANA_DEFINE_STRUCT(layer, (std::vector<float>, weights), (float, bias));
};

struct model {
  BOOST_HANA_DEFINE_STRUCT(model, (layer, encoder), (layer, head), (std::mt19937, rng),
                           (hl::resizable<std::vector<double>>, losses));
};
// [/state]

class schedule {
 public:
  [[nodiscard]] double rate() const { return rate_; }
  void set_rate(double rate) { rate_ = rate; }

 private:
  double rate_ = 0.1;
};

}  // namespace manual

using manual::schedule;

// [traits]
template <>
struct hl::state_traits<schedule> {
  static void save(const schedule& value, state_writer& writer) { writer.write("rate", value.rate()); }

  static void restore(schedule& value, state_reader& reader) {
    const double rate = reader.read_now("rate", value.rate());
    if (reader.is_committing()) value.set_rate(rate);
  }
};
// [/traits]

TEST_CASE("the manual's code saves, resumes and warm-starts", "[manual]") {
  using namespace std::chrono_literals;
  const scratch_directory scratch;
  const captured_log log;
  const auto before = std::filesystem::current_path();
  std::filesystem::current_path(scratch.path());
  manual::model m{{{1, 2}, 3}, {{4}, 5}, {}, {}};
  const auto train_one_step = [&] { return 1.0 / ++m.head.bias; };

  // [files]
  hl::save_state("m.safetensors", m);
  hl::load_state("m.safetensors", m);
  hl::save_state("encoder.safetensors", m.encoder);  // the weights alone
  // [/files]

  // [store]
  hl::checkpoint_store store{"run", {.max_to_keep = 3, .keep_every = 2h}};
  const hl::text_map settings{{"batch size", "64"}};
  const auto resumed = hl::restore_latest("run", m, {.set_damaged_aside = true, .settings = settings});

  for (auto step = resumed ? resumed->step + 1 : 1; step <= 1000; ++step) {
    const double loss = train_one_step();
    if (step % 100 == 0) store.save(m, {.step = step, .settings = settings, .scores = {{"loss", loss}}});
  }
  store.close();  // waits for the last save, and throws its error
  // [/store]

  m.encoder = {};
  // [warm]
  const auto report = hl::warm_start("encoder.safetensors", m, {.rename = {{"", "encoder"}}});
  // [/warm]
  std::filesystem::current_path(before);

  CHECK(steps_in(scratch / "run") == step_list{800, 900, 1000});
  CHECK(report.loaded.size() == 2);
  CHECK(m.encoder.bias == 3);

  schedule decayed;
  schedule rebuilt;
  decayed.set_rate(0.01);
  hl::snapshot::of(decayed).restore_into(rebuilt);
  CHECK(rebuilt.rate() == 0.01);
}
