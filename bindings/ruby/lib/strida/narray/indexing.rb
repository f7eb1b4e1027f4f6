# frozen_string_literal: true

require_relative "../subscripts"

module Strida
  class NArray
    # Numo's subscripts. docs/ruby.md lists their forms.
    module Indexing
      # An element, or a view. One subscript on an array of several axes counts through all the elements.
      def [](*subscripts)
        return dup if subscripts.empty?
        return element(subscripts) if subscripts.all?(Integer) && returns_numbers?

        view = select_view(subscripts)
        gathers?(subscripts, view) ? view.dup : view.extract
      end

      # The same, but an element is a Ruby value in either mode.
      def aref_cpu(*subscripts)
        picked = self[*subscripts]
        returns_numbers? ? picked : picked.extract_cpu
      end

      def []=(*subscripts, value)
        if subscripts.empty?
          store(value)
        elsif subscripts.all?(Integer)
          write_element(subscripts, value)
        elsif fills_by_mask?(subscripts, value)
          check_writable
          Native.assign(@elements, [Native.cast(subscripts[0].to_native, :bool, device)], value)
        else
          select_view(subscripts).store(value)
        end
      end

      # As `[]`, but an axis that an integer indexes stays, with length 1.
      def slice(*subscripts) = subscripts.empty? ? dup : select_view(subscripts, keep: true)

      # A 1-d view of the elements at the points whose coordinates the lists give, one list for each axis.
      def at(*lists)
        raise ArgumentError, "at takes #{ndim} lists, but got #{lists.size}" unless lists.size == ndim && lists.any?

        coordinates = lists.zip(shape).map { |list, length| Indices.list(list, length, device) }
        check_coordinates(coordinates.map(&:shape))
        flat_selection(coordinates.zip(shape).drop(1).reduce(coordinates[0]) do |outer, (inner, length)|
          Positions.multiply_add(outer, length, inner)
        end)
      end

      # The element of a 0-d array as a Ruby value, where the namespace returns those. Any other array itself.
      def extract = ndim.zero? && returns_numbers? ? extract_cpu : self

      # The same, in either mode.
      def extract_cpu = ndim.zero? ? flat_values.first : self

      private

      def returns_numbers? = element_type.namespace.returns_numbers? || element_type.object?

      def element(positions)
        @elements.element(positions)
      rescue IndexError
        check_not_empty
        raise
      end

      def write_element(positions, value)
        check_writable
        shared_elements.write_element(positions, element_type.element_source(value, self))
      rescue IndexError
        check_not_empty
        raise
      end

      def select_view(subscripts, keep: false)
        shape = @elements.shape
        check_not_empty if shape.include?(0)
        entries = !keep && @elements.is_a?(NativeArray) && Subscripts.plain_entries(subscripts, shape)
        return new_view(Native.subscript(@elements, entries)) if entries
        return subscripts[0].mask(self) if subscripts.size == 1 && subscripts[0].is_a?(Bits)

        parsed = Subscripts.new(shared_elements, subscripts, keep)
        new_view(parsed.elements, parsed.marks)
      end

      # Numo copies what a single index array of several axes picks.
      def gathers?(subscripts, view)
        subscripts.size == 1 && (subscripts[0].is_a?(Array) || subscripts[0].is_a?(NArray)) && view.ndim > 1
      end

      # One number under a mask needs no count of its ones, and so no wait for the device.
      def fills_by_mask?(subscripts, value)
        subscripts.size == 1 && subscripts[0].is_a?(Bits) && value.is_a?(Numeric) &&
          @elements.is_a?(NativeArray) && subscripts[0].shape == shape && ndim.positive?
      end

      def check_not_empty
        raise ShapeError, "cannot index an empty array, of shape #{shape}" if empty?
      end

      def check_coordinates(shapes)
        raise IndexError, "at takes 1-d lists, but got shapes #{shapes}" unless shapes.all? { _1.size == 1 }
        raise ShapeError, "at takes lists of one length, but got #{shapes.flatten}" unless shapes.uniq.one?
      end
    end

    include Indexing
  end
end
