# frozen_string_literal: true

require_relative "elements/constant"
require_relative "elements/native_array"
require_relative "elements/object_store"
require_relative "elements/selection"
require_relative "elements/unallocated"

module Strida
  # The superclass of Numo::NArray and Cumo::NArray, which holds their one implementation.
  #
  # The modules that it includes are for every class of array. Namespace gives each class those that suit its elements.
  # An instance has at most three variables, which Ruby then keeps inside the object:
  # `@elements` (see NativeArray), `@base` (the owner, if this is a view) and `@flags` (nil when none is set).
  class NArray
    # A value or an array cannot become the class that is needed.
    class CastError < StandardError; end
    # Shapes do not fit each other, or an array is empty.
    class ShapeError < StandardError; end
    # An axis is out of range, or an array has too few.
    class DimensionError < StandardError; end
    # The operation makes no sense for these operands.
    class OperationError < StandardError; end
    # An argument has a value that the operation cannot use.
    class ValueError < StandardError; end

    BYTE_SWAPPED = 1
    INPLACE = 2
    # The higher flags mark axes for the next reduction.
    FIRST_MARK = 2
    private_constant :BYTE_SWAPPED, :INPLACE, :FIRST_MARK

    class << self
      # An array of this class's namespace that owns `native`, whose dtype picks the class.
      # `native` must share its elements with no other array.
      # @api private
      def wrap(native) = namespace.element_type(native.dtype).wrap(native)

      # The same, but a Ruby number where Numo returns one: for a 0-d result, in Cumo only in compatible mode.
      # @api private
      def wrap_result(native) = namespace.element_type(native.dtype).result(native)

      # `value`, or its only element if it is an array.
      # @api private
      def number(value)
        return value unless value.is_a?(NArray)
        raise ShapeError, "expected one element, but got shape #{value.shape}" unless value.size == 1

        value.flat_values.first
      end

      # @api private
      def element_type = raise(TypeError, "#{self} is abstract: use a class such as DFloat")
    end

    # An array with a shape but no elements. Reading it raises until something is stored.
    def initialize(*shape)
      shape = checked_shape(shape.size == 1 && shape[0].is_a?(Array) ? shape[0] : shape)
      @elements = Unallocated.new(shape, self.class.element_type.object? ? "cpu" : self.class.namespace.device)
      allocate if shape.include?(0)
    end

    def initialize_copy(original)
      super
      @base = nil
      @flags &&= @flags & BYTE_SWAPPED
      return if @elements.is_a?(Unallocated)

      @elements = @elements.snapshot
    end

    def shape = @elements.shape.dup

    def size = @elements.size
    alias length size
    alias total size

    def ndim = @elements.ndim
    alias rank ndim

    def empty? = @elements.size.zero?

    # Where the elements are: "cpu", or "cuda:0" and so on.
    def device = @elements.device

    def contiguous? = @elements.contiguous?
    def fortran_contiguous? = !@base.nil? && @elements.fortran_contiguous?
    def row_major? = true
    def column_major? = false

    # Gives the array elements, if it has none.
    def allocate
      @elements = @elements.allocate(element_type) if @elements.is_a?(Unallocated)
      self
    end

    # Drops the elements now, and tells whether there were any. Views of them stay valid.
    def free
      return false if @base || @elements.is_a?(Unallocated) || empty?

      dropped = @elements
      @elements = Unallocated.new(shape, device)
      Native.release(dropped)
      true
    end

    # A view into which an operation writes its result, if that has the same class and shape.
    def inplace = view.inplace!

    def inplace!
      @flags = (@flags || 0) | INPLACE
      self
    end

    def inplace? = !@flags.nil? && @flags.anybits?(INPLACE)

    def out_of_place!
      @flags &&= @flags & ~INPLACE
      self
    end
    alias not_inplace! out_of_place!

    # The elements as a NativeArray, for reading: it may share them or be a copy. An RObject raises CastError.
    # @api private
    def to_native = @elements.read

    # The same, or the number itself if this array came from `coerce`.
    # @api private
    def to_operand = @elements.is_a?(Constant) ? @elements.number : @elements.read

    # The elements as one Ruby Array.
    # @api private
    def flat_values = @elements.values([size])

    # Writes a number or a NativeArray, broadcast and cast, to every element.
    # @api private
    def overwrite(source)
      check_writable
      if @elements.is_a?(Unallocated)
        @elements = element_type.new_elements(@elements.shape, @elements.device, source)
      else
        @elements.write(source)
      end
      self
    end

    # This array, or a view of it if it is flagged `inplace`.
    # @api private
    def unflagged = inplace? ? view : self

    # Whether an operation should write this result here.
    # @api private
    def receives?(type, result) = @flags && inplace? && type.equal?(element_type) && result.shape == @elements.shape

    # The axes that a subscript such as `:sum` has marked.
    # @api private
    def marked_axes = @flags ? (0...ndim).select { @flags[FIRST_MARK + _1] == 1 } : []

    # Initialises an instance that `allocate` made.
    # @api private
    def adopt(elements, base = nil, flags = nil)
      @elements = elements
      @base = base
      @flags = flags
      self
    end

    private

    def wrap(native) = element_type.sibling(native.dtype).wrap(native)

    def wrap_result(native) = element_type.sibling(native.dtype).result(native)

    # `result`, or this array with the same elements if it is flagged `inplace` and fits.
    def into_inplace(result) = receives?(result.element_type, result) ? store(result) : result

    # The elements, for a view to share.
    def shared_elements = allocate && @elements

    # A view of the elements at flat positions, a NativeArray, that are known to be in range.
    def flat_selection(positions) = new_view(shared_elements.flat.pick({ 0 => Native.cast(positions, :int64, device) }))
    protected :flat_selection

    def new_view(elements, marks = 0)
      flags = ((@flags || 0) & BYTE_SWAPPED) | (marks << FIRST_MARK)
      self.class.allocate.adopt(elements, @base || self, flags.zero? ? nil : flags)
    end

    def check_writable
      raise FrozenError.new("cannot write to a frozen #{self.class}", receiver: self) if frozen? || @base&.frozen?
    end

    def checked_shape(lengths)
      shape = lengths.map { _1.is_a?(Integer) ? _1 : whole_length(_1) }
      raise ArgumentError, "a shape takes no negative length, but got #{shape}" if shape.any?(&:negative?)
      raise ArgumentError, "#{shape.size} axes are over #{NestedArray::MAX_RANK}" if shape.size > NestedArray::MAX_RANK

      shape
    end

    def whole_length(length)
      raise TypeError, "a shape takes numbers, but got #{length.inspect}" unless NArray.number(length).is_a?(Numeric)

      length.to_i
    end

    # `axis` counted from the start.
    def check_axis(axis, rank = ndim)
      raise ArgumentError, "an axis must be an Integer, but got #{axis.inspect}" unless axis.is_a?(Integer)
      raise DimensionError, "axis #{axis} is out of range for #{rank} axes" unless axis.between?(-rank, rank - 1)

      axis % rank
    end
  end
end

require_relative "narray/arithmetic"
require_relative "narray/arranging"
require_relative "narray/bits"
require_relative "narray/construction"
require_relative "narray/floats"
require_relative "narray/indexing"
require_relative "narray/integers"
require_relative "narray/iteration"
require_relative "narray/joining"
require_relative "narray/ordering"
require_relative "narray/parsing"
require_relative "narray/printing"
require_relative "narray/products"
require_relative "narray/sequences"
require_relative "narray/serialization"
require_relative "narray/statistics"
require_relative "narray/totals"
require_relative "narray/triangles"
require_relative "narray/views"
