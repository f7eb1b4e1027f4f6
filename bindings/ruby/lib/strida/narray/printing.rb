# frozen_string_literal: true

module Strida
  class NArray
    # The limits on what `inspect` shows. nil lifts one.
    module PrintingLimits
      def inspect_rows = Printing.rows
      def inspect_cols = Printing.columns

      def inspect_rows=(count)
        Printing.rows = count && Integer(count).then { _1 if _1.positive? }
      end

      def inspect_cols=(count)
        Printing.columns = count && Integer(count).then { _1 if _1.positive? }
      end
    end

    # Elements as text.
    module Printing
      @rows = 20
      @columns = 80
      singleton_class.attr_accessor :rows, :columns

      # The class and the shape, then one row on each line. Only what is shown is read from the device.
      def inspect
        header = "#{self.class}#{"(view)" if @base}#shape=[#{shape.join(",")}]"
        return "#{header}(empty)" if @elements.instance_of?(Unallocated) || (empty? && !@base)
        return "#{header}[]" if empty?

        "#{header}\n#{ndim.zero? ? row_text(flat_values) : rows_text}"
      end

      # An RObject of the elements as Strings, made by `pattern % element` if there is a pattern.
      def format(pattern = nil)
        texts = flat_values.map { pattern ? pattern % _1 : element_text(_1, :to_s) }
        element_type.sibling(:object).from_values(texts, shape)
      end

      # The same as nested Arrays.
      def format_to_a(pattern = nil) = format(pattern).to_a

      private

      def rows_text
        corner = visible_corner
        rows = self[*corner.map { 0..._1 }].flat_values.each_slice(corner.last)
        total = size / shape.last
        lines = rows.first(Printing.rows || total).each_with_index.map { |row, number| line_text(row, number) }
        lines << " ..." if lines.size < total
        lines.join(", \n")
      end

      # The lengths of a block, at the start of the array, that holds every element that can be shown.
      def visible_corner
        rows = Printing.rows || size
        outer = shape[0...-1].reverse.map { |length| [length, rows].min.tap { rows = (rows + length - 1) / length } }
        outer.reverse << [shape.last, Printing.columns || size].min
      end

      def line_text(row, number)
        opened = 1 + axes_that_start_at(number)
        "#{" " * (ndim - opened)}#{"[" * opened}#{row_text(row)}#{"]" * (1 + axes_that_start_at(number + 1))}"
      end

      def axes_that_start_at(row) = (0...(ndim - 1)).count { (row % shape[_1...-1].reduce(:*)).zero? }

      def row_text(row)
        room = (Printing.columns || Float::INFINITY) - (2 * ndim) - "...".size
        texts = row.map { element_text(_1, :inspect) }
        shown = texts.take_while do |text|
          room -= text.bytesize + ", ".size
          room >= 0
        end
        (shown.size < texts.size ? shown << "..." : shown).join(", ")
      end

      def element_text(value, conversion)
        return value.public_send(conversion) unless element_type.inexact?

        "#{Kernel.format("%g", value.real)}#{Kernel.format("%+gi", value.imag) if element_type.complex?}".downcase
      end
    end

    extend PrintingLimits
    include Printing
  end
end
