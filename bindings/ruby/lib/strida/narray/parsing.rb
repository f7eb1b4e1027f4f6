# frozen_string_literal: true

module Strida
  class NArray
    # Arrays from text.
    module Parsing
      WORDS = {
        "true" => true, "false" => false, "nil" => nil,
        "NaN" => Float::NAN, "Infinity" => Float::INFINITY, "-Infinity" => -Float::INFINITY,
        "Float::NAN" => Float::NAN, "Float::INFINITY" => Float::INFINITY, "-Float::INFINITY" => -Float::INFINITY
      }.freeze
      private_constant :WORDS

      # A matrix from rows of literals, or several matrices if blank lines part them. The text is never evaluated.
      def parse(text, split1d: /\s+/, split2d: /[;\n]/, split3d: /\n\s*\n/)
        matrices = pieces(text, split3d).map do |matrix|
          pieces(matrix, split2d).map { |row| pieces(row, split1d).map { literal(_1) } }
        end
        cast(matrices.one? ? matrices.first : matrices)
      end

      private

      def pieces(text, separator) = text.split(separator).map(&:strip).reject(&:empty?)

      def literal(word)
        WORDS.fetch(word) do
          Integer(word, exception: false) || Float(word, exception: false) ||
            (word.end_with?("i") && Complex(word, exception: false)) ||
            raise(ArgumentError, "parse: #{word.inspect} is not a number")
        end
      end
    end

    extend Parsing
  end
end
