# frozen_string_literal: true

module Strida
  # The elements of an RObject: a Ruby Array that its views share, and the positions in it that this one shows.
  # NativeArray says what the methods mean.
  # @api private
  class ObjectStore
    class << self
      # Takes over the flat list `objects`.
      def from(objects, shape) = new(objects, Native.reshape(Native.arange(objects.size, :int64, "cpu"), shape))

      def broadcast_shape(stores) = stores.map { _1.positions.read }.reduce { Native.apply(:add, nil, _1, _2) }.shape
    end

    attr_reader :positions

    def initialize(objects, positions)
      @objects = objects
      @positions = positions
    end

    def shape = @positions.shape
    def size = @positions.size
    def ndim = @positions.ndim
    def device = "cpu"
    def contiguous? = @positions.contiguous?
    def fortran_contiguous? = @positions.fortran_contiguous?

    def read = raise(NArray::CastError, "this operation needs numbers: cast the RObject first")

    def snapshot = ObjectStore.from(values([size]), shape)

    def write(source)
      @positions.values([size]).zip(source.broadcast_values(shape)) { |position, value| @objects[position] = value }
    end

    def values(nesting) = look_up(@positions.values(nesting))

    # A flat list of the elements, repeated to fill `shape`.
    def broadcast_values(shape)
      target = Native.full(shape, 0, :int64, "cpu")
      target.write(@positions.read)
      look_up(target.values([target.size]))
    end

    def element(positions) = @objects[@positions.element(positions)]

    def write_element(positions, source)
      @objects[@positions.element(positions)] = source.broadcast_values([]).first
    end

    def rearrange(&) = ObjectStore.new(@objects, @positions.rearrange(&))

    def pick(lists) = ObjectStore.new(@objects, @positions.pick(lists))

    def flat = ObjectStore.new(@objects, @positions.flat)

    private

    def look_up(entry) = entry.is_a?(Array) ? entry.map! { look_up(_1) } : @objects[entry]
  end
end
