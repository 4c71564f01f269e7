#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

#include <latch>
#include <thread>

#include "catch.hpp"
#include "scratch.hpp"
#include "toy.hpp"

namespace {

struct interrupting {
  scratch_directory scratch;
  captured_log log;
  toy model{};

  hl::run_result train(const std::function<void()>& in_step_3) {
    return hl::monitored_session{model, hl::checkpoint_saver{scratch.path(), hl::never}, hl::stop_on_signal{},
                                 hl::stop_at_step{6}}
        .train([&](auto& step) {
          if (step.number() == 3) in_step_3();
        });
  }
};

TEST_CASE_METHOD(interrupting, "an input that ends with a signal does not make the run look finished") {
  const auto result = train([] {
    std::raise(SIGTERM);
    throw hl::end_of_input{};
  });
  CHECK(result.exit_code() == 128 + SIGTERM);
}

TEST_CASE_METHOD(interrupting, "a signal that would have killed the process saves and stops it, and no other does") {
#ifndef _WIN32
  const int signal = GENERATE(SIGHUP, SIGXCPU, SIGPIPE);
#else
  const int signal = SIGBREAK;
#endif
  const bool is_ignored = GENERATE(false, true);
  const auto before = std::signal(signal, is_ignored ? SIG_IGN : SIG_DFL);
  const auto result = train([&] { std::raise(signal); });
  std::signal(signal, before);
  CHECK(result.exit_code() == (is_ignored ? 0 : 128 + signal));
  CHECK(saved_steps(scratch.path()) == step_list{0, is_ignored ? 6 : 3});
}

#ifndef _WIN32
TEST_CASE_METHOD(interrupting, "SIGUSR1 saves, and the run goes on") {
  CHECK(train([] { std::raise(SIGUSR1); }).finished());
  CHECK(saved_steps(scratch.path()) == step_list{0, 3, 6});
}

TEST_CASE_METHOD(interrupting, "a signal ends a forked child, as it would without the session", "[fork]") {
  int status = 0;
  const auto before = std::signal(SIGTERM, SIG_DFL);  // Catch2 has a handler of its own.
  // It has no saver, since ThreadSanitizer delivers no signal to the child of a process that has threads.
  hl::monitored_session{model, hl::stop_on_signal{}, hl::stop_at_step{1}}.train([&] {
    const pid_t child = ::fork();
    if (child == 0) ::_exit(::kill(::getpid(), SIGTERM));
    ::waitpid(child, &status, 0);
  });
  std::signal(SIGTERM, before);
  CHECK(WIFSIGNALED(status));
}
#endif

TEST_CASE_METHOD(interrupting, "a save holds what the loop's body changed after the step, and not before the next") {
  hl::monitored_session session{model, hl::checkpoint_saver{scratch.path(), hl::every_steps{2}}, hl::stop_at_step{5}};
  const bool breaks_out = GENERATE(false, true);
  while (!session.should_stop()) {
    model.weight += 100;
    session.run([] {});
    model.weight += 1;
    if (breaks_out && session.global_step() == 4) break;
  }
  session.close();
  for (const auto step : saved_steps(scratch.path()))
    CHECK(saved_weight(scratch.path(), step) == 101.F * static_cast<float>(step));
  CHECK(saved_steps(scratch.path()) == (breaks_out ? step_list{0, 2, 4} : step_list{0, 2, 4, 5}));
}

TEST_CASE_METHOD(interrupting, "a loop that does not ask should_stop before each step loses no save") {
  hl::monitored_session session{model, hl::checkpoint_saver{scratch.path(), hl::every_steps{2}}};
  if (GENERATE(false, true)) CHECK_FALSE(session.should_stop());
  for (int i = 0; i < 5; ++i) session.run(add_one(model));
  session.close();
  CHECK(saved_steps(scratch.path()) == step_list{0, 2, 4, 5});
  CHECK(saved_weight(scratch.path(), 4) == 4);
}

TEST_CASE_METHOD(interrupting,
                 "no end is called after a hook has failed the run, and the best weights still come back") {
  hl::final_values last{[] { return 1; }};
  const auto measure = [](const toy& scored, int) { return hl::metrics(1, "loss"_k = scored.weight); };
  const auto result =
      hl::monitored_session{model, std::ref(last), hl::evaluator{hl::every_steps{1}, model, std::array{0}, measure},
                            hl::early_stopping<"loss">{hl::better::lower}}
          .train([&](auto& step) {
            if (++model.weight == 3) step.session().fail("broken");
          });
  CHECK(result.exit_code() == 1);
  CHECK_FALSE(last.values());
  CHECK(model.weight == 1);
}

TEST_CASE_METHOD(interrupting, "a zone may close on another thread after its session has gone") {
  struct counting_sink : hl::zone_sink {
    std::atomic<int>* open;

    explicit counting_sink(std::atomic<int>& zones) : open{&zones} {}
    std::size_t open_zone(std::string_view /*name*/) override { return static_cast<std::size_t>(++*open); }
    void close_zone(std::size_t /*zone*/) noexcept override { --*open; }
  };
  std::atomic<int> open = 0;
  std::latch opened{1};
  std::latch gone{1};
  std::thread helper;
  hl::monitored_session{model, counting_sink{open}, hl::stop_at_step{1}}.train([&](auto& step) {
    helper = std::thread{[&] {
      const auto zone = step.trace("late");
      opened.count_down();
      gone.wait();
    }};
    opened.wait();
  });
  gone.count_down();
  helper.join();
  CHECK(open == 1);
}

TEST_CASE("an error that is reported through its base class keeps its type and its message") {
  hl::coordinator caught;
  try {
    throw hl::recoverable_error{"the link fell"};
  } catch (const std::exception& error) {
    caught.request_stop(error);
  }
  CHECK_THROWS_AS(caught.join(), hl::recoverable_error);

  hl::coordinator never_thrown;
  const std::out_of_range error{"too far"};
  never_thrown.request_stop(static_cast<const std::exception&>(error));
  CHECK_THROWS_WITH(never_thrown.join(), "too far");
}

}  // namespace
