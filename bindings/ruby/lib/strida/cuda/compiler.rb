# frozen_string_literal: true

require "digest/sha2"
require "fileutils"
require "tempfile"
require_relative "link_state"
require_relative "module"
require_relative "nvrtc"
require_relative "settings"

module Cumo
  module CUDA
    # Turns CUDA source into PTX, or into a loaded Module.
    # `arch` is such as "compute_90", and by default the current device's.
    class Compiler
      DEFAULT_CACHE_DIR = "~/.cumo/kernel_cache"
      # A cached file is the SHA-256 of a cubin, and then the cubin. A new layout needs a new suffix.
      CACHE_SUFFIX = ".strida1.cubin"
      DIGEST_BYTES = 32
      private_constant :CACHE_SUFFIX, :DIGEST_BYTES

      def self.valid_kernel_name?(name) = /\A[A-Za-z_]\w*\z/.match?(name)

      # Gives the PTX.
      def compile_using_nvrtc(source, options: [], arch: nil)
        NVRTCProgram.new(source, name: "kernel.cu").compile(options: arch ? [*options, "-arch=#{arch}"] : options)
      rescue CompileError => e
        e.dump($stderr) if Settings.on?("CUMO_DUMP_CUDA_SOURCE_ON_ERROR")
        raise
      end

      # Gives a Module, compiled with `-ftz=true`, whose cubin is kept in a folder. `extra_source` is not compiled: it
      # stands for what the source includes, so that a change to it misses the cache.
      def compile_with_cache(source, options: [], arch: nil, cache_dir: nil, extra_source: nil)
        options = [*options, "-ftz=true"]
        key = cache_key(source, options, arch, extra_source)
        path = File.join(cache_folder(cache_dir), key + CACHE_SUFFIX)
        # The comment takes the key to the library's own cache too.
        cubin = read_cache(path) || link(compile_using_nvrtc("#{source}\n// #{key}\n", options:, arch:)).tap do |linked|
          write_cache(path, linked, source)
        end
        CUDA::Module.new.load(cubin)
      end

      private

      def cache_folder(given) = File.expand_path(given || ENV.fetch("CUMO_CACHE_DIR", DEFAULT_CACHE_DIR))

      def cache_key(*parts)
        Digest::SHA256.hexdigest([*parts, Device.new.compute_capability, NVRTC.nvrtcVersion].inspect)
      end

      def link(ptx) = LinkState.new.tap { _1.add_ptr_data(ptx, "kernel.ptx") }.complete

      # Nil if the file is missing or damaged.
      def read_cache(path)
        contents = File.binread(path)
        cubin = contents.byteslice(DIGEST_BYTES..)
        cubin if cubin && contents.start_with?(Digest::SHA256.digest(cubin))
      rescue SystemCallError
        nil
      end

      # A folder that cannot be written only costs time.
      def write_cache(path, cubin, source)
        FileUtils.mkdir_p(File.dirname(path))
        Tempfile.create("cubin", File.dirname(path), binmode: true) do |file|
          file.write(Digest::SHA256.digest(cubin), cubin)
          file.close
          File.rename(file.path, path)
        end
        File.write("#{path}.cu", source) if Settings.on?("CUMO_CACHE_SAVE_CUDA_SOURCE")
      rescue SystemCallError
        nil
      end
    end
  end
end
