# frozen_string_literal: true

module Strida
  class NArray
    # Arrays from raw bytes.
    module BinaryConstruction
      # The size of one element.
      def byte_size = self::ELEMENT_BYTE_SIZE

      # An array of the row-major elements in `string`: 1-d, with as many as it holds, unless a shape is given.
      def from_binary(string, shape = nil)
        raise TypeError, "from_binary takes a String, but got #{string.class}" unless string.is_a?(String)

        shape ||= (string.bytesize * 8 / element_type.bits).nonzero?
        raise ArgumentError, "#{string.bytesize} bytes are too few for an element of #{self}" unless shape

        new(shape).tap { _1.store_binary(string) }
      end
      alias from_string from_binary
    end

    # Raw bytes, their order, and Marshal. A Bit is packed, with the first element in the lowest bit.
    module Serialization
      LITTLE_ENDIAN_HOST = [1].pack("S") == [1].pack("S<")
      MARSHAL_VERSION = 1
      private_constant :LITTLE_ENDIAN_HOST, :MARSHAL_VERSION

      def byte_size = ((size * element_type.bits) + 7) / 8

      # The elements in row-major order, with no header.
      def to_binary = Native.to_bytes(element_type.bit? ? Native.pack_bits(to_native) : to_native)
      alias to_string to_binary

      # Reads the elements from `string`, starting `offset` bytes in, and returns the number of bytes read.
      def store_binary(string, offset = 0)
        raise TypeError, "store_binary takes a String, but got #{string.class}" unless string.is_a?(String)
        unless offset.between?(0, string.bytesize - byte_size)
          raise ArgumentError, "#{byte_size} bytes from offset #{offset} are not in a String of #{string.bytesize}"
        end

        overwrite(Native.reshape(decode(string.byteslice(offset..).freeze), shape))
        byte_size
      end

      def byte_swapped? = !@flags.nil? && @flags.anybits?(BYTE_SWAPPED)
      def host_order? = !byte_swapped?
      def little_endian? = host_order? == LITTLE_ENDIAN_HOST
      def network_order? = !little_endian?
      alias vacs_order? little_endian?

      # The elements with their bytes reversed. The result remembers that it is swapped.
      def swap_byte = into_inplace(wrap(reversed_bytes)).mark_swapped(host_order?)
      alias hton swap_byte

      def to_network = network_order? ? self : swap_byte
      def to_vacs = little_endian? ? self : swap_byte
      def to_host = host_order? ? self : swap_byte
      def to_swapped = byte_swapped? ? self : swap_byte

      # Numo's layout: a version, the shape, 1 if the bytes are big-endian, and the bytes or the objects.
      def marshal_dump
        [MARSHAL_VERSION, shape, network_order? ? 1 : 0, element_type.object? ? flat_values : to_binary]
      end

      # Bytes in the other order are converted to the host's.
      def marshal_load(record)
        shape, flags, content = checked_record(record)
        loaded = self.class.new(shape)
        loaded = element_type.object? ? loaded_objects(content, loaded) : loaded_bytes(content, loaded, flags.odd?)
        adopt(loaded.elements)
      end

      protected

      attr_reader :elements

      def mark_swapped(swapped)
        @flags = ((@flags || 0) & ~BYTE_SWAPPED) | (swapped ? BYTE_SWAPPED : 0)
        self
      end

      private

      def reversed_bytes = Native.byteswap(to_native)

      def decode(bytes)
        return Native.from_bytes(bytes, size, element_type.dtype, device) unless element_type.bit?

        Native.unpack_bits(Native.from_bytes(bytes, byte_size, :uint8, device), size)
      end

      def checked_record(record)
        unless record.is_a?(Array) && record.size == 4 && record[1].is_a?(Array) && record[2].is_a?(Integer)
          raise ArgumentError, "marshalled data must be [version, shape, flags, content]"
        end
        raise ArgumentError, "marshal version #{record[0].inspect} is not supported" unless record[0] == MARSHAL_VERSION

        record.drop(1)
      end

      def loaded_objects(content, model)
        unless content.is_a?(Array) && content.size == model.size
          raise ArgumentError, "marshalled data for shape #{model.shape} must be an Array of #{model.size} objects"
        end

        element_type.from_values(content.dup, model.shape)
      end

      def loaded_bytes(content, array, big_endian)
        array.store_binary(content)
        big_endian == LITTLE_ENDIAN_HOST ? array.swap_byte : array
      end
    end

    extend BinaryConstruction
    include Serialization
  end
end
