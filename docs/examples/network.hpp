#pragma once

// A 784-256-10 network and Adam, in Eigen. Each row of a matrix is one example.

#include <hookline/adapters/eigen.hpp>
#include <hookline/state/fenced.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <random>
#include <span>
#include <vector>

#include "fashion_mnist_data.hpp"

namespace fashion_mnist {

using matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

struct batch {
  matrix images;
  Eigen::VectorXi labels;

  [[nodiscard]] std::int64_t size() const { return labels.size(); }
};

inline batch make_batch(const data_set& data, std::span<const std::int64_t> indices) {
  batch made{matrix(indices.size(), pixels), Eigen::VectorXi(indices.size())};
  for (Eigen::Index row = 0; const auto index : indices) {
    made.images.row(row) =
        Eigen::Map<const Eigen::RowVectorX<std::uint8_t>>(data.image(index).data(), pixels).cast<float>() / 255;
    made.labels(row++) = data.labels[index];
  }
  return made;
}

/// The examples from `first` up to `last`, in order.
inline std::vector<batch> batches_in_order(const data_set& data, std::int64_t first, std::int64_t last) {
  constexpr std::int64_t batch_size = 256;
  std::vector<batch> batches;
  for (; first < last; first += batch_size) {
    std::vector<std::int64_t> indices(std::min(batch_size, last - first));
    std::iota(indices.begin(), indices.end(), first);
    batches.push_back(make_batch(data, indices));
  }
  return batches;
}

struct layer {
  BOOST_HANA_DEFINE_STRUCT(layer, (matrix, weights), (Eigen::RowVectorXf, bias));

  [[nodiscard]] matrix operator()(const matrix& input) const { return (input * weights).rowwise() + bias; }
};

struct network {
  BOOST_HANA_DEFINE_STRUCT(network, (layer, hidden), (layer, output));

  [[nodiscard]] matrix logits(const matrix& images) const { return output(hidden(images).cwiseMax(0)); }
};

inline network zero_network() {
  constexpr std::int64_t width = 256;
  return {{matrix::Zero(pixels, width), Eigen::RowVectorXf::Zero(width)},
          {matrix::Zero(width, classes), Eigen::RowVectorXf::Zero(classes)}};
}

inline network random_network(unsigned seed) {
  std::mt19937 rng{seed};
  auto net = zero_network();
  for (matrix* weights : {&net.hidden.weights, &net.output.weights}) {
    std::normal_distribution<float> he{0, std::sqrt(2.F / static_cast<float>(weights->rows()))};
    for (float& weight : weights->reshaped()) weight = he(rng);
  }
  return net;
}

inline int likeliest_class(const matrix& logits, Eigen::Index row) {
  int likeliest = 0;
  logits.row(row).maxCoeff(&likeliest);
  return likeliest;
}

struct scores {
  float loss;
  float accuracy;
  matrix slope;  ///< Of the loss, with respect to the logits.
};

/// Softmax cross-entropy, as a mean over the batch.
inline scores score(const matrix& logits, const Eigen::VectorXi& labels) {
  const matrix shifted = logits.colwise() - logits.rowwise().maxCoeff();
  const Eigen::VectorXf totals = shifted.array().exp().rowwise().sum();
  scores sums{0, 0, shifted.array().exp().colwise() / totals.array()};
  for (Eigen::Index row = 0; row < labels.size(); ++row) {
    sums.loss += std::log(totals(row)) - shifted(row, labels(row));
    sums.accuracy += likeliest_class(logits, row) == labels(row) ? 1.F : 0.F;
    sums.slope(row, labels(row)) -= 1;
  }
  const auto size = static_cast<float>(labels.size());
  return {sums.loss / size, sums.accuracy / size, sums.slope / size};
}

struct backward_pass {
  float loss;
  float accuracy;
  network gradients;
};

inline backward_pass backpropagate(const network& net, const batch& examples) {
  const matrix hidden = net.hidden(examples.images).cwiseMax(0);
  const auto [loss, accuracy, slope] = score(net.output(hidden), examples.labels);
  const matrix hidden_slope = (hidden.array() > 0).select(slope * net.output.weights.transpose(), 0);
  return {loss,
          accuracy,
          {{examples.images.transpose() * hidden_slope, hidden_slope.colwise().sum()},
           {hidden.transpose() * slope, slope.colwise().sum()}}};
}

struct adam {
  BOOST_HANA_DEFINE_STRUCT(adam, (network, mean), (network, variance));

  static adam fresh() { return {zero_network(), zero_network()}; }

  void apply(network& net, const network& gradients, double rate, std::int64_t step) {
    const auto size = static_cast<float>(rate * std::sqrt(1 - std::pow(0.999, step)) / (1 - std::pow(0.9, step)));
    const auto update = [size](auto& value, const auto& gradient, auto& first, auto& second) {
      // The tiny terms keep the moments of an idle weight from decaying into subnormal numbers, which are slow.
      first = (0.9F * first.array()) + (0.1F * gradient.array()) + 1e-25F;
      second = (0.999F * second.array()) + (0.001F * gradient.array().square()) + 1e-25F;
      value.array() -= size * first.array() / (second.array().sqrt() + 1e-8F);
    };
    for (const auto part : {&network::hidden, &network::output}) {
      update((net.*part).weights, (gradients.*part).weights, (mean.*part).weights, (variance.*part).weights);
      update((net.*part).bias, (gradients.*part).bias, (mean.*part).bias, (variance.*part).bias);
    }
  }
};

/// Everything that a resumed run needs. A save copies it while the next step is finding its gradients.
struct model {
  BOOST_HANA_DEFINE_STRUCT(model, (hookline::fenced<network>, net), (hookline::fenced<adam>, optimizer));

  static model fresh() { return {random_network(1), adam::fresh()}; }
};

}  // namespace fashion_mnist
