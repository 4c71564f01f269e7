#include <functional>
#include <tuple>

#include "counters.hpp"

namespace {

using batch_of_ints = std::vector<int>;

/// The model is the sum of the first elements of the batches that it has seen.
struct summing {
  static counters make() { return {}; }

  static double train(counters& model, auto& step, const batch_of_ints& batch) {
    model.weights += batch.at(0);
    step.summary().scalar("weights", model.weights);
    return batch[0] < 0 ? not_a_number : 0.5;
  }

  static auto evaluate(const counters& model, const batch_of_ints& batch) {
    return hl::metrics(batch.size(), "loss"_k = model.weights * batch.at(0));
  }

  static batch_of_ints predict(const counters& model, batch_of_ints batch) {
    for (int& example : batch) example += static_cast<int>(model.weights);
    return batch;
  }
};

struct without_a_loss : summing {
  static auto hooks(counters& /*model*/) { return std::tuple{hl::scheduled<"rate">{3}}; }

  static void train(counters& model, auto& step, const batch_of_ints& /*batch*/) {
    model.weights += static_cast<int>(step["rate"_k]);
  }
};

struct growing {
  static batch_of_ints make() { return {}; }
  static void train(batch_of_ints& model, auto& /*step*/, const batch_of_ints& batch) { model.push_back(batch.at(0)); }
  static auto evaluate(const batch_of_ints& model, const batch_of_ints& batch) {
    return hl::metrics(batch.size(), "loss"_k = model.size());
  }
};

struct with_tensors : summing {
  static hl::host_tensor train(counters& /*model*/, auto& /*step*/, const batch_of_ints& batch) {
    return hl::host_tensor::copy_of(batch);
  }

  static hl::tensor_view predict(const counters& /*model*/, const batch_of_ints& batch) {
    return {batch.data(), {batch.size() / 2, 2}};
  }
};

std::vector<batch_of_ints> ones(int batches) { return {static_cast<std::size_t>(batches), batch_of_ints{1}}; }

/// Calls a function after each step.
auto after_each_step(std::function<void()> work) { return hl::periodic{hl::every_steps{1}, std::move(work)}; }

struct estimator_fixture {
  captured_log log;
  scratch_directory directory;
  hl::estimator<summing> estimator{{},
                                   directory.path(),
                                   {.save_checkpoint = hl::every_steps{2},
                                    .save_summaries = hl::every_steps{5},
                                    .log_step_count = hl::every_steps{5}}};
};

}  // namespace

TEST_CASE_METHOD(estimator_fixture,
                 "a second input that is shorter than what was read is refused, unless it is a stream") {
  estimator.train(ones(100));
  CHECK_THROWS_WITH(estimator.train(ones(80)), mentions("hookline::stream"));
  CHECK(estimator.train(hl::stream{ones(80)}).global_step == 180);
}

TEST_CASE_METHOD(estimator_fixture, "evaluate and predict use the weights that early stopping put back") {
  const auto train = [&] {
    return estimator.train_and_evaluate(ones(99), ones(1), hl::every_steps{2}, {.max_steps = 7},
                                        hl::early_stopping<"loss">{hl::better::lower});
  };
  CHECK(train().last_evaluation->global_step == 7);
  SECTION("at once") {}
  SECTION("after a rerun") { CHECK(train().weights_step == 2); }
  SECTION("after a kill that came before they were stored") {
    CHECK(std::filesystem::remove(directory / "restored-weights.safetensors"));
    train();
  }
  CHECK_THAT(log.text(), mentions("restored the weights of step 2"));
  CHECK(estimator.evaluate(ones(1)).global_step == 2);
  CHECK(*estimator.predict(ones(1)).begin() == 3);
  CHECK(steps_of(curve_of(directory / "eval", "loss")) == step_list{2, 4, 6, 7});

  estimator.train(ones(99), {.max_steps = 9});
  CHECK(estimator.evaluate(ones(1))["loss"_k] == 9);
}

TEST_CASE("a model that has grown since its best step is evaluated as it was then") {
  const captured_log quiet;
  const scratch_directory directory;
  const hl::estimator estimator{growing{}, directory.path()};

  estimator.train_and_evaluate(ones(99), ones(1), hl::every_steps{2}, {.max_steps = 7},
                               hl::early_stopping<"loss">{hl::better::lower});

  CHECK(estimator.evaluate(ones(1))["loss"_k] == 2);
}

TEST_CASE_METHOD(estimator_fixture, "steps counts further steps, and max_steps the global step") {
  CHECK(estimator.train(ones(99), {.steps = 3}).global_step == 3);
  CHECK(estimator.train(ones(99), {.steps = 3}).global_step == 6);
  CHECK(estimator.train(ones(99), {.max_steps = 8}).global_step == 8);
  CHECK(estimator.train(ones(10)).reason == hl::stop_reason::end_of_input);
  CHECK(estimator.evaluate(ones(1))["loss"_k] == 10);

  SECTION("and a model that is past max_steps gets no session") {
    bool has_run = false;
    const auto result = estimator.train(ones(99), {.max_steps = 9}, hl::final_values{[&] { return has_run = true; }});
    CHECK(!has_run);
    CHECK(result.global_step == 10);
    CHECK(result.exit_code() == 0);
  }
}

TEST_CASE_METHOD(estimator_fixture, "a damaged last checkpoint is trained again, not taken for a finished run") {
  estimator.train(ones(99), {.max_steps = 8});
  std::filesystem::resize_file(hl::checkpoint_path(directory.path(), 8), 40);
  estimator.train(ones(99), {.max_steps = 8});
  CHECK(estimator.evaluate(ones(1))["loss"_k] == 8);
}

TEST_CASE_METHOD(estimator_fixture, "training goes on from the batch that it had got to") {
  const std::vector<batch_of_ints> batches{{1}, {10}, {100}};
  estimator.train(batches, {.steps = 1});
  estimator.train(batches, {.steps = 1});
  CHECK(estimator.evaluate(ones(1))["loss"_k] == 11);
}

TEST_CASE_METHOD(estimator_fixture, "limits and settings that make no sense are refused") {
  CHECK_THROWS_WITH(estimator.train(ones(9), {.steps = 1, .max_steps = 2}), mentions("not both"));
  CHECK_THROWS_WITH(estimator.train(ones(9), {.steps = 0}), mentions("steps must be at least 1"));
  CHECK_THROWS_WITH(estimator.train(ones(9), {.max_steps = -1}), mentions("max_steps must be at least 1"));
  CHECK_THROWS_WITH(hl::estimator(summing{}, "a", {.checkpoint_dir = "b"}), mentions("model_dir"));
  CHECK_THROWS_WITH(hl::estimator(summing{}, "a", {.save_checkpoint = hl::never}), mentions("never"));
  CHECK(saved_steps(directory.path()).empty());
}

TEST_CASE_METHOD(estimator_fixture, "the step's summaries, the loss and the rate of steps share one event file") {
  estimator.train(ones(10));
  CHECK(event_files_in(directory.path()) == 1);
  CHECK(curve_of(directory.path(), "weights") == curve{{1, 1}, {5, 5}, {10, 10}});
  CHECK(steps_of(curve_of(directory.path(), "loss")) == step_list{1, 5, 10});
  CHECK(steps_of(curve_of(directory.path(), "global_step/sec")) == step_list{5, 10});
  CHECK_THAT(log.text(), mentions("step 5: loss = 0.5"));
}

TEST_CASE_METHOD(estimator_fixture, "a loss that is not finite ends training unsaved") {
  CHECK_THROWS_AS(estimator.train(std::vector<batch_of_ints>{{1}, {-1}}), hl::non_finite_error);
  CHECK(saved_steps(directory.path()) == step_list{0});
}

TEST_CASE("a training step may return nothing, and a model may bring hooks") {
  const captured_log log;
  std::filesystem::path temporary;
  {
    const hl::estimator estimator{without_a_loss{}};
    temporary = estimator.model_dir();
    estimator.train(ones(2));
    CHECK(estimator.evaluate(ones(1))["loss"_k] == 6);
  }
  CHECK(!std::filesystem::exists(temporary));
}

TEST_CASE("a training step may return a tensor, and a predicted tensor is split into rows") {
  const captured_log log;
  const hl::estimator estimator{with_tensors{}};
  estimator.train(std::vector<batch_of_ints>{{7}, {1, 2}});
  CHECK(curve_of(estimator.model_dir(), "loss") == curve{{1, 7}});

  std::vector<double> second_elements;
  for (const auto& row : estimator.predict(std::vector<batch_of_ints>{{1, 2, 3, 4}, {5, 6}})) {
    CHECK(hl::describe(row.view()) == "I32[2]");
    second_elements.push_back(hl::element_at(row.view(), 1));
  }
  CHECK(second_elements == std::vector<double>{2, 4, 6});
}

TEST_CASE_METHOD(estimator_fixture, "evaluating or predicting with no checkpoint, or with no data, is an error") {
  CHECK_THROWS_WITH(estimator.evaluate(ones(1)), mentions("no checkpoint in '" + directory.path().string()));
  CHECK_THROWS_WITH(estimator.predict(ones(1)), mentions("no checkpoint"));
  estimator.train(ones(1));
  CHECK_THROWS_WITH(estimator.evaluate(ones(0)), mentions("no data"));
  CHECK(!std::filesystem::exists(directory / "eval"));
}

TEST_CASE_METHOD(estimator_fixture,
                 "evaluate writes weighted means at the checkpoint's step, once, and saves nothing") {
  const std::vector<batch_of_ints> held_out{{1, 0, 0}, {5}};
  estimator.train(ones(3));
  CHECK(estimator.evaluate(held_out, {.steps = 1})["loss"_k] == 3);
  const auto means = estimator.evaluate(held_out);
  CHECK(means.global_step == 3);
  CHECK(means.examples == 4);
  CHECK(curve_of(directory / "eval", "loss") == curve{{3, 6}});

  estimator.evaluate(held_out, {.name = "old", .checkpoint = hl::checkpoint_path(directory.path(), 2)});
  CHECK(curve_of(directory / "eval_old", "loss") == curve{{2, 4}});
  CHECK(saved_steps(directory.path()) == step_list{0, 2, 3});
}

TEST_CASE_METHOD(estimator_fixture, "evaluate works while a trainer holds the directory") {
  int evaluations = 0;
  const auto result = estimator.train(ones(6), {}, after_each_step([&] {
                                        if (!hl::latest_step(directory.path())) return;
                                        const auto means = estimator.evaluate(ones(1));
                                        CHECK(means["loss"_k] == static_cast<double>(means.global_step));
                                        ++evaluations;
                                      }));
  CHECK(result.global_step == 6);
  CHECK(evaluations >= 4);
}

TEST_CASE_METHOD(estimator_fixture, "train_and_evaluate evaluates on its cadence and at the end, each step once") {
  const auto run_to = [&](int last) {
    return estimator.train_and_evaluate(ones(99), ones(1), hl::every_steps{3}, {.max_steps = last});
  };
  for (const int last : {6, 7, 7, 10}) CHECK((*run_to(last).last_evaluation)["loss"_k] == last);
  CHECK(steps_of(curve_of(directory / "eval", "loss")) == step_list{3, 6, 7, 9, 10});
}

TEST_CASE_METHOD(estimator_fixture, "hooks may watch the metrics of train_and_evaluate") {
  const auto result = estimator.train_and_evaluate(ones(99), ones(1), hl::every_steps{3}, {},
                                                   hl::early_stopping<"loss">{hl::better::lower, {.patience = 2}},
                                                   hl::keep_best<"loss">{hl::better::lower});
  CHECK(result.global_step == 9);
  const auto best = hl::best_checkpoint(directory.path(), "loss");
  CHECK(*estimator.predict(ones(1), {.checkpoint = best->path}).begin() == 4);
}

TEST_CASE_METHOD(estimator_fixture, "predict reads a batch only when it needs one, and writes nothing") {
  estimator.train(ones(10));
  std::vector<batch_of_ints> batches{{1, 2}, {}, {3}};
  batch_of_ints predicted;
  for (const int prediction : estimator.predict(batches)) {
    predicted.push_back(prediction);
    ++batches[2][0];
  }
  CHECK(predicted == batch_of_ints{11, 12, 15});

  std::vector<batch_of_ints> whole;
  for (const auto& prediction : estimator.predict_batches(batches)) whole.push_back(prediction);
  CHECK(whole == std::vector<batch_of_ints>{{11, 12}, {}, {16}});
  CHECK(event_files_in(directory.path()) == 1);
}
