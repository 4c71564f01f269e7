#pragma once

#include <torch/nn/module.h>
#include <torch/nn/modules/batchnorm.h>
#include <torch/nn/modules/conv.h>
#include <torch/nn/modules/dropout.h>
#include <torch/nn/modules/linear.h>

/// Classifies 28 x 28 images of one channel.
struct convnet : torch::nn::Module {
  torch::nn::Conv2d conv1 = register_module("conv1", torch::nn::Conv2d{torch::nn::Conv2dOptions{1, 16, 3}.padding(1)});
  torch::nn::BatchNorm2d norm1 = register_module("norm1", torch::nn::BatchNorm2d{16});
  torch::nn::Conv2d conv2 = register_module("conv2", torch::nn::Conv2d{torch::nn::Conv2dOptions{16, 32, 3}.padding(1)});
  torch::nn::BatchNorm2d norm2 = register_module("norm2", torch::nn::BatchNorm2d{32});
  torch::nn::Dropout dropout = register_module("dropout", torch::nn::Dropout{0.25});
  torch::nn::Linear output = register_module("output", torch::nn::Linear{32 * 7 * 7, 10});

  torch::Tensor forward(const torch::Tensor& images) {
    const auto edges = norm1(torch::max_pool2d(conv1(images), 2)).relu();
    const auto shapes = norm2(torch::max_pool2d(conv2(edges), 2)).relu();
    return output(dropout(shapes.flatten(1)));
  }
};
