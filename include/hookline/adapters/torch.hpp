#pragma once

// LibTorch's tensors as outputs, summaries and state, its modules, optimizers and generators as state, and its
// data loaders as input.

#include <hookline/support/config.hpp>

#ifdef HOOKLINE_CAN_COMPILE
#include <hookline/adapters/torch/batch_generator.hpp>
#include <hookline/adapters/torch/data_loader.hpp>
#include <hookline/adapters/torch/eval_scope.hpp>
#include <hookline/adapters/torch/generators.hpp>
#include <hookline/adapters/torch/gradients.hpp>
#include <hookline/adapters/torch/learning_rate.hpp>
#include <hookline/adapters/torch/module.hpp>
#include <hookline/adapters/torch/optimizer.hpp>
#include <hookline/adapters/torch/state.hpp>
#include <hookline/adapters/torch/tensor.hpp>
#endif
