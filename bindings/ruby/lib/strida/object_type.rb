# frozen_string_literal: true

require_relative "element_type"
require_relative "object_reduction"

module Strida
  # The ElementType of RObject, whose operations call each element's own methods.
  # @api private
  class ObjectType < ElementType
    METHODS = {
      add: :+, subtract: :-, multiply: :*, divide: :/, fmod: :%, pow: :**, negative: :-@,
      bitwise_and: :&, bitwise_or: :|, bitwise_xor: :^, bitwise_invert: :~,
      bitwise_left_shift: :<<, bitwise_right_shift: :>>, round_half_away: :round, trunc: :truncate,
      equal: :==, not_equal: :!=, less: :<, less_equal: :<=, greater: :>, greater_equal: :>=,
      isnan: :nan?, isinf: :infinite?, isfinite: :finite?
    }.freeze
    private_constant :METHODS

    def self.nan?(value) = value.is_a?(Float) && value.nan?

    def from_values(values, shape, _device = nil) = @array_class.allocate.adopt(ObjectStore.from(values, shape))

    def from_nested(nested, shape = nested.shape, _device = nil) = from_values(nested.to_objects(shape), shape)

    def full(shape, value, _device) = from_values(Array.new(shape.reduce(1, :*), value), shape)

    def new_elements(shape, _device, source = ObjectStore.from([nil], []))
      ObjectStore.from(source.broadcast_values(shape), shape)
    end

    def source(value, target)
      case value
      when NArray then ObjectStore.from(value.flat_values, value.shape)
      when Array, Range, Enumerator::ArithmeticSequence then source(fitted(value, target), target)
      else ObjectStore.from([value], [])
      end
    end

    def element_source(value, _target) = ObjectStore.from([element(value)], [])

    def element(value) = NArray.number(value)

    def reduction(...) = ObjectReduction.new(...)

    def unary(function, array) = map(self, array) { call(function, _1) }

    def binary(function, left, right) = map(self, left, right) { |first, second| call(function, first, second) }

    def mixed(function, left, *right)
      return unary(function, left) if function == :abs

      method = METHODS.fetch(function)
      map(sibling(:bool), left, *right) do |first, *rest|
        (rest.empty? && !first.respond_to?(method)) || !first.public_send(method, *rest) ? 0 : 1
      end
    end

    def reciprocal(array) = binary(:divide, cast(1), array)

    def power(base, exponent) = binary(:pow, base, exponent)

    private

    def convert(array) = from_values(array.flat_values, array.shape)

    def cast_object(value) = from_values([value], [])

    def map(type, *operands)
      stores = operands.map { source(_1.is_a?(Array) || _1.is_a?(Range) ? cast(_1) : _1, nil) }
      shape = ObjectStore.broadcast_shape(stores)
      values = stores.map { _1.broadcast_values(shape) }.transpose.map { yield(*_1) }
      result = type.from_values(values, shape)
      operands.grep(NArray).find { _1.receives?(type, result) }&.store(result) || result
    end

    def call(function, first, *rest)
      case function
      when :square then first * first
      when :sign then first <=> 0
      when :maximum, :minimum, :fmax, :fmin then extreme(function, [first, *rest])
      else first.public_send(METHODS.fetch(function, function), *rest)
      end
    end

    def extreme(function, pair)
      missing, present = pair.partition { ObjectType.nan?(_1) }
      return missing.first if present.empty? || (missing.any? && !function.start_with?("f"))

      function.match?("max") ? present.max : present.min
    end
  end
end
