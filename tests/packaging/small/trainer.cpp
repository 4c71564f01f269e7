// Uses each of hookline's libraries, and little else, so that it compiles quickly.

#include <hookline/checkpoint/load.hpp>
#include <hookline/checkpoint/save.hpp>
#include <hookline/summary/summary.hpp>

#include <vector>

struct model {
  BOOST_HANA_DEFINE_STRUCT(model, (std::vector<float>, weights));
};

int main() {
  hookline::save_state("model.safetensors", model{{1, 2, 3}});
  model loaded;
  hookline::load_state("model.safetensors", loaded);
  hookline::event_file_writer writer{"logs"};
  writer.scalar("loss", loaded.weights.at(2), 1);
}
