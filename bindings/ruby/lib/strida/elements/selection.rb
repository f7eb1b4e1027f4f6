# frozen_string_literal: true

require_relative "../positions"

module Strida
  # A view that strides cannot describe: reading it gathers from its source, and writing scatters.
  # NativeArray says what the methods mean.
  # @api private
  class Selection
    attr_reader :shape

    def initialize(source, lists)
      @source = source
      @lists = lists
      @shape = source.shape.each_with_index.flat_map { |length, axis| lists[axis]&.shape || length }.freeze
    end

    def size = @shape.reduce(1, :*)
    def ndim = @shape.size
    def device = @source.device
    def contiguous? = false
    def fortran_contiguous? = false

    def read
      return Native.full(@shape, 0, @source.dtype, device) if size.zero?

      @lists.reduce(@source) { |picked, (axis, indices)| Native.take(picked, indices, axis) }
    end

    def snapshot = read.then { _1.contiguous? ? _1 : Native.copy(_1) }

    def write(source)
      return linear.write(source) unless @lists.size == 1

      axis, indices = @lists.first
      Native.assign(@source, ([true] * axis) << indices, source)
    end

    def values(nesting) = read.values(nesting)

    def element(positions) = linear.source.element(linear.indices.element(positions))

    def write_element(positions, source) = linear.source.write_element(linear.indices.element(positions), source)

    def rearrange = Selection.new(linear.source, { 0 => yield(linear.indices) })

    def pick(lists) = rearrange { _1.pick(lists).read }

    def flat = rearrange { Native.reshape(_1, [size]) }

    protected

    attr_reader :source

    def indices = @lists[0]

    private

    # The same view, as one index for each element into a 1-d source. Views of this view rearrange those indices.
    def linear
      return self if @source.ndim == 1 && @lists.size == 1

      @linear || (frozen? ? build_linear : @linear = build_linear)
    end

    def build_linear
      strides = @source.strides
      reaches = @source.shape.zip(strides).map { |length, stride| (length - 1) * stride }
      offsets = Positions.offsets(@source.shape, strides, device, @lists)
      Selection.new(span(reaches), { 0 => Native.apply(:subtract, :int64, offsets, reaches.select(&:negative?).sum) })
    end

    # All the memory between the source's lowest element and its highest.
    def span(reaches)
      rising = Native.flip(@source, reaches.each_index.select { reaches[_1].negative? })
      Native.as_strided(rising, [1 + reaches.sum(&:abs)], [1])
    end
  end
end
