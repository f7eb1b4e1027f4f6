# frozen_string_literal: true

module Strida
  class NArray
    # The elements as Ruby values. Each method copies them to the host once, before its block first runs.
    module Iteration
      # Nested Arrays. A 0-d array gives an Array of one element.
      def to_a = @elements.values(ndim.zero? ? [1] : shape)

      def each(&)
        return enum_for(:each) { size } unless block_given?

        flat_values.each(&)
        self
      end

      # Yields an Array of each element and one index for each axis.
      def each_with_index
        return enum_for(:each_with_index) { size } unless block_given?

        lengths = ndim.zero? ? [1] : shape
        indices = [0] * lengths.size
        each do |value|
          yield [value, *indices]
          advance(indices, lengths)
        end
      end

      # An array of the same class and shape, of what the block returns.
      def map(&)
        return enum_for(:map) { size } unless block_given?

        mapped(flat_values.map(&))
      end

      def map_with_index(&)
        return enum_for(:map_with_index) { size } unless block_given?

        mapped(each_with_index.map(&))
      end

      # The only element, converted.
      def to_i = only_element(Integer).to_i
      def to_f = only_element(Float).to_f
      def to_c = only_element(Complex).to_c

      private

      def advance(indices, lengths)
        axis = indices.size - 1
        while (indices[axis] += 1) == lengths[axis] && axis.positive?
          indices[axis] = 0
          axis -= 1
        end
      end

      def mapped(values) = into_inplace(element_type.from_values(values, shape, device))

      def only_element(kind)
        raise TypeError, "cannot convert #{self.class} of shape #{shape} into #{kind}" unless size == 1

        flat_values.first
      end
    end

    include Iteration
  end
end
