# frozen_string_literal: true

require_relative "indices"

module Strida
  # Turns Numo's subscripts into a view.
  # @api private
  class Subscripts
    SPECIAL = { :new => :new, :- => :new, false => :rest, :rest => :rest, :~ => :rest }.compare_by_identity.freeze
    private_constant :SPECIAL

    # The entries for `Native.subscript` in the commonest case, which is worth a shortcut: one valid Integer, `true` or
    # Range for each axis. Otherwise nil.
    def self.plain_entries(subscripts, shape)
      return unless subscripts.size == shape.size

      axis = -1
      subscripts.map do |subscript|
        length = shape[axis += 1]
        case subscript
        when true then true
        when Integer then subscript < length && subscript >= -length ? subscript : break
        when Range then Indices.run(subscript, length)
        else break
        end
      end
    end

    # The view, and a bit for each of its axes that is marked for the next reduction.
    attr_reader :elements, :marks

    # With `keep`, an axis that an integer indexes stays, with length 1.
    def initialize(elements, subscripts, keep)
      @elements = elements
      @keep = keep
      @lists = {}
      @marks = @rank = 0
      @subscripts = subscripts.map { _1.is_a?(NArray) && _1.ndim.zero? ? _1.to_i : _1 }
      parse(spell_out)
    end

    private

    # One subscript for each axis, besides those that add one.
    def spell_out
      kinds = @subscripts.map { SPECIAL[_1] }
      ellipses = kinds.count(:rest)
      missing = @elements.ndim - kinds.count(nil)
      return @subscripts if ellipses.zero? && missing.zero?
      return @subscripts.dup.tap { _1[kinds.index(:rest), 1] = [true] * missing } if ellipses == 1 && missing >= 0
      return flat_subscripts(@subscripts[0]) if kinds == [nil]

      raise IndexError, "#{kinds.size} subscripts, of which #{ellipses} are :rest, do not fit shape #{@elements.shape}"
    end

    def flat_subscripts(subscript)
      if subscript.is_a?(Integer) && !@keep
        rest = position(subscript, @elements.size)
        return @elements.shape.reverse.map { |length| (rest % length).tap { rest /= length } }.reverse
      end
      @elements = @elements.flat
      [subscript]
    end

    def parse(subscripts)
      lengths = @elements.shape.dup
      entries = subscripts.map do |subscript|
        entry = SPECIAL[subscript] ? nil : entry_for(subscript, lengths.shift)
        @rank += 1 unless entry.is_a?(Integer)
        entry
      end
      @elements = @elements.rearrange { Native.subscript(_1, entries) }
      @elements = @elements.pick(@lists) unless @lists.empty?
    end

    def entry_for(subscript, length)
      case subscript
      when true, nil, :*, :all then true
      when Integer, Float then @keep ? [position(subscript, length), 1, 1] : position(subscript, length)
      when Array, NArray then add_list(subscript, length)
      when Range, Enumerator then Indices.run(subscript, length)
      when :reverse then [length - 1, length, -1]
      when :sum, :+, :reduce then true.tap { @marks |= 1 << @rank }
      else raise IndexError, "#{subscript.inspect} is not a subscript"
      end
    end

    def position(number, length)
      position = Indices.from_end(number.to_i, length)
      return position if position >= 0 && position < length

      error = @subscripts.all?(Numeric) && !@keep ? IndexError : RangeError
      raise error, "index #{number} is out of range for size #{length}"
    end

    def add_list(list, length)
      indices = @lists[@rank] = Indices.list(list, length, @elements.device)
      return true if @subscripts.size == 1 || indices.ndim == 1

      raise IndexError, "an index list for one axis must be 1-d, but has shape #{indices.shape}"
    end
  end
end
