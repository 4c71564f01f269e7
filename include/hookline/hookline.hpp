#pragma once

// All of hookline but the adapters, which are included one by one.

#include <hookline/support/os/hide_macros.hpp>

#include <hookline/support/config.hpp>

#ifdef HOOKLINE_CAN_COMPILE
#include <hookline/checkpoint/checkpoint.hpp>
#include <hookline/debug/debug.hpp>
#include <hookline/hooks/checkpoint_saver.hpp>
#include <hookline/hooks/early_stopping.hpp>
#include <hookline/hooks/evaluator.hpp>
#include <hookline/hooks/feed.hpp>
#include <hookline/hooks/final_values.hpp>
#include <hookline/hooks/global_step_waiter.hpp>
#include <hookline/hooks/keep_best.hpp>
#include <hookline/hooks/log_values.hpp>
#include <hookline/hooks/mean_summary.hpp>
#include <hookline/hooks/metrics.hpp>
#include <hookline/hooks/monitor.hpp>
#include <hookline/hooks/monitor_adapter.hpp>
#include <hookline/hooks/moving_average.hpp>
#include <hookline/hooks/nan_guard.hpp>
#include <hookline/hooks/periodic.hpp>
#include <hookline/hooks/progress_bar.hpp>
#include <hookline/hooks/reduce_on_plateau.hpp>
#include <hookline/hooks/resume_check.hpp>
#include <hookline/hooks/schedule.hpp>
#include <hookline/hooks/step_counter.hpp>
#include <hookline/hooks/stop_after.hpp>
#include <hookline/hooks/stop_at_step.hpp>
#include <hookline/hooks/stop_on_signal.hpp>
#include <hookline/hooks/summary_saver.hpp>
#include <hookline/hooks/watchdog.hpp>
#include <hookline/input/batch_engine.hpp>
#include <hookline/input/bounded_queue.hpp>
#include <hookline/input/prefetcher.hpp>
#include <hookline/input/queue_runner.hpp>
#include <hookline/input/shuffled_batches.hpp>
#include <hookline/input/stop_after_epochs.hpp>
#include <hookline/input/stream.hpp>
#include <hookline/replicas/replicas.hpp>
#include <hookline/session/monitored_session.hpp>
#include <hookline/state/lerp.hpp>
#include <hookline/summary/summary.hpp>
#include <hookline/support/manual_clock.hpp>
#include <hookline/support/signal_watch.hpp>
#include <hookline/training/estimator.hpp>
#include <hookline/training/monitored_training_session.hpp>
#include <hookline/training/verify_resume.hpp>
#endif

#include <hookline/support/os/restore_macros.hpp>
