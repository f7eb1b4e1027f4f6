# frozen_string_literal: true

require_relative "elementwise"
require_relative "nested_array"
require_relative "reduction"
require_relative "upcasting"

module Strida
  # What stands behind one class such as Numo::SFloat: how values become its arrays, and how it meets other classes.
  # @api private
  class ElementType
    include Elementwise

    attr_reader :namespace, :array_class, :dtype, :bits

    def initialize(namespace, array_class, dtype)
      @namespace = namespace
      @array_class = array_class
      @dtype = dtype
      @kind = Upcasting.kind(dtype)
      @bits = Upcasting.bits(dtype)
    end

    def bit? = @kind == :bool
    def integer? = @kind == :int || @kind == :uint
    def unsigned? = @kind == :uint
    def inexact? = @kind == :float || @kind == :complex
    def complex? = @kind == :complex
    def object? = @kind == :object
    def inspect = "#<#{self.class} #{@array_class}>"

    # The type for another dtype in the same namespace.
    def sibling(dtype) = dtype == @dtype ? self : @namespace.element_type(dtype)

    # Builds the upcasting table once every sibling exists, and returns it as one of classes.
    def link
      arrays = Upcasting::DTYPES.to_h { [sibling(_1).array_class, sibling(Upcasting.with_array(@dtype, _1))] }
      @upcasts = Upcasting.with_ruby_classes(@dtype).transform_values { sibling(_1) }.merge(arrays).compare_by_identity
      @upcasts.transform_values(&:array_class).to_a.to_h.freeze
    end

    # The type of an operation between an array of this type and `other`.
    def upcast(other) = @upcasts[other.class] || unlisted_upcast(other)

    # An array that owns `native`, which has this dtype and shares its elements with no other array.
    def wrap(native) = @array_class.allocate.adopt(native.contiguous? ? native : Native.copy(native))

    # The same, but a Ruby number if `native` is 0-d and the namespace returns numbers.
    def result(native) = native.ndim.zero? && @namespace.returns_numbers? ? Native.item(native) : wrap(native)

    # An array from a flat list of Ruby values.
    def from_values(values, shape, device = @namespace.device) = wrap(Native.from_list(values, shape, @dtype, device))

    # Numo's `cast`: `value` itself if it has this type already.
    def cast(value)
      case value
      when NArray then value.element_type.equal?(self) ? value : convert(value)
      when Array then from_nested(NestedArray.new(value))
      when Numeric then full([], value, @namespace.device)
      else value.respond_to?(:to_a) ? cast(Array(value)) : cast_object(value)
      end
    end

    def from_nested(nested, shape = nested.shape, device = @namespace.device)
      wrap(nested.to_native(self, shape, device))
    end

    def full(shape, value, device) = wrap(Native.full(shape, value, @dtype, device))

    # A 0-d array to stand on the left of `partner`.
    def constant(value, partner)
      return cast(value) unless value.is_a?(Numeric) && !object?

      @array_class.allocate.adopt(Constant.new(Native.element_of(value, @dtype), @dtype, partner.device))
    end

    # New elements for an unallocated array: `source` broadcast, or zeros.
    def new_elements(shape, device, source = 0)
      return Native.full(shape, source, @dtype, device) unless source.is_a?(NativeArray)
      return Native.cast(Native.broadcast(source, shape), @dtype, device) if source.ndim <= shape.size

      new_elements(shape, device).tap { _1.write(source) }
    end

    # What `write` takes to store `value` into `target`: a native array or a number.
    def source(value, target)
      case value
      when Numeric, nil, true, false then value
      when NArray then storable?(value.element_type) ? value.to_native : convert(value).to_native
      when Array, Range, Enumerator::ArithmeticSequence then source(fitted(value, target), target)
      else cast_object(value)
      end
    end

    # The same for one element, which an Array or an array of size 1 may give.
    def element_source(value, target)
      return value if value.is_a?(Numeric)

      source = source(value.is_a?(Array) ? cast(value) : value, target)
      source.is_a?(NativeArray) && source.size == 1 ? Native.reshape(source, []) : source
    end

    # `value`, which may be an array of one element, as a Ruby value that this type holds exactly.
    def element(value) = Native.element_of(NArray.number(value), @dtype)

    # The complex NativeArray with these real and imaginary parts, which have one shape.
    def join_parts(real, imag)
      Native.reshape(Native.reinterpret(Native.copy(Native.stack([real, imag], -1)), @dtype), real.shape)
    end

    def reduction(...) = Reduction.new(...)

    private

    def unlisted_upcast(other)
      return @upcasts[other.is_a?(Numeric) ? Float : Array] unless other.is_a?(NArray)

      @upcasts.fetch(other.element_type.array_class) do
        raise NArray::CastError, "#{@array_class} does not combine with #{other.class}: cast one of them first"
      end
    end

    def storable?(type) = !type.object? && (complex? || !type.complex?)

    def convert(array)
      type = array.element_type
      return from_values(array.flat_values, array.shape) if type.object?
      raise NArray::CastError, "cannot cast #{array.class} to #{@array_class}" unless storable?(type)

      wrap(Native.cast(array.to_native, @dtype, type.namespace.equal?(@namespace) ? nil : @namespace.device))
    end

    def cast_object(value) = raise(NArray::CastError, "cannot cast #{value.class} to #{@array_class}")

    # Nested Arrays of the target's rank are cut or padded to its shape. Others broadcast.
    def fitted(value, target)
      nested = NestedArray.new(value.is_a?(Array) ? value : [value])
      from_nested(nested, nested.shape.size == target.ndim ? target.shape : nested.shape, target.device)
    end
  end
end
