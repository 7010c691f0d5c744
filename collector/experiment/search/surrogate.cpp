#include "collector/experiment/search/surrogate.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

namespace flamewright::lab {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// Hyperparameters are unbounded, with normal priors. These come first, then each dimension's length and warp.
enum Shared : std::uint8_t { kNoise, kSignal, kAdditive, kPower, kSharedCount };

struct Prior {
  double mean, deviation;
};

double logistic(double value) { return 1 / (1 + std::exp(-value)); }

std::vector<Prior> priors_for(const Space& space) {
  std::vector<Prior> priors{{std::log(0.03), 1}, {0.2, 0.6}, {0, 1.5}, {0, 2}};
  for (const Dimension& dimension : space.dimensions) {
    priors.push_back({std::log(dimension.ordered() ? 0.6 : 1.5), 0.8});
    priors.push_back({dimension.wide() ? 0.5 : -2, 1.5});
  }
  return priors;
}

// Matérn 5/2.
double correlation(double distance) {
  const double scaled = std::sqrt(5.0) * distance;
  return (1 + scaled + scaled * scaled / 3) * std::exp(-scaled);
}

}  // namespace

class Surrogate::Process {
 public:
  Process(const Space& space, const std::vector<Point>& points, const std::vector<double>& values,
          bool ratios, std::vector<double> hyperparameters)
      : parameters(std::move(hyperparameters)), space_(&space), inputs_(placed(points)) {
    // Box and Cox's transform. Noise is a share of the ratio, so it shrinks with the slope.
    const double power = ratios ? std::max(logistic(parameters[kPower]), 1e-6) : 1e-9;
    const auto logs = Eigen::Map<const VectorXd>(values.data(), std::ssize(values)).array();
    const VectorXd slopes = (power * logs).exp();
    VectorXd outputs = (power * logs).expm1() / power;
    mean_ = outputs.mean();
    outputs.array() -= mean_;
    variance_ = std::exp(2 * parameters[kSignal]) * std::max(outputs.array().square().mean(), 1e-4);
    MatrixXd covariance = covariances(inputs_);
    covariance.diagonal().array() += (noise() * slopes).array().square() + 1e-6 * variance_;
    factor_.compute(covariance);
    weights_ = factor_.solve(outputs);
    log_likelihood =
        -outputs.dot(weights_) / 2 - factor_.matrixLLT().diagonal().array().log().sum() + power * logs.sum();
  }

  std::vector<Prediction> predict(const std::vector<Point>& points) const {
    const MatrixXd cross = covariances(placed(points));
    const VectorXd means = cross.transpose() * weights_;
    const VectorXd explained = factor_.matrixL().solve(cross).colwise().squaredNorm();
    std::vector<Prediction> predictions;
    predictions.reserve(points.size());
    for (Index at = 0; at < means.size(); ++at)
      predictions.push_back(
          {mean_ + means[at], std::sqrt(std::max(variance_ - explained[at], 1e-12)), noise()});
    return predictions;
  }

  std::vector<double> parameters;
  double log_likelihood = 0;

 private:
  double noise() const { return std::exp(parameters[kNoise]); }

  // A column for each point.
  MatrixXd placed(const std::vector<Point>& points) const {
    MatrixXd places(std::ssize(space_->dimensions), std::ssize(points));
    for (Index row = 0; row < places.rows(); ++row) {
      const Dimension& dimension = space_->dimensions[row];
      const double warp = logistic(parameters[kSharedCount + 2 * row + 1]);
      for (Index column = 0; column < places.cols(); ++column) {
        const double value = points[column][row];
        places(row, column) = dimension.ordered() ? dimension.place_of(value, warp) : value;
      }
    }
    return places;
  }

  // Between the trials and `places`. Part is a sum over single knobs, since knobs often act on their own.
  MatrixXd covariances(const MatrixXd& places) const {
    const double additive = logistic(parameters[kAdditive]);
    MatrixXd squares = MatrixXd::Zero(inputs_.cols(), places.cols()), alone = squares;
    for (Index row = 0; row < places.rows(); ++row) {
      MatrixXd apart =
          (inputs_.row(row).transpose().replicate(1, places.cols()).rowwise() - places.row(row)).cwiseAbs();
      if (!space_->dimensions[row].ordered()) apart = apart.cwiseMin(1);
      apart /= std::exp(parameters[kSharedCount + 2 * row]);
      squares += apart.cwiseAbs2();
      alone += apart.unaryExpr(&correlation) / static_cast<double>(places.rows());
    }
    return variance_ * (additive * alone + (1 - additive) * squares.cwiseSqrt().unaryExpr(&correlation));
  }

  const Space* space_;
  MatrixXd inputs_;
  double mean_ = 0, variance_ = 0;
  Eigen::LLT<MatrixXd> factor_;
  VectorXd weights_;
};

// Metropolis steps, on one hyperparameter at a time.
Surrogate::Surrogate(const Space& space, const std::vector<Point>& points, const std::vector<double>& values,
                     bool ratios, std::mt19937& random) {
  constexpr std::size_t kDraws = 8;
  // Many trials make a sweep costly, and leave less doubt.
  const std::size_t sweeps_per_draw = points.size() <= 60 ? 4 : 1, burn_in = 6 * sweeps_per_draw;
  const std::vector<Prior> priors = priors_for(space);
  std::vector<double> start(priors.size());
  std::ranges::transform(priors, start.begin(), &Prior::mean);
  Process current(space, points, values, ratios, start);
  for (std::size_t sweep = 1; draws_.size() < kDraws; ++sweep) {
    for (std::size_t index = 0; index < priors.size(); ++index) {
      const auto& [mean, deviation] = priors[index];
      std::vector<double> moved = current.parameters;
      moved[index] += std::normal_distribution<>(0, 0.8 * deviation)(random);
      Process proposed(space, points, values, ratios, std::move(moved));
      const auto log_posterior = [&](const Process& process) {
        return process.log_likelihood - std::pow((process.parameters[index] - mean) / deviation, 2) / 2;
      };
      if (std::log(std::uniform_real_distribution<>()(random)) <
          log_posterior(proposed) - log_posterior(current))
        current = std::move(proposed);
    }
    if (sweep > burn_in && sweep % sweeps_per_draw == 0) draws_.push_back(current);
  }
}

Surrogate::Surrogate(Surrogate&&) noexcept = default;
Surrogate::~Surrogate() = default;

std::vector<std::vector<Prediction>> Surrogate::predict(const std::vector<Point>& points) const {
  std::vector<std::vector<Prediction>> predictions;
  predictions.reserve(draws_.size());
  for (const Process& draw : draws_) predictions.push_back(draw.predict(points));
  return predictions;
}

}  // namespace flamewright::lab
