# frozen_string_literal: true

module Strida
  # Nested Ruby Arrays on their way to becoming an array. They may hold Ranges and arrays, and short rows are padded.
  # @api private
  class NestedArray
    # The library's limit.
    MAX_RANK = 32
    INT32_RANGE = (-(2**31)...(2**31))
    private_constant :INT32_RANGE

    attr_reader :shape

    def initialize(list)
      @list = list
      @shape = []
      @leaves = []
      @arrays = []
      survey(list, 0)
      @shape = [0] if @arrays.empty? && @leaves.all?(&:empty?)
    end

    # The narrowest of Numo's usual types that holds every element.
    def element_type(namespace)
      dtypes = @leaves.flat_map { dtypes_of(_1) } + @arrays.map { _1.element_type.dtype }
      namespace.element_type(dtypes.uniq.reduce { |a, b| Upcasting.with_array(a, b) } || :int32)
    end

    # Arrays among the entries are joined on the device, and the rest is uploaded.
    def to_native(type, shape, device, entry = @list)
      return padded(Native.cast(type.cast(entry).to_native, type.dtype, device), shape) if entry.is_a?(NArray)
      return Native.from_list(flatten(entry, shape), shape, type.dtype, device) unless joins?(entry, shape)

      entries = expand(entry)
      Native.stack(Array.new(shape[0]) { to_native(type, shape.drop(1), device, entries.fetch(_1, 0)) }, 0)
    end

    # The elements for an RObject, in which Numo turns a Range into Floats.
    def to_objects(shape) = flatten(@list, shape, floats: true)

    private

    def survey(list, depth)
      raise NArray::DimensionError, "Arrays are recursive, or nested over #{MAX_RANK} deep" if depth == MAX_RANK

      entries = expand(list)
      widen(depth, entries.size)
      return @leaves << entries if entries.all?(Numeric)

      @leaves << entries.reject { _1.is_a?(Array) || _1.is_a?(NArray) }
      entries.grep(Array) { survey(_1, depth + 1) }
      entries.grep(NArray) { note_array(_1, depth + 1) }
    end

    def note_array(array, depth)
      @arrays << array
      array.shape.each_with_index { |length, axis| widen(depth + axis, length) }
    end

    def widen(axis, length) = @shape[axis] = [@shape[axis] || 0, length].max

    def expand(list, floats: false)
      return list if list.all?(Numeric) || list.none? { run?(_1) }

      list.flat_map { run?(_1) ? numbers_of(_1, floats) : [_1] }
    end

    def run?(entry) = (entry.is_a?(Range) || entry.is_a?(Enumerator::ArithmeticSequence)) && entry.begin.is_a?(Numeric)

    def numbers_of(run, floats)
      raise ArgumentError, "cannot make an array from the endless #{run.inspect}" unless run.end&.finite?

      numbers = (run.is_a?(Range) ? run.step(1) : run).to_a
      floats ? numbers.map(&:to_f) : numbers
    end

    def dtypes_of(values)
      return [] if values.empty?
      return [:float64] if values.all?(Float)
      return values.minmax.map { dtype_of(_1) } if values.all?(Integer)

      values.compact.map { dtype_of(_1) }
    end

    def dtype_of(value)
      case value
      when true, false then :bool
      when Integer then INT32_RANGE.cover?(value) ? :int32 : :int64
      when Float then :float64
      when Complex then :complex128
      else :object
      end
    end

    def joins?(entry, shape) = @arrays.any? && entry.is_a?(Array) && !shape.include?(0) && entry.flatten.any?(NArray)

    # Appends exactly the elements of `shape` to `values`.
    def flatten(entry, shape, values = [], floats: false)
      return values << NArray.number(entry) if shape.empty?

      entries = entries_of(entry, floats)
      entries = Array.new(shape[0]) { entries.fetch(_1, 0) } unless entries.size == shape[0]
      return values.concat(entries) if shape.size == 1 && @arrays.empty?

      inner = shape.drop(1)
      entries.each { flatten(_1, inner, values, floats:) }
      values
    end

    # A lone value in place of a row starts that row.
    def entries_of(entry, floats)
      case entry
      when Array then expand(entry, floats:)
      when NArray then entry.to_a
      when nil then []
      else [entry]
      end
    end

    def padded(native, shape)
      return native if native.shape == shape

      native = Native.reshape(native, native.shape + ([1] * (shape.size - native.ndim)))
      corner = native.shape.zip(shape).map { [0, _1.min, 1] }
      zeros = Native.full(shape, 0, native.dtype, native.device)
      Native.assign(zeros, corner, Native.subscript(native, corner))
      zeros
    end
  end
end
