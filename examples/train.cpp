// Trains a small convolutional network on Fashion-MNIST. The optimiser is plain array code, which Strida fuses into one
// kernel for each parameter.
#include <unistd.h>
#include <strida/strida.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include "command_line.hpp"
#include "fashion_mnist.hpp"

namespace {

namespace nn = strida::nn;
using examples::Dataset;
using strida::Array;
using strida::float32;
using strida::Slice;
using strida::random::Generator;
using Arrays = std::map<std::string, Array>;
using Clock = std::chrono::steady_clock;

constexpr std::int64_t batch_size = 128;
constexpr double learning_rate = 1e-3;

class Network {
 public:
  explicit Network(Generator& rng) {
    add_layer(rng, "conv1", {32, 1, 3, 3});
    add_layer(rng, "conv2", {64, 32, 3, 3});
    add_layer(rng, "hidden", {128, std::int64_t{64} * 7 * 7});
    add_layer(rng, "output", {10, 128});
    for (const auto& [name, values] : parameters_) {
      first_moments_[name] = zeros_like(values);
      second_moments_[name] = zeros_like(values);
    }
  }

  /// One step of Adam. Gives the loss before it.
  Array step(const Dataset& batch) {
    const auto [loss, gradients] = strida::value_and_grad([&](const Arrays& parameters) {
      return nn::cross_entropy(logits(parameters, batch.images, /*training=*/true), batch.labels);
    })(parameters_);
    ++steps_;
    for (const auto& [name, gradient] : gradients) {
      Array& first = first_moments_[name];
      Array& second = second_moments_[name];
      first = 0.9 * first + 0.1 * gradient;
      second = 0.999 * second + 0.001 * gradient * gradient;
      const Array deviation = sqrt(second / (1 - std::pow(0.999, steps_))) + 1e-8;
      parameters_[name] = parameters_[name] - learning_rate / (1 - std::pow(0.9, steps_)) * first / deviation;
    }
    return loss;
  }

  double accuracy(const Dataset& data) const {
    double right = 0;
    for (std::int64_t first = 0; first < data.size(); first += batch_size) {
      const Dataset batch = data[Slice{first, first + batch_size}];
      const Array guesses = argmax(logits(parameters_, batch.images, /*training=*/false), {.axis = 1});
      right += sum(guesses == batch.labels).item<double>();
    }
    return right / static_cast<double>(data.size());
  }

 private:
  void add_layer(Generator& rng, const std::string& name, const strida::Shape& shape) {
    const Array draws = rng.uniform(-1, 1, {.size = shape, .dtype = float32});
    parameters_[name] = draws / std::sqrt(draws[0].size());
    parameters_[name + ".shift"] = strida::zeros(shape[0], {.dtype = float32});
    // Batch normalisation takes the mean away, so a convolution before it needs no bias of its own.
    if (!name.starts_with("conv")) return;
    parameters_[name + ".scale"] = strida::ones(shape[0], {.dtype = float32});
    means_[name] = strida::zeros(shape[0], {.dtype = float32});
    variances_[name] = strida::ones(shape[0], {.dtype = float32});
  }

  /// Training also updates the running means and variances.
  Array logits(const Arrays& parameters, const Array& images, bool training) const {
    Array x = expand_dims(images, 1).astype(float32) / 255;
    for (const auto& [name, mean] : means_) {
      const Array& scale = parameters.at(name + ".scale");
      const Array& shift = parameters.at(name + ".shift");
      x = nn::conv(x, parameters.at(name), {.padding = 1});
      x = training ? nn::batch_norm(x, scale, shift, {.running_mean = mean, .running_var = variances_.at(name)})
                   : nn::fixed_batch_norm(x, scale, shift, mean, variances_.at(name));
      x = nn::max_pool(nn::relu(x), 2);
    }
    x = nn::relu(matmul(reshape(x, {x.shape(0), -1}), parameters.at("hidden").T()) + parameters.at("hidden.shift"));
    return matmul(x, parameters.at("output").T()) + parameters.at("output.shift");
  }

  Arrays parameters_;
  Arrays means_;
  Arrays variances_;
  Arrays first_moments_;
  Arrays second_moments_;
  int steps_ = 0;
};

/// Draws a bar on a terminal. Reading a loss waits for the device, so that is done only a few times a second.
void train_epoch(Network& network, const Dataset& data) {
  constexpr std::int64_t width = 40;
  const bool draws = isatty(STDERR_FILENO) != 0;
  const std::int64_t total = (data.size() + batch_size - 1) / batch_size;
  Clock::time_point drawn_at;
  for (std::int64_t done = 1; done <= total; ++done) {
    const Array loss = network.step(data[Slice{(done - 1) * batch_size, done * batch_size}]);
    if (!draws || Clock::now() - drawn_at < std::chrono::milliseconds(100)) continue;
    drawn_at = Clock::now();
    std::string bar(width * done / total, '#');
    bar.resize(width, '.');
    std::cerr << "\r[" << bar << "] " << done << '/' << total << ", loss " << std::fixed << std::setprecision(3)
              << loss.item<double>();
  }
  if (draws) std::cerr << "\r\x1b[K";
}

constexpr std::string_view usage = R"(usage: train [FOLDER] [options]

Trains a small convolutional network on Fashion-MNIST, whose files are in FOLDER.

  --device NAME   cpu, cuda or cuda:N (default: STRIDA_DEVICE, or else the GPU if there is one)
  --epochs N      (default: 5)
  --images N      how many to train on (default: 60000)
  --seed N        (default: 0)
)";

struct Options {
  std::string folder = examples::fashion_mnist_folder;
  std::optional<strida::Device> device;
  int epochs = 5;
  int images = 60000;
  int seed = 0;
};

Options parse_options(const std::vector<std::string>& arguments) {
  Options options;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string& argument = arguments[i];
    const auto value = [&]() -> const std::string& {
      if (++i == arguments.size()) throw std::invalid_argument(argument + " needs a value");
      return arguments[i];
    };
    const auto number_from = [&](int lowest) {
      return examples::parse_number<int>(argument, value(), "a whole number from " + std::to_string(lowest) + " up",
                                         [&](int number) { return number >= lowest; });
    };
    if (argument == "--device") {
      options.device.emplace(value());
    } else if (argument == "--epochs") {
      options.epochs = number_from(1);
    } else if (argument == "--images") {
      options.images = number_from(1);
    } else if (argument == "--seed") {
      options.seed = number_from(0);
    } else if (argument.starts_with('-')) {
      throw std::invalid_argument("unexpected argument '" + argument + "'; try --help");
    } else {
      options.folder = argument;
    }
  }
  return options;
}

void run(const Options& options) {
  const strida::Device device = options.device ? *options.device : examples::best_device();
  strida::set_default_device(device);
  const Dataset training = examples::load_fashion_mnist(options.folder, "train")[Slice{.stop = options.images}];
  const Dataset test = examples::load_fashion_mnist(options.folder, "t10k");
  Generator rng = strida::random::default_rng(options.seed);
  Network network(rng);
  for (int epoch = 1; epoch <= options.epochs; ++epoch) {
    const auto start = Clock::now();
    train_epoch(network, training[rng.permutation(training.size())]);
    strida::synchronize(device);
    const std::chrono::duration<double> elapsed = Clock::now() - start;
    std::cout << "epoch " << epoch << ": test accuracy " << std::fixed << std::setprecision(2)
              << 100 * network.accuracy(test) << "%, " << elapsed.count() << " s on " << to_string(device) << '\n'
              << std::flush;
  }
}

}  // namespace

int main(int argc, char** argv) {
  return examples::run_command("train", usage, {argv + 1, argv + argc},
                               [](const auto& arguments) { run(parse_options(arguments)); });
}
