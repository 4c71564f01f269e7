#pragma once

// A model that counts its steps and is evaluated from a script, for the tests of hooks and of the estimator.

#include <hookline/hookline.hpp>

#include <array>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <string_view>
#include <utility>
#include <vector>

#include "catch.hpp"
#include "scratch.hpp"
#include "toy.hpp"

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinite = std::numeric_limits<double>::infinity();

/// Both members count the steps, so a test can tell which step's weights it has.
struct counters {
  BOOST_HANA_DEFINE_STRUCT(counters, (std::int64_t, weights), (std::int64_t, optimizer));
};

struct count_step {
  counters* model;

  void operator()() const { model->optimizer = ++model->weights; }
};

/// A measure whose "loss" after step n is the script's nth value.
struct script {
  std::vector<double> losses;

  auto operator()(const counters& model, int /*batch*/) const {
    return hl::metrics(1, "loss"_k = losses.at(model.weights - 1));
  }
};

inline auto scripted_evaluator(counters& model, std::vector<double> losses, const hl::evaluator_options& options = {}) {
  return hl::evaluator{hl::every_steps{1}, model, std::array{0}, script{std::move(losses)}, options};
}

using curve = std::vector<std::pair<std::int64_t, float>>;

inline curve curve_of(const std::filesystem::path& run, std::string_view tag) {
  curve points;
  for (const auto& point : hl::read_scalars(run)) {
    if (point.tag == tag) points.emplace_back(point.step, point.value);
  }
  return points;
}

inline step_list steps_of(const curve& points) {
  step_list steps;
  for (const auto& point : points) steps.push_back(point.first);
  return steps;
}

inline std::int64_t event_files_in(const std::filesystem::path& run) {
  std::int64_t files = 0;
  for (const auto& item : std::filesystem::directory_iterator{run}) {
    files += item.path().filename().string().starts_with("events.") ? 1 : 0;
  }
  return files;
}
