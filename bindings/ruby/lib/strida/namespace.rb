# frozen_string_literal: true

require_relative "element_type"
require_relative "math_functions"
require_relative "object_type"

module Strida
  # Fills Numo or Cumo with classes. They differ only in `device`, `returns_numbers?` and `random_stream`.
  # @api private
  module Namespace
    DTYPES = {
      Bit: :bool, Int8: :int8, Int16: :int16, Int32: :int32, Int64: :int64,
      UInt8: :uint8, UInt16: :uint16, UInt32: :uint32, UInt64: :uint64,
      SFloat: :float32, DFloat: :float64, SComplex: :complex64, DComplex: :complex128, RObject: :object
    }.freeze
    ALIASES = { Float32: :SFloat, Float64: :DFloat, Complex32: :SComplex, Complex64: :DComplex }.freeze
    FLOAT_LIMITS = Ractor.make_shareable(
      { 32 => { EPSILON: 2.0**-23, MIN: 2.0**-126, MAX: (2 - (2.0**-23)) * (2.0**127) },
        64 => { EPSILON: Float::EPSILON, MIN: Float::MIN, MAX: Float::MAX } }
    )
    private_constant :DTYPES, :ALIASES, :FLOAT_LIMITS

    # The ElementType for a dtype such as :float32.
    # @api private
    def element_type(dtype) = @element_types.fetch(dtype)

    private

    def define_classes(version:)
      raise LoadError, "#{self}::NArray is already defined: require Strida first" if const_defined?(:NArray, false)

      base = define_base_class(version)
      @element_types = DTYPES.to_h { |name, dtype| [dtype, define_class(base, name, dtype)] }
      @element_types.each_value { |type| type.array_class.const_set(:UPCAST, type.link) }
      Ractor.make_shareable(@element_types)
      ALIASES.each { |name, original| const_set(name, const_get(original)) }
      const_set(:NMath, MathFunctions.module_for(self))
    end

    # Makes `require` treat these files as loaded, wherever on the load path another gem has them.
    def provide(*features) = $LOADED_FEATURES.concat(features.map { "#{_1}.rb" })

    def define_base_class(version)
      base = const_set(:NArray, Class.new(NArray))
      base.const_set(:VERSION, version)
      # Unlike a block, source text makes methods that any Ractor can call.
      base.class_eval <<~RUBY, __FILE__, __LINE__ + 1
        def self.namespace = ::#{name} # def self.namespace = ::Numo
      RUBY
      base
    end

    def define_class(base, name, dtype)
      array_class = const_set(name, Class.new(base))
      type = (dtype == :object ? ObjectType : ElementType).new(self, array_class, dtype)
      array_class.const_set(:ELEMENT_TYPE, type)
      array_class.private_constant :ELEMENT_TYPE
      array_class.class_eval <<~RUBY, __FILE__, __LINE__ + 1
        def self.element_type = ELEMENT_TYPE
        def element_type = ELEMENT_TYPE
      RUBY
      constants_of(type).each { |constant, value| array_class.const_set(constant, value) }
      array_class.const_set(:Math, MathFunctions.module_for(self, type)) if type.inexact?
      method_sets_of(type).each { array_class.include(_1) }
      type
    end

    def constants_of(type)
      bytes = type.bit? ? 0.125 : type.bits / 8
      { ELEMENT_BIT_SIZE: type.bits, ELEMENT_BYTE_SIZE: bytes, CONTIGUOUS_STRIDE: bytes.ceil, **limits_of(type) }
    end

    def limits_of(type)
      return FLOAT_LIMITS[type.complex? ? type.bits / 2 : type.bits] if type.inexact?
      return {} unless type.integer?

      lowest = type.unsigned? ? 0 : -(2**(type.bits - 1))
      { MIN: lowest, MAX: lowest + (2**type.bits) - 1 }
    end

    def method_sets_of(type)
      return [NArray::Bits] if type.bit?

      numbers = [NArray::Arithmetic, NArray::Totals, NArray::Sequences]
      return [*numbers, NArray::Floats, NArray::Complexes] if type.complex?
      return [*numbers, NArray::Ordering, NArray::Bitwise, NArray::Floats, NArray::Objects] if type.object?

      own = type.integer? ? [NArray::Bitwise, NArray::Integers] : [NArray::Floats, NArray::RealFloats]
      [*numbers, NArray::Ordering, NArray::Sorting, *own]
    end
  end
end
