#pragma once

// Seeing inside a run: the profiler, the two debuggers and the hunt for a NaN.

#include <hookline/debug/cli_debugger.hpp>
#include <hookline/debug/dump_browser.hpp>
#include <hookline/debug/dumping_debugger.hpp>
#include <hookline/debug/hunt.hpp>
#include <hookline/debug/profiler.hpp>
