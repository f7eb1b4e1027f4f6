# frozen_string_literal: true

module Strida
  class NArray
    # The class methods that make arrays. Those of NArray itself infer a class from the values.
    module Construction
      # An array of the arguments: numbers, Ranges, arrays, and nested Arrays of them. Short rows are padded with zeros.
      def [](*values) = cast(values)

      # `value` as an array of this class, which is `value` itself if it is one already.
      def cast(value)
        return element_type.cast(value) unless abstract?
        return namespace.element_type(value.element_type.dtype).cast(value) if value.is_a?(NArray)
        return array_type(value).cast(value) if value.is_a?(Numeric)
        raise CastError, "cannot cast #{value.class} to #{self}" unless value.respond_to?(:to_a)

        nested = NestedArray.new(Array(value))
        nested.element_type(namespace).from_nested(nested)
      end

      # The same, with at least one axis.
      def asarray(value)
        array = cast(value)
        array.ndim.zero? ? array.expand_dims(0) : array
      end

      def zeros(*shape) = new(*shape).fill(0)

      def ones(*shape) = new(*shape).fill(1)

      # An identity matrix: square if one length is given.
      def eye(rows, *rest) = new(rows, *(rest.empty? ? [rows] : rest)).eye

      # `count` evenly spaced values from `first` to `last`.
      def linspace(first, last, count = 100) = new(count).seq(first, spacing(first, last, count))

      # `base` raised to each of `count` evenly spaced powers.
      def logspace(first, last, count = 50, base = 10) = new(count).logseq(first, spacing(first, last, count), base)

      # An unallocated array with the shape that `value` would have.
      def new_like(value)
        (abstract? ? array_type(value) : self).new(value.is_a?(NArray) ? value.shape : array_shape(value))
      end

      # The shape that nested Arrays would have.
      def array_shape(value) = value.is_a?(Array) ? NestedArray.new(value).shape : []

      # The class that `NArray.cast` would give.
      def array_type(value)
        case value
        when NArray, Numeric then NestedArray.new([value]).element_type(namespace).array_class
        when Array then NestedArray.new(value).element_type(namespace).array_class
        else raise TypeError, "#{value.class} is not a number, an Array or an NArray"
        end
      end

      # The class of an operation between this class and `other`, or nil.
      def upcast(other) = other == self ? self : self::UPCAST[other]

      # Restarts the namespace's random numbers from `seed`, or from one that the system picks.
      def srand(seed = nil)
        Native.seed(namespace.random_stream, seed.nil? ? Random.new_seed % (2**64) : Integer(seed))
      end

      # The larger of each pair. NaN loses, unless `nan` is true.
      def maximum(first, second, nan: false) = extreme(nan ? :maximum : :fmax, first, second)

      # The smaller of each pair. NaN loses, unless `nan` is true.
      def minimum(first, second, nan: false) = extreme(nan ? :minimum : :fmin, first, second)

      private

      def abstract? = !const_defined?(:ELEMENT_TYPE)

      def spacing(first, last, count) = count == 1 ? 0 : (last - first) / (count - 1.0)

      def extreme(function, first, second)
        raise CastError, "#{self} has no order" if element_type.complex?

        element_type.binary(function, cast(first).unflagged, second.is_a?(Numeric) ? second : cast(second).unflagged)
      end
    end

    # Copying, converting and filling.
    module Storing
      def copy = dup

      def cast_to(type) = type.cast(self)

      # An unallocated array of the same class and shape.
      def new_narray = self.class.new(shape)

      def new_zeros = new_fill(0)
      def new_ones = new_fill(1)
      def new_fill(value) = new_narray.fill(value)

      # Writes a number, an Array, a Range or an array, broadcast and cast, to the elements.
      def store(value) = overwrite(element_type.source(value, self))

      # Writes one value to every element.
      def fill(value)
        return store(value) if value.is_a?(Numeric) || (value.is_a?(NArray) && value.ndim.zero?)

        store(element_type.full([], value, device))
      end
    end

    extend Construction
    include Storing
  end
end
