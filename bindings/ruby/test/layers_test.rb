# frozen_string_literal: true

require_relative "test_helper"
require_relative "closeness"

# Cumo's convolution, batch-norm and pooling methods, against loops in Ruby and the definition of an adjoint.
module LayerExamples
  include Closeness

  CUDNN = Cumo::CUDA::CUDNN

  def assert_near(expected, actual) = super(expected, actual, 200 * type::EPSILON)

  def sample(*shape)
    random = Random.new(shape.sum)
    type.cast(Array.new(shape.reduce(:*)) { random.rand - 0.5 }).reshape(*shape)
  end

  def total_product(left, right) = left.to_a.flatten.zip(right.to_a.flatten).sum { |a, b| a * b }

  # What the block makes of each 2 by 3 window of a plane, with strides 2 and 1 and one place of padding, which is nil.
  def windows(plane)
    blank = [nil] * (plane.first.size + 2)
    [blank, *plane.map { [nil, *_1, nil] }, blank].each_slice(2).select { _1.size == 2 }.map do |rows|
      rows.transpose.each_cons(3).map { yield _1.transpose.flatten }
    end
  end

  def pooled(images, &) = images.to_a.map { |planes| planes.map { |plane| windows(plane, &) } }

  def correlated(planes, filter, bias)
    parts = planes.zip(filter).map { |plane, taps| windows(plane) { _1.zip(taps.flatten).sum { |a, b| a.to_f * b } } }
    parts.transpose.map { |rows| rows.transpose.map { _1.sum(bias) } }
  end

  def geometry = { stride: [2, 1], pad: 1 }

  def test_conv
    images = sample(2, 3, 5, 4)
    weight = sample(4, 3, 2, 3)
    bias = sample(4)
    expected = images.to_a.map { |planes| weight.to_a.zip(bias.to_a).map { correlated(planes, _1, _2) } }
    assert_near expected, CUDNN.conv(images, weight, b: bias, **geometry)
    assert_equal [2, 4, 4, 2], images.conv(weight, b: nil, stride: nil, pad: nil, y: nil).shape
  end

  def test_the_gradients_of_conv_are_its_adjoints
    images = sample(2, 3, 5, 4)
    weight = sample(4, 3, 2, 3)
    gradient = sample(2, 4, 3, 4)
    expected = total_product(images.conv(weight, **geometry), gradient)
    by_images = CUDNN.conv_backward_data(gradient, weight, out_size: [5, 4], **geometry)
    assert_near expected, total_product(images, by_images)
    assert_near expected, total_product(weight, CUDNN.conv_backward_filter(images, gradient, weight.shape, **geometry))
    assert_near gradient.conv_transpose(weight) + 2, gradient.conv_transpose(weight, b: type[2, 2, 2])
  end

  def test_pooling
    images = sample(2, 2, 5, 4)
    assert_near pooled(images) { _1.compact.max }, CUDNN.max_pool(images, [2, 3], **geometry)
    assert_near pooled(images) { _1.compact.sum / _1.compact.size }, CUDNN.avg_pool(images, [2, 3], **geometry)
    assert_near pooled(images) { _1.compact.sum / 6 }, images.avg_pool([2, 3], pad_value: 0, **geometry)
    assert_near images.max_pool(2, stride: 2), images.pooling_forward(CUDNN::CUDNN_POOLING_MAX_DETERMINISTIC, 2)
  end

  # Each kind of pooling is linear near its input.
  def test_the_gradients_of_pooling_are_its_adjoints
    images = sample(2, 2, 5, 4)
    gradient = sample(2, 2, 3, 4)
    [[:max_pool, {}], [:avg_pool, {}], [:avg_pool, { pad_value: 0 }]].each do |name, options|
      result = images.public_send(name, [2, 3], **geometry, **options)
      back = CUDNN.public_send(:"#{name}_backward", images, result, gradient, [2, 3], **geometry, **options)
      assert_near total_product(result, gradient), total_product(images, back)
    end
  end

  def test_batch_norm_writes_its_statistics
    rows = type[[1, 10], [3, 30], [5, 20]]
    statistics = { running_mean: type[1, 1], running_var: type[[2, 2]], mean: type.new(2), inv_std: type.new(2, 1) }
    result = CUDNN.batch_norm(rows, type[2, 1], type[[0, 7]], eps: 1.0 / 3, decay: 0.75, **statistics)
    scales = [3, 67].map { _1**-0.5 }
    assert_near [[-4 * scales[0], 7 - (10 * scales[1])], [0, 7 + (10 * scales[1])], [4 * scales[0], 7]], result
    [[1.5, 5.75], [[2.5, 26.5]], [3, 20], scales.map { [_1] }].zip(statistics.values) { assert_near _1, _2 }
  end

  def test_fixed_batch_norm
    images = sample(3, 2, 2, 2)
    gamma = type[2, 3]
    beta = type[-1, 1]
    axis = [0, 2, 3]
    statistics = [images.mean(axis:), images.var(axis:) * 11 / 12]
    assert_near images.batch_norm(gamma, beta, axis:), images.fixed_batch_norm(gamma, beta, *statistics, axis:)
  end

  def test_batch_norm_backward
    rows = sample(4, 3)
    gamma = sample(1, 3)
    gradient = sample(3, 4).transpose
    saved = { mean: type.new(3), inv_std: type.new(3) }
    normal = rows.batch_norm(gamma.new_ones, gamma.new_zeros, **saved)
    by_beta, by_gamma = [gradient, gradient * normal].map { _1.sum(axis: 0, keepdims: true) }
    expected = [gamma * saved[:inv_std] * (gradient - ((by_beta + (normal * by_gamma)) / 4)), by_gamma, by_beta]
    [saved, {}].each do |given|
      expected.zip(CUDNN.batch_norm_backward(rows, gamma, gradient, **given)) { assert_near _1, _2 }
    end
  end

  def test_results_go_to_the_arrays_that_are_given
    images = sample(1, 1, 4, 4)
    [type.new(1, 1, 2, 2), type.zeros(2, 2, 1, 1).transpose].each do |output|
      assert_same output, images.max_pool(2, y: output)
      assert_near images.max_pool(2), output
    end
  end

  def test_bad_arguments
    images = sample(1, 2, 4, 4)
    assert_raise(TypeError) { images.conv(Cumo::Int32.ones(1, 2, 1, 1)) }
    assert_raise(Cumo::NArray::ShapeError) { images.conv(type.ones(1, 3, 1, 1)) }
    assert_raise(Cumo::NArray::ShapeError) { images.max_pool(2, y: type.new(4)) }
    assert_raise(RuntimeError) { images.avg_pool(2, pad_value: 1) }
    assert_raise(ArgumentError) { images.pooling_forward(9, 2) }
  end

  def test_a_refused_batch_norm_changes_nothing
    running_mean = type[1, 1]
    { Cumo::NArray::ShapeError => type.ones(3), Cumo::NArray::OperationError => type.ones(2, 2)[true, 0],
      FrozenError => type.ones(2).freeze, TypeError => [1, 1] }.each do |error, running_var|
      assert_raise(error) { sample(3, 2).batch_norm(type[1, 1], type[0, 0], running_mean:, running_var:) }
    end
    assert_equal [1, 1], running_mean.to_a
  end
end

class LayersTest < Test::Unit::TestCase
  [Cumo::SFloat, Cumo::DFloat].each do |array_class|
    sub_test_case array_class.name do
      include LayerExamples
      define_method(:type) { array_class }
    end
  end
end
