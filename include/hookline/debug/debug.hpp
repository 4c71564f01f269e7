#pragma once

#include <hookline/debug/profiler.hpp>
