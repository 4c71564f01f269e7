#include <hookline/state/difference.hpp>
#include <hookline/state/snapshot.hpp>
#include <hookline/state/state.hpp>

#include <chrono>
#include <deque>
#include <list>
#include <map>
#include <set>
#include <unordered_map>

#include "catch.hpp"

namespace hl = hookline;

namespace {

enum class phase : std::uint8_t { warm_up, decay };
struct nothing {};
struct undeclared {
  int member;
};

struct layer {
  BOOST_HANA_DEFINE_STRUCT(layer, (std::vector<float>, weights), (double, bias));
};

struct tree {
  BOOST_HANA_DEFINE_STRUCT(tree, (int, value), (std::vector<tree>, branches));
};

using layers_by_name = std::unordered_map<std::string, layer>;
using count_and_label = std::pair<int, std::string>;

struct network {
  BOOST_HANA_DEFINE_STRUCT(network, (layer, encoder), (std::vector<layer>, stack), (layers_by_name, heads),
                           (std::optional<float>, best), (phase, stage), (count_and_label, pair), (nothing, none),
                           (hl::per_replica<std::mt19937>, engine), (hl::may_hold_nan<float>, last_loss));
};

network trained_network() {
  network made{};
  made.encoder = {{1, 2}, 3};
  made.stack = {{{4}, 5}};
  made.heads = {{"b", {{6}, 7}}, {"a.1", {{8}, 9}}};
  made.best = 0.5F;
  made.stage = phase::decay;
  made.pair = {1, "one"};
  made.engine.discard(5);
  made.last_loss = 2;
  return made;
}

/// Numbers that only the trait can reach.
struct on_device {
  std::vector<float> memory;
};

/// Keeps its rate behind accessors, and a moment for each name that it has met.
struct opaque_optimizer {
  std::map<std::string, float> moments;
  int rate_in_percent = 0;
};

template <class State>
std::string names_in(const State& source) {
  std::string names;
  for (const auto& entry : hl::entries_of(source)) names += (names.empty() ? "" : " ") + entry.name;
  return names;
}

/// Restores under the rules of a load, where a snapshot's own restore would resize everything.
template <class State>
void restore_strictly(const State& source, hl::state_argument target) {
  hl::detail::restore_entries(hl::snapshot::of(source).entries(), target, {}, "the source");
}

template <class State>
State restored_copy(const State& source, State target = {}) {
  restore_strictly(source, target);
  return target;
}

}  // namespace

template <>
struct hl::tensor_traits<on_device> {
  static tensor_view view(const on_device& value) { return {dtype::f32, {value.memory.size()}, nullptr}; }
  static const void* device_address(const on_device& value) { return value.memory.data(); }
  static void to_host(const on_device& value, std::span<std::byte> to) { copy_to_host(value.memory, to); }
  static void from_host(on_device& value, std::span<const std::byte> from) {
    std::memcpy(value.memory.data(), from.data(), from.size());
  }
};

template <>
struct hl::state_traits<opaque_optimizer> {
  static void save(const opaque_optimizer& value, state_writer& writer) {
    writer.write("rate", value.rate_in_percent / 100.0);
    writer.write("moments", value.moments);
    writer.add_setting("kernel", "fused");
  }
  static void restore(opaque_optimizer& value, state_reader& reader) {
    const auto rate = reader.read_now<double>("rate");
    if (rate > 1) reader.refuse("its rate is above 1");
    if (reader.is_committing()) value.rate_in_percent = static_cast<int>(rate * 100);
    reader.read("moments", value.moments);
  }
};

static_assert(hl::state<network> && hl::state<const layer&> && hl::state<nothing> && hl::state<hl::state_parts>);
static_assert(!hl::state<undeclared> && !hl::state<float*> && !hl::state<std::set<int>> && !hl::state<long double>);
static_assert(!hl::state<std::optional<std::optional<int>>> && !hl::state<std::map<float, int>>);

TEST_CASE("entries are named by member path, in a stable order", "[state]") {
  CHECK(names_in(trained_network()) ==
        "encoder.weights encoder.bias stack.0.weights stack.0.bias heads.a%2E1.weights heads.a%2E1.bias "
        "heads.b.weights heads.b.bias best stage pair.0 pair.1 engine last_loss");
  CHECK(names_in(std::map<std::string, float>{{"layer.0.weight", 1}}) == "layer.0.weight");
}

TEST_CASE("marks reach the entries, and a marked member is used as what it wraps", "[state]") {
  auto model = trained_network();
  for (const auto& entry : hl::entries_of(model)) {
    CHECK(entry.placement == (entry.name == "engine" ? hl::placement::per_replica : hl::placement::shared));
    CHECK(entry.may_hold_nan == (entry.name == "last_loss"));
  }
  model.last_loss += 1.0F;
  CHECK(model.last_loss * 2 == 6);
  CHECK(std::uniform_int_distribution<>{4, 4}(model.engine) == 4);
  hl::resizable<hl::per_replica<std::vector<int>>> both{1, 2};
  both = std::vector{1, 2, 3};
  CHECK(hl::entries_of(both).front().placement == hl::placement::per_replica);
  CHECK(restored_copy(both, {7}).size() == 3);
}

TEST_CASE("a nested state comes back whole into a blank one", "[state]") {
  const auto model = trained_network();
  const auto copy = restored_copy(model);
  CHECK(copy.heads.at("a.1").weights == std::vector<float>{8});
  CHECK(copy.engine.get() == model.engine.get());
  CHECK(hl::first_difference(model, copy).value_or("none") == "none");
  CHECK(restored_copy(tree{1, {{2, {{3, {}}}}}}).branches.at(0).branches.at(0).value == 3);
}

TEST_CASE("every kind of container comes back, elements with no entries included", "[state]") {
  const auto round_trips = [](const auto& value) { return restored_copy(value) == value; };
  using words = std::vector<std::string>;
  CHECK(round_trips(std::vector<std::optional<int>>{std::nullopt, 1, std::nullopt}));
  CHECK(round_trips(std::vector<words>{{}, {"", "a"}, {}}));
  CHECK(round_trips(std::vector<std::optional<words>>{words{}, std::nullopt}));
  CHECK(
      round_trips(std::map<std::string, words>{{"", {}}, {"a", {"x"}}, {"a-b", {}}, {"#empty", {}}, {"%2E/", {"y"}}}));
  CHECK(round_trips(std::map<int, std::optional<int>>{{-3, std::nullopt}, {10, 1}}));
  CHECK(round_trips(std::map<phase, bool>{{phase::decay, true}}));
  CHECK(round_trips(std::list<std::string>(12, "twelve")));
  CHECK(round_trips(std::deque<double>{1, 2}));
  CHECK(round_trips(std::vector<bool>{true, false, true}));
  CHECK(round_trips(std::array<std::array<int, 2>, 2>{{{1, 2}, {3, 4}}}));
  CHECK(round_trips(std::chrono::milliseconds{250}));
}

TEST_CASE("strings, maps and optionals take what was saved", "[state]") {
  CHECK(restored_copy(std::string{"a"}, std::string{"longer"}) == "a");
  CHECK(restored_copy(std::map<int, int>{{1, 1}}, {{1, 0}, {2, 0}}) == std::map<int, int>{{1, 1}});
  CHECK_FALSE(restored_copy(std::optional<int>{}, {4}));
}

TEST_CASE("a sequence that is not empty must match, except in a snapshot's restore", "[state]") {
  std::vector<float> numbers(3);
  std::vector<layer> layers(3);
  CHECK_THROWS_WITH(restore_strictly(std::vector<float>(2), numbers), mentions("expected F32[3], found F32[2]"));
  CHECK_THROWS_WITH(restore_strictly(std::vector<layer>(2), layers), mentions("expected 3 elements, found 2"));
  hl::snapshot::of(std::vector<float>(2)).restore_into(numbers);
  hl::snapshot::of(std::vector<layer>(2)).restore_into(layers);
  CHECK(numbers.size() == 2);
  CHECK(layers.size() == 2);
}

TEST_CASE("a mismatch lists every difference and changes nothing", "[state]") {
  const auto source = trained_network();
  auto entries = hl::entries_of(source);
  entries[0].view.type = hl::dtype::i32;
  entries[1].name = "encoder.bais";
  network target{};
  target.heads["stale"] = {};
  const auto before = hl::snapshot::of(target);

  CHECK_THROWS_WITH(restore_strictly(entries, target),
                    "the source does not fit the state:\n"
                    "  encoder.weights: expected F32[0], found I32[2]\n"
                    "  encoder.bias: expected F64[], found nothing\n"
                    "  encoder.bais: expected nothing, found F64[]");
  CHECK_FALSE(hl::first_difference(before, target));
}

TEST_CASE("an engine refuses the text of another", "[state]") {
  std::minstd_rand small;
  std::mt19937 large;
  CHECK_THROWS_WITH(restore_strictly(large, small), mentions("another engine"));
  CHECK_THROWS_WITH(restore_strictly(small, large), mentions("another engine"));
}

TEST_CASE("references restore what they refer to, unless it is const", "[state]") {
  int count = 0;
  std::vector<float> values(2);
  restore_strictly(std::pair{3, std::vector<float>{1, 2}}, std::tie(count, values));
  CHECK(count == 3);
  restore_strictly(std::vector<float>{5, 6}, std::span{values});
  CHECK(values[1] == 6);
  restore_strictly(4, std::ref(count));
  CHECK(count == 4);
  CHECK_THROWS_WITH(restore_strictly(5, std::cref(count)), mentions("const"));
  CHECK_THROWS_WITH(restore_strictly(values, std::span<const float>{values}), mentions("read-only"));
}

TEST_CASE("an entry copies out of a device's tensor and back into it", "[state]") {
  on_device tensor{{1, 2}};
  const auto entry = hl::entries_of(tensor).front();
  std::array<float, 2> host{};
  entry.copy_to(std::as_writable_bytes(std::span{host}));
  CHECK(host[1] == 2);
  host[1] = 7;
  entry.assign_from(std::as_bytes(std::span{host}));
  CHECK(restored_copy(tensor, {{0, 0}}).memory[1] == 7);
  CHECK_THROWS_WITH(entry.assign_from(std::as_bytes(std::span{host}.first(1))), mentions("has 8 bytes"));
}

TEST_CASE("an entry carries its tensor's address on the device, and a copy on the host has none", "[state]") {
  const std::pair model{on_device{{1, 2}}, 3.0F};
  const void* address = model.first.memory.data();
  auto entries = hl::entries_of(model);
  CHECK(entries[0].device_address == address);
  CHECK(entries[1].device_address == nullptr);
  CHECK(hl::device_address_of(entries[0]) == address);
  CHECK(hl::entries_of(entries)[0].device_address == address);
  CHECK(hl::snapshot::of(model).entries()[0].device_address == nullptr);

  hl::list_entries(std::string{"text"}, entries);
  CHECK(entries[0].device_address == nullptr);
}

TEST_CASE("a list of entries keeps their placement, and a snapshot keeps what is a replica's own", "[state]") {
  const std::pair<int, hl::per_replica<int>> model{1, 2};
  const auto entries = hl::entries_of(model);
  CHECK(hl::entries_of(entries)[0].placement == hl::placement::shared);
  CHECK(hl::entries_of(entries)[1].placement == hl::placement::per_replica);

  const hl::per_replica<hl::snapshot> own = hl::snapshot::of(model);
  CHECK(hl::entries_of(own.get())[1].placement == hl::placement::own_copy);
  CHECK(hl::entries_of(own)[0].placement == hl::placement::per_replica);
}

TEST_CASE("state_traits save computed values and settings, and may refuse what was saved", "[state]") {
  const opaque_optimizer source{{{"w", 1}}, 50};
  CHECK(restored_copy(source).rate_in_percent == 50);
  opaque_optimizer target;
  CHECK_THROWS_WITH(restore_strictly(opaque_optimizer{{{"w", 1}}, 200}, target), mentions("its rate is above 1"));
  CHECK(target.moments.empty());

  hl::text_map settings;
  auto entries = hl::entries_of(trained_network());
  hl::list_entries(source, entries, &settings);
  CHECK(names_in(entries) == "rate moments.w");
  CHECK(settings.at("kernel") == "fused");
}

TEST_CASE("an optional part is left alone if it was never saved, and otherwise takes any size", "[state]") {
  layer model{};
  std::vector<int> history{1};
  std::optional<int> best;
  const hl::state_parts parts{{"", model}, {"hookline/hooks/h", history, true}, {"hookline/hooks/b", best, true}};
  const auto saved = hl::snapshot::of(parts);
  history = {1, 2, 3};
  best = 4;

  restore_strictly(model, parts);
  CHECK(history.size() == 3);
  CHECK(best == 4);
  restore_strictly(saved, parts);
  CHECK(history.size() == 1);
  CHECK_FALSE(best);
}

TEST_CASE("a snapshot owns its values, through copies and as a member of a state", "[snapshot]") {
  auto model = trained_network();
  auto best = hl::snapshot::of(model);
  const auto copy = best;
  model = {};
  best.assign(model);
  restored_copy(std::pair{1, copy}).second.restore_into(model);
  CHECK_FALSE(hl::first_difference(model, trained_network()));
  CHECK(restored_copy(std::pair{1, hl::snapshot{}}, {1, copy}).second.empty());

  best.assign(std::tie(model.stage, best));
  CHECK(names_in(best).starts_with("0 1.encoder.weights"));
}

TEST_CASE("a large snapshot is exact, and keeps its memory from one assignment to the next", "[snapshot]") {
  std::tuple<std::vector<std::uint8_t>, std::vector<float>, std::vector<double>> large;
  std::mt19937 random{4};
  const auto fill = [&]<class Number>(std::vector<Number>& values, std::size_t count) {
    while (values.size() < count) values.push_back(static_cast<Number>(random() % 251));
  };
  fill(std::get<0>(large), 700'001);
  fill(std::get<1>(large), 1'000'003);
  fill(std::get<2>(large), 2'000'001);
  auto copy = hl::snapshot::of(large);
  const void* memory = copy.entries().front().view.data;
  std::get<1>(large).back() = -1;
  copy.assign(large);
  CHECK(copy.entries().front().view.data == memory);
  CHECK_FALSE(hl::first_difference(copy, large));
  CHECK((restored_copy(large) == large));
}

TEST_CASE("the first difference is found by bits, and is named with its index", "[snapshot]") {
  using numbers = std::map<std::string, std::vector<float>>;
  const numbers first{{"w", {1, 0.0F, std::numeric_limits<float>::quiet_NaN()}}};
  auto second = first;
  CHECK_FALSE(hl::first_difference(first, second));
  second["x"] = {};
  CHECK(hl::first_difference(first, second) == "'x' is only in the second");
  CHECK(hl::first_difference(second, first) == "'x' is only in the first");
  second["w"][1] = -0.0F;
  CHECK(hl::first_difference(first, second) == "'w' differs at [1]: 0 in the first and -0 in the second");
  second["w"].pop_back();
  CHECK(hl::first_difference(first, second) == "'w' is F32[3] in the first and F32[2] in the second");
}
