// The code of docs/saving-often.md.

#include <random>
#include <vector>

#include "catch.hpp"
#include "scratch.hpp"
#include "toy.hpp"

namespace {

using network = std::vector<float>;

network make_network() { return network(1000); }
network load_backbone() { return network(1000, 2); }
float backpropagate(const network& backbone, const network& net) { return net[0] - backbone[0]; }
void update(network& net, float gradients) { net[0] -= gradients / 2; }

// [marked]
struct tuned_net {
  BOOST_HANA_DEFINE_STRUCT(tuned_net, (hl::fenced<network>, net), (hl::frozen<network>, backbone), (std::mt19937, rng));
};
// [/marked]

TEST_CASE("the manual's fenced and frozen model trains, and its weights can be exported") {
  const captured_log quiet;
  const scratch_directory scratch;
  const auto directory = scratch / "run";
  const auto exported = scratch / "backbone.safetensors";

  // [often]
  tuned_net m{hl::fenced{make_network()}, hl::frozen{load_backbone()}, {}};
  auto session = hl::monitored_training_session(
      m, {.checkpoint_dir = directory, .save_checkpoint = hl::within_overhead{0.01}}, hl::stop_at_step{1000});
  session.train([&] {
    const auto gradients = backpropagate(*m.backbone, *m.net);  // reading is const, and never waits
    update(m.net.edit(), gradients);                            // waits, if a save is still copying this member
  });
  // [/often]

  // [export]
  hl::export_weights(directory, exported, "backbone");
  // [/export]

  network loaded;
  hl::load_state(exported, loaded);
  CHECK(loaded == load_backbone());
  CHECK(m.net->front() == 2);
}

}  // namespace
