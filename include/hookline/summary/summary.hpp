#pragma once

// Writing and reading TensorBoard's event files. None of it needs a session.

#include <hookline/support/os/hide_macros.hpp>

#include <hookline/summary/csv_writer.hpp>
#include <hookline/summary/event_file_writer.hpp>
#include <hookline/summary/kinds/png.hpp>
#include <hookline/summary/memory_writer.hpp>
#include <hookline/summary/null_writer.hpp>
#include <hookline/summary/reader.hpp>
#include <hookline/summary/recorder.hpp>
#include <hookline/summary/run_tail.hpp>
#include <hookline/summary/tee_writer.hpp>
#include <hookline/summary/writer.hpp>

#include <hookline/support/os/restore_macros.hpp>
