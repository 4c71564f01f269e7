#pragma once

#include <hookline/session/detail/call_plan.hpp>
#include <hookline/session/detail/core.hpp>
#include <hookline/session/detail/input_cursor.hpp>
#include <hookline/session/detail/make_slot.hpp>
#include <hookline/session/session.hpp>
#include <hookline/session/step.hpp>

#include <boost/hana/at.hpp>
#include <boost/hana/tuple.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <iterator>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

namespace hookline {

/// A state. Any other type is refused with a sentence on what a state may be.
template <class T>
concept session_state = detail::check_state<T>();

/// Runs a step under a tuple of hooks. The constructor restores the state or starts afresh; `train` or `close` ends the
/// run. The state must outlive the session.
template <session_state State, summary_writer Writer, class... Hooks>
class monitored_session final : public session_context<State, Writer> {
  using context = session_context<State, Writer>;
  using plan = detail::call_plan<Hooks...>;

 public:
  /// The options and the writer may each be left out.
  monitored_session(State& model, session_options options, Writer writer, Hooks... hooks)
      : context{model, &core_},
        hooks_{std::move(hooks)...},
        core_{std::move(options), detail::erase_writer(std::move(writer))} {
    if constexpr (hooks_are_sound) {
      (detail::check_watches<detail::unwrapped<Hooks>...>(detail::watches_of<detail::unwrapped<Hooks>>{}), ...);
      open(model, std::index_sequence_for<Hooks...>{});
    }
  }
  monitored_session(State& model, Writer writer, Hooks... hooks)
      : monitored_session{model, session_options{}, std::move(writer), std::move(hooks)...} {}
  monitored_session(State& model, session_options options, Hooks... hooks)
    requires std::same_as<Writer, null_writer>
      : monitored_session{model, std::move(options), null_writer{}, std::move(hooks)...} {}
  explicit monitored_session(State& model, Hooks... hooks)
    requires std::same_as<Writer, null_writer>
      : monitored_session{model, session_options{}, null_writer{}, std::move(hooks)...} {}

  /// Closes the session, and logs what `close` would have thrown.
  ~monitored_session() { core_.finish_quietly(); }

  /// Runs `take_step(step)` or `take_step()` until the run stops, and closes the session.
  template <class Step>
  run_result train(Step&& take_step) {
    return train_here<Step>(std::forward<Step>(take_step));
  }

  /// Runs `take_step(step, batch)` on one batch after another. The position in the range is part of each checkpoint.
  template <std::ranges::input_range Batches, class Step>
  run_result train(Batches&& batches, Step&& take_step) {
    detail::input_cursor<std::remove_reference_t<Batches>> input{batches, core_};
    if (!core_.is_busy()) input.announce();
    const auto fetch = [&] {
      if (!input.move_to_next()) throw end_of_input{};
    };
    const auto consume = [&](auto& step) {
      fetch();  // Moves only if a before_run has restored a checkpoint.
      if constexpr (plan::has_replicas) input.describe();
      auto&& batch = input.batch();
      static_assert(std::invocable<Step&, decltype(step), decltype(batch)&>,
                    "hookline: with batches, the step takes two arguments; declare it as (auto& step, auto& batch)");
      auto outputs = outputs_of(step, [&]() -> decltype(auto) { return take_step(step, batch); });
      ++core_.saved.input.position;
      return outputs;
    };
    return repeat([&] {
      {
        const auto waiting = trace_zone{core_.schedule.zones(), "input"};
        fetch();
      }
      run_one(consume);
    });
  }

  /// Whether the run has stopped, for the head of your own loop. A save that is due after a step is made here, so it
  /// holds whatever the rest of the loop's body changed.
  [[nodiscard]] bool should_stop() {
    if (!core_.status.horizon().was_lowered()) [[likely]] {
      return false;
    }
    return core_.look_for_stop();
  }

  /// Runs one step, again after each recovery. At the end of the input it returns, and `should_stop` is true.
  template <class Step>
  [[HOOKLINE_ALWAYS_INLINE]] void run(Step&& take_step) {
    if (!core_.is_ready()) [[unlikely]] {
      core_.prepare_to_run();
    }
    do {
      try {
        core_.enter_step();
        return run_one(take_step);
      } catch (...) {
        core_.handle_error();
      }
    } while (!core_.is_halted());
  }

  // For a loop that a framework owns. Its callbacks mark where each step begins and ends.

  /// Opens a step, before anything of it changes the state, and returns it with its feeds. If a hook finds that the
  /// input has ended, it closes the session and throws `end_of_input`.
  auto& begin_step() {
    if (!core_.is_ready()) [[unlikely]] {
      core_.prepare_to_run();
    }
    do {
      try {
        core_.enter_step();
        auto reached = core_.status.global_step();
        auto fed = feeds_of_step<0>(reached);
        auto& opened = open_step().emplace(core_, reached + 1, std::move(fed));
        core_.hold_step_open();
        return opened.step;
      } catch (...) {
        core_.handle_error();
      }
    } while (!core_.is_halted());
    close();
    throw end_of_input{};
  }

  /// The step that is open. It throws if there is none.
  [[nodiscard]] auto& current_step() {
    core_.require_open_step("current_step");
    return open_step()->step;
  }

  /// Ends the open step, once the state holds all that it changed, and does whatever is due. It takes what a step
  /// function would return: nothing, `step.outputs(...)` or the loss.
  template <class Result = keyed_values<>>
  void end_step(Result&& result = {}) {
    core_.take_open_step("end_step");
    try {
      auto step = std::move(open_step()->step);
      open_step().reset();
      const auto outputs = outputs_of(step, [&]() -> Result&& { return std::forward<Result>(result); });
      if (auto reached = core_.status.global_step(); show_to_hooks(step, outputs, reached)) core_.leave_step();
    } catch (...) {
      core_.handle_error();
    }
  }

  /// Ends the open step, if there is one, as if it had thrown this, which in a catch block is what was caught. With no
  /// error, it says that the framework never took the step, since its loop was over.
  void cancel_step(const std::exception_ptr& why = std::current_exception()) {
    if (!core_.has_open_step()) return;
    open_step().reset();
    core_.cancel_open_step(why);
  }

  /// Saves, calls each `end`, joins the threads and closes the files. Calling it again only returns the result.
  run_result close() { return core_.finish(); }

  /// The hook at this place in the tuple.
  template <std::size_t Index>
  [[nodiscard]] auto& hook() noexcept {
    return detail::unwrap(boost::hana::at_c<Index>(hooks_));
  }

 private:
  static constexpr std::size_t hook_count = sizeof...(Hooks);
  static constexpr bool hooks_are_sound = (detail::check_hook<detail::unwrapped<Hooks>>() && ...);

  template <class Fed>
  using step_with = step_context<context, Fed, detail::unwrapped<Hooks>...>;

  /// Where a step waits between `begin_step` and `end_step`. Only a session that calls those works out its type.
  auto& open_step() {
    using fed = decltype(feeds_of_step<0>(std::declval<std::int64_t&>()));
    using slot = std::optional<detail::timed_step<step_with<fed>>>;
    if (!core_.open_step_memory) core_.open_step_memory = std::make_shared<slot>();
    return *static_cast<slot*>(core_.open_step_memory.get());
  }

  template <std::size_t... Indices>
  void open(State& model, std::index_sequence<Indices...> /*all*/) {
    std::array<detail::hook_slot, hook_count> slots;
    (fill<Indices>(slots[Indices]), ...);
    core_.open(state_ref{model}, slots, static_cast<context*>(this));
  }

  template <std::size_t Index>
  void fill(detail::hook_slot& slot) {
    if constexpr (plan::is_chief_only[Index]) {
      slot.is_chief_only = true;
      if (!runs_here<Index>()) return detail::fill_absent_slot(slot, hook<Index>());
    }
    detail::fill_slot<context>(slot, hook<Index>());
  }

  template <std::size_t Index>
  [[nodiscard]] bool runs_here() const noexcept {
    return !plan::is_chief_only[Index] || core_.options.is_chief;
  }

  template <class Steps>
  [[HOOKLINE_ALWAYS_INLINE]] run_result repeat(const Steps& take_steps) {
    core_.begin_training();
    while (!should_stop()) {
      try {
        core_.enter_step();
        take_steps();
      } catch (...) {
        core_.handle_error();
      }
    }
    return close();
  }

  // The quiet path. The step, and each hook that has no cadence, is called from one place in it: a second copy could
  // round differently under -ffast-math, and the weights would then depend on the cadences.

  /// It is out of line so that the compiler weighs it alone, and inlines the step. A temporary step is moved here, so
  /// that what it captures can live in registers.
  template <class Step>
  [[HOOKLINE_NOINLINE]] run_result train_here(Step take_step) {
    return repeat(steps_to_boundary<Step>{*this, take_step});
  }

  /// It is no lambda, since nvcc would not have that inlined.
  template <class Step>
  struct steps_to_boundary {
    monitored_session& session;
    Step& take_step;

    [[HOOKLINE_ALWAYS_INLINE]] void operator()() const {
      // Hooks are armed only at a boundary, so the first before_run calls can stand outside the inner loop.
      constexpr std::size_t hoisted = plan::first_inlined(plan::before_run, 0);
      session.core_.before_run_if_armed(0, hoisted);
      for (auto reached = session.core_.status.global_step(); session.template advance<hoisted>(take_step, reached);) {
      }
    }
  };

  template <class Step>
  [[HOOKLINE_ALWAYS_INLINE]] void run_one(Step& take_step) {
    if (auto reached = core_.status.global_step(); advance<0>(take_step, reached)) core_.leave_step();
  }

  /// Takes one step. Returns true if it was quiet, and false after crossing the boundary that followed it.
  template <std::size_t FirstHook, class Step>
  [[HOOKLINE_ALWAYS_INLINE]] bool advance(Step& take_step, std::int64_t& reached) {
    auto fed = feeds_of_step<FirstHook>(reached);
    step_with<decltype(fed)> step{core_, reached + 1, std::move(fed)};
    const auto outputs = outputs_of(step, [&]() HOOKLINE_ALWAYS_INLINE_LAMBDA -> decltype(auto) {
      [[maybe_unused]] const auto zone = step.trace("step");
      if constexpr (std::invocable<Step&>) {
        return take_step();
      } else {
        static_assert(
            std::invocable<Step&, decltype((step))>,
            "hookline: the step takes `auto& step`, or nothing; to give it batches, call train(batches, step)");
        return take_step(step);
      }
    });
    return show_to_hooks(step, outputs, reached);
  }

  /// The second half of `advance`.
  template <class Fed, class Outputs>
  [[HOOKLINE_ALWAYS_INLINE]] bool show_to_hooks(step_with<Fed>& step, const Outputs& outputs, std::int64_t& reached) {
    if (step.number() == reached) [[unlikely]] {
      // The step did not advance, so it is shown to no hook.
      if constexpr (plan::has_replicas) {
        core_.unfinished_step = std::make_shared<Fed>(step.take_feeds());
        return true;
      }
      return after_run<hook_count>(step, outputs);
    }
    reached = step.number();
    core_.status.set_global_step(reached);
    if constexpr ((detail::check_fetches<Outputs>(typename detail::fetches_of<detail::unwrapped<Hooks>>::required{}) &&
                   ...)) {
      return after_run<0>(step, outputs);
    } else {
      return false;
    }
  }

  /// Returns the step's feeds. The hooks gave those already if the step function has been called for this step before.
  template <std::size_t FirstHook>
  [[HOOKLINE_ALWAYS_INLINE]] auto feeds_of_step(std::int64_t& reached) {
    using fed = decltype(before_run<FirstHook>(keyed_values<>{}, reached));
    if constexpr (plan::has_replicas) {
      if (const auto held = std::exchange(core_.unfinished_step, nullptr)) {
        return fed{std::move(*static_cast<fed*>(held.get()))};
      }
      core_.replicas().begin_step();
    }
    return before_run<FirstHook>(keyed_values<>{}, reached);
  }

  /// A step may return nothing, `step.outputs(...)`, or just its loss.
  template <class StepContext, class Call>
  [[HOOKLINE_ALWAYS_INLINE]] static auto outputs_of(StepContext& step, const Call& call) {
    using result = decltype(call());
    if constexpr (std::is_void_v<result>) {
      call();
      return keyed_values<>{};
    } else if constexpr (detail::is_keyed_values<std::remove_cvref_t<result>>) {
      return call();
    } else {
      static_assert(tensor<result>, "hookline: a step must return nothing, step.outputs(...), or its loss");
      return step.outputs(key<"loss">{} = call());
    }
  }

  template <std::size_t First, class Fed>
  [[HOOKLINE_ALWAYS_INLINE]] auto before_run(Fed fed, std::int64_t& reached) {
    constexpr std::size_t next = plan::first_inlined(plan::before_run, First);
    if constexpr (plan::any(plan::before_run, First, next)) {
      if (core_.schedule.is_any_armed()) [[unlikely]] {
        core_.before_run_if_armed(First, next);
        reached = core_.status.global_step();
      }
    }
    if constexpr (next == hook_count) {
      return fed;
    } else {
      return before_run<next + 1>(detail::join_feeds(std::move(fed), feeds_of<next>(reached + 1)), reached);
    }
  }

  template <std::size_t Index>
  [[HOOKLINE_ALWAYS_INLINE]] auto feeds_of(std::int64_t number) {
    const basic_step<context> step{core_, number};
    using fed = decltype(detail::callback::before_run::call(hook<Index>(), step));
    if constexpr (plan::is_chief_only[Index]) {
      static_assert(fed::key_set::names.empty(), "hookline: a hook that feeds the step cannot be chief_only");
      if (!runs_here<Index>()) return fed{};
    }
    [[maybe_unused]] const auto zone = time_hook<Index>();
    return detail::callback::before_run::call(hook<Index>(), step);
  }

  template <std::size_t First, class StepContext, class Outputs>
  [[HOOKLINE_ALWAYS_INLINE]] bool after_run(StepContext& step, const Outputs& outputs) {
    constexpr std::size_t next = plan::first_inlined(plan::after_run, First);
    if constexpr (next == hook_count) {
      if (!core_.status.has_boundary_after(step.number())) [[likely]] {
        return true;
      }
      after_run_if_armed<First, next>(step, outputs);
      core_.cross_boundary_after_step();
      return false;
    } else {
      if constexpr (plan::any(plan::after_run, First, next)) {
        if (core_.schedule.is_any_armed()) [[unlikely]] {
          after_run_if_armed<First, next>(step, outputs);
        }
      }
      if (runs_here<next>()) {
        [[maybe_unused]] const auto zone = time_hook<next>();
        detail::callback::after_run::call(hook<next>(), step, outputs);
      }
      return after_run<next + 1>(step, outputs);
    }
  }

  template <std::size_t Index>
  [[HOOKLINE_ALWAYS_INLINE]] auto time_hook() {
    if constexpr (plan::has_profiler) {
      return trace_zone{core_.schedule.zones(),
                        detail::bare_type_name<std::remove_reference_t<decltype(hook<Index>())>>};
    } else {
      return detail::no_zone{};
    }
  }

  template <std::size_t First, std::size_t Last, class StepContext, class Outputs>
  [[HOOKLINE_ALWAYS_INLINE]] void after_run_if_armed(const StepContext& step, const Outputs& outputs) {
    after_run_of_each<First>(detail::copy_if_plain(step), detail::copy_if_plain(outputs),
                             std::make_index_sequence<Last - First>{});
  }

  template <std::size_t First, class StepContext, class Outputs, std::size_t... Offsets>
  [[HOOKLINE_NOINLINE]] void after_run_of_each([[maybe_unused]] const StepContext& step,
                                               [[maybe_unused]] const Outputs& outputs,
                                               std::index_sequence<Offsets...> /*hooks*/) {
    (after_run_of<First + Offsets>(step, outputs), ...);
  }

  template <std::size_t Index, class StepContext, class Outputs>
  void after_run_of([[maybe_unused]] const StepContext& step, [[maybe_unused]] const Outputs& outputs) {
    if constexpr (plan::after_run[Index] == detail::called::when_armed) {
      if (!core_.schedule.is_armed(Index)) return;
      const detail::hook_list::call_scope running{core_.hooks, Index};
      detail::callback::after_run::call(hook<Index>(), step, outputs);
    }
  }

  boost::hana::tuple<Hooks...> hooks_;
  detail::core core_;
};

template <class State, class... Hooks>
monitored_session(State&, Hooks...) -> monitored_session<State, null_writer, Hooks...>;
template <class State, summary_writer Writer, class... Hooks>
monitored_session(State&, Writer, Hooks...) -> monitored_session<State, Writer, Hooks...>;
template <class State, class... Hooks>
monitored_session(State&, session_options, Hooks...) -> monitored_session<State, null_writer, Hooks...>;
template <class State, summary_writer Writer, class... Hooks>
monitored_session(State&, session_options, Writer, Hooks...) -> monitored_session<State, Writer, Hooks...>;

}  // namespace hookline
