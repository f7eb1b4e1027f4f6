# frozen_string_literal: true

module Strida
  # A strided array of the library, and the usual holder of an NArray's elements.
  #
  # Selection, ObjectStore and Unallocated hold them otherwise. All four answer `shape`, `size`, `ndim`, `device`,
  # `contiguous?`, `fortran_contiguous?` and the methods here.
  # @api private
  class NativeArray
    # The elements as a NativeArray, which may share them.
    def read = self

    # A contiguous copy.
    def snapshot = Native.copy(self)

    # Stores what ElementType#source gives.
    def write(source) = Native.store(self, source)

    # The elements as nested Arrays of `nesting`, a shape of the same size.
    def values(nesting) = Native.to_list(self, nesting)

    def element(positions) = Native.element(self, positions)

    def write_element(positions, source) = Native.assign_element(self, positions, source)

    # The view that the block makes of a NativeArray of this shape.
    def rearrange = yield(self)

    # The view of the outer product of `lists`, which maps axes to indices that are in range and not negative.
    # Only a 1-d array takes indices of another rank.
    def pick(lists) = Selection.new(self, lists)

    # A 1-d view.
    def flat = Native.flat_view(self) || Selection.new(self, {}).flat
  end
end
