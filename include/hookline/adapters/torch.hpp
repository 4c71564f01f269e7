#pragma once

// LibTorch's tensors as outputs, summaries and state, and its modules, optimizers and generators as state.

#include <hookline/adapters/torch/gradients.hpp>
#include <hookline/support/config.hpp>

#ifdef HOOKLINE_CAN_COMPILE
#include <hookline/adapters/torch/eval_scope.hpp>
#include <hookline/adapters/torch/generators.hpp>
#include <hookline/adapters/torch/module.hpp>
#include <hookline/adapters/torch/optimizer.hpp>
#include <hookline/adapters/torch/state.hpp>
#include <hookline/adapters/torch/tensor.hpp>
#endif
